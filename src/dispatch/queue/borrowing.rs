//! Lending stages to the callers that fill them themselves.

use super::Queue;
use super::leader::Leader;
use super::state::{Owner, Staged, State};
use super::tickets::Ticket;

impl<L: Leader> Queue<L> {
    /// Waits for a stage of the pool, first come first served. `None` if the queue is closed.
    pub(crate) fn borrow_stage(&self, leader: &L) -> Option<L::Stage> {
        let mut state = self.state();
        let ticket = state.tickets.issue();
        state.borrowers.push_back(ticket);
        self.lead_until(state, leader, |state| {
            let is_served = state.borrowers.front() == Some(&ticket) && can_lend(state);
            (is_served || state.is_closed).then(|| {
                state.borrowers.retain(|&other| other != ticket);
                self.changed.notify_all();
                state.pool.pop_if(|_| !state.is_closed)
            })
        })
    }

    /// A stage of the pool, if one is free and nobody waits for it.
    pub(crate) fn try_borrow_stage(&self) -> Option<L::Stage> {
        let mut state = self.state();
        let is_spare = state.borrowers.is_empty() && can_lend(&state) && !state.is_closed;
        state.pool.pop_if(|_| is_spare)
    }

    /// Queues the launches of a borrowed stage. Its ticket must be waited for.
    pub(crate) fn submit_stage(&self, stage: L::Stage) -> Ticket {
        let mut state = self.state();
        let ticket = state.tickets.open();
        let owner = Owner::Borrower(ticket);
        state.staged.push_back(Staged { stage, owner });
        ticket
    }

    /// Whether a borrower should give its stage back instead of filling it again.
    pub(crate) fn is_stage_wanted(&self) -> bool {
        let state = self.state();
        let wanted = state.borrowers.len() + usize::from(state.slow_needs_stage());
        wanted > state.pool.len() || state.is_closed
    }

    /// Takes back a borrowed stage, which has been wiped.
    pub(crate) fn give_back(&self, stage: L::Stage) {
        let mut state = self.state();
        state.pool.push(stage);
        self.offer_stages(&state);
    }

    pub(super) fn offer_stages(&self, state: &State<L>) {
        if !state.borrowers.is_empty() || state.slow_needs_stage() || state.is_closed {
            self.wake_everyone();
        }
    }
}

fn can_lend<L: Leader>(state: &State<L>) -> bool {
    state.pool.len() > usize::from(state.slow_needs_stage())
}
