//! Counts the host's share of the work, for a model of its cost.

use std::collections::BTreeMap;
use std::thread::{self, ThreadId};

use super::machine::this_thread;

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
    /// Bytes that syncs cleaned or invalidated. Each walks its whole buffer.
    pub synced: u64,
    /// How many syncs there were, with those that walk nothing.
    pub syncs: u64,
    /// How often a process slept.
    pub sleeps: u64,
    /// The thread that launched each job, without self-tests.
    pub launchers: Vec<ThreadId>,
    /// The same counts, divided by what each thread had announced, in the order of beginning.
    pub steps: Vec<Step>,
    watcher: Option<ThreadId>,
    /// What the watching thread has zeroed since its last load, unless it has stored anything else.
    zeroed_since_load: Option<u64>,
    /// The step of each thread that has announced one.
    open_steps: BTreeMap<usize, usize>,
}

/// What a thread is doing with a batch of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// Writing its input.
    Fill,
    /// Running some of its jobs.
    Launch,
    /// Reading its results.
    Drain,
    /// Nothing that was announced.
    Other,
}

/// The traffic of one activity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// What was announced.
    pub activity: Activity,
    /// The address of the batch's buffer, as announced; 0 for [`Activity::Other`].
    pub buffer: u32,
    /// Its share of the counts, except `zeroed_between_loads`.
    pub traffic: Traffic,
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

    pub(super) fn announce(&mut self, activity: Activity, buffer: u32) {
        if activity == Activity::Other {
            self.open_steps.remove(&this_thread());
        } else {
            let step = self.begin_step(activity, buffer);
            self.open_steps.insert(this_thread(), step);
        }
    }

    /// Carries on with the last step if that is the same. Launches run beside the other steps, so
    /// they part none of those.
    fn begin_step(&mut self, activity: Activity, buffer: u32) -> usize {
        let last = (self.steps.iter()).rposition(|step| step.activity != Activity::Launch);
        let is_same = |step: &Step| step.activity == activity && step.buffer == buffer;
        last.filter(|&last| is_same(&self.steps[last]))
            .unwrap_or_else(|| {
                self.steps.push(Step {
                    activity,
                    buffer,
                    traffic: Self::default(),
                });
                self.steps.len() - 1
            })
    }

    /// Adds to the totals, and to this thread's step.
    pub(super) fn count(&mut self, add: impl Fn(&mut Self)) {
        add(self);
        let step = self.open_steps.get(&this_thread()).copied();
        let step = step.unwrap_or_else(|| self.begin_step(Activity::Other, 0));
        add(&mut self.steps[step].traffic);
    }

    pub(super) fn count_uncached(&mut self, kind: Kind, bytes: usize) {
        let bytes = bytes as u64;
        self.count(|traffic| match kind {
            Kind::Load => traffic.read += bytes,
            Kind::Store => traffic.written += bytes,
            Kind::Wipe => traffic.zeroed += bytes,
        });
        if self.watcher == Some(thread::current().id()) {
            let before = self.zeroed_since_load;
            self.zeroed_since_load = match kind {
                Kind::Load => {
                    self.zeroed_between_loads += before.unwrap_or(0);
                    Some(0)
                }
                Kind::Store => None,
                Kind::Wipe => before.map(|before| before + bytes),
            };
        }
    }

    pub(super) fn count_cached(&mut self, kind: Kind, bytes: usize) {
        let bytes = bytes as u64;
        self.count(|traffic| match kind {
            Kind::Load => traffic.cached_read += bytes,
            Kind::Store => traffic.cached_written += bytes,
            Kind::Wipe => traffic.cached_zeroed += bytes,
        });
    }

    pub(super) fn count_job(&mut self) {
        self.count(|traffic| traffic.launchers.push(thread::current().id()));
    }
}
