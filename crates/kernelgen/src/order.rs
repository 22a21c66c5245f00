//! Puts a block's operations in a row that keeps few values alive.

use std::array;

use crate::assign::ACCUMULATORS;
use crate::block::{Block, Id, Sink, Value};
use crate::op::{Load, Pipe};
use crate::random::SplitMix;

const SWEEPS: usize = 400;
/// In temporaries alive for the length of one operation.
const FIRST_TEMPERATURE: f64 = 4.0;
const LAST_TEMPERATURE: f64 = 0.2;
/// With fewer registers than this to spare, each further value costs more and more.
const COMFORT: i32 = 8;
const MAX_LEAP: usize = 64;
const NEVER: usize = usize::MAX;

/// What is alive between two operations, by the indices below.
pub(crate) type Crowd = [i32; 4];
/// The values in registers that the block may use.
pub(crate) const TAKEN: usize = 0;
/// The values that have no register of their own.
const TEMPORARIES: usize = 1;
/// The outputs whose registers still hold an input, so that they must be moved there later.
pub(crate) const WAITING: usize = 2;
/// How far the operations that need the add pipe are ahead of the others, times the number of all.
const LEAD: usize = 3;

#[derive(Clone)]
pub(crate) struct Order<'a> {
    block: &'a Block,
    pub(crate) ops: Vec<Id>,
    /// For each operation, its index in `ops`.
    positions: Vec<usize>,
    /// Before each operation, and after the last.
    pub(crate) crowds: Vec<Crowd>,
    /// For each value, the operations that it must follow.
    pub(crate) leaders: Vec<Vec<Id>>,
    /// For each output, the input that it overwrites.
    overwrites: Vec<Option<Id>>,
    load: Load,
    /// What it costs to give one pipe more than its share for a while.
    evenness: f64,
}

impl Block {
    /// The registers that its values may take.
    pub fn registers(&self) -> usize {
        self.scratch.len() + ACCUMULATORS
    }

    /// How many of them it needs at once, in the best order that a quick search finds.
    pub fn pressure(&self) -> usize {
        Order::search(self, 0.0, &mut SplitMix(0)).peak()
    }
}

fn takes_register(value: &Value) -> bool {
    value.shares_register || value.is_temporary()
}

impl<'a> Order<'a> {
    /// Anneals the order that the block was written in.
    pub(crate) fn search(block: &'a Block, evenness: f64, random: &mut SplitMix) -> Self {
        let mut order = Self::as_written(block, evenness);
        for sweep in 0..SWEEPS {
            let progress = sweep as f64 / SWEEPS as f64;
            let temperature =
                FIRST_TEMPERATURE * (LAST_TEMPERATURE / FIRST_TEMPERATURE).powf(progress);
            for _ in 0..order.ops.len() {
                order.slide(random.pick(&order.ops), temperature, random);
            }
        }
        order
    }

    pub(crate) fn peak(&self) -> usize {
        let taken = self.crowds.iter().map(|crowd| crowd[TAKEN] as usize);
        taken.max().unwrap_or(0)
    }

    fn as_written(block: &'a Block, evenness: f64) -> Self {
        let count = block.values.len();
        let is_op = |&id: &Id| block.values[id].op().is_some();
        let (mut leaders, mut overwrites) = (vec![Vec::new(); count], vec![None; count]);
        for (id, value) in block.values.iter().enumerate() {
            leaders[id].extend(value.operands().iter().copied().filter(is_op));
            for &(follower, _) in &value.followers {
                leaders[follower].push(id);
            }
            if let Some(output) = value.overwritten_by {
                overwrites[output] = Some(id);
            }
        }
        let arrives = |v: &&Value| v.op().is_none() && v.shares_register && !v.readers.is_empty();
        let mut first = Crowd::default();
        first[TAKEN] = block.values.iter().filter(arrives).count() as i32;
        let mut order = Self {
            block,
            ops: (0..count).filter(is_op).collect(),
            positions: vec![0; count],
            crowds: vec![first],
            leaders,
            overwrites,
            load: block.load(),
            evenness,
        };
        for (position, &id) in order.ops.iter().enumerate() {
            order.positions[id] = position;
        }
        for position in 0..order.ops.len() {
            let effect = order.effect(order.ops[position]);
            let crowd = order.passed(&effect, NEVER, position);
            order.crowds.push(crowd);
        }
        order
    }

    fn price(&self, crowd: Crowd) -> f64 {
        let excess = (crowd[TAKEN] + COMFORT - self.block.registers() as i32).max(0);
        let (add, total) = (self.load.add as f64, self.load.total() as f64);
        // The emptier one pipe is, the less the mixture matters.
        let leeway = 1.0 + (total - 2.0 * add).abs() / 8.0;
        let lead = (f64::from(crowd[LEAD].abs()) / total - leeway).max(0.0);
        f64::from(2 * (crowd[TEMPORARIES] + crowd[WAITING]) + excess * excess) / 2.0
            + self.evenness * lead * lead
    }

