//! Random sequences of calls, which must give the same with the provider as without.
//!
//! `VC4_OPENSSL_SEEDS=N` makes each test N times as long.

mod ciphers;
mod rsa;

use std::env;
use std::fmt::Debug;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::{WITHOUT_STATS, isolated, isolated_under, measure, queued_codes, stock};
use crate::setup::Stats;

/// Makes the choices of one sequence, and records what its calls give.
struct Script {
    rng: ChaCha8Rng,
    lines: Vec<String>,
}

impl Script {
    fn below(&mut self, end: usize) -> usize {
        self.rng.next_u32() as usize % end
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.rng.fill_bytes(&mut bytes);
        bytes
    }

    /// Records a call with its result, and the error queue that it left.
    fn note<T: Debug>(&mut self, call: impl Debug, result: T) -> T {
        (self.lines).push(format!("{call:?}: {:x?} {result:x?}", queued_codes()));
        result
    }
}

/// Returns what the sequences cost with the provider.
fn compare(seeds: u64, sequence: impl Fn(&mut Script)) -> Stats {
    let factor = env::var("VC4_OPENSSL_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    let compare_all = || {
        for seed in 0..seeds * factor {
            let run = || {
                let mut script = Script {
                    rng: ChaCha8Rng::seed_from_u64(seed),
                    lines: Vec::new(),
                };
                sequence(&mut script);
                script.lines
            };
            let (ours, theirs) = (run(), stock(run));
            let alike = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
            if ours != theirs {
                ours.iter()
                    .take(alike + 1)
                    .for_each(|line| println!("{line:.200}"));
                panic!(
                    "seed {seed}: the default provider gives\n{:.200}",
                    theirs[alike]
                );
            }
        }
    };
    measure(compare_all).1
}

#[test]
fn ciphers_under_auto_without_a_gpu() {
    isolated_under(&["env", WITHOUT_STATS], "auto", || {
        let stats = compare(300, |script| {
            ciphers::sequence(script, ciphers::Keys::Shared)
        });
        assert!(stats.cpu_bytes > 0);
    });
}

#[test]
fn ciphers_under_auto_with_a_gpu() {
    isolated("emulator-auto", || {
        let stats = compare(400, |script| {
            ciphers::sequence(script, ciphers::Keys::Shared)
        });
        assert!(stats.launches > 400 && stats.cpu_bytes > 0, "{stats:?}");
    });
}

#[test]
fn ciphers_on_the_cpu() {
    isolated("cpu", || {
        compare(1500, |script| {
            ciphers::sequence(script, ciphers::Keys::Ours)
        })
        .assert_cpu_only();
    });
}

#[test]
fn ciphers_on_a_strict_gpu() {
    isolated("emulator", || {
        let stats = compare(60, |script| ciphers::sequence(script, ciphers::Keys::Ours));
        assert!(stats.launches > 60, "{stats:?}");
    });
}

fn compare_rsa(seeds: u64) -> Stats {
    let inputs = stock(rsa::Inputs::new);
    compare(seeds, |script| rsa::sequence(script, &inputs))
}

#[test]
fn rsa_on_the_cpu() {
    isolated("cpu", || compare_rsa(300).assert_cpu_only());
}

#[test]
fn rsa_under_auto_with_a_gpu() {
    isolated("emulator-auto", || assert!(compare_rsa(150).launches > 20));
}

#[test]
fn rsa_on_a_strict_gpu() {
    isolated("emulator", || assert!(compare_rsa(150).launches > 20));
}
