//! Inputs that come slowly, or stop.

use std::io::Write;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use nix::sys::signal::Signal;

use crate::common::{assert_same, random_bytes};
use crate::harness::{CHUNK, REJECTED, Scratch, assert_says, send, start_of, wait_until};

/// A program that reads what [`pour`] gives it, and writes to `out`.
fn start(scratch: &Scratch, command: &str) -> Child {
    scratch.write("out", "");
    let script = format!("exec vc4crypt {command} -q -k 128.key >> out");
    let mut command = scratch.command(&[], &script);
    command.stdin(Stdio::piped()).spawn().unwrap()
}

fn pour(child: &Child, bytes: &[u8]) {
    child.stdin.as_ref().unwrap().write_all(bytes).unwrap();
}

fn written(scratch: &Scratch) -> usize {
    scratch.path("out").metadata().unwrap().len() as usize
}

#[test]
fn a_stopped_stream_keeps_its_whole_chunks() {
    for len in [CHUNK, 3_000_000] {
        let (scratch, plain, chunks) = (Scratch::new(), random_bytes(5, len), len / CHUNK);
        let mut child = start(&scratch, "encrypt");
        pour(&child, &plain);
        wait_until(|| written(&scratch) == start_of(chunks));
        send(&child, Signal::SIGKILL);
        child.wait().unwrap();

        let said = scratch.exits(REJECTED, "vc4crypt decrypt out -k 128.key > back");
        assert_says(&said, "cut short");
        assert_same(&scratch.read("back"), &plain[..chunks * CHUNK], len);
    }
}

#[test]
fn a_trickle_that_never_pauses_is_written_too() {
    let scratch = Scratch::new();
    let mut child = start(&scratch, "encrypt");
    let mut poured = 0;
    while written(&scratch) < start_of(1) {
        assert!(poured < 200 * CHUNK, "the program waits for a whole batch");
        pour(&child, &[7; 1000]);
        poured += 1000;
        thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    scratch.succeeds("vc4crypt decrypt out -k 128.key -o back");
    assert_same(&scratch.read("back"), &vec![7; poured], poured);
}

#[test]
fn encryption_goes_on_after_pauses() {
    let (scratch, plain) = (Scratch::new(), random_bytes(6, 6 * CHUNK));
    let mut child = start(&scratch, "encrypt --verify --device emulator");
    let mut poured = 0;
    for end in [CHUNK + 1, 3 * CHUNK - 1, 4 * CHUNK, 6 * CHUNK] {
        pour(&child, &plain[poured..end]);
        poured = end;
        wait_until(|| written(&scratch) == start_of(end / CHUNK));
    }
    assert!(child.wait().unwrap().success());
    scratch.succeeds("vc4crypt decrypt out -k 128.key -o back");
    assert_same(&scratch.read("back"), &plain, "paused");
}

#[test]
fn decryption_passes_chunks_on_as_they_come() {
    let scratch = Scratch::with_file(4 * CHUNK + 5);
    let sealed = scratch.read("sealed");
    let mut child = start(&scratch, "decrypt");
    let mut poured = 0;
    // The pauses fall in the data, in a tag, and between chunks.
    for (end, chunks) in [(start_of(1) + 9, 1), (start_of(3) - 5, 2), (start_of(4), 4)] {
        pour(&child, &sealed[poured..end]);
        poured = end;
        wait_until(|| written(&scratch) == chunks * CHUNK);
    }
    pour(&child, &sealed[poured..]);
    assert!(child.wait().unwrap().success());
    scratch.succeeds("cmp out plain");
}
