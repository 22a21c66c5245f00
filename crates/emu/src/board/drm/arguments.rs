//! Reads what a process passes to an ioctl, and says why a call is refused.

use std::io;

pub(super) enum Refusal {
    /// Linux refuses it too.
    Invalid(String),
    /// Linux may accept it, but the emulator cannot tell what a board would do.
    Unmodelled(String),
    /// The caller did nothing wrong.
    Failed(io::Error),
}

pub(super) type Served<T = ()> = Result<T, Refusal>;

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) fn invalid(what: impl Into<String>) -> Refusal {
    Refusal::Invalid(what.into())
}

pub(super) fn unmodelled(what: impl Into<String>) -> Refusal {
    Refusal::Unmodelled(what.into())
}

/// A rule of Linux's. `breach` names what breaks it.
pub(super) fn require(holds: bool, breach: &str) -> Served {
    holds.then_some(()).ok_or_else(|| invalid(breach))
}

/// A limit of the emulator's.
pub(super) fn assume(holds: bool, breach: &str) -> Served {
    holds.then_some(()).ok_or_else(|| unmodelled(breach))
}

pub(super) fn long(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The parts of a process's memory that a call's pointers may point into.
#[derive(Clone, Copy)]
pub(super) struct UserMemory<'a>(pub(super) &'a [&'a [u8]]);

impl<'a> UserMemory<'a> {
    pub(super) fn bytes(self, pointer: u64, len: u32) -> Served<&'a [u8]> {
        let inside = |part: &&'a [u8]| {
            let offset = pointer.checked_sub(part.as_ptr().addr() as u64)?;
            part.get(usize::try_from(offset).ok()?..)?
                .get(..len as usize)
        };
        let found = self.0.iter().find_map(inside);
        (found.or((len == 0).then_some(&[])))
            .ok_or_else(|| invalid("a pointer to memory that the process does not have"))
    }
}

/// Little-endian fields, which need not be aligned.
pub(super) trait Fields {
    fn half(&self, at: usize) -> u16;
    fn word(&self, at: usize) -> u32;
    fn words(&self) -> Vec<u32>;
}

impl Fields for [u8] {
    fn half(&self, at: usize) -> u16 {
        u16::from_le_bytes([self[at], self[at + 1]])
    }

    fn word(&self, at: usize) -> u32 {
        u32::from(self.half(at + 2)) << 16 | u32::from(self.half(at))
    }

    fn words(&self) -> Vec<u32> {
        (0..self.len() / 4).map(|at| self.word(4 * at)).collect()
    }
}
