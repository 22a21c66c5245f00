//! What a job is, and what is asked of one before it runs.

use std::sync::Arc;
use std::time::Duration;

use super::flight::Flight;
use super::heap::Loan;
use super::{Buffer, BusAddress, Error, Gpu, QPUS, Result};

/// How long a job may take. The kernel abandons any mailbox call after a second, and frees a
/// message that the firmware still holds, so this stays well short of that.
pub(super) const TIMEOUT: Duration = Duration::from_millis(500);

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
    pub(super) programs: &'a [Program],
    pub(super) expected: Duration,
    pub(super) confirmation: Option<(BusAddress, &'a [u32])>,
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
    /// If the job is not seen to end, the GPU is poisoned and `buffers` are lost. A panic waits for
    /// the job before it unwinds further.
    ///
    /// # Safety
    /// The QPUs have no memory protection. The programs must:
    /// - read and write no memory outside `buffers`;
    /// - sit at addresses where no other code has run since the GPU was opened;
    /// - finish their DMA, and leave the mutex free and every semaphore at 0;
    /// - raise the host interrupt once, when all of them are done with memory.
    pub unsafe fn run(&self, job: &Job<'_>, buffers: &mut [&mut Buffer]) -> Result<Duration> {
        // SAFETY: the caller has promised the same.
        unsafe { self.launch(job, buffers, &mut [], &|| {}) }
    }

    /// Runs one of this crate's own kernels. The engine gives each of them an address of its own,
    /// until its code memory is full. They reach only regions that their launchers took from
    /// `buffers` and `loans`, and end through `job_exit`. The tests hold them to that on an emulator
    /// that checks every access and lock. Loans that the host has written are flushed first, or
    /// else nothing is launched.
    ///
    /// `on_start` is called once the GPU needs nothing more from this thread, unless the job is
    /// refused first. It must not use the GPU.
    pub(crate) fn run_kernel(
        &self,
        job: &Job<'_>,
        buffers: &mut [&mut Buffer],
        loans: &mut [Loan<'_>],
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        // SAFETY: the kernels keep the rules of `run`, as said above.
        unsafe { self.launch(job, buffers, loans, on_start) }
    }

    /// # Safety
    /// As for [`Gpu::run`].
    unsafe fn launch(
        &self,
        job: &Job<'_>,
        buffers: &mut [&mut Buffer],
        loans: &mut [Loan<'_>],
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        let session = self.0.session()?;
        job.validate(self, buffers)?;
        let mut state = session.state();
        if session.host.job_outstanding() {
            return Err(Error::Poisoned);
        }
        for loan in &mut *loans {
            loan.prepare(session.heap.as_deref())?;
        }
        Flight::new(session, job, buffers, loans).run(&mut state, on_start)
    }
}
