//! Linux runs jobs one at a time and in order, with the desktop's in between.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::Range;
use std::time::Duration;

use super::arguments::{Served, assume};
use crate::board::fault::Fault;
use crate::board::jobs::LATENESS;
use crate::board::machine::{Machine, this_thread};
use crate::gpu::Frame;
use crate::{Launch, Report};

/// Linux looks for progress every 100 ms, and resets the GPU at the second look that finds none.
const RESET_DELAY: Duration = Duration::from_millis(200);
/// The desktop draws 60 frames a second. The length of its job is assumed.
const DESKTOP_PERIOD: Duration = Duration::from_micros(16_667);
const DESKTOP_JOB: Duration = Duration::from_millis(2);
const ETIME: i32 = 62;

/// A job that has passed every check.
pub(super) struct Work {
    pub(super) frame: Frame,
    pub(super) uniforms_address: u32,
    pub(super) uniforms: Vec<u32>,
    /// The addresses of the buffers that it keeps alive.
    pub(super) buffers: Vec<u32>,
}

struct Job {
    work: Work,
    process: u32,
    is_self_test: bool,
    fault: Option<Fault>,
    /// When it takes its next step.
    due: Duration,
    next: Step,
}

#[derive(Clone, Copy)]
enum Step {
    TakeTurn,
    Run,
    End,
}

#[derive(Default)]
pub(in crate::board) struct Queue {
    jobs: VecDeque<Job>,
    /// The sequence number of the last job that has ended.
    ended: u64,
    idle_since: Duration,
    next_desktop_frame: Duration,
    /// For each thread, whether its next job is a self-test, and the fault that will strike that.
    pub(in crate::board) announced: BTreeMap<usize, (bool, Option<Fault>)>,
}

impl Queue {
    pub(in crate::board) fn is_busy(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub(in crate::board) fn abort(&mut self) {
        self.ended += self.jobs.drain(..).count() as u64;
    }

    /// The sequence number of the last unfinished job that holds the buffer at an address.
    pub(in crate::board) fn last_holder(&self, address: u32) -> Option<u64> {
        let holds = |job: &Job| job.work.buffers.contains(&address);
        Some(self.ended + 1 + self.jobs.iter().rposition(holds)? as u64)
    }

    /// Whether an unfinished job stores a tile anywhere in a range.
    pub(in crate::board) fn writes(&self, range: &Range<u32>) -> bool {
        let frames = self.jobs.iter().map(|job| &job.work.frame);
        frames
            .flat_map(|frame| frame.tiles.iter().map(|&tile| frame.place_of(tile)))
            .any(|place| place.start < range.end && range.start < place.end)
    }

    /// When a job that could start at `time` does, if the desktop's latest frame goes first.
    fn after_desktop(&mut self, time: Duration) -> Duration {
        let into_frame = time.as_nanos() % DESKTOP_PERIOD.as_nanos();
        let frame = time - Duration::from_nanos(into_frame as u64);
        if frame < self.next_desktop_frame {
            return time;
        }
        self.next_desktop_frame = frame + DESKTOP_PERIOD;
        time.max(frame.max(self.idle_since) + DESKTOP_JOB)
    }
}

impl Machine {
    /// Returns the job's sequence number.
    pub(super) fn enqueue(&mut self, work: Work) -> io::Result<u64> {
        self.check_barrier();
        self.pass(self.gpu.config().launch_time(Launch::Drm));
        self.resume_for_linux()?;
        let queue = &mut self.drm.queue;
        let (is_self_test, fault) = queue.announced.remove(&this_thread()).unwrap_or_default();
        let is_late = matches!(fault, Some(Fault::Late));
        queue.jobs.push_back(Job {
            work,
            process: self.caller,
            is_self_test,
            fault: fault.clone(),
            due: self.clock + if is_late { LATENESS } else { Duration::ZERO },
            next: Step::TakeTurn,
        });
        let number = queue.ended + queue.jobs.len() as u64;
        self.advance_drm();
        match fault {
            Some(Fault::Kill) => self.kill(self.caller),
            Some(Fault::Panic) => self.jobs.doomed = Some(this_thread()),
            _ => {}
        }
        Ok(number)
    }

