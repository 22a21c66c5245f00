//! Runs kernels: stages their data, launches them, and overlaps the host's work with the GPU's.
//!
//! A launcher describes its work as a [`Workload`], a series of batches. The engine has two
//! [`Stage`]s of GPU memory. While one runs, the caller's thread drains and refills the other.

mod exit;
mod launcher;
mod pipeline;
mod probe;
mod stage;
#[cfg(test)]
mod tests;
mod uniforms;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};
use std::{ptr, thread};

pub(crate) use self::launcher::Launcher;
pub(crate) use self::stage::{Region, Stage};
pub(crate) use self::uniforms::{Address, Uniform, Uniforms, uniforms};
use crate::error::{Error, Result};
pub(crate) use crate::v3d::QPUS;
use crate::v3d::{self, Gpu};

/// A QPU program that ends through `job_exit`. It must be a `static`: its address identifies it.
pub(crate) struct Kernel {
    pub(crate) name: &'static str,
    pub(crate) code: &'static [u64],
    /// A known-answer test, which runs before the kernel's first use on a device. Its engine has
    /// one stage, so it must keep to [`Engine::run_once`].
    pub(crate) self_test: fn(&Engine) -> Result<bool>,
}

/// Work that is cut into batches, each of which fits a stage.
pub(crate) trait Workload {
    /// What `drain` needs to know about a batch.
    type Batch;

    /// Writes the next batch into an empty stage and queues its launches. `None`: no work is left.
    /// This may be called before the previous batch is drained.
    fn fill(&mut self, stage: &mut Stage) -> Result<Option<Self::Batch>>;

    /// Whether to call `fill` again. Asked after each batch is filled.
    fn has_more(&self) -> bool;

    /// Takes a batch's results. Batches come in order, each after all of its launches have been
    /// confirmed, and none after a failure.
    fn drain(&mut self, stage: &Stage, batch: Self::Batch) -> Result<()>;
}

/// An open GPU, which threads take turns to use.
pub(crate) struct Engine {
    launcher: Arc<Launcher>,
    /// Empty once the engine is closed.
    stages: Mutex<Vec<Stage>>,
    /// Marks the thread that holds `stages`.
    holder: AtomicUsize,
    /// The engine that self-tests run on, with a small stage of its own. It has no tester itself.
    tester: Option<Box<Engine>>,
}

impl Engine {
    /// The GPU memory that an engine needs.
    pub(crate) const MEMORY: usize = Launcher::MEMORY
        + 2 * Stage::memory(Stage::CAPACITY)
        + Stage::memory(Stage::SELF_TEST_CAPACITY);

    /// Takes over a GPU that was opened with [`Engine::MEMORY`], and tests it.
    pub(crate) fn new(gpu: Gpu) -> Result<Self> {
        let stage = |capacity| Stage::new(&gpu, capacity);
        let stages = vec![stage(Stage::CAPACITY)?, stage(Stage::CAPACITY)?];
        let test_stage = stage(Stage::SELF_TEST_CAPACITY)?;
        let launcher = Arc::new(Launcher::new(gpu)?);
        let assemble = |stages, tester| Self {
            launcher: Arc::clone(&launcher),
            stages: Mutex::new(stages),
            holder: AtomicUsize::new(0),
            tester,
        };
        let engine = assemble(stages, Some(Box::new(assemble(vec![test_stage], None))));
        engine.test(&probe::PROBE)?;
        Ok(engine)
    }

    /// An engine on an emulated board, for the launchers' own tests.
    #[cfg(all(test, feature = "emulator"))]
    pub(crate) fn emulated_on(board: &vc4_emu::Board) -> Self {
        let gpu = Gpu::emulated_on(board, Self::MEMORY, v3d::Options::default());
        Self::new(gpu.unwrap()).unwrap()
    }

    /// How many launches have ended, self-tests aside.
    #[cfg(test)]
    pub(crate) fn launches(&self) -> u64 {
        self.launcher.totals().0
    }

    /// Runs all of `work`. Whatever happens, the stages are wiped before this returns, except one
    /// that a failed job may still be using.
    pub(crate) fn run(&self, work: &mut impl Workload) -> Result<()> {
        let mut turn = self.take_turn()?;
        let launch = |stage: &mut Stage| self.launch(stage);
        match turn.stages.as_mut_slice() {
            [first, second] => pipeline::overlapped(work, [first, second], &launch),
            _ => Err(v3d::Error::Closed.into()),
        }
    }

