//! Numbers in the form that the kernels keep them in. Only sizes decide branches and addresses.

use crypto_bigint::{BoxedUint, Word};
use zeroize::Zeroizing;

use super::Number;
use super::shape::{QPU_LANES, Shape};

/// The numbers of one QPU, as they lie in memory.
pub(super) struct Image {
    shape: &'static Shape,
    pub(super) words: Zeroizing<Vec<u32>>,
}

impl Image {
    pub(super) fn zero(shape: &'static Shape) -> Self {
        let words = vec![0; shape.rows() * QPU_LANES].into();
        Self { shape, words }
    }

    /// The same number in every place.
    pub(super) fn splat(shape: &'static Shape, number: &BoxedUint) -> Self {
        let mut image = Self::zero(shape);
        for place in 0..shape.numbers() {
            image.set(place, number, 0..shape.max_bits());
        }
        image
    }

    /// Puts a range of the bits of `number`, rounded up to whole limbs, in a place that is zero.
    pub(super) fn set(&mut self, place: usize, number: &BoxedUint, bits: std::ops::Range<u32>) {
        let starts = bits.step_by(self.shape.limb_bits as usize);
        for ((word, shift), start) in limb_positions(self.shape, place).zip(starts) {
            self.words[word] |= (bits_at(number, start) & self.shape.limb_mask()) << shift;
        }
    }

    /// The number in a place, cut to a precision. A limb may exceed its width a little.
    pub(super) fn get(&self, place: usize, precision: u32) -> Number {
        let mut number = Number::new(BoxedUint::zero_with_precision(precision));
        let words = number.as_mut_words();
        let starts = (0..).step_by(self.shape.limb_bits as usize);
        let mut carry = 0;
        for ((word, shift), start) in limb_positions(self.shape, place).zip(starts) {
            carry += (self.words[word] >> shift) & 0xffff;
            let limb = Word::from(carry & self.shape.limb_mask());
            carry >>= self.shape.limb_bits;
            let (index, offset) = split(start);
            let parts = [limb << offset, limb >> 1 >> (Word::BITS - 1 - offset)];
            for (word, part) in words.iter_mut().skip(index).zip(parts) {
                *word |= part;
            }
        }
        number
    }
}

/// The word and the shift of each limb of the number in a place, from the lowest.
fn limb_positions(shape: &Shape, place: usize) -> impl Iterator<Item = (usize, usize)> {
    let lanes = place * shape.lanes..(place + 1) * shape.lanes;
    lanes.flat_map(|lane| {
        (0..shape.limbs).map(move |limb| (limb / 2 * QPU_LANES + lane, limb % 2 * 16))
    })
}

fn split(bit: u32) -> (usize, u32) {
    ((bit / Word::BITS) as usize, bit % Word::BITS)
}

/// The 32 bits of a number from `start` up, with zeros beyond its precision.
#[allow(clippy::unnecessary_cast, reason = "a word has 32 or 64 bits")]
pub(super) fn bits_at(number: &BoxedUint, start: u32) -> u32 {
    let word = |index| number.as_words().get(index).copied().unwrap_or(0);
    let (index, offset) = split(start);
    (word(index) >> offset | word(index + 1) << 1 << (Word::BITS - 1 - offset)) as u32
}
