//! How far a mode has got in its data.

use std::ops::Range;

/// Offsets in the data: `done <= taken <= len`.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// Where the output ends.
    pub(super) done: usize,
    /// Where the pieces that have been given to the GPU end.
    pub(super) taken: usize,
    pub(super) len: usize,
}

impl Cursor {
    pub(super) fn new(len: usize) -> Self {
        Self {
            done: 0,
            taken: 0,
            len,
        }
    }

    /// Bytes that have no output yet.
    pub(super) fn left(self) -> usize {
        self.len - self.done
    }

    /// Bytes that are in no piece yet, unless there are none.
    pub(super) fn untaken(self) -> Option<usize> {
        (self.taken < self.len).then(|| self.len - self.taken)
    }

    pub(super) fn take(&mut self, len: usize) -> Range<usize> {
        self.taken += len;
        self.taken - len..self.taken
    }

    /// Marks everything as done, and returns where the rest began.
    pub(super) fn finish(&mut self) -> usize {
        std::mem::replace(&mut self.done, self.len)
    }
}
