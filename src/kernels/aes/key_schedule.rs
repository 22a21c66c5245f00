//! Launches shaders/aes_key_schedule.qasm, which spares the host the scripts and seeds of many keys.
//!
//! What it makes stays in the stage, for a later launch there. The host neither reads nor keeps it.

use std::iter;

use zeroize::Zeroizing;

use super::field::Matrix;
use super::{Direction, RoundKeys, recipe, script, seeds};
use crate::error::Result;
use crate::kernels::engine::{Address, Engine, Kernel, Region, Stage, uniforms};

pub(super) static KEY_SCHEDULE: Kernel = Kernel {
    name: "aes-key-schedule",
    code: shader!("aes_key_schedule"),
    self_test,
};

/// Each has a quarter of the VPM.
const WRITERS: usize = 4;
const GROUP_INPUTS: usize = 16;
const STORE_WORDS: usize = 16;
const SEED_WORDS: usize = 4;
/// The kernel reads this much of every input.
const READ_WORDS: usize = 8;

uniforms! {
    struct Group {
        input_words: u32,
        inputs: Address,
        count: u32,
        outputs: Address,
        store_words: u32,
        gap_bytes: u32,
        recipe: Address,
    }
}

uniforms! {
    struct WriterUniforms {
        first_row: u32,
        groups: u32,
        first_group: Address,
    }
}

/// Inputs that take one recipe.
struct Work {
    inputs: Zeroizing<Vec<u32>>,
    input_words: usize,
    outputs: Region,
    output_words: usize,
    recipe: Vec<u32>,
    /// What a group takes, apart from its stores.
    slots: usize,
}

/// The work of one launch.
#[derive(Default)]
pub(super) struct KeySchedules(Vec<Work>);

impl KeySchedules {
    /// Where each key's wide encryption script will be, less its first `skipped` words.
    pub(super) fn add_scripts(
        &mut self,
        stage: &mut Stage,
        keys: &[&RoundKeys],
        skipped: usize,
    ) -> Result<Vec<Region>> {
        let mut scripts = vec![None; keys.len()];
        for key_words in [4, 6, 8] {
            let rounds = key_words + 6;
            let has_size = |keys: &RoundKeys| keys.rounds() == rounds;
            let count = keys.iter().filter(|keys| has_size(keys)).count();
            if count == 0 {
                continue;
            }
            let len = script::words(rounds) - skipped;
            let output_words = len.next_multiple_of(STORE_WORDS);
            let outputs = stage.alloc(4 * count * output_words)?;
            let mut inputs = room_for(count * key_words);
            let own = iter::zip(keys, &mut scripts).filter(|(keys, _)| has_size(keys));
            for ((keys, script), start) in own.zip((0..).step_by(4 * output_words)) {
                inputs.extend(keys.columns());
                *script = Some(outputs.slice(start..start + 4 * len));
            }
            self.0.push(Work {
                inputs,
                input_words: key_words,
                outputs,
                output_words,
                recipe: recipe::for_script(key_words, skipped),
                slots: 430 * rounds,
            });
        }
        Ok(scripts.into_iter().flatten().collect())
    }

    /// Where the seeds of these sources will be.
    pub(super) fn add_seeds(&mut self, stage: &mut Stage, sources: &[Matrix]) -> Result<Region> {
        let outputs = stage.alloc(size_of_val(sources))?;
        let mut inputs = room_for(SEED_WORDS * sources.len());
        inputs.extend_from_slice(sources.as_flattened());
        self.0.push(Work {
            inputs,
            input_words: SEED_WORDS,
            outputs,
            output_words: SEED_WORDS,
            recipe: recipe::for_seed(),
            slots: 450,
        });
        Ok(outputs)
    }

    pub(super) fn launch(self, stage: &mut Stage) -> Result<()> {
        let mut writers: [Vec<Group>; WRITERS] = Default::default();
        let (mut computing, mut storing) = ([0; WRITERS], 0);
        for mut work in self.0 {
            let count = work.inputs.len() / work.input_words;
            work.inputs.extend([0; READ_WORDS]);
            let inputs = stage.push_words(&work.inputs)?;
            let recipe = stage.push_words(&work.recipe)?.address();
            let store_words = work.output_words.min(STORE_WORDS);
            // Equal groups, and equally many for each QPU.
            let groups = count.div_ceil(GROUP_INPUTS).next_multiple_of(WRITERS);
            let size = count.div_ceil(groups.max(1)).max(1);
            for (first, writer) in (0..count).step_by(size).zip((0..WRITERS).cycle()) {
                let count = size.min(count - first);
                writers[writer].push(Group {
                    input_words: work.input_words as u32,
                    inputs: inputs.address_at(4 * first * work.input_words),
                    count: count as u32,
                    outputs: work.outputs.address_at(4 * first * work.output_words),
                    store_words: store_words as u32,
                    gap_bytes: 4 * (work.output_words - store_words) as u32,
                    recipe,
                });
                let stores = work.output_words / store_words * store_slots(count, store_words);
                computing[writer] += work.slots + stores;
                storing += stores;
            }
        }
        let mut uniforms = Vec::with_capacity(WRITERS);
        for (writer, groups) in writers.iter_mut().enumerate() {
            if let count @ 1.. = groups.len() {
                // Seeds store little, so each QPU makes them while the others store scripts.
                groups.rotate_left((writer + 1) % count);
                uniforms.push(WriterUniforms {
                    first_row: (writer * GROUP_INPUTS) as u32,
                    groups: count as u32,
                    first_group: stage.push_uniforms(&groups[..])?.address(),
                });
            }
        }
        let slots = computing.into_iter().fold(storing, usize::max) + 2000;
        stage.launch(&KEY_SCHEDULE, uniforms, slots as u64)
    }
}

