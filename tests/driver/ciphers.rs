//! The ciphers on top of the driver. CI runs these on each ARM processor too.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sha2::Sha256;
use vc4_crypto::cipher::{Array, BlockCipherEncrypt, KeyInit};
use vc4_crypto::rsa::PrivateKey;
use vc4_crypto::rsa::pkcs8::DecodePrivateKey;
use vc4_crypto::{Device, Error, Pkcs1v15, Result, Vc4Aes128, Vc4Rsa, v3d};
use vc4_emu::{Fault, Setup};

use crate::fork::in_forked_child;
use crate::{PATHS, assert_untouched, pi3};

/// Encrypts 64 KiB. It comes out right, or the call fails and leaves it as it was.
fn encrypt(device: &Device, key: u8) -> Result<()> {
    let key = Array([key; 16]);
    let mut blocks: Vec<_> = (0..4096u128).map(|i| Array(i.to_le_bytes())).collect();
    let mut expected = blocks.clone();
    let outcome = Vc4Aes128::with_device(device, &key)?.try_encrypt_blocks(&mut blocks);
    if outcome.is_ok() {
        aes::Aes128::new(&key).encrypt_blocks(&mut expected);
    }
    assert!(blocks == expected);
    outcome
}

/// FIPS 197, appendix C.1.
#[test]
fn aes_gives_the_known_answer_on_every_path() {
    for setup in PATHS {
        let board = pi3(setup);
        let device = Device::emulated_on(&board).unwrap();
        let cipher = Vc4Aes128::with_device(&device, &Array::from_fn(|i| i as u8)).unwrap();
        let mut block = Array::from_fn(|i| 0x11 * i as u8);
        cipher.encrypt_block(&mut block);
        assert_eq!(hex::encode(block), "69c4e0d86a7b0430d8cdb78070b4c55a");
        assert_eq!(board.take_jobs().len(), 1);
        drop((cipher, device));
        assert_untouched(&board);
    }
}

/// From `printf abc | openssl dgst -sha256 -sign tests/rsa/keys/1024.pem`.
#[test]
fn rsa_gives_the_known_answer_without_root() {
    const SIGNATURE: &str = "\
        2f4964f04a33c28b996bb66c1dbbcf6682c5c02394776296448c09baf4890490\
        c7bc63c5550913cb4885cc2abc136e6aa493f583cb18ad63275def1a8d1ae2ad\
        beaa36489508114305668b0d07bfd7585e7bad2686cf098412dae76af37e6829\
        8c905a2fad5f1684e45281843c01658398d1a32f3e8c5dcb150c79911b3f343c";
    let board = pi3(Setup::RootFree);
    let key = PrivateKey::from_pkcs8_pem(include_str!("../rsa/keys/1024.pem")).unwrap();
    let key = Vc4Rsa::with_device(&Device::emulated_on(&board).unwrap(), key).unwrap();
    let signatures = key.sign_batch(&Pkcs1v15::new::<Sha256>(), &[b"abc"]);
    assert_eq!(signatures, [Ok(hex::decode(SIGNATURE).unwrap())]);
    assert!(!board.take_jobs().is_empty());
    drop(key);
    assert_untouched(&board);
}

#[test]
fn no_fault_gives_wrong_ciphertext() {
    let faults = [
        (Fault::Hang, false),
        (Fault::Late, false),
        (Fault::EarlyCompletion, true),
        (Fault::StaleUniforms, false),
        (Fault::PowerLossDuringJob, false),
    ];
    for setup in PATHS {
        for (fault, is_survived) in faults.clone() {
            let board = pi3(setup);
            let device = Device::emulated_on(&board).unwrap();
            encrypt(&device, 1).unwrap();
            board.inject(fault.clone());
            assert_eq!(
                encrypt(&device, 2).is_ok(),
                is_survived,
                "{setup:?} {fault:?}"
            );
            assert_eq!(encrypt(&device, 3).is_ok(), is_survived);
        }
    }
}

/// A long job pushes its first uniforms out of the caches, but not its round keys.
#[test]
fn stale_caches_are_noticed_after_a_job_of_any_length() {
    for blocks in [1, 200, 1536, 20_000] {
        let board = pi3(Setup::Stock);
        let device = Device::emulated_on(&board).unwrap();
        let encrypt = |key| {
            let cipher = Vc4Aes128::with_device(&device, &Array([key; 16]))?;
            cipher.try_encrypt_blocks(&mut vec![Array([key; 16]); blocks])
        };
        encrypt(1).unwrap();
        board.inject(Fault::StaleUniforms);
        assert_eq!(encrypt(2), Err(v3d::Error::Unconfirmed.into()), "{blocks}");
    }
}

#[test]
fn a_panic_inside_a_launch_leaves_no_secret_and_a_working_device() {
    for setup in PATHS {
        let board = pi3(setup);
        let device = Device::emulated_on(&board).unwrap();
        board.inject(Fault::Panic);
        assert!(catch_unwind(AssertUnwindSafe(|| encrypt(&device, 1))).is_err());
        assert_eq!(board.residue(), [""; 0]);
        encrypt(&device, 2).unwrap();
    }
}

#[test]
fn a_key_that_a_kill_leaves_behind_is_wiped_by_the_next_start() {
    let board = pi3(Setup::Stock);
    board.inject(Fault::Kill);
    assert!(encrypt(&Device::emulated_on(&board).unwrap(), 1).is_err());
    assert!(!board.residue().is_empty());
    Device::emulated_on(&board).unwrap();
    assert_untouched(&board);
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn after_a_fault_the_cpu_works_and_the_reason_is_kept() {
    let board = pi3(Setup::Stock);
    let device = Device::emulated_on(&board).unwrap().with_cpu_fallback();
    encrypt(&device, 1).unwrap();
    assert_eq!(device.cpu_reason(), None);
    board.inject(Fault::Hang);
    encrypt(&device, 2).unwrap();
    encrypt(&device, 3).unwrap();
    assert!(matches!(
        device.cpu_reason(),
        Some(Error::Gpu(v3d::Error::Timeout(_)))
    ));
    let stats = device.stats();
    assert_eq!(
        (stats.launches, stats.gpu_bytes, stats.cpu_bytes),
        (1, 1 << 16, 2 << 16)
    );
}

#[test]
fn a_forked_child_gets_an_error_or_the_cpu() {
    let device = Device::emulated().unwrap();
    in_forked_child(|| {
        let forked = Error::from(v3d::Error::Forked);
        assert_eq!(encrypt(&device, 1).as_ref(), Err(&forked));
        #[cfg(feature = "cpu-fallback")]
        {
            let lenient = device.with_cpu_fallback();
            encrypt(&lenient, 1).unwrap();
            assert_eq!(lenient.cpu_reason(), Some(forked));
        }
    });
    encrypt(&device, 1).unwrap();
}
