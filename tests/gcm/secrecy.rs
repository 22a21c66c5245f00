//! What the GPU does is independent of secrets, and it keeps none of them.

use vc4_crypto::cipher::consts::U16;
use vc4_emu::Trace;

use crate::case::*;
use crate::support::*;

/// Too much for one launch with either kind of nonce; partial blocks, long pages, two levels.
const SHAPES: [Shape; 5] = [
    (12, 0, 0),
    (12, 21, 70_001),
    (1, 3000, 5),
    (16, 0, 20_000),
    (17, 1, 33),
];

/// Encrypts and decrypts a batch. Nonces of 12 bytes are public, and the others become secrets.
fn trace_with(key: &[u8], shapes: &[Shape], data: impl Fn(usize) -> Vec<u8>, forge: bool) -> Trace {
    let case =
        |&(nonce, associated, len): &Shape| Case::of(key, data(nonce), data(associated), data(len));
    let mut cases: Vec<_> = shapes.iter().map(case).collect();
    trace_of(|device| {
        let gcm = cipher_with::<U16>(device, key);
        check_encryption(&gcm, &cases);
        cases[1].tag[0] ^= u8::from(forge);
        assert_eq!(decrypt_all(&gcm, &cases)[1].0.is_err(), forge);
    })
}

#[test]
fn keys_and_data_change_no_trace_and_leave_no_residue() {
    let random = |len| random_bytes(1, len);
    let first = trace_with(&KEY, &SHAPES, random, false);
    assert_eq!(
        trace_with(&[0; 16], &SHAPES, |len| vec![0; len], false),
        first
    );
    assert_eq!(
        trace_with(&[0xff; 16], &SHAPES, |len| vec![0xff; len], false),
        first
    );
    assert_eq!(
        trace_with(&random_bytes(2, 16), &SHAPES, random, true),
        first
    );

    let mut longer = SHAPES;
    longer[4].1 += 16;
    assert_ne!(
        trace_with(&KEY, &longer, random, false).digest,
        first.digest
    );
}

#[test]
fn records_too() {
    // Each takes the kernel that ciphers and hashes, with one, two or three passes for a QPU.
    for len in [100, 7001, 16_384] {
        let shapes = [(17, 5, 9), (12, 13, len)];
        let random = |len| random_bytes(1, len);
        assert_eq!(
            trace_with(&KEY, &shapes, random, true),
            trace_with(&[0xff; 16], &shapes, |len| vec![0; len], false)
        );
    }
}

#[test]
fn streams_too() {
    let [first, second] = [3, 4].map(|seed| {
        let key = random_bytes(seed, 16);
        let case = Case::with_key(&key, (17, 50, 3000), seed);
        trace_of(|device| {
            crate::streams::check_in_pieces(&cipher_with(device, &key), &case, &[7, 30])
        })
    });
    assert_eq!(first, second);
}

#[test]
fn a_call_of_several_stages_leaves_no_residue() {
    let (board, device) = board_and_device();
    check_decryption(&cipher(&device), &[Case::new((12, 5, LONG / 2), 5)]);
    assert_eq!(board.residue(), Vec::<String>::new());
}

#[test]
fn debug_output_shows_no_secret() {
    let (gcm, case) = (cipher(&strict()), Case::new((12, 0, 0), 6));
    assert_eq!(format!("{gcm:?}"), "Vc4Aes128Gcm { .. }");
    assert_eq!(
        format!("{:?}", gcm.stream(&case.nonce).unwrap()),
        "GcmStream { .. }"
    );
    assert_eq!(
        format!("{:?}", case.message(&mut [7; 3])),
        "GcmMessage { len: 3, .. }"
    );
}
