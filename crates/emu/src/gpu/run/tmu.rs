//! Reads of memory through the TMUs.

use std::collections::VecDeque;

use super::Shared;
use super::thread::Thread;
use crate::gpu::history::Access;
use crate::gpu::isa::reg;
use crate::gpu::memory::{LINE_BYTES, word_in_line};
use crate::gpu::report::Cause;
use crate::gpu::stop::Checked;
use crate::gpu::stop::StopKind::Restriction;
use crate::gpu::timing::ticks;
use crate::gpu::{QPUS_PER_SLICE, Vector};

const RELIABLE_DEPTH: usize = 4;
/// One request more hangs a board.
const FULL_DEPTH: usize = 8;

struct Request {
    addresses: Vector,
    values: Vector,
    written: u16,
    /// The tick from which it can be loaded.
    ready: u64,
}

#[derive(Default)]
pub(super) struct TmuQueues {
    queues: [VecDeque<Request>; 2],
    used: bool,
    no_swap: bool,
}

impl TmuQueues {
    pub(super) fn is_empty(&self) -> bool {
        self.queues.iter().all(VecDeque::is_empty)
    }

    /// The addresses of all requests that have not been loaded.
    pub(super) fn outstanding(&self) -> impl Iterator<Item = u32> {
        self.queues
            .iter()
            .flatten()
            .flat_map(|request| request.addresses)
    }
}

/// How many cache lines a request touches besides its first.
fn further_lines(addresses: &Vector) -> u64 {
    let lines = addresses.map(|address| address / LINE_BYTES);
    let is_new = |&element: &usize| !lines[..element].contains(&lines[element]);
    (1..lines.len()).filter(is_new).count() as u64
}

impl Thread<'_> {
    pub(super) fn set_no_swap(&mut self, shared: &mut Shared, no_swap: bool) -> Checked {
        self.tmus.no_swap = no_swap;
        self.windows.no_swap = self.window(3);
        shared.judge.require(
            !self.tmus.used,
            Restriction(9),
            "tmu_noswap is written after a TMU was used",
        )
    }

    pub(super) fn request_tmu(
        &mut self,
        shared: &mut Shared,
        unit: u8,
        addresses: &Vector,
    ) -> Checked {
        let message = "a TMU request comes within 3 words of a tmu_noswap write";
        shared
            .judge
            .require(self.issued >= self.windows.no_swap, Restriction(8), message)?;
        let (depth, message) = (
            self.tmus.queues[usize::from(unit)].len(),
            "more than 4 requests are outstanding on one TMU",
        );
        if depth == FULL_DEPTH {
            return Err(shared.judge.fatal(Restriction(20), message));
        }
        shared
            .judge
            .require(depth < RELIABLE_DEPTH, Restriction(20), message)?;
        let is_swapped = self.qpu % QPUS_PER_SLICE >= 2 && !self.tmus.no_swap;
        let request = self.gather(
            shared,
            usize::from(unit) ^ usize::from(is_swapped),
            addresses.map(|address| address & !3),
        )?;
        self.tmus.queues[usize::from(unit)].push_back(request);
        self.tmus.used = true;
        Ok(())
    }

    fn gather(&self, shared: &mut Shared, unit: usize, addresses: Vector) -> Checked<Request> {
        let (slice, costs) = (self.slice(), &shared.bus.costs);
        let spread = further_lines(&addresses) * costs.tmu_further_line;
        let start = shared.caches.slices[slice].tmus[unit]
            .port
            .book(ticks(self.time), costs.tmu_request + spread);
        let mut request = Request {
            addresses,
            values: [0; 16],
            written: 0,
            ready: start + costs.tmu_hit,
        };
        shared.bus.counters.tmu_quads += 4;
        let mut element = 0;
        for run in addresses.chunk_by(|a, b| a / LINE_BYTES == b / LINE_BYTES) {
            let whole_line = run[0] & !(LINE_BYTES - 1);
            if shared.bus.memory.check(whole_line, 16).is_err()
                || shared.bus.memory.stored(whole_line) != 0
            {
                run.iter()
                    .try_for_each(|&address| shared.check_cached_read("the TMU read", address))?;
            }
            let bytes = run
                .iter()
                .fold(0, |bytes, address| bytes | 0xf << (address % LINE_BYTES));
            shared.bus.history.claim(
                run[0],
                bytes,
                Access::Read,
                &self.clock,
                &mut shared.judge,
            )?;
            let line = shared
                .caches
                .tmu_line(&mut shared.bus, slice, unit, whole_line, start);
            request.ready = request.ready.max(line.ready);
            for word in run.iter().map(|&address| word_in_line(address)) {
                request.values[element] = line.content.words[word];
                request.written |= (line.content.written >> word & 1) << element;
                element += 1;
            }
        }
        request.ready += spread;
        Ok(request)
    }

    pub(super) fn await_tmu(&mut self, shared: &mut Shared, unit: u8) {
        if let Some(request) = self.tmus.queues[usize::from(unit)].front() {
            self.wait(shared, Cause::Tmu, request.ready);
        }
    }

    pub(super) fn load_tmu(&mut self, shared: &mut Shared, unit: u8) -> Checked {
        let Some(request) = self.tmus.queues[usize::from(unit)].pop_front() else {
            return Err(shared
                .judge
                .fatal(Restriction(21), "the TMU load has no request to collect"));
        };
        self.file[reg::R4] = request.values;
        self.file.set_written(reg::R4, request.written);
        self.last_work = Some(self.clock.now());
        Ok(())
    }
}
