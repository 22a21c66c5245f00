//! Counter blocks, and their keystream on the CPU.

use super::cipher::{CPU_CHUNK, Schedule, xor};
use crate::dispatch::wipe;
use crate::kernels::runs::Direction;

/// A counter block of up to 16 bytes, whose low bits count big-endian and wrap without touching
/// the others.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    block: u128,
    counting_bits: u128,
}

impl Counter {
    /// The last `bits` bits of `block` count: 32 or more of them.
    pub(crate) fn new(block: &[u8], bits: u32) -> Self {
        let mut bytes = [0; size_of::<u128>()];
        bytes[size_of::<u128>() - block.len()..].copy_from_slice(block);
        Self {
            block: u128::from_be_bytes(bytes),
            counting_bits: u128::MAX >> (u128::BITS - bits),
        }
    }

    #[inline]
    pub(crate) fn plus(self, blocks: u128) -> Self {
        let count = self.block.wrapping_add(blocks) & self.counting_bits;
        let block = self.block & !self.counting_bits | count;
        Self { block, ..self }
    }

    /// `block` is as long as the one that the counter was made from.
    #[inline]
    pub(crate) fn write_to(self, block: &mut [u8]) {
        block.copy_from_slice(&self.block.to_be_bytes()[size_of::<u128>() - block.len()..]);
    }

    pub(crate) fn to_block<B: Default + AsMut<[u8]>>(self) -> B {
        let mut block = B::default();
        self.write_to(block.as_mut());
        block
    }

    /// How many blocks, this one included, come before the low 32 bits wrap.
    pub(crate) fn blocks_before_wrap(self) -> u64 {
        (1 << 32) - u64::from(self.block as u32)
    }

    /// The largest number that the counting bits hold.
    pub(crate) fn max_count(self) -> u128 {
        self.counting_bits
    }
}

/// XORs `data` with the keystream that begins `skip` bytes into `counter`'s block.
pub(crate) fn xor_on_cpu<S: Schedule>(
    schedule: &S,
    mut counter: Counter,
    mut skip: usize,
    mut data: &mut [u8],
) {
    let whole_blocks = |len: usize| len.next_multiple_of(S::BLOCK_BYTES);
    let mut scratch = [0; CPU_CHUNK];
    let scratch = &mut scratch[..CPU_CHUNK.min(whole_blocks(skip + data.len()))];
    while !data.is_empty() {
        let (chunk, rest) = data.split_at_mut(data.len().min(CPU_CHUNK - skip));
        let keystream = &mut scratch[..whole_blocks(skip + chunk.len())];
        for block in keystream.chunks_exact_mut(S::BLOCK_BYTES) {
            counter.write_to(block);
            counter = counter.plus(1);
        }
        schedule.apply_on_cpu(Direction::Encrypt, keystream);
        xor(chunk, &keystream[skip..]);
        (data, skip) = (rest, 0);
    }
    wipe(scratch);
}
