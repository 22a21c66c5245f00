//! Key bits as planes, for the ciphers that have two bits of a block in each.

use std::hint::black_box;

/// The plane whose halves are filled with the lowest bits of `low` and of `high`.
pub(super) fn halves(low: u32, high: u32) -> u32 {
    // The compiler might branch on a value that it knew to be one bit.
    let bits = black_box((low & 1) | (high & 1) << 16);
    (bits << 16).wrapping_sub(bits)
}
