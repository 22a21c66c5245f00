//! XTS as work for the dispatch.
//!
//! The second step of ciphertext stealing needs the result of the first. So first steps are
//! computed aside in an earlier batch, and a sector's output is still written all at once.

use std::ops::Range;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::BLOCK_BYTES;
use super::cpu::CpuXts;
use super::sectors::{Layout, Sector};
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::Result;
use crate::kernels::engine::{Path, Region, Stage};
use crate::kernels::runs::{
    BATCH_BYTES, Block128, Direction, XtsLaunchers, XtsRun, ZERO_COPY_GRAIN,
};
use crate::modes::cipher::Schedule;
use crate::modes::cursor::Cursor;

/// The most sectors whose first steps are kept aside.
const MOST_ASIDE: usize = 4096;
/// Bounds the time of their launch, where each lane moves its tweak through a whole sector.
const FURTHEST_ASIDE: usize = 1 << 30;

#[derive_where::derive_where(Clone)]
pub(super) struct XtsWork<S> {
    data_key: Arc<S>,
    tweak_key: Arc<S>,
    direction: Direction,
    layout: Layout,
    cursor: Cursor,
    aside: Aside,
}

/// The first step of stealing for neighbouring sectors.
#[derive(Clone, Default)]
struct Aside {
    /// Their indices.
    sectors: Range<usize>,
    taken: usize,
    /// Those collected so far. It never outgrows its capacity, which would leave a copy behind.
    blocks: Zeroizing<Vec<Block128>>,
}

pub(super) enum Piece {
    FirstStep(Sector),
    /// Ordinary blocks of a sector, and its second step if they end where that begins.
    Blocks(Sector, Range<usize>),
}

/// Where a piece's ordinary blocks come out, and its step of stealing.
type Regions = [Option<Region>; 2];

impl<S: Schedule<Keys: XtsLaunchers>> XtsWork<S> {
    pub(super) fn new(keys: [&Arc<S>; 2], direction: Direction, layout: Layout) -> Self {
        Self {
            data_key: Arc::clone(keys[0]),
            tweak_key: Arc::clone(keys[1]),
            direction,
            layout,
            cursor: Cursor::new(layout.len()),
            aside: Aside::default(),
        }
    }

    /// The runs for a piece's ordinary blocks and its step of stealing.
    fn runs(&self, piece: &Piece) -> [Option<XtsRun<'_, S::Keys>>; 2] {
        let run = |sector: &Sector, first_block, len| XtsRun {
            data_keys: self.data_key.keys(),
            tweak_keys: self.tweak_key.keys(),
            tweak: sector.tweak,
            first_block,
            len,
        };
        let step = |sector: &Sector, step: usize| {
            let block = sector.stealing_blocks(self.direction)[step];
            run(sector, block, BLOCK_BYTES)
        };
        match piece {
            Piece::FirstStep(sector) => [None, Some(step(sector, 0))],
            Piece::Blocks(sector, body) => [
                (!body.is_empty()).then(|| run(sector, sector.block_at(body.start), body.len())),
                (sector.steals() && body.end == sector.body_end()).then(|| step(sector, 1)),
            ],
        }
    }

    fn footprint(&self, piece: &Piece, previous: Option<&Self>) -> usize {
        let mut previous = previous.map(|work| work.data_key.keys());
        let runs = self.runs(piece).into_iter().flatten();
        runs.map(|run| S::Keys::xts_footprint(&run, previous.replace(run.data_keys)))
            .sum()
    }

    /// The result of a sector's first step, once it has been collected.
    fn first_step(&self, sector: &Sector) -> Option<&Block128> {
        let place = sector.index.checked_sub(self.aside.sectors.start)?;
        self.aside.blocks.get(place)
    }

    /// The next first step to compute, given the sector that waits for its own.
    fn take_first_step(&mut self, waiting: &Sector, plan: &mut Plan<'_, Self>) -> Option<Piece> {
        if !self.aside.sectors.contains(&waiting.index) {
            // Pieces that are under way still need the steps that are kept.
            if self.cursor.taken != self.cursor.done {
                return None;
            }
            let reach = waiting.start..self.cursor.len.min(waiting.start + FURTHEST_ASIDE);
            let sectors = self.layout.sectors(reach).take(MOST_ASIDE);
            let count = sectors.take_while(Sector::steals).count();
            self.aside = Aside {
                sectors: waiting.index..waiting.index + count,
                taken: 0,
                blocks: Vec::with_capacity(count).into(),
            };
        }
        let index = self.aside.sectors.clone().nth(self.aside.taken)?;
        let piece = Piece::FirstStep(self.layout.sector(index));
        plan.claim(self.footprint(&piece, plan.previous(self)))?;
        self.aside.taken += 1;
        Some(piece)
    }
}

impl<S: Schedule<Keys: XtsLaunchers>> Work for XtsWork<S> {
    type Piece = Piece;
    type Staged = Vec<Regions>;
    type Output = Regions;

