//! What the queue's lock guards, and the choice of the next turn.
//!
//! A *quick* turn runs one batch of calls from start to end. A *long* turn runs part of a slow
//! batch or of a borrowed stage. The two alternate, so a quick call waits for one long turn at
//! most, and for one more with each kind of quick call that is ahead of it.

use std::collections::VecDeque;

use super::leader::{Leader, Next};
use super::lines::{Line, Lines};
use super::tickets::{Returned, Ticket, Tickets};

/// A filled stage with launches left.
pub(super) struct Staged<L: Leader> {
    pub(super) stage: L::Stage,
    pub(super) owner: Owner<L>,
}

pub(super) enum Owner<L: Leader> {
    Borrower(Ticket),
    Calls(Gathering<L>, L::Batch),
}

/// Calls of one kind that a leader has taken from their line.
pub(super) struct Gathering<L: Leader> {
    tickets: Vec<Ticket>,
    pub(super) calls: Vec<L::Call>,
    pub(super) is_slow: bool,
}

pub(super) enum Turn<L: Leader> {
    Fill(L::Stage, Gathering<L>),
    Continue(Staged<L>),
}

pub(super) struct State<L: Leader> {
    pub(super) tickets: Tickets<L>,
    pub(super) quick: Lines<L>,
    pub(super) slow: Lines<L>,
    pub(super) staged: VecDeque<Staged<L>>,
    pub(super) for_cpu: Line<L::Call>,
    /// Serves quick turns, and so is free at the start of each.
    pub(super) quick_stage: Option<L::Stage>,
    /// Serves borrowers, and one slow batch at a time, which goes before them.
    pub(super) pool: Vec<L::Stage>,
    pub(super) pool_size: usize,
    /// Threads that wait for a stage, in order.
    pub(super) borrowers: VecDeque<Ticket>,
    slow_is_staged: bool,
    pub(super) has_leader: bool,
    /// Whether this turn's first launch has started.
    pub(super) has_started: bool,
    last_turn_was_quick: bool,
    last_long_turn_filled: bool,
    pub(super) worker_last_used_cpu: bool,
    pub(super) is_closed: bool,
}

impl<L: Leader> State<L> {
    pub(super) fn new() -> Self {
        Self {
            tickets: Tickets::new(),
            quick: Lines::new(),
            slow: Lines::new(),
            staged: VecDeque::new(),
            for_cpu: Line::new(),
            quick_stage: None,
            pool: Vec::new(),
            pool_size: 0,
            borrowers: VecDeque::new(),
            slow_is_staged: false,
            has_leader: false,
            has_started: false,
            last_turn_was_quick: false,
            last_long_turn_filled: false,
            worker_last_used_cpu: false,
            is_closed: false,
        }
    }

    pub(super) fn lines_for(&mut self, call: &L::Call) -> &mut Lines<L> {
        match L::is_slow(call) {
            true => &mut self.slow,
            false => &mut self.quick,
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.has_leader && !self.has_turn() && self.pool.len() == self.pool_size
    }

    pub(super) fn slow_needs_stage(&self) -> bool {
        !self.slow.is_empty() && !self.slow_is_staged
    }

    pub(super) fn has_turn(&self) -> bool {
        !self.quick.is_empty() || self.has_long_turn()
    }

    fn has_long_turn(&self) -> bool {
        !self.staged.is_empty() || self.can_fill_slow()
    }

    fn can_fill_slow(&self) -> bool {
        self.slow_needs_stage() && !self.pool.is_empty()
    }

    /// Makes this thread the leader, if there is none and there is something to do.
    pub(super) fn begin_turn(&mut self) -> Option<Turn<L>> {
        if self.has_leader || !self.has_turn() {
            return None;
        }
        self.has_leader = true;
        let is_long = self.quick.is_empty() || (self.last_turn_was_quick && self.has_long_turn());
        self.last_turn_was_quick = !is_long;
        if !is_long {
            return Some(self.gather(false));
        }
        // Slow batches may turn out short, and must not keep a borrowed stage waiting then.
        let fills = self.can_fill_slow() && (self.staged.is_empty() || !self.last_long_turn_filled);
        self.last_long_turn_filled = fills;
        match fills {
            true => Some(self.gather(true)),
            false => self.staged.pop_front().map(Turn::Continue),
        }
    }

    fn gather(&mut self, is_slow: bool) -> Turn<L> {
        self.slow_is_staged |= is_slow;
        let (stage, (tickets, calls)) = match is_slow {
            true => (self.pool.pop(), self.slow.gather()),
            false => (self.quick_stage.take(), self.quick.gather()),
        };
        let gathering = Gathering {
            tickets,
            calls,
            is_slow,
        };
        Turn::Fill(stage.expect("the calls have a stage"), gathering)
    }

    /// Takes back the stage and the calls of a batch that has ended, but for those abandoned.
    #[must_use]
    pub(super) fn disperse(
        &mut self,
        stage: L::Stage,
        gathering: Gathering<L>,
        next: Vec<Next>,
    ) -> Vec<Returned<L>> {
        let lines = if gathering.is_slow {
            self.slow_is_staged = false;
            self.pool.push(stage);
            &mut self.slow
        } else {
            self.quick_stage = Some(stage);
            &mut self.quick
        };
        let (mut unserved, mut abandoned) = (Vec::new(), Vec::new());
        let entries = gathering.tickets.into_iter().zip(gathering.calls);
        for ((ticket, call), next) in entries.zip(next) {
            match next {
                Next::Front if !self.tickets.is_abandoned(ticket) => unserved.push((ticket, call)),
                Next::Back if !self.tickets.is_abandoned(ticket) => lines.push((ticket, call)),
                _ => abandoned.extend(self.tickets.deliver(ticket, Returned::Call(call))),
            }
        }
        lines.put_back(unserved);
        abandoned
    }
}
