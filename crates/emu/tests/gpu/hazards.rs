//! The hardware restrictions, on the assembler's sample of each.

use std::fs;
use std::path::Path;

use vc4_emu::{Config, Report, Stop, StopKind};

use crate::rig::{Rig, WRITE_ROW, stops};

const SAMPLES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../qasm/tests/qasm/fixtures/hazards"
);
/// The later restrictions concern fragment shaders, whose signals and registers all stop.
const LAST_FOR_COMPUTE: u8 = 28;

fn run(path: &Path, lenient: bool) -> Result<Report, Stop> {
    let mut rig = Rig::with(Config::default().lenient(lenient));
    let program = rig.load_words(vc4_qasm::assemble_file(path).unwrap().words());
    rig.gpu.run(&[program])
}

#[test]
fn each_sample_stops_for_its_own_restriction() {
    let mut numbers = Vec::new();
    for path in fs::read_dir(SAMPLES)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_name().unwrap().to_str().unwrap();
        if name.starts_with('h') && name.ends_with(".qasm") {
            let number = name[1..3].parse().unwrap();
            let kind = if number <= LAST_FOR_COMPUTE {
                StopKind::Restriction(number)
            } else {
                StopKind::Undefined
            };
            let mut stop = run(&path, false).expect_err(name);
            if number == 23 {
                // This sample reads an unwritten VPM row first.
                stop = run(&path, true).unwrap().waived.remove(1);
            }
            assert_eq!(stop.kind, kind, "{name}");
            numbers.push(number);
        }
    }
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter(1..=31));
}

#[test]
fn the_smallest_legal_spacings_pass() {
    assert_eq!(
        run(&Path::new(SAMPLES).join("clean.qasm"), false)
            .unwrap()
            .waived,
        []
    );
}

#[test]
fn hazards_are_seen_on_the_fast_path_and_across_lines() {
    for padding in 0..8 {
        let prologue = format!(
            "mov ra0, 0\nmov r0, 0\nmov r1, 0\nmov r5rep, 0\n{}",
            "nop\n".repeat(1 + padding)
        );
        stops(
            StopKind::Restriction(1),
            &[&format!("{prologue}mov ra0, r0\nmov r1, ra0")],
        );
        stops(
            StopKind::Restriction(2),
            &[&format!("{prologue}mov r0, r1\nmov r1, r0 >> 1")],
        );
        stops(
            StopKind::Restriction(3),
            &[&format!("{prologue}mov r5rep, r1\nmov r1, r0 << r5")],
        );
        stops(
            StopKind::Restriction(1),
            &[&format!(
                "{prologue}brr -, r:on\nnop\nnop\nmov ra0, r0\nnop\n:on\nmov r1, ra0"
            )],
        );
    }
}

#[test]
fn queues_must_be_used_up_exactly() {
    stops(StopKind::Restriction(21), &["mov t1s, unif"]);
    stops(StopKind::Restriction(21), &["mov t1s, unif\nldtmu0"]);
    stops(StopKind::Restriction(23), &["mov r0, vpm"]);
    stops(
        StopKind::Restriction(28),
        &[&format!(
            "mov r0, 0\n{WRITE_ROW}\n{}",
            crate::rig::STORE_ROW
        )],
    );
}

#[test]
fn a_lenient_run_lists_each_finding_once() {
    let mut rig = Rig::with(Config::default().lenient(true));
    let program = rig.load("mov ra0, 1\nmov r0, ra0\nmov r1, r2");
    let waived = rig.gpu.run(&[program; 3]).unwrap().waived;
    assert_eq!(
        Vec::from_iter(waived.iter().map(|stop| stop.kind)),
        [StopKind::Restriction(1), StopKind::Unwritten]
    );
}
