//! Numbers in the form that the kernels keep them in. Only sizes decide branches and addresses.

use std::ops::Range;

use crypto_bigint::BoxedUint;
use zeroize::Zeroizing;

use super::number::{bits_at, put_bits_at};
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

    /// Puts the number in a place into one that is zero, as far as its precision goes. A limb may
    /// exceed its width a little.
    pub(super) fn get(&self, place: usize, number: &mut BoxedUint) {
        let shape = self.shape;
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
                put_bits_at(number, start, carry & !(u32::MAX << width));
                carry >>= width;
                start += width;
            }
        }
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