    fn variant(&self) -> Variant {
        Variant::quick(self.data_key.family(), self.direction as u8)
    }

    fn runs_on(&self, path: Path) -> bool {
        S::runs_on(path)
    }

    fn break_even(&self) -> BreakEven {
        self.data_key.break_evens().xts
    }

    fn cost(&self) -> usize {
        self.cursor.left()
    }

    fn processed(&self) -> usize {
        self.cursor.done
    }

    fn allows_zero_copy(&self) -> bool {
        let (first, len) = (self.layout.sector(0), self.cursor.len);
        S::Keys::ZERO_COPY_XTS.is_some()
            && len.is_multiple_of(BLOCK_BYTES)
            && (first.end == len || first.end.is_multiple_of(ZERO_COPY_GRAIN))
    }

    /// Takes a whole sector, or part of one that no batch can hold.
    fn take(&mut self, _: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Piece> {
        self.cursor.untaken()?;
        let start = self.cursor.taken;
        let sector = self.layout.sector_at(start);
        if sector.steals() && self.first_step(&sector).is_none() {
            return self.take_first_step(&sector, plan);
        }
        let previous = plan.previous(self);
        let blocks = |len| Piece::Blocks(sector, start..start + len);
        let whole = sector.body_end() - start;
        let footprint = (whole <= BATCH_BYTES).then(|| self.footprint(&blocks(whole), previous));
        let len = match footprint.filter(|&footprint| footprint <= BATCH_BYTES) {
            Some(footprint) if start == sector.start || whole == 0 => {
                plan.claim(footprint).map(|()| whole)?
            }
            _ => {
                let footprint = |len| self.footprint(&blocks(len), previous);
                plan.claim_part(whole, BLOCK_BYTES, footprint)?
            }
        };
        self.cursor.taken = if len == whole {
            sector.end
        } else {
            start + len
        };
        Some(blocks(len))
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Vec<Regions>> {
        let runs = pieces.iter().flat_map(|taken| taken.work.runs(taken.piece));
        let runs = Vec::from_iter(runs.flatten());
        let Taken { work, data, piece } = pieces[0];
        if let (Some(place), Some(launch), Piece::Blocks(_, bytes)) =
            (data.place(), S::Keys::ZERO_COPY_XTS, piece)
        {
            launch(stage, work.direction, &runs, place.plus(bytes.start))?;
            return Ok(vec![[None; 2]; pieces.len()]);
        }
        let mut ios = S::Keys::xts(stage, work.direction, &runs)?.into_iter();
        let outputs = pieces.iter().map(|&Taken { work, data, piece }| {
            let [body, step] = work.runs(piece).map(|run| run.and_then(|_| ios.next()));
            let input = data.input();
            if let (Some(io), Piece::Blocks(_, bytes)) = (body, piece) {
                stage.write_bytes(io.input, &input[bytes.clone()]);
            }
            match (step, piece) {
                (Some(io), Piece::FirstStep(sector)) => {
                    stage.write_bytes(io.input, &input[sector.last_whole_block()]);
                }
                (Some(io), Piece::Blocks(sector, _)) => {
                    stage.write_bytes(io.input, work.first_step(sector).expect(KEPT));
                    stage.write_bytes(io.input, &input[sector.partial_block()]);
                }
                (None, _) => {}
            }
            [body, step].map(|io| io.map(|io| io.output))
        });
        Ok(outputs.collect())
    }

    fn read(_: &Stage, outputs: Vec<Regions>) -> Vec<Regions> {
        outputs
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        piece: &Piece,
        &mut [body, step]: &mut Regions,
        stage: &Stage,
    ) -> Result<(), Wrong> {
        let Piece::Blocks(sector, bytes) = piece else {
            let place = self.aside.blocks.len();
            self.aside.blocks.push(Block128::default());
            step.inspect(|&step| stage.read_bytes(step, &mut self.aside.blocks[place]));
            return Ok(());
        };
        body.inspect(|&body| stage.read_bytes(body, &mut data.output()[bytes.clone()]));
        self.cursor.done = bytes.end;
        if let Some(step) = step {
            let output = data.output();
            stage.read_bytes(step, &mut output[sector.last_whole_block()]);
            let partial = &mut output[sector.partial_block()];
            partial.copy_from_slice(&self.first_step(sector).expect(KEPT)[..partial.len()]);
            self.cursor.done = sector.end;
        }
        Ok(())
    }

    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        let cpu = CpuXts {
            data_key: &*self.data_key,
            tweak_key: &*self.tweak_key,
            direction: self.direction,
        };
        let start = self.cursor.finish();
        let rest = data.in_place_from(start);
        for sector in self.layout.sectors(start..self.cursor.len) {
            let range = sector.start.saturating_sub(start)..sector.end - start;
            cpu.finish_sector(&sector, &mut rest[range]);
        }
        Ok(())
    }
}

const KEPT: &str = "a first step is kept until its sector is done";
