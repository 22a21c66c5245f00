//! The cached paths from memory to a QPU: instructions, uniforms and TMU reads.
//!
//! Caches hold copies, so they go stale when memory changes. All times here are ticks.

use super::cache::{Cache, Entry};
use super::history::MemoryHistory;
use super::isa::{CodeId, CodeStore};
use super::memory::{Line, Memory};
use super::timing::{Costs, Queue};
use super::{Counters, SLICES};

/// What lies behind the slices' caches during one run.
pub(super) struct Bus<'a> {
    pub(super) memory: &'a mut Memory,
    pub(super) history: MemoryHistory,
    pub(super) costs: Costs,
    pub(super) counters: Counters,
}

/// 32 KiB, 4-way (vc4asm's addendum).
pub(super) struct L2 {
    lines: Cache<Line, 128, 4>,
    port: Queue,
    memory_port: Queue,
}

/// 4 KiB, direct-mapped (Sugizaki QT31).
pub(super) struct Tmu {
    lines: Cache<Line, 64, 1>,
    pub(super) port: Queue,
}

pub(super) struct Slice {
    /// 4 KiB, 4-way (vc4asm's addendum).
    pub(super) instructions: Cache<CodeId, 16, 4>,
    /// 1 KiB, 4-way (assumed).
    pub(super) uniforms: Cache<Line, 4, 4>,
    pub(super) tmus: [Tmu; 2],
    /// When the instruction cache last had to evict a line.
    pub(super) last_eviction: Option<u64>,
}

pub(super) struct Caches {
    l2: L2,
    pub(super) slices: [Slice; SLICES],
}

impl L2 {
    /// A line, and when it reaches the asker, whose latencies from L2 and from memory are given.
    fn read(
        &mut self,
        bus: &mut Bus,
        address: u32,
        now: u64,
        [near, far]: [u64; 2],
    ) -> (Line, u64) {
        let start = self.port.book(now, bus.costs.l2_line);
        let (place, earliest) = if let Some(place) = self.lines.find(address) {
            bus.counters.l2_hits += 1;
            (place, start + near)
        } else {
            bus.counters.l2_misses += 1;
            let ready = self.memory_port.book(start, bus.costs.memory_line) + far;
            (
                self.lines.fill(address, bus.memory.line(address), ready),
                ready,
            )
        };
        let entry = self.lines.touch(place, start);
        (entry.content, entry.ready.max(earliest))
    }

    fn serve_miss(&mut self, bus: &mut Bus, address: u32, now: u64) -> (Line, u64) {
        self.read(
            bus,
            address,
            now,
            [bus.costs.miss_to_l2, bus.costs.miss_to_memory],
        )
    }
}

impl Caches {
    pub(super) fn new() -> Self {
        let tmu = || Tmu {
            lines: Cache::new(),
            port: Queue::default(),
        };
        Self {
            l2: L2 {
                lines: Cache::new(),
                port: Queue::default(),
                memory_port: Queue::default(),
            },
            slices: std::array::from_fn(|_| Slice {
                instructions: Cache::new(),
                uniforms: Cache::new(),
                tmus: [tmu(), tmu()],
                last_eviction: None,
            }),
        }
    }

    pub(super) fn clear_l2(&mut self) {
        self.l2.lines.clear();
    }

    pub(super) fn clear_slices(&mut self, slcactl: u32) {
        for (number, slice) in self.slices.iter_mut().enumerate() {
            let [instructions, uniforms, tmu0, tmu1] =
                (slcactl >> number).to_le_bytes().map(|bits| bits & 1 == 1);
            if instructions {
                slice.instructions.clear();
            }
            if uniforms {
                slice.uniforms.clear();
            }
            for (tmu, _) in slice
                .tmus
                .iter_mut()
                .zip([tmu0, tmu1])
                .filter(|&(_, clear)| clear)
            {
                tmu.lines.clear();
            }
        }
    }

    /// Readies the caches for a run, and tells whether the slices' are all empty.
    pub(super) fn begin_run(&mut self) -> bool {
        self.slices
            .iter_mut()
            .for_each(|slice| slice.last_eviction = None);
        let holds_code = |slice: &Slice| slice.instructions.contents().next().is_some();
        !self.slices.iter().any(holds_code) && self.slice_lines().next().is_none()
    }

    pub(super) fn words(&self) -> impl Iterator<Item = u32> {
        self.l2
            .lines
            .contents()
            .chain(self.slice_lines())
            .flat_map(|line| line.words)
    }

    fn slice_lines(&self) -> impl Iterator<Item = &Line> {
        self.slices.iter().flat_map(|slice| {
            let tmu_lines = slice.tmus.iter().flat_map(|tmu| tmu.lines.contents());
            slice.uniforms.contents().chain(tmu_lines)
        })
    }

    /// Serves an instruction cache miss, and returns the line's place in the cache.
    pub(super) fn fill_code(
        &mut self,
        bus: &mut Bus,
        store: &mut CodeStore,
        slice: usize,
        address: u32,
        now: u64,
    ) -> usize {
        bus.counters.instruction_misses += 1;
        let (line, ready) = self.l2.serve_miss(bus, address, now);
        let slice = &mut self.slices[slice];
        if slice.instructions.is_set_full(address) {
            slice.last_eviction = Some(now);
        }
        slice.instructions.fill(address, store.decode(&line), ready)
    }

    #[inline]
    pub(super) fn uniform_line(
        &mut self,
        bus: &mut Bus,
        slice: usize,
        address: u32,
        now: u64,
    ) -> &Entry<Line> {
        let slice = &mut self.slices[slice];
        let place = if let Some(place) = slice.uniforms.find(address) {
            bus.counters.uniform_hits += 1;
            place
        } else {
            bus.counters.uniform_misses += 1;
            let (line, ready) = self.l2.serve_miss(bus, address, now);
            slice.uniforms.fill(address, line, ready)
        };
        slice.uniforms.touch(place, now)
    }

    pub(super) fn tmu_line(
        &mut self,
        bus: &mut Bus,
        slice: usize,
        unit: usize,
        address: u32,
        now: u64,
    ) -> &Entry<Line> {
        let lines = &mut self.slices[slice].tmus[unit].lines;
        let place = lines.find(address).unwrap_or_else(|| {
            bus.counters.tmu_misses += 1;
            let latencies = [bus.costs.tmu_from_l2, bus.costs.tmu_from_memory];
            let (line, ready) = self.l2.read(bus, address, now, latencies);
            lines.fill(address, line, ready)
        });
        lines.touch(place, now)
    }
}
