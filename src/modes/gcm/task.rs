//! The unit of work that the GPU and the CPU both understand.

use std::ops::Range;

use ctutils::CtEq;
use zeroize::{Zeroize, Zeroizing};

use crate::aes::BLOCK;
pub(super) use crate::kernels::gcm::Action;
use crate::kernels::ghash::Block;
use crate::modes::buffer::xor;
use crate::modes::keystream::Counter;

/// The pre-counter block J0.
#[derive(Clone, Default)]
pub(super) struct PreCounter {
    pub(super) block: Zeroizing<Block>,
    /// Whether it is the hash of a nonce, and so depends on the key.
    pub(super) is_secret: bool,
}

impl PreCounter {
    pub(super) fn plus(&self, blocks: u64) -> Counter {
        Counter::new(*self.block, 32).plus(blocks.into())
    }
}

/// Hashes `lead`, `header`, `payload` and `trailer`, each padded to whole blocks, and ciphers the
/// payload.
#[derive(Default)]
pub(super) struct Task<'a> {
    pub(super) lead: Option<&'a Block>,
    pub(super) header: &'a [u8],
    pub(super) payload: &'a mut [u8],
    pub(super) trailer: Option<Block>,
    pub(super) action: Action,
    pub(super) pre_counter: PreCounter,
    /// How many blocks of the message come before the payload.
    pub(super) first_block: u64,
    /// Whether to make the hash a tag, by adding the encrypted J0. Needs `first_block` to be 0.
    pub(super) is_tag: bool,
    /// The payload stays as it is unless the tag starts with this. A task that has one and ciphers
    /// must fit in one stage.
    pub(super) expected_tag: Option<&'a [u8]>,
    pub(super) progress: Progress,
}

/// A place in a task. Both offsets are multiples of a block, or at the end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) header: usize,
    pub(super) payload: usize,
}

#[derive(Default)]
pub(super) struct Progress {
    pub(super) done: Position,
    /// What the blocks before `done` add to the hash or tag, wherever they were hashed.
    pub(super) sum: Block,
    /// How much of the payload the CPU did.
    pub(super) cpu_bytes: usize,
    pub(super) is_finished: bool,
    pub(super) is_forged: bool,
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.sum.zeroize();
    }
}

impl Task<'_> {
    pub(super) fn end(&self) -> Position {
        Position {
            header: self.header.len(),
            payload: self.payload.len(),
        }
    }

    /// How many blocks are hashed from `position` on, the lead aside.
    pub(super) fn blocks_from(&self, position: Position) -> u64 {
        let blocks = |len: usize, done: usize| (len - done).div_ceil(BLOCK) as u64;
        let payload = blocks(self.payload.len(), position.payload);
        blocks(self.header.len(), position.header)
            + if self.action.hashes() { payload } else { 0 }
            + u64::from(self.trailer.is_some())
    }

    #[cfg(feature = "hazmat")]
    pub(super) fn hashed_blocks(&self) -> u64 {
        u64::from(self.lead.is_some()) + self.blocks_from(Position::default())
    }

    /// The lead, if `part` includes it.
    pub(super) fn lead_in(&self, part: &Range<Position>) -> Option<&Block> {
        self.lead.filter(|_| part.start == Position::default())
    }

    /// Whether `part` adds the encrypted J0, which goes with the start of the payload.
    pub(super) fn masks_in(&self, part: &Range<Position>) -> bool {
        self.is_tag && part.start.payload == 0 && (part.end.payload > 0 || part.end == self.end())
    }

    /// The counter for the payload at `offset`.
    pub(super) fn counter_at(&self, offset: usize) -> Counter {
        self.pre_counter
            .plus(1 + self.first_block + (offset / BLOCK) as u64)
    }

    pub(super) fn add(&mut self, share: &Block) {
        xor(&mut self.progress.sum, share);
    }

    /// Call this once the sum is whole, and before the payload is decrypted.
    pub(super) fn finish_sum(&mut self) {
        let progress = &mut self.progress;
        progress.is_finished = true;
        progress.is_forged = self
            .expected_tag
            .is_some_and(|tag| !matches(&progress.sum, tag));
    }

    /// How many bytes of the payload have changed.
    pub(super) fn processed(&self) -> usize {
        if self.action.ciphers() {
            self.progress.done.payload
        } else {
            0
        }
    }
}

/// Whether `tag` starts with `given`, in constant time.
pub(super) fn matches(tag: &Block, given: &[u8]) -> bool {
    tag[..given.len()].ct_eq(given).into()
}

/// The last block of a hash: two lengths in bits.
pub(super) fn length_block(first_bytes: u64, second_bytes: u64) -> Block {
    (u128::from(first_bytes * 8) << 64 | u128::from(second_bytes * 8)).to_be_bytes()
}
