//! Bits that flip on the GPU during encryption, with and without `--verify`.

use std::collections::HashSet;
use std::fs;

use clap::Parser;
use tempfile::TempDir;
use vc4_emu::{BitFlip, Fault, FlipTarget};

use super::common::{board_and_device, random_bytes};
use crate::args::{Args, Command};
use crate::commands;

/// The second launch for a file of this length encrypts and hashes it, in about 4500 slots.
const LEN: usize = 2100;

#[derive(Debug, PartialEq, Eq, Hash)]
enum Outcome {
    Intact,
    /// The file decrypts without complaint, to other contents.
    Altered,
    Undecryptable,
    CaughtByVerify,
    /// The flip hit an address or a count.
    DeviceFailed,
}

fn outcomes_of_flips(options: &[&str]) -> HashSet<Outcome> {
    let folder = TempDir::new().unwrap();
    let path = |name| format!("{}/{name}", folder.path().display());
    let (key, plain, sealed, back) = (path("key"), path("plain"), path("sealed"), path("back"));
    fs::write(&key, "00".repeat(16)).unwrap();
    fs::write(&plain, random_bytes(1, LEN)).unwrap();
    let common = ["vc4crypt", "-qf", "--device=cpu"];
    let parse = |words: &[&str]| Args::parse_from([&common, words, &["-k", &key]].concat());
    let encryption = parse(&[&["encrypt", &plain, "-o", &sealed], options].concat());
    let decryption = parse(&["decrypt", &sealed, "-o", &back]);
    let (Command::Encrypt(to_seal), Command::Decrypt(to_open)) =
        (&encryption.command, &decryption.command)
    else {
        unreachable!()
    };

    let mut gpu = None;
    let outcome_of = |round: usize| {
        let (board, device) = gpu.get_or_insert_with(board_and_device);
        // A flip in a count would otherwise keep the emulator busy for long.
        board.with_gpu(|gpu| gpu.set_config(gpu.config().slot_budget(100_000)));
        let target = FlipTarget::RegfileA {
            program: 0,
            index: round % 32,
            element: round % 16,
        };
        board.inject_after(
            1,
            Fault::BitFlip(BitFlip {
                slot: 70 * round as u64,
                target,
                bit: 5,
            }),
        );
        let encrypted = commands::encrypt(&encryption, to_seal, |_| Ok(device.clone()));
        assert_eq!(board.clear_faults(), 0, "no launch met the flip");
        assert_eq!(fs::exists(&sealed).unwrap(), encrypted.is_ok());

        if let Err(failure) = encrypted {
            if failure
                .to_string()
                .starts_with("verification failed: chunk 0")
            {
                return Outcome::CaughtByVerify;
            }
            gpu = None;
            return Outcome::DeviceFailed;
        }
        let decrypted = commands::decrypt(&decryption, to_open);
        fs::remove_file(&sealed).unwrap();
        match decrypted {
            Err(_) => Outcome::Undecryptable,
            Ok(()) if fs::read(&back).unwrap() == fs::read(&plain).unwrap() => Outcome::Intact,
            Ok(()) => Outcome::Altered,
        }
    };
    (0..64).map(outcome_of).collect()
}

#[test]
fn flips_that_spoil_a_file_are_caught_by_verify() {
    let spoilt = HashSet::from([Outcome::Altered, Outcome::Undecryptable]);
    let unverified = outcomes_of_flips(&[]);
    assert!(unverified.is_superset(&spoilt), "{unverified:?}");

    let verified = outcomes_of_flips(&["--verify"]);
    assert!(verified.is_disjoint(&spoilt), "{verified:?}");
    let expected = HashSet::from([Outcome::Intact, Outcome::CaughtByVerify]);
    assert!(verified.is_superset(&expected), "{verified:?}");
}
