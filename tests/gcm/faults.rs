//! A strict device says exactly what it has processed.

use vc4_crypto::{Device, Error, Vc4Aes128Gcm};
use vc4_emu::Fault;

use crate::case::*;
use crate::support::*;

/// How many launches `work` takes, with a cipher whose tables suffice.
pub(crate) fn launches_of(work: impl Fn(&Vc4Aes128Gcm)) -> usize {
    let gcm = cipher(&strict());
    work(&gcm);
    let before = gcm.device().stats().launches;
    work(&gcm);
    (gcm.device().stats().launches - before) as usize
}

/// Those of a stage with too much for one launch.
pub(crate) fn stage_launches() -> usize {
    launches_of(|gcm| check_encryption(gcm, &[Case::new((12, 0, 20_000), 0)]))
}

/// Those of a stream's first few bytes.
pub(crate) fn first_piece_launches() -> usize {
    launches_of(|gcm| gcm.stream(&[0; 12]).unwrap().encrypt(&mut [0; 5]).unwrap())
}

/// A cipher whose tables cover [`LONG`] messages, on a GPU that hangs after `launches` more.
pub(crate) fn prepared_to_fail(launches: usize, adapt: fn(&Device) -> Device) -> Vc4Aes128Gcm {
    let (board, device) = board_and_device();
    let gcm = cipher(&adapt(&device));
    gcm.try_encrypt(&[0; 12], &vec![0; LONG + 100], &mut [])
        .unwrap();
    board.inject_after(launches, Fault::Hang);
    gcm
}

/// Checks that a GPU fault left `done` up to the offset that it names, and `untouched` from there.
#[track_caller]
fn check_split(error: &Error, buffer: &[u8], done: &[u8], untouched: &[u8]) -> usize {
    assert!(matches!(error.cause(), Error::Gpu(_)), "{error}");
    let offset = error.processed();
    assert_same(
        buffer,
        &[&done[..offset], &untouched[offset..]].concat(),
        offset,
    );
    offset
}

#[test]
fn a_fault_in_any_launch_of_a_short_message_changes_nothing() {
    let cases = [Case::new((17, 5, 40), 1)];
    let [case] = &cases;
    let device = strict();
    check_encryption(&cipher(&device), &cases);
    for launches in 0..device.stats().launches {
        let (tag, buffer) = encrypt_all(&cipher(&failing_after(launches)), &cases).remove(0);
        assert_eq!(
            check_split(&tag.unwrap_err(), &buffer, &[], &case.plaintext),
            0
        );
        let (result, buffer) = decrypt_all(&cipher(&failing_after(launches)), &cases).remove(0);
        assert_eq!(
            check_split(&result.unwrap_err(), &buffer, &[], &case.ciphertext),
            0
        );
    }
}

#[test]
fn a_batch_reports_each_message() {
    let cases = Case::many([(12, 0, 100), (12, 0, LONG), (12, 0, 100)]);
    // The second stage's ciphertext is complete by then, but its hash is not.
    let gcm = prepared_to_fail(2 * stage_launches() - 1, Device::clone);
    let outcomes = encrypt_all(&gcm, &cases);
    assert_eq!(
        outcomes[0],
        (Ok(cases[0].tag.clone()), cases[0].ciphertext.clone())
    );
    let [long, last] = [1, 2].map(|n| {
        let (result, buffer) = &outcomes[n];
        check_split(
            result.as_ref().unwrap_err(),
            buffer,
            &cases[n].ciphertext,
            &cases[n].plaintext,
        )
    });
    assert!((1..LONG / 2).contains(&long) && last == 0, "{long}, {last}");
    assert_all_on_gpu(gcm.device(), 100 + long);
}

/// How many launches a new key takes to check the tags of long messages, and to decrypt them too.
/// Forgeries are never deciphered.
fn decryption_launches(cases: &[Case]) -> [u64; 2] {
    let mut forged = cases.to_vec();
    forged.iter_mut().for_each(|case| case.tag[0] ^= 1);
    [&forged, cases].map(|cases| {
        let device = strict();
        decrypt_all(&cipher(&device), cases);
        device.stats().launches
    })
}

#[test]
fn a_long_message_releases_plaintext_only_after_its_tag_is_checked() {
    let cases = [Case::new((12, 0, LONG / 2), 2)];
    let [hashing, total] = decryption_launches(&cases);
    let offsets = [hashing - 1, hashing, total - 1].map(|launches| {
        let (result, buffer) = decrypt_all(&cipher(&failing_after(launches)), &cases).remove(0);
        check_split(
            &result.unwrap_err(),
            &buffer,
            &cases[0].plaintext,
            &cases[0].ciphertext,
        )
    });
    assert!(matches!(offsets, [0, 0, (1..)]), "{offsets:?}");
}

#[test]
fn a_fault_while_deciphering_is_the_result_of_later_long_messages_too() {
    let cases = Case::many([(12, 0, LONG / 2); 2]);
    let device = failing_after(decryption_launches(&cases)[0]);
    let outcomes = decrypt_all(&cipher(&device), &cases);
    let cause = outcomes[1].0.as_ref().unwrap_err();
    assert_eq!(cause.processed(), 0);
    for (case, (result, buffer)) in cases.iter().zip(&outcomes) {
        let error = result.as_ref().unwrap_err();
        assert_eq!(error.cause(), cause);
        check_split(error, buffer, &case.plaintext, &case.ciphertext);
    }
}

#[test]
fn a_stream_survives_a_fault_only_if_nothing_was_processed() {
    let case = Case::new((12, 0, LONG), 3);
    for launches in [0, stage_launches()] {
        let mut stream = prepared_to_fail(first_piece_launches() + launches, Device::clone)
            .stream(&case.nonce)
            .unwrap();
        let mut buffer = case.plaintext.clone();
        let (first, rest) = buffer.split_at_mut(5);
        stream.encrypt(first).unwrap();
        let error = stream.encrypt(rest).unwrap_err();
        let offset = check_split(&error, rest, &case.ciphertext[5..], &case.plaintext[5..]);
        assert_eq!(offset > 0, launches > 0);

        // These bytes need no GPU.
        let retry = stream.encrypt(&mut rest[..11]);
        if offset == 0 {
            assert_eq!((retry, &rest[..11]), (Ok(()), &case.ciphertext[5..16]));
        } else {
            assert_eq!(retry.as_ref(), Err(error.cause()));
            assert_eq!(stream.tag().as_ref(), Err(error.cause()));
        }
    }
}
