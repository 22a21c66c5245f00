//! The restrictions on what is outstanding: TMU requests, VPM reads, transfers and the mutex.
//!
//! A quantity is known at a word only if it is the same on every path there.

use super::effects::Effects;
use super::flow::Flow;
use super::{Rule, broken};
use crate::isa::{Space, address};

const TMU_QUEUE_DEPTH: u8 = 4;
const TMU_LOADS: [&str; 2] = ["ldtmu0", "ldtmu1"];
/// Loads are started and awaited in space A, stores in space B.
const DMA_SPACES: [Space; 2] = [Space::A, Space::B];

/// The default is that nothing is known.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Queues {
    tmu_requests: [Option<u8>; 2],
    tmu_used: Option<bool>,
    vpm_reads: Option<u8>,
    dma_running: [Option<bool>; 2],
    mutex_held: Option<bool>,
}

/// What is known before each node of `flow` runs.
pub(super) fn before_each(flow: &Flow, code: &[Effects]) -> Vec<Queues> {
    let mut known = vec![None; flow.nodes.len()];
    let start = |&root: &usize| match flow.nodes[root].index {
        0 => (root, Queues::EMPTY),
        _ => (root, Queues::default()),
    };
    let mut arrivals: Vec<_> = flow.roots.iter().map(start).collect();
    while let Some((id, arriving)) = arrivals.pop() {
        let merged = known[id].map_or(arriving, |old: Queues| old.common(arriving));
        if known[id].replace(merged) != Some(merged) {
            let leaving = merged.after(&code[flow.nodes[id].index]);
            arrivals.extend(flow.successors[id].iter().map(|&next| (next, leaving)));
        }
    }
    known.into_iter().map(Option::unwrap_or_default).collect()
}

impl Queues {
    const EMPTY: Self = Self {
        tmu_requests: [Some(0); 2],
        tmu_used: Some(false),
        vpm_reads: Some(0),
        dma_running: [Some(false); 2],
        mutex_held: Some(false),
    };

    fn common(self, other: Self) -> Self {
        fn agreed<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<T> {
            if a == b { a } else { None }
        }
        Self {
            tmu_requests: [0, 1].map(|i| agreed(self.tmu_requests[i], other.tmu_requests[i])),
            tmu_used: agreed(self.tmu_used, other.tmu_used),
            vpm_reads: agreed(self.vpm_reads, other.vpm_reads),
            dma_running: [0, 1].map(|i| agreed(self.dma_running[i], other.dma_running[i])),
            mutex_held: agreed(self.mutex_held, other.mutex_held),
        }
    }

    /// A count that leaves its range becomes unknown, so that one mistake is reported once.
    fn after(mut self, word: &Effects) -> Self {
        for (unit, requests) in self.tmu_requests.iter_mut().enumerate() {
            if word.signal == TMU_LOADS[unit] {
                *requests = requests.and_then(|count| count.checked_sub(1));
            }
            if word.writes(address::TMU_REQUEST[unit]) {
                *requests = requests
                    .filter(|&count| count < TMU_QUEUE_DEPTH)
                    .map(|count| count + 1);
                self.tmu_used = Some(true);
            }
        }
        if word.reads(address::VPM) {
            self.vpm_reads = self.vpm_reads.and_then(|count| count.checked_sub(1));
        }
        let sets_up_dma = word.constant().is_some_and(|setup| setup >> 31 == 1);
        if word.write_to(Space::A, address::VPM_SETUP).is_some() && !sets_up_dma {
            let unfinished = self.has_vpm_reads();
            self.vpm_reads = word.vpm_read_setup().filter(|_| !unfinished);
        }
        for (running, space) in self.dma_running.iter_mut().zip(DMA_SPACES) {
            if word.write_to(space, address::DMA).is_some() {
                *running = Some(true);
            } else if word.reads.contains(&(space, address::DMA)) {
                *running = Some(false);
            } else if word.reads.contains(&(space, address::VPM_SETUP)) {
                // The program may be polling the busy flag.
                *running = None;
            }
        }
        if word.writes(address::MUTEX) || word.reads(address::MUTEX) {
            self.mutex_held = Some(!word.writes(address::MUTEX));
        }
        self
    }

    fn has_vpm_reads(self) -> bool {
        self.vpm_reads > Some(0)
    }

    #[rustfmt::skip]
    pub(super) fn broken_by(self, word: &Effects, is_last: bool) -> impl Iterator<Item = Rule> {
        let either = |test: &dyn Fn(usize) -> bool| test(0) || test(1);
        let overfills = |unit: usize| self.tmu_requests[unit] == Some(TMU_QUEUE_DEPTH) && word.writes(address::TMU_REQUEST[unit]);
        let underruns = |unit: usize| self.tmu_requests[unit] == Some(0) && word.signal == TMU_LOADS[unit];
        let restarts = |way: usize| self.dma_running[way] == Some(true) && word.write_to(DMA_SPACES[way], address::DMA).is_some();
        let left = if is_last { self.after(word) } else { Self::EMPTY };
        broken([
            (self.tmu_used == Some(true) && word.writes(address::TMU_NOSWAP), 9, "tmu_noswap is written after a TMU was used"),
            (either(&overfills), 20, "a fifth request is queued on one TMU"),
            (either(&underruns), 21, "a TMU load has no request to collect"),
            (either(&|unit| left.tmu_requests[unit] > Some(0)), 21, "the thread ends with a TMU request outstanding"),
            (self.vpm_reads == Some(0) && word.reads(address::VPM), 23, "more vectors are read from the VPM than were set up"),
            (left.has_vpm_reads(), 23, "the thread ends before all vectors that were set up are read"),
            (self.has_vpm_reads() && word.vpm_read_setup().is_some(), 24, "a VPM read is set up before the last one is finished"),
            (either(&restarts), 25, "a transfer starts before the last one in that direction was awaited"),
            (left.dma_running.contains(&Some(true)), 28, "the thread ends without awaiting its transfer"),
            (left.mutex_held == Some(true), 28, "the thread ends holding the mutex"),
        ])
    }
}
