//! Dropping a cipher leaves no key or keystream in freed memory.

use vc4_crypto::cipher::consts::U32;
use vc4_crypto::cipher::{BlockCipherEncrypt, KeyInit, StreamCipher};
use vc4_crypto::{Vc4Aes256CbcDec, Vc4Aes256Ctr, Vc4Aes256Gcm};

use crate::freed::dropping_leaves;
use crate::operation::Secrets;
use crate::support::{devices, strict};

/// A key of equal bytes looks the same however a schedule orders them.
const KEY_BYTE: u8 = 0xc7;

#[test]
fn the_search_finds_what_is_not_wiped() {
    let unwiped = std::hint::black_box(vec![KEY_BYTE; 32]);
    assert!(dropping_leaves(unwiped, [KEY_BYTE; 16]));
}

#[test]
fn keys_are_wiped() {
    let mut secrets = Secrets::new(32, 1);
    secrets.key.fill(KEY_BYTE);
    for device in devices() {
        let cbc: Vc4Aes256CbcDec = secrets.mode(&device);
        let ciphers = (
            secrets.aes::<U32>(&device),
            secrets.xts::<U32>(&device),
            cbc,
        );
        assert!(!dropping_leaves(ciphers, [KEY_BYTE; 16]));
    }
}

#[test]
fn stored_keystream_is_wiped() {
    let device = strict();
    let mut ctr: Vc4Aes256Ctr = Secrets::new(32, 2).mode(&device);
    let mut keystream = [[0; 16]; 2];
    ctr.write_keystream(&mut keystream[0]);
    ctr.write_keystream(&mut keystream[1]);
    assert_eq!(device.stats().launches, 1);
    assert!(!dropping_leaves(ctr, keystream[1]));
}

#[test]
fn the_hash_key_of_gcm_and_its_powers_are_wiped() {
    let secrets = Secrets::new(32, 3);
    let mut hash_key = [0; 16];
    let reference = aes::Aes256::new_from_slice(&secrets.key).unwrap();
    reference.encrypt_block((&mut hash_key).into());
    // The tables hold it divided by x.
    let number = u128::from_be_bytes(hash_key);
    let first_power = ((number << 1) ^ ((number >> 127) * (0xc2 << 120 | 1))).to_be_bytes();
    for secret in [hash_key, first_power] {
        let device = strict();
        let gcm = Vc4Aes256Gcm::from(secrets.aes(&device));
        gcm.try_encrypt(&[0; 12], &[], &mut [0; 100]).unwrap();
        assert!(!dropping_leaves(gcm, secret));
    }
}
