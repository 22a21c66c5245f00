//! Leading.

use std::mem;
use std::sync::PoisonError;
use std::time::Duration;

use super::leader::Leader;
use super::state::{Owner, Staged, State, Turn};
use super::tickets::Returned;
use super::{Locked, Queue, sleep};

impl<L: Leader> Queue<L> {
    /// Refuses new work, takes turns until none is left, and returns the stages. If another thread
    /// keeps one for longer than `patience`, they all stay.
    pub(crate) fn close(&self, leader: &L, patience: Duration) -> Vec<L::Stage> {
        let mut state = self.state();
        state.is_closed = true;
        self.wake_everyone();
        while !state.is_idle() {
            state = match state.begin_turn() {
                Some(turn) => self.take_turn(state, turn, leader),
                None => {
                    let waited = self.changed.wait_timeout(state, patience);
                    let (state, timeout) = waited.unwrap_or_else(PoisonError::into_inner);
                    if timeout.timed_out() {
                        return Vec::new();
                    }
                    state
                }
            };
        }
        state.pool_size = 0;
        let mut stages = mem::take(&mut state.pool);
        stages.extend(state.quick_stage.take());
        stages
    }

    pub(super) fn lead_until<'q, T>(
        &'q self,
        mut state: Locked<'q, L>,
        leader: &L,
        mut wanted: impl FnMut(&mut State<L>) -> Option<T>,
    ) -> T {
        loop {
            if let Some(found) = wanted(&mut state) {
                self.offer_lead(&state);
                return found;
            }
            state = match state.begin_turn() {
                Some(turn) => self.take_turn(state, turn, leader),
                None => sleep(&self.changed, state),
            };
        }
    }

    /// For a thread that may have led and now leaves.
    pub(super) fn offer_lead(&self, state: &State<L>) {
        if !state.has_leader && state.has_turn() {
            self.wake_everyone();
        }
    }

    /// Gives up the lock meanwhile.
    pub(super) fn take_turn<'q>(
        &'q self,
        state: Locked<'q, L>,
        turn: Turn<L>,
        leader: &L,
    ) -> Locked<'q, L> {
        drop(state);
        let Staged { mut stage, owner } = match turn {
            Turn::Continue(staged) => staged,
            Turn::Fill(mut stage, mut gathering) => {
                let batch = leader.fill(&mut stage, &mut gathering.calls);
                let owner = Owner::Calls(gathering, batch);
                Staged { stage, owner }
            }
        };
        let is_quick = matches!(&owner, Owner::Calls(gathering, _) if !gathering.is_slow);
        let outcome = leader.launch(&mut stage, is_quick, &|| self.note_start(&mut self.state()));
        let has_ended = outcome.is_some();
        let mut state;
        let abandoned = match (outcome, owner) {
            (None, owner) => {
                state = self.state();
                state.staged.push_back(Staged { stage, owner });
                Vec::new()
            }
            (Some(outcome), Owner::Borrower(ticket)) => {
                let returned = Returned::Stage(stage, outcome);
                state = self.state();
                Vec::from_iter(state.tickets.deliver(ticket, returned))
            }
            (Some(outcome), Owner::Calls(mut gathering, batch)) => {
                let next = leader.drain(&mut stage, &mut gathering.calls, batch, outcome);
                state = self.state();
                state.disperse(stage, gathering, next)
            }
        };
        // Whoever hands over must not go on waiting for a launch that failed.
        self.note_start(&mut state);
        (state.has_leader, state.has_started) = (false, false);
        if has_ended || state.is_closed {
            self.changed.notify_all();
        }
        if !state.tickets.to_wake.is_empty() || state.is_closed {
            self.worker_is_needed.notify_one();
        }
        if abandoned.is_empty() {
            return state;
        }
        // Wiping them takes a while.
        drop(state);
        drop(abandoned);
        self.state()
    }

    fn note_start(&self, state: &mut State<L>) {
        if !mem::replace(&mut state.has_started, true) {
            self.has_started.notify_all();
        }
    }
}
