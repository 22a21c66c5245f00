//! What a finished run reports.

use std::ops::AddAssign;
use std::time::Duration;

use super::{Stop, timing};

/// The counts of a finished run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Slots from the start until the last program ended, without the cost of the launch.
    pub slots: u64,
    /// Instruction words executed by all programs.
    pub instructions: u64,
    /// How often the host was interrupted.
    pub interrupts: u32,
    /// The slot of the first interrupt.
    pub first_interrupt: Option<u64>,
    /// Some uniform read, TMU, VPM or DMA work was not ordered before the first interrupt, so a
    /// host that takes it for the end of the job may be too early.
    pub early_interrupt: bool,
    /// The physical QPU that ran each program.
    pub qpus: Vec<usize>,
    /// Slots stalled, summed over the programs.
    pub stalls: Stalls,
    /// The hardware's performance counters.
    pub counters: Counters,
    /// What would have stopped a strict run, once for each kind and address.
    pub waived: Vec<Stop>,
    /// The registers and flags that some invocation of a fragment shader wrote and did not zero.
    pub unwiped: Vec<String>,
}

impl Report {
    /// [`slots`](Self::slots) as modelled time at 250 MHz.
    pub fn time(&self) -> Duration {
        timing::duration(self.slots)
    }
}

/// Slots spent waiting, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stalls {
    /// For an instruction word.
    pub instruction_cache: u64,
    /// For a uniform.
    pub uniforms: u64,
    /// For a TMU result.
    pub tmu: u64,
    /// For a VPM read or write.
    pub vpm: u64,
    /// For a DMA load or store.
    pub dma: u64,
    /// For the mutex.
    pub mutex: u64,
    /// For a semaphore.
    pub semaphore: u64,
    /// For a write to the tile buffer.
    pub tile_buffer: u64,
}

/// What a QPU can wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    InstructionCache,
    Uniforms,
    Tmu,
    Vpm,
    Load,
    Store,
    Mutex,
    Semaphore,
    TileBuffer,
}

impl Stalls {
    /// All causes together.
    pub fn total(&self) -> u64 {
        self.instruction_cache
            + self.uniforms
            + self.tmu
            + self.vpm
            + self.dma
            + self.mutex
            + self.semaphore
            + self.tile_buffer
    }

    pub(super) fn charge(&mut self, cause: Cause, slots: u64) {
        *match cause {
            Cause::InstructionCache => &mut self.instruction_cache,
            Cause::Uniforms => &mut self.uniforms,
            Cause::Tmu => &mut self.tmu,
            Cause::Vpm => &mut self.vpm,
            Cause::Load | Cause::Store => &mut self.dma,
            Cause::Mutex => &mut self.mutex,
            Cause::Semaphore => &mut self.semaphore,
            Cause::TileBuffer => &mut self.tile_buffer,
        } += slots;
    }
}

impl AddAssign for Stalls {
    fn add_assign(&mut self, other: Self) {
        self.instruction_cache += other.instruction_cache;
        self.uniforms += other.uniforms;
        self.tmu += other.tmu;
        self.vpm += other.vpm;
        self.dma += other.dma;
        self.mutex += other.mutex;
        self.semaphore += other.semaphore;
        self.tile_buffer += other.tile_buffer;
    }
}

/// The V3D performance counters that concern user programs, summed over all QPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Event 13: clocks without a program.
    pub idle_clocks: u64,
    /// Event 16: clocks spent executing instructions.
    pub executing_clocks: u64,
    /// Event 17: clocks stalled for a TMU.
    pub tmu_stall_clocks: u64,
    /// Event 20: instruction words found in the cache.
    pub instruction_hits: u64,
    /// Event 21: instruction cache misses.
    pub instruction_misses: u64,
    /// Event 22: uniforms found in the cache, prefetched ones included.
    pub uniform_hits: u64,
    /// Event 23: uniform cache misses.
    pub uniform_misses: u64,
    /// Event 24: quads looked up by the TMUs, four to a request.
    pub tmu_quads: u64,
    /// Event 25: TMU cache misses.
    pub tmu_misses: u64,
    /// Event 26: clocks stalled for DMA stores.
    pub store_stall_clocks: u64,
    /// Event 27: clocks stalled for DMA loads.
    pub load_stall_clocks: u64,
    /// Event 28: L2 hits.
    pub l2_hits: u64,
    /// Event 29: L2 misses.
    pub l2_misses: u64,
}

impl Counters {
    /// The count of an event, by its number in a `V3D_PCTRS` register.
    pub fn event(&self, number: u32) -> Option<u64> {
        Some(match number {
            13 => self.idle_clocks,
            16 => self.executing_clocks,
            17 => self.tmu_stall_clocks,
            20 => self.instruction_hits,
            21 => self.instruction_misses,
            22 => self.uniform_hits,
            23 => self.uniform_misses,
            24 => self.tmu_quads,
            25 => self.tmu_misses,
            26 => self.store_stall_clocks,
            27 => self.load_stall_clocks,
            28 => self.l2_hits,
            29 => self.l2_misses,
            _ => return None,
        })
    }
}
