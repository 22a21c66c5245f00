//! Batches of modular exponentiations. The kernels are in shaders/rsa.
//!
//! The QPU multiplies 24-bit numbers, keeps 32 bits of the product, and has no add with carry. So
//! numbers are cut into limbs of 13 or 14 bits, whose products add up with no carrying until the
//! end of a Montgomery product. A number stays in registers, spread over 16 lanes or over 4. Four
//! lanes spread a step's overhead over more limbs, while 16 finish sooner, and the host picks the
//! quicker for each batch.
//!
//! A launch cannot read what it stored, so each prime of a private operation takes three phases.
//! The first reduces the blinded input into Montgomery form, the second builds the table of its
//! powers for windows of up to 6 bits, and the third squares, multiplies and converts back. A
//! public operation uses plain square and multiply, in one phase if the exponent is 2^k + 1.
//!
//! To add a shape, copy a `shaders/rsa_*.qasm` file and add a line to shape.rs. The assembler
//! refuses a shape that could overflow a column or the instruction cache, and the tests cover every
//! shape listed.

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
