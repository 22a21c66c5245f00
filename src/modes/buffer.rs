//! The caller's data, as bytes.

use cipher::consts::U16;
use cipher::{Array, InOutBuf};

use super::ModeError;
use crate::Result;

pub(crate) type Block = Array<u8, U16>;

/// Input and output of equal length, which may be the same memory.
///
/// Safe code cannot turn an `InOutBuf` of blocks into one of bytes, hence the two forms.
pub(crate) enum Buffer<'a> {
    Bytes(InOutBuf<'a, 'a, u8>),
    Blocks(InOutBuf<'a, 'a, Block>),
}

impl<'a> Buffer<'a> {
    /// Refuses bytes that end in a partial block.
    pub(crate) fn whole_blocks(bytes: InOutBuf<'a, 'a, u8>) -> Result<Self> {
        let len = bytes.len();
        match bytes.into_chunks() {
            (blocks, rest) if rest.is_empty() => Ok(Self::Blocks(blocks)),
            _ => Err(ModeError::PartialBlock { len }.into()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.input().len()
    }

    pub(crate) fn input(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes.get_in(),
            Self::Blocks(blocks) => Array::slice_as_flattened(blocks.get_in()),
        }
    }

    pub(crate) fn output(&mut self) -> &mut [u8] {
        match self {
            Self::Bytes(bytes) => bytes.get_out(),
            Self::Blocks(blocks) => Array::slice_as_flattened_mut(blocks.get_out()),
        }
    }

    /// The output from `offset` on, holding a copy of the input.
    pub(crate) fn in_place_from(&mut self, offset: usize) -> &mut [u8] {
        match self {
            Self::Bytes(bytes) => {
                let (_, rest) = bytes.reborrow().split_at(offset);
                rest.into_out_with_copied_in()
            }
            Self::Blocks(blocks) => {
                // CFB can stop within a block, whose start is then output already.
                let (index, done) = (offset / size_of::<Block>(), offset % size_of::<Block>());
                let (_, mut rest) = blocks.reborrow().split_at(index);
                let first = rest.get_out().first().copied().unwrap_or_default();
                let output = Array::slice_as_flattened_mut(rest.into_out_with_copied_in());
                output[..done].copy_from_slice(&first[..done]);
                &mut output[done..]
            }
        }
    }
}

/// XORs the start of `mask` into all of `data`.
pub(crate) fn xor(data: &mut [u8], mask: &[u8]) {
    let mask = &mask[..data.len()];
    for (byte, mask) in data.iter_mut().zip(mask) {
        *byte ^= mask;
    }
}
