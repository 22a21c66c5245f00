//! List scheduling: a first plan that keeps to the pipes and the number of registers, but not yet
//! to the ports.

use std::cmp::Reverse;

use crate::block::{Block, Id, Source};
use crate::op::{Op, Pipe};
use crate::order::{Order, TAKEN, WAITING};
use crate::plan::{Choice, Plan};

/// How far a draft may look down the row for work. A short reach keeps lives short.
const REACHES: [usize; 7] = [4, 8, 16, 32, 64, 128, 512];
/// Each link in a chain of operations counts as so many half words, to judge when it must start.
const URGENCIES: [usize; 3] = [0, 3, 6];
/// Looking ahead leaves one register in so many free, for copies and the balance of the regfiles.
const SPARE_ONE_IN: usize = 8;
/// A word more is as bad as temporaries that live for this many words longer, in all.
const WORD_COST: usize = 50;
/// A QPU fetches two uniforms in about so many words.
const UNIFORM_PAIR_WORDS: usize = 3;

/// The best draft of several styles.
pub(crate) fn draft(block: &Block, orders: &[Order<'_>]) -> Option<Plan> {
    let styles = REACHES.map(|reach| URGENCIES.map(|urgency| (reach, urgency)));
    let styles = styles.as_flattened();
    let drafts = orders.iter().flat_map(|order| {
        let pack = |&(reach, urgency)| Draft::new(block, order, reach, urgency).finish();
        styles.iter().map(pack)
    });
    drafts.min_by_key(|plan| {
        let life = |id| Some(plan.reads(block, id, false).max()? - plan.choices[id].word);
        let temporaries = (0..block.values.len()).filter(|&id| block.values[id].is_temporary());
        plan.words * WORD_COST + temporaries.filter_map(life).sum::<usize>()
    })
}

struct Draft<'a> {
    block: &'a Block,
    /// Its first `placed` operations have their words.
    order: Order<'a>,
    placed: usize,
    reach: usize,
    /// For each operation, when so few are left that it comes before its turn.
    urgent_from: Vec<usize>,
    /// Whether there is no time to read a uniform again for each reader.
    copies_uniforms: bool,
    choices: Vec<Choice>,
    /// The word that makes each value, or that first reads a uniform.
    made_in: Vec<Option<usize>>,
    /// The words that read a new uniform.
    fetches: Vec<usize>,
    word: usize,
    /// Which pipes that word has filled.
    busy: [bool; 3],
}

impl<'a> Draft<'a> {
    fn new(block: &'a Block, order: &Order<'a>, reach: usize, urgency: usize) -> Self {
        let mut chains = vec![1; block.values.len()];
        for &id in order.ops.iter().rev() {
            for &leader in &order.leaders[id] {
                chains[leader] = chains[leader].max(chains[id] + 1);
            }
        }
        let (ops, words) = (order.ops.len(), block.least_words());
        let urgent_from = |chain: usize| chain * urgency * ops / (2 * words);
        Self {
            block,
            order: order.clone(),
            placed: 0,
            reach,
            urgent_from: chains.into_iter().map(urgent_from).collect(),
            copies_uniforms: block.is_dense_with_uniforms(),
            choices: block.values.iter().map(Choice::first).collect(),
            made_in: vec![None; block.values.len()],
            fetches: Vec::new(),
            word: 0,
            busy: [false; 3],
        }
    }

    fn finish(mut self) -> Plan {
        while self.placed < self.order.ops.len() {
            // The add pipe first gets what only it can do, and later what the mul pipe has left.
            self.fill(Pipe::Signal, |_| true);
            self.fill(Pipe::Add, |op| op.mnemonic(Pipe::Mul).is_none());
            self.fill(Pipe::Mul, |_| true);
            self.fill(Pipe::Add, |_| true);
            (self.word, self.busy) = (self.word + 1, [false; 3]);
        }
        let mut plan = Plan {
            words: self.word.max(Plan::MIN_WORDS - 1),
            choices: self.choices,
        };
        plan.insert_word(plan.words + 1 - Plan::MIN_WORDS);
        plan
    }

