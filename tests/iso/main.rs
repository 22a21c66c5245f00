//! The ciphers of the feature `iso-ciphers`, run on the emulated GPU and on the CPU.
#![cfg(feature = "iso-ciphers")]

#[path = "../common/alone.rs"]
mod alone;
mod case;
#[path = "../common/freed.rs"]
mod freed;
mod harness;
mod published;
mod subject;
#[allow(
    dead_code,
    unused_imports,
    unused_macros,
    reason = "some of it is for AES"
)]
#[path = "../common/ciphers.rs"]
mod support;
#[allow(dead_code, reason = "some of it is for AES")]
#[path = "../common/vectors.rs"]
mod vectors;
mod wiping;

// One module for each cipher.
mod camellia;
mod cast5;
mod clefia;
mod des;
mod hight;
mod misty1;
mod present;
mod seed;
