//! The `vc4-emu` command.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::rig::{END, STORE_ROW, WRITE_ROW};

/// A folder with a program in three formats. It adds its first uniform to a word of memory.
fn folder() -> TempDir {
    let source = format!(
        "mov r0, unif\nmov t0s, unif\nldtmu0\nadd r0, r0, r4\n{WRITE_ROW}\n{STORE_ROW}\nread vw_wait\n{END}"
    );
    let program = vc4_qasm::assemble(&source).unwrap();
    let encode =
        |format: fn(u64) -> Vec<u8>| program.words().iter().copied().flat_map(format).collect();
    let files: [(&str, Vec<u8>); 7] = [
        ("add.bin", encode(|word| word.to_le_bytes().into())),
        ("add.hex", encode(|word| format!("{word:016x}\n").into())),
        (
            "add.c",
            encode(|word| {
                format!(
                    "/* [0x0] */ {:#010x}, {:#010x}, // word\n",
                    word as u32,
                    word >> 32
                )
                .into()
            }),
        ),
        (
            "add.mac",
            [
                "\u{feff}// add\r".into(),
                encode(|word| format!("{word:016x}\r").into()),
            ]
            .concat(),
        ),
        (
            "add.utf16",
            encode(|word| {
                format!("{word:016x}\n")
                    .bytes()
                    .flat_map(|byte| [byte, 0])
                    .collect()
            }),
        ),
        ("image", vec![50, 0, 0, 0]),
        ("empty", vec![]),
    ];
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    folder
}

fn command(folder: &TempDir, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_vc4-emu"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

#[test]
fn runs_each_format_and_writes_the_memory_back() {
    for program in ["add.bin", "add.hex", "add.c", "add.mac"] {
        let folder = folder();
        let output = command(
            &folder,
            &format!(
                "{program} --memory image --size 68 --uniforms -8,memory,memory+4 --output result"
            ),
        );
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("instructions: 12\n"),
            "{output:?}"
        );
        assert_eq!(
            fs::read(folder.path().join("result")).unwrap(),
            [vec![50, 0, 0, 0], [42, 0, 0, 0].repeat(16)].concat()
        );
    }
}

#[test]
fn failures_name_their_cause_and_write_nothing() {
    let cases = [
        ("add.hex --uniforms 1,memory,memory", 1, "out of bounds"),
        (
            "add.hex --size 68 --qpus 2 --uniforms index,memory,memory+4",
            1,
            "race",
        ),
        ("add.hex --size 68 --max-slots 3", 1, "hang"),
        ("missing", 1, "missing: "),
        ("empty", 1, "whole 64-bit words"),
        ("add.utf16", 1, "not UTF-8"),
        ("/dev/zero", 1, "exceeds 16 MiB"),
        ("add.hex --memory /dev/zero", 1, "exceeds 256 MiB"),
        ("add.hex --size 0", 1, "less than"),
        ("add.hex --qpus 13", 2, "1 to 12"),
        ("add.hex --uniforms ten", 2, "`ten` is not a number"),
        ("add.hex --fast", 2, "unknown option --fast"),
    ];
    let folder = folder();
    for (arguments, code, cause) in cases {
        let output = command(
            &folder,
            &format!("--memory image {arguments} --output result"),
        );
        assert!(
            output.status.code() == Some(code)
                && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
        assert!(!folder.path().join("result").exists());
    }
}
