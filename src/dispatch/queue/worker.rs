//! The thread that serves calls for which nobody waits.
//!
//! It alone runs wakers. Any other leader may hold stages, which a waker that uses the device would
//! wait for in vain.

use std::time::Duration;

use super::leader::Leader;
use super::tickets::Returned;
use super::{Queue, sleep};

/// Handing over is only for speed, so a busy worker is not waited for any longer.
const HAND_OVER_PATIENCE: Duration = Duration::from_millis(5);

impl<L: Leader> Queue<L> {
    /// Tells the worker of work whose caller is not about to wait.
    pub(crate) fn call_worker(&self) {
        self.worker_is_needed.notify_one();
    }

    /// Returns once the worker has the GPU going. On one core, a caller that went straight on with
    /// its own work would leave the GPU idle for the rest of its time slice.
    pub(crate) fn hand_over(&self) {
        let state = self.state();
        self.call_worker();
        if !state.has_started && (state.has_leader || state.has_turn()) {
            drop(self.has_started.wait_timeout(state, HAND_OVER_PATIENCE));
        }
    }

    /// One step of the worker, which sleeps until there is one. False once the queue is closed and
    /// has nothing left. Nothing follows a waker in its step, so the waker may panic or fork.
    pub(crate) fn work(&self, leader: &L) -> bool {
        let mut state = self.state();
        loop {
            if let Some(waker) = state.tickets.to_wake.pop_front() {
                drop(state);
                waker.wake();
                return true;
            }
            // The two processors alternate.
            let prefers_gpu = state.for_cpu.is_empty() || state.worker_last_used_cpu;
            if prefers_gpu && let Some(turn) = state.begin_turn() {
                state.worker_last_used_cpu = false;
                self.offer_lead(&self.take_turn(state, turn, leader));
                return true;
            }
            if let Some((ticket, mut call)) = state.for_cpu.pop_front() {
                state.worker_last_used_cpu = true;
                drop(state);
                leader.run_on_cpu(&mut call);
                let abandoned = self.state().tickets.deliver(ticket, Returned::Call(call));
                self.changed.notify_all();
                drop(abandoned);
                return true;
            }
            if state.is_closed && state.is_idle() {
                return false;
            }
            state = sleep(&self.worker_is_needed, state);
        }
    }
}
