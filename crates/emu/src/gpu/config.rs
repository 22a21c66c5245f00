//! Settings of a [`Gpu`](super::Gpu).

use std::time::Duration;

use super::timing::{Constant, Costs, duration, whole_slots};

/// Settings of a [`Gpu`](super::Gpu). The default is strict, with nominal timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// Go on where a board plausibly would, and list the findings in
    /// [`Report::waived`](super::Report::waived). For outside programs.
    pub lenient: bool,
    /// Charge the [pessimistic figure](Constant::pessimistic_slots) of every cost.
    pub pessimistic: bool,
    /// The name of one cost that is pessimistic even if the others are not.
    pub(super) pessimistic_about: Option<&'static str>,
    /// Record a [`Trace`](super::Trace).
    pub trace: bool,
    /// Record a [`WordProfile`](super::WordProfile) for each instruction word.
    pub profile: bool,
    /// A run that lasts more slots than this stops as a hang. The default is 4 modelled seconds.
    pub slot_budget: u64,
    /// Seeds the order in which a draw's quads are shaded, and on which QPUs.
    pub shuffle: u64,
    /// Give an invocation of a fragment shader one to four quads, even where four are waiting.
    pub ragged: bool,
}

/// How the host starts a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Launch {
    /// Through the firmware's execute call.
    Mailbox,
    /// Through the V3D registers.
    Registers,
    /// Through Linux's render node.
    Drm,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            lenient: false,
            pessimistic: false,
            pessimistic_about: None,
            trace: false,
            profile: false,
            slot_budget: 250_000_000,
            shuffle: 0,
            ragged: false,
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

    /// Charges the pessimistic figure of this one cost, to show how much depends on it.
    #[must_use]
    pub fn pessimistic_about(self, cost: &Constant) -> Self {
        Self {
            pessimistic_about: Some(cost.name),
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

    /// Sets [`shuffle`](Self#structfield.shuffle).
    #[must_use]
    pub fn shuffle(self, shuffle: u64) -> Self {
        Self { shuffle, ..self }
    }

    /// Sets [`ragged`](Self#structfield.ragged).
    #[must_use]
    pub fn ragged(self, ragged: bool) -> Self {
        Self { ragged, ..self }
    }

    /// The fixed cost of one launch, which [`Report::slots`](super::Report::slots) leaves out.
    pub fn launch_time(&self, launch: Launch) -> Duration {
        let costs = Costs::new(self);
        duration(whole_slots(match launch {
            Launch::Mailbox => costs.mailbox_launch,
            Launch::Registers => costs.register_launch,
            Launch::Drm => costs.drm_launch,
        }))
    }
}
