//! Where work runs: the GPU, an emulated one, or the CPU.

mod buffer;
mod kind;
mod process;
#[cfg(all(test, feature = "cpu-fallback"))]
mod tests;

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

pub use self::kind::DeviceKind;
use crate::dispatch::{Dispatcher, Gains, Opener, Processor};
use crate::error::{Error, Result};
use crate::kernels::engine::{Engine, Launcher};
use crate::v3d::{self, Counter, Description, Opened, PathChoice};

/// A handle on the place where ciphers do their work. Clones share it, across threads too.
///
/// A GPU device is *strict*: all cipher work, even a single block, runs on the QPUs or fails.
/// `with_cpu_fallback` relaxes that. The GPU is given back when the last handle is dropped, or
/// when the process exits. A handle does not work across `fork`.
///
/// Calls of one kind from different threads share launches, whatever their keys, and a long call
/// gives way to the others every few milliseconds.
///
/// ```
/// use vc4_crypto::Device;
///
/// let device = Device::new("auto".parse()?)?;
/// println!("running on: {}", device.kind());
/// assert_eq!(device.stats().launches, 0);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    dispatcher: Dispatcher,
    /// What it is once its GPU is open.
    gpu_kind: DeviceKind,
}

/// What a device has done since it was opened. Self-tests are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Jobs that the GPU has completed.
    pub launches: u64,
    /// Bytes of the caller's payload that the GPU processed.
    pub gpu_bytes: u64,
    /// Bytes of the caller's payload that the CPU processed.
    pub cpu_bytes: u64,
    /// How long those jobs took. The emulator models it at 250 MHz, with stalls and launch cost.
    pub gpu_time: Duration,
}

impl Device {
    /// Opens this board's GPU and tests it. If the process has it open already, shares that.
    pub fn open() -> Result<Self> {
        Self::open_with(v3d::Options::default())
    }

    /// Like [`Device::open`]. The options count only if the process does not have the GPU yet.
    pub fn open_with(options: v3d::Options) -> Result<Self> {
        Self::on_gpu(DeviceKind::Gpu, process::hardware(), native(options)?)
    }

    /// Opens the GPU of a new emulated board: a Pi 3 with a stock system, as root. If
    /// `VC4_CRYPTO_PATH` is `drm`, it is opened as that system's first user, beside a desktop.
    #[cfg(feature = "emulator")]
    pub fn emulated() -> Result<Self> {
        Self::new(DeviceKind::Emulator)
    }

    /// Opens the GPU of an emulated board, as a new process on it would.
    #[cfg(feature = "emulator")]
    pub fn emulated_on(board: &vc4_emu::Board) -> Result<Self> {
        Self::emulated_with(board, v3d::Options::default())
    }

    /// Like [`Device::emulated_on`], with options.
    #[cfg(feature = "emulator")]
    pub fn emulated_with(board: &vc4_emu::Board, options: v3d::Options) -> Result<Self> {
        Self::on_gpu(
            DeviceKind::Emulator,
            Dispatcher::unopened(),
            emulated(board, options)?,
        )
    }

    /// A device that does everything on the CPU.
    #[cfg(feature = "cpu-fallback")]
    pub fn cpu() -> Self {
        Self {
            dispatcher: Dispatcher::cpu(),
            gpu_kind: DeviceKind::Cpu,
        }
    }

    /// Opens a device of the given kind.
    pub fn new(kind: DeviceKind) -> Result<Self> {
        Self::new_with(kind, v3d::Options::default())
    }

    /// Like [`Device::new`], with options for the GPU.
    pub fn new_with(kind: DeviceKind, options: v3d::Options) -> Result<Self> {
        match kind {
            DeviceKind::Auto => Self::auto(DeviceKind::Gpu, process::hardware(), native(options)?),
            DeviceKind::Gpu => Self::open_with(options),
            #[cfg(feature = "cpu-fallback")]
            DeviceKind::Cpu => Ok(Self::cpu()),
            #[cfg(not(feature = "cpu-fallback"))]
            DeviceKind::Cpu => Err(Error::MissingFeature {
                feature: "cpu-fallback",
            }),
            #[cfg(feature = "emulator")]
            DeviceKind::Emulator => {
                Self::emulated_with(&stock_board(vc4_emu::Model::Pi3, options)?, options)
            }
            #[cfg(feature = "emulator")]
            DeviceKind::EmulatorAuto => {
                let opener = emulated(&stock_board(vc4_emu::Model::Zero, options)?, options)?;
                Self::auto(DeviceKind::Emulator, Dispatcher::unopened(), opener)
            }
            #[cfg(not(feature = "emulator"))]
            DeviceKind::Emulator | DeviceKind::EmulatorAuto => Err(Error::MissingFeature {
                feature: "emulator",
            }),
        }
    }

    /// The process-wide device, which `KeyInit::new` uses. The first call that succeeds opens it,
    /// by [`DeviceKind::from_env`]. A forked child gets one of its own.
    pub fn shared() -> Result<Self> {
        process::shared(|| Self::new(DeviceKind::from_env()?))
    }

