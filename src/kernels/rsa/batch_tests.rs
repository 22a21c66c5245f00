//! Whole batches on the emulator: how they are sliced, and what they give away.

use std::time::Duration;

use num_bigint::BigUint;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use vc4_emu::{Board, Launch, Trace};

use super::number::testing::{big, boxed, ones};
use super::self_test::raise;
use super::shape::{SHAPES, Shape};
use super::{Exponentiation, Power, is_full, submit};
use crate::kernels::engine::{Engine, QPUS};

/// What starting a launch costs.
const START_SLOTS: u64 = 1125;

/// An exponentiation in plain numbers.
#[derive(Clone)]
struct Case {
    modulus: BigUint,
    exponent: BigUint,
    base: BigUint,
    /// The stated bits of the modulus and the exponent, if those are secret.
    secret_bits: Option<(u32, u32)>,
}

fn random(rng: &mut ChaCha8Rng, bits: u32) -> BigUint {
    let words = (0..bits.div_ceil(32)).map(|_| rng.next_u32());
    BigUint::new(words.collect()) & ones(bits)
}

impl Case {
    fn secret(seed: u64, bits: u32, exponent_bits: u32) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        Self {
            modulus: random(rng, bits) | (ones(bits - 1) + 2u8),
            exponent: random(rng, exponent_bits),
            base: random(rng, 2 * bits),
            secret_bits: Some((bits, exponent_bits)),
        }
    }

    fn public(seed: u64, bits: u32, exponent: BigUint) -> Self {
        let Self { modulus, base, .. } = Self::secret(seed, bits, 1);
        Self {
            base: base % &modulus,
            modulus,
            exponent,
            secret_bits: None,
        }
    }

    fn exponentiation(&self) -> Exponentiation {
        use crypto_bigint::Resize;
        let (modulus, exponent) = (boxed(&self.modulus), boxed(&self.exponent));
        let modulus = modulus.into_odd().unwrap();
        let power = match self.secret_bits {
            Some((bits, width)) => {
                Power::secret(&modulus, bits, exponent.resize(width).into(), width)
            }
            None => Power::public(&modulus, &exponent),
        };
        (power, boxed(&self.base).into())
    }

    fn expected(&self) -> Option<BigUint> {
        Some(self.base.modpow(&self.exponent, &self.modulus))
    }
}

fn batch(cases: &[Case]) -> Vec<Exponentiation> {
    cases.iter().map(Case::exponentiation).collect()
}

/// Checks the results, the length of each launch and its estimate. Returns the slots of all.
fn run(cases: &[Case]) -> u64 {
    let board = Board::default();
    let (expected_slots, results) = Engine::emulated_on(&board)
        .run_once(
            |stage| submit(stage, &Vec::from_iter(&batch(cases))),
            |stage, outputs| Ok((outputs.expected_slots.clone(), outputs.read(stage))),
        )
        .unwrap();
    for (case, result) in cases.iter().zip(results) {
        assert_eq!(result.map(|number| big(&number)), case.expected());
    }
    let launches = board.take_jobs();
    assert!(!launches.is_empty() && launches.len() == expected_slots.len());
    for (launch, expected) in launches.iter().zip(expected_slots) {
        assert!(launch.time() < Duration::from_micros(5100), "{launch:?}");
        let error = launch.slots.abs_diff(expected);
        assert!(
            error < 1500 + expected / 30,
            "{} slots, not {expected}",
            launch.slots
        );
    }
    launches
        .iter()
        .map(|launch| launch.slots + START_SLOTS)
        .sum()
}

fn secrets(count: usize, bits: u32, exponent_bits: u32) -> Vec<Case> {
    let case = |seed| Case::secret(seed, bits, exponent_bits);
    (0..count as u64).map(case).collect()
}

#[test]
fn launches_are_short_and_as_long_as_expected_in_every_shape() {
    for shape in SHAPES {
        let bits = shape.max_bits();
        // More than one launch can hold.
        let exponent_bits = (350_000 / shape.costs(bits).square) as u32;
        run(&secrets(QPUS * shape.numbers(), bits, exponent_bits));
        run(&[Case::public(0, bits, ones(exponent_bits / 2))]);
        run(&[Case::public(0, bits, ones(exponent_bits) + 2u8)]);
    }
}

