//! `vc4crypt doctor` as a program of its own. The code is in `crates/tools/src/doctor`.

use std::process::ExitCode;

fn main() -> ExitCode {
    vc4_tools::doctor_main()
}
