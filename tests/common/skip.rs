//! What a test does when the machine lacks something that it needs.

use std::env;
use std::io::{self, Write};

/// Says that the test is skipped. In CI, where nobody reads that, fails it instead.
pub(crate) fn skip(reason: &str) {
    let in_ci = env::var_os("CI").is_some_and(|value| !value.is_empty());
    assert!(!in_ci, "CI may not skip a test: {reason}");
    // Unlike `eprintln!`, this gets past the test harness's capture.
    let notice = format!("skipped: {reason}\n");
    io::stderr().write_all(notice.as_bytes()).unwrap();
}
