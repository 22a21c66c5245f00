//! Tests of the assembler, disassembler, checker and command.
//!
//! Each `fixtures/NAME.hex` is what vc4asm 0.3 (commit 80ab48d) makes of `NAME.qasm`, and so is
//! every other expected word here.

mod checker;
mod command;
mod errors;
mod fixtures;
mod properties;
mod shaders;

use std::fs;
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/qasm/fixtures")
        .join(name)
}

/// Writes a file into a scratch folder. Each test uses names of its own.
fn scratch(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("qasm")
        .join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

/// Assembles lines that are separated by ` | `.
fn assemble(lines: &str) -> Result<vc4_qasm::Program, vc4_qasm::Error> {
    vc4_qasm::assemble(&lines.replace(" | ", "\n"))
}
