//! Camellia's rounds on planes.
//!
//! The state is (D2, D1), the order of the output. Each half is kept XORed with a mask that the key
//! schedule chooses. When F reads a half, its mask is the round key, and the XOR that changes the
//! mask also moves the half to the other side. The masks absorb the S-boxes' constants too.

mod sbox;

use std::array;

use crate::circuit::columns::{Pair, Word, add_key, select, split, turn, xor};
use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

/// `f(x)` is `F(x, F_INPUT) ^ F_OUTPUT`: the constants of the S-boxes, the latter after the P-function.
pub(super) const F_INPUT: [u32; 2] = [0xc5c5_c5e2, 0xc5c5_e2c5];
pub(super) const F_OUTPUT: [u32; 2] = [0x0000_0000, 0x8537_dc85];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Exchanges the halves. Keys: the masks of D1 and D2.
    Enter,
    /// Keys: the change to the mask of the half that F reads.
    Round,
    /// FL and its inverse. Keys: theirs.
    Layer,
}

impl Steps for Step {
    const ALL: &[Self] = &[Self::Enter, Self::Round, Self::Layer];

    fn keys(self) -> usize {
        match self {
            Self::Round => 16,
            Self::Enter | Self::Layer => 32,
        }
    }

    fn run<P: Plane>(self, state: &mut State<P>, _: &mut Held<P>, keys: &[P]) {
        let [left, right]: [Pair<P>; 2] = [split(state), split(&state[16..])];
        let masked = |half: Pair<P>, keys: &[P]| {
            let keys: Pair<P> = split(keys);
            [add_key(half[0], keys[0]), add_key(half[1], keys[1])]
        };
        let halves = match self {
            Self::Enter => [masked(right, &keys[16..]), masked(left, keys)],
            Self::Round => {
                let f = f(right);
                [
                    masked(right, keys),
                    [xor(left[0], f[0]), xor(left[1], f[1])],
                ]
            }
            Self::Layer => [fl_inverse(left, split(&keys[16..])), fl(right, split(keys))],
        };
        state.copy_from_slice(halves.as_flattened().as_flattened());
    }
}

#[inline(always)]
pub(super) fn f<P: Plane>(x: Pair<P>) -> Pair<P> {
    let (a, b) = (substitute(x[0], [1, 2, 3]), substitute(x[1], [0, 1, 2]));
    // The P-function, with three rotations in place of the usual four.
    let planes: [_; 8] = array::from_fn(|bit| {
        let (mut a, mut b) = (a[bit], b[bit]);
        a ^= turn(b, 2);
        b ^= a;
        a ^= turn(b, 1);
        b ^= turn(a, 2);
        [b, a]
    });
    [0, 1].map(|word| planes.map(|pair| pair[word]))
}

/// `columns` are those of SBOX2, SBOX3 and SBOX4, which rotate the output or the input of SBOX1.
#[inline(always)]
fn substitute<P: Plane>(x: Word<P>, columns: [u32; 3]) -> Word<P> {
    let [second, third, fourth] = columns.map(|column| 0xff_u32 << (8 * column));
    let y = sbox::sbox1(select(fourth, rotate_bytes_left(x, 1), x));
    let part =
        |distance, mask| rotate_bytes_left(y, distance).map(|y| y.keep_bytes(P::constant(mask)));
    let parts = [part(0, !(second | third)), part(1, second), part(7, third)];
    array::from_fn(|bit| parts[0][bit].merge(parts[1][bit]).merge(parts[2][bit]))
}

#[inline(always)]
fn rotate_bytes_left<P: Plane>(x: Word<P>, distance: usize) -> Word<P> {
    array::from_fn(|bit| x[(bit + 8 - distance) % 8])
}

pub(super) fn fl<P: Plane>([x1, x2]: Pair<P>, [k1, k2]: Pair<P>) -> Pair<P> {
    let x2 = xor(x2, and_rotated(x1, k1));
    [xor(x1, or(x2, k2)), x2]
}

pub(super) fn fl_inverse<P: Plane>([y1, y2]: Pair<P>, [k1, k2]: Pair<P>) -> Pair<P> {
    let y1 = xor(y1, or(y2, k2));
    [y1, xor(y2, and_rotated(y1, k1))]
}

/// `(x & key) <<< 1`.
fn and_rotated<P: Plane>(x: Word<P>, key: Word<P>) -> Word<P> {
    let mut y = rotate_bytes_left(array::from_fn(|bit| x[bit].keep_bytes(key[bit])), 1);
    y[0] = turn(y[0], 1);
    y
}

fn or<P: Plane>(x: Word<P>, key: Word<P>) -> Word<P> {
    array::from_fn(|bit| x[bit].fill_bytes(key[bit]))
}
