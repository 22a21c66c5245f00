//! Each kernel on the emulator against num-bigint, below the level that blinding would hide.

use crypto_bigint::BoxedUint;
use num_bigint::BigUint;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::layout::Image;
use super::number::testing::{any_number, big, boxed, ones};
use super::program::Program;
use super::self_test::raise;
use super::shape::{SHAPES, Shape};
use super::{Exponentiation, Power};
use crate::kernels::engine::Engine;

fn number_in(image: &Image, place: usize, bits: u32) -> BigUint {
    let mut number = BoxedUint::zero_with_precision(bits);
    image.get(place, &mut number);
    big(&number)
}

/// Checks a power of each base. A secret exponent is taken to have `exponent_bits`.
fn check(
    shape: &'static Shape,
    modulus: &BigUint,
    (exponent, exponent_bits): (u32, Option<u32>),
    bases: &[BigUint],
) {
    let odd = boxed(modulus).into_odd().unwrap();
    let power = match exponent_bits {
        Some(width) => {
            let exponent = BoxedUint::from(exponent).into();
            Power::secret(&odd, modulus.bits() as u32, exponent, width)
        }
        None => Power::public(&odd, &exponent.into()),
    };
    let exponentiation = |base| (power.clone(), boxed(base).into());
    let batch: Vec<Exponentiation> = bases.iter().map(exponentiation).collect();
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    let results = raise(engine, shape, &batch).unwrap();
    assert!(engine.launches() > 0);
    for (base, result) in bases.iter().zip(results) {
        assert_eq!(
            result.map(|number| big(&number)),
            Some(base.modpow(&exponent.into(), modulus)),
            "{}: {base:#x} ^ {exponent} mod {modulus:#x}",
            shape.kernel.name
        );
    }
}

#[test]
fn edge_values_in_every_shape() {
    for shape in SHAPES {
        let bits = shape.max_bits();
        for modulus in [ones(bits), ones(bits - 1) + 2u8] {
            let mut bases = vec![0u8.into(), 1u8.into(), &modulus - 1u8, ones(bits - 1)];
            check(shape, &modulus, (17, None), &bases);
            bases.extend([modulus.clone(), &modulus * &modulus, ones(2 * bits)]);
            check(shape, &modulus, (0b1101, Some(4)), &bases);
        }
    }
}

#[test]
fn every_small_exponent() {
    let (modulus, bases) = (ones(127), [ones(100), 0u8.into()]);
    for exponent in 0..=12 {
        check(SHAPES[0], &modulus, (exponent, None), &bases);
        check(SHAPES[0], &modulus, (exponent, Some(9)), &bases);
    }
}

/// Every limb of both factors and of the modulus is as large as it can be, and the addend is chosen
/// so that each multiplier of the modulus is too. No column can get larger.
#[test]
fn columns_at_the_overflow_bound() {
    for (shape, squares) in SHAPES.iter().flat_map(|&s| [(s, false), (s, true)]) {
        let bits = shape.max_bits();
        let radix_bits = shape.radix_bits(bits);
        let modulus = ones(bits);
        let mut factor = Image::zero(shape);
        for place in 0..shape.numbers() {
            factor.set(place, &boxed(&ones(bits + 1)), 0..radix_bits);
        }
        // The carry that each lane's lowest limb may take.
        factor.words[..16].iter_mut().for_each(|word| *word += 4);
        let value = number_in(&factor, 0, radix_bits);

        // The addend's top limb is left out, to keep the result in range.
        let low_bits = ones(radix_bits - shape.limb_bits);
        let addend = &low_bits - ((&value * &value + &low_bits * &modulus - 1u8) & &low_bits);
        let result = product(shape, &modulus, &factor, &addend, squares);

        let expected = (&value * &value + addend) % &modulus;
        for place in 0..shape.numbers() {
            let result = number_in(&result, place, radix_bits) << radix_bits;
            assert_eq!(result % &modulus, expected, "{}", shape.kernel.name);
        }
    }
}

/// One Montgomery product of `factor` with itself, modulo a number whose low limb is all ones.
fn product(
    shape: &'static Shape,
    modulus: &BigUint,
    factor: &Image,
    addend: &BigUint,
    squares: bool,
) -> Image {
    let bits = shape.max_bits();
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    let result = engine.run_once(
        |stage| {
            let modulus = stage.push_words(&Image::splat(shape, &boxed(modulus), bits).words)?;
            let addend = stage.push_words(&Image::splat(shape, &boxed(addend), bits).words)?;
            let factor = stage.push_words(&factor.words)?;
            let result = stage.alloc(shape.bytes())?;
            let mut program = Program::new(stage.push_words(&[shape.limb_mask()])?);
            program.set_modulus(shape, bits, modulus, [1; 4]);
            program.set_addend(addend);
            program.set_value(factor);
            if squares {
                program.square(1);
            } else {
                program.multiply(factor);
            }
            program.store(result);
            stage.launch(shape.kernel, [program.end()], 0)?;
            Ok(result)
        },
        |stage, result| {
            let mut image = Image::zero(shape);
            stage.read_words(result, &mut image.words);
            Ok(image)
        },
    );
    result.unwrap()
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        max_shrink_iters: 0,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    })]

    #[test]
    fn random_powers(
        shape in 0..SHAPES.len(),
        size in 0.01..=1.0,
        modulus in any_number(),
        bases in prop::collection::vec(any_number(), 1..6),
        exponent in 0..256u32,
    ) {
        let shape = SHAPES[shape];
        let bits = (f64::from(shape.max_bits()) * size) as u32;
        let modulus = modulus & ones(bits) | (ones(bits - 1) + 2u8);
        let wide: Vec<_> = bases.iter().map(|base| base & ones(2 * bits)).collect();
        check(shape, &modulus, (exponent, Some(8)), &wide);
        let reduced: Vec<_> = bases.iter().map(|base| base % &modulus).collect();
        check(shape, &modulus, (exponent, None), &reduced);
    }
}
