//! The caller's bytes: borrowed by a blocking call, or owned by a queued one.

use std::mem;

use cipher::array::{Array, ArraySize};
use cipher::inout::InOutBuf;

use super::buffer::{Convert, Vc4Buffer};
use crate::kernels::engine::{Guest, Place};

/// Input and output of equal length, which may be the same memory.
pub(crate) trait Data {
    /// Bytes that are only read, such as GCM's associated data.
    fn header(&self) -> &[u8] {
        &[]
    }

    fn input(&self) -> &[u8];

    fn output(&mut self) -> &mut [u8];

    /// The bytes, while the GPU uses them where they lie. The host then has no input or output.
    fn guest(&self) -> Option<&Guest> {
        None
    }

    fn place(&self) -> Option<Place> {
        self.guest().map(Guest::place)
    }

    /// The output from `offset` on, holding a copy of the input.
    fn in_place_from(&mut self, offset: usize) -> &mut [u8] {
        &mut self.output()[offset..]
    }
}

/// For work that has its operands in itself.
impl Data for () {
    fn input(&self) -> &[u8] {
        &[]
    }

    fn output(&mut self) -> &mut [u8] {
        &mut []
    }
}

impl Data for &mut [u8] {
    fn input(&self) -> &[u8] {
        self
    }

    fn output(&mut self) -> &mut [u8] {
        self
    }
}

impl Data for InOutBuf<'_, '_, u8> {
    fn input(&self) -> &[u8] {
        self.get_in()
    }

    fn output(&mut self) -> &mut [u8] {
        self.get_out()
    }

    #[inline]
    fn in_place_from(&mut self, offset: usize) -> &mut [u8] {
        let (_, rest) = self.reborrow().split_at(offset);
        rest.into_out_with_copied_in()
    }
}

/// Safe code cannot turn an `InOutBuf` of blocks into one of bytes.
impl<N: ArraySize> Data for InOutBuf<'_, '_, Array<u8, N>> {
    fn input(&self) -> &[u8] {
        Array::slice_as_flattened(self.get_in())
    }

    fn output(&mut self) -> &mut [u8] {
        Array::slice_as_flattened_mut(self.get_out())
    }

    fn in_place_from(&mut self, offset: usize) -> &mut [u8] {
        let (input, output) = (self.get_in().as_ptr(), self.get_out().as_ptr());
        if input != output {
            // CFB can stop within a block, whose start is then output already.
            let mut done = offset % N::USIZE;
            for mut block in self.reborrow().split_at(offset / N::USIZE).1 {
                let copy = block.clone_in();
                block.get_out()[done..].copy_from_slice(&copy[done..]);
                done = 0;
            }
        }
        &mut self.output()[offset..]
    }
}

/// A header, and a payload that is processed in place.
pub(crate) struct WithHeader<'a> {
    pub(crate) header: &'a [u8],
    pub(crate) payload: &'a mut [u8],
}

impl Data for WithHeader<'_> {
    fn header(&self) -> &[u8] {
        self.header
    }

    fn input(&self) -> &[u8] {
        self.payload
    }

    fn output(&mut self) -> &mut [u8] {
        self.payload
    }
}

/// Data that can wait in the queue. The payload is wiped on drop, unless it has been taken.
#[derive(Default)]
pub(crate) struct Owned {
    header: Vec<u8>,
    pub(super) payload: Vc4Buffer,
    pub(super) guest: Option<Guest>,
}

impl Owned {
    pub(crate) fn new(header: &[u8], payload: Vc4Buffer) -> Self {
        Self {
            header: header.to_vec(),
            payload,
            guest: None,
        }
    }

    pub(super) fn copy_of(data: &dyn Data) -> Self {
        Self::new(data.header(), data.input().to_vec().into_buffer())
    }

    pub(crate) fn take_payload(&mut self) -> Vc4Buffer {
        mem::take(&mut self.payload)
    }
}

impl Data for Owned {
    fn header(&self) -> &[u8] {
        &self.header
    }

    fn input(&self) -> &[u8] {
        &self.payload
    }

    fn output(&mut self) -> &mut [u8] {
        &mut self.payload
    }

    fn guest(&self) -> Option<&Guest> {
        self.guest.as_ref()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        wipe(&mut self.header);
    }
}

/// Zeroes bytes at the speed of `memset`, where `Zeroize` would store them one at a time.
#[inline]
pub(crate) fn wipe(bytes: &mut [u8]) {
    bytes.fill(0);
    zeroize::optimization_barrier(bytes);
}
