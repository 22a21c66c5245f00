//! The known-answer test that a kernel passes on a device before its first use.

use crypto_bigint::{BoxedUint, ConcatenatingMul, Word};

use super::shape::{MOST_NUMBERS, Shape};
use super::{Exponentiation, Number, Outputs, Power};
use crate::error::Result;
use crate::kernels::engine::Engine;

/// One for each place. They are short, yet take every instruction of the machine and select each
/// entry of the table.
const EXPONENTS: [u32; MOST_NUMBERS] = [0b101, 0b010, 0b110, 0b011];
const EXPONENT_BITS: u32 = 3;

/// Raises numbers that fill every lane to small powers, and compares with the CPU's answers.
pub(super) fn run(engine: &Engine, shape: &'static Shape) -> Result<bool> {
    let bits = shape.max_bits();
    let (mut batch, mut expected) = (Vec::new(), Vec::new());
    for (seed, &exponent) in (0..).step_by(2).zip(&EXPONENTS[..shape.numbers()]) {
        let Some(modulus) = pattern(seed, bits).into_odd().into_option() else {
            return Ok(false);
        };
        let base = pattern(seed + 1, 2 * bits);
        let reduce = |number: &BoxedUint| number.rem_vartime(modulus.as_nz_ref());
        let reduced = reduce(&base);
        let times_base = |product: BoxedUint, _| reduce(&product.concatenating_mul(&reduced));
        expected.push(Some((1..exponent).fold(reduced.clone(), times_base).into()));
        let exponent = BoxedUint::from(exponent).into();
        let power = Power::secret(&modulus, bits, exponent, EXPONENT_BITS);
        batch.push((power, base.into()));
    }
    Ok(raise(engine, shape, &batch)? == expected)
}

/// Runs exponentiations that follow one plan in the given shape.
pub(super) fn raise(
    engine: &Engine,
    shape: &'static Shape,
    batch: &[Exponentiation],
) -> Result<Vec<Option<Number>>> {
    engine.run_once(
        |stage| {
            let mut outputs = Outputs::default();
            outputs.add(
                stage,
                shape,
                &Vec::from_iter(batch),
                &[(0..batch.len()).collect()],
            )?;
            Ok(outputs)
        },
        |stage, outputs| Ok(outputs.read(stage)),
    )
}

/// An odd number of at most `bits` bits, none of whose words are alike.
fn pattern(seed: Word, bits: u32) -> BoxedUint {
    let mut number = BoxedUint::zero_with_precision(bits);
    let mut state = seed;
    for word in number.as_mut_words() {
        state = state.wrapping_mul(0x9e37_79b9).wrapping_add(0x7f4a_7c15);
        *word = state;
    }
    number.wrapping_shr_vartime(number.bits_precision() - bits) | BoxedUint::one()
}
