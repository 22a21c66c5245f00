//! The sizes of a long call's batches.
//!
//! The GPU is idle while the first batch is written and the last one is read, so those two are
//! small. Those between are as large as they may be, since each launch has a fixed cost.

use crate::kernels::runs::{BATCH_BYTES, ROUND_BYTES};

/// The most for a batch that overlaps no other. Writing is quicker than reading.
const FIRST: usize = 16 * ROUND_BYTES;
/// The least that is left for the last batch.
const LAST: usize = 8 * ROUND_BYTES;

pub(super) struct Taper {
    /// An estimate, since padding takes room too.
    left: usize,
}

impl Taper {
    /// Takes the bytes of each request.
    pub(super) fn new(costs: impl Iterator<Item = usize>) -> Self {
        let left = costs.fold(0, usize::saturating_add);
        Self { left }
    }

    /// The room of the next batch, given whether the GPU has the one before.
    pub(super) fn size(&self, overlaps: bool) -> usize {
        match self.left {
            // All that is left, however much padding that needs.
            left if left <= FIRST => BATCH_BYTES,
            _ if !overlaps => FIRST,
            left => ((left - LAST) / ROUND_BYTES * ROUND_BYTES).min(BATCH_BYTES),
        }
    }

    pub(super) fn advance(&mut self, bytes: usize) {
        self.left = self.left.saturating_sub(bytes);
    }
}
