//! Nothing is lost, whatever the output turns out to be.

use std::os::unix::fs::FileTypeExt;

use crate::harness::{CHUNK, MISUSE, SYSTEM, Scratch, assert_says};

const ENCRYPT: &str = "vc4crypt encrypt plain -k 128.key";
const DECRYPT: &str = "vc4crypt decrypt sealed -k 128.key";

#[test]
fn overwriting_takes_force() {
    let scratch = Scratch::with_file(100);
    scratch.succeeds("echo old > old; ln -s old link; ln -s nowhere dangling");
    for command in [ENCRYPT, "vc4crypt keygen", DECRYPT] {
        for output in ["old", "link", "dangling"] {
            scratch.fails(MISUSE, &format!("{command} -o {output}"), "use --force");
        }
    }
    scratch.succeeds(&format!("{DECRYPT} -o old --force && cmp old plain"));
}

#[test]
fn force_keeps_a_link_and_replaces_its_target() {
    let scratch = Scratch::with_file(100);
    scratch.succeeds(
        "mkdir d; echo old > d/old; ln -s old d/link; ln -s d/link link; ln -s d/new dangling",
    );
    for (link, target) in [("link", "d/old"), ("dangling", "d/new")] {
        scratch.succeeds(&format!(
            "{DECRYPT} -f -o {link} && test -L {link} && cmp {target} plain"
        ));
    }
}

#[test]
fn the_input_and_the_secret_are_never_overwritten() {
    let scratch = Scratch::with_file(100);
    scratch.succeeds("ln -s plain soft; ln plain hard; ln -s . here; ln -s 128.key key");
    for output in [
        "-o plain",
        "-o soft",
        "-o hard",
        "-o here/./plain",
        ">> plain",
        "-o /dev/stdout >> hard",
    ] {
        scratch.fails(
            MISUSE,
            &format!("{ENCRYPT} -f {output}"),
            "same file as the input",
        );
    }
    for (arguments, source) in [
        ("-k 128.key -o plain < soft", "the input"),
        ("plain -k 128.key -o key", "the key file"),
        (
            "plain --passphrase-file passphrase.txt -o passphrase.txt",
            "the passphrase file",
        ),
    ] {
        let said = scratch.fails(
            MISUSE,
            &format!("vc4crypt encrypt -f {arguments}"),
            "same file",
        );
        assert_says(&said, source);
    }
}

#[test]
fn pipes_devices_and_descriptors_are_written_to() {
    let scratch = Scratch::with_file(10 * CHUNK);
    scratch.succeeds("mkfifo pipe; ln -s /dev/null null");
    for force in ["", "--force"] {
        scratch.succeeds(&format!(
            "{DECRYPT} {force} -o pipe & cmp pipe plain && wait $!"
        ));
        scratch.succeeds(&format!(
            "{DECRYPT} {force} -o null && test -L null && test -c null"
        ));
        scratch.succeeds(&format!("{DECRYPT} {force} -o /dev/stdout | cmp - plain"));
    }
    assert!(
        scratch
            .path("pipe")
            .metadata()
            .unwrap()
            .file_type()
            .is_fifo()
    );

    scratch.succeeds(&format!(
        "{{ echo a; {DECRYPT} -o /dev/stdout; echo b; }} > log && {DECRYPT} -o /dev/fd/3 3>> log \
         && {{ echo a; cat plain; echo b; cat plain; }} | cmp - log"
    ));
}

#[test]
fn secrets_are_for_their_owner_only() {
    let scratch = Scratch::with_file(100);
    scratch.succeeds(&format!(
        "touch replaced private; chmod 600 private; vc4crypt keygen -o key \
         && {DECRYPT} -o new && {DECRYPT} -f -o replaced && {ENCRYPT} -f -o private"
    ));
    for name in ["key", "new", "replaced", "private"] {
        assert_eq!(scratch.mode(name), 0o600, "{name}");
    }
    assert_eq!(scratch.mode("sealed"), 0o644);
    assert_says(
        &scratch.succeeds("vc4crypt keygen -q > open"),
        "other users can read",
    );
}

#[test]
fn a_full_disk_leaves_nothing() {
    let scratch = Scratch::with_file(10 * CHUNK);
    scratch.succeeds("echo old > old; ln -s /dev/full full");
    for command in [ENCRYPT, DECRYPT] {
        for output in ["-o new", "-o old --force"] {
            scratch.fails(
                SYSTEM,
                &format!("ulimit -f 64; {command} {output}"),
                "File too large",
            );
        }
        scratch.fails(SYSTEM, &format!("{command} -o full"), "No space left");
    }
    scratch.fails(SYSTEM, "vc4crypt keygen > full", "No space left");
}

#[test]
fn a_closed_pipe_is_an_error() {
    let scratch = Scratch::with_file(70 * CHUNK);
    let said = scratch.succeeds(&format!("{{ {DECRYPT}; echo exit $? >&2; }} | true"));
    assert_says(&said, "cannot write to standard output: Broken pipe");
    assert_says(&said, "exit 1");
}

#[test]
fn a_broken_standard_error_is_none() {
    Scratch::with_file(100).succeeds(&format!("{DECRYPT} -o out 2> /dev/full && cmp out plain"));
}

#[test]
fn unusable_paths_are_named() {
    let scratch = Scratch::with_file(100);
    scratch.succeeds("ln -s loop loop");
    for (code, arguments, reason) in [
        (
            SYSTEM,
            "missing -o out",
            "cannot open the input \"missing\": No such file",
        ),
        (MISUSE, "bin -o out", "the input \"bin\" is a directory"),
        (MISUSE, "plain -f -o bin", "\"bin\" is a directory"),
        (MISUSE, "plain -o new/", "\"new/\" is a directory"),
        (
            SYSTEM,
            "plain -o missing/out",
            "cannot create \"missing/out\": No such file",
        ),
        (SYSTEM, "plain -f -o loop", "symbolic links"),
    ] {
        scratch.fails(
            code,
            &format!("vc4crypt encrypt -k 128.key {arguments}"),
            reason,
        );
    }
}

#[test]
fn odd_names_work() {
    let scratch = Scratch::with_file(100);
    for name in ["./-", "'a b'", "$(printf '\\377')", &"n".repeat(255)] {
        scratch.succeeds(&format!("{DECRYPT} -o {name} && cmp {name} plain"));
    }
}
