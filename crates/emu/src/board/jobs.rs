//! Starts jobs on the GPU, and decides when they take effect and when they are seen to end.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::ops::Range;
use std::time::Duration;

use super::fault::{Fault, Occasion};
use super::machine::{Machine, this_thread};
use crate::{Gpu, Launch, Program, Report, Stop};

pub(super) const LATENESS: Duration = Duration::from_secs(2);
const EARLINESS: Duration = Duration::from_millis(20);
const GUESSED_UNIFORMS: u32 = 16;
const KEPT_REPORTS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Jobs {
    /// Requests that have been written to the registers. They start together.
    queued: Vec<Program>,
    running: Option<Job>,
    /// What the process has announced, and the fault that will strike it.
    is_self_test: bool,
    fault: Option<Fault>,
    launcher: usize,
    /// Cache clears take effect when a job starts, so that a fault can undo them.
    pub(super) l2_cleared: bool,
    pub(super) slices_cleared: u32,
    /// Whether a job has been signalled that no thread has noticed yet.
    unnoticed: bool,
    /// The thread that a [`Fault::Panic`] is about to strike.
    pub(super) doomed: Option<usize>,
    /// Where programs have started.
    pub(super) code: BTreeSet<u32>,
    /// The heap's buffers that the last job to do its work used.
    pub(super) heap_buffers: BTreeSet<u32>,
    pub(super) last_time: Duration,
    pub(super) reports: VecDeque<Report>,
    pub(super) is_unrecorded: bool,
}

struct Job {
    programs: Vec<Program>,
    launch: Launch,
    is_self_test: bool,
    /// When it does its work; `None` once it has, or if it never will.
    works_at: Option<Duration>,
    has_worked: bool,
    ends_at: Option<Duration>,
    signalled: bool,
}

impl Jobs {
    pub(super) fn abort(&mut self) {
        self.queued.clear();
        self.running = None;
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some() || !self.queued.is_empty()
    }
}

/// Adds to a record of jobs that must not grow for ever.
pub(super) fn keep_latest<T>(record: &mut VecDeque<T>, entry: T) {
    if record.len() == KEPT_REPORTS {
        record.pop_front();
    }
    record.push_back(entry);
}

impl Machine {
    /// Whether a job that has not ended uses a block of memory. Of those on the render node, only
    /// one that writes it counts.
    pub(super) fn job_uses(&self, block: &Range<u32>) -> bool {
        let running = self.jobs.running.as_ref();
        let has_worked = running.is_some_and(|job| job.has_worked);
        // What a job will reach has to be guessed, from where its first uniforms point.
        let points_there = |program: &Program| {
            (0..GUESSED_UNIFORMS).any(|index| {
                let mut word = [0];
                let address = program.uniforms.wrapping_add(4 * index);
                self.gpu.memory().is_written(address, 1)
                    && self.gpu.memory().read(address, &mut word).is_ok()
                    && block.contains(&word[0])
            })
        };
        let programs = running.iter().flat_map(|job| &job.programs);
        self.drm.queue.writes(block)
            || programs.chain(&self.jobs.queued).any(|program| {
                block.contains(&program.code)
                    || block.contains(&program.uniforms)
                    || match has_worked {
                        true => self.jobs.heap_buffers.contains(&block.start),
                        false => points_there(program),
                    }
            })
    }

    pub(super) fn announce_job(&mut self, is_self_test: bool) {
        let occasion = if is_self_test {
            Occasion::SelfTest
        } else {
            Occasion::Job
        };
        self.jobs.is_self_test = is_self_test;
        self.jobs.launcher = this_thread();
        if let (Some(traffic), false) = (&mut self.traffic, is_self_test) {
            traffic.count_job();
        }
        self.jobs.fault = self.faults.strike(occasion);
        let announcement = (is_self_test, self.jobs.fault.clone());
        self.drm.queue.announced.insert(this_thread(), announcement);
        if matches!(self.jobs.fault, Some(Fault::PowerLoss)) {
            self.lose_power();
        }
    }

    pub(super) fn queue_program(&mut self, program: Program) {
        if self.jobs.running.is_some() {
            self.violate("a launch while another job is running");
        }
        if self.drm.queue.is_busy() {
            self.violate("a launch while a job on the render node is unfinished");
        }
        self.jobs.queued.push(program);
        self.check_barrier();
    }

    pub(super) fn start_queued_job(&mut self) {
        if !self.jobs.queued.is_empty() && self.jobs.running.is_none() {
            let programs = mem::take(&mut self.jobs.queued);
            self.start(programs, Launch::Registers);
        }
    }

