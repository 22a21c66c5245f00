//! Counts the host's share of the work, for a model of its cost.

use std::thread::{self, ThreadId};

/// What processes did while [`Board::measure_traffic`](super::Board::measure_traffic) watched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes loaded from uncached GPU memory.
    pub read: u64,
    /// Bytes stored to it, other than those in `zeroed`.
    pub written: u64,
    /// Bytes in stores of nothing but zeros.
    pub zeroed: u64,
    /// Those of `zeroed` that the watching thread stored between two of its loads, with no other
    /// store between. A pipeline that wipes a buffer before it reads the last one shows here.
    pub zeroed_between_loads: u64,
    /// Bytes copied out of cached GPU memory. Lending it as a slice is no copy.
    pub cached_read: u64,
    /// Bytes copied into it.
    pub cached_written: u64,
    /// Bytes zeroed in it.
    pub cached_zeroed: u64,
    /// As `zeroed_between_loads`, of `cached_zeroed`. Loads and stores of both kinds count for both.
    pub cached_zeroed_between_loads: u64,
    /// Bytes that syncs cleaned or invalidated. Each walks its whole buffer.
    pub synced: u64,
    /// The thread that launched each job, without self-tests.
    pub launchers: Vec<ThreadId>,
    watcher: Option<ThreadId>,
    /// What the watching thread has zeroed since its last load, unless it has stored anything else.
    /// The uncached bytes come first.
    zeroed_since_load: Option<[u64; 2]>,
}

/// What an access does.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Load,
    Store,
    Wipe,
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

    pub(super) fn count_uncached(&mut self, kind: Kind, bytes: usize) {
        *match kind {
            Kind::Load => &mut self.read,
            Kind::Store => &mut self.written,
            Kind::Wipe => &mut self.zeroed,
        } += bytes as u64;
        self.follow_watcher(kind, [bytes as u64, 0]);
    }

    pub(super) fn count_cached(&mut self, kind: Kind, bytes: usize) {
        *match kind {
            Kind::Load => &mut self.cached_read,
            Kind::Store => &mut self.cached_written,
            Kind::Wipe => &mut self.cached_zeroed,
        } += bytes as u64;
        self.follow_watcher(kind, [0, bytes as u64]);
    }

    fn follow_watcher(&mut self, kind: Kind, bytes: [u64; 2]) {
        if !self.is_watcher() {
            return;
        }
        let before = self.zeroed_since_load;
        self.zeroed_since_load = match kind {
            Kind::Load => {
                let [uncached, cached] = before.unwrap_or_default();
                self.zeroed_between_loads += uncached;
                self.cached_zeroed_between_loads += cached;
                Some([0; 2])
            }
            Kind::Store => None,
            Kind::Wipe => before.map(|before| [before[0] + bytes[0], before[1] + bytes[1]]),
        };
    }

    pub(super) fn count_job(&mut self) {
        self.launchers.push(thread::current().id());
    }
}
