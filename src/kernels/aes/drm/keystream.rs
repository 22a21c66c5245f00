//! CTR: long runs by shaders/drm/aes_ctr.qasm, and the others from counters that the host writes out.

use std::ops::Range;
use std::{iter, ptr};

use zeroize::Zeroizing;

use super::counters::{self, GROUP_BLOCKS};
use super::sheet::{Mode, Sheet, groups, lay_out, place, quads};
use super::{CTR, blocks};
use crate::error::Result;
use crate::kernels::aes::{BLOCK_BYTES, Block, CounterRun, Direction, Io, RoundKeys};
use crate::kernels::engine::{QUAD, Region, Stage};

/// From this length, a run's tables cost the host less than its counters would.
const SHORTEST_WITH_TABLES: usize = 4096;
const QUAD_BLOCKS: usize = QUAD / BLOCK_BYTES;

/// Keystream from consecutive counters, whose last four bytes count.
pub(crate) struct Keystream<'a> {
    pub(crate) keys: &'a RoundKeys,
    pub(crate) counter: Zeroizing<Block>,
    /// A public counter decides the layout, and must not wrap within the run.
    pub(crate) counter_is_secret: bool,
    pub(crate) len: usize,
}

impl Keystream<'_> {
    fn has_tables(&self) -> bool {
        !self.counter_is_secret && self.len >= SHORTEST_WITH_TABLES
    }

    fn count(&self) -> u32 {
        u32::from_be_bytes(self.counter.as_chunks().0[3])
    }

    /// With tables, a quad's counters start at a multiple of four.
    fn lead(&self) -> usize {
        match self.has_tables() {
            true => self.count() as usize % QUAD_BLOCKS * BLOCK_BYTES,
            false => 0,
        }
    }
}

pub(in crate::kernels::aes) fn ctr(stage: &mut Stage, runs: &[CounterRun<'_>]) -> Result<Vec<Io>> {
    let runs = runs.iter().map(|run| Keystream {
        keys: run.keys,
        counter: run.counter.into(),
        counter_is_secret: false,
        len: run.len,
    });
    Ok(keystream(stage, &Vec::from_iter(runs))?.1)
}

/// XORs the input of each run with its keystream. Returns the regions of all runs, and of each.
pub(crate) fn keystream(stage: &mut Stage, runs: &[Keystream<'_>]) -> Result<(Io, Vec<Io>)> {
    let places = place(runs.iter().map(|run| (run.lead(), run.len)), 0);
    let len = quads(&places).end;
    let (input, output) = (stage.alloc_input(len, QUAD)?, stage.alloc_target(len)?);
    let mut sheet = Sheet::new(output, Direction::Encrypt);
    let share_a_draw = |a: &Keystream<'_>, b: &Keystream<'_>| {
        ptr::eq(a.keys, b.keys) && !a.has_tables() && !b.has_tables()
    };
    for (group, places) in groups(runs, &places, share_a_draw) {
        let (first, quads) = (&group[0], quads(places));
        let data = input.slice(quads.clone());
        if first.has_tables() {
            let first_block = first.count() as usize % GROUP_BLOCKS;
            let groups = (first_block + first.len.div_ceil(BLOCK_BYTES)).div_ceil(GROUP_BLOCKS);
            let tables = stage.push_words(&counters::tables(first.keys, &first.counter, groups))?;
            let mode = Mode {
                shader: &CTR,
                inputs: &[data, tables],
                value: (first_block / QUAD_BLOCKS) as u32,
                rounds_done: 2,
                slots: 240,
            };
            sheet.draw(stage, quads, first.keys, mode)?;
        } else {
            let inputs = [write_counters(stage, group, places)?, data];
            let mode = blocks::mode(Direction::Encrypt, &inputs);
            sheet.draw(stage, quads, first.keys, mode)?;
        }
    }
    sheet.render(stage)?;
    let whole = Io { input, output };
    Ok((whole, lay_out(whole, &places)))
}

/// A region for the quads of these runs.
fn write_counters(
    stage: &mut Stage,
    runs: &[Keystream<'_>],
    places: &[Range<usize>],
) -> Result<Region> {
    let Range { start, end } = quads(places);
    let counters = stage.alloc_input(end - start, QUAD)?;
    for (run, place) in iter::zip(runs, places) {
        let own = place.start - start..place.end.next_multiple_of(BLOCK_BYTES) - start;
        stage.produce(counters.slice(own), |offset, piece| {
            for (distance, block) in (offset / BLOCK_BYTES..).zip(piece.as_chunks_mut().0) {
                *block = *run.counter;
                block.as_chunks_mut().0[3] =
                    run.count().wrapping_add(distance as u32).to_be_bytes();
            }
        });
    }
    Ok(counters)
}
