//! Montgomery products modulo a public odd number, for blinding and checking.
//!
//! They are most of the host's work on a private operation. With limbs of a whole word, as in
//! crypto-bigint, carrying takes most of the instructions on ARMv6. So these limbs are short, as on
//! the GPU, and their products add up in 64-bit columns that carry once, at the end. Only sizes and
//! public exponents decide a branch or an address.

use std::iter::zip;
use std::sync::atomic::{Ordering, compiler_fence};

use crypto_bigint::{BoxedUint, Odd};
use zeroize::Zeroizing;

use crate::kernels::rsa::number::{self, Number};

const LIMB_BITS: u32 = 27;
const LIMB_MASK: u32 = (1 << LIMB_BITS) - 1;
/// As many as stay in the registers of a 32-bit ARM while they multiply a number.
const DIGIT_LIMBS: usize = 4;
const DIGIT_BITS: u32 = DIGIT_LIMBS as u32 * LIMB_BITS;
/// With the radix at least four times the modulus, products stay below twice the modulus.
const SPARE_BITS: u32 = 2;
/// A column takes up to three products for each limb of the modulus, and has room for 1024.
const MAX_BITS: u32 = 300 * LIMB_BITS;

type Digit = [u32; DIGIT_LIMBS];
/// The sums of products for the limbs of a digit.
type Columns = [u64; DIGIT_LIMBS];

const ZERO: Digit = [0; DIGIT_LIMBS];

/// A number below twice the modulus, which may be secret.
#[derive(Clone)]
pub(super) struct Residue(Zeroizing<Box<[Digit]>>);

impl Residue {
    fn new(number: &BoxedUint, digits: usize) -> Self {
        let mut residue = Self(Zeroizing::new(vec![ZERO; digits].into()));
        let limbs = residue.0.as_flattened_mut();
        for (limb, start) in zip(limbs, (0..).step_by(LIMB_BITS as usize)) {
            *limb = number::bits_at(number, start) & LIMB_MASK;
        }
        residue
    }
}

/// Arithmetic with a radix R, which is a power of two.
pub(super) struct Montgomery {
    modulus: Odd<BoxedUint>,
    limbs: Residue,
    negated_inverse: u32,
    radix_squared: Residue,
}

impl Montgomery {
    pub(super) fn new(modulus: &Odd<BoxedUint>) -> Self {
        let bits = modulus.bit_width_vartime();
        assert!(bits <= MAX_BITS, "a column could overflow");
        let digits = (bits + SPARE_BITS).div_ceil(DIGIT_BITS);
        let radix_squared =
            number::two_to(2 * digits * DIGIT_BITS).rem_vartime(modulus.as_nz_ref());
        Self {
            modulus: modulus.clone(),
            limbs: Residue::new(modulus, digits as usize),
            negated_inverse: number::negated_inverse(modulus),
            radix_squared: Residue::new(&radix_squared, digits as usize),
        }
    }

    /// The number must be below the modulus.
    pub(super) fn residue(&self, number: &BoxedUint) -> Residue {
        Residue::new(number, self.digits())
    }

    /// Below the modulus, and with its precision. `None` means that there was a fault.
    pub(super) fn number(&self, residue: &Residue) -> Option<Number> {
        let mut number = number::room_for_twice(&self.modulus);
        let limbs = residue.0.as_flattened();
        for (&limb, start) in zip(limbs, (0..).step_by(LIMB_BITS as usize)) {
            number::put_bits_at(&mut number, start, limb);
        }
        number::reduce_once(number, &self.modulus)
    }

    /// a R, which is the Montgomery form of a.
    pub(super) fn times_radix(&self, a: &Residue) -> Residue {
        self.multiply(a, &self.radix_squared)
    }

    /// a b / R.
    pub(super) fn multiply(&self, a: &Residue, b: &Residue) -> Residue {
        let (mut sum, mut result) = (self.zero_columns(), a.clone());
        add_product(&mut sum, a, b);
        self.reduce(&mut sum, &mut result);
        result
    }

    /// (a x + b y) / R, for x and y below the modulus. Low precisions of theirs save time.
    pub(super) fn combine(&self, terms: [(&Residue, &BoxedUint); 2]) -> Residue {
        let (mut sum, mut result) = (self.zero_columns(), terms[0].0.clone());
        for (residue, number) in terms {
            let digits = number.bits_precision().div_ceil(DIGIT_BITS) as usize;
            add_product(
                &mut sum,
                residue,
                &Residue::new(number, digits.min(self.digits())),
            );
        }
        self.reduce(&mut sum, &mut result);
        result
    }

    /// a a / R.
    pub(super) fn square(&self, a: &Residue) -> Residue {
        self.raise(a, &2u8.into())
    }

    /// (a / R)^exponent R, which is the power in Montgomery form. The exponent is public.
    pub(super) fn raise(&self, a: &Residue, exponent: &BoxedUint) -> Residue {
        let Some(top) = exponent.bit_width_vartime().checked_sub(1) else {
            return self.times_radix(&self.residue(&BoxedUint::one()));
        };
        let (mut sum, mut power) = (self.zero_columns(), a.clone());
        for bit in (0..top).rev() {
            add_square(&mut sum, &power);
            self.reduce(&mut sum, &mut power);
            if exponent.bit_vartime(bit) {
                add_product(&mut sum, &power, a);
                self.reduce(&mut sum, &mut power);
            }
        }
        power
    }

    fn digits(&self) -> usize {
        self.limbs.0.len()
    }

