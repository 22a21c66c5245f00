//! Cuts chains into slices, and spreads the slices over QPUs and launches.
//!
//! Only the plans' lengths and the number of chains decide where, so no secret does.

use std::cmp::Reverse;

use super::chain::Chain;
use super::plan::{Phase, Step, Variable};
use super::program::Program;
use crate::kernels::engine::{QPUS, Region};

/// The most that a QPU computes in a launch. With [`fixed_slots`] that is about 5 ms, which is
/// how long other callers may have to wait.
const MOST_SLOTS: u64 = 310_000;
/// What another launch is reckoned to cost, with the host's part, when choosing how finely to cut.
const LAUNCH_PRICE: u64 = 6_000;

/// A program for each QPU, and how long the slowest takes.
pub(super) struct Launch {
    pub(super) programs: Vec<Program>,
    pub(super) slots: u64,
}

/// The launches that take chains of one shape from start to end. `mask` holds the limb mask.
pub(super) fn launches(chains: &[Chain<'_>], mask: Region) -> Vec<Launch> {
    let mut launches = Vec::new();
    let phases = chains.iter().map(|chain| chain.plan.phases.len()).max();
    for index in 0..phases.unwrap_or(0) {
        let phases = chains
            .iter()
            .filter_map(|chain| Some((chain, chain.plan.phases.get(index)?)));
        let cut = Cut::new(phases.clone().map(|(_, phase)| (phase.slots, phase.period)));
        let start = |(number, (chain, phase))| Progress::new(chain, phase, number, cut.length);
        let mut waiting: Vec<_> = phases.enumerate().map(start).collect();
        while !waiting.is_empty() {
            launches.push(next_launch(&mut waiting, &cut, mask));
        }
    }
    launches
}

/// About how long chains of these lengths take together.
pub(super) fn duration(lengths: impl Iterator<Item = u64>) -> u64 {
    Cut::new(lengths.map(|slots| (slots, 1))).duration
}

/// Gives a slice to each QPU, or several if they are short. The chains that have the most left go
/// first, so all end together. A chain has one slice in a launch, since the next reads its value.
fn next_launch(waiting: &mut Vec<Progress<'_>>, cut: &Cut, mask: Region) -> Launch {
    waiting.sort_by_key(|progress| Reverse(progress.slices_left));
    let mut qpus: Vec<(Program, u64)> = Vec::with_capacity(QPUS);
    for progress in waiting.iter_mut() {
        if qpus.len() < QPUS {
            let mut program = Program::new(mask);
            let load = progress.write_slice(&mut program, cut.length);
            qpus.push((program, load));
        } else if let Some((program, load)) = qpus.iter_mut().min_by_key(|(_, load)| *load)
            && *load + progress.next_slots() <= cut.room
        {
            *load += progress.write_slice(program, cut.length);
        }
    }
    let busiest = qpus.iter().map(|&(_, load)| load).max().unwrap_or(0);
    let slots = busiest + fixed_slots(waiting[0].chain, qpus.len());
    waiting.retain(|progress| !progress.steps.is_empty());
    let programs = qpus.into_iter().map(|(program, _)| program).collect();
    Launch { programs, slots }
}

/// Filling the instruction cache, queueing for the first numbers, and ending.
fn fixed_slots(chain: &Chain<'_>, qpus: usize) -> u64 {
    1200 + 2 * qpus as u64 * chain.plan.costs.fetch(1)
}

/// How a phase is cut. All are in slots.
struct Cut {
    /// Of a slice.
    length: u64,
    /// What a QPU may take in one launch.
    room: u64,
    /// An estimate for the whole phase.
    duration: u64,
}

impl Cut {
    /// Takes each chain's length and period.
    fn new(chains: impl Iterator<Item = (u64, u64)>) -> Self {
        let (mut total, mut longest, mut period) = (0, 1, 1);
        for chain in chains {
            total += chain.0;
            (longest, period) = chain.max((longest, period));
        }
        let (count, qpus) = (total.div_ceil(longest), QPUS as u64);
        if count <= qpus {
            // With whole periods in it, a slice takes the same time wherever it starts.
            let length = MOST_SLOTS - MOST_SLOTS % period;
            return Self {
                length,
                room: longest.min(length),
                duration: longest + longest.div_ceil(length) * LAUNCH_PRICE,
            };
        }
        // Chains take turns, and no QPU idles if the slices are a multiple of the QPUs.
        let span = longest + period;
        let fewest = span.div_ceil(MOST_SLOTS);
        let into = |slices: u64| {
            let (length, turns) = (span.div_ceil(slices), (count * slices).div_ceil(qpus));
            let room = if slices == 1 { MOST_SLOTS } else { length };
            let duration = turns * length + turns.div_ceil(room / length) * LAUNCH_PRICE;
            Self {
                length,
                room,
                duration,
            }
        };
        let finer = (fewest + 1..fewest + qpus).map(into);
        let quicker = |a: Self, b: Self| if b.duration < a.duration { b } else { a };
        finer.fold(into(fewest), quicker)
    }
}

/// How far a chain has got in a phase.
struct Progress<'a> {
    chain: &'a Chain<'a>,
    phase: &'a Phase,
    /// Those that are left, and how many squarings of the first are done.
    steps: &'a [Step],
    squared: u32,
    /// The slots of the steps that are done, and where the next slice ends.
    done: u64,
    next_cut: u64,
    slices_left: u64,
}

