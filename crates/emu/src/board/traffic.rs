//! Counts the host's share of the work, for a model of its cost.

use std::thread::{self, ThreadId};

/// What processes did while [`Board::measure_traffic`](super::Board::measure_traffic) watched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes loaded from GPU memory.
    pub read: u64,
    /// Bytes stored to it, other than those in `zeroed`.
    pub written: u64,
    /// Bytes in stores of nothing but zeros.
    pub zeroed: u64,
    /// The thread that launched each job, without self-tests.
    pub launchers: Vec<ThreadId>,
}

impl Traffic {
    pub(super) fn count_load(&mut self, words: &[u32]) {
        self.read += size_of_val(words) as u64;
    }

    pub(super) fn count_store(&mut self, words: &[u32]) {
        let is_wipe = words.iter().all(|&word| word == 0);
        let total = if is_wipe {
            &mut self.zeroed
        } else {
            &mut self.written
        };
        *total += size_of_val(words) as u64;
    }

    pub(super) fn count_job(&mut self) {
        self.launchers.push(thread::current().id());
    }
}
