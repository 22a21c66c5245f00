//! RSA through the public API, on emulated devices.

mod arithmetic;
mod batches;
mod common;
#[cfg(feature = "cpu-fallback")]
mod fallback;
mod interop;
mod key_files;
mod nist;
mod safety;
mod traits;
#[path = "../common/vectors.rs"]
mod vectors;
