//! Who uses the GPU next, and on which thread.
//!
//! The GPU is used in *turns* of a few milliseconds. The thread that takes one is the *leader*:
//! any thread that is waiting for a result, or the device's worker. There is no timer, so whatever
//! arrives during a turn is gathered for a later one.
//!
//! Work comes in two forms. A *call* owns its data, and a leader stages it together with the other
//! waiting calls of its kind. A long blocking call instead borrows a stage and fills it itself.
//!
//! This folder names nothing else in the crate, so that tests/queue_model.rs can explore its
//! interleavings. The only code of the caller's here is a waker's, and no lock, turn or stage is
//! held while it runs.

mod borrowing;
mod leader;
mod lines;
mod state;
mod tickets;
mod turns;
mod worker;

use std::sync::PoisonError;
use std::task::Waker;

pub(super) use self::leader::{Leader, Next};
use self::state::State;
pub(super) use self::tickets::{Returned, Ticket};
use super::sync::{Condvar, Mutex, MutexGuard};

pub(super) struct Queue<L: Leader> {
    state: Mutex<State<L>>,
    /// Wakes callers: something was returned, a stage is free, or the lead is.
    changed: Condvar,
    has_started: Condvar,
    worker_is_needed: Condvar,
}

type Locked<'q, L> = MutexGuard<'q, State<L>>;

impl<L: Leader> Queue<L> {
    pub(super) fn new() -> Self {
        Self {
            state: Mutex::new(State::new()),
            changed: Condvar::new(),
            has_started: Condvar::new(),
            worker_is_needed: Condvar::new(),
        }
    }

    /// Must come before any work for the GPU. The pool needs at least one stage.
    pub(super) fn supply(&self, quick_stage: L::Stage, pool: Vec<L::Stage>) {
        let mut state = self.state();
        (state.quick_stage, state.pool_size) = (Some(quick_stage), pool.len());
        state.pool = pool;
    }

    /// Whether nobody has work here, so that a call has nothing to share a launch with.
    pub(super) fn is_idle(&self) -> bool {
        self.state().is_idle()
    }

    /// Queues a call for the GPU. It comes back at once if the queue is closed.
    pub(super) fn submit(&self, call: L::Call) -> Result<Ticket, L::Call> {
        self.admit(call, |state, entry| state.lines_for(&entry.1).push(entry))
    }

    /// Queues a call for the worker to do on the CPU. It comes back at once if the queue is closed.
    pub(super) fn submit_for_cpu(&self, call: L::Call) -> Result<Ticket, L::Call> {
        self.admit(call, |state, entry| state.for_cpu.push_back(entry))
    }

    /// Blocks until the ticket is ready, and leads whenever nobody else does.
    pub(super) fn wait(&self, ticket: Ticket, leader: &L) -> Returned<L> {
        let mut state = self.state();
        if let Some(mut call) = lines::remove(&mut state.for_cpu, ticket) {
            let slot = state.tickets.cancel(ticket);
            drop(state);
            drop(slot);
            leader.run_on_cpu(&mut call);
            return Returned::Call(call);
        }
        self.lead_until(state, leader, |state| state.tickets.take_ready(ticket))
    }

    pub(super) fn is_ready(&self, ticket: Ticket) -> bool {
        self.state().tickets.is_ready(ticket)
    }

    /// Takes what is ready, or else has the worker wake `waker` when it is.
    pub(super) fn poll(&self, ticket: Ticket, waker: &Waker) -> Option<Returned<L>> {
        let mut waker = Some(waker.clone());
        let mut state = self.state();
        state.tickets.swap_waker(ticket, &mut waker);
        let ready = state.tickets.take_ready(ticket);
        drop(state);
        ready
    }

    /// Drops a call now, or else at the end of the batch that it is in.
    pub(super) fn abandon(&self, ticket: Ticket) {
        let mut state = self.state();
        let slot = state.tickets.cancel(ticket);
        let calls = [
            state.quick.remove(ticket),
            state.slow.remove(ticket),
            lines::remove(&mut state.for_cpu, ticket),
        ];
        // A stage may have been kept for it.
        self.offer_stages(&state);
        drop(state);
        drop((slot, calls));
    }

    fn admit(
        &self,
        call: L::Call,
        place: impl FnOnce(&mut State<L>, (Ticket, L::Call)),
    ) -> Result<Ticket, L::Call> {
        let mut state = self.state();
        if state.is_closed {
            return Err(call);
        }
        let ticket = state.tickets.open();
        place(&mut state, (ticket, call));
        Ok(ticket)
    }

    fn wake_everyone(&self) {
        self.changed.notify_all();
        self.worker_is_needed.notify_one();
    }

    fn state(&self) -> Locked<'_, L> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn sleep<'q, L: Leader>(condition: &Condvar, state: Locked<'q, L>) -> Locked<'q, L> {
    (condition.wait(state)).unwrap_or_else(PoisonError::into_inner)
}
