//! Batches of modular exponentiations. The kernels are in shaders/rsa, and docs/rsa.md explains them.

#[cfg(all(test, feature = "emulator"))]
mod batch_tests;
mod chain;
mod drm;
mod launch;
mod layout;
pub(crate) mod number;
mod plan;
mod power;
mod program;
mod schedule;
mod self_test;
mod shape;
#[cfg(all(test, feature = "emulator"))]
mod tests;

pub(crate) use launch::{Outputs, is_full, submit};
pub(crate) use number::Number;
pub(crate) use power::Power;
pub(crate) use shape::{KERNELS, SHADERS};

/// The largest modulus or exponent, in bits.
pub(crate) const MAX_BITS: u32 = 4096;

/// A power, and the base to raise to it.
pub(crate) type Exponentiation = (Power, Number);
