//! The host's side of each board.
//!
//! Copy speeds are tinymembench's `memcpy` (into any memory, and out of cached memory), its
//! framebuffer read and its `memset`. The framebuffer is uncached, like the GPU's memory. It was
//! read with 32-bit VFP loads, and nobody has published that test for 64-bit loads. The Pi 2 and
//! the Zero 2 are given the Pi 3's cycles for a byte of a sync.

use clap::builder::PossibleValue;
#[path = "../../../crates/tools/src/doctor/copy_speeds.rs"]
mod copy_speeds;

use serde::{Deserialize, Serialize};

use self::copy_speeds::CopySpeeds;

/// Assumed: the kernel's part of a short system call.
pub(super) const SYSTEM_CALL_CYCLES: f64 = 500.0;
/// Assumed: waking a thread and switching to it, after a hand-over or a sleep.
const WAKE_CYCLES: f64 = 20_000.0;
/// Assumed: ten cycles for each line of 32 bytes.
const ARM1176_SYNC_CYCLES: f64 = 10.0 / 32.0;
/// 9 GB/s on a Pi 3, from rughinnit/vc4-stack, `docs/CIVAC.md`. That board ran below our 1.2 GHz.
const CORTEX_SYNC_CYCLES: f64 = 1.2 / 9.0;
/// MB/s at which 64-bit systems are reported to read uncached memory.
/// The reports are `KMS.md` of 1640675651/VC4CL, and raspberrypi/picamera2 issue 740.
const REPORTED_64_BIT_COPY_OUT: f64 = 130.0;

/// 32-bit Raspberry Pi OS runs ARMv6 programs on every board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Code {
    ARMv6,
    AArch64,
}

pub(super) const CODES: [Code; 2] = [Code::ARMv6, Code::AArch64];

/// Copy speeds are tinymembench's in MB/s, from ThomasKaiser/sbc-bench, `results/`.
pub(super) struct Board {
    pub(super) name: &'static str,
    /// Its name after `--board`.
    pub(super) flag: &'static str,
    pub(super) code: Code,
    pub(super) cores: u32,
    pub(super) megahertz: f64,
    /// Assumed.
    pub(super) cycles_per_instruction: f64,
    pub(super) copies: CopySpeeds,
    /// `memset`.
    pub(super) wipe: f64,
    /// For each byte that a sync cleans or invalidates.
    pub(super) sync_cycles: f64,
    pub(super) wake_cycles: f64,
    pub(super) source: &'static str,
}

impl Board {
    /// The speed of reads from the GPU's memory.
    pub(super) fn copy_out(&self, pessimistic: bool) -> f64 {
        if pessimistic && self.code == Code::AArch64 {
            REPORTED_64_BIT_COPY_OUT
        } else {
            self.copies.out_of_gpu
        }
    }

    pub(super) fn seconds(&self, cycles: f64) -> f64 {
        cycles / (self.megahertz * 1e6)
    }
}

pub(super) const PI_1: Board = Board {
    name: "Pi 1",
    flag: "pi1",
    code: Code::ARMv6,
    cores: 1,
    megahertz: 700.0,
    cycles_per_instruction: 1.5,
    copies: copy_speeds::PI_1,
    wipe: 1424.0,
    sync_cycles: ARM1176_SYNC_CYCLES,
    wake_cycles: WAKE_CYCLES,
    source: "3MGN",
};

pub(super) const ZERO: Board = Board {
    name: "Zero",
    flag: "zero",
    megahertz: 1000.0,
    copies: copy_speeds::ZERO,
    wipe: 1672.0,
    source: "3Njz",
    ..PI_1
};

pub(super) const PI_2: Board = Board {
    name: "Pi 2",
    flag: "pi2",
    code: Code::ARMv6,
    cores: 4,
    megahertz: 900.0,
    cycles_per_instruction: 1.2,
    copies: copy_speeds::PI_2,
    wipe: 1180.0,
    sync_cycles: CORTEX_SYNC_CYCLES,
    wake_cycles: WAKE_CYCLES,
    source: "3MGs",
};

pub(super) const ZERO_2: Board = Board {
    name: "Zero 2",
    flag: "zero2",
    megahertz: 1000.0,
    copies: copy_speeds::ZERO_2,
    wipe: 1571.0,
    source: "3E85",
    ..PI_3
};

pub(super) const PI_3: Board = Board {
    name: "Pi 3",
    flag: "pi3",
    code: Code::AArch64,
    cores: 4,
    megahertz: 1200.0,
    cycles_per_instruction: 1.0,
    copies: copy_speeds::PI_3,
    wipe: 1602.0,
    sync_cycles: CORTEX_SYNC_CYCLES,
    wake_cycles: WAKE_CYCLES,
    source: "1isD (a 3 B+)",
};

pub(super) const BOARDS: [&Board; 5] = [&PI_1, &ZERO, &PI_2, &ZERO_2, &PI_3];

impl clap::ValueEnum for &'static Board {
    fn value_variants<'a>() -> &'a [Self] {
        &BOARDS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.flag))
    }
}
