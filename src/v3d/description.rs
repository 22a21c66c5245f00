//! What a bug report needs to know about a board.

use std::fmt;

use super::heap::Heap;
use super::mailbox::Mailbox;
use super::sys::System;
use super::{Result, Soc};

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
    /// As a member of the group `render`, beside a desktop and other processes: fragment shaders
    /// through Linux's vc4 driver. The other three make up the *direct* path.
    Drm,
}

impl fmt::Display for AccessPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kms => "registers, beside the vc4 driver",
            Self::Firmware => "registers, powered by the firmware",
            Self::RootFree => "mailbox and vcsm-cma, without root",
            Self::Drm => "fragment shaders, through the vc4 driver",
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

impl Description {
    /// All but the measured clock.
    pub(super) fn of(
        system: &dyn System,
        mailbox: Option<&Mailbox>,
        heap: Option<&Heap>,
        soc: Soc,
        access_path: AccessPath,
    ) -> Self {
        let ask = |question: fn(&Mailbox) -> Result<u32>| question(mailbox?).ok();
        let memory = mailbox.and_then(|mailbox| mailbox.memory().ok());
        Self {
            model: system.read_text("/proc/device-tree/model").ok(),
            soc,
            revision: ask(Mailbox::revision),
            kernel: system.read_text("/proc/sys/kernel/osrelease").ok(),
            pointer_bits: system.pointer_bits(),
            access_path,
            cached_memory: heap.is_some_and(Heap::is_usable),
            firmware_memory: memory.map(|range| range.end - range.start),
            clock_hz: ask(Mailbox::clock_hz).filter(|&hz| hz != 0),
            max_clock_hz: ask(Mailbox::max_clock_hz).filter(|&hz| hz != 0),
            measured_clock_hz: None,
            millidegrees: ask(Mailbox::millidegrees),
            throttling: ask(Mailbox::throttling),
        }
    }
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
