//! The same words as vc4asm.

use std::fs;
use std::path::{Path, PathBuf};

use vc4_qasm::{assemble_file, disassemble};

use crate::{assemble, fixture, scratch};

pub(crate) fn sources_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(fixture(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|end| end == "qasm"));
    paths.sort();
    paths
}

/// Every fixture that must be accepted whole.
pub(crate) fn sources() -> Vec<PathBuf> {
    let mut paths = [sources_in(""), sources_in("hazards")].concat();
    paths.retain(|path| !path.ends_with("peephole.qasm"));
    assert_eq!(paths.len(), 44);
    paths
}

fn expected_words(source: &Path) -> Vec<u64> {
    let hex = fs::read_to_string(source.with_extension("hex")).unwrap();
    hex.lines()
        .map(|line| u64::from_str_radix(line, 16).unwrap())
        .collect()
}

#[test]
fn every_word_matches() {
    for source in sources() {
        let program = assemble_file(&source).unwrap();
        assert_eq!(program.words(), expected_words(&source), "{source:?}");
    }
}

#[test]
fn peephole_forms_match_or_are_refused() {
    let path = fixture("peephole.qasm");
    let text = fs::read_to_string(&path).unwrap();
    let (single_lines, joined_and_moved) = text.split_once("# Joining").unwrap();
    let lines = single_lines.lines().filter(|line| !line.starts_with('#'));
    let mut accepted = 0;
    for (line, word) in lines.zip(expected_words(&path)) {
        if let Ok(program) = assemble(line) {
            assert_eq!(program.words(), [word], "{line}");
            accepted += 1;
        }
    }
    assert_eq!(accepted, 4);
    assert!(assemble(&format!("#{joined_and_moved}")).is_err());
}

#[test]
fn every_word_disassembles_to_an_instruction_that_gives_it_back() {
    for word in sources().iter().flat_map(|source| expected_words(source)) {
        let text = disassemble(word);
        assert!(!text.starts_with(".long"), "{text}");
        assert_eq!(assemble(&text).unwrap().words(), [word], "{text}");
    }
}

#[test]
fn choices_that_the_fixtures_do_not_show() {
    for (source, word) in [
        ("mov.ifz -, r1", 0x1000_09e7_159e_7240),
        ("mov r0, 0; mov r1, rb1", 0x1002_4821_969c_1dbf),
        ("xor r0, r1, r1; mov r1, r2", 0x1002_4821_969e_7252),
        ("v8subs r0, r0, r1; mov r0, r1 << 1", 0xd002_5820_9f9f_f049),
        ("v8subs -, r0, r5; mov r0, r5 >> 2", 0xd000_49e0_9f9f_216d),
        ("mov.setf r0, 0", 0xe002_2827_0000_0000),
        ("mov r0, 2 + ra1", 0x1002_0827_150e_7d80),
        (".set x, ra1.8a | mov r0, x + 1", 0x1802_0827_150a_7d80),
        (".int 1, 2", 0x0000_0002_0000_0001),
    ] {
        assert_eq!(assemble(source).unwrap().words(), [word], "{source}");
    }
}

#[test]
fn scope_and_precedence() {
    for (source, value) in [
        (".macro m | .set x, 1 | .endm | m | ldi r0, x", 1),
        (".macro m, x | .set x, 1 | ldi r0, x | .endm | m 2", 2),
        (
            ".macro n | ldi r0, x | .endm | .macro m, x | n | .endm | m 2",
            2,
        ),
        (
            ".rep i, 2 | .ifset y | ldi r0, y | .endif | .lset y, 7 | .endr",
            7,
        ),
        (".set x, 1 | .local | .lset x, 2 | .endloc | ldi r0, x", 1),
        (".set r0, 5 | ldi r1, r0", 5),
        ("ldi r0, -2 ** 2", 4),
        ("ldi r0, 2 ** 3 ** 2", 64),
    ] {
        let words = assemble(source).unwrap().words().to_vec();
        assert_eq!((words.len(), words[0] as u32), (1, value), "{source}");
    }
}

#[test]
fn a_program_knows_its_labels_files_and_lines() {
    let inner = scratch("nested/deep/inner.qinc", ".macro pad\n:1\nnop\n.endm\n");
    scratch("nested/deep/outer.qinc", ".include \"inner.qinc\"");
    let text = "\u{feff}.include \"deep/outer.qinc\"\r\n:start\r\npad\r\nend: thrend\r\n";
    let program = assemble_file(scratch("nested/main.qasm", text)).unwrap();
    assert_eq!(
        program.labels().collect::<Vec<_>>(),
        [("start", 0), ("end", 1)]
    );
    assert_eq!(program.files().len(), 3);
    let location = program.location(0).unwrap();
    assert_eq!((location.file(), location.line()), (&*inner, 3));
    assert_eq!(location.caller().unwrap().line(), 3);
    assert!(program.location(2).is_none());
}
