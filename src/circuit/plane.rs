//! The operations that a circuit may use.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

/// A 32-bit word, most often one bit of many blocks. No operation can reveal its value.
///
/// A QPU runs one operation on each of two pipes at a time. The add pipe has all of these but
/// `multiply_24`. The mul pipe has that, `!`, `merge`, `without`, and those named for bytes.
/// Every byte of a `mask` must be 0 or 0xff.
#[allow(
    dead_code,
    reason = "which operations are used depends on the features"
)]
pub(crate) trait Plane:
    Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    fn constant(value: u32) -> Self;

    fn wrapping_add(self, other: Self) -> Self;

    fn wrapping_sub(self, other: Self) -> Self;

    /// Only the low five bits of `distance` count.
    fn rotate_right_by(self, distance: Self) -> Self;

    fn shift_right_signed(self, distance: u32) -> Self;

    /// The low 32 bits of the product of the low 24 bits of each.
    fn multiply_24(self, other: Self) -> Self;

    fn saturating_add_bytes(self, other: Self) -> Self;

    fn saturating_sub_bytes(self, other: Self) -> Self;

    /// `self | other`, which must have no bit in common.
    fn merge(self, other: Self) -> Self;

    /// `self & !part`, where `part` has no bit that `self` lacks.
    fn without(self, part: Self) -> Self;

    /// `self & mask`.
    fn keep_bytes(self, mask: Self) -> Self;

    /// `self | mask`.
    fn fill_bytes(self, mask: Self) -> Self;

    /// `self & !mask`.
    fn drop_bytes(self, mask: Self) -> Self;

    /// `!self & mask`.
    fn invert_and_keep_bytes(self, mask: Self) -> Self;

    /// `self ^ mask`. The mul pipe can do it too, in three operations.
    fn xor_bytes(self, mask: Self) -> Self;

    /// `self & !other`, in two operations, of which only one needs the add pipe.
    fn and_not(self, other: Self) -> Self {
        self.without(self & other)
    }

    /// The bytes of `chosen` where `mask` is set, and those of `other` elsewhere.
    fn select_bytes(mask: Self, chosen: Self, other: Self) -> Self {
        chosen.keep_bytes(mask).merge(other.drop_bytes(mask))
    }

    fn rotate_right(self, distance: u32) -> Self {
        self.rotate_right_by(Self::constant(distance))
    }

    fn rotate_left(self, distance: u32) -> Self {
        self.rotate_right(distance.wrapping_neg() % 32)
    }
}

/// The checks of a caller's promises pass for every secret, so they reveal none.
impl Plane for u32 {
    #[inline]
    fn constant(value: u32) -> Self {
        value
    }

    #[inline]
    fn wrapping_add(self, other: Self) -> Self {
        u32::wrapping_add(self, other)
    }

    #[inline]
    fn wrapping_sub(self, other: Self) -> Self {
        u32::wrapping_sub(self, other)
    }

    #[inline]
    fn rotate_right_by(self, distance: Self) -> Self {
        u32::rotate_right(self, distance)
    }

    #[inline]
    fn shift_right_signed(self, distance: u32) -> Self {
        (self.cast_signed() >> distance).cast_unsigned()
    }

    #[inline]
    fn multiply_24(self, other: Self) -> Self {
        (self & 0xff_ffff).wrapping_mul(other & 0xff_ffff)
    }

    // `u8::saturating_add` may compile to a branch.
    #[inline]
    fn saturating_add_bytes(self, other: Self) -> Self {
        let low_sums = (self & !TOP_BITS) + (other & !TOP_BITS);
        let carries = (self & other) | (low_sums & (self | other));
        (low_sums ^ ((self ^ other) & TOP_BITS)) | spread_top_bits(carries)
    }

    #[inline]
    fn saturating_sub_bytes(self, other: Self) -> Self {
        !(!self).saturating_add_bytes(other)
    }

    #[inline]
    fn merge(self, other: Self) -> Self {
        debug_assert!(self & other == 0, "merged planes share a bit");
        self | other
    }

    #[inline]
    fn without(self, part: Self) -> Self {
        debug_assert!(part & !self == 0, "a part has a bit that the whole lacks");
        self ^ part
    }

    #[inline]
    fn keep_bytes(self, mask: Self) -> Self {
        self & whole_bytes(mask)
    }

    #[inline]
    fn fill_bytes(self, mask: Self) -> Self {
        self | whole_bytes(mask)
    }

    #[inline]
    fn drop_bytes(self, mask: Self) -> Self {
        self & !whole_bytes(mask)
    }

    #[inline]
    fn invert_and_keep_bytes(self, mask: Self) -> Self {
        !self & whole_bytes(mask)
    }

    #[inline]
    fn xor_bytes(self, mask: Self) -> Self {
        self ^ whole_bytes(mask)
    }
}

const TOP_BITS: u32 = 0x8080_8080;

/// Fills each byte with its top bit.
#[inline]
fn spread_top_bits(word: u32) -> u32 {
    let tops = word & TOP_BITS;
    tops | (tops - (tops >> 7))
}

#[inline]
fn whole_bytes(mask: u32) -> u32 {
    debug_assert!(mask == spread_top_bits(mask), "a mask splits a byte");
    mask
}
