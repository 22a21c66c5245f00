//! What AES takes in each layout.

use super::BLOCK_BYTES;
use crate::kernels::engine::QPUS;
pub(super) use crate::kernels::frames::layout::{
    LANE_BYTES, LANES, Layout, PASS_BYTES, SHORT_PASS_BYTES,
};

pub(super) const LANE_BLOCKS: usize = LANE_BYTES / BLOCK_BYTES;

impl Layout {
    /// For work that takes so many passes in each layout.
    pub(super) fn quicker(wide_passes: usize, short_passes: usize) -> Self {
        // A wide pass takes as long as two short ones and a half, and the QPUs of a wide launch
        // queue for the VPM once. If nearly all of them do, that makes up for a fourth short pass.
        let queueing = usize::from((QPUS - 2..=QPUS).contains(&wide_passes));
        if short_passes.div_ceil(QPUS) <= 2 * wide_passes.div_ceil(QPUS) + 1 + queueing {
            Self::Short
        } else {
            Self::Wide
        }
    }

    /// Roughly what a pass takes, to size the host's sleep.
    pub(super) fn pass_slots(self, rounds: usize) -> u64 {
        match self {
            Self::Wide => 529 * rounds as u64 + 700,
            Self::Short => 190 * rounds as u64 + 200,
        }
    }
}
