//! Every constant of the timing model, with its source. The references are in
//! xtask/src/calibrate.rs.
//!
//! A slot is one instruction of one QPU: 4 clocks, 16 ns at 250 MHz. Shared units keep time in
//! ticks, a thousand to the slot, so that fractional costs add up exactly.

use std::time::Duration;

use super::config::Config;

pub(super) const CLOCKS_PER_SLOT: u64 = 4;
const NANOSECONDS_PER_SLOT: u64 = 16;
const TICKS_PER_SLOT: u64 = 1000;

/// One cost in the timing model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constant {
    /// Its name in the source code.
    pub name: &'static str,
    /// What is paid for.
    pub meaning: &'static str,
    /// The nominal cost in slots.
    pub slots: f64,
    /// The cost under the pessimistic setting. It is higher where the evidence leaves room.
    pub pessimistic_slots: f64,
    /// The measurement behind it. `None` means assumed.
    pub source: Option<&'static str>,
}

macro_rules! costs {
    ($($name:ident = $slots:literal $(or $worst:literal)?, $meaning:literal, $source:expr;)*) => {
        /// The costs in ticks.
        #[derive(Clone, Copy)]
        pub(super) struct Costs {
            $(pub(super) $name: u64,)*
        }

        impl Costs {
            pub(super) fn new(config: &Config) -> Self {
                let [$($name,)*] = CONSTANTS.map(|constant| constant.ticks(config));
                Self { $($name,)* }
            }
        }

        const CONSTANTS: [Constant; [$($slots,)*].len()] = [$(Constant {
            name: stringify!($name),
            meaning: $meaning,
            slots: $slots,
            pessimistic_slots: *[$slots, $($worst)?].last().unwrap(),
            source: $source,
        },)*];
    };
}

const ASSUMED: Option<&str> = None;
const TMU_LATENCIES: Option<&str> = Some("VC4C, doc/Hardware.md");
const LOADS: Option<&str> = Some("fit to Sugizaki QV52 and Rixen table 7.1");
const STORES: Option<&str> = Some("fit to PIton, Stadelmann 5.3.2 and Rixen table 7.1");
const GPU_FFT_NOTES: Option<&str> = Some("GPU_FFT, gpu_fft.txt");

// The figure after `or` is the pessimistic one.
costs! {
    miss_to_l2 = 4.0 or 8.0, "instruction or uniform miss served by L2", Some("fit to PIton");
    miss_to_memory = 20.0 or 40.0, "instruction or uniform miss served by memory", ASSUMED;
    l2_line = 1.0 or 2.0, "L2 is busy with one line", ASSUMED;
    // PIton reads a stream at 2.1 GB/s and clpeak at 1.22. Scattered reads are nearer the latter.
    memory_line = 1.9 or 3.25, "memory is busy with one line for L2", Some("fit to PIton; clpeak");
    uniform_word = 1.6, "a QPU fetches one cached uniform", Some("fit to Sugizaki QU3 to QU6");
    uniform_restart = 5.0 or 10.0, "from a unif_addr write to the first uniform", ASSUMED;
    tmu_request = 4.0, "a TMU is busy with one request", Some("Raspberry Pi FAQ, 1.5 Gtexel/s");
    tmu_further_line = 0.0 or 1.0, "each further line of a TMU request", ASSUMED;
    tmu_hit = 9.0, "TMU latency from its cache", TMU_LATENCIES;
    tmu_from_l2 = 12.0, "TMU latency from L2", TMU_LATENCIES;
    tmu_from_memory = 20.0, "TMU latency from memory", TMU_LATENCIES;
    vpm_vector = 1.0 or 2.0, "the VPM is busy with one vector for a QPU", ASSUMED;
    vpm_read_setup = 6.0, "from a read set-up to the first vector", Some("Sugizaki QV56, by VC4C");
    load_latency = 14.0, "a DMA load, beyond its bursts", LOADS;
    load_burst = 2.2, "each burst of a load", LOADS;
    load_word = 0.167, "each word of a load", LOADS;
    store_start = 9.3, "a DMA store, beyond its bursts", STORES;
    store_burst = 1.78, "each burst of a store", STORES;
    store_word = 0.115, "each word of a store", STORES;
    // With this, a column of 16 words costs a store five times as much as a row.
    vertical_word = 0.0 or 0.905, "extra for each word of a vertical DMA transfer", ASSUMED;
    mutex_acquire = 2.0 or 4.0, "stall to acquire the free mutex", ASSUMED;
    semaphore = 0.0, "stall to pass a semaphore", Some("Sugizaki QI10");
    bin_draw = 125.0 or 250.0, "a draw is binned, before the first tile, 2 us", ASSUMED;
    draw_setup = 62.5 or 125.0, "the rasteriser takes up a draw in a tile, 1 us", ASSUMED;
    invocation_start = 8.0 or 32.0, "a free QPU starts a fragment shader", ASSUMED;
    sample_write = 1.0 or 4.0, "the tile buffer is busy with one write", ASSUMED;
    tile_store = 937.5 or 1875.0, "a tile is stored while every QPU waits, 15 us", ASSUMED;
    register_launch = 1125.0, "a launch through the registers, 18 us", GPU_FFT_NOTES;
    mailbox_launch = 6250.0, "a launch through the mailbox, 100 us", GPU_FFT_NOTES;
    // Mesa takes 0.4 to 0.5 ms on an otherwise idle Zero.
    drm_launch = 28125.0 or 56250.0, "a job through the render node, 450 us", Some("vc4-gles2-inference");
}

/// All costs of the timing model.
pub fn timing_constants() -> &'static [Constant] {
    &CONSTANTS
}

impl Constant {
    fn ticks(&self, config: &Config) -> u64 {
        let slots = if config.pessimistic || config.pessimistic_about == Some(self.name) {
            self.pessimistic_slots
        } else {
            self.slots
        };
        (slots * TICKS_PER_SLOT as f64).round() as u64
    }
}

pub(super) fn ticks(slots: u64) -> u64 {
    slots * TICKS_PER_SLOT
}

/// Rounds up: a QPU issues only on whole slots.
pub(super) fn whole_slots(ticks: u64) -> u64 {
    ticks.div_ceil(TICKS_PER_SLOT)
}

pub(super) fn duration(slots: u64) -> Duration {
    Duration::from_nanos(slots * NANOSECONDS_PER_SLOT)
}

/// A unit that serves one request at a time, in order of arrival.
#[derive(Clone, Copy, Default)]
pub(super) struct Queue {
    free_at: u64,
}

impl Queue {
    /// Books the unit for `cost` ticks from `now` on, and returns the tick at which service starts.
    pub(super) fn book(&mut self, now: u64, cost: u64) -> u64 {
        let start = now.max(self.free_at);
        self.free_at = start + cost;
        start
    }
}
