//! How a cipher describes its rounds, for the CPU and for the compiler of kernels alike.
//!
//! xtask includes this file, and each cipher's module `steps`, as they are. So they may name
//! nothing of the crate but each other and `circuit`.
//!
//! A constant outside -16 to 15 travels in the script. A uniform arrives every 1.6 slots at best,
//! and every sixteenth may miss the cache; the column `slots` of `cargo kernelgen count` includes
//! an estimate of those waits. A register is free from the last read of its old plane to the write
//! of its new one.

use std::fmt::Debug;

use crate::circuit::plane::Plane;

/// One lane's share of a pass: 128 bytes.
pub(crate) type State<P> = [P; 32];

/// Further planes, which one step may leave for the next.
pub(crate) type Held<P> = [P; 28];

/// The straight-line pieces of a cipher's rounds. A script says in which order they run.
pub(crate) trait Steps: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// In the order of their code. The steps of a loop should be neighbours, to share the cache.
    const ALL: &[Self];

    /// How many words the step takes from the script.
    fn keys(self) -> usize;

    /// How many of the held planes, from the first on, outlive the step.
    fn held(self) -> usize {
        0
    }

    /// Whether its words are a public table, which the script stores once for all runs.
    fn reads_table(self) -> bool {
        false
    }

    fn run<P: Plane>(self, state: &mut State<P>, held: &mut Held<P>, keys: &[P]);
}
