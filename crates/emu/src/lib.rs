//! A strict emulator of a Raspberry Pi's VideoCore IV GPU, with a timing model.

mod board;
mod gpu;

pub use board::*;
pub use gpu::*;