/// A vector that never grows, and so leaves no copy behind.
fn room_for(words: usize) -> Zeroizing<Vec<u32>> {
    Vec::with_capacity(words + READ_WORDS).into()
}

/// Roughly, with the mutex.
fn store_slots(rows: usize, words: usize) -> usize {
    18 + rows * (16 + words) / 9
}

/// Every instruction and key size, in more lanes than one, against the host's own scripts and seeds.
fn self_test(engine: &Engine) -> Result<bool> {
    let key = |n: usize| {
        let bytes = (0..16 + n % 3 * 8).map(|byte| (n * 101 + byte * byte * 37 + byte) as u8);
        RoundKeys::new(&Vec::from_iter(bytes))
    };
    agrees_with_host(engine, &Vec::from_iter((0..15).map(key)), 0)
}

pub(super) fn agrees_with_host(
    engine: &Engine,
    keys: &[RoundKeys],
    skipped: usize,
) -> Result<bool> {
    let counter = |n: u128| n.wrapping_mul(0x0123_4567_89ab_cdef_1f2e_3d4c_5b6a_7988);
    let source = |(keys, n)| seeds::source(keys, counter(n));
    let sources: Vec<_> = keys.iter().zip(1..).map(source).collect();
    engine.run_once(
        |stage| {
            let mut schedules = KeySchedules::default();
            let scripts = schedules.add_scripts(stage, &Vec::from_iter(keys), skipped)?;
            let seeds = schedules.add_seeds(stage, &sources)?;
            schedules.launch(stage)?;
            Ok((scripts, seeds))
        },
        |stage, (scripts, seeds)| {
            let holds = |region: Region, expected: &[u32]| {
                let mut found = vec![0; region.len() / 4];
                stage.read_words(region, &mut found);
                found == expected
            };
            let expected: Vec<_> = sources.iter().copied().map(seeds::on_host).collect();
            let script = |keys| script::for_keys(keys, Direction::Encrypt);
            Ok(holds(seeds, expected.as_flattened())
                && iter::zip(keys, scripts).all(|(keys, at)| holds(at, &script(keys)[skipped..])))
        },
    )
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_core::{Rng, SeedableRng};
    use vc4_emu::Board;

    use super::super::scripts::WORDS_IN_SEEDS;
    use super::*;

    fn keys(lens: &[usize], count: usize, mut fill: impl FnMut(&mut [u8])) -> Vec<RoundKeys> {
        let key = |&len| {
            let mut key = vec![0; len];
            fill(&mut key);
            RoundKeys::new(&key)
        };
        lens.iter().cycle().take(count).map(key).collect()
    }

    #[test]
    fn scripts_and_seeds_are_the_hosts() {
        let board = Board::default();
        let (engine, mut rng) = (Engine::emulated_on(&board), ChaCha8Rng::seed_from_u64(1));
        for lens in [&[16][..], &[24], &[32], &[32, 16, 16, 24]] {
            for (count, skipped) in [
                (1, 0),
                (5, WORDS_IN_SEEDS),
                (16, WORDS_IN_SEEDS),
                (64, 0),
                (65, WORDS_IN_SEEDS),
                (348, WORDS_IN_SEEDS),
            ] {
                let keys = keys(lens, count, |key| rng.fill_bytes(key));
                assert!(
                    agrees_with_host(&engine, &keys, skipped).unwrap(),
                    "{count} of {lens:?}"
                );
            }
        }
        assert_eq!(engine.launches(), 4 * 6);
        assert_eq!(board.residue(), [""; 0]);
    }

    #[test]
    fn the_trace_does_not_depend_on_the_keys() {
        let trace = |count, fill: &mut dyn FnMut(&mut [u8])| {
            let board = Board::default();
            let engine = Engine::emulated_on(&board);
            board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
            assert!(
                agrees_with_host(&engine, &keys(&[16, 24, 32], count, fill), WORDS_IN_SEEDS)
                    .unwrap()
            );
            board.with_gpu(|gpu| gpu.take_trace())
        };
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let random = trace(40, &mut |key| rng.fill_bytes(key));
        for byte in [0, 0xff] {
            assert_eq!(trace(40, &mut |key| key.fill(byte)), random);
        }
        assert_ne!(trace(41, &mut |key| key.fill(0)), random);
    }
}