    pub(super) fn wait_for_job(&mut self, number: u64, nanoseconds: u64) -> Served {
        let queue = &self.drm.queue;
        let exists = number <= queue.ended + queue.jobs.len() as u64;
        assume(exists, "a wait for a job that nobody has submitted")?;
        let deadline = self.clock + Duration::from_nanos(nanoseconds);
        while self.drm.queue.ended < number {
            if self.clock >= deadline {
                return Err(io::Error::from_raw_os_error(ETIME).into());
            }
            let wait = (self.drm.queue.jobs[0].due.min(deadline)).saturating_sub(self.clock);
            self.asleep += wait;
            self.pass(wait);
        }
        self.witness = Some(this_thread());
        Ok(())
    }

    pub(in crate::board) fn advance_drm(&mut self) {
        while (self.drm.queue.jobs.front()).is_some_and(|job| job.due <= self.clock) {
            let mut job = self.drm.queue.jobs.pop_front().expect("it is due");
            // Whatever the job does wrong is its own process's doing.
            let caller = std::mem::replace(&mut self.caller, job.process);
            match job.next {
                Step::TakeTurn => {
                    job.due = job.due.max(self.drm.queue.idle_since);
                    if self.desktop {
                        job.due = self.drm.queue.after_desktop(job.due);
                    }
                    job.next = Step::Run;
                    self.drm.queue.jobs.push_front(job);
                }
                Step::Run => {
                    let time = self.run_job(&mut job);
                    (job.due, job.next) = (job.due + time, Step::End);
                    self.drm.queue.jobs.push_front(job);
                }
                Step::End => {
                    self.drm.queue.ended += 1;
                    self.drm.queue.idle_since = job.due;
                    self.suspend_for_linux(job.due);
                    self.free_unused_dma_bufs();
                }
            }
            self.caller = caller;
        }
    }

    /// Returns how long the job keeps the GPU. It ends without an error whatever happens.
    fn run_job(&mut self, job: &mut Job) -> Duration {
        if self.jobs.is_running() {
            self.violate("a job on the render node while a direct job is running");
        } else if self.gpu.vpm_reservation() != 0 {
            self.violate("a job on the render node while user programs have the VPM");
        }
        let tiles_before_reset = match job.fault {
            Some(Fault::Reset { tiles }) => Some(tiles),
            Some(Fault::Hang | Fault::PowerLossDuringJob) => Some(0),
            Some(Fault::BitFlip(flip)) => {
                self.gpu.inject(flip);
                None
            }
            _ => None,
        };
        if let Some(count) = tiles_before_reset {
            let tiles = &mut job.work.frame.tiles;
            tiles.truncate(count.min(tiles.len() - 1));
        }
        let report = self.render(job);
        let time = report.as_ref().map_or(Duration::ZERO, Report::time);
        // Linux clears the caches before every job, so no client can read what one leaves there.
        self.gpu.clear_caches();
        let Some(report) = report.filter(|_| tiles_before_reset.is_none()) else {
            self.gpu.power_cycle();
            return time + RESET_DELAY;
        };
        for register in &report.unwiped {
            if !self.drm.unwiped.contains(register) {
                self.drm.unwiped.push(register.clone());
            }
        }
        self.keep_report(report, Launch::Drm, job.is_self_test);
        time
    }

    fn render(&mut self, job: &Job) -> Option<Report> {
        let Work {
            frame,
            uniforms_address: address,
            uniforms,
            ..
        } = &job.work;
        let bytes = size_of_val(&uniforms[..]).max(4) as u32;
        let outcome = self.gpu.memory_mut().allocate_at(*address, bytes);
        outcome.expect("nothing else lies there");
        self.write_for_linux(*address, uniforms);
        let report = self.use_gpu(job.is_self_test, |gpu| gpu.render_frame(frame));
        let outcome = self.gpu.memory_mut().free(*address);
        outcome.expect("it has just been allocated");
        report
    }
}
