//! Modes of operation that run whole on the GPU.

mod error;

pub use error::ModeError;
