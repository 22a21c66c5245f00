//! Launches on data that lies in its caller's buffer.
//!
//! The kernels take whole lanes and passes. So they also write before the first run, from the start
//! of its lane, and after the last. What they write before is right, since the same sector lies
//! there, and a later launch overwrites what comes after.

use super::layout::{LANE_BLOCKS, LANE_BYTES, Layout, SHORT_PASS_BYTES};
use super::placement::{Placement, Spacing};
use super::{BLOCK_BYTES, CounterRun, Direction, Io, XtsRun, ctr, xts};
use crate::error::{Result, gpu};
use crate::kernels::engine::{Place, Stage};

/// Runs under one key that follow one another from `place`. Only a lone one may carry out of its
/// counter's last two bytes.
pub(crate) fn ctr_in_place(stage: &mut Stage, runs: &[CounterRun<'_>], place: Place) -> Result<()> {
    let launch = |stage: &mut Stage, layout, runs: &[CounterRun<'_>], place| {
        let extents = runs.iter().map(|run| run.starting_at(0));
        let placement = Placement::new(layout, Spacing::Lane, extents);
        ctr::launch(stage, runs, &placement, regions(&placement, place)?)
    };
    launch(stage, Layout::Wide, runs, place)?;

    // A wide lane gets that carry wrong unless it starts there, so a short pass writes it again.
    let run = &runs[0];
    for block in ((1 << 16) - run.low_counter()..run.len.div_ceil(BLOCK_BYTES)).step_by(1 << 16) {
        if !block.is_multiple_of(LANE_BLOCKS) {
            let lane = block / LANE_BLOCKS;
            let counter = u128::from_be_bytes(run.counter) + (lane * LANE_BLOCKS) as u128;
            let seam = CounterRun {
                keys: run.keys,
                counter: counter.to_be_bytes(),
                len: SHORT_PASS_BYTES,
            };
            launch(stage, Layout::Short, &[seam], place.plus(lane * LANE_BYTES))?;
        }
    }
    Ok(())
}

pub(super) fn xts_in_place(
    stage: &mut Stage,
    direction: Direction,
    runs: &[XtsRun<'_>],
    place: Place,
) -> Result<()> {
    let placement = xts::place(Layout::Wide, runs);
    let whole = regions(&placement, place)?;
    xts::launch(stage, direction, runs, &placement, whole)
}

/// The regions for all passes, given that the runs' data follow one another from `place` on.
fn regions(placement: &Placement<'_>, place: Place) -> Result<Io> {
    let before = placement.ranges().next().map_or(0, |first| first.start);
    let mut neighbours = placement.ranges().zip(placement.ranges().skip(1));
    if place.offset() % LANE_BYTES != before || neighbours.any(|(run, next)| run.end != next.start)
    {
        return Err(gpu::Error::InvalidUse("zero-copy runs must lie as their lanes do").into());
    }
    let [input, output] = place.regions(before, placement.output_bytes());
    Ok(Io { input, output })
}
