//! The rounds of MISTY1 on bit planes.
//!
//! A block is four words of 16 bits: (a, b) is the input of the first of two rounds, and (c, d) that
//! of the second. Sixteen planes hold a in their low halves and c in their high ones, and sixteen
//! hold b and d, so one run of FL serves both sides.
//!
//! The six calls of FI in two rounds make three independent pairs, and a pair too shares its planes,
//! which are held ones. With x = FI(a) ^ b for the first round and y = FI(c) ^ d for the second:
//!
//! | Step that prepares it | Low halves | High halves |
//! | --- | --- | --- |
//! | `FirstPair` | FI(a) | FI(b) |
//! | `SecondPair` | FI(x) | FI(c) |
//! | `ThirdPair` | FI(y) | FI(d) |
//!
//! All that is not an S-box is affine. So the steps leave out every constant and key that is only
//! added: the key schedule tracks what is missing, and makes up for it at each S-box and at the end.

pub(crate) mod sboxes;

use std::array;

use self::sboxes::{s7, s9};
use crate::circuit::halves::{high, low, lowered, raised};
use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

/// The planes of two words, from the lowest bit up.
pub(crate) type Pair<P> = [P; 16];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Exchanges the sides of the block, and adds a pair of keys to (a, c) and one to (b, d).
    Finish,
    /// Takes the pair of masks for (a, c), and then that for (b, d).
    Fl,
    /// Each of these three takes a pair of keys for FI's input.
    FirstPair,
    SecondPair,
    ThirdPair,
    /// A pair of FIs is `S9`, `S7` and `S9` again, so two rounds are about the cache's size.
    S9,
    /// Takes the nine key planes for the second `S9`.
    S7,
    /// Adds the third pair of FIs to a and b.
    EndRounds,
    /// Takes the keys of `Fl`.
    UndoFl,
}

impl Steps for Step {
    const ALL: &[Self] = &[
        Self::Finish,
        Self::Fl,
        Self::FirstPair,
        Self::SecondPair,
        Self::ThirdPair,
        Self::S9,
        Self::S7,
        Self::EndRounds,
        Self::UndoFl,
    ];

    fn keys(self) -> usize {
        match self {
            Self::Finish | Self::Fl | Self::UndoFl => 32,
            Self::FirstPair | Self::SecondPair | Self::ThirdPair => 16,
            Self::S7 => 9,
            Self::S9 | Self::EndRounds => 0,
        }
    }

    fn held(self) -> usize {
        match self {
            Self::Finish | Self::Fl | Self::UndoFl | Self::EndRounds => 0,
            _ => 16,
        }
    }

    fn run<P: Plane>(self, state: &mut State<P>, held: &mut Held<P>, keys: &[P]) {
        let fi: &mut Pair<P> = held.first_chunk_mut().expect("more planes are held");
        let output = fi_output(fi);
        match self {
            Self::S9 => apply_s9(fi),
            Self::S7 => apply_s7(fi, keys),
            Self::Fl => each_bit(state, |n, ac, bd| {
                *bd ^= ac.keep_bytes(keys[n]);
                *ac ^= bd.keep_bytes(keys[16 + n]);
            }),
            Self::UndoFl => each_bit(state, |n, ac, bd| {
                *ac ^= bd.keep_bytes(keys[16 + n]);
                *bd ^= ac.keep_bytes(keys[n]);
            }),
            Self::FirstPair => each_bit(state, |n, ac, bd| {
                fi[n] = low(*ac).merge(raised(*bd)).xor_bytes(keys[n]);
            }),
            Self::SecondPair => each_bit(state, |n, ac, bd| {
                let x = output[n] ^ *bd;
                let for_both = raised(x) ^ high(output[n]);
                *ac ^= for_both;
                *bd ^= for_both;
                fi[n] = low(x).merge(high(*ac)).xor_bytes(keys[n]);
            }),
            Self::ThirdPair => each_bit(state, |n, ac, bd| {
                *bd ^= raised(output[n]);
                let y = lowered(output[n] ^ *bd);
                fi[n] = y.merge(high(*bd)).xor_bytes(keys[n]);
                *ac ^= y;
                *bd ^= y;
            }),
            Self::EndRounds => each_bit(state, |n, ac, bd| {
                let for_both = lowered(output[n]);
                *ac ^= for_both;
                *bd ^= for_both ^ low(output[n]);
            }),
            Self::Finish => each_bit(state, |n, ac, bd| {
                *ac = ac.rotate_right(16).xor_bytes(keys[n]);
                *bd = bd.rotate_right(16).xor_bytes(keys[16 + n]);
            }),
        }
    }
}

/// Visits the planes of (a, c) and (b, d), which are big-endian in the block.
fn each_bit<P: Plane>(state: &mut State<P>, mut visit: impl FnMut(usize, &mut P, &mut P)) {
    let (ac, bd) = state.split_at_mut(16);
    for n in 0..16 {
        visit(n, &mut ac[n ^ 8], &mut bd[n ^ 8]);
    }
}

/// S9 of FI's 9-bit part, plus its 7-bit part. The latter has the first planes.
pub(crate) fn apply_s9<P: Plane>(fi: &mut Pair<P>) {
    let (seven, nine) = fi.split_at_mut(7);
    nine.copy_from_slice(&s9(array::from_fn(|n| nine[n])));
    for n in 0..7 {
        nine[n] ^= seven[n];
    }
}

/// All of FI that lies between its two runs of S9.
pub(crate) fn apply_s7<P: Plane>(fi: &mut Pair<P>, keys: &[P]) {
    let (seven, nine) = fi.split_at_mut(7);
    seven.copy_from_slice(&s7(array::from_fn(|n| seven[n])));
    for n in 0..7 {
        seven[n] ^= nine[n];
    }
    for n in 0..9 {
        nine[n] = nine[n].xor_bytes(keys[n]);
    }
}

/// In FI's result, the two parts have changed places.
pub(crate) fn fi_output<P: Plane>(fi: &Pair<P>) -> Pair<P> {
    array::from_fn(|n| fi[(n + 7) % 16])
}
