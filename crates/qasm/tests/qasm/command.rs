//! The `vc4-qasm` command.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{fixture, scratch};

/// The exit status, standard output and standard error.
fn run(options: &[&str], file: &Path) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vc4-qasm"));
    let output = command.args(options).arg(file).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn assembles_and_disassembles() {
    let hex = fixture("hazards/clean.hex");
    let expected = (0, fs::read_to_string(&hex).unwrap(), String::new());
    assert_eq!(run(&[], &fixture("hazards/clean.qasm")), expected);
    let (_, listing, _) = run(&["--disassemble"], &hex);
    assert_eq!(run(&[], &scratch("listing.qasm", listing)), expected);
}

#[test]
fn a_violation_fails_unless_unchecked() {
    let source = fixture("hazards/h01_regfile_read_after_write.qasm");
    let (status, words, report) = run(&[], &source);
    assert_eq!((status, &*words), (1, ""));
    for part in [
        "H1 at word 2",
        "`add r0, ra1, 1`",
        "write.qasm:4",
        "write.qasm:5",
    ] {
        assert!(report.contains(part), "{report}");
    }
    assert_eq!(run(&["--no-check"], &source).0, 0);
}

#[test]
fn a_shader_is_checked_for_its_stage() {
    let source = scratch("stage.qasm", "mov vpm, r0\nthrend\nnop\nnop");
    assert_eq!(run(&["--shader", "vertex"], &source).0, 0);
    let (status, _, report) = run(&["--shader", "fragment"], &source);
    assert!(status == 1 && report.contains("H34 at word 0"), "{report}");
    assert_eq!(run(&["--shader", "geometry"], &source).0, 2);
}

#[test]
fn misuse_and_bad_input_differ_in_status() {
    let source = fixture("alu_ops.qasm");
    assert_eq!(run(&["--bogus"], &source).0, 2);
    assert_eq!(run(&["second.qasm"], &source).0, 2);
    assert_eq!(run(&["--disassemble"], &source).0, 1);
    assert_eq!(run(&[], &fixture("absent.qasm")).0, 1);
}

#[test]
fn every_line_end_gives_the_same_words_and_line_numbers() {
    for (options, name) in [(&[][..], "clean.qasm"), (&["--disassemble"], "clean.hex")] {
        let clean = fixture(&format!("hazards/{name}"));
        let text = fs::read_to_string(&clean).unwrap();
        for end in ["\r", "\r\n"] {
            let saved = scratch(&format!("ends/{name}"), text.replace('\n', end));
            assert_eq!(run(options, &saved), run(options, &clean), "{end:?}");
        }
    }
    for fault in [&b"bogus"[..], b"\xff"] {
        let source = scratch("ends/faulty.qasm", [b"# one\r\nnop\r\r", fault].concat());
        let (_, _, report) = run(&[], &source);
        assert!(report.contains("faulty.qasm:4"), "{report}");
    }
}

#[test]
#[cfg(unix)]
fn an_endless_file_is_refused() {
    for options in [&[][..], &["--disassemble"]] {
        let (status, _, report) = run(options, Path::new("/dev/zero"));
        assert!(status == 1 && report.contains("16 MiB"), "{report}");
    }
}
