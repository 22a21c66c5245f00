//! A piece of the arena. Its content is only ever copied, never borrowed.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::gpu::Shared;
use super::sys::Mapping;
use super::{BusAddress, Error, Result, arena};

/// Whole pages of GPU memory, which are wiped on drop.
///
/// If a job that borrowed the buffer is not known to have ended, the buffer is lost: it can no
/// longer be read, written or wiped, and the arena is never freed.
pub struct Buffer {
    pub(super) gpu: Arc<Shared>,
    /// In the arena.
    range: Range<usize>,
    wipe_on_drop: bool,
    pub(super) lost: bool,
}

impl Buffer {
    pub(super) fn new(gpu: Arc<Shared>, range: Range<usize>) -> Self {
        Self {
            gpu,
            range,
            wipe_on_drop: true,
            lost: false,
        }
    }

    /// Where the QPUs find the first byte.
    pub fn address(&self) -> BusAddress {
        self.gpu
            .unchecked()
            .arena
            .address()
            .offset(self.range.start)
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// Copies words out, from a byte offset that is a multiple of 4.
    pub fn read(&self, offset: usize, words: &mut [u32]) -> Result<()> {
        self.check(offset, size_of_val(words))?;
        self.barrier();
        self.load(offset, words);
        Ok(())
    }

    /// Copies words in, to a byte offset that is a multiple of 4.
    pub fn write(&mut self, offset: usize, words: &[u32]) -> Result<()> {
        self.check(offset, size_of_val(words))?;
        self.store(offset, words);
        self.barrier();
        Ok(())
    }

    fn check(&self, offset: usize, len: usize) -> Result<()> {
        self.gpu.session()?;
        if self.lost {
            Err(Error::Poisoned)
        } else if !offset.is_multiple_of(4) || !self.fits(offset, len) {
            Err(Error::InvalidUse(
                "an access is unaligned or outside its buffer",
            ))
        } else {
            Ok(())
        }
    }

    fn fits(&self, offset: usize, len: usize) -> bool {
        offset <= self.size() && len <= self.size() - offset
    }

    /// The offset of `len` bytes at `address`, if they lie in this buffer.
    pub(super) fn locate(&self, address: BusAddress, len: usize) -> Option<usize> {
        let offset = address.get().checked_sub(self.address().get())? as usize;
        self.fits(offset, len).then_some(offset)
    }
}

/// For many small accesses in a row. The caller has ruled out a fork and places the barriers.
/// An access to a lost buffer, or outside one, panics.
impl Buffer {
    pub(crate) fn is_lost(&self) -> bool {
        self.lost
    }

    pub(crate) fn barrier(&self) {
        self.gpu.unchecked().host.system.barrier();
    }

    /// The mapping, and the place in it of `len` bytes at `offset`.
    pub(super) fn reach(&self, offset: usize, len: usize) -> (&dyn Mapping, usize) {
        assert!(
            !self.lost && self.fits(offset, len),
            "invalid access to GPU memory"
        );
        (
            self.gpu.unchecked().arena.mapping(),
            self.range.start + offset,
        )
    }

    pub(crate) fn load(&self, offset: usize, words: &mut [u32]) {
        let (mapping, start) = self.reach(offset, size_of_val(words));
        mapping.load(start, words);
    }

    pub(crate) fn store(&mut self, offset: usize, words: &[u32]) {
        let (mapping, start) = self.reach(offset, size_of_val(words));
        mapping.store(start, words);
    }

    /// Zeroes a word-aligned range.
    pub(crate) fn wipe(&mut self, range: Range<usize>) {
        let (mapping, start) = self.reach(range.start, range.len());
        arena::wipe(mapping, start..start + range.len());
    }

    /// Leaves wiping to the caller, who knows how little of the buffer was used.
    pub(super) fn skip_wipe_on_drop(&mut self) {
        self.wipe_on_drop = false;
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.wipe_on_drop && self.check(0, 0).is_ok() {
            self.wipe(0..self.size());
            self.barrier();
        }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("address", &self.address())
            .field("size", &self.size())
            .finish()
    }
}
