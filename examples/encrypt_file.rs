//! `vc4crypt` under its earlier name. See `docs/vc4crypt.md`.
//!
//! To learn how it uses the crate, read `crates/tools/src/cipher.rs`.

use std::process::ExitCode;

fn main() -> ExitCode {
    vc4_tools::main("encrypt_file")
}
