//! Simulated annealing over plans.

use crate::block::{Block, Id, Op, Pipe, Sink, Source, Value};
use crate::conflicts::{Demand, Ledger};
use crate::plan::{Choice, Place, Plan};

/// In the units of the ledger's penalties.
const FIRST_TEMPERATURE: f64 = 3.6;
const LAST_TEMPERATURE: f64 = 1.1;
/// A copy is no conflict, but idle ones would crowd out the useful ones.
const COPY_COST: f64 = 1.5;

const SCRATCH: [Place; 3] = [Place::Accumulator, Place::A, Place::B];

/// Looks for a plan of exactly `words` words. A failure gives the least penalty that it reached.
pub fn search(block: &Block, words: usize, seed: u64, steps: u64) -> Result<Plan, i32> {
    assert!(words <= Ledger::MAX_WORDS, "{} is too long", block.name);
    let mut search = Search::new(block, words, seed);
    let mut least = i32::MAX;
    for step in 0..steps {
        let progress = step as f64 / steps as f64;
        search.step(FIRST_TEMPERATURE + (LAST_TEMPERATURE - FIRST_TEMPERATURE) * progress);
        least = least.min(search.ledger.penalty);
        if least == 0 {
            search.drop_idle_copies();
            return Ok(search.plan);
        }
    }
    Err(least)
}

struct Search<'a> {
    block: &'a Block,
    plan: Plan,
    ledger: Ledger,
    random: SplitMix,
    /// For each value, those whose demand depends on its choice.
    dependants: Vec<Vec<Id>>,
    /// The former choices and demands behind the change on trial.
    former_choices: Vec<(Id, Choice)>,
    former_demands: Vec<Demand>,
    remeasured: Vec<Id>,
}

impl<'a> Search<'a> {
    fn new(block: &'a Block, words: usize, seed: u64) -> Self {
        let plan = first_plan(block, words);
        let mut dependants: Vec<Vec<Id>> = (0..block.values.len()).map(|id| vec![id]).collect();
        for (id, value) in block.values.iter().enumerate() {
            let followers = value.followers.iter().map(|&(follower, _)| follower);
            let others = value.readers.iter().copied().chain(followers);
            for other in others.chain(value.overwritten_by) {
                dependants[other].push(id);
            }
        }
        Self {
            block,
            ledger: Ledger::new(block, &plan),
            plan,
            random: SplitMix(seed),
            dependants,
            former_choices: Vec::new(),
            former_demands: vec![Demand::default(); block.values.len()],
            remeasured: Vec::new(),
        }
    }

    fn step(&mut self, temperature: f64) {
        let id = self.pick();
        let value = &self.block.values[id];
        match self.random.below(8) {
            0..=3 if value.op().is_some() => {
                self.shift(id);
                if self.random.below(3) == 0 {
                    let neighbour = self.random.pick(&self.dependants[id]);
                    self.rehouse(neighbour);
                }
            }
            4 if value.op().is_some() => {
                let operand = self.random.pick(&self.dependants[id]);
                self.rehouse(id);
                self.rehouse(operand);
            }
            _ => self.rehouse(id),
        }
        let allowance = -temperature * self.random.unit().ln();
        self.try_change(allowance);
    }

    /// A random value, more often one near a conflict.
    fn pick(&mut self) -> Id {
        let count = self.block.values.len();
        for _ in 0..3 {
            let id = self.random.below(count);
            if self.ledger.is_troubled(id) {
                let readers = &self.block.values[id].readers;
                let near = self.random.below(readers.len() + 1);
                return readers.get(near).copied().unwrap_or(id);
            }
        }
        self.random.below(count)
    }

    fn change(&mut self, id: Id) -> &mut Choice {
        self.former_choices.push((id, self.plan.choices[id]));
        &mut self.plan.choices[id]
    }

    /// Moves an operation to another word or pipe. What it displaces takes its old word.
    fn shift(&mut self, id: Id) {
        let (value, old) = (&self.block.values[id], self.plan.choices[id]);
        let word = if self.random.below(4) == 0 {
            let word_of = |&other: &Id| self.plan.choices[other].word;
            let made = value
                .operands()
                .iter()
                .filter(|&&o| self.block.values[o].op().is_some());
            let first = made.map(word_of).max().map_or(0, |word| word + 1);
            let end = value.readers.iter().map(word_of).min();
            self.random.within(first, end.unwrap_or(self.plan.words))
        } else {
            self.random.within(old.word.saturating_sub(3), old.word + 4)
        };
        let word = word.min(self.plan.words - 1);
        let wanted = self
            .random
            .pick(&[old.pipe, old.pipe, Pipe::Add, Pipe::Mul]);
        let pipe = if can_run(value, wanted) {
            wanted
        } else {
            old.pipe
        };

        let displaced =
            (self.plan.choices.iter().zip(&self.block.values)).position(|(other, value)| {
                (other.word, other.pipe) == (word, pipe) && value.op().is_some()
            });
        if let Some(other) = displaced {
            let fits = can_run(&self.block.values[other], old.pipe);
            let choice = self.change(other);
            choice.word = old.word;
            choice.pipe = if fits { old.pipe } else { pipe };
        }
        let choice = self.change(id);
        (choice.word, choice.pipe) = (word, pipe);
    }

