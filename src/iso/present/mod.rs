//! PRESENT (Bogdanov et al., CHES 2007; ISO/IEC 29192-2): its key schedules and its scripts.

#[path = "generated/layout.rs"]
mod generated;
mod steps;

use std::array;

use zeroize::Zeroizing;

use self::steps::{EVEN, INVERTED, ODD, Step, UNDO_INVERTED, plane_of, substitute};
use super::cipher::{Cipher, KnownAnswer};
use super::key_plane::halves;
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

const ROUNDS: usize = 31;

pub(super) enum Present {}

impl Cipher for Present {
    type Step = Step;

    const LAYOUT: &Layout = &generated::LAYOUT;
    /// ISO/IEC 29192-2, B.1.1.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &[0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef, 0x01, 0x23],
        plaintext: &0x0123_4567_89ab_cdef_u64.to_be_bytes(),
        ciphertext: &0xf8dd_5053_1d97_3bde_u64.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Step> {
        let keys = round_keys(key);
        let mut script = Script::new();
        let mut push = |step, key, pairing| script.push(step, &*key_planes(key, pairing));
        match direction {
            Direction::Encrypt => {
                for round in 1..=ROUNDS {
                    let key = keys[round - 1] ^ everywhere(INVERTED);
                    match round % 2 {
                        1 => push(Step::OddRound, key, ODD),
                        _ => push(Step::EvenRound, key, EVEN),
                    }
                }
                push(Step::LastKey, keys[ROUNDS], ODD);
            }
            Direction::Decrypt => {
                let [before, after] = [permuted(UNDO_INVERTED[0]), everywhere(UNDO_INVERTED[1])];
                push(Step::UndoLastKey, keys[ROUNDS] ^ before, ODD);
                for round in (1..=ROUNDS).rev() {
                    let key = keys[round - 1] ^ after ^ if round > 1 { before } else { 0 };
                    match round % 2 {
                        1 => push(Step::UndoOddRound, key, ODD),
                        _ => push(Step::UndoEvenRound, key, EVEN),
                    }
                }
            }
        }
        script
    }
}

fn round_keys(key: &[u8]) -> Zeroizing<[u64; ROUNDS + 1]> {
    let bits = 8 * key.len();
    let (boxes, counter_place) = match bits {
        80 => (1, 15),
        _ => (2, 62),
    };
    let number = |number, &byte| number << 8 | u128::from(byte);
    let mut register = Zeroizing::new(key.iter().fold(0, number));
    Zeroizing::new(array::from_fn(|index| {
        let round_key = (*register >> (bits - 64)) as u64;
        *register = (*register << 61 | *register >> (bits - 61)) & u128::MAX >> (128 - bits);
        for place in (1..=boxes).map(|n| bits - 4 * n) {
            let nibble = (*register >> place) as u32 & 0xf;
            *register ^= u128::from(nibble ^ s_box(nibble)) << place;
        }
        *register ^= (index as u128 + 1) << counter_place;
        round_key
    }))
}

fn s_box(nibble: u32) -> u32 {
    let bits = substitute([0, 1, 2, 3].map(|n| (nibble ^ INVERTED as u32) >> n));
    (0..4).fold(0, |nibble, n| nibble | (bits[n] & 1) << n)
}

/// A block with `nibble` in every place.
fn everywhere(nibble: u64) -> u64 {
    nibble * 0x1111_1111_1111_1111
}

/// The same block after the permutation.
fn permuted(nibble: u64) -> u64 {
    (0..4)
        .map(|n| ((nibble >> n & 1) * 0xffff) << (16 * n))
        .sum()
}

/// Each bit of `key` fills half a plane.
fn key_planes(key: u64, pairing: usize) -> Zeroizing<[u32; 32]> {
    let mut planes = Zeroizing::new([0; 32]);
    for bit in (0..64).filter(|bit| bit >> pairing & 1 == 0) {
        let [low, high] = [bit | 1 << pairing, bit].map(|bit| (key >> bit) as u32);
        planes[plane_of(bit, pairing)] = halves(low, high);
    }
    planes
}
