//! What a fault costs a device that may use the CPU, and for how long.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

use crate::error::{Error, gpu};
use crate::logging::note;

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(8);

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Misuse, which costs that call.
    Call,
    /// It costs that kernel.
    Kernel,
    /// It costs the GPU until the cause has gone.
    Moment,
    /// It costs the GPU for good.
    Device,
}

impl Class {
    /// For an error that has left no job running.
    pub(super) fn of(error: &Error) -> Self {
        match error {
            Error::Gpu(error) => Self::of_driver(error),
            Error::SelfTest { .. } | Error::WrongResults { .. } => Self::Kernel,
            _ => Self::Device,
        }
    }

    fn of_driver(error: &gpu::Error) -> Self {
        use gpu::Error::*;
        let passes = |error| Self::of_driver(error) == Self::Moment;
        match error {
            InvalidUse(_) | DirectPathOnly => Self::Call,
            NeitherPath { direct, drm } if passes(direct) || passes(drm) => Self::Moment,
            GraphicsInUse { .. }
            | Busy
            | GpuMemory { .. }
            | ContiguousMemory { .. }
            | System { .. }
            | Firmware { .. }
            | NoDriver
            | Unpowered
            | Stuck
            | Reset => Self::Moment,
            _ => Self::Device,
        }
    }
}

/// The faults that are in force. A forked child may ask only for those that last.
#[derive(Default)]
pub(super) struct Health {
    lost: OnceBox<Error>,
    first_bad_kernel: OnceBox<Error>,
    outage: Mutex<Outage>,
}

#[derive(Default)]
struct Outage {
    cause: Option<Error>,
    delay: Duration,
    /// The time of the next try, or of the one that ended the last outage.
    retry_at: Option<Instant>,
}

impl Health {
    pub(super) fn note(&self, class: Class, fault: Error, now: Instant) {
        let keep = |place: &OnceBox<Error>| place.set(Box::new(fault.clone())).is_ok();
        match class {
            Class::Call => note!(Warn, "using the CPU for one call: {fault}"),
            Class::Kernel if keep(&self.first_bad_kernel) => {
                note!(Warn, "using the CPU in place of one kernel: {fault}");
            }
            Class::Device if keep(&self.lost) => note!(Warn, "using the CPU from now on: {fault}"),
            Class::Moment => {
                let is_new = self.outage().begin(fault.clone(), now);
                if is_new {
                    note!(Warn, "using the CPU for now: {fault}");
                }
            }
            Class::Kernel | Class::Device => {}
        }
    }

    #[inline]
    pub(super) fn lost(&self) -> Option<&Error> {
        self.lost.get()
    }

    pub(super) fn first_bad_kernel(&self) -> Option<&Error> {
        self.first_bad_kernel.get()
    }

    /// The cause of a passing outage, and whether it is this caller's turn to try the GPU again.
    pub(super) fn passing(&self, now: Instant) -> Option<(Error, bool)> {
        let mut outage = self.outage();
        let cause = outage.cause.clone()?;
        let is_due = outage.retry_at.is_some_and(|time| time <= now);
        if is_due {
            outage.back_off(now);
        }
        Some((cause, is_due))
    }

    pub(super) fn end_outage(&self, now: Instant) {
        let mut outage = self.outage();
        if outage.cause.take().is_some() {
            outage.retry_at = Some(now);
            drop(outage);
            note!(Info, "using the GPU again");
        }
    }

    fn outage(&self) -> MutexGuard<'_, Outage> {
        self.outage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outage {
    /// Tells whether the GPU was in use until now.
    fn begin(&mut self, cause: Error, now: Instant) -> bool {
        let is_new = self.cause.replace(cause).is_none();
        if is_new {
            // A cause that comes straight back goes on from the delay that it had reached.
            if (self.retry_at).is_none_or(|recovery| now > recovery + LONGEST_DELAY) {
                self.delay = Duration::ZERO;
            }
            self.back_off(now);
        }
        is_new
    }

    fn back_off(&mut self, now: Instant) {
        self.delay = (2 * self.delay).clamp(FIRST_DELAY, LONGEST_DELAY);
        self.retry_at = Some(now + self.delay);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: Duration = Duration::from_millis(50);

    /// The times between the tries of an outage that starts at `now` and lasts for `tries`.
    fn delays(health: &Health, now: &mut Instant, tries: usize) -> Vec<u128> {
        health.note(Class::Moment, gpu::Error::Busy.into(), *now);
        let mut delay = |_| {
            let start = *now;
            while health.passing(*now) == Some((gpu::Error::Busy.into(), false)) {
                *now += STEP;
            }
            (*now - start).as_millis()
        };
        let delays = (0..tries).map(&mut delay).collect();
        health.end_outage(*now);
        assert_eq!(health.passing(*now), None);
        delays
    }

    #[test]
    fn tries_grow_rarer_but_never_15_seconds_apart() {
        let delays = delays(&Health::default(), &mut Instant::now(), 10);
        assert_eq!(
            delays,
            [100, 200, 400, 800, 1600, 3200, 6400, 8000, 8000, 8000]
        );
    }

    #[test]
    fn only_a_good_spell_resets_the_delay() {
        let (health, now) = (Health::default(), &mut Instant::now());
        assert_eq!(delays(&health, now, 1), [100]);
        assert_eq!(delays(&health, now, 1), [400]);
        *now += 2 * LONGEST_DELAY;
        assert_eq!(delays(&health, now, 1), [100]);
    }
}
