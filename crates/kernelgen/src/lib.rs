//! Compiles straight-line circuits into assembly for the QPUs. It knows no cipher.
//!
//! A [`Block`] says what to compute: plain Rust on [`Wire`]s can describe it. A [`Plan`] says when
//! and where. [`schedule()`] finds a short plan in seconds, and [`search()`] looks much longer for
//! one of a given length, so plans are committed. [`emit()`] checks a plan, assigns registers and
//! writes the assembly.

mod assign;
mod block;
mod conflicts;
mod draft;
mod emit;
mod housing;
mod op;
mod order;
mod plan;
mod random;
mod repair;
mod schedule;
mod search;
mod wire;

pub use block::{Block, File, Id, Register};
pub use emit::emit;
pub use op::{Load, Op};
pub use plan::Plan;
pub use schedule::schedule;
pub use search::search;
pub use wire::Wire;

#[cfg(test)]
mod tests;