#[test]
fn chains_take_turns_so_that_no_qpu_idles() {
    let slots = |count| run(&secrets(count, 1100, 400)) as f64;
    let full = slots(QPUS);
    for count in [13, 14, 17] {
        let ideal = full * count as f64 / QPUS as f64;
        let share = slots(count) / ideal;
        assert!(share < 1.1, "{count} chains take {share} of the ideal time");
    }
}

#[test]
fn a_batch_may_mix_sizes_and_exponents() {
    let mut cases = secrets(30, 512, 40);
    for seed in 0..8 {
        cases.push(Case::secret(
            seed,
            1000 + 5 * seed as u32,
            30 + 20 * seed as u32,
        ));
        cases.push(Case::public(seed, 1024, BigUint::from(3 + 6 * seed)));
        cases.push(Case::public(seed, 500 * (seed as u32 + 1), 65537u32.into()));
    }
    run(&cases);
}

/// The batches that take the most memory, each with one exponentiation more than makes it full.
#[test]
fn every_full_batch_fits_a_stage() {
    let kinds = [
        Case::secret(0, 4096, 4096),
        Case::secret(0, 1024, 1024),
        Case::public(0, 4096, ones(4096)),
        Case::public(0, 1024, ones(4096)),
        Case::public(0, 1024, ones(1024)),
        Case::public(0, 512, ones(2)),
    ];
    fit_a_stage(&Engine::emulated_on(&Board::default()), &batch(&kinds));
    fit_a_stage(&Engine::emulated_drm_on(&Board::default()), &batch(&kinds));
}

fn fit_a_stage(engine: &Engine, kinds: &[Exponentiation]) {
    for (most, last) in kinds.iter().flat_map(|a| kinds.iter().map(move |b| (a, b))) {
        let mut batch = Vec::<&Exponentiation>::new();
        while !is_full(batch.iter().map(|(power, _)| power)) {
            batch.push(most);
        }
        batch.pop();
        batch.extend([last, last]);
        let mut fits = false;
        let not_run = engine.run_once(
            |stage| {
                fits = submit(stage, &batch).is_ok();
                stage.alloc(usize::MAX)
            },
            |_, _| Ok(()),
        );
        assert!(fits && not_run.is_err());
    }
}

/// The results, and all that an observer could see.
fn traced(shape: &'static Shape, cases: &[Case]) -> (Vec<Option<BigUint>>, Trace) {
    let board = Board::default();
    let engine = Engine::emulated_on(&board);
    engine.test(shape.kernel).unwrap();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
    let results = raise(&engine, shape, &batch(cases)).unwrap();
    let results = results.iter().map(|result| result.as_deref().map(big));
    (results.collect(), board.with_gpu(|gpu| gpu.take_trace()))
}

#[test]
fn traces_do_not_depend_on_secrets_in_any_shape() {
    for shape in SHAPES {
        let bits = shape.max_bits();
        // Long enough to be sliced.
        let exponent_bits = (350_000 / shape.costs(bits).square) as u32;
        let random = secrets(2 * shape.numbers(), bits, exponent_bits);
        let extreme = |modulus: BigUint, exponent: BigUint, base: BigUint| {
            let case = Case {
                modulus,
                exponent,
                base,
                ..random[0]
            };
            vec![case; random.len()]
        };
        let (_, trace) = traced(shape, &random);
        assert!(trace.events > 0);
        for cases in [
            extreme(ones(bits), ones(exponent_bits), ones(2 * bits)),
            extreme(ones(bits - 1) + 2u8, 0u8.into(), 0u8.into()),
        ] {
            assert_eq!(traced(shape, &cases).1, trace, "{}", shape.kernel.name);
        }
        assert_ne!(traced(shape, &random[..shape.numbers()]).1, trace);
    }
}

