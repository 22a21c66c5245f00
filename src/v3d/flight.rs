//! Launches a job and waits for it.
//!
//! The caller's thread sleeps for seven eighths of the expected time, and then polls with naps that
//! halve what is left. A job has ended once the hardware says so and every completion word is
//! right.
//!
//! A *poisoned* GPU launches nothing more and stays powered. The failed job's buffers are never
//! freed by this process, nor read or wiped unless they hold only its cached input.
//!
//! | Fault | Outcome |
//! | --- | --- |
//! | A job hangs or is late | `Timeout`; poisoned |
//! | The end is signalled early | The driver waits for the completion words; right result |
//! | The caches were not cleared | QPU 0's first uniform is stale, so its completion word is wrong: `Unconfirmed`; poisoned |
//! | Power lost between jobs | Switched on again; right result. Without root: `Timeout`; poisoned |
//! | Registers read `0xDEADBEEF` during a job | `Unpowered`; poisoned |
//! | `EINTR` | The call is repeated |
//! | `ENOMEM` from a launch | `System`; Linux had not sent the message, so nothing is lost |
//! | `ETIMEDOUT` from a launch | `System`; poisoned |
//! | A tag is skipped or refused, or any step of opening fails | A typed error; what was taken is given back |
//! | A panic during a job | The job is waited for, the caches are cleared and the buffers wiped; then it unwinds |

use std::time::Duration;

use super::gpu::{Session, State};
use super::heap::Loan;
use super::job::TIMEOUT;
use super::mailbox::{Execution, power_refused};
use super::registers::Registers;
use super::{Buffer, Error, Job, QPUS, Result};
use crate::logging::note;

/// Linux may oversleep by this much.
const TIMER_SLACK: Duration = Duration::from_micros(100);
/// The firmware takes a millisecond to measure a clock, which a job this long hides.
const LONG_JOB: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
enum Progress {
    /// No QPU runs.
    Idle,
    /// The QPUs were started at this time, and may be waited for.
    Started(Duration),
    /// They may be running, and waiting would not tell.
    Unknown,
}

/// A job's hold on the GPU and on its buffers.
///
/// Dropping it erases what the job left in the driver's care, and frees the buffers for their
/// owners to wipe, on every way out. Only a job that may still be running keeps both.
pub(super) struct Flight<'a, 'b, 'c> {
    session: &'a Session,
    job: &'a Job<'a>,
    buffers: &'a mut [&'b mut Buffer],
    loans: &'a mut [Loan<'c>],
    progress: Progress,
}

