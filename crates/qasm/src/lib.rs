#![doc = include_str!("../README.md")]

mod asm;
mod check;
mod disassemble;
pub mod drm;
mod encode;
mod error;
mod isa;
mod program;
mod register;
mod text;

use std::path::Path;

pub use check::{Violation, check};
pub use disassemble::disassemble;
pub use error::{Error, Location};
pub use program::Program;

/// Assembles source text. An `.include` in it is relative to the current directory.
///
/// Restrictions are not checked: call [`Program::check`] for that.
///
/// ```
/// let error = vc4_qasm::assemble("nop\nadd r0, ra1, ra2").unwrap_err();
/// assert_eq!(error.location().unwrap().line(), 2);
/// ```
pub fn assemble(source: &str) -> Result<Program, Error> {
    asm::assemble_text(source)
}

/// Assembles a file. An `.include` is relative to the file that holds it.
///
/// Restrictions are not checked: call [`Program::check`] for that.
pub fn assemble_file(path: impl AsRef<Path>) -> Result<Program, Error> {
    asm::assemble_file(path.as_ref())
}
