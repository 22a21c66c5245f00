//! Who used which bytes last, in VPM rows and memory lines. Races show against these records.

use std::collections::HashMap;

use super::locks::{Clock, Moment};
use super::memory::LINE_BYTES;
use super::stop::{Checked, Judge, StopKind};

/// One bit for each byte of a VPM row or a memory line.
pub(super) type Bytes = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Access {
    pub(super) fn conflicts_with(self, other: Self) -> bool {
        self == Self::Write || other == Self::Write
    }
}

struct Use {
    moment: Moment,
    access: Access,
    bytes: Bytes,
    /// A QPU's VPM write that may still be in its write buffer.
    buffered: bool,
}

/// The last write of each of 64 bytes, and the reads since.
#[derive(Default)]
pub(super) struct History(Vec<Use>);

impl History {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// The program with which an access races, and why.
    pub(super) fn race(
        &self,
        bytes: Bytes,
        access: Access,
        clock: &Clock,
    ) -> Option<(usize, &'static str)> {
        let mut conflicts = self
            .0
            .iter()
            .filter(|other| other.bytes & bytes != 0 && access.conflicts_with(other.access));
        conflicts.find_map(|other| {
            let (program, is_ordered) = (other.moment.program, clock.is_after(other.moment));
            let problem = match other.access {
                Access::Read if !is_ordered => "no lock orders its read before this write",
                Access::Write if !is_ordered => "no lock orders its write before this use",
                Access::Write
                    if other.buffered && program != clock.program && access == Access::Read =>
                {
                    "it made no VPM read to flush its write before signalling"
                }
                _ => return None,
            };
            Some((program, problem))
        })
    }

    pub(super) fn record(&mut self, bytes: Bytes, access: Access, clock: &Clock, buffered: bool) {
        self.0.retain_mut(|old| {
            if access == Access::Write || (old.access == Access::Read && clock.is_after(old.moment))
            {
                old.bytes &= !bytes;
            }
            old.bytes != 0
        });
        let moment = clock.now();
        match self
            .0
            .iter_mut()
            .find(|old| (old.moment, old.access, old.buffered) == (moment, access, buffered))
        {
            Some(same) => same.bytes |= bytes,
            None => self.0.push(Use {
                moment,
                access,
                bytes,
                buffered,
            }),
        }
    }

    /// Lands a program's buffered writes, which count from now.
    pub(super) fn flush(&mut self, clock: &Clock) {
        for write in self
            .0
            .iter_mut()
            .filter(|write| write.buffered && write.moment.program == clock.program)
        {
            (write.buffered, write.moment) = (false, clock.now());
        }
    }
}

/// The TMU reads and DMA transfers of one run, by memory line.
///
/// Time alone orders nothing here: a host can be interrupted between starting two programs.
#[derive(Default)]
pub(super) struct MemoryHistory(HashMap<u32, History>);

impl MemoryHistory {
    /// The address of each line that was used, and whether it was written.
    pub(super) fn lines(&self) -> impl Iterator<Item = (u32, bool)> {
        self.0.iter().map(|(line, History(uses))| {
            (
                line * LINE_BYTES,
                uses.iter().any(|one| one.access == Access::Write),
            )
        })
    }

    /// Records that a tile store wrote a line, which it does while no program runs.
    pub(super) fn note_store(&mut self, address: u32) {
        let history = self.0.entry(address / LINE_BYTES).or_default();
        history.record(Bytes::MAX, Access::Write, &Clock::new(0), false);
    }

    /// Checks and records an access to the line around `address`.
    pub(super) fn claim(
        &mut self,
        address: u32,
        bytes: Bytes,
        access: Access,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        let history = self.0.entry(address / LINE_BYTES).or_default();
        if let Some((program, problem)) = history.race(bytes, access, clock) {
            judge.object(
                StopKind::Race,
                format_args!("program {program} used the memory at {address:#010x}, and {problem}"),
            )?;
        }
        history.record(bytes, access, clock, false);
        Ok(())
    }
}