    fn fill(&mut self, pipe: Pipe, wants: fn(Op) -> bool) {
        let suits = |op: Op| wants(op) && op.mnemonic(pipe).is_some();
        if self.busy[pipe as usize] {
            return;
        }
        let Some(id) = self.first_ready(|id| self.block.values[id].op().is_some_and(suits)) else {
            return;
        };
        let shared = self.new_uniform(id).filter(|&uniform| {
            self.copies_uniforms && self.block.values[uniform].readers.len() > 1
        });
        let Some(uniform) = shared else {
            return self.place(id, pipe);
        };

        // The one read serves both pipes: a first reader, and the only other or else a copy.
        self.fetch(uniform);
        let readers = &self.block.values[uniform].readers;
        let mut partner = None;
        if !self.busy[Pipe::Add as usize] && self.block.values[id].can_run(Pipe::Add) {
            self.place(id, Pipe::Add);
            let can_pair =
                |other| readers.contains(&other) && self.block.values[other].can_run(Pipe::Mul);
            partner = self.first_ready(|other| readers.len() == 2 && can_pair(other));
        }
        match partner {
            Some(partner) => self.place(partner, Pipe::Mul),
            None => self.busy[Pipe::Mul as usize] = true,
        }
        self.choices[uniform].copy_word = self.word;
    }

    fn first_ready(&self, suits: impl Fn(Id) -> bool) -> Option<Id> {
        let ops = &self.order.ops;
        let near = self.placed..ops.len().min(self.placed + self.reach);
        let is_ready = |&position: &usize| suits(ops[position]) && self.is_ready(position);
        let urgent_from = |&position: &usize| self.urgent_from[ops[position]];
        let urgent =
            (near.clone()).filter(|position| urgent_from(position) > ops.len() - self.placed);
        let first = urgent
            .filter(is_ready)
            .min_by_key(|position| Reverse(urgent_from(position)));
        first
            .or_else(|| near.clone().find(is_ready))
            .map(|position| ops[position])
    }

    fn is_ready(&self, position: usize) -> bool {
        let id = self.order.ops[position];
        let is_made = |&leader: &Id| self.made_in[leader].is_some_and(|word| word < self.word);
        let has_passed = |back: usize, words: usize| {
            let fetch = self.fetches.iter().nth_back(back);
            fetch.is_none_or(|&word| word + words <= self.word)
        };
        let can_fetch =
            has_passed(0, self.block.uniform_spacing) && has_passed(1, UNIFORM_PAIR_WORDS);
        self.order.leaders[id].iter().all(is_made)
            && (can_fetch || self.new_uniform(id).is_none())
            && self.has_room_for(position)
    }

    /// Whether the operation can come before those that it follows in the row.
    fn has_room_for(&self, position: usize) -> bool {
        let id = self.order.ops[position];
        let effect = self.order.effect(id);
        let waiting = |others| effect.growth(others)[WAITING];
        let is_move = self.block.values[id].op() == Some(Op::Move);
        if is_move && waiting(self.placed) > waiting(position).max(0) {
            return false;
        }
        let registers = self.block.registers();
        let limit = (registers - registers / SPARE_ONE_IN) as i32;
        (self.placed..position).all(|gap| {
            let taken = self.order.passed(&effect, position, gap)[TAKEN];
            taken <= limit.max(self.order.crowds[gap + 1][TAKEN])
        })
    }

    /// A uniform that the operation would be the first to read.
    fn new_uniform(&self, id: Id) -> Option<Id> {
        let is_new = |&operand: &Id| {
            self.block.values[operand].source == Source::Uniform && self.made_in[operand].is_none()
        };
        self.block.values[id]
            .operands()
            .iter()
            .copied()
            .find(is_new)
    }

    fn fetch(&mut self, uniform: Id) {
        self.made_in[uniform] = Some(self.word);
        self.fetches.push(self.word);
        self.choices[uniform].copy_word = self.word.saturating_sub(1);
    }

    fn place(&mut self, id: Id, pipe: Pipe) {
        while let Some(uniform) = self.new_uniform(id) {
            self.fetch(uniform);
        }
        (self.choices[id].word, self.choices[id].pipe) = (self.word, pipe);
        (self.made_in[id], self.busy[pipe as usize]) = (Some(self.word), true);
        self.order.move_to(id, self.placed);
        self.placed += 1;
    }
}
