//! The calls that the speed tables and the benchmarks measure.
//!
//! This is a crate of its own so that it can be built for ARM without the rest of `xtask`. The
//! benchmarks include some of its modules by path, which keeps it out of the library's dependencies.

mod calls;
#[cfg(feature = "iso-ciphers")]
mod iso;
mod point;
#[cfg(feature = "reference")]
mod reference;
mod rows;
mod zero_copy;

pub use point::{Meter, Point, Route};
pub use rows::{Call, Operation, Row, STREAM};
