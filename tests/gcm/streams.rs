//! One message in pieces.

use proptest::prelude::*;
use vc4_crypto::{GcmStream, ModeError, Vc4Aes128Gcm};

use crate::case::*;
use crate::messages::nonce_for;
use crate::support::*;

type Update = fn(&mut GcmStream, &mut [u8]) -> vc4_crypto::Result<()>;

/// Passes on `data` in pieces of these lengths, and then the rest.
fn feed(stream: &mut GcmStream, update: Update, data: &[u8], lens: &[usize]) -> Vec<u8> {
    let mut buffer = data.to_vec();
    let mut rest = &mut buffer[..];
    for &len in lens {
        let (piece, after) = rest.split_at_mut(len.min(rest.len()));
        update(stream, piece).unwrap();
        rest = after;
    }
    update(stream, rest).unwrap();
    buffer
}

/// Encrypts and decrypts with both inputs cut at these lengths.
#[track_caller]
pub(crate) fn check_in_pieces(gcm: &Vc4Aes128Gcm, case: &Case, lens: &[usize]) {
    let mut encryptor = gcm.stream(&case.nonce).unwrap();
    let associate: Update = |stream, data| stream.update_associated_data(data);
    feed(&mut encryptor, associate, &case.associated_data, lens);
    let mut decryptor = encryptor.clone();

    let ciphertext = feed(&mut encryptor, GcmStream::encrypt, &case.plaintext, lens);
    assert_same(&ciphertext, &case.ciphertext, lens);
    assert_eq!(encryptor.tag().unwrap()[..], case.tag, "{lens:?}");

    let plaintext = feed(&mut decryptor, GcmStream::decrypt, &case.ciphertext, lens);
    assert_same(&plaintext, &case.plaintext, lens);
    assert_eq!(decryptor.verify(&case.tag), Ok(()));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_split_matches_aes_gcm(
        nonce_len in prop::sample::select(&[12, 17][..]),
        associated_len in prop_oneof![Just(0), 0..100usize, 0..5000usize],
        len in prop_oneof![0..100usize, 0..5000usize],
        lens in prop::collection::vec(prop_oneof![Just(16), 0..40usize, 0..2100usize], 0..8),
        seed: u64,
    ) {
        let device = strict();
        check_in_pieces(&cipher(&device), &Case::new((nonce_len, associated_len, len), seed), &lens);
        let stats = device.stats();
        assert!(stats.launches > 0);
        assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (2 * len as u64, 0));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn pieces_may_be_skipped_or_started(
        associated_len in prop_oneof![Just(0), 0..40usize],
        pieces in prop::collection::vec((0..3, prop_oneof![Just(16), 0..40usize, 0..2100usize]), 1..7),
        decrypts: bool,
    ) {
        let len = pieces.iter().map(|(_, len)| len).sum();
        let (device, case) = (strict(), Case::new((12, associated_len, len), 6));
        let (input, output) = match decrypts {
            true => (&case.ciphertext, &case.plaintext),
            false => (&case.plaintext, &case.ciphertext),
        };
        let mut stream = cipher(&device).stream(&case.nonce).unwrap();
        stream.update_associated_data(&case.associated_data).unwrap();
        let mut done = 0;
        for (way, len) in pieces {
            let piece = done..done + len;
            done += len;
            let mut data = input[piece.clone()].to_vec();
            match (way, decrypts) {
                (0, _) => {
                    stream.skip(&case.ciphertext[piece]).unwrap();
                    continue;
                }
                (1, false) => stream.encrypt(&mut data).unwrap(),
                (1, true) => stream.decrypt(&mut data).unwrap(),
                (_, false) => (stream, data) = stream.start_encrypt(data).wait().unwrap(),
                (_, true) => (stream, data) = stream.start_decrypt(data).wait().unwrap(),
            }
            assert_eq!(data, output[piece]);
        }
        assert_eq!(stream.start_tag().wait().unwrap()[..], case.tag);
        assert!(device.stats().launches > 0);
    }
}

#[test]
fn a_byte_at_a_time() {
    let gcm = cipher(&strict());
    for shape in [(12, 0, 0), (12, 32, 0), (12, 0, 32), (12, 33, 49)] {
        check_in_pieces(&gcm, &Case::new(shape, 1), &[1; 50]);
    }
}

#[test]
fn a_piece_may_be_longer_than_a_stage() {
    check_in_pieces(&cipher(&strict()), &Case::new((12, 9, LONG / 2), 2), &[5]);
}

#[test]
fn the_counter_wraps_between_pieces() {
    let case = Case::of(
        &KEY,
        nonce_for(u128::MAX - 2),
        Vec::new(),
        random_bytes(3, 100),
    );
    check_in_pieces(&cipher(&strict()), &case, &[32, 3, 20]);
}

#[test]
fn short_tags_are_checked_and_other_lengths_refused() {
    let case = Case::new((12, 0, 0), 4);
    let stream = cipher(&strict()).stream(&case.nonce).unwrap();
    for len in 0..=17 {
        let mut tag = case.tag.repeat(2)[..len].to_vec();
        if [4, 8, 12, 13, 14, 15, 16].contains(&len) {
            assert_eq!(stream.verify(&tag), Ok(()));
            tag[len - 1] ^= 1;
            assert_eq!(stream.verify(&tag), Err(FORGED));
        } else {
            assert_eq!(
                stream.verify(&tag),
                Err(ModeError::TagLength { len }.into())
            );
        }
    }
}

#[test]
fn misuse_is_named_and_changes_nothing() {
    let (gcm, case) = (cipher(&strict()), Case::new((12, 0, 5), 5));
    assert_eq!(gcm.stream(&[]).unwrap_err(), ModeError::EmptyNonce.into());
    let mut stream = gcm.stream(&case.nonce).unwrap();
    stream.encrypt(&mut case.plaintext.clone()).unwrap();
    let late = stream.update_associated_data(b"late");
    assert_eq!(late, Err(ModeError::AssociatedDataAfterPayload.into()));
    assert_eq!(stream.verify(&case.tag), Ok(()));
}
