//! Runs kernels: a [`Stage`] holds a batch's data and launches, and the [`Engine`] runs them.
//!
//! Nothing here decides whose work runs when; that is the dispatch's job.
//!
//! On the direct path, a device has one arena of just under 8 MiB: three stages for data, a small
//! one for self-tests, the code, and the exit buffer. Opening runs a probe of the uniforms, the
//! TMU, the VPM, DMA and cache clearing.

mod cached;
mod counting;
mod drm;
mod exit;
mod guest;
mod launcher;
mod pair;
mod probe;
mod stage;
#[cfg(test)]
mod tests;
mod uniforms;
mod verdicts;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError, Weak};
use std::time::{Duration, Instant};
use std::{mem, thread};

use self::cached::CachedPool;
pub(crate) use self::drm::{DRM_PROBE, Declared, Draw, INVOCATION, Shader, Waves};
pub use self::drm::{Sketchpad, Stroke};
pub(crate) use self::guest::{Guest, Place};
pub(crate) use self::launcher::Launcher;
pub(crate) use self::pair::Pair;
pub(crate) use self::probe::PROBE;
pub(crate) use self::stage::{Region, Stage};
pub(crate) use self::uniforms::{Address, Uniform, Uniforms, uniforms};
use self::verdicts::Verdicts;
use crate::error::{Error, Result, gpu};
use crate::logging::{Deferral, note};
pub(crate) use crate::v3d::drm::{QUAD, TILE};
use crate::v3d::{Heap, Opened, Soc};
pub(crate) use crate::v3d::{Path, QPUS};

/// One for short calls, and two so that a long call can fill one while the other runs.
const STAGES: usize = 3;

/// A QPU program that ends through `job_exit`, or the code of a [`Shader`]. It must be a `static`:
/// its address identifies it.
pub(crate) struct Kernel {
    pub(crate) name: &'static str,
    pub(crate) code: &'static [u64],
    /// A known-answer test, which runs through [`Engine::run_once`] before the kernel's first use
    /// on a device.
    pub(crate) self_test: fn(&Engine) -> Result<bool>,
}

/// An open GPU, and what is known of each kernel on it.
pub(crate) struct Engine {
    launcher: Launcher,
    soc: Soc,
    path: Path,
    verdicts: Verdicts,
    /// Ciphers must stay unwind-safe, and a heap has no state that a panic could break.
    heap: AssertUnwindSafe<Weak<Heap>>,
    /// For `run_once`. `None` once the engine is closed.
    own_stage: Mutex<Option<Stage>>,
    /// Whether launches on that stage are left out of the totals. Only the launchers' own tests
    /// count them.
    is_self_testing: bool,
}

impl Engine {
    /// The GPU memory that an engine and its stages need.
    pub(crate) const MEMORY: usize = Launcher::MEMORY
        + STAGES * Stage::memory(Stage::CAPACITY)
        + Stage::memory(Stage::SELF_TEST_CAPACITY);

    /// Takes over a GPU that was opened with [`Engine::MEMORY`], and tests it.
    pub(crate) fn new(gpu: Opened) -> Result<(Self, Vec<Stage>)> {
        let capacity = match gpu {
            Opened::Direct(_) => Stage::CAPACITY,
            Opened::Drm(_) => Stage::DRM_CAPACITY,
        };
        let stages = (0..STAGES).map(|_| Stage::new(&gpu, capacity));
        let stages = stages.collect::<Result<Vec<_>>>()?;
        let (heap, path) = (gpu.heap(), stages[0].path());
        // Only the direct path's launchers can work in a caller's buffer.
        let for_pairs = heap.as_ref().filter(|_| path == Path::Direct);
        let engine = Self {
            own_stage: Mutex::new(Some(Stage::new(&gpu, Stage::SELF_TEST_CAPACITY)?)),
            soc: gpu.soc()?,
            launcher: Launcher::new(gpu)?,
            path,
            verdicts: Verdicts::default(),
            heap: AssertUnwindSafe(for_pairs.map_or_else(Weak::new, Arc::downgrade)),
            is_self_testing: true,
        };
        engine.test(engine.probe())?;
        if let Some(heap) = heap {
            engine.test_cached_memory(&heap)?;
        }
        Ok((engine, stages))
    }

    pub(crate) fn soc(&self) -> Soc {
        self.soc
    }

    #[inline]
    pub(crate) fn path(&self) -> Path {
        self.path
    }

