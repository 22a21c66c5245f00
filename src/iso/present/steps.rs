//! PRESENT's rounds on bit planes.
//!
//! A plane holds two bits of each block, whose numbers differ in one binary digit: its *pairing*.
//! The bit that has a 1 there is in the plane's low half, and the other five digits number the
//! plane. Blocks arrive and leave paired by digit 5.
//!
//! The permutation only rotates the digits of each bit's number, so it renames the planes and
//! lowers the pairing by two. The S-box needs digits 0 and 1 in different planes, so after every
//! second round the bits are paired anew.

use std::array;

use crate::circuit::halves::{high, low, lowered, raised};
use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

/// The pairing before the rounds 1, 3, 5 and so on.
pub(crate) const ODD: usize = 5;
/// The pairing before the rounds 2, 4, 6 and so on.
pub(crate) const EVEN: usize = ODD - 2;

/// Each step takes the 32 planes of one round key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    OddRound,
    EvenRound,
    LastKey,
    UndoLastKey,
    UndoOddRound,
    UndoEvenRound,
}

impl Steps for Step {
    const ALL: &[Self] = &[
        Self::OddRound,
        Self::EvenRound,
        Self::LastKey,
        Self::UndoLastKey,
        Self::UndoOddRound,
        Self::UndoEvenRound,
    ];

    fn keys(self) -> usize {
        32
    }

    fn run<P: Plane>(self, state: &mut State<P>, _: &mut Held<P>, key: &[P]) {
        let planes = reverse_bytes(*state);
        *state = reverse_bytes(match self {
            Self::OddRound => round(planes, key),
            Self::EvenRound => pair_anew(round(planes, key), EVEN - 2, ODD),
            Self::LastKey => add_key(pair_anew(planes, EVEN, ODD), key),
            Self::UndoLastKey => pair_anew(add_key(planes, key), ODD, EVEN),
            Self::UndoOddRound => undo_round(planes, key),
            Self::UndoEvenRound => undo_round(pair_anew(planes, ODD, EVEN - 2), key),
        });
    }
}

/// PRESENT reads a block as a big-endian number.
fn reverse_bytes<P: Plane>(planes: State<P>) -> State<P> {
    array::from_fn(|n| planes[n ^ 24])
}

fn round<P: Plane>(planes: State<P>, key: &[P]) -> State<P> {
    let mut planes = add_key(planes, key);
    for nibble in planes.as_chunks_mut().0 {
        *nibble = substitute(*nibble);
    }
    array::from_fn(|n| planes[4 * (n % 8) + n / 8])
}

fn undo_round<P: Plane>(planes: State<P>, key: &[P]) -> State<P> {
    let mut planes = array::from_fn(|n| planes[8 * (n % 4) + n / 4]);
    for nibble in planes.as_chunks_mut().0 {
        *nibble = undo_substitute(*nibble);
    }
    add_key(planes, key)
}

fn add_key<P: Plane>(planes: State<P>, key: &[P]) -> State<P> {
    array::from_fn(|n| planes[n].xor_bytes(key[n]))
}

/// The bits that [`substitute`] takes inverted. A round key inverts them at no cost.
pub(crate) const INVERTED: u64 = 0b0101;

/// The S-box, from the lowest bit up. A search found this circuit and the next, each of which needs
/// the add pipe for only 11 gates.
pub(crate) fn substitute<P: Plane>([x0, x1, x2, x3]: [P; 4]) -> [P; 4] {
    let a = x1 ^ x2;
    let b = x1 | x2;
    let c = b ^ x3;
    let d = (a | x3).without(b.without(x1));
    let e = a ^ c;
    let f = d | x0;
    let y3 = e ^ f;
    let y1 = e ^ d.without(f.without(x0));
    [c ^ x0, y1, c ^ (y1 & y3), y3]
}

/// The bits that [`undo_substitute`] takes inverted, and those that it leaves so.
pub(crate) const UNDO_INVERTED: [u64; 2] = [0b0001, 0b0100];

fn undo_substitute<P: Plane>([y0, y1, y2, y3]: [P; 4]) -> [P; 4] {
    let a = !(y0 ^ y3);
    let b = y2 ^ (y1 & y3);
    let x0 = b ^ y0;
    let c = a ^ y1;
    let d = b ^ c;
    let e = a ^ (d & x0);
    let f = d & e;
    let g = c | e;
    [x0, g.without(e.without(f)), g.without(f), b ^ g]
}

/// Changes the pairing, by exchanging halves between planes.
fn pair_anew<P: Plane>(planes: State<P>, old: usize, new: usize) -> State<P> {
    let mut paired = planes;
    for bit in (0..64).filter(|bit| bit & (1 << old | 1 << new) == 0) {
        let [zero, one] = [bit, bit | 1 << new].map(|bit| planes[plane_of(bit, old)]);
        paired[plane_of(bit, new)] = lowered(one).merge(high(zero));
        paired[plane_of(bit | 1 << old, new)] = low(one).merge(raised(zero));
    }
    paired
}

/// The number of the plane that holds a bit of the block.
pub(crate) const fn plane_of(bit: usize, pairing: usize) -> usize {
    (bit >> (pairing + 1) << pairing) | (bit % (1 << pairing))
}
