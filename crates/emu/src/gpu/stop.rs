//! Why a run ends early.

use std::collections::HashSet;
use std::fmt;

/// The class of a [`Stop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StopKind {
    /// The hardware restriction of this number, as [`vc4_qasm::check()`] lists them, was broken.
    Restriction(u8),
    /// The behaviour is reserved, disputed, unknown, or meant for another kind of program.
    Undefined,
    /// A register, flag, VPM word or memory word was used before anything wrote it.
    Unwritten,
    /// An access outside every allocation, or outside the reserved VPM.
    OutOfBounds,
    /// Two QPUs used the same VPM words, memory or DMA engine with no lock to order them.
    Race,
    /// Every unfinished program waits for the mutex or a semaphore.
    Deadlock,
    /// The run outlasted [`Config::slot_budget`](super::Config#structfield.slot_budget).
    Hang,
    /// The run could not start.
    BadLaunch,
}

/// The instruction word at which a run stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The physical QPU.
    pub qpu: usize,
    /// The program's position in the launch.
    pub program: usize,
    /// The word's bus address.
    pub address: u32,
    /// Its distance from the program's start, in words.
    pub index: i64,
    /// The word itself.
    pub word: u64,
}

/// Something a program did that a board might not do as intended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// The class of the problem.
    pub kind: StopKind,
    /// What happened.
    pub message: String,
    /// Where, if one instruction is to blame.
    pub location: Option<Location>,
}

impl Stop {
    pub(super) fn new(kind: StopKind, message: impl ToString, location: Option<Location>) -> Self {
        Self {
            kind,
            message: message.to_string(),
            location,
        }
    }
}

impl fmt::Display for StopKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Restriction(number) => return write!(f, "restriction H{number}"),
            Self::Undefined => "undefined behaviour",
            Self::Unwritten => "unwritten value",
            Self::OutOfBounds => "out of bounds",
            Self::Race => "race",
            Self::Deadlock => "deadlock",
            Self::Hang => "hang",
            Self::BadLaunch => "bad launch",
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            qpu,
            program,
            address,
            index,
            word,
        } = *self;
        let text = vc4_qasm::disassemble(word);
        write!(
            f,
            "QPU {qpu} (program {program}) at {address:#010x} (word {index}) `{text}`"
        )
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "{}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Stop {}

/// Boxed, so that the usual result fits a register.
pub(super) type Checked<T = ()> = Result<T, Box<Stop>>;

/// Turns findings into stops, or in a lenient run into a list.
pub(super) struct Judge {
    lenient: bool,
    /// The word being executed.
    pub(super) here: Location,
    pub(super) waived: Vec<Stop>,
    seen: HashSet<(StopKind, u32)>,
}

impl Judge {
    pub(super) fn new(lenient: bool) -> Self {
        Self {
            lenient,
            here: Location::default(),
            waived: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// A finding after which no run can go on.
    #[cold]
    pub(super) fn fatal(&self, kind: StopKind, message: impl fmt::Display) -> Box<Stop> {
        Box::new(Stop::new(kind, message, Some(self.here)))
    }

    /// A finding that a lenient run notes, once for each kind and address.
    #[cold]
    pub(super) fn object(&mut self, kind: StopKind, message: impl fmt::Display) -> Checked {
        if !self.lenient {
            return Err(self.fatal(kind, message));
        }
        if self.seen.insert((kind, self.here.address)) {
            self.waived.push(*self.fatal(kind, message));
        }
        Ok(())
    }

    /// Objects unless `holds`.
    #[inline]
    pub(super) fn require(&mut self, holds: bool, kind: StopKind, message: &str) -> Checked {
        if holds {
            Ok(())
        } else {
            self.object(kind, message)
        }
    }
}
