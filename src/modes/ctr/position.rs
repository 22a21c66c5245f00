//! A place in a keystream.

use std::marker::PhantomData;

use crate::error::ModeError;
use crate::modes::cipher::Schedule;
use crate::modes::keystream::Counter;

/// A byte of the keystream that starts at a given counter block.
///
/// As in the `ctr` crate, an n-bit counter gives 2^n - 1 blocks, wherever it starts.
#[derive_where::derive_where(Clone, Copy)]
pub(super) struct Position<S> {
    start: Counter,
    block: u128,
    byte: usize,
    cipher: PhantomData<fn() -> S>,
}

impl<S: Schedule> Position<S> {
    pub(super) fn new(start: Counter) -> Self {
        Self {
            start,
            block: 0,
            byte: 0,
            cipher: PhantomData,
        }
    }

    /// Another place in the same keystream, unless that is beyond its end.
    pub(super) fn seek(self, block: u128, byte: usize) -> Option<Self> {
        let inside = (block, byte) <= (self.start.max_count(), 0);
        inside.then_some(Self {
            block,
            byte,
            ..self
        })
    }

    /// The counter block that this byte comes from.
    pub(super) fn counter(self) -> Counter {
        self.start.plus(self.block)
    }

    /// The offset within that block.
    pub(super) fn byte(self) -> usize {
        self.byte
    }

    /// How many blocks lie wholly or partly before this byte.
    pub(super) fn blocks_begun(self) -> u128 {
        self.block + u128::from(self.byte > 0)
    }

    /// Bytes left in the keystream, or `usize::MAX` if there are more.
    pub(super) fn remaining(self) -> usize {
        let blocks = self.start.max_count() - self.block;
        let bytes = blocks.saturating_mul(S::BLOCK_BYTES as u128) - self.byte as u128;
        bytes.try_into().unwrap_or(usize::MAX)
    }

    pub(super) fn check_remaining(self, len: usize) -> Result<(), ModeError> {
        let fits = len <= self.remaining();
        fits.then_some(()).ok_or(ModeError::EndOfKeystream)
    }

    /// `len` is within what remains.
    pub(super) fn advance(&mut self, len: usize) {
        let byte = self.byte + len;
        self.block += (byte / S::BLOCK_BYTES) as u128;
        self.byte = byte % S::BLOCK_BYTES;
    }

    pub(super) fn plus(mut self, len: usize) -> Self {
        self.advance(len);
        self
    }

    /// The bytes from here to `later`, unless it lies behind or very far ahead.
    pub(super) fn distance_to(self, later: Self) -> Option<usize> {
        let blocks = usize::try_from(later.block.checked_sub(self.block)?).ok()?;
        (blocks.checked_mul(S::BLOCK_BYTES)? + later.byte).checked_sub(self.byte)
    }
}
