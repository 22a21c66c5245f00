//! One message to a call.

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use proptest::prelude::*;
use vc4_crypto::aead::inout::InOutBuf;
use vc4_crypto::aead::{Aead, AeadInOut, KeyInit, Payload};
use vc4_crypto::cipher::BlockCipherEncrypt;
use vc4_crypto::cipher::consts::{U12, U16, U17};
use vc4_crypto::{ModeError, Vc4Aes128, Vc4AesGcm};

use crate::case::*;
use crate::support::*;

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_message_matches_aes_gcm(
        key_len in prop::sample::select(&KEY_LENS[..]),
        nonce_len in prop::sample::select(&NONCE_LENS[..]),
        associated_len in awkward_len(),
        len in awkward_len(),
        offset in 0..16usize,
        seed: u64,
    ) {
        let (device, key) = (strict(), random_bytes(!seed, key_len));
        let case = Case::with_key(&key, (nonce_len, associated_len, len), seed);
        with_key_size!(key_len, |K, Aes| case.check(&cipher_with::<K>(&device, &key), offset));
        let stats = device.stats();
        assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (2 * len as u64, 0));
    }
}

#[test]
fn tables_grow_with_the_messages_and_are_then_reused() {
    let device = strict();
    let gcm = cipher(&device);
    for len in [
        0, 17, 480, 481, 1520, 16_880, 16_881, 18_400, 18_401, 36_832, 36_833, 540_657, 1,
    ] {
        Case::new((12, 0, len), 1).check(&gcm, 0);
    }
    let before = device.stats().launches;
    check_encryption(&gcm.clone(), &[Case::new((12, 0, 16_384), 2)]);
    assert_eq!(device.stats().launches - before, 1);
}

#[test]
fn a_message_may_be_longer_than_a_stage_in_any_part() {
    for shape in [
        (12, 21, LONG),
        (17, 0, LONG / 2),
        (12, LONG, 5),
        (12, LONG / 2, 0),
    ] {
        let device = strict();
        Case::new(shape, 3).check(&cipher(&device), 1);
        let stats = device.stats();
        assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (2 * shape.2 as u64, 0));
    }
}

#[test]
fn a_long_forgery_keeps_all_its_ciphertext() {
    let mut case = Case::new((12, 0, LONG), 4);
    case.ciphertext[LONG - 1] ^= 1;
    let (result, buffer) = decrypt_all(&cipher(&strict()), &[case.clone()]).remove(0);
    assert_eq!(result, Err(FORGED));
    assert_same(&buffer, &case.ciphertext, "forgery");
}

/// The 16-byte nonce that gives this J0 under [`KEY`]: J0 = (nonce H + length) H.
pub(crate) fn nonce_for(pre_counter: u128) -> Vec<u8> {
    let multiply = |a: u128, b: u128| {
        let mut hash = GHash::new(&a.to_be_bytes().into());
        hash.update_padded(&b.to_be_bytes());
        u128::from_be_bytes(hash.finalize().into())
    };
    let mut hash_key = [0; 16].into();
    aes::Aes128::new(&KEY.into()).encrypt_block(&mut hash_key);
    let hash_key = u128::from_be_bytes(hash_key.into());
    // H^(2^128 - 2).
    let inverse = (0..127).fold(1 << 127, |power, _| {
        let next = multiply(power, hash_key);
        multiply(next, next)
    });
    let nonce = multiply(multiply(pre_counter, inverse) ^ 128, inverse);
    assert_eq!(
        multiply(multiply(nonce, hash_key) ^ 128, hash_key),
        pre_counter
    );
    nonce.to_be_bytes().to_vec()
}

#[test]
fn the_counter_wraps_in_its_low_32_bits() {
    let gcm = cipher(&strict());
    for blocks_before_wrap in [0, 1, 2, 7, 200] {
        let nonce = nonce_for(u128::MAX - blocks_before_wrap);
        Case::of(&KEY, nonce, Vec::new(), random_bytes(5, 5000)).check(&gcm, 0);
    }
}

#[test]
fn the_traits_match_aes_gcm_with_other_nonce_and_tag_sizes() {
    let device = strict();
    let ours =
        Vc4AesGcm::<U16, U17, U12>::from(Vc4Aes128::with_device(&device, &KEY.into()).unwrap());
    let theirs = aes_gcm::AesGcm::<aes::Aes128, U17, U12>::new(&KEY.into());
    let (nonce, plaintext, aad) = ([9; 17].into(), random_bytes(6, 333), b"header");
    let payload = |msg| Payload { msg, aad };

    let sealed = ours.encrypt(&nonce, payload(&plaintext)).unwrap();
    assert_eq!(sealed, theirs.encrypt(&nonce, payload(&plaintext)).unwrap());
    assert_eq!(ours.decrypt(&nonce, payload(&sealed)).unwrap(), plaintext);
    assert!(ours.decrypt(&nonce, payload(&sealed[..11])).is_err());

    let (ciphertext, tag) = sealed.split_at(333);
    let mut output = [0; 333];
    let mut open = |tag: &[u8]| {
        let buffers = InOutBuf::new(ciphertext, &mut output).unwrap();
        let result = ours.decrypt_inout_detached(&nonce, aad, buffers, tag.try_into().unwrap());
        (result.is_ok(), output.to_vec())
    };
    assert_eq!(open(&[0; 12]), (false, ciphertext.to_vec()));
    assert_eq!(open(tag), (true, plaintext.clone()));
    assert_all_on_gpu(&device, 4 * 333);
}

#[test]
fn bad_input_is_named_and_left_untouched() {
    let device = strict();
    let (gcm, case) = (cipher(&device), Case::new((12, 0, 40), 7));
    let mut buffer = case.ciphertext.clone();
    let empty_nonce = Err(ModeError::EmptyNonce.into());
    assert_eq!(
        gcm.try_encrypt(&[], &[], &mut buffer).map(drop),
        empty_nonce
    );
    assert_eq!(
        gcm.try_decrypt(&[], &[], &mut buffer, &case.tag),
        empty_nonce
    );
    // The start of the right tag must not pass for it.
    for len in [0, 4, 12, 15, 17] {
        let tag = &case.tag.repeat(2)[..len];
        let result = gcm.try_decrypt(&case.nonce, &[], &mut buffer, tag);
        assert_eq!(result, Err(ModeError::TagLength { len }.into()));
    }
    assert_eq!(buffer, case.ciphertext);
    assert_eq!(device.stats().launches, 0);
}

#[test]
fn threads_can_share_a_new_key() {
    let gcm = &cipher(&strict());
    std::thread::scope(|scope| {
        for len in [10, 300, 3000, 9000] {
            scope.spawn(move || Case::new((12, 3, len), 8).check(gcm, 0));
        }
    });
}
