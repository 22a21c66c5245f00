//! The steps of an exponentiation. Sizes and public exponents alone decide them.

use super::Power;
use super::shape::{Costs, Shape};

const MAX_WINDOW_BITS: u32 = 6;

/// One of a chain's numbers in memory.
#[derive(Clone, Copy)]
pub(super) enum Variable {
    /// The running value between two launches, and the result after the last.
    Value,
    Modulus,
    Converter,
    /// The base's low digit, with the Montgomery radix as the number base.
    Low,
    /// Its high digit, which only a secret power has.
    High,
    /// That power of the base, in Montgomery form.
    Entry(u32),
    /// The plain number 1, a product with which leaves Montgomery form.
    Unit,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    SetValue(Variable),
    SetAddend(Variable),
    Multiply(Variable),
    /// The value becomes the entry that this window of the exponent selects.
    SetWindow(u32),
    /// Multiplies by such an entry.
    MultiplyWindow(u32),
    /// That many times, and at least once.
    Square(u32),
    Store(Variable),
}

impl Step {
    pub(super) fn is_product(self) -> bool {
        matches!(
            self,
            Self::Multiply(_) | Self::MultiplyWindow(_) | Self::Square(_)
        )
    }
}

/// Steps that may share a launch.
pub(super) struct Phase {
    pub(super) steps: Vec<Step>,
    pub(super) slots: u64,
    /// The slots from one reading of the whole table to the next, or 1 if it is not read.
    pub(super) period: u64,
}

pub(super) struct Plan {
    /// Each needs a later launch than the one before: a launch cannot read what it stored (H26).
    pub(super) phases: Vec<Phase>,
    pub(super) costs: Costs,
    pub(super) window_bits: u32,
}

impl Plan {
    pub(super) fn new(shape: &Shape, power: &Power) -> Self {
        Self::with_windows(shape.costs(power.bits()), power, window_bits)
    }

    /// `choose` gives the width of a secret exponent's windows.
    pub(super) fn with_windows(
        costs: Costs,
        power: &Power,
        choose: fn(Costs, &Power) -> u32,
    ) -> Self {
        let mut plan = Self {
            phases: Vec::new(),
            costs,
            window_bits: 1,
        };
        if power.is_secret() {
            plan.window_bits = choose(costs, power);
            plan.fixed_windows(power.exponent_bits());
        } else {
            plan.square_and_multiply(power);
        }
        plan
    }

    /// The size of the table.
    pub(super) fn entries(&self) -> u32 {
        1 << self.window_bits
    }

    pub(super) fn slots(&self, step: Step) -> u64 {
        let costs = &self.costs;
        match step {
            Step::SetValue(_) | Step::SetAddend(_) => costs.fetch(1),
            Step::Multiply(_) => costs.fetch(1) + costs.multiply,
            Step::SetWindow(_) => costs.fetch(self.entries()),
            Step::MultiplyWindow(_) => costs.fetch(self.entries()) + costs.multiply,
            Step::Square(count) => u64::from(count) * costs.square,
            Step::Store(_) => costs.fetch(1),
        }
    }

    /// For a secret exponent, which decides only the entries that the steps select.
    fn fixed_windows(&mut self, exponent_bits: u32) {
        use {Step::*, Variable::*};
        // (low + high R) / R is below twice the modulus, since high is below R / 16.
        let reduce = [SetAddend(Low), SetValue(High), Multiply(Entry(0))];
        let convert = [Multiply(Converter), Store(Entry(1))];
        self.add_phase([&reduce[..], &convert].concat(), 1);

        let mut steps = vec![SetValue(Entry(1))];
        for index in 2..self.entries() {
            steps.extend([Multiply(Entry(1)), Store(Entry(index))]);
        }
        if self.entries() > 2 {
            self.add_phase(steps, 1);
        }

        let top = (exponent_bits - 1) / self.window_bits;
        let window = |position| [Square(self.window_bits), MultiplyWindow(position)];
        let mut steps = Vec::with_capacity(2 * top as usize + 3);
        steps.push(SetWindow(top));
        steps.extend((0..top).rev().flat_map(window));
        steps.extend([Multiply(Unit), Store(Value)]);
        let period = window(0).map(|step| self.slots(step)).iter().sum();
        self.add_phase(steps, period);
    }

    /// For a public exponent. The last product takes a plain factor, and so leaves Montgomery form.
    fn square_and_multiply(&mut self, power: &Power) {
        use {Step::*, Variable::*};
        let exponent = power.exponent();
        let last_factor = if exponent.bit_vartime(0) { Low } else { Unit };
        let mut position = power.exponent_bits().saturating_sub(1);
        if position == 0 {
            return self.add_phase(vec![SetValue(last_factor), Store(Value)], 1);
        }
        let mut steps = vec![SetValue(Low), Multiply(Converter)];
        let inner_ones = (1..position).rev().filter(|&bit| exponent.bit_vartime(bit));
        if inner_ones.clone().next().is_some() {
            steps.push(Store(Entry(1)));
            self.add_phase(steps, 1);
            steps = vec![SetValue(Entry(1))];
        }
        for one in inner_ones {
            steps.extend([Square(position - one), Multiply(Entry(1))]);
            position = one;
        }
        steps.extend([Square(position), Multiply(last_factor), Store(Value)]);
        self.add_phase(steps, 1);
    }

    fn add_phase(&mut self, steps: Vec<Step>, period: u64) {
        let slots = steps.iter().map(|&step| self.slots(step)).sum();
        self.phases.push(Phase {
            steps,
            slots,
            period,
        });
    }
}

/// About as long as a plan's phases take together, without the cost of making it.
pub(super) fn estimate(shape: &Shape, power: &Power) -> u64 {
    let costs = shape.costs(power.bits());
    if power.is_secret() {
        return window_slots(costs, power, window_bits(costs, power), 100);
    }
    let words = power.exponent().as_words().iter();
    let ones: u32 = words.map(|word| word.count_ones()).sum();
    u64::from(power.exponent_bits()) * costs.square + u64::from(ones) * costs.multiply
}

/// The quickest window. A wider one saves products, but the whole table is read for each. Reading
/// counts for more, because the QPUs take turns at it and a board's memory may be slower than thought.
pub(super) fn window_bits(costs: Costs, power: &Power) -> u32 {
    let windows = 1..=MAX_WINDOW_BITS;
    let best = windows.min_by_key(|&window| window_slots(costs, power, window, 150));
    best.unwrap_or(1)
}

fn window_slots(costs: Costs, power: &Power, window: u32, read_percent: u64) -> u64 {
    let bits = power.exponent_bits();
    let (entries, windows) = (1 << window, u64::from(bits.div_ceil(window)));
    u64::from(bits) * costs.square
        + (windows + u64::from(entries)) * costs.multiply
        + (windows + 2) * costs.fetch(entries) * read_percent / 100
}
