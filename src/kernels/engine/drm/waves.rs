//! Lays out invocations that are so long that few of them fit a job.

use std::ops::Range;

use super::INVOCATION;
use crate::kernels::engine::{QPUS, Stage, TILE};

/// A job is whole tiles, so each tile gets only as many *waves*, of one invocation for each QPU, as
/// a job has time for.
#[derive(Clone, Copy)]
pub(crate) struct Waves {
    invocations_a_tile: usize,
}

impl Waves {
    /// For invocations of at most so many slots.
    pub(crate) fn of(slots: u64) -> Self {
        let most = (TILE / INVOCATION / QPUS) as u64;
        let waves = (Stage::TILE_SLOTS / slots.max(1)).clamp(1, most);
        Self {
            invocations_a_tile: waves as usize * QPUS,
        }
    }

    pub(crate) fn invocations_a_tile(self) -> usize {
        self.invocations_a_tile
    }

    /// Where in a target these invocations go. They must not be in two tiles.
    pub(crate) fn place(self, invocations: Range<usize>) -> Range<usize> {
        let tile = invocations.start / self.invocations_a_tile;
        let start = tile * TILE + invocations.start % self.invocations_a_tile * INVOCATION;
        start..start + invocations.len() * INVOCATION
    }
}
