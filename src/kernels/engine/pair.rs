//! Two cached buffers, for data that the GPU works on where its caller put it.
//!
//! A kernel reads the front one and writes the back one, and then the two change places. So the
//! input survives any fault, and no output is seen before the whole call has succeeded.

use std::mem;
use std::ops::Range;
use std::sync::{Arc, Weak};

use super::Region;
use super::cached::insist;
use crate::error::gpu::Error;
use crate::v3d::{CachedBuffer, Heap, Loan};

/// Kernels take whole lanes and passes, and so reach this far after the data.
const AFTER: usize = 2 * 2048;

pub(crate) struct Pair {
    front: CachedBuffer,
    back: CachedBuffer,
    capacity: usize,
    heap: Weak<Heap>,
}

impl Pair {
    /// It holds zeros.
    pub(super) fn new(heap: &Arc<Heap>, capacity: usize) -> Result<Self, Error> {
        let size = capacity.saturating_add(AFTER);
        let (front, mut back) = (heap.allocate(size)?, heap.allocate(size)?);
        back.flush()?;
        Ok(Self {
            front,
            back,
            capacity,
            heap: Arc::downgrade(heap),
        })
    }

    pub(crate) fn bytes(&self) -> Result<&[u8], Error> {
        Ok(&self.front.bytes()?[..self.capacity])
    }

    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8], Error> {
        Ok(&mut self.front.bytes_mut()?[..self.capacity])
    }

    /// Whether a launch on the GPU of `heap` can use it.
    pub(super) fn suits(&self, heap: &Heap) -> bool {
        self.front.is_from(heap) && heap.is_usable() && !self.back.is_lost()
    }

    /// Lets jobs see what the host has written.
    pub(crate) fn flush(&mut self) -> Result<(), Error> {
        let heap = self.heap.upgrade();
        insist(&heap, || self.front.flush())?;
        insist(&heap, || self.back.flush())
    }

    pub(super) fn regions(&self) -> [Region; 2] {
        [&self.front, &self.back].map(Region::outside_stage)
    }

    /// Makes the output the data, except in the `kept` ranges. After an error nothing has changed.
    pub(crate) fn turn(&mut self, kept: &[Range<usize>]) -> Result<(), Error> {
        // The caller will write to it next, and one sync can serve both.
        insist(&self.heap.upgrade(), || self.back.begin_writing())?;
        for range in kept {
            self.back.bytes_mut()?[range.clone()]
                .copy_from_slice(&self.front.bytes()?[range.clone()]);
        }
        mem::swap(&mut self.front, &mut self.back);
        Ok(())
    }

    pub(super) fn lend(&mut self) -> [Loan<'_>; 2] {
        let written = self.back.size();
        [
            Loan::Input(&mut self.front),
            Loan::Output(&mut self.back, written),
        ]
    }
}
