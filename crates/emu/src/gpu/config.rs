//! Settings of a [`Gpu`](super::Gpu).

use std::time::Duration;

use super::timing::{Costs, duration, whole_slots};

/// Settings of a [`Gpu`](super::Gpu). The default is strict, with nominal timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// Go on where a board plausibly would, and list the findings in
    /// [`Report::waived`](super::Report::waived). For outside programs.
    pub lenient: bool,
    /// Double every assumed cost of the timing model.
    pub pessimistic: bool,
    /// Record a [`Trace`](super::Trace).
    pub trace: bool,
    /// Record a [`WordProfile`](super::WordProfile) for each instruction word.
    pub profile: bool,
    /// A run that lasts more slots than this stops as a hang. The default is 4 modelled seconds.
    pub slot_budget: u64,
}

/// How the host starts a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Launch {
    /// Through the firmware's execute call.
    Mailbox,
    /// Through the V3D registers.
    Registers,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            lenient: false,
            pessimistic: false,
            trace: false,
            profile: false,
            slot_budget: 250_000_000,
        }
    }
}

impl Config {
    /// Sets [`lenient`](Self#structfield.lenient).
    #[must_use]
    pub fn lenient(self, lenient: bool) -> Self {
        Self { lenient, ..self }
    }

    /// Sets [`pessimistic`](Self#structfield.pessimistic).
    #[must_use]
    pub fn pessimistic(self, pessimistic: bool) -> Self {
        Self {
            pessimistic,
            ..self
        }
    }

    /// Sets [`trace`](Self#structfield.trace).
    #[must_use]
    pub fn trace(self, trace: bool) -> Self {
        Self { trace, ..self }
    }

    /// Sets [`profile`](Self#structfield.profile).
    #[must_use]
    pub fn profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Sets [`slot_budget`](Self#structfield.slot_budget).
    #[must_use]
    pub fn slot_budget(self, slot_budget: u64) -> Self {
        Self {
            slot_budget,
            ..self
        }
    }

    /// The fixed cost of one launch, which [`Report::slots`](super::Report::slots) leaves out.
    pub fn launch_time(&self, launch: Launch) -> Duration {
        let costs = Costs::new(self.pessimistic);
        duration(whole_slots(match launch {
            Launch::Mailbox => costs.mailbox_launch,
            Launch::Registers => costs.register_launch,
        }))
    }
}
