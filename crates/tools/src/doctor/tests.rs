//! The doctor on emulated boards, healthy and not.

use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use clap::ValueEnum;
use serde_json::{Value, json};
use vc4_crypto::v3d::{CachedMemory, Options, PathChoice};
use vc4_crypto::{Device, Vc4Aes128};
use vc4_emu::{BitFlip, Board, Fault, FlipTarget, Model, Setup, Surprise};

use crate::doctor::behaviours::{CACHED_MEMORY, MICRO_TESTS};
use crate::doctor::drawing::DRAWING_TESTS;
use crate::doctor::examination::Examination;
use crate::doctor::examination::Step::{self, Behaviours, Calibration, Ciphers, Driver, SelfTests};
use crate::doctor::report::Report;
use crate::doctor::subject::Subject;
use crate::doctor::{ciphers, logger};

/// The jobs of one micro-test on an emulated board.
const ROUNDS: usize = 10;

fn examine(board: &Board, steps: &[Step]) -> Value {
    examine_with(board, Options::default(), steps)
}

/// The findings, after a check that the text has each of them too.
fn examine_with(board: &Board, options: Options, steps: &[Step]) -> Value {
    // There is one log for the whole process.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    logger::install();
    logger::take(log::Level::Error);
    let folder = tempfile::tempdir().unwrap();
    let [text, json] = ["text", "json"].map(|name| folder.path().join(name));
    let mut report = Report::new(
        Box::new(fs::File::create(&text).unwrap()),
        Some(json.clone()),
    );
    let emulated = Some(board.clone());
    Examination::new(Subject { emulated, options }, &mut report).take(steps);
    let findings = report.finish();

    let [text, json] = [text, json].map(|path| fs::read_to_string(path).unwrap());
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), findings);
    assert_shown(&findings, &text);
    findings
}

fn assert_shown(finding: &Value, text: &str) {
    match finding {
        Value::Object(parts) => parts.values().for_each(|part| assert_shown(part, text)),
        Value::Array(parts) => parts.iter().for_each(|part| assert_shown(part, text)),
        Value::String(words) => assert!(text.contains(words), "{words}\n{text}"),
        Value::Number(number) => assert!(text.contains(&number.to_string()), "{number}\n{text}"),
        Value::Null | Value::Bool(_) => {}
    }
}

#[track_caller]
fn assert_says(finding: &Value, expected: &str) {
    let said = finding.to_string();
    assert!(said.contains(expected), "expected {expected:?} in {said}");
}

#[track_caller]
fn assert_failures(findings: &Value, expected: &[&str]) {
    let failures = findings["failures"].as_array().unwrap();
    assert_eq!(failures.len(), expected.len(), "{findings:#}");
    for (failure, expected) in failures.iter().zip(expected) {
        assert_says(failure, expected);
    }
    assert_eq!(findings["ok"], expected.is_empty());
}

#[track_caller]
fn assert_describes_a_pi_3(findings: &Value) {
    let board = &findings["board"];
    assert_says(&board["model"], "3 Model B");
    assert!(board["kernel"].is_string());
    assert_says(&board["firmware"], "2025-");
    assert_eq!(board["clock_mhz"], 250);
    assert_eq!(board["arm_clock_mhz"], 600);
    assert_eq!(board["throttling"], "none");
}

/// Flips a bit of a register of the first program.
fn flip(register: usize, slot: u64) -> Fault {
    let target = FlipTarget::RegfileA {
        program: 0,
        index: register,
        element: 3,
    };
    Fault::BitFlip(BitFlip {
        slot,
        target,
        bit: 9,
    })
}

