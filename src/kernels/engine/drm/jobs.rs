//! Cuts draws into jobs that are short enough for a desktop to stay smooth.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use super::Draw;
use crate::error::Result;
use crate::kernels::engine::stage::{Launch, Load};
use crate::kernels::engine::{Kernel, QPUS, QUAD, Region, Stage, TILE};
use crate::v3d::Error;
use crate::v3d::drm::rectangles;

/// What an invocation writes.
pub(crate) const INVOCATION: usize = 4 * QUAD;
/// Storing a tile, while the QPUs wait.
const STORE_SLOTS: u64 = 1000;
/// Binning one rectangle of a draw.
const RECTANGLE_SLOTS: u64 = 125;

/// One job, but for its proof.
pub(in crate::kernels::engine) struct Drawing {
    pub(in crate::kernels::engine) kernels: Vec<&'static Kernel>,
    /// From the target's start to the end of its room.
    pub(super) frame: Region,
    /// The proof goes into the tile after these.
    pub(super) tiles: Range<usize>,
    all_draws: Arc<Vec<Draw>>,
    draws: Range<usize>,
}

impl Drawing {
    /// Each draw, with the bytes of the frame that it covers in this job.
    pub(super) fn draws(&self) -> impl Iterator<Item = (&Draw, Range<usize>)> {
        let draws = self.all_draws[self.draws.clone()].iter();
        draws.map(|draw| (draw, within(draw, self.frame, &self.tiles)))
    }

    /// All that the job overwrites.
    pub(super) fn stored(&self) -> Region {
        (self.frame).slice(self.tiles.start * TILE..(self.tiles.end + 1) * TILE)
    }
}

fn within(draw: &Draw, frame: Region, tiles: &Range<usize>) -> Range<usize> {
    let start = draw.output.offset - frame.offset;
    start.max(tiles.start * TILE)..(start + draw.output.len()).min(tiles.end * TILE)
}

/// A tile that something is drawn into.
struct Tile {
    number: usize,
    draws: Range<usize>,
    slots: u64,
}

impl Stage {
    /// The most for one job: 4.5 ms at 250 MHz, and so under 5 ms with its submission.
    const JOB_SLOTS: u64 = 282_000;
    /// The most for the invocations of one tile, if each is a draw of its own.
    pub(crate) const TILE_SLOTS: u64 = Self::JOB_SLOTS - 2 * STORE_SLOTS - 64 * RECTANGLE_SLOTS;

    /// Queues draws into a target, or into a part of one that starts at a tile. They ascend, and do
    /// not overlap. A shader's coordinates count from the start of `target`.
    ///
    /// What no draw covers becomes garbage, from the first tile drawn to one past the last. Later
    /// renders may look the output up, but this one must not.
    pub(crate) fn render(
        &mut self,
        target: Region,
        draws: impl IntoIterator<Item = Draw>,
    ) -> Result<()> {
        let frame = self.targets.frame_of(target)?;
        let draws = draws.into_iter().filter(|draw| draw.output.len() > 0);
        let draws = Arc::new(Vec::from_iter(draws));
        check_order(target, &draws)?;
        let tiles = tiles(frame, &draws);
        let mut rest = &tiles[..];
        while let Some(first) = rest.first() {
            // Empty tiles are stored too, and so is the proof's.
            let costs = rest.iter().scan(0, |drawn, tile| {
                *drawn += tile.slots;
                Some(*drawn + (tile.number - first.number + 2) as u64 * STORE_SLOTS)
            });
            let fitting = costs.take_while(|&slots| slots <= Self::JOB_SLOTS);
            let (last, expected_slots) = (fitting.enumerate().last()).ok_or(Error::InvalidUse(
                "one tile would take longer than a job may",
            ))?;
            let own = first.draws.start..rest[last].draws.end;
            let mut kernels = Vec::from_iter(draws[own.clone()].iter().map(|d| &d.shader.kernel));
            kernels.dedup_by(|a, b| ptr::eq(*a, *b));
            let load = Load::Drawing(Drawing {
                kernels,
                frame,
                tiles: first.number..rest[last].number + 1,
                all_draws: Arc::clone(&draws),
                draws: own,
            });
            self.queue(Launch {
                load,
                expected_slots,
            });
            rest = &rest[last + 1..];
        }
        Ok(())
    }
}

fn check_order(target: Region, draws: &[Draw]) -> Result<()> {
    let mut free = target.offset;
    for &Draw { output, .. } in draws {
        let end = output.offset + output.len();
        if !target.contains(output) || output.offset < free || (output.offset | end) % QUAD != 0 {
            return Err(
                Error::InvalidUse("draws are whole quads of their target, in order").into(),
            );
        }
        free = end;
    }
    Ok(())
}

/// A tile's invocations run in waves of one for each QPU, and it ends with the last.
fn tiles(frame: Region, draws: &[Draw]) -> Vec<Tile> {
    let mut tiles = Vec::new();
    let (mut first, mut number) = (0, 0);
    while let Some(draw) = draws.get(first) {
        number = number.max((draw.output.offset - frame.offset) / TILE);
        let (mut total, mut longest, mut binning, mut end) = (0, 1, 0, first);
        for draw in &draws[first..] {
            let bytes = within(draw, frame, &(number..number + 1));
            if bytes.is_empty() {
                break;
            }
            for rectangle in rectangles(bytes) {
                total += rectangle.len().div_ceil(INVOCATION) as u64 * u64::from(draw.slots);
                binning += RECTANGLE_SLOTS;
            }
            longest = longest.max(u64::from(draw.slots));
            end += 1;
        }
        tiles.push(Tile {
            number,
            draws: first..end,
            slots: total.div_ceil(QPUS as u64 * longest) * longest + binning,
        });
        number += 1;
        let goes_on = !within(&draws[end - 1], frame, &(number..number + 1)).is_empty();
        first = end - usize::from(goes_on);
    }
    tiles
}
