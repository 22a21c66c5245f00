//! The mutex and the semaphores, and the order they put between programs.
//!
//! Each program carries a vector clock. A release leaves a copy with the lock and an acquire merges
//! it, so a race shows whichever way the programs happened to interleave.

use std::collections::VecDeque;
use std::fmt;

use super::QPUS;

const SEMAPHORE_LIMIT: usize = 15;

/// For each program, the last of its epochs that is known to be over.
type Epochs = [u64; QPUS];

/// A point in one program's life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Moment {
    pub(super) program: usize,
    epoch: u64,
}

/// What one program knows of everybody's progress.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub(super) program: usize,
    epochs: Epochs,
}

impl Clock {
    pub(super) fn new(program: usize) -> Self {
        let mut epochs = [0; QPUS];
        epochs[program] = 1;
        Self { program, epochs }
    }

    pub(super) fn now(&self) -> Moment {
        Moment {
            program: self.program,
            epoch: self.epochs[self.program],
        }
    }

    pub(super) fn is_after(&self, moment: Moment) -> bool {
        self.epochs[moment.program] >= moment.epoch
    }

    /// Ends the current epoch, and returns the clock as it stood.
    pub(super) fn publish(&mut self) -> Self {
        let published = *self;
        self.epochs[self.program] += 1;
        published
    }

    fn merge(&mut self, other: &Epochs) {
        for (own, &other) in self.epochs.iter_mut().zip(other) {
            *own = other.max(*own);
        }
    }
}

/// An operation that can block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LockOp {
    AcquireMutex,
    Decrement(u8),
    Increment(u8),
}

impl fmt::Display for LockOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AcquireMutex => write!(f, "acquire the mutex"),
            Self::Decrement(number) => write!(f, "acquire semaphore {number}"),
            Self::Increment(number) => write!(f, "release semaphore {number}, which is at 15"),
        }
    }
}

#[derive(Default)]
pub(super) struct Locks {
    pub(super) mutex_holder: Option<usize>,
    mutex_epochs: Epochs,
    /// One token for each count. An acquire is ordered after the oldest release only.
    semaphores: [VecDeque<Epochs>; 16],
    /// Blocked programs, oldest first.
    pub(super) waiting: Vec<(usize, LockOp)>,
}

impl Locks {
    /// Counts that a lenient run left behind stay, but order nothing.
    pub(super) fn begin_run(&mut self) {
        self.mutex_holder = None;
        self.mutex_epochs = [0; QPUS];
        self.semaphores
            .iter_mut()
            .flatten()
            .for_each(|token| *token = [0; QPUS]);
    }

    fn is_possible(&self, program: usize, op: LockOp) -> bool {
        match op {
            LockOp::AcquireMutex => self.mutex_holder.is_none_or(|holder| holder == program),
            LockOp::Decrement(number) => !self.semaphores[usize::from(number)].is_empty(),
            LockOp::Increment(number) => {
                self.semaphores[usize::from(number)].len() < SEMAPHORE_LIMIT
            }
        }
    }

    fn perform(&mut self, clock: &mut Clock, op: LockOp) {
        match op {
            LockOp::AcquireMutex => {
                self.mutex_holder = Some(clock.program);
                clock.merge(&self.mutex_epochs);
            }
            LockOp::Decrement(number) => {
                clock.merge(
                    &self.semaphores[usize::from(number)]
                        .pop_front()
                        .unwrap_or_default(),
                );
            }
            LockOp::Increment(number) => {
                self.semaphores[usize::from(number)].push_back(clock.publish().epochs)
            }
        }
    }

    /// Performs `op` and returns true, or else queues the program.
    pub(super) fn attempt(&mut self, clock: &mut Clock, op: LockOp) -> bool {
        let possible = self.is_possible(clock.program, op);
        if possible {
            self.perform(clock, op);
        } else {
            self.waiting.push((clock.program, op));
        }
        possible
    }

    pub(super) fn release_mutex(&mut self, clock: &mut Clock) {
        self.mutex_holder = None;
        self.mutex_epochs = clock.publish().epochs;
    }

    /// The place in `waiting` of the oldest program that can go on now.
    pub(super) fn next_to_wake(&self) -> Option<usize> {
        self.waiting
            .iter()
            .position(|&(program, op)| self.is_possible(program, op))
    }

    /// A semaphore that is not at 0, and its count.
    pub(super) fn raised_semaphore(&self) -> Option<(usize, usize)> {
        self.semaphores
            .iter()
            .map(VecDeque::len)
            .enumerate()
            .find(|&(_, count)| count > 0)
    }
}