    /// The execute tag. Returns whether the job was signalled in time; it is not stopped if not.
    pub(super) fn run_for_firmware(&mut self, programs: Vec<Program>, timeout: Duration) -> bool {
        self.check_barrier();
        let deadline = self.clock + timeout;
        self.jobs.unnoticed = false;
        if self.power.on && !self.jobs.is_running() {
            (self.jobs.l2_cleared, self.jobs.slices_cleared) = (true, 0x0F0F_0F0F);
            self.start(programs, Launch::Mailbox);
        }
        while !self.jobs.unnoticed && self.clock < deadline {
            let next = self
                .jobs
                .running
                .as_ref()
                .and_then(|job| job.works_at.or(job.ends_at));
            let wait = next
                .unwrap_or(deadline)
                .min(deadline)
                .saturating_sub(self.clock);
            self.asleep += wait;
            self.pass(wait);
        }
        self.note_witness()
    }

    /// Whether the calling thread is the first to learn that a job has ended.
    pub(super) fn note_witness(&mut self) -> bool {
        let is_first = mem::take(&mut self.jobs.unnoticed);
        if is_first {
            self.witness = Some(this_thread());
        }
        is_first
    }

    pub(super) fn check_barrier(&mut self) {
        if self.writers.contains(&this_thread()) {
            self.violate("a launch without a barrier after writing memory");
        }
    }

    fn start(&mut self, programs: Vec<Program>, launch: Launch) {
        let fault = self.jobs.fault.take();
        if !matches!(fault, Some(Fault::StaleUniforms)) {
            self.apply_cache_clears();
        }
        self.jobs
            .code
            .extend(programs.iter().map(|program| program.code));
        let works_at = match fault {
            Some(Fault::Hang) => None,
            Some(Fault::Late) => Some(self.clock + LATENESS),
            Some(Fault::EarlyCompletion) => Some(self.clock + EARLINESS),
            _ => Some(self.clock),
        };
        let is_self_test = self.jobs.is_self_test;
        let mut job = Job {
            programs,
            launch,
            is_self_test,
            works_at,
            has_worked: false,
            ends_at: None,
            signalled: false,
        };
        if matches!(fault, Some(Fault::EarlyCompletion)) {
            self.signal(&mut job);
        }
        self.jobs.running = Some(job);
        match fault {
            Some(Fault::PowerLossDuringJob | Fault::Reset { .. }) => self.lose_power(),
            Some(Fault::BitFlip(flip)) => self.gpu.inject(flip),
            Some(Fault::Panic) => self.jobs.doomed = Some(self.jobs.launcher),
            Some(Fault::Kill) => {
                self.advance_job();
                // The execute call cannot be interrupted, so there the job ends first.
                self.jobs
                    .running
                    .take_if(|job| job.launch == Launch::Mailbox);
                self.kill_processes();
            }
            _ => {}
        }
    }

    pub(super) fn apply_cache_clears(&mut self) {
        if mem::take(&mut self.jobs.l2_cleared) {
            self.gpu.clear_l2();
        }
        self.gpu
            .clear_slice_caches(mem::take(&mut self.jobs.slices_cleared));
    }

    pub(super) fn advance_job(&mut self) {
        let Some(mut job) = self.jobs.running.take() else {
            return;
        };
        if let Some(start) = job.works_at.take_if(|time| *time <= self.clock) {
            job.has_worked = true;
            // A job that was signalled early is over once its work shows.
            job.ends_at = self
                .work(&job)
                .map(|time| if job.signalled { start } else { start + time });
        }
        if job.ends_at.is_some_and(|time| time <= self.clock) {
            self.signal(&mut job);
        } else {
            self.jobs.running = Some(job);
        }
    }

    fn signal(&mut self, job: &mut Job) {
        if mem::replace(&mut job.signalled, true) {
            return;
        }
        self.jobs.unnoticed = true;
        if job.launch == Launch::Registers {
            self.registers.completed = self
                .registers
                .completed
                .wrapping_add(job.programs.len() as u8);
        }
    }

    /// Runs the programs, and returns how long they take; `None` if the GPU stopped them.
    fn work(&mut self, job: &Job) -> Option<Duration> {
        let report = self.use_gpu(job.is_self_test, |gpu| gpu.run(&job.programs))?;
        if job.launch == Launch::Mailbox && (report.interrupts != 1 || report.early_interrupt) {
            self.violate("a job for the firmware must raise one interrupt, after all of its work");
        }
        let time = report.time();
        self.keep_report(report, job.launch, job.is_self_test);
        Some(time)
    }

    /// Does the work of a job of either kind. A stop is a violation.
    pub(super) fn use_gpu(
        &mut self,
        is_self_test: bool,
        run: impl FnOnce(&mut Gpu) -> Result<Report, Stop>,
    ) -> Option<Report> {
        let config = self.gpu.config();
        if is_self_test {
            self.gpu.set_config(config.trace(false).profile(false));
        }
        let outcome = run(&mut self.gpu);
        self.gpu.set_config(config);
        self.check_cached_uses();
        outcome.map_err(|stop| self.violate(stop.to_string())).ok()
    }

    pub(super) fn keep_report(&mut self, report: Report, launch: Launch, is_self_test: bool) {
        self.jobs.last_time = report.time() + self.gpu.config().launch_time(launch);
        self.registers.count(&report.counters);
        if !is_self_test && !self.jobs.is_unrecorded {
            keep_latest(&mut self.jobs.reports, report);
        }
    }
}
