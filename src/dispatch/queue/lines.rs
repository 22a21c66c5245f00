//! Waiting calls, in one line for each kind.
//!
//! The lines are served in rotation, so that no amount of one kind holds up another.

use std::collections::VecDeque;

use super::leader::Leader;
use super::tickets::Ticket;

/// Bounds the work of a gathering. Further calls keep their places.
const MOST_GATHERED: usize = 512;

pub(super) type Line<T> = VecDeque<(Ticket, T)>;

/// No line is empty.
pub(super) struct Lines<L: Leader>(VecDeque<Line<L::Call>>);

impl<L: Leader> Lines<L> {
    pub(super) fn new() -> Self {
        Self(VecDeque::new())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push(&mut self, entry: (Ticket, L::Call)) {
        match self.place_of(&entry.1) {
            Some(place) => self.0[place].push_back(entry),
            None => self.0.push_back([entry].into()),
        }
    }

    /// Takes the head of the first line.
    pub(super) fn gather(&mut self) -> (Vec<Ticket>, Vec<L::Call>) {
        let mut line = self.0.pop_front().unwrap_or_default();
        let gathered = line.drain(..line.len().min(MOST_GATHERED)).unzip();
        self.0.extend((!line.is_empty()).then_some(line));
        gathered
    }

    /// Puts calls back at the head of their line, which has just been served and so goes last.
    pub(super) fn put_back(&mut self, entries: Vec<(Ticket, L::Call)>) {
        if let Some((_, call)) = entries.first() {
            let line = self.place_of(call).and_then(|place| self.0.remove(place));
            let mut line = line.unwrap_or_default();
            (entries.into_iter().rev()).for_each(|entry| line.push_front(entry));
            self.0.push_back(line);
        }
    }

    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<L::Call> {
        let call = self.0.iter_mut().find_map(|line| remove(line, ticket));
        self.0.retain(|line| !line.is_empty());
        call
    }

    fn place_of(&self, call: &L::Call) -> Option<usize> {
        (self.0.iter()).position(|line| L::is_same_kind(&line[0].1, call))
    }
}

pub(super) fn remove<T>(line: &mut Line<T>, ticket: Ticket) -> Option<T> {
    let place = line.iter().position(|(other, _)| *other == ticket)?;
    line.remove(place).map(|(_, item)| item)
}
