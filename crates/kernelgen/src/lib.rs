//! Compiles straight-line circuits into assembly for the QPUs. It knows no cipher.
//!
//! A [`Block`] says what to compute: plain Rust on [`Wire`]s can describe it. A [`Plan`] says when
//! and where. [`schedule()`] finds a short plan in seconds, and [`search()`] looks much longer for
//! one of a given length, so plans are committed. [`emit()`] checks a plan, assigns registers and
//! writes the assembly.
//!
//! A word reads one register from each of two files, a register cannot be read in the word after
//! its write, and there are four accumulators. So fitting a circuit into as many words as it has
//! gates is a search problem.
//!
//! | Stage | File | Work |
//! | --- | --- | --- |
//! | Record | `wire.rs` | Runs the description, and notes its operations |
//! | Order | `order.rs` | Anneals a row of them that keeps few values alive and both pipes supplied |
//! | Draft | `draft.rs`, `housing.rs` | Fills words from that row, heeding the pipes and the number of registers |
//! | Repair | `repair.rs`, `search.rs` | Moves operations and values until no port clashes, and adds a word where a clash stays |
//! | Shrink | `schedule.rs` | Takes words out again, then spare copies and reads of uniforms |
//! | Emit | `emit.rs`, `assign.rs` | Checks the plan against the block, names registers and writes the assembly |
//!
//! Only the first and the last stage run in `cargo xtask generate`, so its check is quick and has
//! no chance in it. Recording folds constants, shares equal operations and drops unused ones. A
//! long block ends up within about 7% of what its busier pipe needs, if the mul pipe has room for
//! copies.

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
