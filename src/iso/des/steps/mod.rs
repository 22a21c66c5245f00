//! The rounds of DES on bit planes. Bits and S-boxes are in the order of FIPS 46-3, counted from 0.
//!
//! The initial permutation only renames the state: L and R get 16 planes each, with bits 8n to
//! 8n + 3 in the high halves and the next four in the low halves. So the even S-boxes run in the
//! high halves and the odd ones in the low, and two boxes share each addition of a key plane.

pub(crate) mod sboxes;

use std::array;

use self::sboxes::substitute;
use crate::circuit::halves::{high, low, lowered, raised};
use crate::circuit::plane::Plane;
use crate::iso::steps::{Held, State, Steps};

pub(crate) const KEY_PLANES: usize = 24;

/// The permutation P: the bit of the S-boxes' output that each bit of f takes.
pub(crate) const PERMUTATION: [usize; 32] = [
    15, 6, 19, 20, 28, 11, 27, 16, 0, 14, 22, 25, 4, 17, 30, 9, 1, 7, 23, 13, 31, 26, 2, 8, 18, 12,
    29, 5, 21, 10, 3, 24,
];

/// The bit of f that each bit of the S-boxes' output becomes.
const DESTINATION: [usize; 32] = {
    let mut destination = [0; 32];
    let mut bit = 0;
    while bit < 32 {
        destination[PERMUTATION[bit]] = bit;
        bit += 1;
    }
    destination
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Takes a round key, laid out by [`key_place`].
    Round,
    /// Exchanges L and R, after the sixteenth round.
    Exchange,
}

impl Steps for Step {
    const ALL: &[Self] = &[Self::Round, Self::Exchange];

    fn keys(self) -> usize {
        match self {
            Self::Round => KEY_PLANES,
            Self::Exchange => 0,
        }
    }

    fn run<P: Plane>(self, state: &mut State<P>, _: &mut Held<P>, key: &[P]) {
        let mut left: Side<P> = array::from_fn(|n| state[left_plane(n)]);
        let right: Side<P> = array::from_fn(|n| state[left_plane(n) + 1]);
        if self == Self::Round {
            let f = cipher_function(&right, key);
            left = array::from_fn(|n| left[n] ^ f[n]);
        }
        for n in 0..16 {
            state[left_plane(n)] = right[n];
            state[left_plane(n) + 1] = left[n];
        }
    }
}

/// L or R.
type Side<P> = [P; 16];

/// The initial permutation: where the state has plane `n` of L. That of R follows it.
fn left_plane(n: usize) -> usize {
    8 * (3 - n % 4) + 6 - 2 * (n / 4)
}

/// The plane of L or R that holds `bit`.
fn plane_of(bit: usize) -> usize {
    4 * (bit / 8) + bit % 4
}

fn bit_is_high(bit: usize) -> bool {
    bit % 8 < 4
}

fn box_is_high(sbox: usize) -> bool {
    sbox.is_multiple_of(2)
}

/// The expansion E: the bit of R that an S-box takes as `input`.
pub(crate) fn expanded_bit(sbox: usize, input: usize) -> usize {
    (4 * sbox + input + 31) % 32
}

/// The key plane for an input of an S-box, and whether that has its high half.
pub(crate) fn key_place(sbox: usize, input: usize) -> (usize, bool) {
    let bit = expanded_bit(sbox, input);
    let plane = match input {
        0 => 16 + bit / 8,
        5 => 20 + bit / 8,
        _ => plane_of(bit),
    };
    (plane, box_is_high(sbox))
}

/// The standard's f(R, K).
fn cipher_function<P: Plane>(right: &Side<P>, key: &[P]) -> Side<P> {
    let mut f = [P::constant(0); 16];
    add_box::<0, P>(&mut f, right, key);
    add_box::<1, P>(&mut f, right, key);
    add_box::<2, P>(&mut f, right, key);
    add_box::<3, P>(&mut f, right, key);
    add_box::<4, P>(&mut f, right, key);
    add_box::<5, P>(&mut f, right, key);
    add_box::<6, P>(&mut f, right, key);
    add_box::<7, P>(&mut f, right, key);
    f
}

/// Fills in one S-box's bits of `f`. With `SBOX` a constant, so is every index.
fn add_box<const SBOX: usize, P: Plane>(f: &mut Side<P>, right: &Side<P>, key: &[P]) {
    let inputs = array::from_fn(|input| {
        let bit = expanded_bit(SBOX, input);
        let mut plane = right[plane_of(bit)];
        if bit_is_high(bit) != box_is_high(SBOX) {
            plane = plane.rotate_right(16);
        }
        plane.xor_bytes(key[key_place(SBOX, input).0])
    });
    for (n, output) in substitute(SBOX, inputs).into_iter().enumerate() {
        let bit = DESTINATION[4 * SBOX + n];
        let placed = match (box_is_high(SBOX), bit_is_high(bit)) {
            (false, false) => low(output),
            (false, true) => raised(output),
            (true, false) => lowered(output),
            (true, true) => high(output),
        };
        f[plane_of(bit)] = f[plane_of(bit)].merge(placed);
    }
}
