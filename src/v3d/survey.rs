//! What can be learnt of a board without holding its GPU: before opening, or after a failure.

use std::fmt;

use super::board::Owner;
use super::gpu::{PHYSICAL_MEMORY, choose_path};
use super::host::open_mailbox;
use super::mailbox::{Clock, Mailbox};
use super::path::direct_or_drm;
use super::registers::Registers;
use super::sys::{self, System};
use super::{AccessPath, Error, Result, Soc, drm};

/// A board's facts and present state. A field is `None` if the system would not tell.
///
/// Taking one locks nothing and changes nothing, so it works while anybody has the GPU. It opens
/// no device on another kind of computer, and holds no serial number.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The board's name in the device tree.
    pub model: Option<String>,
    /// Its chip, if that has a VideoCore IV.
    pub soc: Option<Soc>,
    /// Its revision code.
    pub revision: Option<u32>,
    /// The release of the Linux kernel.
    pub kernel: Option<String>,
    /// When the firmware was built, in seconds since 1970.
    pub firmware_time: Option<u32>,
    /// Whether this process is a 32-bit or a 64-bit one.
    pub pointer_bits: u32,
    /// The first path that this user may take, or why there is none.
    pub access_path: Result<AccessPath>,
    /// The firmware's share of the memory (`gpu_mem`), in bytes.
    pub firmware_memory: Option<u64>,
    /// The clock that was last asked of the firmware for the GPU.
    pub clock_hz: Option<u32>,
    /// The GPU's highest clock.
    pub max_clock_hz: Option<u32>,
    /// The clock of the VideoCore's processor and bus.
    pub core_clock_hz: Option<u32>,
    /// The ARM's clock.
    pub arm_clock_hz: Option<u32>,
    /// The chip's temperature, in thousandths of a degree Celsius.
    pub millidegrees: Option<u32>,
    /// As [`Description::throttling`](super::Description::throttling).
    pub throttling: Option<u32>,
}

impl Survey {
    /// Surveys this machine.
    pub fn take() -> Self {
        match sys::native() {
            Ok(system) => Self::of(&*system),
            Err(reason) => Self::blank(reason),
        }
    }

    /// Like [`Survey::take`], as a new process on an emulated board.
    #[cfg(feature = "emulator")]
    pub fn emulated_on(board: &vc4_emu::Board) -> Self {
        Self::of(&board.start_process())
    }

    fn of(system: &dyn System) -> Self {
        let soc = Soc::identify(system);
        let mailbox = soc.clone().and_then(|_| open_mailbox(system)).map(Mailbox);
        let ask = |question: fn(&Mailbox) -> Result<u32>| question(mailbox.as_ref().ok()?).ok();
        let running = |hz: Option<u32>| hz.filter(|&hz| hz != 0);
        let memory = mailbox.iter().find_map(|mailbox| mailbox.memory().ok());
        let direct = || {
            soc.clone()?;
            let owner = Owner::find(system)?;
            mailbox.as_ref().map_err(Error::clone)?;
            Ok(choose_path(system, &owner)?.0)
        };
        let drm = || drm::open_node(system, &Owner::find(system)?).map(|_| AccessPath::Drm);
        Self {
            model: system.read_text("/proc/device-tree/model").ok(),
            revision: ask(Mailbox::revision),
            kernel: system.read_text("/proc/sys/kernel/osrelease").ok(),
            firmware_time: ask(Mailbox::firmware_time),
            pointer_bits: system.pointer_bits(),
            access_path: direct_or_drm(direct(), drm),
            firmware_memory: memory.map(|range| range.end - range.start),
            clock_hz: running(ask(Mailbox::clock_hz)),
            max_clock_hz: running(ask(Mailbox::max_clock_hz)),
            core_clock_hz: running(ask(|mailbox| mailbox.other_clock_hz(Clock::Core))),
            arm_clock_hz: running(ask(|mailbox| mailbox.other_clock_hz(Clock::Arm))),
            millidegrees: ask(Mailbox::millidegrees),
            throttling: ask(Mailbox::throttling),
            soc: soc.ok(),
        }
    }

    fn blank(reason: Error) -> Self {
        Self {
            model: None,
            soc: None,
            revision: None,
            kernel: None,
            firmware_time: None,
            pointer_bits: usize::BITS,
            access_path: Err(reason),
            firmware_memory: None,
            clock_hz: None,
            max_clock_hz: None,
            core_clock_hz: None,
            arm_clock_hz: None,
            millidegrees: None,
            throttling: None,
        }
    }
}

/// The V3D registers that explain a failed job. A GPU without power gives `0xDEADBEEF` for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterDump {
    /// Programs that wait (bits 5:0), were requested (15:8) and have ended (23:16).
    pub srqcs: u32,
    /// Faults of the VPM (bits 9:4) and of DMA (11:10). Bit 12 only means idle.
    pub errstat: u32,
    /// The VPM that user programs may use, in units of four rows.
    pub vpmbase: u32,
}

impl RegisterDump {
    /// Reads this board's registers, whoever has the GPU. That needs root.
    pub fn take() -> Result<Self> {
        Self::of(&*sys::native()?)
    }

    /// Like [`RegisterDump::take`], as a new process on an emulated board.
    #[cfg(feature = "emulator")]
    pub fn emulated_on(board: &vc4_emu::Board) -> Result<Self> {
        Self::of(&board.start_process())
    }

    fn of(system: &dyn System) -> Result<Self> {
        let soc = Soc::identify(system)?;
        // Nothing is known of the registers of a GPU that nobody owns.
        Owner::find(system)?;
        let memory = system.open(PHYSICAL_MEMORY);
        let memory = memory.map_err(Error::during(format!("open {PHYSICAL_MEMORY}")))?;
        Ok(Registers::map(&*memory, soc)?.dump())
    }
}

impl fmt::Display for RegisterDump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (srqcs, errstat, vpmbase) = (self.srqcs, self.errstat, self.vpmbase);
        write!(
            f,
            "SRQCS {srqcs:#010x}, ERRSTAT {errstat:#010x}, VPMBASE {vpmbase:#010x}"
        )
    }
}
