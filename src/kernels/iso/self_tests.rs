//! The self-test of each kernel.
//!
//! A published vector would reach one bit of one lane of one QPU. So it checks the CPU's twin, and
//! that checks the kernel on enough data for every QPU to do a pass and one to do two.

use std::iter;

use super::{Kernels, Keys, xts};
use crate::error::Result;
use crate::kernels::engine::{Engine, QPUS, Stage};
use crate::kernels::frames::layout::{Layout, PASS_BYTES, SHORT_PASS_BYTES};
use crate::kernels::frames::self_test::{input, run};
use crate::kernels::frames::tweaks::{self, Tweaks, factor_of, multiply};
use crate::kernels::runs::Direction::{self, Decrypt, Encrypt};
use crate::kernels::runs::{
    Block128, BlockRun, ChainRun, CounterRun, Io, Launchers, XtsLaunchers, XtsRun,
};

/// A cipher whose pass takes longer is tested on one QPU, since its twin is as slow.
const SLOWEST_PASS_SLOTS: u64 = 50_000;
/// As a counter, its end starts within a lane and carries through all of its last four bytes.
const IV: Block128 = *b"self-test iv\x12\xff\xfe\x85";

/// A cipher under the key of its known answer.
pub(crate) struct SelfTest<'a, const BLOCK: usize> {
    engine: &'a Engine,
    keys: Keys<BLOCK>,
    len: usize,
}

impl<'a, const BLOCK: usize> SelfTest<'a, BLOCK>
where
    Keys<BLOCK>: Launchers<Block = [u8; BLOCK]>,
{
    pub(crate) fn new(engine: &'a Engine, kernels: &'static Kernels) -> Self {
        let keys = Keys::new(kernels, kernels.known_answer.key);
        let is_slow = keys.shape().pass_slots > SLOWEST_PASS_SLOTS;
        let len = PASS_BYTES * if is_slow { 1 } else { QPUS + 1 };
        Self { engine, keys, len }
    }

    /// The other direction, whose steps may be others, gets a single pass.
    pub(crate) fn ecb(&self) -> Result<bool> {
        let holds = |direction, len| {
            let (keys, expected) = (&self.keys, self.on_cpu(direction, input(len)));
            self.gives(&expected, |stage| {
                Keys::ecb(stage, direction, &[BlockRun { keys, len }])
            })
        };
        Ok(holds(Encrypt, self.len)? && holds(Decrypt, PASS_BYTES)?)
    }

    pub(crate) fn cbc(&self) -> Result<bool> {
        let (keys, iv, len) = (&self.keys, Self::iv(), self.len);
        let before = iv.into_iter().chain(input(len));
        let expected = xor(self.on_cpu(Decrypt, input(len)), before);
        self.gives(&expected, |stage| {
            Keys::cbc_decrypt(stage, &[ChainRun { keys, iv, len }])
        })
    }

    pub(crate) fn ctr(&self) -> Result<bool> {
        let (keys, counter, len) = (&self.keys, Self::iv(), self.len);
        let counters = (u128::from_be_bytes(IV)..).take(len / BLOCK);
        let counters = counters.flat_map(|n| n.to_be_bytes().into_iter().skip(IV.len() - BLOCK));
        let expected = xor(self.on_cpu(Encrypt, counters.collect()), input(len));
        self.gives(&expected, |stage| {
            Keys::ctr(stage, &[CounterRun { keys, counter, len }])
        })
    }

    fn iv() -> [u8; BLOCK] {
        *IV.last_chunk().expect("no block is longer")
    }

    fn on_cpu(&self, direction: Direction, mut blocks: Vec<u8>) -> Vec<u8> {
        self.keys.cipher().apply(direction, &mut blocks);
        blocks
    }

    /// Whether the twin gives the known answer, and the launch gives what is expected of it.
    fn gives(
        &self,
        expected: &[u8],
        launch: impl FnOnce(&mut Stage) -> Result<Vec<Io>>,
    ) -> Result<bool> {
        let known = &self.keys.kernels().known_answer;
        Ok(
            self.on_cpu(Encrypt, known.plaintext.into()) == known.ciphertext
                && self.on_cpu(Decrypt, known.ciphertext.into()) == known.plaintext
                && run(self.engine, &input(expected.len()), launch)? == expected,
        )
    }
}

impl SelfTest<'_, 16> {
    /// One key serves for the data and the tweak.
    pub(crate) fn xts(&self) -> Result<bool> {
        let holds = |direction, len| {
            let first = self.on_cpu(Encrypt, IV.into()).try_into();
            let first = u128::from_le_bytes(first.expect("it is a block"));
            let tweaks = || {
                let tweaks = iter::successors(Some(first), |&tweak| Some(multiply(tweak, 2)));
                tweaks.flat_map(u128::to_le_bytes)
            };
            let expected = xor(self.on_cpu(direction, xor(input(len), tweaks())), tweaks());
            let run = XtsRun {
                data_keys: &self.keys,
                tweak_keys: &self.keys,
                tweak: IV,
                first_block: 0,
                len,
            };
            self.gives(&expected, |stage| Keys::xts(stage, direction, &[run]))
        };
        Ok(holds(Encrypt, self.len)? && holds(Decrypt, PASS_BYTES)?)
    }
}

/// Takes plain tweaks for encrypted ones, with factors that fill all 128 bits.
pub(super) fn sequences(engine: &Engine) -> Result<bool> {
    let plain = input((QPUS + 1) * SHORT_PASS_BYTES);
    let plain = plain.as_chunks().0;
    let stretch_of = |number: usize| number / 8;
    let run = |(number, &tweak)| XtsRun {
        data_keys: &IV,
        tweak_keys: &IV,
        tweak,
        first_block: tweaks::STRETCH_BLOCKS * stretch_of(number),
        len: size_of::<Block128>(),
    };
    let runs = Vec::from_iter(plain.iter().enumerate().map(run));
    let fill = |stage: &mut Stage| {
        tweaks::prepare(stage, &runs, Layout::Short, |_, _, tweaks| {
            Ok(xts::make_sequences(tweaks))
        })
    };
    engine.run_once(fill, |stage, each| {
        let is_right = |(number, tweaks): (usize, &Tweaks)| {
            let mut sequence = [0; 32];
            stage.read_bytes(tweaks.sequences, &mut sequence);
            let first = multiply(
                u128::from_le_bytes(plain[number]),
                factor_of(stretch_of(number)),
            );
            [0, 120]
                .into_iter()
                .all(|d| tweak_in(&sequence, d) == multiply(first, 1 << d))
        };
        Ok(each.iter().enumerate().all(is_right))
    })
}

/// The tweak that lies `distance` bits, a multiple of 8, below the top of a sequence.
fn tweak_in(sequence: &[u8; 32], distance: usize) -> u128 {
    let bits = sequence[16 - distance / 8..].first_chunk();
    let bits = u128::from_le_bytes(*bits.expect("it lies within the sequence"));
    bits ^ bits >> 121 ^ bits >> 126 ^ bits >> 127
}

fn xor(mut data: Vec<u8>, mask: impl IntoIterator<Item = u8>) -> Vec<u8> {
    (data.iter_mut().zip(mask)).for_each(|(byte, mask)| *byte ^= mask);
    data
}
