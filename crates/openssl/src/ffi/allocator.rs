//! This module's heap, which wipes what is freed.
//!
//! The `rsa` and `crypto-bigint` crates leave copies of a key's primes in their temporaries. The
//! application and OpenSSL keep their own allocators.

use std::alloc::{GlobalAlloc, Layout, System};

/// Anything larger is a buffer that its owner wipes, or the emulator's mostly untouched memory.
const LARGEST_WIPED: usize = 64 * 1024;

#[global_allocator]
static ALLOCATOR: Wiping = Wiping;

struct Wiping;

unsafe extern "C" {
    fn explicit_bzero(start: *mut u8, len: usize);
}

// SAFETY: All memory is the system's. The provided `realloc` moves, and so ends in `dealloc`.
unsafe impl GlobalAlloc for Wiping {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are passed on.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: The block has this size, and is ours until it is freed.
        unsafe {
            if layout.size() <= LARGEST_WIPED {
                explicit_bzero(start, layout.size());
            }
            System.dealloc(start, layout);
        }
    }
}
