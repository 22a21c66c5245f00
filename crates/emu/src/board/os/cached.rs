//! The ARM's view of a buffer from a dma-heap.

use std::ops::Range;
use std::{fmt, io};

use super::File;
use crate::board::machine::Object;
use crate::board::memory::PAGE;
use crate::board::traffic::Kind;

/// A heap's buffer with its cached mapping. Both are closed on drop.
///
/// Every access panics if it lies outside the mapping.
pub struct CachedMapping {
    file: File,
    address: u32,
    /// Has room to align `view` to a page.
    storage: Vec<u8>,
    view: Range<usize>,
}

impl File {
    /// Maps the whole of a heap's buffer, which is `len` bytes long.
    pub fn into_cached_mapping(self, len: usize) -> io::Result<CachedMapping> {
        let mut machine = self.process().call()?;
        let address = match self.0.object {
            Object::DmaBuf(address)
                if machine.heap_buffers.contains_key(&address)
                    && machine.heap_range(address).len() == len =>
            {
                address
            }
            _ => return Err(machine.violate("a cached mapping that is not a whole heap buffer")),
        };
        drop(machine);
        let storage = vec![0; len + PAGE as usize];
        let start = storage.as_ptr().addr().wrapping_neg() % PAGE as usize;
        Ok(CachedMapping {
            file: self,
            address,
            storage,
            view: start..start + len,
        })
    }
}

impl CachedMapping {
    /// Lends all bytes, which count as read but not as a copy.
    pub fn bytes(&self) -> &[u8] {
        self.touch(0..self.view.len(), false, None);
        &self.storage[self.view.clone()]
    }

    /// Lends all bytes, which count as written but not as a copy.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.touch(0..self.view.len(), true, None);
        &mut self.storage[self.view.clone()]
    }

    /// Copies bytes out.
    pub fn load(&self, offset: usize, bytes: &mut [u8]) {
        let range = offset..offset + bytes.len();
        bytes.copy_from_slice(&self.storage[self.view.clone()][range.clone()]);
        self.touch(range, false, Some(Kind::Load));
    }

    /// Copies bytes in.
    pub fn store(&mut self, offset: usize, bytes: &[u8]) {
        let range = offset..offset + bytes.len();
        self.storage[self.view.clone()][range.clone()].copy_from_slice(bytes);
        self.touch(range, true, Some(Kind::Store));
    }

    /// Zeroes bytes.
    pub fn zero(&mut self, range: Range<usize>) {
        self.storage[self.view.clone()][range.clone()].fill(0);
        self.touch(range, true, Some(Kind::Wipe));
    }

    /// An ioctl on the buffer's descriptor, whose argument points at these words.
    pub fn ioctl(&mut self, request: u32, argument: &[u32]) -> io::Result<()> {
        let view = &mut self.storage[self.view.clone()];
        self.file
            .process()
            .call()?
            .sync(self.address, view, request, argument)
    }

    fn touch(&self, range: Range<usize>, writes: bool, copy: Option<Kind>) {
        if let Some(mut machine) = self.file.process().enter() {
            if let (Some(traffic), Some(kind)) = (&mut machine.traffic, copy) {
                traffic.count_cached(kind, range.len());
            }
            machine.touch_cached(self.address, range, writes);
        }
    }
}

impl Drop for CachedMapping {
    fn drop(&mut self) {
        if let Some(mut machine) = self.file.process().enter() {
            machine.unmap_cached(self.address, &self.storage[self.view.clone()]);
        }
    }
}

impl fmt::Debug for CachedMapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CachedMapping")
            .field("file", &self.file)
            .finish_non_exhaustive()
    }
}
