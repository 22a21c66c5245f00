//! A modulus and an exponent, with the constants that the kernels need for them.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crypto_bigint::{BoxedUint, Odd};
use zeroize::Zeroizing;

use super::layout::Image;
use super::number::{self, Number};
use super::plan;
use super::shape::Shape;

/// Raising to one exponent modulo one odd number. Clones share their contents.
#[derive(Clone)]
pub(crate) struct Power(Arc<Parts>);

struct Parts {
    modulus: Zeroizing<Odd<BoxedUint>>,
    bits: u32,
    exponent: Number,
    exponent_bits: u32,
    is_secret: bool,
    /// Zero until it is known. A forked child asks for it too, so it has no lock.
    share: AtomicU32,
    /// For the wide shape and the narrow one.
    constants: [OnceLock<Constants>; 2],
}

/// For one shape, whose Montgomery radix is R.
pub(super) struct Constants {
    pub(super) modulus: Image,
    /// R, which is the Montgomery form of 1. A public power has no use for it, and leaves it zero.
    pub(super) one: Image,
    /// The factor that takes a base to Montgomery form: R^2, or R^3 for a secret power, whose base
    /// has been divided by R in reducing it.
    pub(super) converter: Image,
    /// The value of each of a secret exponent's windows, from the lowest.
    pub(super) windows: Zeroizing<Vec<u8>>,
}

impl Power {
    /// The exponent decides which products are done. A base must be below the modulus.
    pub(crate) fn public(modulus: &Odd<BoxedUint>, exponent: &BoxedUint) -> Self {
        let (bits, exponent_bits) = (modulus.bit_width_vartime(), exponent.bit_width_vartime());
        Self::new(modulus, bits, exponent.clone().into(), exponent_bits, false)
    }

    /// Only the two public bounds on the sizes decide which products are done. A base may have
    /// twice `bits`.
    pub(crate) fn secret(
        modulus: &Odd<BoxedUint>,
        bits: u32,
        exponent: Number,
        exponent_bits: u32,
    ) -> Self {
        Self::new(modulus, bits, exponent, exponent_bits, true)
    }

    /// Works out the constants now. Otherwise the first batch does, while the GPU waits.
    pub(crate) fn prepared(self) -> Self {
        for shape in Shape::narrow(self.bits())
            .into_iter()
            .chain([Shape::wide(self.bits())])
        {
            self.constants(shape);
        }
        self
    }

    fn new(
        modulus: &Odd<BoxedUint>,
        bits: u32,
        exponent: Number,
        exponent_bits: u32,
        is_secret: bool,
    ) -> Self {
        Self(Arc::new(Parts {
            modulus: modulus.clone().into(),
            bits,
            exponent,
            exponent_bits,
            is_secret,
            share: AtomicU32::new(0),
            constants: Default::default(),
        }))
    }

    /// Whether the two take the same steps. No secret is looked at.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let outline = |power: &Self| (power.bits(), power.exponent_bits(), power.is_secret());
        Arc::ptr_eq(&self.0, &other.0)
            || outline(self) == outline(other)
                && (self.is_secret() || self.exponent() == other.exponent())
    }

    /// Its share of a batch, which is worked out once.
    pub(super) fn share(&self, work_out: fn(&Self) -> u32) -> u32 {
        let mut share = self.0.share.load(Ordering::Relaxed);
        if share == 0 {
            share = work_out(self);
            self.0.share.store(share, Ordering::Relaxed);
        }
        share
    }

    pub(super) fn bits(&self) -> u32 {
        self.0.bits
    }

    pub(super) fn is_secret(&self) -> bool {
        self.0.is_secret
    }

    pub(super) fn exponent(&self) -> &BoxedUint {
        &self.0.exponent
    }

    pub(super) fn exponent_bits(&self) -> u32 {
        self.0.exponent_bits
    }

    /// -1 / modulus, modulo 2^24.
    pub(super) fn negated_inverse(&self) -> u32 {
        number::negated_inverse(&self.0.modulus) & 0xff_ffff
    }

    pub(super) fn constants(&self, shape: &'static Shape) -> &Constants {
        self.0.constants[usize::from(shape.numbers() > 1)].get_or_init(|| {
            let splat =
                |number: &BoxedUint| Image::splat(shape, number, shape.safe_bits(self.bits()));
            let radix_to = |n| splat(&self.two_to(n * shape.radix_bits(self.bits())));
            Constants {
                modulus: splat(&self.0.modulus),
                one: if self.is_secret() {
                    radix_to(1)
                } else {
                    Image::zero(shape)
                },
                converter: radix_to(if self.is_secret() { 3 } else { 2 }),
                windows: self.windows(shape),
            }
        })
    }

    fn windows(&self, shape: &Shape) -> Zeroizing<Vec<u8>> {
        if !self.is_secret() {
            return Zeroizing::default();
        }
        let bits = plan::window_bits(shape.costs(self.bits()), self);
        let window = |position| self.window(position, bits);
        Vec::from_iter((0..self.exponent_bits().div_ceil(bits)).map(window)).into()
    }

    /// The exponent's digit at a position, with 2^`bits` as the number base.
    pub(super) fn window(&self, position: u32, bits: u32) -> u8 {
        number::bits_at(self.exponent(), position * bits) as u8 & !(!0 << bits)
    }

    fn two_to(&self, exponent: u32) -> Number {
        let power = number::two_to(exponent);
        let modulus = self.0.modulus.as_nz_ref();
        if self.is_secret() {
            // The quotient gives the modulus away too.
            let (quotient, remainder) = power.div_rem(modulus);
            drop(Number::new(quotient));
            remainder.into()
        } else {
            power.rem_vartime(modulus).into()
        }
    }

    /// Reduces a kernel's result, which is below twice the modulus unless there was a fault.
    pub(super) fn result(&self, image: &Image, place: usize) -> Option<Number> {
        let mut value = number::room_for_twice(&self.0.modulus);
        image.get(place, &mut value);
        number::reduce_once(value, &self.0.modulus)
    }
}
