//! Launches shaders/drm/aes/xts.qinc, after a job that gives the tweak of each stretch.

use std::ops::Range;
use std::{iter, ptr};

use zeroize::Zeroizing;

use super::sheet::{Mode, Sheet, groups, lay_out, place, quads};
use super::{XTS_DECRYPT, XTS_ENCRYPT, XTS_TWEAKS};
use crate::error::Result;
use crate::kernels::aes::{BLOCK_BYTES, Direction, Io, XtsRun};
use crate::kernels::engine::{QUAD, Region, Stage};
use crate::kernels::frames::tweaks::{STRETCH_BLOCKS, factor_of, multiply, stretches};

const QUAD_BLOCKS: usize = QUAD / BLOCK_BYTES;
/// In blocks, as in shaders/drm/aes/tweaks.qinc.
const LONGEST_STEP: usize = 25;

pub(in crate::kernels::aes) fn xts(
    stage: &mut Stage,
    direction: Direction,
    runs: &[XtsRun<'_>],
) -> Result<Vec<Io>> {
    // With this lead, no quad lies in two stretches.
    let lead = |run: &XtsRun<'_>| run.first_block % QUAD_BLOCKS * BLOCK_BYTES;
    let places = place(runs.iter().map(|run| (lead(run), run.len)), 0);
    let len = quads(&places).end;
    let (input, output) = (stage.alloc_input(len, QUAD)?, stage.alloc_target(len)?);
    let by_key = || groups(runs, &places, |a, b| ptr::eq(a.data_keys, b.data_keys));
    let tweaks = queue_tweaks(stage, &Vec::from_iter(by_key().map(|(group, _)| group)))?;

    let mut sheet = Sheet::new(output, direction);
    for ((group, places), tweaks) in iter::zip(by_key(), tweaks) {
        let (words, furthest) = describe_quads(group);
        let steps = furthest.div_ceil(LONGEST_STEP).max(1) as u32;
        let mode = Mode {
            shader: match direction {
                Direction::Encrypt => &XTS_ENCRYPT,
                Direction::Decrypt => &XTS_DECRYPT,
            },
            inputs: &[
                input.slice(quads(places)),
                tweaks,
                stage.push_words(&words)?,
            ],
            value: steps - 1,
            rounds_done: 0,
            slots: 370 + 19 * steps,
        };
        sheet.draw(stage, quads(places), group[0].data_keys, mode)?;
    }
    sheet.render(stage)?;
    Ok(lay_out(Io { input, output }, &places))
}

/// The shader's word for each quad, and the furthest that any quad is into its stretch.
fn describe_quads(runs: &[XtsRun<'_>]) -> (Vec<u32>, usize) {
    let (mut words, mut furthest, mut earlier) = (Vec::new(), 0, 0);
    for run in runs {
        let (own, end) = (stretches(run), run.first_block + run.len / BLOCK_BYTES);
        for block in (run.first_block / QUAD_BLOCKS * QUAD_BLOCKS..end).step_by(QUAD_BLOCKS) {
            let (stretch, distance) = (block / STRETCH_BLOCKS, block % STRETCH_BLOCKS);
            words.push((((earlier + stretch - own.start) * BLOCK_BYTES) << 8 | distance) as u32);
            furthest = distance.max(furthest);
        }
        earlier += own.len();
    }
    (words, furthest)
}

/// For each group of runs under one key, where the tweaks of its stretches will be.
fn queue_tweaks(stage: &mut Stage, groups: &[&[XtsRun<'_>]]) -> Result<Vec<Region>> {
    let count = |group: &[XtsRun<'_>]| group.iter().map(|run| stretches(run).len()).sum::<usize>();
    let places = place(
        groups.iter().map(|group| (0, count(group) * BLOCK_BYTES)),
        0,
    );
    let target = stage.alloc_scratch_target(quads(&places).end)?;
    let mut sheet = Sheet::new(target, Direction::Encrypt);
    for (group, &Range { start, end }) in iter::zip(groups, &places) {
        let quads = start..end.next_multiple_of(QUAD);
        let blocks = quads.len() / BLOCK_BYTES;
        let mut sectors = Zeroizing::new(Vec::with_capacity(blocks));
        let (mut powers, mut all_bits) = (Vec::with_capacity(blocks), 1);
        for run in *group {
            let mut power = factor_of(stretches(run).start);
            for _ in stretches(run) {
                sectors.push(run.tweak);
                powers.push(power.to_le_bytes());
                all_bits |= power;
                power = multiply(power, factor_of(1));
            }
        }
        sectors.resize(blocks, Default::default());
        powers.resize(blocks, Default::default());
        let top_word = all_bits.ilog2() / 32;
        let mode = Mode {
            shader: &XTS_TWEAKS,
            inputs: &[
                stage.push_bytes(sectors.as_flattened())?,
                stage.push_bytes(powers.as_flattened())?,
            ],
            value: 4 * top_word,
            rounds_done: 0,
            slots: 280 + 1250 * (top_word + 1),
        };
        sheet.draw(stage, quads, group[0].tweak_keys, mode)?;
    }
    sheet.render(stage)?;
    Ok(places
        .into_iter()
        .map(|place| target.slice(place))
        .collect())
}
