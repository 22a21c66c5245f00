//! The command line, the choice of device and the closing line.

use crate::harness::{MISUSE, Scratch, assert_ran_on_gpu, assert_says};

const ENCRYPT: &str = "vc4crypt encrypt plain --key-file 128.key";

#[test]
fn the_closing_line_is_all_that_a_log_gets() {
    let scratch = Scratch::with_file(5000);
    let said = scratch.succeeds(&format!("{ENCRYPT} --device emulator"));
    assert_ran_on_gpu(&said, 5000);
    assert_says(&said, "MB/s modelled");
    assert!(
        said.lines().count() == 1 && !said.contains("measured"),
        "{said}"
    );
    assert_eq!(scratch.succeeds(&format!("{ENCRYPT} --quiet")), "");
}

#[test]
fn the_option_overrides_the_variable() {
    let scratch = Scratch::with_file(10);
    assert_ran_on_gpu(
        &scratch.succeeds(&format!("VC4_CRYPTO_DEVICE=emulator {ENCRYPT}")),
        10,
    );
    let misspelt = format!("VC4_CRYPTO_DEVICE=qpu {ENCRYPT}");
    assert_ran_on_gpu(
        &scratch.succeeds(&format!("{misspelt} --device emulator")),
        10,
    );
    scratch.fails(
        MISUSE,
        &format!("{misspelt} -o out"),
        "VC4_CRYPTO_DEVICE: unknown device",
    );
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn work_on_the_cpu_comes_with_its_reason() {
    let scratch = Scratch::with_file(10);
    let said = scratch.succeeds(&format!("{ENCRYPT} --device cpu"));
    assert_says(
        &said,
        "on the CPU: 0 launches, 0 bytes on the GPU, 10 on the CPU",
    );
    assert_says(&said, "because --device asks for it");
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn emulator_auto_tells_where_the_work_ran() {
    let script = format!("{ENCRYPT} --device emulator-auto");
    let said = Scratch::with_file(10).succeeds(&script);
    assert_says(&said, "10 bytes on the CPU: 0 launches");
    assert!(!said.contains("modelled"), "{said}");
    assert_ran_on_gpu(&Scratch::with_file(200_000).succeeds(&script), 200_000);
}

/// On ARM, this could be a Pi.
#[test]
#[cfg(target_arch = "x86_64")]
fn without_a_pi_gpu_fails_and_auto_explains() {
    let scratch = Scratch::with_file(10);
    let script = format!("{ENCRYPT} -o out --device gpu");
    scratch.fails(crate::harness::SYSTEM, &script, "not a Raspberry Pi");
    if cfg!(feature = "cpu-fallback") {
        let said = scratch.succeeds(&format!("unset VC4_CRYPTO_DEVICE; {ENCRYPT}"));
        assert_says(&said, "used the CPU because this is not a Raspberry Pi");
    }
}

#[test]
fn bad_arguments_are_misuse() {
    let scratch = Scratch::new();
    for (arguments, reason) in [
        ("", "Usage:"),
        ("encrypt --passphrase=hunter2", "unexpected value"),
        ("encrypt -p -k 128.key", "cannot be used with"),
        (
            "encrypt -k 128.key --passphrase-file passphrase.txt",
            "cannot be used with",
        ),
        ("encrypt --device qpu", "auto, gpu, cpu or emulator"),
        ("keygen --bits 192", "128, 256"),
    ] {
        scratch.fails(MISUSE, &format!("vc4crypt {arguments}"), reason);
    }
}

#[test]
fn help_has_examples_and_exit_codes() {
    let scratch = Scratch::new();
    for command in ["", "encrypt", "decrypt"] {
        let help = scratch.succeeds(&format!("vc4crypt {command} --help >&2"));
        assert_says(&help, "vc4crypt keygen -o");
        assert_says(&help, "3  failed authentication");
    }
}

#[test]
fn a_stock_user_beside_a_desktop_gets_the_gpu() {
    let scratch = Scratch::with_file(700_000);
    let as_user = |command: &str| {
        scratch.succeeds(&format!("VC4_CRYPTO_PATH=drm {command} --device emulator"))
    };
    assert_ran_on_gpu(&as_user(&format!("{ENCRYPT} -o by-drm")), 700_000);
    assert_ran_on_gpu(
        &as_user("vc4crypt decrypt by-drm -k 128.key -o opened"),
        700_000,
    );
    scratch.succeeds("cmp plain opened && vc4crypt decrypt by-drm -k 128.key | cmp plain -");
    let unknown = format!("VC4_CRYPTO_PATH=gles {ENCRYPT} --device emulator");
    scratch.fails(MISUSE, &unknown, "auto, direct or drm");
}

#[test]
fn the_doctor_takes_the_device_before_or_after_its_name() {
    let scratch = Scratch::new();
    for command in ["doctor --device emulator", "--device emulator-auto doctor"] {
        scratch.succeeds(&format!("vc4crypt {command} --only driver --json > report"));
        let report: serde_json::Value = serde_json::from_slice(&scratch.read("report")).unwrap();
        assert_eq!(report["ok"], true, "{report}");
        assert_says(&report.to_string(), "emulator");
    }
}
