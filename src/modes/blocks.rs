//! Independent blocks: the work of a block cipher itself.

use std::ops::Range;
use std::sync::Arc;

use super::cipher::Schedule;
use super::cursor::Cursor;
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::Result;
use crate::kernels::engine::{Path, Region, Stage};
use crate::kernels::runs::{BlockRun, Direction, Launchers};

#[derive_where::derive_where(Clone)]
pub(crate) struct BlockWork<S> {
    schedule: Arc<S>,
    direction: Direction,
    cursor: Cursor,
}

impl<S> BlockWork<S> {
    /// `len` bytes are whole blocks.
    pub(crate) fn new(schedule: &Arc<S>, direction: Direction, len: usize) -> Self {
        Self {
            schedule: Arc::clone(schedule),
            direction,
            cursor: Cursor::new(len),
        }
    }
}

impl<S: Schedule> Work for BlockWork<S> {
    type Piece = Range<usize>;
    type Staged = Vec<Region>;
    type Output = Region;

    fn variant(&self) -> Variant {
        Variant::quick(self.schedule.family(), self.direction as u8)
    }

    fn runs_on(&self, path: Path) -> bool {
        S::runs_on(path)
    }

    fn break_even(&self) -> BreakEven {
        self.schedule.break_evens().blocks
    }

    fn cost(&self) -> usize {
        self.cursor.left()
    }

    fn processed(&self) -> usize {
        self.cursor.done
    }

    fn take(&mut self, _: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Range<usize>> {
        let previous = plan.previous(self).map(|work| work.schedule.keys());
        let footprint = |len| self.schedule.keys().blocks_footprint(len, previous);
        let len = plan.claim_part(self.cursor.untaken()?, S::BLOCK_BYTES, footprint)?;
        Some(self.cursor.take(len))
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Vec<Region>> {
        let runs = pieces.iter().map(|taken| BlockRun {
            keys: taken.work.schedule.keys(),
            len: taken.piece.len(),
        });
        let ios = S::Keys::ecb(stage, pieces[0].work.direction, &Vec::from_iter(runs))?;
        let outputs = ios.into_iter().zip(pieces).map(|(io, taken)| {
            stage.write_bytes(io.input, &taken.data.input()[taken.piece.clone()]);
            io.output
        });
        Ok(outputs.collect())
    }

    fn read(_: &Stage, outputs: Vec<Region>) -> Vec<Region> {
        outputs
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        piece: &Range<usize>,
        output: &mut Region,
        stage: &Stage,
    ) -> Result<(), Wrong> {
        stage.read_bytes(*output, &mut data.output()[piece.clone()]);
        self.cursor.done = piece.end;
        Ok(())
    }

    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        let rest = data.in_place_from(self.cursor.finish());
        self.schedule.apply_on_cpu(self.direction, rest);
        Ok(())
    }
}
