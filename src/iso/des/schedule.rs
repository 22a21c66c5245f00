//! The key schedule, which only picks bits. They are counted from 0, the key's leftmost.

use zeroize::Zeroizing;

use super::steps::sboxes::{INVERTED_INPUTS, INVERTED_OUTPUTS};
use super::steps::{KEY_PLANES, PERMUTATION, Step, expanded_bit, key_place};
use crate::iso::key_plane::halves;
use crate::iso::script::Script;
use crate::kernels::runs::Direction;

/// PC-1: the key bits that make C and then D.
const FIRST_CHOICE: [u8; 56] = [
    56, 48, 40, 32, 24, 16, 8, 0, 57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59,
    51, 43, 35, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 60, 52, 44, 36, 28,
    20, 12, 4, 27, 19, 11, 3,
];

/// PC-2: the bits of C and D that each S-box gets.
const SECOND_CHOICE: [[u8; 6]; 8] = [
    [13, 16, 10, 23, 0, 4],
    [2, 27, 14, 5, 20, 9],
    [22, 18, 11, 3, 25, 7],
    [15, 6, 26, 19, 12, 1],
    [40, 51, 30, 36, 46, 54],
    [29, 39, 50, 44, 32, 47],
    [43, 48, 38, 55, 33, 52],
    [45, 41, 49, 35, 28, 31],
];

/// How far C and D have been rotated in each round.
const ROTATIONS: [u8; 16] = [1, 2, 4, 6, 8, 10, 12, 14, 15, 17, 19, 21, 23, 25, 27, 28];

/// Appends one DES operation. The permutations between two of them cancel.
pub(super) fn push_des(script: &mut Script<Step>, key: &[u8; 8], direction: Direction) {
    for n in 0..16 {
        let round = match direction {
            Direction::Encrypt => n,
            Direction::Decrypt => 15 - n,
        };
        let mut bits = Zeroizing::new([[0; 2]; KEY_PLANES]);
        for sbox in 0..8 {
            for input in 0..6 {
                let (plane, is_high) = key_place(sbox, input);
                bits[plane][usize::from(is_high)] =
                    round_key_bit(key, round, sbox, input) ^ inversion(n, sbox, input);
            }
        }
        let planes = Zeroizing::new(bits.map(|[low, high]| halves(low, high)));
        script.push(Step::Round, &*planes);
    }
    script.push(Step::Exchange, &[]);
}

fn round_key_bit(key: &[u8; 8], round: usize, sbox: usize, input: usize) -> u32 {
    let chosen = SECOND_CHOICE[sbox][input];
    let unrotated = chosen / 28 * 28 + (chosen + ROTATIONS[round]) % 28;
    let bit = usize::from(FIRST_CHOICE[usize::from(unrotated)]);
    u32::from(key[bit / 8] >> (7 - bit % 8) & 1)
}

/// Whether the key must also invert an input of an S-box, after `rounds` rounds.
///
/// The bits that the circuits leave inverted go into R in one round and into L in the next. The two
/// rounds that follow invert them back, so none is left after sixteen.
fn inversion(rounds: usize, sbox: usize, input: usize) -> u32 {
    let source = PERMUTATION[expanded_bit(sbox, input)];
    let in_right = match rounds % 4 {
        1 | 2 => INVERTED_OUTPUTS[source / 4] >> (3 - source % 4),
        _ => 0,
    };
    u32::from((in_right ^ INVERTED_INPUTS[sbox] >> (5 - input)) & 1)
}
