//! CTR as work for the dispatch.

use std::ops::Range;
use std::sync::Arc;

use super::position::Position;
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::Result;
use crate::kernels::engine::{Path, Region, Stage};
use crate::kernels::runs::{BATCH_BYTES, CounterRun, Launchers, ZERO_COPY_GRAIN};
use crate::modes::cipher::Schedule;
use crate::modes::cursor::Cursor;
use crate::modes::keystream::xor_on_cpu;

/// XORs data with the keystream from a position on, of which enough remains.
#[derive_where::derive_where(Clone)]
pub(crate) struct CtrWork<S> {
    schedule: Arc<S>,
    start: Position<S>,
    cursor: Cursor,
}

impl<S: Schedule> CtrWork<S> {
    pub(super) fn new(schedule: &Arc<S>, start: Position<S>, len: usize) -> Self {
        Self {
            schedule: Arc::clone(schedule),
            start,
            cursor: Cursor::new(len),
        }
    }

    /// The run for `len` bytes at `position`. It starts on a block, which those bytes may not.
    fn run(&self, position: Position<S>, len: usize) -> CounterRun<'_, S::Keys> {
        CounterRun {
            keys: self.schedule.keys(),
            counter: position.counter().to_block(),
            len,
        }
    }
}

impl<S: Schedule> Work for CtrWork<S> {
    type Piece = Range<usize>;
    type Staged = Vec<Self::Output>;
    /// `None` if the output is in its place already.
    type Output = Option<Region>;

    /// The GPU is quickest at this mode, so copying is the largest share of its time.
    const BATCHES: usize = 5;
    /// Each short stream has its own key, which slows the GPU.
    const SHRINKS_BATCHES: bool = true;

    fn variant(&self) -> Variant {
        Variant::quick(self.schedule.family(), 0)
    }

    fn runs_on(&self, path: Path) -> bool {
        S::runs_on(path)
    }

    fn break_even(&self) -> BreakEven {
        self.schedule.break_evens().ctr
    }

    fn cost(&self) -> usize {
        self.cursor.left()
    }

    fn is_all_taken(&self) -> bool {
        self.cursor.untaken().is_none()
    }

    fn processed(&self) -> usize {
        self.cursor.done
    }

    /// A batch must then hold one run, which starts on a block.
    fn allows_zero_copy(&self) -> bool {
        let blocks = self.cursor.len.div_ceil(S::BLOCK_BYTES) as u64;
        S::Keys::ZERO_COPY_CTR.is_some()
            && self.start.byte() == 0
            && blocks <= self.start.counter().blocks_before_wrap()
    }

    #[inline]
    fn take(&mut self, data: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Range<usize>> {
        let untaken = self.cursor.untaken()?;
        let position = self.start.plus(self.cursor.taken);
        // The kernel counts in 32 bits, so a carry beyond them starts a new run.
        let before_wrap = position.counter().blocks_before_wrap() * S::BLOCK_BYTES as u64;
        let longest = before_wrap.min(2 * BATCH_BYTES as u64) as usize;
        let previous = plan.previous(self).map(|work| work.schedule.keys());
        let footprint = |len| S::Keys::ctr_footprint(&self.run(position, len), previous);
        let len = longest.min(position.byte() + untaken);
        let unit = data.place().map_or(S::BLOCK_BYTES, |_| ZERO_COPY_GRAIN);
        let len = plan.claim_part(len, unit, footprint)?;
        Some(self.cursor.take(len - position.byte()))
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Self::Staged> {
        let runs = pieces.iter().map(|Taken { work, piece, .. }| {
            let position = work.start.plus(piece.start);
            work.run(position, position.byte() + piece.len())
        });
        let runs = Vec::from_iter(runs);
        if let (Some(place), Some(launch)) = (pieces[0].data.place(), S::Keys::ZERO_COPY_CTR) {
            launch(stage, &runs, place.plus(pieces[0].piece.start))?;
            return Ok(vec![None]);
        }
        let ios = S::Keys::ctr(stage, &runs)?;
        let outputs = ios.into_iter().zip(pieces).map(|(io, taken)| {
            let input = &taken.data.input()[taken.piece.clone()];
            let payload = io.input.len() - input.len()..io.input.len();
            if payload.start > 0 {
                stage.zero(io.input.slice(0..payload.start));
            }
            stage.write_bytes(io.input.slice(payload.clone()), input);
            Some(io.output.slice(payload))
        });
        Ok(outputs.collect())
    }

    fn read(_: &Stage, outputs: Self::Staged) -> Self::Staged {
        outputs
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        piece: &Range<usize>,
        output: &mut Option<Region>,
        stage: &Stage,
    ) -> Result<(), Wrong> {
        output.inspect(|&output| stage.read_bytes(output, &mut data.output()[piece.clone()]));
        self.cursor.done = piece.end;
        Ok(())
    }

    #[inline(always)]
    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        let done = self.cursor.finish();
        let (position, rest) = (self.start.plus(done), data.in_place_from(done));
        xor_on_cpu(&*self.schedule, position.counter(), position.byte(), rest);
        Ok(())
    }
}
