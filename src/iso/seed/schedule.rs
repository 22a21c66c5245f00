//! The key schedule (RFC 4269, section 2.3).

use zeroize::Zeroizing;

use super::steps::{self, Step};
use crate::iso::key_words::{big_endian, gather, push, spread, xor};
use crate::iso::script::Script;
use crate::kernels::runs::Direction;

const ROUNDS: usize = 16;
const STAGES: usize = 3;

/// Each later constant is the one before, rotated left by a bit.
const KC1: u32 = 0x9e37_79b9;

pub(super) fn script(key: &[u8], direction: Direction) -> Script<Step> {
    let mut keys = round_keys(key);
    if direction == Direction::Decrypt {
        keys.reverse();
    }
    let mut script = Script::new();
    let first_two = [keys[0][0], keys[0][1], keys[1][0], keys[1][1]];
    push(&mut script, Step::Enter, first_two);
    for round in 0..ROUNDS {
        for _ in 0..STAGES {
            script.push(Step::Stage, &[]);
        }
        let later = keys.get(round + 2).copied().unwrap_or_default();
        push(&mut script, Step::Exchange, xor(keys[round], later));
    }
    script
}

fn round_keys(key: &[u8]) -> Zeroizing<[[u32; 2]; ROUNDS]> {
    let mut k = big_endian::<4>(key);
    let mut keys = Zeroizing::new([[0; 2]; ROUNDS]);
    for (round, pair) in (0..).zip(keys.iter_mut()) {
        let constant = KC1.rotate_left(round);
        let sums = [
            k[0].wrapping_add(k[2]).wrapping_sub(constant),
            k[1].wrapping_sub(k[3]).wrapping_add(constant),
        ];
        *pair = sums.map(|sum| gather(steps::g(spread(sum))));
        if round % 2 == 0 {
            (k[0], k[1]) = ((k[0] >> 8) | (k[1] << 24), (k[1] >> 8) | (k[0] << 24));
        } else {
            (k[2], k[3]) = ((k[2] << 8) | (k[3] >> 24), (k[3] << 8) | (k[2] >> 24));
        }
    }
    keys
}
