//! The known-answer test that a kernel passes on a device before its first use.

use crypto_bigint::{BoxedUint, ConcatenatingMul, Word};

use super::shape::Shape;
use super::{Exponentiation, Outputs, Power};
use crate::error::Result;
use crate::kernels::engine::Engine;

/// Short, yet it takes every instruction of the machine and selects each entry of the table.
const EXPONENT: u32 = 0b101;

/// Raises numbers that fill every lane to a small power, and compares with the CPU's answers.
pub(super) fn run(engine: &Engine, shape: &'static Shape) -> Result<bool> {
    let bits = shape.max_bits();
    let Some(modulus) = pattern(0, bits).into_odd().into_option() else {
        return Ok(false);
    };
    let exponent = BoxedUint::from(EXPONENT).into();
    let power = Power::secret(&modulus, bits, exponent, EXPONENT.ilog2() + 1);
    let tasks: Vec<Exponentiation> = (1..=shape.numbers())
        .map(|seed| (power.clone(), pattern(seed as Word, 2 * bits).into()))
        .collect();
    let results = raise(engine, shape, &tasks)?;

    let reduce = |number: &BoxedUint| number.rem_vartime(modulus.as_nz_ref());
    Ok(tasks.iter().zip(results).all(|((_, base), result)| {
        let base = reduce(base);
        let times_base = |product: BoxedUint, _| reduce(&product.concatenating_mul(&base));
        result.as_deref() == Some(&(1..EXPONENT).fold(base.clone(), times_base))
    }))
}

/// Runs tasks that share a power in the given shape.
pub(super) fn raise(
    engine: &Engine,
    shape: &'static Shape,
    tasks: &[Exponentiation],
) -> Result<Vec<Option<super::Number>>> {
    engine.run_once(
        |stage| {
            let mut outputs = Outputs::default();
            outputs.add(stage, shape, tasks, &[(0..tasks.len()).collect()])?;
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
