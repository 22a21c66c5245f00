//! The key schedule.
//!
//! The steps leave out whatever is only added, so a word in the planes differs from the RFC's by an
//! *offset*, which is the same for every block. The schedule takes the offsets through the cipher,
//! with FI's own offset in the place of FI.

use std::array;

use zeroize::{DefaultIsZeroes, Zeroize, Zeroizing};

use super::steps::sboxes::{S7_INPUT, S7_OUTPUT, S9_INPUT, S9_OUTPUT};
use super::steps::{Pair, Step, apply_s7, apply_s9, fi_output};
use crate::iso::key_plane::halves;
use crate::iso::script::Script;
use crate::iso::steps::Steps;
use crate::kernels::runs::Direction;

/// The bits of FI's input that its circuits want inverted.
const FI_INPUT: u16 = S9_INPUT << 7 | S7_INPUT;
/// The offset of FI's 9-bit part before it gets its key.
const NINE_OFFSET: u16 = S9_OUTPUT ^ S7_INPUT;

pub(super) fn script(key: &[u8], direction: Direction) -> Script<Step> {
    let mut writer = Writer::new(key, direction);
    match direction {
        Direction::Encrypt => {
            for round in [0, 2, 4, 6] {
                writer.fl(round, round + 1);
                writer.two_rounds(round, round + 1);
            }
            writer.fl(8, 9);
        }
        Direction::Decrypt => {
            writer.fl(9, 8);
            for round in [6, 4, 2, 0] {
                writer.two_rounds(round + 1, round);
                writer.fl(round + 1, round);
            }
        }
    }
    let [[a, b], [c, d]] = *writer.offsets;
    writer.push(Step::Finish, &*Zeroizing::new([[c, a], [d, b]]));
    writer.script
}

struct Writer {
    script: Script<Step>,
    direction: Direction,
    /// The RFC's `EK[0]` to `EK[7]`.
    key: Zeroizing<[u16; 8]>,
    /// Its `EK[8]` to `EK[15]`.
    derived: Zeroizing<[u16; 8]>,
    /// Those of (a, b) and (c, d), after the steps so far.
    offsets: Zeroizing<[[u16; 2]; 2]>,
}

/// What the steps need for one call of FI.
#[derive(Clone, Copy, Default)]
struct FiKeys {
    input: u16,
    nine: u16,
}

impl DefaultIsZeroes for FiKeys {}

impl Writer {
    fn new(key: &[u8], direction: Direction) -> Self {
        let (words, _) = key.as_chunks();
        let key: Zeroizing<[u16; 8]> = array::from_fn(|n| u16::from_be_bytes(words[n])).into();
        Self {
            script: Script::new(),
            direction,
            derived: array::from_fn(|n| fi(key[n], key[(n + 1) % 8])).into(),
            key,
            offsets: Zeroizing::default(),
        }
    }

    /// FL, or its inverse, with the RFC's index k for each side.
    fn fl(&mut self, first: usize, second: usize) {
        let keys = Zeroizing::new([first, second].map(|k| match k % 2 {
            0 => [self.key[k / 2], self.derived[(k / 2 + 6) % 8]],
            _ => [self.derived[(k / 2 + 2) % 8], self.key[(k / 2 + 4) % 8]],
        }));
        for ([left, right], &[and, or]) in self.offsets.iter_mut().zip(&*keys) {
            if self.direction == Direction::Encrypt {
                *right ^= *left & and;
                *left ^= *right | or;
            } else {
                *left ^= *right | or;
                *right ^= *left & and;
            }
        }
        let step = match self.direction {
            Direction::Encrypt => Step::Fl,
            Direction::Decrypt => Step::UndoFl,
        };
        // x | key is (x & !key) ^ key, and the offset has taken the last term.
        let masks = Zeroizing::new([keys.map(|[and, _]| and), keys.map(|[_, or]| !or)]);
        self.push(step, &*masks);
    }

    fn two_rounds(&mut self, first: usize, second: usize) {
        let mut rounds = [self.round(first, 0), self.round(second, 1)];
        let [[of_a, of_b, of_x], [of_c, of_d, of_y]] = &rounds;
        for (step, calls) in [
            (Step::FirstPair, [of_a, of_b]),
            (Step::SecondPair, [of_x, of_c]),
            (Step::ThirdPair, [of_y, of_d]),
        ] {
            self.push(step, &[calls.map(|call| call.input)]);
            self.push(Step::S9, &[]);
            self.push(Step::S7, &[calls.map(|call| call.nine)]);
            self.push(Step::S9, &[]);
        }
        self.push(Step::EndRounds, &[]);
        rounds.zeroize();
    }

    /// Adds FO of one side's offsets to the other's, and returns the keys of its three FIs.
    fn round(&mut self, k: usize, side: usize) -> [FiKeys; 3] {
        let [mut left, mut right] = self.offsets[side];
        let calls = [(0, 5), (2, 1), (7, 3)].map(|(ko, ki)| {
            let (keys, offset) = fi_keys(left ^ self.key[(k + ko) % 8], self.derived[(k + ki) % 8]);
            (left, right) = (right, offset ^ right);
            keys
        });
        self.offsets[1 - side][0] ^= left ^ self.key[(k + 4) % 8];
        self.offsets[1 - side][1] ^= right;
        calls
    }

    /// Gives the step as many planes of `pairs` as it takes.
    fn push(&mut self, step: Step, pairs: &[[u16; 2]]) {
        let mut keys = [[0; 16]; 2];
        for (keys, &pair) in keys.iter_mut().zip(pairs) {
            *keys = planes(pair);
        }
        self.script.push(step, &keys.as_flattened()[..step.keys()]);
        keys.zeroize();
    }
}

/// The keys for FI of a word with this offset, and the offset of the result.
fn fi_keys(offset: u16, key: u16) -> (FiKeys, u16) {
    let keys = FiKeys {
        input: offset ^ FI_INPUT,
        nine: (key & 0x1ff) ^ NINE_OFFSET ^ S9_INPUT,
    };
    let seven_offset = S7_OUTPUT ^ (NINE_OFFSET & 0x7f) ^ key >> 9;
    (keys, seven_offset << 9 | (S9_OUTPUT ^ seven_offset))
}

/// FI of one word, by the circuits of the rounds.
fn fi(word: u16, key: u16) -> u16 {
    let (keys, offset) = fi_keys(word, key);
    let mut fi = Zeroizing::new(planes([keys.input; 2]));
    apply_s9(&mut fi);
    apply_s7(&mut fi, &*Zeroizing::new(planes([keys.nine; 2])));
    apply_s9(&mut fi);
    let output = Zeroizing::new(fi_output(&fi));
    (0..16).fold(offset, |word, n| word ^ (output[n] as u16 & 1 << n))
}

fn planes([low, high]: [u16; 2]) -> Pair<u32> {
    array::from_fn(|n| halves(u32::from(low >> n), u32::from(high >> n)))
}
