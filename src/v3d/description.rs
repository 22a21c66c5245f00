//! What a bug report needs to know about a board.

use std::fmt;

use super::Soc;

/// How the driver reaches the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccessPath {
    /// As root, beside Linux's vc4 driver: firmware memory, register launches, power pinned.
    Kms,
    /// As root, without that driver: firmware memory and register launches.
    Firmware,
    /// Without root or that driver: Linux's memory, and launches through the firmware.
    RootFree,
}

impl fmt::Display for AccessPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kms => "registers, beside the vc4 driver",
            Self::Firmware => "registers, powered by the firmware",
            Self::RootFree => "mailbox and vcsm-cma, without root",
        })
    }
}

/// A board and its present state. A field is `None` if the system would not tell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The board's name in the device tree.
    pub model: Option<String>,
    /// Its chip.
    pub soc: Soc,
    /// Its revision code.
    pub revision: Option<u32>,
    /// The release of the Linux kernel.
    pub kernel: Option<String>,
    /// Whether this process is a 32-bit or a 64-bit one.
    pub pointer_bits: u32,
    /// How the GPU is reached.
    pub access_path: AccessPath,
    /// Whether bulk data can go through cached memory.
    pub cached_memory: bool,
    /// The firmware's share of the memory (`gpu_mem`), in bytes.
    pub firmware_memory: Option<u64>,
    /// The clock that was last asked of the firmware for the GPU. It may run at another.
    pub clock_hz: Option<u32>,
    /// The GPU's highest clock.
    pub max_clock_hz: Option<u32>,
    /// The clock that the GPU ran at, in the last job of 2 ms or more that the performance counters
    /// watched. An idle GPU's clock cannot be measured, and nor can any on the root-free path.
    pub measured_clock_hz: Option<u32>,
    /// The chip's temperature, in thousandths of a degree Celsius.
    pub millidegrees: Option<u32>,
    /// The bits of `vcgencmd get_throttled`: 0 under-voltage, 1 ARM clock capped, 2 throttled,
    /// 3 soft temperature limit. Bits 16 to 19 say the same of the last two seconds at most, since
    /// Linux's `raspberrypi-hwmon` driver clears them that often.
    pub throttling: Option<u32>,
}

/// The total of one hardware performance counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter {
    /// What it counts.
    pub name: &'static str,
    /// How often that happened.
    pub count: u64,
}
