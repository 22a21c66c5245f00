//! Counter blocks, and their keystream on the CPU.

use std::marker::PhantomData;

use super::cipher::{BlockOf, CPU_CHUNK, CpuLoop, Schedule, xor};
use crate::dispatch::wipe;

/// A counter block of up to 16 bytes, whose low bits count big-endian and wrap without touching
/// the others.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    block: u128,
    counting_bits: u128,
}

impl Counter {
    /// The last `bits` bits of `block` count: 32 or more of them.
    #[inline]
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

    /// Writes this block and those after it, and moves past them. Only the last 32 bits count.
    #[inline(always)]
    fn fill<S: Schedule>(&mut self, blocks: &mut [u8]) {
        for block in blocks.chunks_exact_mut(S::BLOCK_BYTES) {
            self.write_to(block);
            self.block = self.block >> 32 << 32 | u128::from((self.block as u32).wrapping_add(1));
        }
    }

    #[inline]
    pub(crate) fn to_block<B: Default + AsMut<[u8]>>(self) -> B {
        let mut block = B::default();
        self.write_to(block.as_mut());
        block
    }

    /// How many blocks, this one included, come before the low 32 bits wrap.
    #[inline]
    pub(crate) fn blocks_before_wrap(self) -> u64 {
        (1 << 32) - u64::from(self.block as u32)
    }

    /// The largest number that the counting bits hold.
    #[inline]
    pub(crate) fn max_count(self) -> u128 {
        self.counting_bits
    }
}

/// XORs `data` with the keystream that begins `skip` bytes into `counter`'s block.
#[inline(always)]
pub(crate) fn xor_on_cpu<S: Schedule>(
    schedule: &S,
    mut counter: Counter,
    mut skip: usize,
    mut data: &mut [u8],
) {
    while !data.is_empty() {
        // A 32-bit counter has no carry to look for, and GCM's can be secret.
        let blocks = match counter.max_count() > u32::MAX.into() {
            true => counter.blocks_before_wrap(),
            false => 1 << 32,
        };
        let len = (blocks * S::BLOCK_BYTES as u64 - skip as u64).min(data.len() as u64);
        let (run, rest) = data.split_at_mut(len as usize);
        let (head, body) = run.split_at_mut(run.len().min(skip.wrapping_neg() % S::BLOCK_BYTES));
        let head = Head {
            bytes: head,
            skip,
            gate: None,
        };
        xor_run_on_cpu(schedule, counter, head, body);
        (counter, skip, data) = (counter.plus(blocks.into()), 0, rest);
    }
}

/// Bytes that take a block of keystream to themselves, unless there are none.
pub(crate) struct Head<'a> {
    pub(crate) bytes: &'a mut [u8],
    /// Where they start in that block.
    pub(crate) skip: usize,
    /// Tells from the finished bytes whether to go on.
    pub(crate) gate: Option<Gate<'a>>,
}

type Gate<'a> = &'a dyn Fn(&[u8]) -> bool;

/// XORs `head` and then `body` with the keystream from `counter` on, of which only the last 32 bits
/// count.
#[inline(always)]
pub(crate) fn xor_run_on_cpu<'a, S: Schedule>(
    schedule: &S,
    counter: Counter,
    head: Head<'a>,
    body: &'a mut [u8],
) {
    schedule.run_on_cpu(&mut Run::<S> {
        counter,
        head,
        body,
        cipher: PhantomData,
    });
}

struct Run<'a, S> {
    counter: Counter,
    head: Head<'a>,
    body: &'a mut [u8],
    cipher: PhantomData<S>,
}

impl<S: Schedule> CpuLoop for &mut Run<'_, S> {
    #[inline(always)]
    fn run(self, parallel_bytes: usize, encrypt: impl Fn(&mut [u8])) {
        let mut counter = self.counter;
        // This is apart from the chunk's keystream, so that it can stay in a register.
        let mut single = BlockOf::<S>::default();
        let single = single.as_mut();

        let Head { bytes, skip, gate } = &mut self.head;
        if !bytes.is_empty() {
            counter.fill::<S>(single);
            encrypt(single);
            xor(bytes, &single[*skip..]);
            if gate.is_some_and(|gate| !gate(bytes)) {
                return wipe(single);
            }
        }
        let mut rest = &mut *self.body;
        if rest.len() >= parallel_bytes {
            let keystream = &mut [0; CPU_CHUNK][..parallel_bytes];
            let mut chunks = rest.chunks_exact_mut(parallel_bytes);
            for chunk in &mut chunks {
                counter.fill::<S>(keystream);
                encrypt(keystream);
                xor(chunk, keystream);
            }
            wipe(keystream);
            rest = chunks.into_remainder();
        }
        if S::ALWAYS_FILLS_LANES {
            let keystream = &mut [0; CPU_CHUNK][..rest.len().next_multiple_of(S::BLOCK_BYTES)];
            counter.fill::<S>(keystream);
            encrypt(keystream);
            xor(rest, keystream);
            wipe(keystream);
        } else {
            for block in rest.chunks_mut(S::BLOCK_BYTES) {
                counter.fill::<S>(single);
                encrypt(single);
                xor(block, single);
            }
        }
        wipe(single);
    }
}
