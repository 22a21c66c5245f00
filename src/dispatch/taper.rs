//! The sizes of a long call's batches.
//!
//! The GPU is idle while the first batch is written and the last one is read, so those two are
//! small. Those between are as large as they may be, since each launch has a fixed cost.

use crate::kernels::runs::{BATCH_BYTES, ROUND_BYTES};

const FIRST: usize = 14 * ROUND_BYTES;
const LAST: usize = 8 * ROUND_BYTES;

pub(super) struct Taper {
    /// An estimate, since padding takes room too.
    left: usize,
    is_first: bool,
}

impl Taper {
    /// Takes the bytes of each request.
    pub(super) fn new(costs: impl Iterator<Item = usize>) -> Self {
        Self {
            left: costs.fold(0, usize::saturating_add),
            is_first: true,
        }
    }

    /// The room of the next batch.
    pub(super) fn size(&self) -> usize {
        match self.left {
            _ if self.is_first => FIRST,
            left if left <= FIRST => BATCH_BYTES,
            left => (left - LAST).next_multiple_of(ROUND_BYTES).min(BATCH_BYTES),
        }
    }

    pub(super) fn advance(&mut self, footprint: usize) {
        self.left = self.left.saturating_sub(footprint);
        self.is_first = false;
    }
}
