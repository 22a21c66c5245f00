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

/// In constant time.
pub(super) fn multiply(a: u128, b: u128) -> u128 {
    let b = to_words(b);
    let mut product = [0; 4];
    // Horner's rule, from the highest coefficient of `a`.
    for word in to_words(a).into_iter().rev() {
        for bit in 0..32 {
            // Hidden from the optimiser, which could otherwise turn the masks into branches.
            let [overflow, taken] =
                black_box([product[3], word >> bit].map(|low| (low & 1).wrapping_neg()));
            let mut carry = overflow & 0xe1 << 24;
            for (word, addend) in product.iter_mut().zip(b) {
                (*word, carry) = (*word >> 1 ^ carry ^ addend & taken, *word << 31);
            }
        }
    }
    from_words(&product)
}
