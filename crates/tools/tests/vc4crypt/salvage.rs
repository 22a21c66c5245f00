//! `--salvage`: all that is authentic, zeros for the rest, and a list.

use crate::common::assert_same;
use crate::harness::{BATCH, CHUNK, REJECTED, Scratch, assert_ran_on_gpu, assert_says, start_of};

const SALVAGE: &str = "vc4crypt decrypt bad -k 128.key --salvage";

/// Expects `len` bytes in a file and in a pipe, of which those from and to the `lost` ones are zeros.
#[track_caller]
fn check(scratch: &Scratch, options: &str, len: usize, lost: &[(usize, usize)]) -> String {
    let mut expected = scratch.read("plain");
    expected.resize(len, 0);
    let mut list = Vec::new();
    for &(first, last) in lost {
        expected[first..=last].fill(0);
        list.push(format!("lost: bytes {first} to {last}"));
    }
    let [said, _] = ["-f -o out", "-q > out"].map(|output| {
        let said = scratch.exits(REJECTED, &format!("{SALVAGE} {options} {output}"));
        assert_same(&scratch.read("out"), &expected, output);
        assert_eq!(
            Vec::from_iter(said.lines().filter(|line| line.starts_with("lost"))),
            list
        );
        said
    });
    said
}

#[test]
fn damaged_chunks_become_zeros_on_the_gpu() {
    let len = 5 * CHUNK + 100;
    let scratch = Scratch::with_file(len);
    let said = scratch.succeeds(&format!(
        "cp sealed bad; {SALVAGE} --device emulator -o whole"
    ));
    assert_ran_on_gpu(&said, len);
    scratch.succeeds("cmp whole plain");

    scratch.spoil([0, 2, 3]);
    let lost = [(0, CHUNK - 1), (2 * CHUNK, 4 * CHUNK - 1)];
    let said = check(&scratch, "--device emulator", len, &lost);
    assert_says(&said, "zeros stand for 49,152 bytes");
    assert!(!said.contains("cut short"), "{said}");
}

#[test]
fn a_loss_across_batches_is_one_range() {
    let (len, edge) = (BATCH + 2 * CHUNK + 1, BATCH / CHUNK);
    let scratch = Scratch::with_file(len);
    scratch.spoil([edge - 1, edge]);
    check(&scratch, "", len, &[(BATCH - CHUNK, BATCH + CHUNK - 1)]);
}

#[test]
fn a_bad_or_missing_end_is_told() {
    let scratch = Scratch::with_file(2 * CHUNK + 100);
    let (sealed, whole) = (scratch.read("sealed"), 2 * CHUNK);
    scratch.spoil([2]);
    assert_says(
        &check(&scratch, "", whole + 100, &[(whole, whole + 99)]),
        "may be cut short",
    );
    scratch.write("bad", &sealed[..start_of(2) + 50]);
    assert_says(
        &check(&scratch, "", whole + 34, &[(whole, whole + 33)]),
        "may be cut short",
    );
    scratch.write("bad", &sealed[..start_of(2) + 16]);
    assert_says(&check(&scratch, "", whole, &[]), "may be cut short");
    scratch.write("bad", &sealed[..start_of(2)]);
    assert_says(
        &check(&scratch, "", whole, &[]),
        "from byte 32768 on is missing",
    );
}

#[test]
fn a_range_lists_its_own_losses_by_their_place_in_the_file() {
    let scratch = Scratch::with_file(4 * CHUNK);
    scratch.spoil([0, 1, 3]);
    let script = format!("{SALVAGE} --offset {} --length 15 -o out", 2 * CHUNK - 5);
    let said = scratch.exits(REJECTED, &script);
    assert!(
        said.starts_with("lost: bytes 32763 to 32767\nerror"),
        "{said}"
    );
    let kept = &scratch.read("plain")[2 * CHUNK..][..10];
    assert_eq!(scratch.read("out"), [&[0; 5], kept].concat());
}

#[test]
fn a_wrong_key_salvages_nothing() {
    let script = "vc4crypt decrypt 128.enc -k 256.key --salvage -f -o passphrase.txt";
    Scratch::new().fails(REJECTED, script, "wrong key");
}
