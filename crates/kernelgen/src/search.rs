//! Local search over plans: small random changes, kept or undone by what they cost.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::assign::assign;
use crate::block::{Block, Id, Sink, Value};
use crate::conflicts::{Conflict, Demand, Ledger};
use crate::op::Pipe;
use crate::plan::{Choice, Place, Plan};
use crate::random::SplitMix;

/// In the units of the ledger's penalties.
const FIRST_TEMPERATURE: f64 = 3.6;
const LAST_TEMPERATURE: f64 = 1.1;
const ATTACK_TEMPERATURE: f64 = 2.4;
const ATTACK_STEPS: u64 = 200;
/// A copy is no conflict, but idle ones would crowd out the useful ones.
const EXTRA_COST: f64 = 1.4;

/// Looks for a plan of exactly `words` words, for up to `effort` million steps.
pub fn search(block: &Block, words: usize, effort: u64, seed: u64) -> Result<Plan> {
    let lengths = Plan::MIN_WORDS..=Plan::MAX_WORDS;
    ensure!(lengths.contains(&words), "a block has {lengths:?} words");
    let mut search = Search::new(block, first_plan(block, words), seed);
    let least = search.anneal(FIRST_TEMPERATURE..LAST_TEMPERATURE, effort * 1_000_000);
    if least == 0 {
        search.polish(effort * 10_000, 0.0);
    }
    ensure!(
        least == 0 && assign(block, &search.plan).is_ok(),
        "no plan of {words} words for {} (least penalty {least}); try another seed or more effort",
        block.name
    );
    Ok(search.plan)
}

