//! Encrypts and decrypts files on the GPU, and checks the board. See `docs/vc4crypt.md`.

use std::process::ExitCode;

fn main() -> ExitCode {
    vc4_tools::main("vc4crypt")
}
