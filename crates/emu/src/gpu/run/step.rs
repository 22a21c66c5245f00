//! The general path: one word, with all its stalls, checks and side effects.

use super::thread::{Event, State, Thread};
use super::{Shared, Turn};
use crate::gpu::isa::{self, CodeLine, Input, Pipe, Signal, Word};
use crate::gpu::locks::LockOp;
use crate::gpu::report::Cause;
use crate::gpu::stop::{Checked, StopKind};
use crate::gpu::timing::ticks;

impl Thread<'_> {
    /// Executes the next word if it can issue in this turn. Returns whether the turn goes on.
    #[inline(never)]
    pub(super) fn step(
        &mut self,
        shared: &mut Shared,
        line: &CodeLine,
        turn: Turn,
    ) -> Checked<bool> {
        let word = &line.words[self.index_in_line()];
        shared.judge.here = self.location(word.bits);
        self.check_hazards(shared, word)?;
        if !self.await_issue(shared, word, turn) {
            return Ok(false);
        }
        if word.has_io {
            self.read_inputs(shared, word)?;
            self.check_packed_sums(shared, word)?;
        }
        // A branch writes its link only when it is taken.
        let writes = match word.signal {
            Signal::Branch(branch) => self.branch(shared, branch)?,
            _ => true,
        };
        if writes {
            self.write_results(shared, line, word)?;
        }
        if let Signal::LoadTmu(unit) = word.signal {
            self.load_tmu(shared, unit)?;
        }
        self.fresh = word.writes;
        self.lock_passed = false;
        self.retire(shared, line, 1);
        if self.issued == self.windows.end {
            self.end(shared)?;
            return Ok(false);
        }
        Ok(!word.is_shared || shared.locks.next_to_wake().is_none())
    }

    #[inline]
    fn write_results(&mut self, shared: &mut Shared, line: &CodeLine, word: &Word) -> Checked {
        if word.touches & self.file.incomplete != 0 {
            self.track_written(shared, word)?;
        }
        // The conditions of I/O writes see the flags as they were.
        let passing = |pipe: &Pipe| {
            pipe.output()
                .map_or(0, |_| self.file.passing(pipe.condition))
        };
        let passing = [passing(&word.pipes[0]), passing(&word.pipes[1])];
        isa::execute(self.file, line.micros(self.index_in_line(), 1));
        for (index, pipe) in word.pipes.iter().enumerate() {
            if let Some(output) = pipe.output() {
                self.write_output(shared, output, pipe.result, passing[index])?;
            }
        }
        Ok(())
    }

    /// Stalls until the word has all it needs. False if the turn ends first.
    fn await_issue(&mut self, shared: &mut Shared, word: &Word, turn: Turn) -> bool {
        let mut is_shared = word.is_shared;
        if word.has_io {
            self.await_io(shared, word);
            is_shared |= word.reads(Input::Uniform) && self.next_uniform_misses(shared);
        }
        if let Signal::LoadTmu(unit) = word.signal {
            self.await_tmu(shared, unit);
        }
        let until = if is_shared {
            turn.until.min(turn.shared_until)
        } else {
            turn.until
        };
        if let Some(op) = word.lock.filter(|_| !self.lock_passed && self.time < until) {
            if !shared.locks.attempt(&mut self.clock, op) {
                self.state = State::Blocked;
                return false;
            }
            self.pass_lock(shared, op, self.time);
        }
        self.time < until
    }

    /// Completes the operation that blocked this program, which became possible at slot `now`.
    pub(super) fn wake(&mut self, shared: &mut Shared, op: LockOp, now: u64) {
        if shared.locks.attempt(&mut self.clock, op) {
            self.state = State::Running;
            self.pass_lock(shared, op, now);
        }
    }

    fn pass_lock(&mut self, shared: &mut Shared, op: LockOp, now: u64) {
        let (cause, cost) = match op {
            LockOp::AcquireMutex => (Cause::Mutex, shared.bus.costs.mutex_acquire),
            _ => (Cause::Semaphore, shared.bus.costs.semaphore),
        };
        self.lock_passed = true;
        self.wait(shared, cause, ticks(now) + cost);
        self.note(Event::Lock, &[]);
    }

    fn check_packed_sums(&self, shared: &mut Shared, word: &Word) -> Checked {
        let pipe = &word.pipes[0];
        if !pipe.packs_sum() {
            return Ok(());
        }
        let [a, b] = pipe
            .sources
            .map(|source| isa::operand(self.file, word, source));
        let passing = self.file.passing(pipe.condition);
        let overflows = (0..16).any(|i| passing >> i & 1 == 1 && pipe.op.overflows(a[i], b[i]));
        shared.judge.require(
            !overflows,
            StopKind::Undefined,
            "a sum that overflows as a signed number is packed",
        )
    }
}
