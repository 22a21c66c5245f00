//! For tests that use the shared device, of which a process has one.

use std::process::Command;
use std::{any, env};

/// Runs the calling test again, alone in a process whose shared device is the strict emulated one.
/// `work` must be a closure in the test's own function.
pub(crate) fn in_own_process(work: impl FnOnce()) {
    const MARK: &str = "VC4_CRYPTO_TEST_IS_ALONE";
    const ENTERED: &str = "alone in this process";
    if env::var_os(MARK).is_some() {
        println!("{ENTERED}");
        return work();
    }
    let path = any::type_name_of_val(&work).trim_end_matches("::{{closure}}");
    let output = Command::new(env::current_exe().unwrap())
        .args([path.split_once("::").unwrap().1, "--exact", "--nocapture"])
        .envs([(MARK, "1"), ("VC4_CRYPTO_DEVICE", "emulator")])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let has_passed = output.status.success() && report.contains(ENTERED);
    assert!(has_passed, "{}\n{report}", output.status);
}
