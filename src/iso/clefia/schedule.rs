//! The key schedule (RFC 6114, section 6), and the masks that the steps take in place of its keys.

use std::{array, iter};

use zeroize::Zeroizing;

use super::steps::{self, F_INPUT, F_OUTPUT, Step};
use crate::circuit::columns::Pair;
use crate::iso::key_words::{big_endian, gather, push, spread, xor};
use crate::iso::script::Script;
use crate::kernels::runs::Direction;

type Block = [u32; 4];

/// The keys of F0 and F1.
type RoundKey = [u32; 2];

struct Keys {
    whitening: Zeroizing<[RoundKey; 2]>,
    rounds: Zeroizing<Vec<RoundKey>>,
}

pub(super) fn script(key: &[u8], direction: Direction) -> Script<Step> {
    let Keys {
        mut whitening,
        mut rounds,
    } = expand(key);
    // `undo` is the rotation of the words, to the left, that undoes a round's.
    let (round, leave, undo) = match direction {
        Direction::Encrypt => (Step::Round, Step::Leave, 3),
        Direction::Decrypt => {
            whitening.reverse();
            rounds.reverse();
            (Step::InverseRound, Step::InverseLeave, 1)
        }
    };
    let in_block = |[first, second]: RoundKey| [0, first, 0, second];

    // The last whitening keys are the masks that the output must have. Working back from them, each
    // round key becomes a change of masks.
    let mut masks = Zeroizing::new(in_block(whitening[1]));
    for (later_rounds, key) in rounds.iter_mut().rev().enumerate() {
        if later_rounds > 0 {
            masks.rotate_left(undo);
        }
        let read = xor(*key, F_INPUT);
        let written = xor([masks[1], masks[3]], F_OUTPUT);
        *key = xor(read, [masks[0], masks[2]]);
        *masks = [read[0], written[0], read[1], written[1]];
    }

    let mut script = Script::new();
    push(
        &mut script,
        Step::Enter,
        xor(*masks, in_block(whitening[0])),
    );
    for changes in rounds.iter() {
        script.push(round, Zeroizing::new(planes(*changes)).as_flattened());
    }
    script.push(leave, &[]);
    script
}

fn expand(key: &[u8]) -> Keys {
    // The number of rounds, the constants' initial value, and the size of the network that makes L.
    let (rounds, initial, network_words, network_rounds) = match key.len() {
        16 => (18, 0x428a, 4, 12),
        24 => (22, 0x7137, 8, 10),
        _ => (26, 0xb5c0, 8, 10),
    };
    let mut constants = constants(initial);
    let mut k = big_endian::<8>(key);
    if key.len() == 24 {
        (k[6], k[7]) = (!k[0], !k[1]);
    }
    let mut l = k.clone();
    network(&mut l[..network_words], network_rounds, &mut constants);

    let (k, l) = (k.as_chunks::<4>().0, l.as_chunks_mut::<4>().0);
    let halves = network_words / 4;
    let mut keys = Zeroizing::new(Vec::with_capacity(rounds));
    for (round, constant) in (0..rounds).zip(constants) {
        let (i, pair) = (round / 2, round % 2);
        let half = i / 2 % halves;
        let t = match i % 2 {
            0 => l[half],
            _ => xor(l[half], k[halves - 1 - half]),
        };
        keys.push(xor([t[2 * pair], t[2 * pair + 1]], constant));
        if pair == 1 {
            l[half] = double_swap(l[half]);
        }
    }
    // KR is zero for the shortest key.
    let [wk0, wk1, wk2, wk3] = xor(k[0], k[1]);
    Keys {
        whitening: Zeroizing::new([[wk0, wk1], [wk2, wk3]]),
        rounds: keys,
    }
}

/// GFN, with as many branches as there are `words`.
fn network(words: &mut [u32], rounds: usize, keys: &mut impl Iterator<Item = RoundKey>) {
    for _ in 0..rounds {
        for (t, key) in words.chunks_exact_mut(4).zip(&mut *keys) {
            let x = planes(xor([t[0], t[2]], xor(key, F_INPUT)));
            let y = planes(xor([t[1], t[3]], F_OUTPUT));
            [t[1], t[3]] = steps::exchange(steps::add_f(x, y)).map(gather);
        }
        words.rotate_left(1);
    }
    words.rotate_right(1);
}

/// Two words as a round has them.
fn planes(words: [u32; 2]) -> Pair<u32> {
    steps::exchange(words.map(spread))
}

/// Sigma: `X[7-63] | X[121-127] | X[0-6] | X[64-120]`, where bit 0 is the most significant.
fn double_swap(x: Block) -> Block {
    let [high, low] = [0, 2].map(|n| (u64::from(x[n]) << 32) | u64::from(x[n + 1]));
    let halves = [(high << 7) | (low & 0x7f), (high >> 57 << 57) | (low >> 7)];
    array::from_fn(|n| (halves[n / 2] >> (32 - 32 * (n % 2))) as u32)
}

/// CON, two at a time (section 6.6).
fn constants(initial: u16) -> impl Iterator<Item = RoundKey> {
    const P: u16 = 0xb7e1;
    const Q: u16 = 0x243f;
    /// The inverse of z, modulo the polynomial 0x1a831.
    const HALF: u16 = 0xd418;
    let join = |high: u16, low: u16| (u32::from(high) << 16) | u32::from(low);
    let values = iter::successors(Some(initial), |t| Some((t >> 1) ^ ((t & 1) * HALF)));
    values.map(move |t| {
        [
            join(t ^ P, (!t).rotate_left(1)),
            join(!t ^ Q, t.rotate_left(8)),
        ]
    })
}