    /// Changes where a value waits, or its copy.
    fn rehouse(&mut self, id: Id) {
        let (value, mut choice) = (&self.block.values[id], self.plan.choices[id]);
        let readers = value.readers.len();
        let kind = if can_copy(value) {
            self.random.below(8)
        } else {
            0
        };
        if matches!(kind, 0..=3) {
            choice.home = self.random.pick(homes(value));
        }
        match kind {
            1 | 2 => choice.copy_readers = 0,
            3 | 4 => self.choose_copy(id, &mut choice),
            5 if readers > 0 => choice.copy_readers ^= 1 << self.random.below(readers),
            6 => choice.copy_place = self.random.pick(&SCRATCH),
            7 => {
                let word = self
                    .random
                    .within(choice.copy_word.saturating_sub(4), choice.copy_word + 5);
                choice.copy_word = word.min(self.plan.words - 1);
            }
            _ => {}
        }
        if choice.must_copy(value) {
            choice.copy_place = Place::Own;
        } else if choice.copy_place == Place::Own {
            choice.copy_place = Place::Accumulator;
        }
        *self.change(id) = choice;
    }

    /// A copy soon after the value is made or soon before a read, serving the reads that follow.
    fn choose_copy(&mut self, id: Id, choice: &mut Choice) {
        let value = &self.block.values[id];
        let reads = value
            .readers
            .iter()
            .map(|&reader| self.plan.choices[reader].word);
        let distance = self.random.within(1, 5);
        let served = reads
            .clone()
            .nth(self.random.below(value.readers.len() + 1));
        choice.copy_word = match served {
            Some(read) => read.saturating_sub(distance - self.random.below(2)),
            None => (choice.word + distance).min(self.plan.words - 1),
        };
        choice.copy_place = self.random.pick(&SCRATCH);
        let first = choice.copy_word + self.random.within(1, 3);
        let end = self.random.pick(&[first + 5, usize::MAX, usize::MAX]);
        choice.copy_readers = (reads.enumerate())
            .filter(|(_, read)| (first..end).contains(read))
            .fold(0, |readers, (n, _)| readers | 1 << n);
    }

    /// Keeps the pending change if it costs at most `allowance`.
    fn try_change(&mut self, allowance: f64) {
        let before = self.ledger.penalty;
        let mut copies = 0;
        self.remeasured.clear();
        for (n, &(id, former)) in self.former_choices.iter().enumerate() {
            let (value, choice) = (&self.block.values[id], self.plan.choices[id]);
            if choice == former {
                continue;
            }
            if self.former_choices[..n]
                .iter()
                .all(|&(other, _)| other != id)
            {
                copies += i32::from(choice.is_copied(value)) - i32::from(former.is_copied(value));
            }
            let moved = choice.word != former.word || value.sink != Sink::None;
            let dependants = &self.dependants[id];
            for &other in if moved { dependants } else { &dependants[..1] } {
                if !self.remeasured.contains(&other) {
                    self.remeasured.push(other);
                }
            }
        }
        for (&id, demand) in self.remeasured.iter().zip(&mut self.former_demands) {
            demand.measure(self.block, &self.plan, id);
            self.ledger.exchange(id, demand);
        }
        if f64::from(self.ledger.penalty - before) + COPY_COST * f64::from(copies) > allowance {
            for (&id, demand) in self.remeasured.iter().zip(&mut self.former_demands) {
                self.ledger.exchange(id, demand);
            }
            for &(id, choice) in self.former_choices.iter().rev() {
                self.plan.choices[id] = choice;
            }
        }
        self.former_choices.clear();
    }

    fn drop_idle_copies(&mut self) {
        for id in 0..self.block.values.len() {
            self.change(id).copy_readers = 0;
            self.try_change(0.0);
        }
    }
}

/// Each pipe's operations spread evenly over the words, in the order that the block gave them.
fn first_plan(block: &Block, words: usize) -> Plan {
    let pipe_of = |value: &Value| {
        let pipes = [Pipe::Mul, Pipe::Add, Pipe::Signal];
        pipes.into_iter().find(|&pipe| can_run(value, pipe))
    };
    let choices = block.values.iter().enumerate().map(|(id, value)| {
        let pipe = pipe_of(value);
        let sharing = |values: &[Value]| values.iter().filter(|v| pipe_of(v) == pipe).count();
        let spread = sharing(&block.values[..id]) * words / sharing(&block.values);
        Choice {
            word: pipe.map_or(0, |_| spread),
            pipe: pipe.unwrap_or(Pipe::Add),
            home: homes(value)[0],
            copy_word: 0,
            copy_place: Place::Accumulator,
            copy_readers: 0,
        }
    });
    Plan {
        words,
        choices: choices.collect(),
    }
}

fn can_run(value: &Value, pipe: Pipe) -> bool {
    value.op().is_some_and(|op| op.mnemonic(pipe).is_some())
}

fn can_copy(value: &Value) -> bool {
    !matches!(value.source, Source::Immediate(_) | Source::R5)
        && matches!(value.sink, Sink::None | Sink::Register(_))
}

fn homes(value: &Value) -> &'static [Place] {
    match (&value.source, &value.sink) {
        (Source::Uniform, _) => &[Place::A, Place::B],
        (Source::Op(Op::Collect { .. }, _), _) => &[Place::Own],
        (Source::Op(..), Sink::None) => &SCRATCH,
        (Source::Op(..), Sink::Register(_)) => &[
            Place::Own,
            Place::Own,
            Place::Accumulator,
            Place::A,
            Place::B,
        ],
        _ => &[Place::Own],
    }
}

/// Steele, Lea and Flood's SplitMix64: the search draws billions of numbers and needs no secrecy.
struct SplitMix(u64);

impl SplitMix {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    fn below(&mut self, bound: usize) -> usize {
        (((self.next() >> 32) * bound as u64) >> 32) as usize
    }

    /// From `first` up to but not including `end`; `first` if that is empty.
    fn within(&mut self, first: usize, end: usize) -> usize {
        first + self.below(end.saturating_sub(first))
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn unit(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }
}
