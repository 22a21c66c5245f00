//! Circuits, each written once: on `u32` they run on the CPU, and xtask compiles them for the QPUs.
//!
//! xtask includes this folder as it is, so nothing here may name another part of the crate.

pub(crate) mod aes_sbox;
#[cfg(feature = "iso-ciphers")]
pub(crate) mod columns;
#[cfg(feature = "iso-ciphers")]
pub(crate) mod halves;
#[cfg(feature = "iso-ciphers")]
pub(crate) mod inversion;
pub(crate) mod plane;
