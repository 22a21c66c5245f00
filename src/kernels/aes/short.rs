//! Launches shaders/aes/short.qinc, which takes over from the other kernels when there is little work.

use std::ptr;

use super::passes::address;
use super::{BLOCK_BYTES, CounterRun, Direction, Io, RoundKeys, known_answers, short_script};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, QPUS, Region, Stage, uniforms};

pub(super) static ENCRYPT: Kernel = Kernel {
    name: "aes-short-encrypt",
    code: shader!("aes_short_encrypt"),
    self_test: |engine| known_answers::SHORT_ECB_ENCRYPT.holds(engine),
};
pub(super) static DECRYPT: Kernel = Kernel {
    name: "aes-short-decrypt",
    code: shader!("aes_short_decrypt"),
    self_test: |engine| known_answers::SHORT_ECB_DECRYPT.holds(engine),
};
pub(super) static ENCRYPT_XOR: Kernel = Kernel {
    name: "aes-short-encrypt-xor",
    code: shader!("aes_short_encrypt_xor"),
    self_test: |engine| known_answers::SHORT_CFB_DECRYPT.holds(engine),
};
pub(super) static DECRYPT_XOR: Kernel = Kernel {
    name: "aes-short-decrypt-xor",
    code: shader!("aes_short_decrypt_xor"),
    self_test: |engine| known_answers::SHORT_CBC_DECRYPT.holds(engine),
};
pub(super) static CTR: Kernel = Kernel {
    name: "aes-short-ctr",
    code: shader!("aes_short_ctr"),
    self_test: |engine| known_answers::SHORT_CTR.holds(engine),
};

pub(super) const PASS_BYTES: usize = 512;

/// So many passes end before the wide layout's first, however empty they are.
const ALWAYS_QUICKER: usize = 3;
/// So many still match or beat it if they are full, since it then queues for the VPM or needs a
/// second pass.
const MOST_PASSES: usize = 5;

/// The most that one launch takes.
pub(super) const MOST_BYTES: usize = MOST_PASSES * QPUS * PASS_BYTES;

uniforms! {
    struct ShortUniforms {
        script: Address,
        count: u32,
        target: Address,
    }
}

/// How many passes each QPU takes.
#[derive(Clone, Copy)]
pub(super) struct Plan(usize);

impl Plan {
    /// For runs of these lengths, which cannot share a QPU. `None` if they are too much work.
    pub(super) fn new(lens: impl Iterator<Item = usize> + Clone) -> Option<Self> {
        let qpus = |passes: usize| {
            lens.clone()
                .map(move |len| len.div_ceil(passes * PASS_BYTES))
        };
        let if_full = lens.clone().sum::<usize>().div_ceil(QPUS * PASS_BYTES);
        (1..=if_full.clamp(ALWAYS_QUICKER, MOST_PASSES))
            .find(|&passes| qpus(passes).sum::<usize>() <= QPUS)
            .map(Self)
    }

    /// Queues what `blocks::launch` does. The inputs must be padded to whole passes.
    pub(super) fn blocks(
        self,
        stage: &mut Stage,
        keys: &RoundKeys,
        direction: Direction,
        (source, operand): (Region, Option<Region>),
        len: usize,
    ) -> Result<Region> {
        let kernel = match (direction, operand) {
            (Direction::Encrypt, None) => &ENCRYPT,
            (Direction::Decrypt, None) => &DECRYPT,
            (Direction::Encrypt, Some(_)) => &ENCRYPT_XOR,
            (Direction::Decrypt, Some(_)) => &DECRYPT_XOR,
        };
        let script = stage.push_words(&short_script::for_keys(keys, direction))?;
        let output = stage.alloc(len.next_multiple_of(PASS_BYTES))?;
        let uniforms = self.shares(script, output).map(|(first, common)| {
            let inputs = [source, operand.unwrap_or(source)];
            (common, inputs.map(|at| address(at, first, PASS_BYTES)))
        });
        stage.launch(kernel, uniforms, self.slots(keys.rounds()))?;
        Ok(output.slice(0..len))
    }

    /// XORs the input of each run with its keystream.
    pub(super) fn ctr(self, stage: &mut Stage, runs: &[CounterRun<'_>]) -> Result<Vec<Io>> {
        let (mut uniforms, mut each) = (Vec::with_capacity(QPUS), Vec::with_capacity(runs.len()));
        for same_key in runs.chunk_by(|a, b| ptr::eq(a.keys, b.keys)) {
            let script = short_script::for_keys(same_key[0].keys, Direction::Encrypt);
            let script = stage.push_words(&script)?;
            for run in same_key {
                let padded = run.len.next_multiple_of(PASS_BYTES);
                let (input, output) = (stage.alloc(padded)?, stage.alloc(padded)?);
                stage.zero(input.slice(run.len..padded));
                uniforms.extend(self.shares(script, output).map(|(first, common)| {
                    let counter = counter_words(run, first * PASS_BYTES / BLOCK_BYTES);
                    let operand = [address(input, first, PASS_BYTES)];
                    (common, (counter, operand))
                }));
                each.push(Io {
                    input: input.slice(0..run.len),
                    output: output.slice(0..run.len),
                });
            }
        }
        let rounds = runs.iter().map(|run| run.keys.rounds()).min().unwrap_or(1);
        stage.launch(&CTR, uniforms, self.slots(rounds))?;
        Ok(each)
    }

    /// For each QPU that fills `output`, its first pass and the uniforms that all variants have.
    fn shares(
        self,
        script: Region,
        output: Region,
    ) -> impl Iterator<Item = (usize, ShortUniforms)> {
        let passes = output.len() / PASS_BYTES;
        (0..passes).step_by(self.0).map(move |first| {
            let count = self.0.min(passes - first) as u32;
            let target = address(output, first, PASS_BYTES);
            (
                first,
                ShortUniforms {
                    script: script.address(),
                    count,
                    target,
                },
            )
        })
    }

    /// Roughly what a launch takes, to size the host's sleep.
    fn slots(self, rounds: usize) -> u64 {
        (self.0 * (190 * rounds + 200)) as u64
    }
}

/// The counter of a run's block number `block`, as the kernel takes it.
fn counter_words(run: &CounterRun<'_>, block: usize) -> [u32; 4] {
    let words = run.counter.as_chunks().0;
    let [a, b, c] = [0, 1, 2].map(|column| u32::from_le_bytes(words[column]));
    [a, b, c, u32::from_be_bytes(words[3]) + block as u32]
}