/// In a narrow shape the neighbours are in the same registers. They may even lie about their sizes.
#[test]
fn a_key_changes_neither_its_neighbours_results_nor_the_trace() {
    for shape in SHAPES {
        let bits = shape.max_bits();
        let mut cases = secrets(5, bits, 12);
        let (results, trace) = traced(shape, &cases);
        assert_eq!(results, Vec::from_iter(cases.iter().map(Case::expected)));
        let too_long = Case {
            modulus: ones(bits + 100),
            base: ones(3 * bits),
            ..Case::secret(8, bits, 12)
        };
        for other in [Case::secret(9, bits, 12), too_long] {
            cases[1] = other;
            let (mut changed, same_trace) = traced(shape, &cases);
            assert_ne!(changed[1], results[1]);
            changed[1].clone_from(&results[1]);
            assert_eq!(
                (&changed, same_trace),
                (&results, trace),
                "{}",
                shape.kernel.name
            );
        }
    }
}

/// The results on the DRM path, and all that another client or Linux could see.
fn drawn(cases: &[Case]) -> (Trace, Vec<Vec<u32>>) {
    let board = Board::default();
    let engine = Engine::emulated_drm_on(&board);
    board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
    let fill = |stage: &mut _| submit(stage, &Vec::from_iter(&batch(cases)));
    let results = engine.run_once(fill, |stage, outputs| Ok(outputs.read(stage)));
    for (case, result) in cases.iter().zip(results.unwrap()) {
        assert_eq!(result.map(|number| big(&number)), case.expected());
    }
    let submission = board.with_gpu(|gpu| gpu.config().launch_time(Launch::Drm));
    let longest = board
        .take_jobs()
        .iter()
        .map(|job| job.time())
        .max()
        .unwrap();
    assert!(
        longest + submission <= Duration::from_millis(5),
        "{longest:?}"
    );
    // A job's last four uniforms are its random number.
    let mut uniforms = board.take_uniforms();
    uniforms
        .iter_mut()
        .for_each(|job| job.truncate(job.len() - 4));
    (board.with_gpu(|gpu| gpu.take_trace()), uniforms)
}

fn shapes_with_shaders() -> impl Iterator<Item = &'static Shape> {
    SHAPES
        .iter()
        .copied()
        .filter(|shape| shape.shader.is_some())
}

#[test]
fn jobs_are_short_in_every_shape_with_all_qpus_busy() {
    for shape in shapes_with_shaders() {
        let (bits, count) = (shape.max_bits(), QPUS / shape.rows().div_ceil(4));
        // Two slices of nearly the most that a job holds.
        let exponent_bits = (380_000
            / super::drm::plan(shape, &batch(&secrets(1, bits, 8))[0].0)
                .costs
                .square) as u32;
        drawn(&secrets(count, bits, exponent_bits));
        drawn(&vec![
            Case::public(0, bits, ones(exponent_bits * 2 / 3));
            count
        ]);
    }
}

#[test]
fn shaders_show_no_secret_in_any_shape() {
    for shape in shapes_with_shaders() {
        let bits = shape.max_bits();
        let random = Case::secret(1, bits, 14);
        let extreme = |modulus, exponent, base| Case {
            modulus,
            exponent,
            base,
            ..random
        };
        let seen = drawn(std::slice::from_ref(&random));
        assert!(seen.0.events > 0);
        assert!(drawn(&[extreme(ones(bits), ones(14), ones(2 * bits))]) == seen);
        assert!(drawn(&[extreme(ones(bits - 1) + 2u8, 0u8.into(), 0u8.into())]) == seen);
    }
}

#[test]
fn a_drawn_batch_may_mix_sizes_and_exponents() {
    let mut cases = secrets(14, 512, 40);
    for seed in 0..6 {
        cases.push(Case::secret(
            seed,
            1000 + 5 * seed as u32,
            1 + 90 * seed as u32,
        ));
        cases.push(Case::public(seed, 1024, BigUint::from(seed * seed)));
        cases.push(Case::public(seed, 700 * seed as u32 + 500, 65537u32.into()));
    }
    drawn(&cases);
}
