//! Who uses the GPU next, and on which thread.
//!
//! The GPU is used in *turns* of a few milliseconds. The thread that takes one is the *leader*:
//! any thread that is waiting for a result, or the device's worker. There is no timer, so whatever
//! arrives during a turn is gathered for a later one.
//!
//! Work comes in two forms. A *call* owns its data, and a leader stages it together with the other
//! waiting calls of its kind. A long blocking call instead borrows a stage and fills it itself.
//! Turns alternate between waiting calls and stages that are under way, so neither starves.
//!
//! This file names nothing else in the crate, so that tests/queue_model.rs can explore its
//! interleavings. No code of the caller's, wakers included, runs under the lock or during a turn.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;
use std::task::Waker;
use std::time::Duration;

use super::sync::{Condvar, Mutex, MutexGuard};

/// Bounds the work of a gathering. Further calls keep their places.
const MOST_GATHERED: usize = 512;
/// Handing over is only for speed, so a busy worker is not waited for any longer.
const HAND_OVER_PATIENCE: Duration = Duration::from_millis(5);

/// What a leader does during a turn. No method may panic.
pub(super) trait Leader {
    type Stage;
    type Call;
    /// What `drain` needs to know about a filled stage.
    type Batch;
    type Fault;

    /// Whether two calls can share launches.
    fn is_same_kind(a: &Self::Call, b: &Self::Call) -> bool;

    /// Whether the call's batches take many turns.
    fn is_slow(call: &Self::Call) -> bool;

    /// Stages as much of `calls` as fits, starting with the first.
    fn fill(&self, stage: &mut Self::Stage, calls: &mut [Self::Call]) -> Self::Batch;

    /// Runs a stage's launches for one turn, or all of them. `None` means that some are left.
    fn launch(
        &self,
        stage: &mut Self::Stage,
        to_the_end: bool,
        on_start: &dyn Fn(),
    ) -> Option<Result<(), Self::Fault>>;

    /// Gives the calls their results, wipes the stage, and says what is next for each call.
    fn drain(
        &self,
        stage: &mut Self::Stage,
        calls: &mut [Self::Call],
        batch: Self::Batch,
        outcome: Result<(), Self::Fault>,
    ) -> Vec<Next>;

    /// Does a call that was queued for the CPU. This is no turn.
    fn run_on_cpu(&self, call: &mut Self::Call);
}

/// What becomes of a call after a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    /// It goes back to its caller.
    Return,
    /// The batch had no room for it, so it goes first.
    Front,
    /// It has had its share, and wants more.
    Back,
}

/// Names a call or a borrowed stage while the queue has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

/// What a ticket is exchanged for.
pub(super) enum Returned<L: Leader> {
    Call(L::Call),
    Stage(L::Stage, Result<(), L::Fault>),
}

enum Slot<L: Leader> {
    Open(Option<Waker>),
    Ready(Returned<L>),
}

/// A filled stage with launches left.
struct Staged<L: Leader> {
    stage: L::Stage,
    owner: Owner<L>,
}

enum Owner<L: Leader> {
    Borrower(Ticket),
    Calls(Gathering<L>, L::Batch),
}

struct Gathering<L: Leader> {
    tickets: Vec<Ticket>,
    calls: Vec<L::Call>,
    is_slow: bool,
}

enum Turn<L: Leader> {
    Fill(L::Stage, Gathering<L>),
    Continue(Staged<L>),
}

pub(super) struct Queue<L: Leader> {
    state: Mutex<State<L>>,
    /// Wakes callers: something was returned, a stage is free, or the lead is.
    changed: Condvar,
    has_started: Condvar,
    worker_is_needed: Condvar,
}

