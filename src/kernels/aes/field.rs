//! AES's byte arithmetic, on the four bytes of a word at once and without tables.

use std::array;

use crate::circuit::aes_sbox::aes_sbox;

pub(super) const LOW_BITS: u32 = 0x0101_0101;

/// What the S-box circuits leave out, in every byte.
pub(super) const SBOX_CONSTANT: u32 = 0x63 * LOW_BITS;

/// A 4 x 4 matrix of bytes, a word for each row or for each column.
pub(super) type Matrix = [u32; 4];

/// Fills each byte with its bit `bit`.
pub(super) fn spread_bit(word: u32, bit: usize) -> u32 {
    let bits = word >> bit & LOW_BITS;
    (bits << 8).wrapping_sub(bits)
}

/// Multiplies each byte by a public factor.
pub(super) fn multiply(mut word: u32, mut factor: u8) -> u32 {
    let mut product = 0;
    while factor != 0 {
        if factor & 1 == 1 {
            product ^= word;
        }
        word = (word << 1 & !LOW_BITS) ^ (spread_bit(word, 7) & (0x1b * LOW_BITS));
        factor >>= 1;
    }
    product
}

/// The S-box of each byte, less [`SBOX_CONSTANT`].
pub(super) fn substitute(word: u32) -> u32 {
    let planes = aes_sbox(array::from_fn(|bit| word >> bit));
    (0..8).fold(0, |word, bit| word | (planes[bit] & LOW_BITS) << bit)
}

pub(super) fn transpose([a, b, c, d]: Matrix) -> Matrix {
    // Exchanges the high parts of `low` with the low parts of `high`.
    let exchange = |low: u32, high: u32, distance: u32, mask: u32| {
        let difference = (low >> distance ^ high) & mask;
        (low ^ difference << distance, high ^ difference)
    };
    let ((a, b), (c, d)) = (exchange(a, b, 8, 0xff_00ff), exchange(c, d, 8, 0xff_00ff));
    let ((a, c), (b, d)) = (exchange(a, c, 16, 0xffff), exchange(b, d, 16, 0xffff));
    [a, b, c, d]
}

/// Rotates a row left by whole bytes, to where a kernel keeps its columns.
pub(super) fn turn(row: u32, bytes: usize) -> u32 {
    row.rotate_left(8 * bytes as u32)
}
