//! Helpers for numbers that may be secret. Only sizes decide branches and addresses.

use crypto_bigint::{BoxedUint, CtLt, Limb, Odd, Resize, UintRef, Word};
use zeroize::Zeroizing;

/// A number that may be secret.
pub(crate) type Number = Zeroizing<BoxedUint>;

fn split(bit: u32) -> (usize, u32) {
    ((bit / Word::BITS) as usize, bit % Word::BITS)
}

/// The 32 bits of a number from `start` up, with zeros beyond its precision.
#[allow(clippy::unnecessary_cast, reason = "a word has 32 or 64 bits")]
#[inline]
pub(crate) fn bits_at(number: &BoxedUint, start: u32) -> u32 {
    let word = |index| number.as_words().get(index).copied().unwrap_or(0);
    let (index, offset) = split(start);
    (word(index) >> offset | word(index + 1) << 1 << (Word::BITS - 1 - offset)) as u32
}

/// ORs 32 bits into a number from `start` up, as far as its precision goes.
#[inline]
pub(crate) fn put_bits_at(number: &mut BoxedUint, start: u32, bits: u32) {
    let (words, bits, (index, offset)) = (number.as_mut_words(), Word::from(bits), split(start));
    if let Some(word) = words.get_mut(index) {
        *word |= bits << offset;
    }
    if let Some(word) = words.get_mut(index + 1) {
        *word |= bits >> 1 >> (Word::BITS - 1 - offset);
    }
}

pub(crate) fn two_to(exponent: u32) -> BoxedUint {
    let mut power = BoxedUint::zero_with_precision(exponent + 1);
    put_bits_at(&mut power, exponent, 1);
    power
}

/// -1 / modulus, modulo 2^32.
pub(crate) fn negated_inverse(modulus: &Odd<BoxedUint>) -> u32 {
    let low = bits_at(modulus, 0);
    // An odd number is its own inverse to 3 bits, and each of Newton's steps doubles that.
    let step = |x: u32, _| x.wrapping_mul(2u32.wrapping_sub(low.wrapping_mul(x)));
    (0..4).fold(low, step).wrapping_neg()
}

/// Zero, with one word more than the modulus has.
pub(crate) fn room_for_twice(modulus: &Odd<BoxedUint>) -> Number {
    BoxedUint::zero_with_precision(modulus.bits_precision() + 1).into()
}

/// Takes a value from [`room_for_twice`] below the modulus, and to its precision. `None` if it was
/// not below twice the modulus.
pub(crate) fn reduce_once(mut value: Number, modulus: &Odd<BoxedUint>) -> Option<Number> {
    let limbs = modulus.as_limbs();
    let (low, top) = value.as_mut_limbs().split_at_mut(limbs.len());
    let low = UintRef::new_mut(low);
    let borrow = low.borrowing_sub_assign_slice(limbs, Limb::ZERO);
    let (top, borrow) = top[0].borrowing_sub(Limb::ZERO, borrow);
    let carry = low.conditional_add_assign_slice(limbs, Limb::ZERO, !borrow.is_zero());
    let is_short = top.wrapping_add(carry).is_zero();
    let value = Number::new((&*value).resize_unchecked(modulus.bits_precision()));
    (is_short & value.ct_lt(modulus)).to_bool().then_some(value)
}

/// Between these numbers and num-bigint's, which the tests compare with.
#[cfg(test)]
pub(crate) mod testing {
    use crypto_bigint::BoxedUint;
    use num_bigint::BigUint;
    use proptest::prelude::*;

    pub(crate) fn boxed(number: &BigUint) -> BoxedUint {
        BoxedUint::from_be_slice_vartime(&number.to_bytes_be())
    }

    pub(crate) fn big(number: &BoxedUint) -> BigUint {
        BigUint::from_bytes_be(&number.to_be_bytes())
    }

    pub(crate) fn ones(bits: u32) -> BigUint {
        (BigUint::from(1u8) << bits) - 1u8
    }

    /// With long runs of zeros and ones, which make carries travel.
    pub(crate) fn any_number() -> impl Strategy<Value = BigUint> {
        let word = prop_oneof![Just(0), Just(u32::MAX), any::<u32>()];
        prop::collection::vec(word, 260).prop_map(BigUint::new)
    }
}

#[cfg(test)]
mod tests {
    use super::testing::{big, boxed, ones};
    use super::*;

    #[test]
    fn only_what_is_below_twice_the_modulus_is_reduced() {
        for n in [ones(128), ones(127), ones(64) + 2u8] {
            let modulus = boxed(&n).into_odd().unwrap();
            let precision = room_for_twice(&modulus).bits_precision();
            let multiples = (0..4u8).map(|times| times * &n).chain([ones(128) + 1u8]);
            for value in multiples.flat_map(|start| [&start + &n - 1u8, start]) {
                let reduced = reduce_once(boxed(&value).resize(precision).into(), &modulus);
                let expected = (value < 2u8 * &n).then(|| value % &n);
                assert_eq!(reduced.as_deref().map(big), expected);
            }
        }
    }
}
