//! A reply is believed only if it is whole, and answers the tag that was sent.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::message::{Flaw, reply, request};

const LOCK: u32 = 0x3000D;

/// What the firmware makes of a request.
fn answered(mut message: Vec<u32>, answer: &[u32]) -> Vec<u32> {
    message[1] = 0x8000_0000;
    message[4] = 0x8000_0000 | size_of_val(answer) as u32;
    message[5..][..answer.len()].copy_from_slice(answer);
    message
}

/// The exchange that a user reported in doe300/VC4CL, issue 99.
#[test]
fn reads_a_reply_from_a_real_board() {
    assert_eq!(request(LOCK, &[0x14], 2), [0x20, 0, LOCK, 8, 4, 0x14, 0, 0]);
    let message = [0x20, 0x8000_0000, LOCK, 8, 0x8000_0004, 0xBE6F_8000, 0, 0];
    assert_eq!(reply(LOCK, &message), Ok([0xBE6F_8000]));
    assert_eq!(reply::<2>(LOCK, &message), Err(Flaw::Garbled));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn an_answer_comes_through(tag: u32, arguments in vec(any::<u32>(), 0..5), answer: [u32; 2]) {
        let message = answered(request(tag, &arguments, 2), &answer);
        prop_assert_eq!(reply(tag, &message), Ok(answer));
    }

    #[test]
    fn arguments_are_never_taken_for_an_answer(tag: u32, arguments in vec(any::<u32>(), 0..5)) {
        let mut message = request(tag, &arguments, 1);
        prop_assert_eq!(reply::<1>(tag, &message), Err(Flaw::Garbled));
        message[1] = 0x8000_0000;
        prop_assert_eq!(reply::<1>(tag, &message), Err(Flaw::Skipped));
    }

    #[test]
    fn damage_to_the_frame_is_noticed(word in 0..5usize, damage in 1..=u32::MAX, answer: [u32; 2]) {
        let mut message = answered(request(LOCK, &[], 2), &answer);
        message[[0, 1, 2, 3, 7][word]] ^= damage;
        prop_assert_eq!(reply::<2>(LOCK, &message), Err(Flaw::Garbled));
    }

    #[test]
    fn a_cut_or_random_reply_is_refused(kept in 0..8usize, noise in vec(any::<u32>(), 0..12)) {
        let message = answered(request(LOCK, &[], 2), &[1, 2]);
        prop_assert!(reply::<2>(LOCK, &message[..kept]).is_err());
        prop_assert!(reply::<2>(LOCK, &noise).is_err());
    }
}
