//! HIGHT's rounds on bit planes.
//!
//! Bytes n and n + 4 of a block are treated alike, and share eight planes: the first has their low
//! halves. So one run of F0 and one of F1 make a round, and rotating a byte only renames its
//! planes.

use std::array;

use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

/// From the lowest bit up.
type Byte<P> = [P; 8];
type Bytes<P> = [Byte<P>; 4];

/// With two, a step computes every plane anew and has none to move.
pub(crate) const ROUNDS_IN_STEP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Takes two key bytes for each round: those that follow F1, and those that follow F0.
    Rounds,
    /// The last round does not rotate the block, so this takes that back.
    RotateDown,
    /// Takes two key bytes: those to add, and those to XOR.
    Whiten,
    RotateUp,
    UndoRounds,
}

impl Steps for Step {
    const ALL: &[Self] = &[
        Self::Rounds,
        Self::RotateDown,
        Self::Whiten,
        Self::RotateUp,
        Self::UndoRounds,
    ];

    fn keys(self) -> usize {
        match self {
            Self::Rounds | Self::UndoRounds => 16 * ROUNDS_IN_STEP,
            Self::Whiten => 16,
            Self::RotateDown | Self::RotateUp => 0,
        }
    }

    fn run<P: Plane>(self, state: &mut State<P>, _: &mut Held<P>, keys: &[P]) {
        let x: Bytes<P> = array::from_fn(|n| state.as_chunks().0[n]);
        let keys = keys.as_chunks().0.as_chunks().0;
        let x = match self {
            Self::Rounds => keys.iter().fold(x, |x, key| rotate_up(mix(x, key, add))),
            Self::UndoRounds => (keys.iter()).fold(x, |x, key| rotate_down(mix(x, key, subtract))),
            Self::RotateDown => rotate_down(x),
            Self::RotateUp => rotate_up(x),
            Self::Whiten => [
                add_key(x[0], keys[0][0]),
                x[1],
                xor_key(x[2], keys[0][1]),
                x[3],
            ],
        };
        state.copy_from_slice(x.as_flattened());
    }
}

/// A round without its rotation.
fn mix<P: Plane>(
    [x0, x1, x2, x3]: Bytes<P>,
    &[key1, key0]: &[Byte<P>; 2],
    combine: impl Fn(Byte<P>, Byte<P>) -> Byte<P>,
) -> Bytes<P> {
    let x1 = combine(x1, xor_key(sum_of_rotations(x0, [3, 4, 6]), key1));
    let mask = add_key(sum_of_rotations(x2, [1, 2, 7]), key0);
    [x0, x1, x2, array::from_fn(|n| x3[n] ^ mask[n])]
}

/// F0 or F1.
fn sum_of_rotations<P: Plane>(x: Byte<P>, left: [usize; 3]) -> Byte<P> {
    array::from_fn(|n| {
        x[(n + 8 - left[0]) % 8] ^ x[(n + 8 - left[1]) % 8] ^ x[(n + 8 - left[2]) % 8]
    })
}

/// Bytes 3 and 7 become bytes 4 and 0, so they change halves.
fn rotate_up<P: Plane>([x0, x1, x2, x3]: Bytes<P>) -> Bytes<P> {
    [x3.map(|plane| plane.rotate_right(16)), x0, x1, x2]
}

fn rotate_down<P: Plane>([x0, x1, x2, x3]: Bytes<P>) -> Bytes<P> {
    [x1, x2, x3, x0.map(|plane| plane.rotate_right(16))]
}

fn xor_key<P: Plane>(x: Byte<P>, key: Byte<P>) -> Byte<P> {
    array::from_fn(|n| x[n].xor_bytes(key[n]))
}

/// A key's planes are masks of whole bytes, so the mul pipe can do half of this.
fn add_key<P: Plane>(x: Byte<P>, key: Byte<P>) -> Byte<P> {
    add_with_carries(|n| {
        let both = x[n].keep_bytes(key[n]);
        (x[n].fill_bytes(key[n]).without(both), both)
    })
}

fn add<P: Plane>(x: Byte<P>, y: Byte<P>) -> Byte<P> {
    add_with_carries(|n| (x[n] ^ y[n], x[n] & y[n]))
}

/// `half_sum` gives the XOR and the AND of the two numbers' nth bits.
fn add_with_carries<P: Plane>(half_sum: impl Fn(usize) -> (P, P)) -> Byte<P> {
    let mut carry = P::constant(0);
    array::from_fn(|n| {
        let (one, both) = half_sum(n);
        let sum = one ^ carry;
        carry = both.merge(one & carry);
        sum
    })
}

/// The borrows are the carries of adding `y` back.
fn subtract<P: Plane>(x: Byte<P>, y: Byte<P>) -> Byte<P> {
    let mut borrow = P::constant(0);
    array::from_fn(|n| {
        let one = y[n] ^ borrow;
        let difference = x[n] ^ one;
        borrow = (y[n] & borrow).merge(one & difference);
        difference
    })
}
