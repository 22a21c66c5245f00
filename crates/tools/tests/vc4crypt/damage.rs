//! Wrong secrets and damaged files: the cause is named, and nothing unverified comes out.

use crate::common::assert_same;
use crate::harness::{
    BATCH, CHUNK, MISUSE, PREAMBLE, REJECTED, SEALED, Scratch, assert_says, start_of,
};

const LEN: usize = 4 * CHUNK + 100;
const DECRYPT: &str = "vc4crypt decrypt bad -k 128.key";
const WITH_PASSPHRASE: &str = "vc4crypt decrypt bad -o out --passphrase-file passphrase.txt";

/// Damages `sealed`. No file may appear, and a pipe gets exactly the `intact` chunks.
#[track_caller]
fn check(scratch: &Scratch, damage: impl FnOnce(&mut Vec<u8>), intact: usize, reason: &str) {
    let mut file = scratch.read("sealed");
    damage(&mut file);
    scratch.write("bad", file);
    scratch.fails(REJECTED, &format!("{DECRYPT} -o out"), reason);

    let said = scratch.exits(REJECTED, &format!("{DECRYPT} > part"));
    assert_same(
        &scratch.read("part"),
        &scratch.read("plain")[..intact * CHUNK],
        reason,
    );
    assert_eq!(
        said.contains("standard output is incomplete"),
        intact > 0,
        "{said}"
    );
}

#[test]
fn flipped_bits() {
    let scratch = Scratch::with_file(LEN);
    for (offset, intact, reason) in [
        (0, 0, "first 56 bytes are damaged"),
        (PREAMBLE - 1, 0, "first 56 bytes are damaged"),
        (start_of(0), 0, "chunk 0 was altered"),
        (start_of(3) - 1, 2, "chunk 2 was altered"),
        (start_of(4) + 115, 4, "altered in chunk 4, its last"),
    ] {
        check(&scratch, |file| file[offset] ^= 4, intact, reason);
    }
}

#[test]
fn cuts() {
    let scratch = Scratch::with_file(LEN);
    for (len, intact) in [
        (0, 0),
        (PREAMBLE - 1, 0),
        (PREAMBLE, 0),
        (start_of(2), 2),
        (start_of(2) + 15, 2),
        (start_of(2) + 16, 2),
        (start_of(3) - 1, 2),
        (start_of(4) + 115, 4),
    ] {
        check(&scratch, |file| file.truncate(len), intact, "cut short");
    }
}

#[test]
fn extensions() {
    let scratch = Scratch::with_file(LEN);
    check(
        &scratch,
        |file| file.push(b'\n'),
        4,
        "1 extra byte after its end",
    );
    check(&scratch, |file| file.extend([0; 32]), 4, "32 extra bytes");
    check(&scratch, |file| file.extend([0; 1000]), 4, "extended");
    check(&scratch, |file| file.extend_from_within(..), 4, "extended");

    let scratch = Scratch::with_file(CHUNK - 1);
    check(&scratch, |file| file.push(0), 0, "1 extra byte");
}

#[test]
fn chunks_out_of_place() {
    let scratch = Scratch::with_file(LEN);
    let (one, two, three) = (start_of(1), start_of(2), start_of(3));
    let swap = |file: &mut Vec<u8>| file[one..three].rotate_left(SEALED);
    check(
        &scratch,
        swap,
        1,
        "reordered, dropped or repeated: chunk 2 stands where chunk 1",
    );
    let remove = |file: &mut Vec<u8>| drop(file.drain(two..start_of(4)));
    check(&scratch, remove, 2, "chunk 4 stands where chunk 2");
    let repeat = |file: &mut Vec<u8>| file.copy_within(one..two, two);
    check(&scratch, repeat, 2, "chunk 1 stands where chunk 2");
}

#[test]
fn damage_at_the_edge_of_a_batch() {
    let (scratch, chunks) = (Scratch::with_file(BATCH), BATCH / CHUNK);
    check(
        &scratch,
        |file| file.truncate(start_of(chunks)),
        chunks,
        "final chunk is missing",
    );
    check(
        &scratch,
        |file| file[start_of(chunks)] ^= 1,
        chunks,
        "chunk 256, its last",
    );
}

#[test]
fn the_gpu_rejects_damage_too() {
    let scratch = Scratch::with_file(CHUNK + 5);
    let mut file = scratch.read("sealed");
    file[start_of(0) + 77] ^= 0x80;
    scratch.write("bad", file);
    let script = format!("{DECRYPT} -o plain --force --device emulator");
    scratch.fails(REJECTED, &script, "chunk 0 was altered");
}

#[test]
fn wrong_secrets() {
    let scratch = Scratch::new();
    scratch.succeeds("vc4crypt keygen -o other; echo Salted__12345678 > foreign");
    for (arguments, reason) in [
        ("128.enc -k other", "wrong key"),
        ("128.enc -k 256.key", "wrong key"),
        (
            "passphrase-v1-cheap.enc --passphrase-file other",
            "wrong passphrase",
        ),
        (
            "passphrase-v1.enc -k 128.key",
            "encrypted with a passphrase, not a key file",
        ),
        (
            "128.enc --passphrase-file passphrase.txt",
            "name that with --key-file",
        ),
        ("foreign -k 128.key", "openssl enc"),
        ("foreign", "openssl enc"),
    ] {
        scratch.fails(
            REJECTED,
            &format!("vc4crypt decrypt -o out {arguments}"),
            reason,
        );
    }
    scratch.fails(
        MISUSE,
        "vc4crypt decrypt 128.enc",
        "name that with --key-file",
    );
}

#[test]
fn every_byte_of_a_passphrase_file_counts() {
    let scratch = Scratch::new();
    let file = scratch.read("passphrase-v1-cheap.enc");
    for offset in 0..file.len() {
        let mut flipped = file.clone();
        flipped[offset] ^= 1;
        scratch.write("bad", flipped);
        scratch.fails(REJECTED, WITH_PASSPHRASE, "damaged");
        scratch.write("bad", &file[..offset]);
        scratch.fails(REJECTED, WITH_PASSPHRASE, "cut short");
    }
}

#[test]
fn greedy_costs_are_refused_before_the_prompt() {
    let scratch = Scratch::new();
    for (offset, value, reason) in [
        (8, 2, "needs a newer vc4crypt"),
        (
            12,
            u32::MAX,
            "4294967295 KiB, outside the limits of 128 to 262144",
        ),
        (16, 11, "11 passes"),
        (20, 0, "0 lanes"),
    ] {
        let mut file = scratch.read("passphrase-v1.enc");
        file[offset..][..4].copy_from_slice(&value.to_be_bytes());
        scratch.write("bad", file);
        assert_says(&scratch.exits(REJECTED, "vc4crypt decrypt bad"), reason);
    }
}
