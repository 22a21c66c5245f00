//! The 32-bit words of a 128-bit block, as planes.

use std::array;

use super::plane::Plane;

/// Plane j holds bit j of the word's four bytes, its *columns*. Column 0, the low byte of a plane,
/// comes first in memory, so it is the most significant.
pub(crate) type Word<P> = [P; 8];

/// Half a block.
pub(crate) type Pair<P> = [Word<P>; 2];

pub(crate) const EVEN_COLUMNS: u32 = 0x00ff_00ff;

#[inline(always)]
pub(crate) fn split<P: Plane, const WORDS: usize>(planes: &[P]) -> [Word<P>; WORDS] {
    array::from_fn(|word| array::from_fn(|bit| planes[8 * word + bit]))
}

#[inline(always)]
pub(crate) fn xor<P: Plane>(x: Word<P>, y: Word<P>) -> Word<P> {
    array::from_fn(|bit| x[bit] ^ y[bit])
}

/// `key` is the same for all blocks.
#[inline(always)]
pub(crate) fn add_key<P: Plane>(x: Word<P>, key: Word<P>) -> Word<P> {
    array::from_fn(|bit| x[bit].xor_bytes(key[bit]))
}

/// Column c of the result is column c + `columns` of `plane`.
#[inline(always)]
pub(crate) fn turn<P: Plane>(plane: P, columns: u32) -> P {
    plane.rotate_right(8 * columns)
}

/// The columns of `chosen` that `mask` covers, and the others of `other`.
#[inline(always)]
pub(crate) fn select<P: Plane>(mask: u32, chosen: Word<P>, other: Word<P>) -> Word<P> {
    array::from_fn(|bit| P::select_bytes(P::constant(mask), chosen[bit], other[bit]))
}