#[test]
fn a_healthy_board_passes_and_is_left_clean() {
    for (model, setup) in [(Model::Pi3, Setup::Stock), (Model::Zero, Setup::RootFree)] {
        let board = Board::new(model, setup);
        let findings = examine(&board, &[Behaviours, Driver, Calibration]);
        assert_failures(&findings, &[]);
        for test in MICRO_TESTS {
            assert_eq!(findings["behaviours"][test.name], "passed 10 times");
        }
        assert_eq!(board.violations(), [""; 0]);
        assert_eq!(board.resources(), [""; 0]);

        // Timed from outside, the programs give what the bare emulator counts.
        let rows = &findings["calibration"];
        assert_eq!(
            rows["02 DMA load of 16 x 16 words, slots"]["emulated"],
            93.0
        );
        let misses = &rows["04 603 words of straight code, instruction cache misses"]["emulated"];
        let (counted, copy_out) = match setup {
            Setup::Stock => (json!(76.0), 406.0),
            _ => (Value::Null, 213.0),
        };
        assert_eq!(*misses, counted);
        assert_eq!(findings["driver"]["modelled_copy_out_mb_per_s"], copy_out);
    }
}

#[test]
fn a_slower_board_shows_beside_the_model_and_has_not_failed() {
    let board = Board::default();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().pessimistic(true)));
    let findings = examine(&board, &[Driver, Calibration]);
    assert_failures(&findings, &[]);
    assert_eq!(findings["driver"]["emulated_clock_under_load_mhz"], 250);
    let row = &findings["calibration"]["14 DMA store of 16 VPM columns, slots"];
    let [board, model] = ["emulated", "modelled"].map(|label| row[label].as_f64().unwrap());
    assert!(board > 3.0 * model, "{row}");
}

#[test]
fn every_behaviour_without_a_witness_has_a_micro_test() {
    let rows = include_str!("../../../../docs/hardware.md").lines();
    let unwitnessed: Vec<_> = rows.filter(|row| row.contains("None found")).collect();
    assert!(!unwitnessed.is_empty());
    for row in unwitnessed {
        let mut names = MICRO_TESTS
            .iter()
            .map(|test| test.name)
            .chain(DRAWING_TESTS.map(|test| test.name))
            .chain([CACHED_MEMORY]);
        assert!(
            names.any(|name| row.contains(&format!("`{name}`"))),
            "{row}"
        );
    }
}

#[test]
fn a_board_that_does_not_open_is_described_and_the_cause_named() {
    let pi_3 = |setup| Board::new(Model::Pi3, setup);
    let (desktop, busy) = (Board::default(), Board::default());
    desktop.set_desktop(true);
    let _holder = Device::emulated_on(&busy).unwrap();
    for (board, path, cause, has_mailbox) in [
        (desktop, "beside the vc4 driver", "for graphics", true),
        (busy, "beside the vc4 driver", "another process", true),
        (
            pi_3(Setup::PowerError),
            "beside the vc4 driver",
            "reboot",
            true,
        ),
        (
            pi_3(Setup::FirmwareOwned).with_gpu_mem(16),
            "by the firmware",
            "gpu_mem",
            true,
        ),
        (pi_3(Setup::StockUser), "fragment", "run as root", true),
        (pi_3(Setup::DriverMissing), "not loaded", "modprobe", true),
        (pi_3(Setup::TrixieUser), "fragment", "run as root", false),
        (pi_3(Setup::Mainline), "fragment", "is missing", false),
        (
            pi_3(Setup::StockGuest),
            "group `render`",
            "run as root",
            false,
        ),
        (
            Board::new(Model::Pi4, Setup::Stock),
            "BCM2711",
            "no VideoCore IV",
            false,
        ),
        (
            Board::new(Model::Pc, Setup::Stock),
            "none",
            "not a Raspberry Pi",
            false,
        ),
    ] {
        let mut options = Options::default();
        options.path = PathChoice::Direct;
        let findings = examine_with(&board, options, Step::value_variants());
        assert_failures(&findings, &[cause, "later tests were not run"]);
        assert_says(&findings["board"]["access_path"], path);
        assert!(findings["board"]["kernel"].is_string());
        if has_mailbox {
            assert_describes_a_pi_3(&findings);
        }
        assert_eq!(board.violations(), [""; 0]);
    }
}

