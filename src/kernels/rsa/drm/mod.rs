//! Runs chains on the DRM path, where an invocation gives one number and cannot read another's.
//!
//! So a chain's plan becomes up to three kinds of render: one for entry 1 of its table, one for all
//! entries side by side, and one for each slice of the rest.
//!
//! Moduli above 1566 bits do not fit an invocation's output and are computed twice, or from 3119
//! bits three times. That slows down public operations from 2048 bits, and private ones at 4096.

mod strand;

use std::iter;

use self::strand::{Strand, costs, number_bytes};
use super::Power;
use super::chain::Chain;
use super::plan::{Plan, Step, Variable};
use super::shape::{Costs, Shape};
use crate::error::Result;
use crate::kernels::engine::{Draw, INVOCATION, QPUS, Region, Stage, TILE, Waves};

/// Each entry is computed on its own, so a wider window would cost more than it saves.
const WINDOW_BITS: u32 = 4;

pub(super) fn plan(shape: &Shape, power: &Power) -> Plan {
    Plan::with_windows(costs(shape, power.bits()), power, window_bits)
}

/// Tables fill their tiles, so a job must have time for a whole tile of the costliest entry.
fn window_bits(costs: Costs, power: &Power) -> u32 {
    let waves = (TILE / INVOCATION).div_ceil(QPUS) as u64;
    let fits = |&bits: &u32| {
        let slots = 2 * u64::from(bits - 1) * (costs.multiply + costs.fetch(1));
        waves * (slots + strand::fixed_slots(costs)) <= Stage::TILE_SLOTS
    };
    let widest = WINDOW_BITS.min(power.exponent_bits());
    (1..=widest).rev().find(fits).unwrap_or(1)
}

/// A chain, and where the numbers are that renders have made for it so far.
struct Progress<'a> {
    chain: &'a Chain<'a>,
    first_entry: Option<Region>,
    table: Option<Region>,
    value: Option<Region>,
}

/// Queues the renders for chains of one wide shape, and returns where each one's result will be.
pub(super) fn queue(stage: &mut Stage, chains: &[Chain<'_>]) -> Result<Vec<Region>> {
    let start = |chain| Progress {
        chain,
        first_entry: None,
        table: None,
        value: None,
    };
    let mut all = Vec::from_iter(chains.iter().map(start));
    queue_first_entries(stage, &mut all)?;
    queue_tables(stage, &mut all)?;
    queue_slices(stage, &mut all)?;
    Ok(all.iter().filter_map(|progress| progress.value).collect())
}

fn queue_first_entries(stage: &mut Stage, all: &mut [Progress<'_>]) -> Result<()> {
    let has_entry = |progress: &&mut Progress<'_>| progress.chain.plan.phases.len() > 1;
    let mut all = Vec::from_iter(all.iter_mut().filter(has_entry));
    let strands = all.iter().map(|progress| {
        let mut strand = Strand::new(progress.chain);
        (progress.chain.plan.phases[0].steps.iter()).for_each(|&step| strand.push(step));
        strand
    });
    let strands = Vec::from_iter(strands);
    let places = in_waves(strands.iter(), strands.len());
    let target = alloc(stage, &places)?;
    let entries = render(
        stage,
        target,
        iter::zip(&strands, all.iter().map(|it| &**it)),
        &places,
    )?;
    iter::zip(&mut all, entries).for_each(|(progress, entry)| progress.first_entry = Some(entry));
    Ok(())
}

fn queue_tables(stage: &mut Stage, all: &mut [Progress<'_>]) -> Result<()> {
    let mut all = Vec::from_iter(all.iter_mut().filter(|it| it.chain.power.is_secret()));
    let (mut strands, mut owners) = (Vec::new(), Vec::new());
    for progress in &all {
        strands.extend((0..progress.chain.plan.entries()).map(|n| entry(progress.chain, n)));
        owners.resize(strands.len(), &**progress);
    }
    let bytes = strands
        .first()
        .map_or(0, |strand| number_bytes(strand.shape()));
    let places = Vec::from_iter((0..strands.len()).map(|n| n * bytes..(n + 1) * bytes));
    let mut free = alloc(stage, &places)?;
    render(stage, free, iter::zip(&strands, owners), &places)?;
    for progress in &mut all {
        let len = progress.chain.plan.entries() as usize * bytes;
        progress.table = Some(free.slice(0..len));
        free = free.slice(len..free.len());
    }
    Ok(())
}

/// Raises entry 1 to the power `index`.
fn entry<'a>(chain: &'a Chain<'a>, index: u32) -> Strand<'a> {
    let mut strand = Strand::new(chain);
    strand.push(Step::SetValue(Variable::Entry(index.min(1))));
    for bit in (0..index.max(1).ilog2()).rev() {
        strand.push(Step::Square(1));
        if index >> bit & 1 == 1 {
            strand.push(Step::Multiply(Variable::Entry(1)));
        }
    }
    strand
}

/// A render clears all of its tiles, so values go back and forth between two targets, and chains
/// with fewer slices start later.
fn queue_slices(stage: &mut Stage, all: &mut [Progress<'_>]) -> Result<()> {
    let slices = Vec::from_iter(all.iter().map(|progress| strand::slices(progress.chain)));
    let places = in_waves(slices.iter().flatten(), slices.len());
    let rounds = slices.iter().map(Vec::len).max().unwrap_or(0);
    let targets = (0..rounds.min(2)).map(|_| alloc(stage, &places));
    let targets = targets.collect::<Result<Vec<_>>>()?;
    for left in (1..=rounds).rev() {
        let active = Vec::from_iter((0..all.len()).filter(|&n| slices[n].len() >= left));
        let strands = active
            .iter()
            .map(|&n| (&slices[n][slices[n].len() - left], &all[n]));
        let own = Vec::from_iter(active.iter().map(|&n| places[n].clone()));
        let values = render(stage, targets[(left - 1) % 2], strands, &own)?;
        iter::zip(active, values).for_each(|(n, value)| all[n].value = Some(value));
    }
    Ok(())
}

type Place = std::ops::Range<usize>;

/// Places for so many numbers, each of which any of these strands may make.
fn in_waves<'a>(strands: impl Iterator<Item = &'a Strand<'a>>, count: usize) -> Vec<Place> {
    let Some(longest) = strands.max_by_key(|strand| strand.slots()) else {
        return Vec::new();
    };
    let (waves, each) = (
        Waves::of(longest.slots()),
        number_bytes(longest.shape()) / INVOCATION,
    );
    (0..count)
        .map(|n| waves.place(n * each..(n + 1) * each))
        .collect()
}

fn alloc(stage: &mut Stage, places: &[Place]) -> Result<Region> {
    match places.last() {
        Some(last) => stage.alloc_scratch_target(last.end),
        None => stage.alloc(0),
    }
}

/// Returns where each strand's value will be.
fn render<'a>(
    stage: &mut Stage,
    target: Region,
    strands: impl Iterator<Item = (&'a Strand<'a>, &'a Progress<'a>)>,
    places: &[Place],
) -> Result<Vec<Region>> {
    let numbers = stage.all_uncached();
    let draw = |((strand, progress), place): ((&Strand<'_>, _), &Place)| {
        strand.draw(stage, progress, numbers, target, place.clone())
    };
    let draws = strands
        .zip(places)
        .map(draw)
        .collect::<Result<Vec<Draw>>>()?;
    if !draws.is_empty() {
        stage.render(target, draws)?;
    }
    Ok(places
        .iter()
        .map(|place| target.slice(place.clone()))
        .collect())
}