    /// How many operations other than `id` have run once `other` has.
    fn after(&self, other: Id, id: Id) -> usize {
        self.positions[other] + usize::from(self.positions[other] < self.positions[id])
    }

    pub(crate) fn effect(&self, id: Id) -> Effect {
        let value = &self.block.values[id];
        let other_reads = |read: Id| {
            let readers = self.block.values[read].readers.iter();
            (readers.filter(|&&other| other != id)).map(|&other| self.after(other, id))
        };
        let last_other_read = |read| other_reads(read).max().unwrap_or(0);
        let mut effect = Effect::default();
        effect.at_first[TAKEN] = takes_register(value).into();
        effect.at_first[TEMPORARIES] = value.is_temporary().into();
        let share = usize::from(!value.can_run(Pipe::Mul)) * self.load.total();
        effect.at_first[LEAD] = share as i32 - self.load.add as i32;
        if let Some(input) = self.overwrites[id] {
            effect.at_first[WAITING] = 1;
            effect.drops(WAITING, last_other_read(input));
        }
        for (n, &operand) in value.operands().iter().enumerate() {
            let read = &self.block.values[operand];
            let is_key = read.is_key();
            let is_freed = takes_register(read) && read.sink == Sink::None;
            if value.operands()[..n].contains(&operand) || !(is_key || is_freed) {
                continue;
            }
            let last = last_other_read(operand);
            if is_key {
                effect.at_first[TEMPORARIES] += 1;
                effect.drops(TEMPORARIES, other_reads(operand).min().unwrap_or(NEVER));
            } else {
                effect.drops(TAKEN, last);
            }
            if is_key || read.is_temporary() {
                effect.drops(TEMPORARIES, last);
            }
            if let Some(output) = read.overwritten_by.filter(|&output| output != id) {
                effect.drops(WAITING, last.max(self.after(output, id)));
            }
        }
        effect
    }

    /// Tries an operation at another position that its dependencies allow.
    fn slide(&mut self, id: Id, temperature: f64, random: &mut SplitMix) {
        let (value, from) = (&self.block.values[id], self.positions[id]);
        let earlier = (self.leaders[id].iter()).map(|&other| self.positions[other] + 1);
        let first = earlier.fold(from.saturating_sub(MAX_LEAP), usize::max);
        let followers = value.followers.iter().map(|(follower, _)| follower);
        let later = (value.readers.iter().chain(followers)).map(|&other| self.positions[other]);
        let end = later.fold((from + MAX_LEAP).min(self.ops.len()), usize::min);
        let to = random.within(first, end);
        if to == from {
            return;
        }
        let effect = self.effect(id);
        let change = |position| {
            self.price(self.passed(&effect, from, position)) - self.price(self.crowds[position + 1])
        };
        let cost: f64 = (from.min(to)..from.max(to)).map(change).sum();
        if cost <= -temperature * random.unit().ln() {
            self.move_to(id, to);
        }
    }

    /// The crowd after `position`, once the operation at `from` has moved across that gap.
    pub(crate) fn passed(&self, effect: &Effect, from: usize, position: usize) -> Crowd {
        let (crowd, sign, growth) = match position < from {
            true => (self.crowds[position], 1, effect.growth(position)),
            false => (self.crowds[position + 2], -1, effect.growth(position + 1)),
        };
        array::from_fn(|kind| crowd[kind] + sign * growth[kind])
    }

    pub(crate) fn move_to(&mut self, id: Id, to: usize) {
        let (effect, from) = (self.effect(id), self.positions[id]);
        for position in (to..from).rev().chain(from..to) {
            self.crowds[position + 1] = self.passed(&effect, from, position);
            self.ops.swap(position, position + 1);
        }
        for position in from.min(to)..=from.max(to) {
            self.positions[self.ops[position]] = position;
        }
    }
}

/// What running an operation adds to the crowd. The more have run before it, the more it frees.
#[derive(Default)]
pub(crate) struct Effect {
    at_first: Crowd,
    /// A part of the crowd, and after how many other operations it adds one less to that.
    drops: [(usize, usize); 7],
    count: usize,
}

impl Effect {
    fn drops(&mut self, kind: usize, from: usize) {
        self.drops[self.count] = (kind, from);
        self.count += 1;
    }

    pub(crate) fn growth(&self, others: usize) -> Crowd {
        let mut growth = self.at_first;
        for &(kind, from) in &self.drops[..self.count] {
            growth[kind] -= i32::from(from <= others);
        }
        growth
    }
}