#[test]
fn a_wrong_word_fails_one_micro_test_and_the_rest_go_on() {
    let board = Board::default();
    // `ra_input`, in the second round of the last test but one.
    board.inject_after((MICRO_TESTS.len() - 2) * ROUNDS + 1, flip(0, 1000));
    let findings = examine(&board, &[Behaviours]);
    let failure = "mul_pipe: wrong in 1 of 10 rounds; first in round 1, where word 3 of program 0";
    assert_failures(&findings, &[failure]);
    let registers = json!({
        "SRQCS": "0x000c0c00", "ERRSTAT": "0x00001000", "VPMBASE": "0x00000010", "throttling": "none",
    });
    assert_eq!(
        findings["behaviours"]["after_mutex_read_by_mul_pipe"],
        registers
    );
    assert_eq!(
        findings["behaviours"]["mutex_after_vpm_write"],
        "passed 10 times"
    );
}

#[test]
fn after_a_hang_the_rest_go_on_if_a_power_cycle_ends_it() {
    for fault in [Fault::Hang, Fault::PowerLossDuringJob, Fault::Panic] {
        let board = Board::default();
        board.inject_after(2 * ROUNDS, fault);
        let findings = examine(&board, &[Behaviours]);
        assert_failures(&findings, &["r5quad_sets_flags"]);
        assert_eq!(findings["behaviours"]["vertical_store"], "passed 10 times");
        assert_eq!(board.resources(), [""; 0]);
    }
}

#[test]
fn nothing_is_launched_after_a_hang_that_may_go_on() {
    let stuck = Board::default().without_power_down();
    let root_free = Board::new(Model::Pi3, Setup::RootFree);
    for (board, failures, registers) in [
        (
            stuck,
            &["did not end", "earlier job", "not run"][..],
            "0x00000c00",
        ),
        (root_free, &["did not end", "not run"], "out of reach"),
    ] {
        board.inject_after(2 * ROUNDS, Fault::Hang);
        let findings = examine(&board, Step::value_variants());
        assert_failures(&findings, failures);
        assert_says(
            &findings["behaviours"]["after_r5quad_sets_flags"],
            registers,
        );
        assert_says(&findings["log"], "leaving the GPU's memory allocated");
        assert_eq!(board.take_jobs().len(), 2 * ROUNDS);
        assert_eq!(board.violations(), [""; 0]);
    }
}

#[test]
fn a_failed_probe_leaves_a_whole_report() {
    let struck = |fault| {
        let board = Board::default();
        board.inject_in_self_test(fault);
        board
    };
    // The probe's first result waits in the VPM's last row for a while.
    let target = FlipTarget::Vpm { row: 63, column: 0 };
    let mut flips = (0..500).map(|slot| {
        Fault::BitFlip(BitFlip {
            slot,
            target,
            bit: 0,
        })
    });
    let wrong_answer = flips.find(|flip| Device::emulated_on(&struck(flip.clone())).is_err());
    for (fault, cause) in [
        (Fault::Hang, "did not end"),
        (wrong_answer.unwrap(), "`probe` failed its self-test"),
    ] {
        let board = struck(fault);
        let findings = examine(&board, &[SelfTests, Ciphers, Driver]);
        assert_failures(&findings, &[cause]);
        assert_describes_a_pi_3(&findings);
        assert_says(&findings["board"]["access_path"], "beside the vc4 driver");
        assert_says(&findings["log"], "VPMBASE 0x00000010");
        assert!(findings["driver"]["emulated_launch_us"].is_number());
    }
}

#[test]
fn after_a_wrong_result_and_a_hang_the_other_ciphers_are_measured() {
    // Which registers hold the cipher's state is the kernel's business.
    let spoils_a_block = |flip: &Fault| {
        let board = Board::default();
        let device = Device::emulated_on(&board).unwrap();
        let aes = Vc4Aes128::with_device(&device, &Default::default()).unwrap();
        board.inject(flip.clone());
        let mut blocks = vec![Default::default(); ciphers::HEADLINES[0].bytes / 16];
        aes.try_encrypt_blocks(&mut blocks).is_ok() && blocks.iter().any(|b| *b != blocks[0])
    };
    let mut flips = (16..32).rev().map(|register| flip(register, 4000));
    let board = Board::default();
    board.inject(flips.find(spoils_a_block).unwrap());
    board.inject_after(12, Fault::Hang);
    let findings = examine(&board, &[SelfTests, Ciphers]);
    assert_failures(&findings, &["bytes are wrong", "did not end"]);
    assert_eq!(findings["self_tests"]["probe"], "passed");
    let sizes = findings["aes128_sizes"].as_object().unwrap();
    assert_eq!(sizes.len(), ciphers::sizes().count());
    for row in sizes
        .values()
        .chain([&findings["aes128_modes"]["gcm_encrypt"]])
    {
        let rate = |origin| row[format!("{origin}_gpu_mb_per_s")].as_f64().unwrap();
        // The addresses differ, and with them the caches' conflicts.
        assert!(
            (rate("emulated") / rate("modelled") - 1.0).abs() < 0.1,
            "{row}"
        );
    }
}

