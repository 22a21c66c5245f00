//! HIGHT (Hong et al., CHES 2006; ISO/IEC 18033-3): its key schedule and its scripts.
//!
//! Byte 0 of a key or a block comes first, as in KISA's code. The paper prints it last.

#[path = "generated/layout.rs"]
mod generated;
mod steps;

use zeroize::Zeroizing;

use self::steps::{ROUNDS_IN_STEP, Step};
use super::cipher::{Cipher, KnownAnswer};
use super::key_plane::halves;
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

const ROUNDS: usize = 32;

/// The key bytes for a round or a whitening, in the order of the block's bytes that they meet.
type RoundKey = [u8; 4];

pub(super) enum Hight {}

impl Cipher for Hight {
    type Step = Step;

    const LAYOUT: &Layout = &generated::LAYOUT;
    /// draft-kisa-hight-00, section 5.1.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0x0011_2233_4455_6677_8899_aabb_ccdd_eeff_u128.to_le_bytes(),
        plaintext: &[0; 8],
        ciphertext: &0x00f4_18ae_d94f_03f2_u64.to_le_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Step> {
        let &[last, _, _, first] = key.as_chunks().0 else {
            unreachable!("a key has 16 bytes");
        };
        let mut keys = round_keys(key);
        let mut script = Script::new();
        let mut push = |step, keys: &[RoundKey]| script.push(step, &key_planes(keys));
        match direction {
            Direction::Encrypt => {
                push(Step::Whiten, &[first]);
                (keys.chunks(ROUNDS_IN_STEP)).for_each(|keys| push(Step::Rounds, keys));
                push(Step::RotateDown, &[]);
                push(Step::Whiten, &[last]);
            }
            Direction::Decrypt => {
                let inverse = |[a, b, c, d]: RoundKey| [a.wrapping_neg(), b, c.wrapping_neg(), d];
                keys.reverse();
                push(Step::Whiten, &[inverse(last)]);
                (keys.chunks(ROUNDS_IN_STEP)).for_each(|keys| push(Step::UndoRounds, keys));
                push(Step::RotateUp, &[]);
                push(Step::Whiten, &[inverse(first)]);
            }
        }
        script
    }
}

fn round_keys(key: &[u8]) -> Zeroizing<[RoundKey; ROUNDS]> {
    let mut keys = Zeroizing::new([[0; 4]; ROUNDS]);
    // A shift register of seven bits.
    let mut constant = 0b101_1010;
    for (n, subkey) in keys.as_flattened_mut().iter_mut().enumerate() {
        *subkey = key[(n & 8) + (n - n / 16) % 8].wrapping_add(constant);
        constant = constant >> 1 | ((constant ^ constant >> 3) & 1) << 6;
    }
    keys
}

/// Each key makes two bytes of planes, in which its first two bytes have the low halves.
fn key_planes(keys: &[RoundKey]) -> Zeroizing<Vec<u32>> {
    let mut planes = Zeroizing::new(Vec::with_capacity(16 * keys.len()));
    for &[a, b, c, d] in keys {
        for bytes in [[a, c], [b, d]] {
            let [low, high] = bytes.map(u32::from);
            planes.extend((0..8).map(|bit| halves(low >> bit, high >> bit)));
        }
    }
    planes
}
