//! Branches and the end of a thread.

use super::Shared;
use super::thread::{Event, State, Thread};
use crate::gpu::isa::{Branch, reg};
use crate::gpu::stop::{Checked, StopKind};

const DELAY_SLOTS: u64 = 3;
const NO_JUMP: u64 = u64::MAX;

/// The taken branches whose delay slots are running. A branch may stand in another's last one.
pub(super) struct Flow {
    /// The count of executed words at which the next one takes effect.
    pub(super) next_change: u64,
    target: u32,
    second: Option<(u64, u32)>,
}

impl Flow {
    pub(super) fn new() -> Self {
        Self {
            next_change: NO_JUMP,
            target: 0,
            second: None,
        }
    }

    fn plan_jump(&mut self, at: u64, target: u32) {
        if self.next_change == NO_JUMP {
            (self.next_change, self.target) = (at, target);
        } else {
            self.second = Some((at, target));
        }
    }

    pub(super) fn take_jump(&mut self) -> u32 {
        let target = self.target;
        (self.next_change, self.target) = self.second.take().unwrap_or((NO_JUMP, 0));
        target
    }
}

impl Thread<'_> {
    /// Returns whether the branch is taken.
    pub(super) fn branch(&mut self, shared: &mut Shared, branch: Branch) -> Checked<bool> {
        if let Some(flag) = branch.condition.flag() {
            self.require_written(shared, flag, u16::MAX)?;
        }
        let passing = self.file.passing(branch.condition);
        if passing == 0 || (branch.all && passing != u16::MAX) {
            self.note(Event::Branch, &[]);
            return Ok(false);
        }
        let link = self.pc.wrapping_add(8 * (DELAY_SLOTS as u32 + 1));
        let mut target = branch
            .offset
            .wrapping_add(if branch.relative { link } else { 0 });
        if let Some(register) = branch.register {
            self.require_written(shared, register, u16::MAX)?;
            let values = &self.file[register];
            let message =
                "the branch register's elements differ, and sources differ on which counts";
            shared
                .judge
                .require(*values == [values[15]; 16], StopKind::Undefined, message)?;
            target = target.wrapping_add(values[15]);
        }
        if !target.is_multiple_of(8) {
            return Err(shared.judge.fatal(
                StopKind::Undefined,
                "the branch target is not aligned to 8 bytes",
            ));
        }
        self.note(Event::Branch, &[target]);
        self.file[reg::IMMEDIATE] = [link; 16];
        self.flow.plan_jump(self.issued + 1 + DELAY_SLOTS, target);
        Ok(true)
    }

    pub(super) fn end(&mut self, shared: &mut Shared) -> Checked {
        self.state = State::Ended;
        self.note(Event::End, &[]);
        let program = self.clock.program;
        let is_transferring = shared.dma.has_pending(program);
        let leftovers = [
            (
                !self.tmus.is_empty(),
                21,
                "the thread ends with TMU requests outstanding",
            ),
            (
                self.vpm.reads_left > 0,
                23,
                "the thread ends with VPM reads set up and not made",
            ),
            (
                shared.locks.mutex_holder == Some(program),
                28,
                "the thread ends holding the mutex",
            ),
            (
                is_transferring,
                28,
                "the thread ends before its DMA was awaited",
            ),
        ];
        for (is_left, number, message) in leftovers {
            shared
                .judge
                .require(!is_left, StopKind::Restriction(number), message)?;
        }
        self.check_pixels_done(shared)?;
        if is_transferring {
            // No interrupt can be ordered after a transfer that nobody awaits.
            self.clock.publish();
            self.last_work = Some(self.clock.now());
        }
        Ok(())
    }
}
