//! GHASH's field on the host, which only checks the GPU with it.

use std::hint::black_box;

/// Four big-endian words, each held as a number. x^0 is the top bit of the first.
pub(super) type Words = [u32; 4];

/// The same as one number, whose big-endian bytes are the standard's block.
pub(super) fn from_words(words: &Words) -> u128 {
    words
        .iter()
        .fold(0, |element, &word| element << 32 | u128::from(word))
}

pub(super) fn to_words(element: u128) -> Words {
    [96, 64, 32, 0].map(|shift| (element >> shift) as u32)
}

/// All ones if the lowest bit is set. It is hidden from the optimiser, which could otherwise turn
/// the mask into a branch.
fn mask_of(word: u32) -> u32 {
    black_box((word & 1).wrapping_neg())
}

/// Takes the terms for the coefficients of a polynomial, from the highest on, and evaluates it at
/// x. In constant time.
pub(super) fn at_x(terms: impl Iterator<Item = Words>) -> u128 {
    let mut sum = [0; 4];
    for term in terms {
        let mut carry = mask_of(sum[3]) & 0xe1 << 24;
        for (word, addend) in sum.iter_mut().zip(term) {
            (*word, carry) = (*word >> 1 ^ carry ^ addend, *word << 31);
        }
    }
    from_words(&sum)
}

/// In constant time.
pub(super) fn multiply(a: u128, b: u128) -> u128 {
    let (a, b) = (to_words(a), to_words(b));
    at_x((0..128).map(|bit| {
        let mask = mask_of(a[3 - bit / 32] >> (bit % 32));
        b.map(|word| word & mask)
    }))
}
