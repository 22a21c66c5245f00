//! Where work runs: the GPU, an emulated one, or the CPU.

mod kind;
mod process;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use self::kind::DeviceKind;
use crate::kernels::engine::Engine;
use crate::v3d::{self, Counter, Description, Gpu};
use crate::{Error, Result};

/// A handle on the place where ciphers do their work. Clones share it, across threads too.
///
/// A GPU device is *strict*: all cipher work, even a single block, runs on the QPUs or fails.
/// `with_cpu_fallback` relaxes that. The GPU is given back when the last handle is dropped, or
/// when the process exits. A handle does not work across `fork`.
///
/// ```
/// use vc4_crypto::{Device, DeviceKind};
///
/// let device = Device::new("emulator".parse()?)?;
/// assert_eq!(device.kind(), DeviceKind::Emulator);
/// assert_eq!(device.stats().launches, 0);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    strict: bool,
}

/// Nothing here blocks, so that a forked child can still fall back to the CPU.
struct Shared {
    kind: DeviceKind,
    engine: Option<Engine>,
    cpu_reason: OnceLock<Error>,
    gpu_bytes: AtomicU64,
    cpu_bytes: AtomicU64,
    /// Dropped after the engine, so its `Weak` tells when the GPU has been given back.
    held: Arc<()>,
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
        process::hardware(|| Self::on_gpu(DeviceKind::Gpu, Gpu::open(Engine::MEMORY, options)?))
    }

    /// Opens the GPU of a new emulated board: a Pi 3 with a stock system, as root.
    #[cfg(feature = "emulator")]
    pub fn emulated() -> Result<Self> {
        Self::emulated_on(&vc4_emu::Board::default())
    }

    /// Opens the GPU of an emulated board, as a new process on it would.
    #[cfg(feature = "emulator")]
    pub fn emulated_on(board: &vc4_emu::Board) -> Result<Self> {
        Self::emulated_with(board, v3d::Options::default())
    }

    /// Like [`Device::emulated_on`], with options.
    #[cfg(feature = "emulator")]
    pub fn emulated_with(board: &vc4_emu::Board, options: v3d::Options) -> Result<Self> {
        let gpu = Gpu::emulated_on(board, Engine::MEMORY, options)?;
        Self::on_gpu(DeviceKind::Emulator, gpu)
    }

    /// A device that does everything on the CPU.
    #[cfg(feature = "cpu-fallback")]
    pub fn cpu() -> Self {
        Self::with_engine(DeviceKind::Cpu, None)
    }

    /// Opens a device of the given kind.
    pub fn new(kind: DeviceKind) -> Result<Self> {
        match kind {
            DeviceKind::Auto => Self::or_cpu(Self::open()),
            DeviceKind::Gpu => Self::open(),
            #[cfg(feature = "cpu-fallback")]
            DeviceKind::Cpu => Ok(Self::cpu()),
            #[cfg(not(feature = "cpu-fallback"))]
            DeviceKind::Cpu => Err(Error::MissingFeature {
                feature: "cpu-fallback",
            }),
            #[cfg(feature = "emulator")]
            DeviceKind::Emulator => Self::emulated(),
            #[cfg(not(feature = "emulator"))]
            DeviceKind::Emulator => Err(Error::MissingFeature {
                feature: "emulator",
            }),
        }
    }

    /// The process-wide device, which `KeyInit::new` uses. The first call that succeeds opens it,
    /// by [`DeviceKind::from_env`]. A forked child gets one of its own.
    pub fn shared() -> Result<Self> {
        process::shared(|| Self::new(DeviceKind::from_env()?))
    }

    /// A handle on the same device that sends short or serial work to the CPU, and all work once
    /// the GPU has failed.
    #[cfg(feature = "cpu-fallback")]
    #[must_use]
    pub fn with_cpu_fallback(&self) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            strict: false,
        }
    }

    /// What this device turned out to be; never [`DeviceKind::Auto`].
    pub fn kind(&self) -> DeviceKind {
        self.shared.kind
    }

    /// Whether all cipher work runs on the GPU or fails.
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// Why the CPU does work that the GPU was meant to do: what kept the GPU from opening, or its
    /// first fault.
    pub fn cpu_reason(&self) -> Option<Error> {
        if self.strict {
            return None;
        }
        let fault = self.shared.cpu_reason.get().cloned();
        fault.or_else(|| self.is_forked().then(|| v3d::Error::Forked.into()))
    }

    /// The totals over all handles on this device.
    pub fn stats(&self) -> Stats {
        let (launches, gpu_time) = self
            .gpu()
            .map(|gpu| gpu.launcher().totals())
            .unwrap_or_default();
        Stats {
            launches,
            gpu_bytes: self.shared.gpu_bytes.load(Ordering::Relaxed),
            cpu_bytes: self.shared.cpu_bytes.load(Ordering::Relaxed),
            gpu_time,
        }
    }

    /// Describes the board; `None` for a CPU device.
    pub fn describe(&self) -> Result<Option<Description>> {
        self.gpu()
            .map(|engine| engine.launcher().with_gpu(Gpu::describe))
            .transpose()
    }

    /// Runs the known-answer test of every kernel, and returns each one's name and outcome.
    pub fn test_kernels(&self) -> Vec<(&'static str, Result<()>)> {
        let test_all = |engine: &Engine| {
            Engine::kernels()
                .map(|kernel| (kernel.name, engine.test(kernel)))
                .collect()
        };
        self.gpu().map(test_all).unwrap_or_default()
    }

    /// Calls `work`, and adds up the GPU's performance counters meanwhile. There are none for a
    /// CPU device, or on the root-free path.
    pub fn with_counters<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Vec<Counter>)> {
        let Some(launcher) = self.gpu().map(Engine::launcher) else {
            return Ok((work(), Vec::new()));
        };
        launcher.with_gpu(Gpu::start_counters)?;
        let outcome = work();
        Ok((outcome, launcher.with_gpu(Gpu::stop_counters)?))
    }

    fn on_gpu(kind: DeviceKind, gpu: Gpu) -> Result<Self> {
        Ok(Self::with_engine(kind, Some(Engine::new(gpu)?)))
    }

    fn with_engine(kind: DeviceKind, engine: Option<Engine>) -> Self {
        let strict = engine.is_some();
        let shared = Shared {
            kind,
            engine,
            cpu_reason: OnceLock::new(),
            gpu_bytes: AtomicU64::new(0),
            cpu_bytes: AtomicU64::new(0),
            held: Arc::new(()),
        };
        Self {
            shared: Arc::new(shared),
            strict,
        }
    }

    #[cfg(feature = "cpu-fallback")]
    fn or_cpu(opened: Result<Self>) -> Result<Self> {
        opened
            .map(|device| device.with_cpu_fallback())
            .or_else(|reason| {
                log::warn!("using the CPU: {reason}");
                let device = Self::cpu();
                device.shared.cpu_reason.get_or_init(|| reason);
                Ok(device)
            })
    }

    #[cfg(not(feature = "cpu-fallback"))]
    fn or_cpu(opened: Result<Self>) -> Result<Self> {
        opened
    }

    fn gpu(&self) -> Option<&Engine> {
        self.shared.engine.as_ref()
    }

    fn is_forked(&self) -> bool {
        self.gpu()
            .is_some_and(|engine| engine.launcher().is_forked())
    }
}

