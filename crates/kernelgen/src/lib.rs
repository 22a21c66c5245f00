//! Packs a straight-line block of operations into QPU words.
//!
//! A [`Block`] says what to compute and a [`Plan`] when and where. [`search()`] finds a plan by
//! simulated annealing, which is slow, so plans are committed. [`emit()`] checks a plan, assigns
//! registers and writes the assembly.

mod block;
mod conflicts;
mod emit;
mod plan;
mod search;

pub use block::{Block, File, Id, Op, Register};
pub use emit::emit;
pub use plan::Plan;
pub use search::search;

#[cfg(test)]
mod tests;
