//! Takes the words of a key schedule to planes and back, for the ciphers with 128-bit blocks.

use std::array;

use zeroize::Zeroizing;

use super::script::Script;
use super::steps::Steps;
use crate::circuit::columns::Word;

/// One bit of each column of a plane.
const FIRST_BLOCK: u32 = 0x0101_0101;

/// The planes that have `word` in every block.
pub(super) fn spread(word: u32) -> Word<u32> {
    array::from_fn(|bit| {
        let bits = (word.swap_bytes() >> bit) & FIRST_BLOCK;
        (bits << 8).wrapping_sub(bits)
    })
}

/// The word of the first block.
pub(super) fn gather(planes: Word<u32>) -> u32 {
    let bits = (0..8).map(|bit| (planes[bit] & FIRST_BLOCK) << bit);
    bits.fold(0, |word, bit| word | bit).swap_bytes()
}

/// Adds `step` to `script`, with the planes of `words` as its keys.
pub(super) fn push<S: Steps, const WORDS: usize>(
    script: &mut Script<S>,
    step: S,
    words: [u32; WORDS],
) {
    script.push(step, Zeroizing::new(words.map(spread)).as_flattened());
}

/// The first words of `key`, and zeros after its end.
pub(super) fn big_endian<const WORDS: usize>(key: &[u8]) -> Zeroizing<[u32; WORDS]> {
    let (words, _) = key.as_chunks();
    let word = |n| words.get(n).map_or(0, |&bytes| u32::from_be_bytes(bytes));
    Zeroizing::new(array::from_fn(word))
}

pub(super) fn xor<const WORDS: usize>(x: [u32; WORDS], y: [u32; WORDS]) -> [u32; WORDS] {
    array::from_fn(|n| x[n] ^ y[n])
}
