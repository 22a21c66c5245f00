//! A caller's buffer while launches use it, and places in it.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Pair, Region, lock};

/// A request and the stages of its batches each have a clone.
#[derive(Clone)]
pub(crate) struct Guest(Arc<Shared>);

struct Shared {
    pair: Mutex<Box<Pair>>,
    place: Place,
}

impl Guest {
    /// The data is the pair's first `len` bytes.
    pub(crate) fn new(pair: Box<Pair>, len: usize) -> Self {
        let (buffers, offset) = (pair.regions(), 0);
        Self(Arc::new(Shared {
            pair: Mutex::new(pair),
            place: Place {
                buffers,
                offset,
                len,
            },
        }))
    }

    pub(crate) fn place(&self) -> Place {
        self.0.place
    }

    pub(crate) fn into_pair(self) -> Box<Pair> {
        let Shared { pair, .. } = Arc::into_inner(self.0).expect("a wiped stage has no guest");
        pair.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// For one launch. Launches run one at a time, so this never waits.
    pub(super) fn pair(&self) -> MutexGuard<'_, Box<Pair>> {
        lock(&self.0.pair)
    }
}

/// Where some data lies in a [`Pair`].
#[derive(Clone, Copy)]
pub(crate) struct Place {
    buffers: [Region; 2],
    offset: usize,
    len: usize,
}

impl Place {
    pub(crate) fn offset(self) -> usize {
        self.offset
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// Panics if `range` does not lie inside the place.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len, "outside the place");
        Self {
            offset: self.offset + range.start,
            len: range.len(),
            ..self
        }
    }

    /// What is left after so many bytes.
    pub(crate) fn plus(self, bytes: usize) -> Self {
        self.slice(bytes..self.len)
    }

    /// The input and the output: `len` bytes that start `before` this place. They may pass its end.
    pub(crate) fn regions(self, before: usize, len: usize) -> [Region; 2] {
        let start = self.offset - before;
        self.buffers.map(|buffer| buffer.slice(start..start + len))
    }
}
