//! CAST5's rounds on plain words, with its tables as polynomials.
//!
//! A bitslice of the tables would be eight times as large as the instruction cache. So a lane takes
//! its 16 blocks through the rounds a *pair* at a time, which shares the cost of reading a table.

use std::array;
use std::hint::black_box;

use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

/// Where the blocks of the current pair have their left halves.
const LEFT: [usize; 2] = [0, 16];
/// How far a right half is from its left half, and so also how many pairs there are.
pub(crate) const PAIRS: usize = 8;

/// The products of up to 4 of 8 bits. The tables need no others, since their columns are bent
/// functions.
pub(crate) const TERMS: usize = 163;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Add,
    Xor,
    Subtract,
}

/// Between the steps of a round, each block holds the rest of its index, its latest value, and the
/// value before that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Turns the pair's words from little-endian to big-endian, or back.
    ReverseBytes,
    /// Takes the masking key and the distance of a rotation to the right, and makes the index.
    Begin(Operator),
    /// Takes a polynomial, and uses up the top byte of the index for a new value.
    LookUp,
    /// Makes one value of the last two.
    Combine(Operator),
    /// XORs the value into the left half, and exchanges the halves.
    End,
    /// Exchanges the halves once more, and brings up the next pair.
    NextPair,
}

impl Steps for Step {
    const ALL: &[Self] = &[
        Self::ReverseBytes,
        Self::Begin(Operator::Add),
        Self::Begin(Operator::Xor),
        Self::Begin(Operator::Subtract),
        Self::LookUp,
        Self::Combine(Operator::Add),
        Self::Combine(Operator::Xor),
        Self::Combine(Operator::Subtract),
        Self::End,
        Self::NextPair,
    ];

    fn keys(self) -> usize {
        match self {
            Self::Begin(_) => 2,
            Self::LookUp => TERMS,
            _ => 0,
        }
    }

    fn held(self) -> usize {
        match self {
            Self::Begin(_) | Self::Combine(_) => 4,
            Self::LookUp => 6,
            _ => 0,
        }
    }

    fn reads_table(self) -> bool {
        self == Self::LookUp
    }

    fn run<P: Plane>(self, state: &mut State<P>, held: &mut Held<P>, keys: &[P]) {
        let [index, value, earlier, ..] = held.as_chunks_mut::<2>().0 else {
            unreachable!("more planes than these can be held");
        };
        match self {
            Self::ReverseBytes => {
                for word in state.iter_mut().step_by(PAIRS) {
                    let (up, down) = (word.rotate_left(8), word.rotate_right(8));
                    *word = P::select_bytes(P::constant(0x00ff_00ff), up, down);
                }
            }
            Self::Begin(operator) => {
                let masked = LEFT.map(|left| operator.apply(keys[0], state[left + PAIRS]));
                *index = masked.map(|word| word.rotate_right_by(keys[1]));
                *value = [P::constant(0); 2];
            }
            Self::LookUp => {
                (*earlier, *value) = (*value, look_up(keys, *index));
                *index = index.map(|word| word << 8);
            }
            Self::Combine(operator) => {
                *value = array::from_fn(|n| operator.apply(earlier[n], value[n]));
            }
            Self::End => {
                for (left, value) in LEFT.into_iter().zip(*value) {
                    state[left] ^= value;
                    state.swap(left, left + PAIRS);
                }
            }
            Self::NextPair => {
                LEFT.iter().for_each(|&left| state.swap(left, left + PAIRS));
                state.chunks_mut(PAIRS).for_each(|all| all.rotate_left(1));
            }
        }
    }
}

impl Operator {
    fn apply<P: Plane>(self, a: P, b: P) -> P {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Xor => a ^ b,
            Self::Subtract => a.wrapping_sub(b),
        }
    }
}

/// A table's entries for the top bytes of `indices`. The coefficients come by rising number of
/// their term, where the product of bits 0 and 3 has the number 0b1001.
pub(crate) fn look_up<P: Plane, const N: usize>(polynomial: &[P], indices: [P; N]) -> [P; N] {
    let spread = |index: P, bit: usize| (index << (7 - bit as u32)).shift_right_signed(31);
    // The CPU's compiler might branch on a word that it knew to be 0 or -1.
    let bits: [_; 8] = black_box(array::from_fn(|bit| {
        indices.map(|index| spread(index, bit))
    }));
    let mut coefficients = polynomial.iter();
    let mut next = || [*coefficients.next().expect("each term has one"); N];
    let add_product = |sum: &mut [P; N], factor: [P; N], bit: usize| {
        *sum = array::from_fn(|n| sum[n] ^ factor[n].keep_bytes(bits[bit][n]));
    };
    // Horner's rule: each bit multiplies a polynomial of lower degree in the bits below it.
    let mut quartic = next();
    for a in 0..8 {
        let mut cubic = next();
        for b in 0..a {
            let mut quadratic = next();
            for c in 0..b {
                let mut linear = next();
                for d in 0..c {
                    add_product(&mut linear, next(), d);
                }
                add_product(&mut quadratic, linear, c);
            }
            add_product(&mut cubic, quadratic, b);
        }
        add_product(&mut quartic, cubic, a);
    }
    quartic
}