impl<'a, 'b, 'c> Flight<'a, 'b, 'c> {
    pub(super) fn new(
        session: &'a Session,
        job: &'a Job<'a>,
        buffers: &'a mut [&'b mut Buffer],
        loans: &'a mut [Loan<'c>],
    ) -> Self {
        let mut flight = Self {
            session,
            job,
            buffers,
            loans,
            progress: Progress::Idle,
        };
        flight.set_outstanding(true);
        flight
    }

    pub(super) fn run(mut self, state: &mut State, on_start: &dyn Fn()) -> Result<Duration> {
        let session = self.session;
        let system = &session.host.system;
        system.announce_job(self.job.is_self_test);
        if let Some(registers) = &session.registers {
            self.check_ready(registers)?;
        }

        let start = system.now();
        let outcome = match &session.registers {
            Some(registers) => self.launch_by_registers(registers, state, on_start),
            None => self.launch_by_mailbox(on_start),
        };
        if let Some(objection) = system.objection() {
            self.progress = Progress::Unknown;
            return Err(Error::Emulator(objection));
        }
        outcome?;
        session.power.note_job_ended();
        Ok(system
            .modelled_job_time()
            .unwrap_or_else(|| system.now() - start))
    }

    fn set_outstanding(&mut self, outstanding: bool) {
        self.session.host.set_job_outstanding(outstanding);
        for buffer in &mut *self.buffers {
            buffer.lost = outstanding;
        }
        for loan in &mut *self.loans {
            loan.set_outstanding(outstanding);
        }
    }

    fn check_ready(&self, registers: &Registers) -> Result<()> {
        let Session { power, options, .. } = self.session;
        if registers.check_identity() == Err(Error::Unpowered) {
            note!(
                Warn,
                "the GPU lost power between two jobs; switching it on again"
            );
            power.switch_on()?;
        }
        registers
            .check_identity()
            .map_err(|error| power.explain(error))?;
        if !options.beside_graphics && registers.is_drawing() {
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
        &mut self,
        registers: &Registers,
        state: &mut State,
        on_start: &dyn Fn(),
    ) -> Result<()> {
        let (host, job) = (&self.session.host, self.job);
        if state.counters.is_some() {
            registers.start_counters();
        }
        host.system.barrier();
        self.progress = Progress::Unknown;
        registers.launch(job.programs);
        let start = host.system.now();
        self.progress = Progress::Started(start);
        on_start();
        if state.counters.is_some() && job.expected >= LONG_JOB {
            let measured = host.mailbox.measure_clock_hz().ok().filter(|&hz| hz != 0);
            state.measured_clock_hz = measured.or(state.measured_clock_hz);
        }
        // On one core, the thread that `on_start` woke may have run for a while.
        let nap = (job.expected * 7 / 8).saturating_sub(host.system.now() - start + TIMER_SLACK);
        if nap > TIMER_SLACK * 3 / 4 {
            host.system.sleep(nap);
        }
        self.await_end()?;
        if let Some(totals) = &mut state.counters {
            registers.collect_counters(totals);
        }
        Ok(())
    }

    fn launch_by_mailbox(&mut self, on_start: &dyn Fn()) -> Result<()> {
        let Session {
            host, arena, power, ..
        } = self.session;
        let programs = self.job.programs;
        let mut list = [[0; 2]; QPUS];
        for (entry, program) in list.iter_mut().zip(programs) {
            *entry = [program.uniforms.get(), program.code.get()];
        }
        arena.mapping().store(0, list.as_flattened());
        host.system.barrier();
        on_start();
        let start = host.system.now();
        self.progress = Progress::Unknown;
        let refusal = match host
            .mailbox
            .execute(programs.len(), arena.address(), TIMEOUT)?
        {
            Execution::Signalled => {
                self.progress = Progress::Started(start);
                return self.await_end();
            }
            // The firmware turns both of its QPU tags off together, and no timeout comes early.
            Execution::TimedOut
                if power.is_doubtful() && host.system.now() - start < TIMEOUT / 2 =>
            {
                power_refused()
            }
            Execution::TimedOut => return Err(Error::Timeout(TIMEOUT)),
            Execution::NotStarted(error) => error,
        };
        self.progress = Progress::Idle;
        Err(refusal)
    }

    /// Waits for a job that was started. After a failure, there is no second wait.
    fn await_end(&mut self) -> Result<()> {
        let Progress::Started(start) = self.progress else {
            return Ok(());
        };
        let outcome = self
            .await_signal(start)
            .and_then(|()| self.await_confirmation());
        self.progress = match outcome {
            Ok(()) => Progress::Idle,
            Err(_) => Progress::Unknown,
        };
        if let (Ok(()), Some(registers)) = (&outcome, &self.session.registers) {
            // The caches hold the job's keys.
            registers.clear_caches();
        }
        outcome
    }

    /// Without registers, the execute tag has done this.
    fn await_signal(&self, start: Duration) -> Result<()> {
        let Some(registers) = &self.session.registers else {
            return Ok(());
        };
        let completed = || Ok(registers.queue()?.has_completed(self.job.programs.len()));
        let in_time =
            (self.session.host).wait_since(start, self.job.expected, TIMEOUT, completed)?;
        in_time.then_some(()).ok_or(Error::Timeout(TIMEOUT))
    }

    fn await_confirmation(&self) -> Result<()> {
        let Session { host, arena, .. } = self.session;
        host.system.barrier();
        let Some((address, expected)) = self.job.confirmation else {
            return Ok(());
        };
        let offset = (address.get() - arena.address().get()) as usize;
        let confirmed = host.wait_for(TIMEOUT, || {
            let found = &mut [0; QPUS][..expected.len()];
            arena.mapping().load(offset, found);
            host.system.barrier();
            Ok(found == expected)
        })?;
        confirmed.then_some(()).ok_or(Error::Unconfirmed)
    }
}

impl Drop for Flight<'_, '_, '_> {
    fn drop(&mut self) {
        // Only a panic leaves a job to wait for.
        _ = self.await_end();
        if let Progress::Idle = self.progress {
            if self.session.registers.is_none() {
                self.session.arena.mapping().store(0, &[0; 2 * QPUS]);
                self.session.host.system.barrier();
            }
            self.set_outstanding(false);
        }
    }
}
