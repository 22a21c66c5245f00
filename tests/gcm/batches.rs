//! Many messages to a call.

use proptest::prelude::*;
use vc4_crypto::ModeError;

use crate::case::*;
use crate::support::*;

fn any_shape() -> impl Strategy<Value = Shape> {
    let nonce_len = prop::sample::select(&[12, 12, 12, 1, 16][..]);
    let len = || prop_oneof![4 => 0..100usize, 2 => 0..2500usize, 1 => awkward_len()];
    (nonce_len, len(), len())
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_mix_matches_aes_gcm(shapes in prop::collection::vec(any_shape(), 1..40)) {
        let (device, cases) = (strict(), Case::many(shapes));
        check_batch(&cipher(&device), &cases);
        assert_all_on_gpu(&device, 2 * payload_bytes(&cases));
    }
}

#[test]
fn every_short_length_in_one_batch() {
    let shapes = (0..=300).flat_map(|len| [(12, len % 35, len), (17, len, len % 35)]);
    check_batch(&cipher(&strict()), &Case::many(shapes));
}

#[test]
fn messages_share_their_launches() {
    let (device, cases) = (strict(), Case::many([(12, 13, 1400); 100]));
    let gcm = cipher(&device);
    check_encryption(&gcm, &cases[..1]);
    let before = device.stats().launches;
    check_batch(&gcm, &cases);
    // The cipher and the hash, in each direction.
    assert_eq!(device.stats().launches - before, 4);
}

#[test]
fn a_batch_may_fill_several_stages() {
    let mut shapes = vec![(12, 0, 16_384); 60];
    shapes[20] = (12, 7, LONG / 2);
    shapes[50] = (16, 7, 200_001);
    let (device, cases) = (strict(), Case::many(shapes));
    check_batch(&cipher(&device), &cases);
    assert_all_on_gpu(&device, 2 * payload_bytes(&cases));
}

#[test]
fn thousands_of_small_messages_fit() {
    let shapes = (0..4500).map(|n| (if n % 9 == 0 { 1 } else { 12 }, 1 + n % 3, 200 + n % 40));
    check_encryption(&cipher(&strict()), &Case::many(shapes));
}

#[test]
fn the_most_wasteful_batches_fit_a_stage() {
    // About as many messages as a stage takes, which also fill it.
    for (nonce, payload) in [(12, 210), (16, 140)] {
        let shapes = (0..2100).map(|n| (nonce, 1 + n % 67, payload + n % 33));
        check_batch(&cipher(&strict()), &Case::many(shapes));
    }
}

#[test]
fn an_empty_batch_needs_no_launch() {
    let device = strict();
    check_batch(&cipher(&device), &[]);
    assert_eq!(device.stats().launches, 0);
}

/// Every other message is changed somewhere.
pub(crate) fn check_forgeries(device: &vc4_crypto::Device) {
    let changes: [fn(&mut Case); 8] = [
        |case| case.nonce[0] ^= 1,
        |case| case.associated_data[19] ^= 0x80,
        |case| case.associated_data.push(0),
        |case| case.ciphertext[0] ^= 0x80,
        |case| case.ciphertext[2499] ^= 1,
        |case| case.ciphertext.push(0),
        |case| case.tag[0] ^= 0x80,
        |case| case.tag[15] ^= 1,
    ];
    let mut cases = Case::many([[(12, 20, 2500); 16], [(16, 20, 2500); 16]].concat());
    for (case, change) in cases.iter_mut().step_by(2).zip(changes.iter().cycle()) {
        change(case);
    }
    for (n, outcome) in decrypt_all(&cipher(device), &cases).into_iter().enumerate() {
        let expected = match n % 2 {
            0 => (Err(FORGED), cases[n].ciphertext.clone()),
            _ => (Ok(()), cases[n].plaintext.clone()),
        };
        assert!(outcome == expected, "message {n}: {:?}", outcome.0);
    }
}

#[test]
fn a_forgery_fails_alone_and_keeps_its_ciphertext() {
    check_forgeries(&strict());
}

#[test]
fn bad_input_fails_alone() {
    let mut cases = Case::many([
        (12, 0, 50),
        (12, 0, 50),
        (1, 0, 50),
        (12, 0, 50),
        (16, 0, 50),
    ]);
    cases[1].nonce.clear();
    cases[3].tag.pop();
    let outcomes = decrypt_all(&cipher(&strict()), &cases);
    let good = |n: usize| (Ok(()), cases[n].plaintext.clone());
    let bad = |n: usize, why: ModeError| (Err(why.into()), cases[n].ciphertext.clone());
    let short_tag = ModeError::TagLength { len: 15 };
    assert_eq!(
        outcomes,
        [
            good(0),
            bad(1, ModeError::EmptyNonce),
            good(2),
            bad(3, short_tag),
            good(4)
        ]
    );
}
