//! A task as work for the dispatch.

use std::ops::Range;

use zeroize::Zeroizing;

use super::BLOCK_BYTES;
use super::task::{Position, Step, Task};
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::{Error, Result};
use crate::kernels::engine::Stage;
use crate::kernels::gcm::{self, MOST_OVERHEAD, Outcome, Part, Queued};
use crate::kernels::runs::BATCH_BYTES;
use crate::modes::cipher::{Schedule, xor};

impl Task {
    /// A share of the step's pass, as the kernels take it.
    fn part<'a>(&'a self, data: &'a dyn Data, range: &Range<Position>) -> Part<'a> {
        let (pass, Range { start, end }) = (self.pass(), range);
        let (masks, is_last) = (pass.masks_in(range), *end == pass.end);
        let counter = match masks {
            true => self.pre_counter.plus(0),
            false => self.counter_at(start.payload),
        };
        Part {
            keys: &self.key.for_gpu,
            action: pass.action,
            counter: Zeroizing::new(counter.to_block()),
            counter_is_secret: self.pre_counter.is_secret,
            masks,
            lead: pass.lead_in(range),
            header: &self.header(data)[start.header..end.header],
            payload: &data.input()[start.payload..end.payload],
            trailer: pass.trailer.filter(|_| is_last),
            following: if is_last { 0 } else { pass.blocks_from(*end) },
        }
    }

    /// How far from `start` the pass fits into `room` bytes of footprint.
    fn end_of_part(&self, start: Position, room: usize) -> Position {
        let advance = |from: usize, len: usize, room: usize| match len - from {
            rest if rest <= room => len,
            _ => from + room - room % BLOCK_BYTES,
        };
        let (end, room) = (self.pass().end, room.saturating_sub(MOST_OVERHEAD));
        let header = advance(start.header, end.header, room);
        if header < end.header {
            return Position { header, ..start };
        }
        // Secret counters are made by the host, and take as much room as the payload.
        let room = (room - (header - start.header)) / (1 + usize::from(self.pre_counter.is_secret));
        let payload = advance(start.payload, end.payload, room);
        Position { header, payload }
    }
}

impl Work for Task {
    type Piece = Range<Position>;
    type Staged = Queued;
    type Output = Outcome;

    fn variant(&self) -> Variant {
        Variant::quick(self.key.aes.family(), 0)
    }

    #[inline]
    fn break_even(&self) -> BreakEven {
        BreakEven::GCM
    }

    #[inline]
    fn cost(&self) -> usize {
        let bytes = |position: Position| position.header + position.payload;
        match self.step {
            Step::HashNonce => self.pass().end.header - self.done.header + bytes(self.end),
            _ => bytes(self.pass().end) - bytes(self.done),
        }
    }

    #[inline]
    fn wants_launch(&self) -> bool {
        self.is_open()
    }

    #[inline]
    fn processed(&self) -> usize {
        match self.step {
            Step::Finished | Step::Forged => self.end.payload,
            Step::Whole | Step::Decipher => self.done.payload,
            Step::HashNonce | Step::Verify => 0,
        }
    }

    fn take(&mut self, data: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Range<Position>> {
        let start = self.taken?;
        let is_gated = |task: &Self| task.step == Step::Whole && task.verifies();
        if is_gated(self) && self.end_of_part(start, BATCH_BYTES) != self.end {
            self.step = Step::Verify;
        }
        let previous = plan.previous(self).map(|task| &task.key.for_gpu);
        let footprint = |end| self.part(data, &(start..end)).footprint(previous);
        let last = self.pass().end;
        let fits =
            |end| self.end_of_part(start, BATCH_BYTES) == end && footprint(end) <= plan.room();
        let end = match is_gated(self) || fits(last) {
            true => last,
            false => self.end_of_part(start, plan.room()),
        };
        if end == start && end != last {
            return plan.close();
        }
        plan.claim(footprint(end))?;
        self.taken = (end != last).then_some(end);
        if end != last {
            plan.close::<()>();
        }
        Some(start..end)
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Queued> {
        let parts = (pieces.iter()).map(|taken| taken.work.part(taken.data, taken.piece));
        gcm::queue(stage, &Vec::from_iter(parts))
    }

    fn read(stage: &Stage, queued: Queued) -> Vec<Outcome> {
        queued.read(stage)
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        Range { start, end }: &Range<Position>,
        outcome: &mut Outcome,
        stage: &Stage,
    ) -> Result<(), Wrong> {
        let share = outcome.sum.as_ref().ok_or(Wrong(Error::WrongResult))?;
        xor(&mut *self.sum, &**share);
        self.done = *end;
        if *end == self.pass().end {
            self.end_pass();
        }
        if let Some(output) = outcome.output.filter(|_| self.step != Step::Forged) {
            stage.read_bytes(output, &mut data.output()[start.payload..end.payload]);
        }
        Ok(())
    }

    #[cfg(feature = "cpu-fallback")]
    #[inline]
    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        while self.is_open() {
            super::cpu::finish_pass(self, data);
        }
        Ok(())
    }

    #[cfg(not(feature = "cpu-fallback"))]
    fn finish_on_cpu(&mut self, _: &mut dyn Data) -> Result<()> {
        unreachable!("without the feature `cpu-fallback` every device is strict")
    }
}