struct State<L: Leader> {
    tickets_issued: u64,
    /// A ticket without a slot has been abandoned.
    slots: BTreeMap<Ticket, Slot<L>>,
    waiting: VecDeque<(Ticket, L::Call)>,
    staged: VecDeque<Staged<L>>,
    for_cpu: VecDeque<(Ticket, L::Call)>,
    /// Serves calls that take one turn, and so is free at the start of each.
    quick_stage: Option<L::Stage>,
    /// Serves borrowers, and one slow batch at a time, which goes before them.
    pool: Vec<L::Stage>,
    pool_size: usize,
    /// Threads that wait for a stage, in order.
    borrowers: VecDeque<Ticket>,
    slow_waiting: usize,
    slow_is_staged: bool,
    has_leader: bool,
    /// Whether this turn's first launch has started.
    has_started: bool,
    last_turn_filled: bool,
    is_closed: bool,
}

/// What a turn leaves for after the lock is given up.
struct Aftermath<L: Leader> {
    wakers: Vec<Waker>,
    abandoned: Vec<Returned<L>>,
}

impl<L: Leader> Queue<L> {
    pub(super) fn new() -> Self {
        let state = State {
            tickets_issued: 0,
            slots: BTreeMap::new(),
            waiting: VecDeque::new(),
            staged: VecDeque::new(),
            for_cpu: VecDeque::new(),
            quick_stage: None,
            pool: Vec::new(),
            pool_size: 0,
            borrowers: VecDeque::new(),
            slow_waiting: 0,
            slow_is_staged: false,
            has_leader: false,
            has_started: false,
            last_turn_filled: false,
            is_closed: false,
        };
        Self {
            state: Mutex::new(state),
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
        let state = self.state();
        !state.has_leader && state.waiting.is_empty() && state.pool.len() == state.pool_size
    }

    /// Queues a call for the GPU. It comes back at once if the queue is closed.
    pub(super) fn submit(&self, call: L::Call) -> Result<Ticket, L::Call> {
        let mut state = self.state();
        if state.is_closed {
            return Err(call);
        }
        let ticket = state.open_slot();
        state.slow_waiting += usize::from(L::is_slow(&call));
        state.waiting.push_back((ticket, call));
        Ok(ticket)
    }

    /// Queues a call for the worker to do on the CPU. It comes back at once if the queue is closed.
    pub(super) fn submit_for_cpu(&self, call: L::Call) -> Result<Ticket, L::Call> {
        let mut state = self.state();
        if state.is_closed {
            return Err(call);
        }
        let ticket = state.open_slot();
        state.for_cpu.push_back((ticket, call));
        Ok(ticket)
    }

    /// Queues the launches of a borrowed stage. Its ticket must be waited for.
    pub(super) fn submit_stage(&self, stage: L::Stage) -> Ticket {
        let mut state = self.state();
        let ticket = state.open_slot();
        let owner = Owner::Borrower(ticket);
        state.staged.push_back(Staged { stage, owner });
        ticket
    }

    /// Waits for a stage of the pool, first come first served. `None` if the queue is closed.
    pub(super) fn borrow_stage(&self, leader: &L) -> Option<L::Stage> {
        let mut state = self.state();
        let ticket = state.issue();
        state.borrowers.push_back(ticket);
        self.lead_until(state, leader, |state| {
            let is_served = state.borrowers.front() == Some(&ticket) && state.can_lend();
            (is_served || state.is_closed).then(|| {
                state.borrowers.retain(|&other| other != ticket);
                self.changed.notify_all();
                state.pool.pop_if(|_| !state.is_closed)
            })
        })
    }

    /// A stage of the pool, if one is free and nobody waits for it.
    pub(super) fn try_borrow_stage(&self) -> Option<L::Stage> {
        let mut state = self.state();
        let is_spare = state.borrowers.is_empty() && state.can_lend() && !state.is_closed;
        state.pool.pop_if(|_| is_spare)
    }

    /// Whether a borrower should give its stage back instead of filling it again.
    pub(super) fn is_stage_wanted(&self) -> bool {
        let state = self.state();
        let wanted = state.borrowers.len() + usize::from(state.slow_needs_stage());
        wanted > state.pool.len() || state.is_closed
    }

    /// Takes back a borrowed stage, which has been wiped.
    pub(super) fn give_back(&self, stage: L::Stage) {
        let mut state = self.state();
        state.pool.push(stage);
        if !state.borrowers.is_empty() || state.slow_needs_stage() || state.is_closed {
            self.changed.notify_all();
            self.worker_is_needed.notify_one();
        }
    }

    /// Blocks until the ticket is ready, and leads whenever nobody else does.
    pub(super) fn wait(&self, ticket: Ticket, leader: &L) -> Returned<L> {
        let mut state = self.state();
        if let Some(mut call) = remove(&mut state.for_cpu, ticket) {
            let slot = state.slots.remove(&ticket);
            drop(state);
            drop(slot);
            leader.run_on_cpu(&mut call);
            return Returned::Call(call);
        }
        self.lead_until(state, leader, |state| state.take_ready(ticket))
    }

    pub(super) fn is_ready(&self, ticket: Ticket) -> bool {
        matches!(self.state().slots.get(&ticket), Some(Slot::Ready(_)))
    }

    /// Takes what is ready, or else arranges for `waker` to be woken when it is.
    pub(super) fn poll(&self, ticket: Ticket, waker: &Waker) -> Option<Returned<L>> {
        let mut waker = Some(waker.clone());
        let mut state = self.state();
        if let Some(Slot::Open(kept)) = state.slots.get_mut(&ticket) {
            mem::swap(kept, &mut waker);
        }
        let ready = state.take_ready(ticket);
        drop(state);
        ready
    }

    /// Drops a call now, or else at the end of the batch that it is in.
    pub(super) fn abandon(&self, ticket: Ticket) {
        let mut state = self.state();
        let slot = state.slots.remove(&ticket);
        let for_gpu = remove(&mut state.waiting, ticket);
        if for_gpu.as_ref().is_some_and(L::is_slow) {
            state.slow_waiting -= 1;
            // A stage may have been kept for it.
            self.changed.notify_all();
        }
        let for_cpu = remove(&mut state.for_cpu, ticket);
        drop(state);
        drop((slot, for_gpu, for_cpu));
    }

    /// Tells the worker of work whose caller is not about to wait.
    pub(super) fn call_worker(&self) {
        self.worker_is_needed.notify_one();
    }

    /// Returns once the worker has the GPU going. On one core, a caller that went straight on with
    /// its own work would leave the GPU idle for the rest of its time slice.
    pub(super) fn hand_over(&self) {
        let state = self.state();
        self.worker_is_needed.notify_one();
        if !state.has_started && (state.has_leader || state.has_turn()) {
            drop(self.has_started.wait_timeout(state, HAND_OVER_PATIENCE));
        }
    }

    /// One step of the worker, which sleeps until there is one. False once the queue is closed.
    pub(super) fn work(&self, leader: &L) -> bool {
        let mut state = self.state();
        while !state.is_closed {
            if let Some(turn) = state.begin_turn() {
                drop(state);
                self.take_turn(turn, leader);
                self.offer_lead(&self.state());
                return true;
            }
            if let Some((ticket, mut call)) = state.for_cpu.pop_front() {
                drop(state);
                leader.run_on_cpu(&mut call);
                let mut aftermath = Aftermath::new();
                self.state()
                    .deliver(ticket, Returned::Call(call), &mut aftermath);
                self.changed.notify_all();
                aftermath.run();
                return true;
            }
            state = (self.worker_is_needed.wait(state)).unwrap_or_else(PoisonError::into_inner);
        }
        false
    }

    /// Refuses new work, takes turns until none is left, and returns the stages. One that another
    /// thread keeps for longer than `patience` is left with it.
    pub(super) fn close(&self, leader: &L, patience: Duration) -> Vec<L::Stage> {
        let mut state = self.state();
        state.is_closed = true;
        self.changed.notify_all();
        self.worker_is_needed.notify_one();
        loop {
            if let Some(turn) = state.begin_turn() {
                drop(state);
                self.take_turn(turn, leader);
                state = self.state();
            } else if !state.has_leader && state.pool.len() == state.pool_size {
                let mut stages = mem::take(&mut state.pool);
                stages.extend(state.quick_stage.take());
                state.pool_size = 0;
                return stages;
            } else {
                let waited = self.changed.wait_timeout(state, patience);
                let (woken, timeout) = waited.unwrap_or_else(PoisonError::into_inner);
                if timeout.timed_out() {
                    return Vec::new();
                }
                state = woken;
            }
        }
    }

    fn lead_until<'q, T>(
        &'q self,
        mut state: MutexGuard<'q, State<L>>,
        leader: &L,
        mut wanted: impl FnMut(&mut State<L>) -> Option<T>,
    ) -> T {
        loop {
            if let Some(found) = wanted(&mut state) {
                self.offer_lead(&state);
                return found;
            }
            if let Some(turn) = state.begin_turn() {
                drop(state);
                self.take_turn(turn, leader);
                state = self.state();
            } else {
                state = (self.changed.wait(state)).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// For a thread that may have led and now leaves.
    fn offer_lead(&self, state: &State<L>) {
        if !state.has_leader && state.has_turn() {
            self.changed.notify_all();
            self.worker_is_needed.notify_one();
        }
    }

    fn take_turn(&self, turn: Turn<L>, leader: &L) {
        let Staged { mut stage, owner } = match turn {
            Turn::Continue(staged) => staged,
            Turn::Fill(mut stage, mut gathering) => {
                let batch = leader.fill(&mut stage, &mut gathering.calls);
                let owner = Owner::Calls(gathering, batch);
                Staged { stage, owner }
            }
        };
        let is_quick = matches!(&owner, Owner::Calls(gathering, _) if !gathering.is_slow);
        let on_start = || {
            if !mem::replace(&mut self.state().has_started, true) {
                self.has_started.notify_all();
            }
        };
        let mut aftermath = Aftermath::new();
        let outcome = leader.launch(&mut stage, is_quick, &on_start);
        let has_ended = outcome.is_some();
        let mut state = match (outcome, owner) {
            (None, owner) => {
                let mut state = self.state();
                state.staged.push_back(Staged { stage, owner });
                state
            }
            (Some(outcome), Owner::Borrower(ticket)) => {
                let mut state = self.state();
                state.deliver(ticket, Returned::Stage(stage, outcome), &mut aftermath);
                state
            }
            (Some(outcome), Owner::Calls(mut gathering, batch)) => {
                let next = leader.drain(&mut stage, &mut gathering.calls, batch, outcome);
                let mut state = self.state();
                state.disperse(stage, gathering, next, &mut aftermath);
                state
            }
        };
        (state.has_leader, state.has_started) = (false, false);
        if has_ended || state.is_closed {
            self.changed.notify_all();
        }
        if !aftermath.wakers.is_empty() {
            // A waker may keep this thread for long.
            self.worker_is_needed.notify_one();
        }
        drop(state);
        aftermath.run();
    }

    fn state(&self) -> MutexGuard<'_, State<L>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<L: Leader> State<L> {
    fn issue(&mut self) -> Ticket {
        self.tickets_issued += 1;
        Ticket(self.tickets_issued)
    }

    fn open_slot(&mut self) -> Ticket {
        let ticket = self.issue();
        self.slots.insert(ticket, Slot::Open(None));
        ticket
    }

    fn take_ready(&mut self, ticket: Ticket) -> Option<Returned<L>> {
        match self.slots.remove(&ticket)? {
            Slot::Ready(returned) => Some(returned),
            open => {
                self.slots.insert(ticket, open);
                None
            }
        }
    }

    fn deliver(&mut self, ticket: Ticket, returned: Returned<L>, aftermath: &mut Aftermath<L>) {
        match self.slots.get_mut(&ticket) {
            Some(slot) => {
                if let Slot::Open(waker) = mem::replace(slot, Slot::Ready(returned)) {
                    aftermath.wakers.extend(waker);
                }
            }
            None => aftermath.abandoned.push(returned),
        }
    }

    fn slow_needs_stage(&self) -> bool {
        self.slow_waiting > 0 && !self.slow_is_staged
    }

    fn can_lend(&self) -> bool {
        self.pool.len() > usize::from(self.slow_needs_stage())
    }

    /// The place of the first waiting call that has a stage to go to.
    fn first_to_fill(&self) -> Option<usize> {
        let slow_has_stage = !self.slow_is_staged && !self.pool.is_empty();
        if !slow_has_stage && self.slow_waiting == self.waiting.len() {
            return None;
        }
        (self.waiting.iter()).position(|(_, call)| slow_has_stage || !L::is_slow(call))
    }

    fn has_turn(&self) -> bool {
        !self.staged.is_empty() || self.first_to_fill().is_some()
    }

    /// Makes this thread the leader, if there is none and there is something to do.
    fn begin_turn(&mut self) -> Option<Turn<L>> {
        if self.has_leader {
            return None;
        }
        let may_fill = self.staged.is_empty() || !self.last_turn_filled;
        let turn = match self.first_to_fill().filter(|_| may_fill) {
            Some(first) => self.gather(first),
            None => Turn::Continue(self.staged.pop_front()?),
        };
        self.last_turn_filled = matches!(turn, Turn::Fill(..));
        self.has_leader = true;
        Some(turn)
    }

    fn gather(&mut self, first: usize) -> Turn<L> {
        let mut passed_over: Vec<_> = self.waiting.drain(..first).collect();
        let (mut tickets, mut calls) = (Vec::new(), Vec::<L::Call>::new());
        while calls.len() < MOST_GATHERED
            && let Some((ticket, call)) = self.waiting.pop_front()
        {
            if (calls.first()).is_none_or(|first| L::is_same_kind(first, &call)) {
                tickets.push(ticket);
                calls.push(call);
            } else {
                passed_over.push((ticket, call));
            }
        }
        (passed_over.into_iter().rev()).for_each(|entry| self.waiting.push_front(entry));

        let is_slow = L::is_slow(&calls[0]);
        let stage = if is_slow {
            self.slow_waiting -= calls.len();
            self.slow_is_staged = true;
            self.pool.pop()
        } else {
            self.quick_stage.take()
        };
        let gathering = Gathering {
            tickets,
            calls,
            is_slow,
        };
        Turn::Fill(stage.expect("the first call has a stage"), gathering)
    }

    /// Takes back the stage and the calls of a batch that has ended.
    fn disperse(
        &mut self,
        stage: L::Stage,
        gathering: Gathering<L>,
        next: Vec<Next>,
        aftermath: &mut Aftermath<L>,
    ) {
        if gathering.is_slow {
            self.slow_is_staged = false;
            self.pool.push(stage);
        } else {
            self.quick_stage = Some(stage);
        }
        let mut unserved = Vec::new();
        let entries = gathering.tickets.into_iter().zip(gathering.calls);
        for ((ticket, call), next) in entries.zip(next) {
            if next == Next::Return || !self.slots.contains_key(&ticket) {
                self.deliver(ticket, Returned::Call(call), aftermath);
                continue;
            }
            self.slow_waiting += usize::from(gathering.is_slow);
            match next {
                Next::Front => unserved.push((ticket, call)),
                _ => self.waiting.push_back((ticket, call)),
            }
        }
        (unserved.into_iter().rev()).for_each(|entry| self.waiting.push_front(entry));
    }
}

impl<L: Leader> Aftermath<L> {
    fn new() -> Self {
        Self {
            wakers: Vec::new(),
            abandoned: Vec::new(),
        }
    }

    fn run(self) {
        for waker in self.wakers {
            // This thread has work of its own, which another caller's panic must not end.
            _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
        }
    }
}

fn remove<T>(line: &mut VecDeque<(Ticket, T)>, ticket: Ticket) -> Option<T> {
    let place = line.iter().position(|(other, _)| *other == ticket)?;
    line.remove(place).map(|(_, item)| item)
}
