//! Puts a block's operations in a row that keeps few values alive.

use crate::assign::ACCUMULATORS;
use crate::block::{Block, Id, Sink, Value};
use crate::random::SplitMix;

/// In values alive for the length of one operation.
const FIRST_TEMPERATURE: f64 = 2.0;
const LAST_TEMPERATURE: f64 = 0.2;
/// With fewer registers than this to spare, each further value costs more and more.
const COMFORT: i32 = 8;
/// An output that is made before its register is free must be moved there later.
const WAITING_OUTPUT: f64 = 0.5;
const MAX_LEAP: usize = 64;

#[derive(Clone)]
pub(crate) struct Order<'a> {
    block: &'a Block,
    pub(crate) ops: Vec<Id>,
    /// For each operation, its index in `ops`.
    positions: Vec<usize>,
    /// How many registers are taken before each operation, and after the last.
    pub(crate) pressure: Vec<i32>,
    /// For each value, the operations that it must follow.
    pub(crate) leaders: Vec<Vec<Id>>,
    /// For each output, the input that it overwrites.
    overwrites: Vec<Option<Id>>,
}

impl Block {
    /// The registers that its values may take.
    pub fn registers(&self) -> usize {
        self.scratch.len() + ACCUMULATORS
    }

    /// How many of them it needs at once, in the best order that a quick search finds.
    pub fn pressure(&self) -> usize {
        Order::search(self, &mut SplitMix(0)).peak() as usize
    }
}

fn takes_register(value: &Value) -> bool {
    value.shares_register || (value.op().is_some() && value.sink == Sink::None)
}

impl<'a> Order<'a> {
    /// Anneals the order that the block was written in.
    pub(crate) fn search(block: &'a Block, random: &mut SplitMix) -> Self {
        let mut order = Self::as_written(block);
        let mut best = order.clone();
        let sweeps = crate::knob("SWEEPS", 400.0) as usize;
        let first = crate::knob("OT", FIRST_TEMPERATURE);
        for sweep in 0..sweeps {
            let progress = sweep as f64 / sweeps as f64;
            let temperature = first * (LAST_TEMPERATURE / first).powf(progress);
            for _ in 0..order.ops.len() {
                order.slide(random.pick(&order.ops), temperature, random);
            }
            if order.cost() < best.cost() {
                best.clone_from(&order);
            }
        }
        best
    }

    pub(crate) fn peak(&self) -> i32 {
        self.pressure.iter().copied().max().unwrap_or(0)
    }

    fn as_written(block: &'a Block) -> Self {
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
        let is_held = |v: &&Value| v.op().is_none() && v.shares_register && !v.readers.is_empty();
        let mut order = Self {
            block,
            ops: (0..count).filter(is_op).collect(),
            positions: vec![0; count],
            pressure: vec![block.values.iter().filter(is_held).count() as i32],
            leaders,
            overwrites,
        };
        for (position, &id) in order.ops.iter().enumerate() {
            order.positions[id] = position;
        }
        for position in 0..order.ops.len() {
            let growth = order.effect(order.ops[position]).growth(position);
            order.pressure.push(order.pressure[position] + growth);
        }
        order
    }

    fn cost(&self) -> f64 {
        self.pressure.iter().map(|&taken| self.price(taken)).sum()
    }

    fn price(&self, taken: i32) -> f64 {
        let excess = (taken + COMFORT - self.block.registers() as i32).max(0);
        f64::from(taken) + f64::from(excess * excess) / 2.0
    }

    /// How many operations must have run for all readers of `value` but `id` to have run.
    fn end_of_other_reads(&self, value: Id, id: Id) -> usize {
        let others = self.block.values[value]
            .readers
            .iter()
            .filter(|&&r| r != id);
        others.map(|&r| self.rank(r, id) + 1).max().unwrap_or(0)
    }

    /// The position of `other` in the row without `id`.
    fn rank(&self, other: Id, id: Id) -> usize {
        self.positions[other] - usize::from(self.positions[other] > self.positions[id])
    }

    pub(crate) fn effect(&self, id: Id) -> Effect {
        let value = &self.block.values[id];
        let mut effect = Effect {
            takes: takes_register(value),
            frees: [usize::MAX; 2],
            admits: [usize::MAX; 2],
            waits: self.overwrites[id].map_or(0, |input| self.end_of_other_reads(input, id)),
        };
        for (n, &operand) in value.operands().iter().enumerate() {
            let read = &self.block.values[operand];
            let is_repeat = value.operands()[..n].contains(&operand);
            if takes_register(read) && read.sink == Sink::None && !is_repeat {
                effect.frees[n] = self.end_of_other_reads(operand, id);
                if let Some(output) = read.overwritten_by.filter(|&output| output != id) {
                    effect.admits[n] = effect.frees[n].max(self.rank(output, id) + 1);
                }
            }
        }
        effect
    }

    /// Moves an operation to a position that its dependencies allow, more likely a cheap one.
    fn slide(&mut self, id: Id, temperature: f64, random: &mut SplitMix) {
        let (value, from) = (&self.block.values[id], self.positions[id]);
        let leaders = self.leaders[id]
            .iter()
            .map(|&other| self.positions[other] + 1);
        let first = leaders.fold(from.saturating_sub(MAX_LEAP), usize::max);
        let followers = value.followers.iter().map(|(follower, _)| follower);
        let later = (value.readers.iter().chain(followers)).map(|&other| self.positions[other]);
        let end = later.fold((from + MAX_LEAP).min(self.ops.len()), usize::min);
        let to = random.within(first, end);

        let effect = self.effect(id);
        let mut change = 0.0;
        for position in from.min(to)..from.max(to) {
            let waiting = WAITING_OUTPUT * f64::from(effect.waiting(position));
            change += self.price(self.passed(&effect, from, position))
                - self.price(self.pressure[position + 1])
                + if to < from { waiting } else { -waiting };
        }
        if change <= -temperature * random.unit().ln() {
            self.move_to(id, to);
        }
    }

    /// The pressure after `position`, once the operation at `from` has moved across that gap.
    pub(crate) fn passed(&self, effect: &Effect, from: usize, position: usize) -> i32 {
        if position < from {
            self.pressure[position] + effect.growth(position)
        } else {
            self.pressure[position + 2] - effect.growth(position + 1)
        }
    }

    pub(crate) fn move_to(&mut self, id: Id, to: usize) {
        let (effect, from) = (self.effect(id), self.positions[id]);
        if to < from {
            for position in (to..from).rev() {
                self.pressure[position + 1] = self.passed(&effect, from, position);
            }
            self.ops[to..=from].rotate_right(1);
        } else {
            for position in from..to {
                self.pressure[position + 1] = self.passed(&effect, from, position);
            }
            self.ops[from..=to].rotate_left(1);
        }
        for position in from.min(to)..=from.max(to) {
            self.positions[self.ops[position]] = position;
        }
    }
}

/// What running an operation changes. That depends on how many others have run before it.
pub(crate) struct Effect {
    takes: bool,
    /// From when it is the last reader of each operand.
    frees: [usize; 2],
    /// From when that ends the wait of an output, too.
    admits: [usize; 2],
    /// Until when its own result must wait for its register.
    waits: usize,
}

impl Effect {
    fn growth(&self, others: usize) -> i32 {
        i32::from(self.takes) - self.frees.iter().filter(|&&from| from <= others).count() as i32
    }

    pub(crate) fn waiting(&self, others: usize) -> i32 {
        let admitted = self.admits.iter().filter(|&&from| from <= others);
        i32::from(others < self.waits) - admitted.count() as i32
    }
}
