//! One GPU with its queue, its health and its totals, from before it is opened until it is closed.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

use super::health::{Class, Health};
use super::queue::Queue;
use super::request::Processor;
use crate::error::{Error, Result, gpu};
use crate::kernels::engine::{Engine, Kernel, Stage};
use crate::logging::Deferral;
use crate::process::{self, Origin};
use crate::v3d::{Opened, Path};

/// Longer than any job, so only a thread that is stuck elsewhere outlasts it.
const CLOSING_PATIENCE: Duration = Duration::from_secs(2);

/// Opens a GPU with [`Engine::MEMORY`].
pub(crate) type Opener = Box<dyn Fn() -> Result<Opened, gpu::Error> + Send>;

/// A forked child reaches none of the locks here, so that it can still fall back to the CPU.
pub(super) struct Backend {
    pub(super) origin: Origin,
    pub(super) queue: Queue<Self>,
    /// False for a device that has only the CPU.
    seeks_gpu: bool,
    /// The last one that was tried, for the next try. Its lock is held while it runs.
    opener: Mutex<Option<Opener>>,
    engine: OnceBox<Engine>,
    health: Health,
    is_closed: AtomicBool,
    gpu_bytes: AtomicU64,
    cpu_bytes: AtomicU64,
}

impl Backend {
    pub(super) fn new(seeks_gpu: bool) -> Self {
        Self {
            origin: Origin::here(),
            queue: Queue::new(),
            seeks_gpu,
            opener: Mutex::new(None),
            engine: OnceBox::new(),
            health: Health::default(),
            is_closed: AtomicBool::new(false),
            gpu_bytes: AtomicU64::new(0),
            cpu_bytes: AtomicU64::new(0),
        }
    }

    /// Opens the GPU unless it is open, with `opener` or else the last one.
    pub(super) fn open(&self, opener: Option<Opener>) -> Result<()> {
        let _deferral = Deferral::new();
        let mut kept = self.opener.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_closed.load(Ordering::SeqCst) {
            return Err(gpu::Error::Closed.into());
        }
        if self.engine.get().is_none() {
            *kept = opener.or(kept.take());
            let gpu = kept.as_ref().ok_or(gpu::Error::Closed)?()?;
            let (engine, stages) = Engine::new(gpu)?;
            let mut stages = Vec::from_iter(stages.into_iter().map(Box::new));
            self.queue.supply(stages.remove(0), stages);
            self.engine.get_or_init(|| Box::new(engine));
            self.health.end_outage(Instant::now());
        }
        Ok(())
    }

    pub(super) fn opened(&self) -> Option<&Engine> {
        self.engine.get()
    }

    /// Until the GPU is open, this is the path that takes the most work.
    #[inline]
    pub(super) fn path(&self) -> Path {
        self.opened().map_or(Path::Direct, Engine::path)
    }

    pub(super) fn engine(&self) -> Result<&Engine> {
        Ok(self.opened().ok_or(gpu::Error::Closed)?)
    }

    /// Refuses to fill a stage that no launch could use.
    pub(super) fn check_usable(&self, stage: &Stage) -> Result<()> {
        if self.is_closed.load(Ordering::SeqCst) {
            Err(gpu::Error::Closed.into())
        } else if stage.is_lost() {
            Err(gpu::Error::Poisoned.into())
        } else {
            Ok(())
        }
    }

    /// Whether a device that may use the CPU should give work to the GPU.
    #[inline]
    pub(super) fn is_available(&self) -> bool {
        self.seeks_gpu && self.health.lost().is_none() && self.passing_reason().is_none()
    }

    pub(super) fn cpu_reason(&self) -> Option<Error> {
        let can_pass = self.seeks_gpu && self.health.lost().is_none();
        let passing = can_pass.then(|| self.passing_reason()).flatten();
        let lasting = self.health.lost().cloned();
        (lasting.or(passing)).or_else(|| self.health.first_bad_kernel().cloned())
    }

    /// What keeps the GPU out of use for now. If it is time, this tries the GPU first.
    fn passing_reason(&self) -> Option<Error> {
        if self.origin.is_forked() {
            return Some(gpu::Error::Forked.into());
        }
        let (cause, is_due) = self.health.passing(Instant::now())?;
        if !is_due {
            return Some(cause);
        }
        let outcome = match self.opened() {
            Some(engine) => engine.check_ready(),
            None => self.open(None),
        };
        match &outcome {
            Ok(()) => self.health.end_outage(Instant::now()),
            Err(fault) => self.note_fault(fault.clone()),
        }
        outcome.err()
    }

    /// Takes a failure to open the GPU, or to use it.
    pub(super) fn note_fault(&self, fault: Error) {
        // The logger's locks, like ours, may have been copied while held.
        if !self.origin.is_forked() {
            // The call that met a hang need not be the first to come here.
            let fault = self.poison().cloned().unwrap_or(fault);
            (self.health).note(self.class_of(&fault), fault, Instant::now());
        }
    }

    pub(super) fn class_of(&self, fault: &Error) -> Class {
        match (Class::of(fault), self.opened()) {
            _ if self.poison().is_some() => Class::Device,
            // Only the probe runs before the GPU is open, and nothing works without that.
            (Class::Call | Class::Kernel, None) => Class::Device,
            (class, _) => class,
        }
    }

    fn poison(&self) -> Option<&Error> {
        self.opened()?.launcher().poison()
    }

    /// Counts a wrong result against a kernel.
    pub(super) fn blame(&self, kernel: &'static Kernel) {
        if let Some(Err(fault)) = self.opened().map(|engine| engine.blame(kernel)) {
            self.note_fault(fault);
        }
    }

    #[inline]
    pub(super) fn count(&self, processor: Processor, bytes: usize) {
        if bytes > 0 {
            (self.bytes(processor)).fetch_add(bytes as u64, Ordering::Relaxed);
        }
    }

    #[inline]
    pub(super) fn bytes(&self, processor: Processor) -> &AtomicU64 {
        match processor {
            Processor::Gpu => &self.gpu_bytes,
            Processor::Cpu => &self.cpu_bytes,
        }
    }

    /// Gives the GPU back. Work on other threads fails at its next launch.
    pub(super) fn close(&self) {
        let _deferral = Deferral::new();
        self.is_closed.store(true, Ordering::SeqCst);
        if let Some(engine) = self.opened() {
            engine.close(CLOSING_PATIENCE);
        }
        self.queue.close(self, CLOSING_PATIENCE);
    }

    /// Sleeps until the process has ended, unless this is the thread that ends it.
    pub(super) fn await_exit(&self) {
        while !process::is_exiting_thread() {
            thread::park();
        }
    }
}
