//! Runs a job and waits for it.

use std::sync::Arc;
use std::time::Duration;

use super::gpu::{Session, State};
use super::mailbox::Execution;
use super::registers::Registers;
use super::{Buffer, BusAddress, Error, Gpu, QPUS, Result};
use crate::logging::note;

/// How long a job may take. The kernel abandons any mailbox call after a second, and frees a
/// message that the firmware still holds, so this stays well short of that.
pub(super) const TIMEOUT: Duration = Duration::from_millis(500);
/// Linux may oversleep by this much.
const TIMER_SLACK: Duration = Duration::from_micros(100);

/// What one QPU runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Program {
    /// Its first instruction, aligned to 8 bytes.
    pub code: BusAddress,
    /// Its first uniform, aligned to 4 bytes.
    pub uniforms: BusAddress,
}

/// Up to [`QPUS`] programs that run side by side.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    programs: &'a [Program],
    expected: Duration,
    confirmation: Option<(BusAddress, &'a [u32])>,
    pub(crate) is_self_test: bool,
}

impl<'a> Job<'a> {
    /// A short job that is believed when the hardware says that it has ended.
    pub fn new(programs: &'a [Program]) -> Self {
        Self {
            programs,
            expected: Duration::ZERO,
            confirmation: None,
            is_self_test: false,
        }
    }

    /// Lets the caller's thread sleep for most of `time`. A job that has not ended after 500 ms
    /// has failed, so `time` may be 250 ms at most.
    #[must_use]
    pub fn expecting(self, time: Duration) -> Self {
        Self {
            expected: time,
            ..self
        }
    }

    /// Takes the job as ended only once it has written `words` (one per program at most) to
    /// `address`. Boards have been seen to signal the end of a job early.
    #[must_use]
    pub fn confirmed_by(self, address: BusAddress, words: &'a [u32]) -> Self {
        Self {
            confirmation: Some((address, words)),
            ..self
        }
    }

    fn validate(&self, gpu: &Gpu, buffers: &[&mut Buffer]) -> Result<()> {
        let holds = |address: BusAddress, len: usize, alignment: u32| {
            address.get().is_multiple_of(alignment)
                && buffers
                    .iter()
                    .any(|buffer| buffer.locate(address, len).is_some())
        };
        let problem = if !(1..=QPUS).contains(&self.programs.len()) {
            "a job has 1 to 12 programs"
        } else if self.expected > TIMEOUT / 2 {
            "a job may be expected to take 250 ms at most"
        } else if buffers
            .iter()
            .any(|buffer| !Arc::ptr_eq(&buffer.gpu, &gpu.0))
        {
            "a buffer belongs to another GPU"
        } else if !self
            .programs
            .iter()
            .all(|p| holds(p.code, 8, 8) && holds(p.uniforms, 4, 4))
        {
            "code or uniforms are unaligned or outside the job's buffers"
        } else if self.confirmation.is_some_and(|(address, words)| {
            words.len() > self.programs.len() || !holds(address, size_of_val(words), 4)
        }) {
            "the confirmation is too long, unaligned or outside the job's buffers"
        } else {
            return Ok(());
        };
        Err(Error::InvalidUse(problem))
    }
}

impl Gpu {
    /// Runs a job to its end and returns how long it took; on the emulator, the modelled time.
    ///
    /// If the job does not end, or this call panics, the GPU is poisoned and `buffers` are lost.
    ///
    /// # Safety
    /// The QPUs have no memory protection. The programs must:
    /// - read and write no memory outside `buffers`;
    /// - sit at addresses where no other code has run since the GPU was opened;
    /// - finish their DMA, and leave the mutex free and every semaphore at 0;
    /// - raise the host interrupt once, when all of them are done with memory.
    pub unsafe fn run(&self, job: &Job<'_>, buffers: &mut [&mut Buffer]) -> Result<Duration> {
        // SAFETY: the caller has promised the same.
        unsafe { self.launch(job, buffers, &|| {}) }
    }

    /// Runs one of this crate's own kernels. The engine loads each of them once, at an address of
    /// its own. They reach only regions that their launchers took from `buffers`, and end through
    /// `job_exit`. The tests hold them to that on an emulator that checks every access and lock.
    ///
    /// `on_start` is called once the GPU needs nothing more from this thread, unless the job is
    /// refused first. It must not use the GPU.
    pub(crate) fn run_kernel(
        &self,
        job: &Job<'_>,
        buffers: &mut [&mut Buffer],
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        // SAFETY: the kernels keep the rules of `run`, as said above.
        unsafe { self.launch(job, buffers, on_start) }
    }

