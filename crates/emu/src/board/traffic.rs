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
    /// Those of `zeroed` that the watching thread stored between two of its loads, with no other
    /// store between. A pipeline that wipes a buffer before it reads the last one shows here.
    pub zeroed_between_loads: u64,
    /// The thread that launched each job, without self-tests.
    pub launchers: Vec<ThreadId>,
    watcher: Option<ThreadId>,
    /// What the watching thread has zeroed since its last load, unless it has stored anything else.
    zeroed_since_load: Option<u64>,
}

impl Traffic {
    pub(super) fn watched_by_this_thread() -> Self {
        Self {
            watcher: Some(thread::current().id()),
            ..Self::default()
        }
    }

    fn is_watcher(&self) -> bool {
        self.watcher == Some(thread::current().id())
    }

    pub(super) fn count_load(&mut self, words: &[u32]) {
        self.read += size_of_val(words) as u64;
        if self.is_watcher() {
            self.zeroed_between_loads += self.zeroed_since_load.replace(0).unwrap_or(0);
        }
    }

    pub(super) fn count_store(&mut self, words: &[u32]) {
        let is_wipe = words.iter().all(|&word| word == 0);
        let total = if is_wipe {
            &mut self.zeroed
        } else {
            &mut self.written
        };
        let bytes = size_of_val(words) as u64;
        *total += bytes;
        if self.is_watcher() {
            let before = self.zeroed_since_load.filter(|_| is_wipe);
            self.zeroed_since_load = before.map(|before| before + bytes);
        }
    }

    pub(super) fn count_job(&mut self) {
        self.launchers.push(thread::current().id());
    }
}
