//! The engine's promises to launchers, shown with the probe kernel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vc4_emu::{Board, Fault};

use super::{Engine, Kernel, QPUS, Region, Stage, Workload, probe};
use crate::error::{Error, Result};
use crate::v3d::{self, Gpu};

fn open() -> (Board, Engine) {
    let board = Board::default();
    let gpu = Gpu::emulated_on(&board, Engine::MEMORY, v3d::Options::default()).unwrap();
    (board, Engine::new(gpu).unwrap())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Fill(u32),
    Drain(u32),
}

/// Batches of one probe launch each, with `hook` called before each step.
struct Probes<F> {
    batches: u32,
    filled: u32,
    steps: Vec<Step>,
    hook: F,
}

impl<F: FnMut(Step) -> Result<()>> Probes<F> {
    fn new(batches: u32, hook: F) -> Self {
        Self {
            batches,
            filled: 0,
            steps: Vec::new(),
            hook,
        }
    }

    fn step(&mut self, step: Step) -> Result<()> {
        (self.hook)(step)?;
        self.steps.push(step);
        Ok(())
    }

    fn drained(&self) -> usize {
        self.steps
            .iter()
            .filter(|step| matches!(step, Step::Drain(_)))
            .count()
    }
}

fn key(batch: u32) -> u32 {
    0x0101_0101 * (batch % 200 + 1)
}

impl<F: FnMut(Step) -> Result<()>> Workload for Probes<F> {
    type Batch = (u32, Region);

    fn fill(&mut self, stage: &mut Stage) -> Result<Option<Self::Batch>> {
        if !self.has_more() {
            return Ok(None);
        }
        let batch = self.filled;
        let output = probe::queue(stage, &input(batch), key(batch))?;
        self.step(Step::Fill(batch))?;
        self.filled += 1;
        Ok(Some((batch, output)))
    }

    fn has_more(&self) -> bool {
        self.filled < self.batches
    }

    fn drain(&mut self, stage: &Stage, (batch, output): Self::Batch) -> Result<()> {
        assert!(
            probe::is_right(stage, output, &input(batch), key(batch)),
            "batch {batch}"
        );
        self.step(Step::Drain(batch))
    }
}

/// Runs through every number of QPUs.
fn input(batch: u32) -> Vec<probe::Vector> {
    probe::pattern(key(batch))[..=batch as usize % QPUS].to_vec()
}

fn assert_clean(board: &Board) {
    assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
}

#[test]
fn the_next_batch_is_filled_before_the_last_is_drained() {
    use Step::{Drain, Fill};
    let (_, engine) = open();
    let mut work = Probes::new(3, |_| Ok(()));
    engine.run(&mut work).unwrap();
    assert_eq!(
        work.steps,
        [Fill(0), Fill(1), Drain(0), Fill(2), Drain(1), Drain(2)]
    );
}

#[test]
fn the_other_stage_is_wiped_before_the_last_batch_is_drained() {
    let (board, engine) = open();
    let (outcome, traffic) = board.measure_traffic(|| engine.run(&mut Probes::new(2, |_| Ok(()))));
    outcome.unwrap();
    let input_and_output = 2 * size_of_val(&input(0)[..]) as u64;
    assert!(traffic.zeroed_between_loads >= input_and_output);
}

#[test]
fn any_number_of_batches_and_qpus_runs_and_leaves_nothing() {
    let (board, engine) = open();
    for batches in [0, 1, 2, 25] {
        let mut work = Probes::new(batches, |_| Ok(()));
        engine.run(&mut work).unwrap();
        assert_eq!(work.drained(), batches as usize);
        assert_eq!(board.take_jobs().len(), batches as usize);
        assert_clean(&board);
    }
    assert_eq!(engine.launcher().totals().0, 28);
}

#[test]
fn a_failed_step_ends_the_run_and_the_stages_are_wiped() {
    let (board, engine) = open();
    let failure = Error::from(v3d::Error::InvalidUse("test"));
    for (failing, drained) in [(Step::Fill(0), 0), (Step::Fill(2), 2), (Step::Drain(1), 1)] {
        let hook = |step| {
            if step == failing {
                Err(failure.clone())
            } else {
                Ok(())
            }
        };
        let mut work = Probes::new(4, hook);
        assert_eq!(engine.run(&mut work), Err(failure.clone()));
        assert_eq!(work.drained(), drained, "{failing:?}");
        assert_clean(&board);
    }
}

#[test]
fn a_panic_beside_a_running_job_waits_for_it_and_wipes() {
    let (board, engine) = open();
    let mut work = Probes::new(4, |step| {
        assert_ne!(step, Step::Drain(1));
        Ok(())
    });
    assert!(catch_unwind(AssertUnwindSafe(|| engine.run(&mut work))).is_err());
    assert_clean(&board);
    engine.run(&mut Probes::new(2, |_| Ok(()))).unwrap();
}