    /// # Safety
    /// As for [`Gpu::run`].
    unsafe fn launch(
        &self,
        job: &Job<'_>,
        buffers: &mut [&mut Buffer],
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        let session = self.0.session()?;
        job.validate(self, buffers)?;
        let mut state = session.state();
        if session.host.job_outstanding() {
            return Err(Error::Poisoned);
        }
        let system = &session.host.system;
        system.announce_job(job.is_self_test);
        if let Some(registers) = &session.registers {
            session.check_ready(registers)?;
        }

        let start = system.now();
        // Set first and cleared last, so that every early way out leaves the poison in place.
        session.set_outstanding(buffers, true);
        let outcome = match &session.registers {
            Some(registers) => session.launch_by_registers(registers, job, &mut state, on_start),
            None => session.launch_by_mailbox(job, buffers, on_start),
        };
        if let Some(objection) = system.objection() {
            return Err(Error::Emulator(objection));
        }
        outcome?;
        session.set_outstanding(buffers, false);
        Ok(system
            .modelled_job_time()
            .unwrap_or_else(|| system.now() - start))
    }
}

impl Session {
    fn set_outstanding(&self, buffers: &mut [&mut Buffer], outstanding: bool) {
        self.host.set_job_outstanding(outstanding);
        for buffer in buffers {
            buffer.lost = outstanding;
        }
    }

    fn check_ready(&self, registers: &Registers) -> Result<()> {
        if registers.check_identity() == Err(Error::Unpowered) {
            note!(
                Warn,
                "the GPU lost power between two jobs; switching it on again"
            );
            self.power.switch_on()?;
        }
        registers.check_identity()?;
        if !self.options.beside_graphics && registers.is_drawing() {
            return Err(Error::GraphicsInUse {
                client: "a program".into(),
            });
        }
        registers
            .queue()?
            .is_idle()
            .then_some(())
            .ok_or(Error::Stuck)
    }

    fn launch_by_registers(
        &self,
        registers: &Registers,
        job: &Job<'_>,
        state: &mut State,
        on_start: &dyn Fn(),
    ) -> Result<()> {
        let system = &self.host.system;
        if state.counters.is_some() {
            registers.start_counters();
        }
        system.barrier();
        registers.launch(job.programs);
        let start = system.now();
        on_start();
        // On one core, the thread that `on_start` woke may have run for a while.
        let nap = (job.expected * 7 / 8).saturating_sub(system.now() - start + TIMER_SLACK);
        if nap > TIMER_SLACK * 3 / 4 {
            system.sleep(nap);
        }
        let completed = || Ok(registers.queue()?.has_completed(job.programs.len()));
        if !self.host.wait_since(start, TIMEOUT, completed)? {
            return Err(Error::Timeout(TIMEOUT));
        }
        self.await_confirmation(job)?;
        if let Some(totals) = &mut state.counters {
            registers.collect_counters(totals);
        }
        // The caches hold the job's keys.
        registers.clear_caches();
        Ok(())
    }

    fn launch_by_mailbox(
        &self,
        job: &Job<'_>,
        buffers: &mut [&mut Buffer],
        on_start: &dyn Fn(),
    ) -> Result<()> {
        let mut list = [[0; 2]; QPUS];
        for (entry, program) in list.iter_mut().zip(job.programs) {
            *entry = [program.uniforms.get(), program.code.get()];
        }
        self.arena.mapping().store(0, list.as_flattened());
        self.host.system.barrier();
        on_start();
        let outcome =
            match self
                .host
                .mailbox
                .execute(job.programs.len(), self.arena.address(), TIMEOUT)?
            {
                Execution::TimedOut => return Err(Error::Timeout(TIMEOUT)),
                Execution::Signalled => Ok(self.await_confirmation(job)?),
                Execution::NotStarted(error) => {
                    self.set_outstanding(buffers, false);
                    Err(error)
                }
            };
        self.arena.mapping().store(0, &[0; 2 * QPUS]);
        self.host.system.barrier();
        outcome
    }

    fn await_confirmation(&self, job: &Job<'_>) -> Result<()> {
        self.host.system.barrier();
        let Some((address, expected)) = job.confirmation else {
            return Ok(());
        };
        let offset = (address.get() - self.arena.address().get()) as usize;
        let confirmed = self.host.wait_for(TIMEOUT, || {
            let found = &mut [0; QPUS][..expected.len()];
            self.arena.mapping().load(offset, found);
            self.host.system.barrier();
            Ok(found == expected)
        })?;
        confirmed.then_some(()).ok_or(Error::Unconfirmed)
    }
}