#[test]
fn cached_memory_is_tested_where_it_is_used() {
    let mut always = Options::default();
    always.cached_memory = CachedMemory::Always;
    let root_free = || Board::new(Model::Pi3, Setup::RootFree);
    let (lost_at_opening, lost_later) = (root_free(), root_free());
    (0..8).for_each(|_| lost_at_opening.inject(Fault::SyncLost));
    (0..8).for_each(|_| lost_later.inject_after(20, Fault::SyncLost));
    for (board, options, verdict) in [
        (Board::default(), Options::default(), "not in use"),
        (Board::default(), always, "passed 10 times"),
        (root_free(), Options::default(), "passed 10 times"),
        (lost_at_opening, Options::default(), "gave cached memory up"),
        (lost_later, Options::default(), "FAILED: wrong in"),
    ] {
        let findings = examine_with(&board, options, &[Behaviours]);
        assert_says(&findings["behaviours"][CACHED_MEMORY], verdict);
    }
}

#[test]
fn throttling_is_reported() {
    let board = Board::default();
    board.set_throttling(0b101);
    board.set_throttling(0);
    // Their timeouts outlast the latches.
    (0..5).for_each(|_| board.inject(Fault::Hang));
    let findings = examine(&board, &[Behaviours]);
    let after = &findings["after_the_work"];
    assert_eq!(after["throttling"], "none");
    assert_eq!(
        after["throttling_during_the_work"],
        "under-voltage, throttled"
    );
}

#[test]
fn a_json_file_that_cannot_be_written_is_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let report = Report::new(Box::new(io::sink()), Some(folder.path().into()));
    assert_failures(&report.finish(), &["cannot write the JSON file"]);
}

#[test]
fn a_stock_user_beside_a_desktop_gets_the_drm_path_examined() {
    let board = Board::new(Model::Zero, Setup::StockUser);
    board.set_desktop(true);
    let findings = examine(&board, Step::value_variants());
    assert_failures(&findings, &[]);
    assert_eq!(findings["board"]["examined_path"], "drm");
    for name in DRAWING_TESTS
        .map(|test| test.name)
        .into_iter()
        .chain([CACHED_MEMORY])
    {
        assert_says(&findings["behaviours"][name], "passed");
    }
    assert_eq!(findings["self_tests"]["drm/ghash"], "passed");
    assert_eq!(findings["driver"]["empty_tile_us"]["modelled"], 15.0);
    assert!(findings["aes128_modes"]["ctr"]["emulated_gpu_mb_per_s"].is_number());
    assert_eq!(
        [board.resources(), board.residue(), board.violations()].concat(),
        [""; 0]
    );
}

#[test]
fn each_surprise_fails_the_test_that_names_it() {
    let mut options = Options::default();
    options.path = PathChoice::Drm;
    for (surprise, first_failure) in [
        (Surprise::SampleOrder, "samples_keep_their_order"),
        (Surprise::OneSample, "samples_keep_their_order"),
        (Surprise::PixelLayout, "samples_keep_their_order"),
        (Surprise::LaneOrder, "lanes_follow_pixels"),
        (Surprise::TileLayout, "quads_lie_in_rows"),
    ] {
        let board = Board::default().with_surprise(surprise);
        let findings = examine_with(&board, options, &[Behaviours]);
        assert_says(&findings["failures"][0], first_failure);
    }
}
