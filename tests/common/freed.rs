//! Looks for secrets in the memory that a thread frees.
#![expect(unsafe_code, reason = "only an allocator sees memory as it is freed")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// Bytes that this thread looks for in what it frees. Finding them ends the search.
    static WANTED: Cell<Option<[u8; 16]>> = const { Cell::new(None) };
}

struct Inspector;

#[global_allocator]
static ALLOCATOR: Inspector = Inspector;

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Inspector {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same. Zeroing removes what earlier owners left.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if let Some(wanted) = WANTED.get() {
            // SAFETY: the block is still allocated, and was initialised by `alloc`.
            let block = unsafe { std::slice::from_raw_parts(pointer, layout.size()) };
            if block.windows(wanted.len()).any(|bytes| bytes == wanted) {
                WANTED.set(None);
            }
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub(crate) fn leaves(secret: [u8; 16], work: impl FnOnce()) -> bool {
    WANTED.set(Some(secret));
    work();
    WANTED.take().is_none()
}

pub(crate) fn dropping_leaves<T>(value: T, secret: [u8; 16]) -> bool {
    leaves(secret, || drop(value))
}
