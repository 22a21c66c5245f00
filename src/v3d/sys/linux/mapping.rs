//! Device memory faults on an unaligned access, which `memcpy` may make. So no reference ever
//! points into it, and it is reached only by aligned words and aligned bursts.

use std::fs::File;
use std::io;

use memmap2::{Advice, MmapOptions, MmapRaw};

use super::cpu::{BURST_WORDS, copy_burst};
use crate::v3d::sys::Mapping;

pub(super) struct DeviceMemory(MmapRaw);

impl DeviceMemory {
    pub(super) fn new(file: &File, offset: u64, len: usize) -> io::Result<Self> {
        let map = MmapOptions::new().offset(offset).len(len).map_raw(file)?;
        map.advise(Advice::DontFork)?;
        map.advise(Advice::DontDump)?;
        Ok(Self(map))
    }

    /// The first of `count` words at a byte offset, all of them aligned and inside the mapping.
    fn words(&self, offset: usize, count: usize) -> *mut u32 {
        assert!(
            offset <= self.0.len() && count <= (self.0.len() - offset) / 4,
            "outside the mapping"
        );
        let first = self.0.as_mut_ptr().wrapping_add(offset).cast::<u32>();
        assert!(first.is_aligned(), "unaligned access to device memory");
        first
    }
}

impl Mapping for DeviceMemory {
    fn load(&self, offset: usize, words: &mut [u32]) {
        let device = self.words(offset, words.len());
        // SAFETY: `words` checked the device's side, and a slice cannot overlap the mapping.
        unsafe { copy(device, words.as_mut_ptr(), words.len(), device.addr()) }
    }

    fn store(&self, offset: usize, words: &[u32]) {
        let device = self.words(offset, words.len());
        // SAFETY: as in `load`.
        unsafe { copy(words.as_ptr(), device, words.len(), device.addr()) }
    }
}

/// Copies words, in bursts wherever the side at `device_address` is aligned for one.
///
/// # Safety
/// Both pointers must be word-aligned and valid for `count` words, and must not overlap.
unsafe fn copy(from: *const u32, to: *mut u32, count: usize, device_address: usize) {
    let mut done = 0;
    while done < count {
        let aligned = (device_address / 4 + done).is_multiple_of(BURST_WORDS);
        if aligned && count - done >= BURST_WORDS {
            // SAFETY: a whole burst remains on both sides, and the device's side is aligned.
            unsafe { copy_burst(from.add(done), to.add(done)) };
            done += BURST_WORDS;
        } else {
            // SAFETY: at least one word remains on both sides.
            unsafe { to.add(done).write_volatile(from.add(done).read_volatile()) };
            done += 1;
        }
    }
}
