//! Bursts and barriers for each processor.
//!
//! Every load from uncached memory goes to the bus alone, so its width sets the speed. In
//! tinymembench's framebuffer test, VFP loads are the fastest on every 32-bit board.
//!
//! A 32-bit program picks its barrier at run time, since 32-bit Raspberry Pi OS runs ARMv6 programs
//! on every board.

#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
use std::arch::asm;

pub(super) const BURST_WORDS: usize = 16;

/// Copies [`BURST_WORDS`] words.
///
/// # Safety
/// Both pointers must be word-aligned and valid for that many words. One that points into device
/// memory must be aligned to the whole burst.
#[inline]
pub(super) unsafe fn copy_burst(from: *const u32, to: *mut u32) {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: touches the 64 bytes on each side and the registers named.
    unsafe {
        asm!(
            "ldp q0, q1, [{from}]",
            "ldp q2, q3, [{from}, #32]",
            "stp q0, q1, [{to}]",
            "stp q2, q3, [{to}, #32]",
            from = in(reg) from, to = in(reg) to,
            out("v0") _, out("v1") _, out("v2") _, out("v3") _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
    // SAFETY: touches the 64 bytes on each side and the registers named.
    unsafe {
        asm!(
            "vldmia {from}, {{d0-d7}}",
            "vstmia {to}, {{d0-d7}}",
            from = in(reg) from, to = in(reg) to,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d4") _, out("d5") _, out("d6") _, out("d7") _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(all(target_arch = "arm", not(target_abi = "eabihf")))]
    // SAFETY: touches the 64 bytes on each side and the registers named.
    unsafe {
        asm!(
            ".rept 2",
            "ldmia r0!, {{r2-r5, r8, r10, r12, lr}}",
            "stmia r1!, {{r2-r5, r8, r10, r12, lr}}",
            ".endr",
            inout("r0") from => _, inout("r1") to => _,
            out("r2") _, out("r3") _, out("r4") _, out("r5") _,
            out("r8") _, out("r10") _, out("r12") _, out("lr") _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(any(target_arch = "aarch64", target_arch = "arm")))]
    for word in 0..BURST_WORDS {
        // SAFETY: the word lies inside the burst on both sides.
        unsafe { to.add(word).write_volatile(from.add(word).read_volatile()) }
    }
}

/// The barrier that orders device accesses, which an atomic fence need not do.
#[cfg(any(target_arch = "aarch64", thumb))]
pub(super) fn barrier() -> fn() {
    // SAFETY: a barrier changes no state.
    || unsafe { asm!("dsb sy", options(nostack, preserves_flags)) }
}

/// The barrier that orders device accesses, which an atomic fence need not do.
///
/// The choice waits until run time because 32-bit Raspberry Pi OS runs ARMv6 programs on every
/// board. ARMv6 has no `dsb`, and a 64-bit kernel may trap the older form. Both are given as
/// numbers because an assembler for either architecture objects to the other's.
#[cfg(all(target_arch = "arm", not(thumb)))]
pub(super) fn barrier() -> fn() {
    fn armv6() {
        // SAFETY: this is the barrier `mcr p15, 0, r0, c7, c10, 4`, which user mode may use.
        unsafe { asm!(".inst 0xee070f9a", in("r0") 0, options(nostack, preserves_flags)) }
    }

    fn armv7() {
        // SAFETY: this is the barrier `dsb sy`.
        unsafe { asm!(".inst 0xf57ff04f", options(nostack, preserves_flags)) }
    }

    match nix::sys::utsname::uname() {
        Ok(name) if !name.machine().as_encoded_bytes().starts_with(b"armv6") => armv7,
        _ => armv6,
    }
}

/// No Raspberry Pi has another processor; this serves the tests.
#[cfg(not(any(target_arch = "aarch64", target_arch = "arm")))]
pub(super) fn barrier() -> fn() {
    || std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst)
}
