//! The two ways in which a kernel holds blocks, and what follows from them on the host.

use super::BLOCK_BYTES;
use crate::kernels::engine::QPUS;

pub(super) const LANES: usize = 16;
/// A lane of the wide layout. In either layout, runs start on such a boundary.
pub(super) const LANE_BLOCKS: usize = 8;
pub(super) const LANE_BYTES: usize = LANE_BLOCKS * BLOCK_BYTES;
/// A pass of the wide layout.
pub(super) const PASS_BYTES: usize = LANES * LANE_BYTES;
pub(super) const SHORT_PASS_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// shaders/aes/passes.qinc
    Wide,
    /// shaders/aes/short.qinc
    Short,
}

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

    pub(super) fn pass_bytes(self) -> usize {
        match self {
            Self::Wide => PASS_BYTES,
            Self::Short => SHORT_PASS_BYTES,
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
