//! The two environment variables.

use std::path::Path;

use super::enc;
use crate::setup::{Folder, Stats, assert_success};

/// An encryption and a signature.
fn commands() -> [String; 2] {
    [
        format!("{} -in message", enc(128, "ctr")),
        "dgst -sign key.pem message".into(),
    ]
}

#[test]
fn the_cpu_does_the_work_without_a_gpu() {
    let folder = Folder::with_rsa(1024);
    let may_have_gpu = Path::new("/dev/vcio").exists();
    for command in commands() {
        folder.same_on("cpu", &command).assert_cpu_only();
        if !may_have_gpu {
            folder.same_on("auto", &command).assert_cpu_only();
            folder.fails_on("gpu", &command, "operation fail:vc4:0:");
        }
    }
}

#[test]
fn an_unknown_device_is_an_error() {
    let folder = Folder::with_rsa(1024);
    for command in commands() {
        assert_eq!(
            folder.fails_on("abacus", &command, "abacus"),
            Stats::default()
        );
    }
}

#[test]
fn nothing_is_launched_or_printed_unasked() {
    let folder = Folder::new();
    assert_eq!(folder.run("rand 16"), Stats::default());

    let mut list = folder.openssl(
        Some("emulator"),
        "list -providers -verbose -cipher-algorithms",
    );
    let output = list.env_remove("VC4_CRYPTO_STATS").output().unwrap();
    assert_success(&output);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("VideoCore IV GPU provider"));
    assert_eq!(printed.matches("@ vc4").count(), 14);
}