    /// A handle on the same device that sends short or serial work to the CPU, and whatever a fault keeps
    /// from the GPU. After a passing fault, such as a desktop, it tries the GPU again by itself.
    #[cfg(feature = "cpu-fallback")]
    #[must_use]
    pub fn with_cpu_fallback(&self) -> Self {
        Self {
            dispatcher: self.dispatcher.with_cpu_fallback(),
            gpu_kind: self.gpu_kind,
        }
    }

    /// What this device turned out to be; never one of the two `Auto` kinds. A device that found the GPU
    /// busy is a CPU device until it has got the GPU.
    pub fn kind(&self) -> DeviceKind {
        self.launcher().map_or(DeviceKind::Cpu, |_| self.gpu_kind)
    }

    /// Whether all cipher work runs on the GPU or fails.
    pub fn is_strict(&self) -> bool {
        self.dispatcher.is_strict()
    }

    /// Why the CPU does work that the GPU was meant to do: what keeps the GPU from opening or from
    /// running, or else the first kernel that has been put out of use.
    ///
    /// This is `None` again once a passing cause has gone. If it is time to look, this call does.
    pub fn cpu_reason(&self) -> Option<Error> {
        self.dispatcher.cpu_reason()
    }

    /// Which work is quicker on this device than in a library with assembly code for the CPU.
    /// `None` while the GPU is out of use.
    pub fn gains(&self) -> Option<Gains> {
        self.dispatcher.gains()
    }

    /// The totals over all handles on this device.
    pub fn stats(&self) -> Stats {
        let (launches, gpu_time) = self.launcher().map(Launcher::totals).unwrap_or_default();
        Stats {
            launches,
            gpu_bytes: self.dispatcher.bytes(Processor::Gpu),
            cpu_bytes: self.dispatcher.bytes(Processor::Cpu),
            gpu_time,
        }
    }

    /// Describes the board; `None` for a CPU device.
    pub fn describe(&self) -> Result<Option<Description>> {
        self.launcher().map(Launcher::describe).transpose()
    }

    /// Calls `work`, and adds up the GPU's performance counters meanwhile, for the launches of all
    /// threads. Calls may nest. There are no counters for a CPU device, or on the root-free and DRM paths.
    pub fn with_counters<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Vec<Counter>)> {
        let Some(launcher) = self.launcher() else {
            return Ok((work(), Vec::new()));
        };
        let start = launcher.start_counting()?;
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        let counters = launcher.stop_counting(&start);
        let outcome = outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
        Ok((outcome, counters?))
    }

    pub(crate) fn dispatcher(&self) -> &Dispatcher {
        &self.dispatcher
    }

    fn launcher(&self) -> Option<&Launcher> {
        self.dispatcher.engine().map(Engine::launcher)
    }

    fn on_gpu(gpu_kind: DeviceKind, dispatcher: Dispatcher, opener: Opener) -> Result<Self> {
        dispatcher.open(opener)?;
        Ok(Self {
            dispatcher,
            gpu_kind,
        })
    }

    #[cfg(feature = "cpu-fallback")]
    fn auto(gpu_kind: DeviceKind, dispatcher: Dispatcher, opener: Opener) -> Result<Self> {
        let dispatcher = match dispatcher.open(opener) {
            Ok(()) => dispatcher.with_cpu_fallback(),
            Err(fault) => dispatcher.on_cpu_because(fault),
        };
        Ok(Self {
            dispatcher,
            gpu_kind,
        })
    }

    #[cfg(not(feature = "cpu-fallback"))]
    fn auto(gpu_kind: DeviceKind, dispatcher: Dispatcher, opener: Opener) -> Result<Self> {
        Self::on_gpu(gpu_kind, dispatcher, opener)
    }
}

/// Leaves the path to `VC4_CRYPTO_PATH`, unless the options name one.
fn with_env(mut options: v3d::Options) -> Result<v3d::Options> {
    if options.path == PathChoice::Auto {
        options.path = PathChoice::from_env()?;
    }
    Ok(options)
}

fn native(options: v3d::Options) -> Result<Opener> {
    let options = with_env(options)?;
    Ok(Box::new(move || Opened::native(Engine::MEMORY, options)))
}

/// A board as root has it, or for the DRM path as its first user does, beside a desktop.
#[cfg(feature = "emulator")]
fn stock_board(model: vc4_emu::Model, options: v3d::Options) -> Result<vc4_emu::Board> {
    use vc4_emu::{Board, Setup};

    let board = if with_env(options)?.path != PathChoice::Drm {
        Board::new(model, Setup::Stock)
    } else {
        let board = Board::new(model, Setup::StockUser);
        board.set_desktop(true);
        board
    };
    // No caller can reach this board to read its records.
    board.stop_recording_jobs();
    Ok(board)
}

#[cfg(feature = "emulator")]
fn emulated(board: &vc4_emu::Board, options: v3d::Options) -> Result<Opener> {
    let (board, options) = (board.clone(), with_env(options)?);
    Ok(Box::new(move || {
        Opened::emulated(&board, Engine::MEMORY, options)
    }))
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("kind", &self.kind())
            .field("strict", &self.is_strict())
            .finish()
    }
}