#[test]
fn batches_before_a_hang_are_drained_and_none_after() {
    let (board, engine) = open();
    board.inject_after(2, Fault::Hang);
    let mut work = Probes::new(5, |_| Ok(()));
    assert!(matches!(
        engine.run(&mut work),
        Err(Error::Gpu(v3d::Error::Timeout(_)))
    ));
    assert_eq!(work.drained(), 2);
    assert_eq!(engine.run(&mut work), Err(v3d::Error::Poisoned.into()));
    assert_eq!(engine.test(&probe::PROBE), Err(v3d::Error::Poisoned.into()));
}

#[test]
fn stale_uniforms_never_pass_for_a_result() {
    let (board, engine) = open();
    engine.run(&mut Probes::new(1, |_| Ok(()))).unwrap();
    board.inject(Fault::StaleUniforms);
    let outcome = engine.run(&mut Probes::new(1, |_| Ok(())));
    assert_eq!(outcome, Err(v3d::Error::Unconfirmed.into()));
}

#[test]
fn a_call_from_inside_another_is_refused_instead_of_deadlocking() {
    let (_, engine) = open();
    let mut work = Probes::new(1, |_| engine.run_once(|_| Ok(()), |_, ()| Ok(())));
    assert!(matches!(
        engine.run(&mut work),
        Err(Error::Gpu(v3d::Error::InvalidUse(_)))
    ));
}

#[test]
fn a_kernel_that_fails_its_self_test_is_never_launched() {
    static WRONG: Kernel = Kernel {
        name: "wrong",
        code: shader!("probe"),
        self_test: |_| Ok(false),
    };
    let (board, engine) = open();
    let outcome = engine.run_once(|stage| stage.launch(&WRONG, [[0; 4]], 0), |_, ()| Ok(()));
    assert_eq!(outcome, Err(Error::SelfTest { kernel: "wrong" }));
    assert!(board.take_jobs().is_empty());
}

#[test]
fn a_full_stage_refuses_more_but_still_launches() {
    let (_, engine) = open();
    let fill = |stage: &mut Stage| {
        let all = stage.alloc(Stage::CAPACITY)?;
        assert!(stage.alloc(1).is_err() && stage.alloc(usize::MAX).is_err());
        assert!(stage.launch(&probe::PROBE, [[0; 4]; QPUS + 1], 0).is_err());
        stage.zero(all.slice(0..64));
        stage.launch(
            &probe::PROBE,
            [([all.address(), all.address_at(64)], [0, 1])],
            0,
        )
    };
    engine.run_once(fill, |_, ()| Ok(())).unwrap();
    const { assert!(Engine::MEMORY < 8 << 20) };
}

#[test]
fn closing_gives_everything_back_while_a_thread_is_at_work() {
    let (board, engine) = open();
    thread::scope(|scope| {
        let worker = scope.spawn(|| engine.run(&mut Probes::new(u32::MAX, |_| Ok(()))));
        while engine.launcher().totals().0 == 0 {
            thread::sleep(Duration::from_millis(1));
        }
        engine.close();
        assert_eq!(worker.join().unwrap(), Err(v3d::Error::Closed.into()));
    });
    assert_eq!(board.resources(), [""; 0]);
    assert_clean(&board);
}

#[test]
fn ten_thousand_launches_from_four_threads_leak_nothing() {
    let (board, engine) = open();
    let held = board.resources();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for batches in [1, 2, 22].repeat(100) {
                    engine.run(&mut Probes::new(batches, |_| Ok(()))).unwrap();
                }
            });
        }
    });
    assert_eq!(engine.launcher().totals().0, 10_000);
    assert_eq!(board.resources(), held);
    drop(engine);
    assert_eq!(board.resources(), [""; 0]);
    assert_clean(&board);
}

#[test]
fn bytes_move_at_any_alignment_and_spare_their_neighbours() {
    const SIZE: usize = 3 * Stage::PIECE;
    let (_, engine) = open();
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let lengths = prop_oneof![0..12usize, 1015..1035usize, 4090..8300usize];
    proptest!(config, |(offset in 0..70usize, len in lengths, skew in 0..4usize, piecewise: bool)| {
        let source: Vec<u8> = (0..skew + len).map(|i| (i % 251) as u8).collect();
        let data = &source[skew..];
        let mut expected = vec![0xFF; SIZE];
        let fill = |stage: &mut Stage| {
            let all = stage.push_bytes(&[0xFF; SIZE])?;
            let part = all.slice(offset..offset + len);
            if piecewise {
                stage.produce(part, |at, piece| piece.copy_from_slice(&data[at..][..piece.len()]));
            } else {
                stage.write_bytes(part, data);
            }
            Ok((all, part))
        };
        let drain = |stage: &Stage, (all, part)| {
            let (mut whole, mut read) = (vec![0; SIZE], vec![0; skew + len]);
            stage.read_bytes(all, &mut whole);
            stage.read_bytes(part, &mut read[skew..]);
            Ok((whole, read))
        };
        let (whole, read) = engine.run_once(fill, drain).unwrap();
        expected[offset..offset + len].copy_from_slice(data);
        prop_assert!(whole == expected && read[skew..] == *data);
    });
}