    fn probe(&self) -> &'static Kernel {
        match self.path {
            Path::Direct => &PROBE,
            Path::Drm => &DRM_PROBE.kernel,
        }
    }

    /// Runs the probe through cached buffers, and does without them unless it passes.
    fn test_cached_memory(&self, heap: &Arc<Heap>) -> Result<()> {
        let swap = |pool| {
            lock(&self.own_stage)
                .as_mut()
                .map(|stage| mem::replace(&mut stage.pool, pool))
        };
        swap(CachedPool::for_probe(Arc::clone(heap)));
        let outcome = (self.probe().self_test)(self);
        // Self-tests use no cached memory, so a fault of it is never blamed on a kernel.
        let refusal = swap(CachedPool::new(None)).and_then(|pool| pool.refusal());
        let fault = match outcome {
            Ok(true) => refusal,
            Ok(false) => Some(gpu::Error::Unexpected(
                "cached memory is not coherent".into(),
            )),
            Err(Error::Gpu(fault)) if self.launcher.poison().is_none() => Some(fault),
            Err(fault) => return Err(fault),
        };
        if let Some(fault) = fault {
            heap.give_up(&fault);
        }
        Ok(())
    }

    /// An engine on an emulated board for the launchers' own tests, with a whole stage.
    #[cfg(all(test, feature = "emulator"))]
    pub(crate) fn emulated_on(board: &vc4_emu::Board) -> Self {
        Self::emulated_by(board, crate::v3d::PathChoice::Direct)
    }

    /// The same on the DRM path.
    #[cfg(all(test, feature = "emulator"))]
    pub(crate) fn emulated_drm_on(board: &vc4_emu::Board) -> Self {
        Self::emulated_by(board, crate::v3d::PathChoice::Drm)
    }

    #[cfg(all(test, feature = "emulator"))]
    fn emulated_by(board: &vc4_emu::Board, path: crate::v3d::PathChoice) -> Self {
        let options = crate::v3d::Options {
            path,
            ..Default::default()
        };
        let gpu = Opened::emulated(board, Self::MEMORY, options);
        let (engine, mut stages) = Self::new(gpu.unwrap()).unwrap();
        Self {
            own_stage: Mutex::new(Some(stages.remove(0))),
            is_self_testing: false,
            ..engine
        }
    }

    /// How many launches have ended, self-tests aside.
    #[cfg(test)]
    pub(crate) fn launches(&self) -> u64 {
        self.launcher.totals().0
    }

    /// Runs a stage's next launch, and those after it as far as all fit in about `slots`.
    ///
    /// `on_start` is called as each one has started.
    pub(crate) fn launch(&self, stage: &mut Stage, slots: u64, on_start: &dyn Fn()) -> Result<()> {
        let mut spent = 0;
        while let Some(launch) =
            stage.next_launch_if(|launch| spent == 0 || spent + launch.expected_slots <= slots)
        {
            spent += launch.expected_slots.max(1);
            for &kernel in launch.kernels() {
                match self.verdicts.of(kernel) {
                    Some(verdict) => verdict?,
                    None => self.test(kernel)?,
                }
            }
            self.launcher.launch(&launch, stage, false, on_start)?;
        }
        Ok(())
    }

    /// Runs a self-test's work on the engine's own stage, and wipes that.
    pub(crate) fn run_once<B, T>(
        &self,
        fill: impl FnOnce(&mut Stage) -> Result<B>,
        drain: impl FnOnce(&Stage, B) -> Result<T>,
    ) -> Result<T> {
        self.launcher.check_origin()?;
        let _deferral = Deferral::new();
        let mut stage = lock(&self.own_stage);
        let stage = stage.as_mut().ok_or(gpu::Error::Closed)?;
        if stage.is_lost() {
            return Err(gpu::Error::Poisoned.into());
        }
        let outcome = stage.fill_with(fill).and_then(|batch| {
            while let Some(launch) = stage.next_launch_if(|_| true) {
                (self.launcher).launch(&launch, stage, self.is_self_testing, &|| {})?;
            }
            stage.fetch()?;
            stage.drain_with(|stage| drain(stage, batch))
        });
        stage.wipe();
        outcome
    }

    /// Runs a kernel's known-answer test, even if it has run before.
    pub(crate) fn test(&self, kernel: &'static Kernel) -> Result<()> {
        let passed = (kernel.self_test)(self)?;
        self.verdicts.record_test(kernel, passed)
    }

    /// Counts a wrong result against a kernel. An error means that this has put it out of use.
    pub(crate) fn blame(&self, kernel: &'static Kernel) -> Result<()> {
        self.launcher.check_origin()?;
        self.verdicts.record_wrong_result(kernel)
    }

    /// Whether the GPU can be used again after a passing fault.
    pub(crate) fn check_ready(&self) -> Result<()> {
        self.launcher.check_free()?;
        self.test(self.probe())
    }

    /// `None` if there is no cached memory for it.
    pub(crate) fn new_pair(&self, capacity: usize) -> Option<Pair> {
        self.launcher.check_origin().ok()?;
        let pair = Pair::new(&self.heap.upgrade()?, capacity);
        pair.inspect_err(|error| note!(Info, "using ordinary memory for a buffer: {error}"))
            .ok()
    }

    pub(crate) fn can_use(&self, pair: &Pair) -> bool {
        self.heap.upgrade().is_some_and(|heap| pair.suits(&heap))
    }

    pub(crate) fn launcher(&self) -> &Launcher {
        &self.launcher
    }

    /// Makes every later launch fail. The GPU is given back once the stages are dropped too.
    pub(crate) fn close(&self, patience: Duration) {
        self.launcher.close(patience);
        empty(&self.own_stage, patience);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Drops what a mutex holds, unless it stays locked. A signal handler can end the process from
/// under the lock.
fn empty<T>(mutex: &Mutex<Option<T>>, patience: Duration) {
    let start = Instant::now();
    loop {
        match mutex.try_lock() {
            Ok(mut content) => break *content = None,
            Err(TryLockError::Poisoned(content)) => break *content.into_inner() = None,
            Err(TryLockError::WouldBlock) if start.elapsed() > patience => break,
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
        }
    }
}