impl<'a> Progress<'a> {
    /// QPUs take turns to read their tables. Chains that resumed at the same point of a period
    /// would queue for that in every launch, so each has its cuts a little earlier than the last.
    fn new(chain: &'a Chain<'a>, phase: &'a Phase, number: usize, length: u64) -> Self {
        let early = phase.period.min(length) * (number % QPUS) as u64 / QPUS as u64;
        Self {
            chain,
            phase,
            steps: &phase.steps,
            squared: 0,
            done: 0,
            next_cut: length - early,
            slices_left: (phase.slots + early).div_ceil(length),
        }
    }

    fn next_slots(&self) -> u64 {
        (self.next_cut.min(self.phase.slots)).saturating_sub(self.done)
    }

    /// Writes the steps up to the gap between products that is nearest to the next cut, with one
    /// product at least. Returns their slots.
    fn write_slice(&mut self, program: &mut Program, length: u64) -> u64 {
        let (chain, plan, start) = (self.chain, self.chain.plan, self.done);
        let mut moving = plan.costs.fetch(1);
        let mut move_value = |program: &mut Program, step| {
            chain.write_step(program, step);
            moving += plan.slots(step);
        };
        chain.write_start(program);
        if start > 0 {
            move_value(program, Step::SetValue(Variable::Value));
        }
        let mut may_stop = false;
        while let Some((&whole, rest)) = self.steps.split_first() {
            if self.write_windows(program) {
                may_stop = true;
                continue;
            }
            let (unit, left) = match whole {
                Step::Square(count) => (plan.costs.square, count - self.squared),
                _ => (plan.slots(whole), 1),
            };
            let room = (self.next_cut + unit / 2).saturating_sub(self.done);
            let mut count = left;
            if whole.is_product() && room < u64::from(left) * unit {
                count = ((room / unit) as u32).max(u32::from(!may_stop));
            }
            match whole {
                _ if count == 0 => {}
                Step::Square(_) => chain.write_step(program, Step::Square(count)),
                _ => chain.write_step(program, whole),
            }
            self.done += u64::from(count) * unit;
            if count < left {
                self.squared += count;
                move_value(program, Step::Store(Variable::Value));
                break;
            }
            may_stop |= whole.is_product();
            (self.steps, self.squared) = (rest, 0);
        }
        self.next_cut += length;
        self.slices_left = self.slices_left.saturating_sub(1);
        self.done - start + moving
    }

    /// A shortcut for nearly all of a secret exponent's steps: writes the whole windows that come
    /// next and end before the cut. Returns whether there were any.
    fn write_windows(&mut self, program: &mut Program) -> bool {
        let (&[Step::Square(_), Step::MultiplyWindow(top), ..], 0) = (self.steps, self.squared)
        else {
            return false;
        };
        let room = self.next_cut.saturating_sub(self.done) as u32;
        let count = (room / self.phase.period as u32).min(top + 1);
        if count > 0 {
            self.chain.write_windows(program, top + 1 - count..top + 1);
            self.steps = &self.steps[2 * count as usize..];
            self.done += u64::from(count) * self.phase.period;
        }
        count > 0
    }
}
