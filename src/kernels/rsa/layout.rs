//! Numbers in the form that the kernels keep them in. Only sizes decide branches and addresses.

use std::ops::Range;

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

    /// The low bits of a number in every place.
    pub(super) fn splat(shape: &'static Shape, number: &BoxedUint, bits: u32) -> Self {
        let mut image = Self::zero(shape);
        for place in 0..shape.numbers() {
            image.set(place, number, 0..bits);
        }
        image
    }

    /// Takes a place from an image of the same shape.
    pub(super) fn copy(&mut self, place: usize, from: &Self) {
        let rows = self.words.as_chunks_mut::<QPU_LANES>().0.iter_mut();
        for (to, row) in rows.zip(from.words.as_chunks::<QPU_LANES>().0) {
            to[from.lanes(place)].copy_from_slice(&row[from.lanes(place)]);
        }
    }

    /// Puts a range of the bits of `number` in a place.
    pub(super) fn set(&mut self, place: usize, number: &BoxedUint, bits: Range<u32>) {
        let (shape, mut start) = (self.shape, bits.start);
        for lane in self.lanes(place) {
            let rows = self.words.as_chunks_mut::<QPU_LANES>().0.iter_mut();
            for (row, width) in rows.zip(row_widths(shape)) {
                let wanted = width.min(bits.end.saturating_sub(start));
                let pair = bits_at(number, start) & !(u32::MAX << wanted);
                row[lane] = pair & shape.limb_mask() | pair >> shape.limb_bits << 16;
                start += width;
            }
        }
    }

    /// The number in a place, cut to a precision. A limb may exceed its width a little.
    pub(super) fn get(&self, place: usize, precision: u32) -> Number {
        let mut number = Number::new(BoxedUint::zero_with_precision(precision));
        let (words, shape) = (number.as_mut_words(), self.shape);
        let (mut start, mut carry) = (0, 0);
        for lane in self.lanes(place) {
            let rows = self.words.as_chunks::<QPU_LANES>().0.iter();
            for (row, width) in rows.zip(row_widths(shape)) {
                // A last row with one limb has anything in its high half.
                let high = if width > shape.limb_bits {
                    row[lane] >> 16
                } else {
                    0
                };
                carry += (row[lane] & 0xffff) + (high << shape.limb_bits);
                let pair = Word::from(carry & !(u32::MAX << width));
                carry >>= width;
                let (index, offset) = split(start);
                if let Some(word) = words.get_mut(index) {
                    *word |= pair << offset;
                }
                if let Some(word) = words.get_mut(index + 1) {
                    *word |= pair >> 1 >> (Word::BITS - 1 - offset);
                }
                start += width;
            }
        }
        number
    }

    fn lanes(&self, place: usize) -> Range<usize> {
        place * self.shape.lanes..(place + 1) * self.shape.lanes
    }
}

/// How many bits of a lane each row holds: two limbs, or one in the last of an odd count.
fn row_widths(shape: &Shape) -> impl Iterator<Item = u32> {
    let (limbs, limb_bits) = (shape.limbs as u32, shape.limb_bits);
    (0..).map(move |row| (limbs - 2 * row).min(2) * limb_bits)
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
