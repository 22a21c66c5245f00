//! `--offset` and `--length`.

use std::fs::File;
use std::io::Seek;

use crate::common::assert_same;
use crate::harness::{
    BATCH, CHUNK, MISUSE, REJECTED, Scratch, assert_ran_on_gpu, assert_says, start_of,
};

const LEN: usize = 5 * CHUNK + 100;

/// Decrypts a range from the file and from a pipe, and returns what the first run said.
#[track_caller]
fn check(scratch: &Scratch, file: &str, offset: usize, length: Option<usize>) -> String {
    let plain = scratch.read("plain");
    let expected = &plain[offset..][..length.unwrap_or(usize::MAX).min(plain.len() - offset)];
    let length = length.map_or(String::new(), |length| format!("--length {length}"));
    let decrypt = format!("vc4crypt decrypt -k 128.key --offset {offset} {length} > part");
    let [said, _] = [
        format!("{decrypt} {file}"),
        format!("cat {file} | {decrypt}"),
    ]
    .map(|script| {
        let said = scratch.succeeds(&script);
        assert_same(&scratch.read("part"), expected, script);
        said
    });
    said
}

#[test]
fn ranges_around_the_edges_of_chunks() {
    for len in [LEN, 4 * CHUNK] {
        let scratch = Scratch::with_file(len);
        for offset in [0, 1, CHUNK - 1, CHUNK, 3 * CHUNK + 7, len - 1, len] {
            for length in [0, 1, CHUNK, CHUNK + 1, usize::MAX] {
                let said = check(&scratch, "sealed", offset, Some(length));
                assert_eq!(
                    said.contains("past the end"),
                    length > len - offset,
                    "{said}"
                );
            }
            assert!(!check(&scratch, "sealed", offset, None).contains("warning"));
        }
    }
}

#[test]
fn a_range_spans_batches() {
    let scratch = Scratch::with_file(BATCH + 4 * CHUNK);
    check(&scratch, "sealed", CHUNK + 3, Some(BATCH + CHUNK));
    check(&scratch, "sealed", BATCH + CHUNK + 3, Some(9));
}

#[test]
fn a_range_follows_any_header() {
    let scratch = Scratch::new();
    for file in [
        "recipients-v1.enc -i alice.key",
        "passphrase-v1.enc --passphrase-file passphrase.txt",
    ] {
        scratch.succeeds(&format!("vc4crypt decrypt {file} --offset 16888 > part"));
        assert_eq!(scratch.read("part"), b"3600\n");
    }
}

#[test]
fn only_the_chunks_of_the_range_are_read_and_checked() {
    let scratch = Scratch::with_file(LEN);
    scratch.spoil([0, 1, 4, 5]);
    check(&scratch, "bad", 2 * CHUNK, Some(2 * CHUNK));

    // The program shares this file's position.
    let mut input = File::open(scratch.path("bad")).unwrap();
    let script = "vc4crypt decrypt -k 128.key --offset 40000 --length 5 --device emulator";
    let mut command = scratch.command(&[], script);
    let outcome = command.stdin(input.try_clone().unwrap()).output().unwrap();
    assert_eq!(outcome.stdout, scratch.read("plain")[40_000..40_005]);
    assert_eq!(input.stream_position().unwrap(), start_of(3) as u64);
    let said = String::from_utf8(outcome.stderr).unwrap();
    assert_ran_on_gpu(&said.replacen(" 5 ", &format!(" {CHUNK} "), 1), CHUNK);
}

/// Reading this file's hole would take many minutes.
#[test]
fn a_file_is_not_read_up_to_the_offset() {
    let scratch = Scratch::with_file(100);
    let chunk = 1 << 26;
    let file = File::options().write(true).open(scratch.path("sealed"));
    file.unwrap().set_len(start_of(chunk + 2) as u64).unwrap();
    let said = scratch.exits(
        REJECTED,
        &format!(
            "ulimit -t 60; vc4crypt decrypt sealed -k 128.key --offset {}",
            chunk * CHUNK
        ),
    );
    assert_says(&said, &format!("at chunk {chunk}"));
}

#[test]
fn damage_in_the_range_is_refused() {
    let scratch = Scratch::with_file(LEN);
    scratch.spoil([2]);
    let script = format!(
        "vc4crypt decrypt bad -k 128.key --offset {} --length 2",
        2 * CHUNK - 1
    );
    let said = scratch.fails(REJECTED, &format!("{script} -o out"), "chunk 2");
    assert!(!said.contains("the first"), "{said}");
    scratch.exits(REJECTED, &format!("{script} > part"));
    assert_eq!(scratch.read("part"), [scratch.read("plain")[2 * CHUNK - 1]]);
}

#[test]
fn only_the_final_chunk_proves_that_an_offset_is_past_the_end() {
    let scratch = Scratch::with_file(LEN);
    scratch.write("cut", &scratch.read("sealed")[..start_of(5)]);
    scratch.write("torn", &scratch.read("sealed")[..start_of(5) - 9]);
    for offset in [LEN + 1, 9 * CHUNK, usize::MAX] {
        let decrypt = format!("vc4crypt decrypt -k 128.key -o out --offset {offset}");
        for (file, code, reason) in [
            ("sealed", MISUSE, "the contents have 82,020 bytes"),
            ("cut", REJECTED, "cut short"),
            ("torn", REJECTED, "cut short"),
        ] {
            scratch.fails(code, &format!("{decrypt} {file}"), reason);
            scratch.fails(code, &format!("cat {file} | {decrypt}"), reason);
        }
    }
}