pub(crate) struct Search<'a> {
    block: &'a Block,
    pub(crate) plan: Plan,
    pub(crate) ledger: Ledger,
    random: SplitMix,
    /// The values that are made or read.
    used: Vec<Id>,
    /// The operations of each word.
    by_word: Vec<Vec<Id>>,
    /// That of the conflict under attack.
    hot_word: Option<usize>,
    /// Whether no change may bring a conflict.
    is_strict: bool,
    /// For each value, those whose demand depends on its choice.
    dependants: Vec<Vec<Id>>,
    /// The former choices and demands behind the change on trial.
    former_choices: Vec<(Id, Choice)>,
    former_demands: Vec<Demand>,
    remeasured: Vec<Id>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(block: &'a Block, plan: Plan, seed: u64) -> Self {
        let mut by_word = vec![Vec::new(); plan.words];
        let mut dependants: Vec<Vec<Id>> = (0..block.values.len()).map(|id| vec![id]).collect();
        for (id, value) in block.values.iter().enumerate() {
            let followers = value.followers.iter().map(|&(follower, _)| follower);
            let others = value.readers.iter().copied().chain(followers);
            let lenders = value.lenders.iter().copied();
            for other in others.chain(value.overwritten_by).chain(lenders) {
                dependants[other].push(id);
            }
            if value.op().is_some() {
                by_word[plan.choices[id].word].push(id);
            }
        }
        let is_used =
            |&id: &Id| block.values[id].op().is_some() || !block.values[id].readers.is_empty();
        Self {
            block,
            ledger: Ledger::new(block, &plan),
            plan,
            random: SplitMix(seed),
            used: (0..block.values.len()).filter(is_used).collect(),
            by_word,
            hot_word: None,
            is_strict: false,
            dependants,
            former_choices: Vec::new(),
            former_demands: vec![Demand::default(); block.values.len()],
            remeasured: Vec::new(),
        }
    }

    /// Stops once no conflict is left, and returns the least penalty that it reached.
    pub(crate) fn anneal(&mut self, temperatures: Range<f64>, steps: u64) -> i32 {
        let mut least = self.ledger.penalty;
        let cooling = (temperatures.start - temperatures.end) / steps as f64;
        for step in 0..steps {
            if least == 0 {
                break;
            }
            let id = self.pick();
            self.step(id, temperatures.start - cooling * step as f64);
            least = least.min(self.ledger.penalty);
        }
        least
    }

    /// Tries changes around one conflict for a while. Returns its word, and the steps taken.
    pub(crate) fn attack(&mut self, conflict: Conflict) -> (usize, u64) {
        let (word, mut suspects) = self.ledger.parties(conflict);
        let word = word.min(self.plan.words - 1);
        if let Conflict::Untimely(id) = conflict {
            let value = &self.block.values[id];
            suspects.extend(value.overwritten_by.iter().chain(&value.lenders));
            suspects.extend(value.followers.iter().map(|&(follower, _)| follower));
        }
        self.hot_word = Some(word);
        for n in 0..suspects.len() {
            let value = &self.block.values[suspects[n]];
            suspects.extend(self.hot_reader(value).map(|reader| value.readers[reader]));
        }
        for steps in 1..=ATTACK_STEPS {
            let mut id = self.random.pick(&suspects);
            // Room may have to be made by values that have no part in it.
            if self.random.below(5) == 0 {
                let end = self.plan.words.min(word + 4);
                let near = &self.by_word[self.random.within(word.saturating_sub(3), end)];
                if !near.is_empty() {
                    let bystander = self.random.pick(near);
                    id = self.random.pick(&self.dependants[bystander]);
                }
            }
            self.step(id, ATTACK_TEMPERATURE);
            if !self.ledger.has(conflict) {
                return (word, steps);
            }
        }
        (word, ATTACK_STEPS)
    }

    /// The number of the value's reader that is nearest to the conflict under attack.
    fn hot_reader(&self, value: &Value) -> Option<usize> {
        let word = self.hot_word?;
        (0..value.readers.len())
            .min_by_key(|&n| self.plan.choices[value.readers[n]].word.abs_diff(word))
    }

    fn step(&mut self, id: Id, temperature: f64) {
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
        for _ in 0..3 {
            let id = self.random.pick(&self.used);
            if self.ledger.is_troubled(id) {
                let readers = &self.block.values[id].readers;
                let near = self.random.below(readers.len() + 1);
                return readers.get(near).copied().unwrap_or(id);
            }
        }
        self.random.pick(&self.used)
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
        let pipe = if value.can_run(wanted) {
            wanted
        } else {
            old.pipe
        };

        let mut others = self.by_word[word].iter().copied();
        if let Some(other) = others.find(|&other| self.plan.choices[other].pipe == pipe) {
            let fits = self.block.values[other].can_run(old.pipe);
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
        let copies = Place::copies(self.block, value);
        let kind = if copies.is_empty() {
            0
        } else {
            self.random.below(8)
        };
        if matches!(kind, 0..=3) {
            choice.home = self.random.pick(Place::homes(value));
        }
        match kind {
            1 | 2 => choice.copy_readers = 0,
            3 | 4 => self.choose_copy(id, &mut choice),
            5 if readers > 0 => {
                let hot = self.hot_reader(value);
                choice.copy_readers ^= 1 << hot.unwrap_or_else(|| self.random.below(readers));
            }
            6 => choice.copy_place = self.random.pick(copies),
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
        let hot = self.hot_reader(value).filter(|_| self.random.below(2) == 0);
        let served = hot.unwrap_or_else(|| self.random.below(value.readers.len() + 1));
        let served = reads.clone().nth(served);
        choice.copy_word = match served {
            Some(read) => read.saturating_sub(distance - self.random.below(2)),
            None => (choice.word + distance).min(self.plan.words - 1),
        };
        choice.copy_place = self.random.pick(Place::copies(self.block, value));
        let first = choice.copy_word + self.random.within(1, 3);
        let end = self.random.pick(&[first + 5, usize::MAX, usize::MAX]);
        choice.copy_readers = (reads.enumerate())
            .filter(|(_, read)| (first..end).contains(read))
            .fold(0, |readers, (n, _)| readers | 1 << n);
    }

    /// Keeps the pending change if it costs at most `allowance`.
    fn try_change(&mut self, allowance: f64) {
        let before = (self.ledger.penalty, self.ledger.extras);
        self.remeasured.clear();
        for &(id, former) in &self.former_choices {
            let (value, choice) = (&self.block.values[id], self.plan.choices[id]);
            if choice == former {
                continue;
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
        if (self.is_strict && self.ledger.penalty > 0)
            || f64::from(self.ledger.penalty - before.0)
                + EXTRA_COST * f64::from(self.ledger.extras - before.1)
                > allowance
        {
            for (&id, demand) in self.remeasured.iter().zip(&mut self.former_demands) {
                self.ledger.exchange(id, demand);
            }
            for &(id, choice) in self.former_choices.iter().rev() {
                self.plan.choices[id] = choice;
            }
        }
        for &(id, former) in &self.former_choices {
            let (from, to) = (former.word, self.plan.choices[id].word);
            if let Some(at) = self.by_word[from].iter().position(|&other| other == id) {
                self.by_word[from].swap_remove(at);
                self.by_word[to].push(id);
            }
        }
        self.former_choices.clear();
    }

    /// Sheds copies and reads of uniforms from a plan without conflicts.
    pub(crate) fn polish(&mut self, steps: u64, temperature: f64) {
        (self.is_strict, self.hot_word) = (true, None);
        for _ in 0..steps {
            let id = self.random.pick(&self.used);
            self.step(id, temperature);
        }
    }
}

/// Each pipe's operations spread evenly over the words, in the order that the block gave them.
fn first_plan(block: &Block, words: usize) -> Plan {
    let pipe_of = |value: &Value| {
        let pipes = [Pipe::Mul, Pipe::Add, Pipe::Signal];
        pipes.into_iter().find(|&pipe| value.can_run(pipe))
    };
    let choices = block.values.iter().enumerate().map(|(id, value)| {
        let pipe = pipe_of(value);
        let sharing = |values: &[Value]| values.iter().filter(|v| pipe_of(v) == pipe).count();
        let spread = sharing(&block.values[..id]) * words / sharing(&block.values);
        Choice {
            word: pipe.map_or(0, |_| spread),
            pipe: pipe.unwrap_or(Pipe::Add),
            ..Choice::first(value)
        }
    });
    Plan {
        words,
        choices: choices.collect(),
    }
}