    fn zero_columns(&self) -> Zeroizing<Box<[Columns]>> {
        Zeroizing::new(vec![[0; DIGIT_LIMBS]; 2 * self.digits()].into())
    }

    /// result = sum / R. Leaves the sum zero.
    fn reduce(&self, sum: &mut [Columns], result: &mut Residue) {
        let (digits, lowest) = (self.digits(), self.limbs.0[0]);
        let mut carry = 0;
        for n in 0..digits {
            // The multiplier of the modulus that clears these columns.
            let mut multiplier = ZERO;
            for limb in 0..DIGIT_LIMBS {
                carry += sum[n][limb];
                for earlier in 0..limb {
                    carry += product(multiplier[earlier], lowest[limb - earlier]);
                }
                multiplier[limb] = (carry as u32).wrapping_mul(self.negated_inverse) & LIMB_MASK;
                carry = (carry + product(multiplier[limb], lowest[0])) >> LIMB_BITS;
            }
            add_multiple(&mut sum[n + 1..], &self.limbs.0[1..], &multiplier, &lowest);
        }
        for (limb, column) in zip(result.0.as_flattened_mut(), sum[digits..].as_flattened()) {
            carry += column;
            *limb = carry as u32 & LIMB_MASK;
            carry >>= LIMB_BITS;
        }
        sum.fill([0; DIGIT_LIMBS]);
    }
}

fn add_product(sum: &mut [Columns], a: &Residue, b: &Residue) {
    for (n, digit) in b.0.iter().enumerate() {
        add_multiple(&mut sum[n..], &a.0, digit, &ZERO);
    }
}

/// Each digit's square, and twice its products with the higher ones.
fn add_square(sum: &mut [Columns], a: &Residue) {
    for (n, digit) in a.0.iter().enumerate() {
        for (i, &x) in digit.iter().enumerate() {
            let columns = sum[2 * n..2 * n + 2].as_flattened_mut();
            columns[2 * i] += product(x, x);
            for j in i + 1..DIGIT_LIMBS {
                columns[i + j] += product(2 * x, digit[j]);
            }
        }
        add_multiple(
            &mut sum[2 * n + 1..],
            &a.0[n + 1..],
            &digit.map(|limb| 2 * limb),
            &ZERO,
        );
    }
}

/// sum += a * digit, plus what the product with `below`, the digit before `a`, has in these columns.
#[inline(never)]
fn add_multiple(sum: &mut [Columns], a: &[Digit], &digit: &Digit, &below: &Digit) {
    // The latest limbs of `a`, each in the place that it has in its digit.
    let mut window = below;
    let (sum, top) = sum.split_at_mut(a.len());
    for (columns, limbs) in zip(sum, a) {
        for n in 0..DIGIT_LIMBS {
            window[n] = limbs[n];
            let mut column = columns[n];
            for back in 0..DIGIT_LIMBS {
                let limb = window[(n + DIGIT_LIMBS - back) % DIGIT_LIMBS];
                column = column.wrapping_add(product(digit[back], limb));
            }
            columns[n] = column;
            // Or the compiler loads all four columns first, and runs out of registers.
            compiler_fence(Ordering::SeqCst);
        }
    }
    for n in 0..DIGIT_LIMBS - 1 {
        for back in n + 1..DIGIT_LIMBS {
            top[0][n] += product(digit[back], window[n + DIGIT_LIMBS - back]);
        }
    }
}

#[inline(always)]
fn product(a: u32, b: u32) -> u64 {
    u64::from(a).wrapping_mul(b.into())
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;
    use proptest::prelude::*;

    use super::*;
    use crate::kernels::rsa::number::testing::{any_number, big, boxed, ones};

    proptest! {
        #[test]
        fn results_are_those_of_num_bigint(
            bits in prop_oneof![2..4200u32, Just(2048), Just(2050), Just(MAX_BITS)],
            modulus in any_number(),
            factors in [any_number(), any_number()],
            is_largest in any::<[bool; 2]>(),
            exponent in 0..70u32,
        ) {
            let n = modulus & ones(bits) | (ones(bits - 1) + 1u8) | ones(1);
            let ring = Montgomery::new(&boxed(&n).into_odd().unwrap());
            let radix = (ones(ring.digits() as u32 * DIGIT_BITS) + 1u8) % &n;
            let inverse = radix.modinv(&n).unwrap();
            let largest = |i: usize| if is_largest[i] { 2u8 * &n - 1u8 } else { &factors[i] % &n };
            let [a, b] = [0, 1].map(largest);
            let [x, y] = [&a, &b].map(|factor| ring.residue(&boxed(factor)));
            let plain = |residue: Residue| big(&ring.number(&residue).unwrap());

            prop_assert_eq!(plain(ring.multiply(&x, &y)), &a * &b * &inverse % &n);
            prop_assert_eq!(plain(ring.square(&x)), &a * &a * &inverse % &n);
            prop_assert_eq!(plain(ring.times_radix(&x)), &a * &radix % &n);
            let (c, d) = (&n - 1u8, &factors[1] & ones(bits / 2));
            let sum = ring.combine([(&x, &boxed(&c)), (&y, &boxed(&d))]);
            prop_assert_eq!(plain(sum), (&a * c + &b * d) * &inverse % &n);
            let power = (&a * inverse).modpow(&BigUint::from(exponent), &n);
            prop_assert_eq!(plain(ring.raise(&x, &exponent.into())), power * radix % &n);
        }
    }
}