    /// Runs work that fits one stage.
    pub(crate) fn run_once<B, T>(
        &self,
        fill: impl FnOnce(&mut Stage) -> Result<B>,
        drain: impl FnOnce(&Stage, B) -> Result<T>,
    ) -> Result<T> {
        let mut turn = self.take_turn()?;
        let stage = turn.stages.first_mut().ok_or(v3d::Error::Closed)?;
        let batch = stage.fill_with(fill)?;
        self.launch(stage)?;
        stage.drain_with(|stage| drain(stage, batch))
    }

    /// Runs a kernel's known-answer test, even if it has run before.
    pub(crate) fn test(&self, kernel: &'static Kernel) -> Result<()> {
        let passed = (kernel.self_test)(self.tester.as_deref().unwrap_or(self))?;
        self.launcher.record_verdict(kernel, passed)?;
        self.ensure_tested(kernel)
    }

    /// Every kernel there is.
    pub(crate) fn kernels() -> impl Iterator<Item = &'static Kernel> {
        static OWN: &[&Kernel] = &[&probe::PROBE];
        [
            OWN,
            super::aes::KERNELS,
            super::gcm::KERNELS,
            super::ghash::KERNELS,
            super::rsa::KERNELS,
        ]
        .into_iter()
        .flatten()
        .copied()
    }

    pub(crate) fn launcher(&self) -> &Launcher {
        &self.launcher
    }

    /// Gives the GPU back although handles remain, as a process must before it exits. Work on
    /// other threads fails at its next launch.
    pub(crate) fn close(&self) {
        /// Longer than any job, so only a thread that is stuck elsewhere outlasts it.
        const PATIENCE: Duration = Duration::from_secs(2);
        if self.launcher.is_forked() || self.is_held_by_this_thread() {
            return;
        }
        self.launcher.close();
        let start = Instant::now();
        loop {
            match self.stages.try_lock() {
                Ok(mut stages) => break stages.clear(),
                Err(TryLockError::Poisoned(stages)) => break stages.into_inner().clear(),
                Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => break,
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
            }
        }
        if let Some(tester) = &self.tester {
            tester.close();
        }
    }

    fn ensure_tested(&self, kernel: &'static Kernel) -> Result<()> {
        match self.launcher.verdict(kernel)? {
            Some(true) => Ok(()),
            Some(false) => Err(Error::SelfTest {
                kernel: kernel.name,
            }),
            None => self.test(kernel),
        }
    }

    /// Runs the launches that are queued on a stage.
    fn launch(&self, stage: &mut Stage) -> Result<()> {
        let is_self_test = self.tester.is_none();
        let (buffer, launches) = stage.queued();
        for launch in launches {
            if !is_self_test {
                self.ensure_tested(launch.kernel)?;
            }
            self.launcher.launch(launch, buffer, is_self_test)?;
        }
        Ok(())
    }

    fn take_turn(&self) -> Result<Turn<'_>> {
        // A fork may have copied the lock while another thread held it.
        if self.launcher.is_forked() {
            return Err(v3d::Error::Forked.into());
        }
        if self.is_held_by_this_thread() {
            return Err(
                v3d::Error::InvalidUse("a call on a device came from inside another").into(),
            );
        }
        let stages = self.stages.lock().unwrap_or_else(PoisonError::into_inner);
        if stages.iter().any(Stage::is_lost) {
            return Err(v3d::Error::Poisoned.into());
        }
        self.holder.store(thread_mark(), Ordering::Relaxed);
        Ok(Turn {
            stages,
            holder: &self.holder,
        })
    }

    fn is_held_by_this_thread(&self) -> bool {
        self.holder.load(Ordering::Relaxed) == thread_mark()
    }
}

/// One thread's use of the stages, which ends by wiping them.
struct Turn<'a> {
    stages: MutexGuard<'a, Vec<Stage>>,
    holder: &'a AtomicUsize,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.stages.iter_mut().for_each(Stage::wipe);
        self.holder.store(0, Ordering::Relaxed);
    }
}

/// A number that no other live thread has. Unlike a `ThreadId` it needs no thread-local
/// destructor, so it works in an exit hook.
fn thread_mark() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}
