//! CLEFIA's rounds on planes.
//!
//! During the rounds, T0 and T2 have their odd columns exchanged, and so have T1 and T3. Then every
//! input of S0 is in one word and every input of S1 in another. Each word is also kept XORed with a
//! mask that the key schedule chooses. When F reads a word, its mask is the round key, and the XOR that
//! changes the mask also moves the word along. The masks absorb the S-boxes' constants too.

mod s0;
mod s1;

use std::array;

use crate::circuit::columns::{EVEN_COLUMNS, Pair, Word, add_key, select, split, turn, xor};
use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

/// `add_f` adds `F0(F_INPUT[0], x) ^ F_OUTPUT[0]`, and likewise F1: the constants of the S-boxes, the
/// latter after M0 and M1.
pub(super) const F_INPUT: [u32; 2] = [0x115a_115a, 0x5a11_5a11];
pub(super) const F_OUTPUT: [u32; 2] = [0x0eb7_0eb7, 0x06bf_06bf];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Keys: the masks of T0 to T3, before their columns are exchanged.
    Enter,
    /// Keys: the changes to the masks of T0 and T2, with their columns exchanged.
    Round,
    InverseRound,
    /// Undoes the last round's rotation of the words, and the exchange of columns.
    Leave,
    InverseLeave,
}

impl Steps for Step {
    const ALL: &[Self] = &[
        Self::Leave,
        Self::Round,
        Self::Enter,
        Self::InverseRound,
        Self::InverseLeave,
    ];

    fn keys(self) -> usize {
        match self {
            Self::Enter => 32,
            Self::Round | Self::InverseRound => 16,
            Self::Leave | Self::InverseLeave => 0,
        }
    }

    fn run<P: Plane>(self, state: &mut State<P>, _: &mut Held<P>, keys: &[P]) {
        let mut words: [Word<P>; 4] = split(state);
        words = match self {
            Self::Enter => {
                let masks: [_; 4] = split(keys);
                exchange_all(array::from_fn(|n| add_key(words[n], masks[n])))
            }
            Self::Round | Self::InverseRound => round(words, split(keys)),
            Self::Leave | Self::InverseLeave => exchange_all(words),
        };
        match self {
            Self::Enter => {}
            Self::Round | Self::InverseLeave => words.rotate_left(1),
            Self::InverseRound | Self::Leave => words.rotate_right(1),
        }
        state.copy_from_slice(words.as_flattened());
    }
}

#[inline(always)]
fn round<P: Plane>([t0, t1, t2, t3]: [Word<P>; 4], changes: Pair<P>) -> [Word<P>; 4] {
    let [t1, t3] = add_f([t0, t2], [t1, t3]);
    let [t0, t2] = [add_key(t0, changes[0]), add_key(t2, changes[1])];
    [t0, t1, t2, t3]
}

#[inline(always)]
fn exchange_all<P: Plane>([t0, t1, t2, t3]: [Word<P>; 4]) -> [Word<P>; 4] {
    let ([t0, t2], [t1, t3]) = (exchange([t0, t2]), exchange([t1, t3]));
    [t0, t1, t2, t3]
}

/// Exchanges the odd columns of two words.
#[inline(always)]
pub(super) fn exchange<P: Plane>([x, y]: Pair<P>) -> Pair<P> {
    [select(EVEN_COLUMNS, x, y), select(EVEN_COLUMNS, y, x)]
}

/// XORs F0 and F1 of `x` into `y`. Both pairs have their odd columns exchanged.
///
/// Turning the second word by a column puts F0's bytes into the even columns of both, and F1's into the
/// odd ones. Let ' turn a word by two columns. Then the matrices take u to u + a(v + v') + b(u' + v'),
/// and v likewise, where (a, b) is (2, 4) for M0 and (10, 2) for M1.
#[inline(always)]
pub(super) fn add_f<P: Plane>([x0, x1]: Pair<P>, [mut y0, mut y1]: Pair<P>) -> Pair<P> {
    let from_s1 = s1::s1(x1);
    let from_s0 = s0::s0(x0);
    let sums: [_; 8] = array::from_fn(|bit| {
        y0[bit] ^= from_s0[bit];
        y1[bit] ^= from_s1[bit];
        let (u, v) = (from_s0[bit], turn(from_s1[bit], 1));
        let (u_opposite, v_opposite) = (turn(u, 2), turn(v, 2));
        [u ^ u_opposite, v ^ v_opposite, u_opposite ^ v_opposite]
    });
    let [of_u, of_v, of_both] = [0, 1, 2].map(|n| sums.map(|sums| sums[n]));

    let half_of_b_term = select(EVEN_COLUMNS, double(of_both), of_both);
    let terms = |sum: Word<P>| {
        let in_f1 = sum.map(|plane| plane.drop_bytes(P::constant(EVEN_COLUMNS)));
        let half_of_a_term = xor(sum, double(double(in_f1)));
        double(xor(half_of_a_term, half_of_b_term))
    };
    let y0 = xor(y0, terms(of_v));
    [y0, xor(y1, terms(of_u).map(|plane| turn(plane, 3)))]
}

/// Multiplies each column by z, modulo z^8 + z^4 + z^3 + z^2 + 1.
#[inline(always)]
fn double<P: Plane>([x0, x1, x2, x3, x4, x5, x6, x7]: Word<P>) -> Word<P> {
    [x7, x0, x1 ^ x7, x2 ^ x7, x3 ^ x7, x4, x5, x6]
}
