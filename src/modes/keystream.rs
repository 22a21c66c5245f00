//! Counter blocks, and their keystream on the CPU.

use zeroize::Zeroize;

use super::buffer::xor;
use crate::aes::{BLOCK, CPU_CHUNK, CpuAes};
use crate::kernels::aes::Direction;

/// A counter block whose low bits count big-endian, and wrap without touching the others.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    block: u128,
    counting_bits: u128,
}

impl Counter {
    /// The last `bits` bits of `block` count: 32 to 128 of them.
    pub(crate) fn new(block: [u8; BLOCK], bits: u32) -> Self {
        Self {
            block: u128::from_be_bytes(block),
            counting_bits: u128::MAX >> (u128::BITS - bits),
        }
    }

    pub(crate) fn plus(self, blocks: u128) -> Self {
        let count = self.block.wrapping_add(blocks) & self.counting_bits;
        let block = self.block & !self.counting_bits | count;
        Self { block, ..self }
    }

    pub(crate) fn block(self) -> [u8; BLOCK] {
        self.block.to_be_bytes()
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

/// XORs `data` with the keystream that begins `skip` bytes after the start of `counter`'s block.
pub(crate) fn xor_on_cpu(cpu: &CpuAes, counter: Counter, skip: usize, mut data: &mut [u8]) {
    let (mut counter, mut skip) = (counter.plus((skip / BLOCK) as u128), skip % BLOCK);
    let mut scratch = [0; CPU_CHUNK];
    let scratch = &mut scratch[..CPU_CHUNK.min((skip + data.len()).next_multiple_of(BLOCK))];
    while !data.is_empty() {
        let (chunk, rest) = data.split_at_mut(data.len().min(CPU_CHUNK - skip));
        let keystream = &mut scratch[..(skip + chunk.len()).next_multiple_of(BLOCK)];
        for block in keystream.as_chunks_mut().0 {
            *block = counter.block();
            counter = counter.plus(1);
        }
        cpu.apply(Direction::Encrypt, keystream);
        xor(chunk, &keystream[skip..]);
        (data, skip) = (rest, 0);
    }
    scratch.zeroize();
}
