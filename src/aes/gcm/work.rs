//! A task as work for the dispatch.

use std::ops::Range;
use std::ptr;

use zeroize::Zeroizing;

use super::task::{Position, Step, Task};
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::{Error, Result};
use crate::kernels::engine::{Path, Stage};
use crate::kernels::gcm::{self, MOST_OVERHEAD, Outcome, Part, Payload, Queued};
use crate::kernels::runs::{BATCH_BYTES, ZERO_COPY_GRAIN};
use crate::modes::cipher::{Schedule, xor};

/// What a task reads.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub(super) header: &'a [u8],
    pub(super) payload: Payload<'a>,
}

impl<'a> Input<'a> {
    pub(super) fn of(data: &'a dyn Data) -> Self {
        Self {
            header: data.header(),
            payload: (data.place()).map_or_else(|| Payload::Bytes(data.input()), Payload::Placed),
        }
    }
}

impl Task {
    /// A share of the step's pass, as the kernels take it.
    pub(super) fn part<'a>(&'a self, input: Input<'a>, range: &Range<Position>) -> Part<'a> {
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
            header: &self.header(input.header)[start.header..end.header],
            payload: input.payload.slice(start.payload..end.payload),
            trailer: pass.trailer.filter(|_| is_last),
            following: if is_last { 0 } else { pass.blocks_from(*end) },
        }
    }

    /// How far from `start` the pass fits into `room` bytes of footprint.
    fn end_of_part(&self, start: Position, room: usize) -> Position {
        let advance = |from: usize, len: usize, room: usize| match len - from {
            rest if rest <= room => len,
            _ => from + room - room % ZERO_COPY_GRAIN,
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

    /// Takes as much of the step's pass as fits, or else all of it or nothing.
    pub(super) fn take_part<W: Work>(
        &mut self,
        input: Input<'_>,
        plan: &mut Plan<'_, W>,
        changes_key: bool,
        may_cut: bool,
    ) -> Option<Range<Position>> {
        let start = self.taken?;
        // Output in a caller's buffer stays unseen until the whole call has ended.
        let is_gated =
            |task: &Self| task.step == Step::Whole && task.verifies() && input.payload.is_copied();
        if is_gated(self) && self.end_of_part(start, BATCH_BYTES) != self.end {
            self.step = Step::Verify;
        }
        let footprint = |end| self.part(input, &(start..end)).footprint(changes_key);
        let last = self.pass().end;
        let fits =
            |end| self.end_of_part(start, BATCH_BYTES) == end && footprint(end) <= plan.room();
        let end = match !may_cut || is_gated(self) || fits(last) {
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
}

impl Work for Task {
    type Piece = Range<Position>;
    type Staged = Queued;
    type Output = Outcome;

    fn variant(&self) -> Variant {
        Variant::quick(self.key.aes.family(), 0)
    }

    fn runs_on(&self, _: Path) -> bool {
        true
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

    /// Other nonces give secret counters, which the host writes out.
    fn allows_zero_copy(&self) -> bool {
        self.step == Step::Whole && self.is_tag && !self.pre_counter.is_secret
    }

    fn left_as_input(&self) -> Vec<Range<usize>> {
        Vec::from_iter((self.step == Step::Forged).then_some(0..self.end.payload))
    }

    fn take(&mut self, data: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Range<Position>> {
        let previous = plan
            .previous(self)
            .map(|task| ptr::eq(&*task.key, &*self.key));
        self.take_part(Input::of(data), plan, previous == Some(false), true)
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Queued> {
        let parts =
            (pieces.iter()).map(|taken| taken.work.part(Input::of(taken.data), taken.piece));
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