/// What the ciphers need.
impl Device {
    /// The engine for some work, or `None` if the CPU should do it. A strict device always has one.
    pub(crate) fn engine(&self, worth_a_launch: bool) -> Option<&Engine> {
        self.gpu()
            .filter(|_| self.strict || (worth_a_launch && self.cpu_reason().is_none()))
    }

    /// Takes a failure of the GPU. `Ok` means that the CPU goes on from where the GPU got to.
    pub(crate) fn recover(&self, fault: Error) -> Result<()> {
        if self.strict {
            return Err(fault);
        }
        // The logger's locks, like ours, may have been copied while held.
        if !self.is_forked() && self.shared.cpu_reason.set(fault.cause().clone()).is_ok() {
            log::warn!("using the CPU from now on: {}", fault.cause());
        }
        Ok(())
    }

    /// Whether two handles are clones of each other.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared) && self.strict == other.strict
    }

    pub(crate) fn count_gpu_bytes(&self, bytes: usize) {
        self.shared
            .gpu_bytes
            .fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub(crate) fn count_cpu_bytes(&self, bytes: usize) {
        self.shared
            .cpu_bytes
            .fetch_add(bytes as u64, Ordering::Relaxed);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("kind", &self.kind())
            .field("strict", &self.strict)
            .finish()
    }
}
