//! Round trips, and the stored files that every version must open. Never regenerate those.

use crate::common::random_bytes;
use crate::harness::{BATCH, CHUNK, PREAMBLE, Scratch, assert_ran_on_gpu};

#[test]
fn stored_files_open_on_the_gpu() {
    let scratch = Scratch::new();
    let numbers: String = (1..=3600).map(|n| format!("{n}\n")).collect();
    for (arguments, contents) in [
        ("128.enc --key-file 128.key", &*numbers),
        ("256.enc --key-file 256.key", &numbers),
        (
            "passphrase-v1.enc --passphrase-file passphrase.txt",
            &numbers,
        ),
        ("recipients-v1.enc --identity alice.key", &numbers),
        ("recipients-v1.enc --identity bob.key", &numbers),
        // Python's `cryptography` made this one, with other costs.
        (
            "passphrase-v1-cheap.enc --passphrase-file passphrase.txt",
            "hello\n",
        ),
    ] {
        let said = scratch.succeeds(&format!(
            "vc4crypt decrypt {arguments} --device emulator > out"
        ));
        assert_ran_on_gpu(&said, contents.len());
        assert_eq!(scratch.read("out"), contents.as_bytes());
    }
}

#[test]
fn lengths_around_a_batch_survive_pipes() {
    let scratch = Scratch::new();
    for len in [0, BATCH - 1, BATCH, BATCH + 1] {
        scratch.write("plain", random_bytes(1, len));
        scratch.succeeds(
            "dd if=plain bs=5000 | vc4crypt encrypt -k 128.key | tee sealed \
             | vc4crypt decrypt - -o - -k 128.key > back && cmp plain back",
        );
        assert_eq!(
            scratch.read("sealed").len(),
            PREAMBLE + len + 16 * (len / CHUNK + 1)
        );
    }
}

#[test]
fn many_chunks_share_a_launch() {
    let (scratch, chunks) = (Scratch::new(), 100);
    scratch.write("plain", random_bytes(2, chunks * CHUNK));
    for arguments in ["encrypt plain -o sealed", "decrypt sealed -o back"] {
        let said = scratch.succeeds(&format!(
            "vc4crypt {arguments} -k 128.key --device emulator"
        ));
        let launches = assert_ran_on_gpu(&said, chunks * CHUNK);
        assert!(launches < chunks / 3, "{said}");
    }
    scratch.succeeds("cmp plain back");
}

#[test]
fn every_file_gets_fresh_salts() {
    let scratch = Scratch::new();
    let twice = |secret: &str| {
        ["a", "b"].map(|name| {
            scratch.succeeds(&format!("vc4crypt encrypt {secret} > {name}"));
            scratch.read(name)
        })
    };
    let [a, b] = twice("-k 128.key");
    assert_ne!(a[..24], b[..24]);

    let [a, b] = twice("--passphrase-file passphrase.txt");
    assert_eq!(
        a[..24],
        *b"vc4crypt\0\0\0\x01\0\x01\0\0\0\0\0\x03\0\0\0\x04"
    );
    assert_ne!(a[24..40], b[24..40]);
    assert_ne!(a[40..64], b[40..64]);
}

#[test]
fn keygen_makes_new_keys_of_both_sizes() {
    let scratch = Scratch::new();
    scratch.succeeds("vc4crypt keygen -o a && vc4crypt keygen -o b");
    scratch.succeeds("vc4crypt keygen --bits 256 -o c");
    assert_ne!(scratch.read("a"), scratch.read("b"));
    for (name, len) in [("a", 16), ("c", 32)] {
        let line = scratch.read(name);
        assert_eq!(
            hex::decode(line.strip_suffix(b"\n").unwrap())
                .unwrap()
                .len(),
            len
        );
    }
}

#[test]
fn verification_passes_good_work_and_says_so() {
    let scratch = Scratch::new();
    for (key, len) in [
        ("128.key", 0),
        ("128.key", 2 * CHUNK),
        ("256.key", 2 * CHUNK + 7),
    ] {
        scratch.write("plain", random_bytes(4, len));
        let said = scratch.succeeds(&format!(
            "vc4crypt encrypt plain -k {key} --verify --device emulator > sealed"
        ));
        assert!(said.starts_with("encrypted and verified"), "{said}");
        assert_ran_on_gpu(&said, len);
        scratch.succeeds(&format!(
            "vc4crypt decrypt sealed -k {key} > back && cmp plain back"
        ));
    }
}
