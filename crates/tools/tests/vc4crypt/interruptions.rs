//! What happens in the middle of a file.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use nix::fcntl::OFlag;
use nix::sys::signal::Signal;

use crate::harness::{BATCH, CHUNK, MISUSE, REJECTED, SYSTEM, Scratch, assert_says, send};

/// A program that has taken about `len` bytes, more than a pipe holds, and waits for the rest.
fn under_way(scratch: &Scratch, launcher: &str, output: &str, len: usize) -> Child {
    let script = format!("exec {launcher} vc4crypt encrypt -k 128.key {output}");
    let mut command = scratch.command(&[], &script);
    let mut child = command
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&vec![7; len])
        .unwrap();
    child
}

/// The input closes right after the signal, as it does when a whole pipeline is interrupted.
fn end(child: Child, signal: Signal) {
    send(&child, signal);
    let outcome = child.wait_with_output().unwrap();
    assert_eq!(outcome.status.signal(), Some(signal as i32));
    if signal != Signal::SIGKILL {
        assert_eq!(
            outcome.stderr,
            format!("error: stopped by {signal}\n").as_bytes()
        );
    }
}

fn has_nameless_files(scratch: &Scratch) -> bool {
    let mut options = File::options();
    options.write(true).custom_flags(OFlag::O_TMPFILE.bits());
    options.open(scratch.path(".")).is_ok()
}

#[test]
fn a_signal_leaves_nothing() {
    let scratch = Scratch::new();
    scratch.write("old", "old");
    let before = scratch.snapshot();
    let strongest = if has_nameless_files(&scratch) {
        Signal::SIGKILL
    } else {
        Signal::SIGTERM
    };
    for (signal, output, len) in [
        (Signal::SIGINT, "-o new", BATCH + 70 * CHUNK),
        (Signal::SIGINT, "-o new --device emulator", 70 * CHUNK),
        (Signal::SIGTERM, "-o old --force", 70 * CHUNK),
        (Signal::SIGHUP, "-o new", 70 * CHUNK),
        (strongest, "-o old --force", BATCH + 70 * CHUNK),
    ] {
        end(under_way(&scratch, "", output, len), signal);
        assert!(scratch.snapshot() == before, "{signal} changed the folder");
    }
}

#[test]
fn an_interrupted_stream_does_not_pass_for_a_whole_one() {
    let scratch = Scratch::new();
    end(
        under_way(&scratch, "", "> part", 70 * CHUNK),
        Signal::SIGINT,
    );
    scratch.fails(REJECTED, "vc4crypt decrypt part -k 128.key", "cut short");
}

#[test]
fn nohup_is_respected() {
    let scratch = Scratch::new();
    let mut child = under_way(&scratch, "nohup", "-o sealed > /dev/null", 70 * CHUNK);
    send(&child, Signal::SIGHUP);
    assert!(child.wait().unwrap().success());
    scratch.succeeds("vc4crypt decrypt sealed -k 128.key -o back");
    assert_eq!(scratch.read("back").len(), 70 * CHUNK);
}

#[test]
fn a_file_that_appears_meanwhile_is_kept() {
    let scratch = Scratch::new();
    let mut expected = scratch.snapshot();
    let child = under_way(&scratch, "", "-o out", 70 * CHUNK);
    scratch.write("out", "theirs");
    let outcome = child.wait_with_output().unwrap();

    assert_eq!(outcome.status.code(), Some(MISUSE));
    assert_says(&String::from_utf8_lossy(&outcome.stderr), "\"out\" exists");
    expected.push((scratch.path("out"), Some(b"theirs".to_vec())));
    expected.sort();
    assert!(scratch.snapshot() == expected);
}

/// Runs `change` when the program has read its first batch of `plain`, and waits to write it.
fn encrypt_during(scratch: &Scratch, change: &str) -> String {
    scratch.write("plain", vec![7; BATCH + 9 * CHUNK]);
    scratch.succeeds(&format!(
        "{{ vc4crypt encrypt plain -q -k 128.key; echo status $? >&2; }} \
         | {{ dd bs=1 count=100 status=none; {change}; cat; }} > sealed"
    ))
}

#[test]
fn an_input_that_shrinks_is_a_failure() {
    let scratch = Scratch::new();
    for len in [0, BATCH, BATCH + 9 * CHUNK - 1] {
        let said = encrypt_during(&scratch, &format!("truncate -s {len} plain"));
        assert_says(&said, "shrank while it was read");
        assert_says(&said, &format!("status {SYSTEM}"));
        scratch.exits(REJECTED, "vc4crypt decrypt sealed -k 128.key > /dev/null");
    }
}

#[test]
fn an_input_that_grows_is_read_to_its_end_with_a_warning() {
    let scratch = Scratch::new();
    let said = encrypt_during(&scratch, "echo more >> plain");
    assert_says(&said, "changed while it was read\nstatus 0");
    scratch.succeeds("vc4crypt decrypt sealed -k 128.key | cmp - plain");
}

#[test]
fn a_file_whose_length_means_nothing_has_not_shrunk() {
    for path in ["/proc/version", "/sys/devices/system/cpu/online"] {
        let script = format!("vc4crypt encrypt {path} -q -k 128.key -o sealed");
        assert_eq!(Scratch::new().succeeds(&script), "");
    }
}
