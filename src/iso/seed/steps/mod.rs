//! SEED's rounds on planes.
//!
//! The state is (R, L), the order of the output. Each half is kept XORed with the key of the next round
//! that reads it, and the XOR that changes the key also moves the half to the other side.
//!
//! F is three times the same stage on two held words: (b, a) becomes (G(a), G(a) + b).

mod sbox;

use std::array;

use crate::circuit::columns::{EVEN_COLUMNS, Pair, Word, add_key, split, turn, xor};
use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Exchanges the halves, and starts F. Keys: those of the first two rounds.
    Enter,
    Stage,
    /// Ends a round, and starts F again. Keys: the XOR of this round's and those of the next but one.
    Exchange,
}

impl Steps for Step {
    const ALL: &[Self] = &[Self::Enter, Self::Stage, Self::Exchange];

    fn keys(self) -> usize {
        match self {
            Self::Enter => 32,
            Self::Stage => 0,
            Self::Exchange => 16,
        }
    }

    fn held(self) -> usize {
        16
    }

    fn run<P: Plane>(self, state: &mut State<P>, held: &mut Held<P>, keys: &[P]) {
        let [w0, w1, w2, w3] = split(state);
        let [b, a] = split(held);
        let keyed = |word, n: usize| add_key(word, split::<P, 1>(&keys[8 * n..])[0]);
        let words = match self {
            Self::Enter => [keyed(w2, 0), keyed(w3, 1), keyed(w0, 2), keyed(w1, 3)],
            Self::Stage => [w0, w1, w2, w3],
            Self::Exchange => [xor(w2, a), xor(w3, b), keyed(w0, 0), keyed(w1, 1)],
        };
        let next: Pair<P> = match self {
            Self::Stage => {
                let g = g(a);
                [g, add(g, b)]
            }
            Self::Enter | Self::Exchange => [words[0], xor(words[0], words[1])],
        };
        state.copy_from_slice(words.as_flattened());
        held[..16].copy_from_slice(next.as_flattened());
    }
}

/// The masks m0 to m3 make each bit of a column the sum of that bit of three columns. Which column
/// is left out is a reflection of the four, with an axis that depends on the bit.
#[inline(always)]
pub(super) fn g<P: Plane>(x: Word<P>) -> Word<P> {
    let [s0, s1] = sbox::both(x);
    let odd_columns = P::constant(!EVEN_COLUMNS);
    array::from_fn(|bit| {
        let odd = match (sbox::CONSTANTS[0] >> bit) & 1 {
            0 => s0[bit].keep_bytes(odd_columns),
            _ => s0[bit].invert_and_keep_bytes(odd_columns),
        };
        let even = match (sbox::CONSTANTS[1] >> bit) & 1 {
            0 => s1[bit].drop_bytes(odd_columns),
            _ => (!s1[bit]).drop_bytes(odd_columns),
        };
        let columns = odd.merge(even);
        let opposite = turn(columns, 2);
        let pairs = columns ^ opposite;
        let reflected = match bit / 4 {
            0 => opposite.keep_bytes(odd_columns).merge(even),
            _ => opposite.drop_bytes(odd_columns).merge(odd),
        };
        match bit / 2 % 2 {
            0 => turn(pairs, 1) ^ reflected,
            _ => turn(reflected, 1) ^ pairs,
        }
    })
}

/// Addition modulo 2^32. The columns find their carries out side by side, pass them on, and then
/// ripple again.
#[inline(always)]
fn add<P: Plane>(x: Word<P>, y: Word<P>) -> Word<P> {
    let passes = xor(x, y);
    let makes: Word<P> = array::from_fn(|bit| x[bit] & y[bit]);
    let carry_out = |carry: P, bit: usize| makes[bit].merge(passes[bit] & carry);

    let column_makes = (1..8).fold(makes[0], carry_out);
    let column_passes = (1..8).fold(passes[0], |all, bit| all & passes[bit]);
    let mut carry = column_makes >> 8;
    for _ in 0..2 {
        carry = column_makes.merge(column_passes & carry) >> 8;
    }
    array::from_fn(|bit| {
        let sum = passes[bit] ^ carry;
        carry = carry_out(carry, bit);
        sum
    })
}
