//! Where results wait for their callers.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::task::Waker;

use super::leader::Leader;

/// Names a call or a borrowed stage while the queue has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

/// What a ticket is exchanged for.
pub(crate) enum Returned<L: Leader> {
    Call(L::Call),
    Stage(L::Stage, Result<(), L::Fault>),
}

pub(super) enum Slot<L: Leader> {
    Open(Option<Waker>),
    Ready(Returned<L>),
}

/// Nothing here drops a waker or a result, since the queue's lock is held.
pub(super) struct Tickets<L: Leader> {
    issued: u64,
    /// A ticket without a slot has been abandoned.
    slots: BTreeMap<Ticket, Slot<L>>,
    /// The wakers of tickets that have become ready.
    pub(super) to_wake: VecDeque<Waker>,
}

impl<L: Leader> Tickets<L> {
    pub(super) fn new() -> Self {
        Self {
            issued: 0,
            slots: BTreeMap::new(),
            to_wake: VecDeque::new(),
        }
    }

    /// A ticket that only holds a place.
    pub(super) fn issue(&mut self) -> Ticket {
        self.issued += 1;
        Ticket(self.issued)
    }

    /// A ticket that something will be delivered to.
    pub(super) fn open(&mut self) -> Ticket {
        let ticket = self.issue();
        self.slots.insert(ticket, Slot::Open(None));
        ticket
    }

    pub(super) fn cancel(&mut self, ticket: Ticket) -> Option<Slot<L>> {
        self.slots.remove(&ticket)
    }

    pub(super) fn is_abandoned(&self, ticket: Ticket) -> bool {
        !self.slots.contains_key(&ticket)
    }

    pub(super) fn is_ready(&self, ticket: Ticket) -> bool {
        matches!(self.slots.get(&ticket), Some(Slot::Ready(_)))
    }

    pub(super) fn swap_waker(&mut self, ticket: Ticket, waker: &mut Option<Waker>) {
        if let Some(Slot::Open(kept)) = self.slots.get_mut(&ticket) {
            mem::swap(kept, waker);
        }
    }

    pub(super) fn take_ready(&mut self, ticket: Ticket) -> Option<Returned<L>> {
        match self.is_ready(ticket).then(|| self.cancel(ticket))? {
            Some(Slot::Ready(returned)) => Some(returned),
            _ => None,
        }
    }

    /// Hands back what an abandoned ticket would have got.
    #[must_use]
    pub(super) fn deliver(&mut self, ticket: Ticket, returned: Returned<L>) -> Option<Returned<L>> {
        let Some(slot) = self.slots.get_mut(&ticket) else {
            return Some(returned);
        };
        if let Slot::Open(waker) = mem::replace(slot, Slot::Ready(returned)) {
            self.to_wake.extend(waker);
        }
        None
    }
}
