//! The engine's promises to launchers, shown with the probe kernel.

use std::cell::Cell;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vc4_emu::{Board, Fault};

use super::{Engine, Kernel, QPUS, Stage, probe};
use crate::error::{Error, Result};
use crate::v3d::{self, Gpu};

fn open() -> (Board, Engine) {
    let board = Board::default();
    let engine = Engine::emulated_on(&board);
    (board, engine)
}

/// As a device has it.
fn open_with_stage() -> (Board, Engine, Stage) {
    let board = Board::default();
    let gpu = Gpu::emulated_on(&board, Engine::MEMORY, v3d::Options::default()).unwrap();
    let (engine, mut stages) = Engine::new(v3d::Opened::Direct(gpu)).unwrap();
    (board, engine, stages.remove(0))
}

/// Runs the probe on so many QPUs, and checks its results.
fn run_probe(engine: &Engine, qpus: usize, key: u32) -> Result<()> {
    let input = &probe::pattern(key)[..qpus];
    let check = |stage: &Stage, output| Ok(probe::is_right(stage, output, input, key));
    assert!(engine.run_once(|stage| probe::queue(stage, input, key), check)?);
    Ok(())
}

fn assert_clean(board: &Board) {
    assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
}

#[test]
fn any_number_of_qpus_runs_and_leaves_nothing() {
    let (board, engine) = open();
    for qpus in 1..=QPUS {
        run_probe(&engine, qpus, 0x0101_0101 * qpus as u32).unwrap();
        assert_eq!(board.take_jobs().len(), 1);
        assert_clean(&board);
    }
    assert_eq!(engine.launches(), QPUS as u64);
}

#[test]
fn a_turn_has_one_launch_and_those_that_fit() {
    let (_, engine, mut stage) = open_with_stage();
    let queue = |stage: &mut Stage| probe::queue(stage, &probe::pattern(1), 1).map(drop);
    (stage.fill_with(|stage| (0..6).try_for_each(|_| queue(stage)))).unwrap();
    let starts = Cell::new(0);
    for (slots, total) in [(0, 1), (2 * probe::SLOTS + 1, 3), (u64::MAX, 6)] {
        assert!(stage.has_launches_left());
        let on_start = || starts.set(starts.get() + 1);
        engine.launch(&mut stage, slots, &on_start).unwrap();
        assert_eq!((engine.launches(), starts.get()), (total, total));
    }
    assert!(!stage.has_launches_left());
}

#[test]
fn a_smaller_batch_wipes_the_rest_of_the_one_before() {
    let (board, _engine, mut stage) = open_with_stage();
    let mut fill = |len| stage.fill_with(|stage| stage.push_bytes(&vec![1; len]).unwrap());
    let (large, _) = (fill(256), fill(64));
    let mut left = [2; 256];
    stage.read_bytes(large, &mut left);
    assert_eq!((&left[..64], &left[64..]), (&[1; 64][..], &[0; 192][..]));
    stage.wipe();
    assert_clean(&board);
}

#[test]
fn a_hang_poisons_the_engine() {
    let (board, engine) = open();
    board.inject(Fault::Hang);
    let outcome = run_probe(&engine, 1, 1);
    assert!(matches!(outcome, Err(Error::Gpu(v3d::Error::Timeout(_)))));
    assert!(engine.launcher().poison().is_some());
    assert_eq!(engine.test(&probe::PROBE), Err(v3d::Error::Poisoned.into()));
}

#[test]
fn stale_uniforms_never_pass_for_a_result() {
    let (board, engine) = open();
    run_probe(&engine, 1, 1).unwrap();
    board.inject(Fault::StaleUniforms);
    assert_eq!(
        run_probe(&engine, 1, 1),
        Err(v3d::Error::Unconfirmed.into())
    );
}

#[test]
fn a_kernel_that_fails_its_self_test_is_never_launched() {
    static WRONG: Kernel = Kernel {
        name: "wrong",
        code: shader!("probe"),
        self_test: |_| Ok(false),
    };
    let (board, engine, mut stage) = open_with_stage();
    (stage.fill_with(|stage| stage.launch(&WRONG, [[0; 4]], 0))).unwrap();
    let outcome = engine.launch(&mut stage, 0, &|| {});
    assert_eq!(outcome, Err(Error::SelfTest { kernel: "wrong" }));
    assert!(board.take_jobs().is_empty());
}

#[test]
fn the_third_wrong_result_puts_a_kernel_out_of_use_for_good() {
    let (_, engine) = open();
    let out_of_use = Err(Error::WrongResults { kernel: "probe" });
    let verdicts = [(); 3].map(|()| engine.blame(&probe::PROBE));
    assert_eq!(verdicts, [Ok(()), Ok(()), out_of_use.clone()]);
    assert_eq!(engine.test(&probe::PROBE), out_of_use);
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
fn closing_gives_everything_back() {
    let (board, engine) = open();
    engine.close(Duration::ZERO);
    assert_eq!(run_probe(&engine, 1, 1), Err(v3d::Error::Closed.into()));
    assert_eq!(board.resources(), [""; 0]);
}

#[test]
fn ten_thousand_launches_leak_nothing() {
    let (board, engine) = open();
    let held = board.resources();
    for launch in 0..10_000 {
        run_probe(&engine, launch % QPUS + 1, launch as u32).unwrap();
    }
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
