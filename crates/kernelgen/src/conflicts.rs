//! Scores a plan by how far it is from something that a QPU can run. Zero means that it can.

use std::mem;

use crate::block::{Block, File, Id, Sink, Source, Value};
use crate::op::{Op, Pipe};
use crate::plan::{Place, Plan};

/// Penalties, in tenths of a clash over a port. What lasts several words costs less for each.
const CLASH: i32 = 10;
const OUT_OF_ORDER: i32 = 14;
const SHORT_OF_ACCUMULATORS: i32 = 6;
const SHORT_OF_REGISTERS: i32 = 3;
const EACH_FURTHER_WORD: i32 = 2;

/// What a plan can do without, at a cost, is counted in copies. A key that is read again for a
/// second reader must cost more than a copy of it.
const MASK_READ: i32 = 2;
const KEY_READ: i32 = 3;

/// How much of a raised price stays when prices sink.
const KEPT_PERCENT: i32 = 70;

/// What a word has only so much of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resource {
    AddPipe,
    MulPipe,
    /// A word holds a signal or a small immediate, not both.
    SignalField,
    /// A TMU request or a TMU load (H10).
    Peripheral,
    ReadA,
    ReadB,
    WriteA,
    WriteB,
    R4,
    R5,
    UniformStream,
    /// Reads in adjacent words may have to wait, which is no conflict.
    UniformPace,
    Accumulators,
    ScratchA,
    ScratchB,
}

const RESOURCES: usize = Resource::ALL.len();

impl Resource {
    const ALL: [Self; 15] = [
        Self::AddPipe,
        Self::MulPipe,
        Self::SignalField,
        Self::Peripheral,
        Self::ReadA,
        Self::ReadB,
        Self::WriteA,
        Self::WriteB,
        Self::R4,
        Self::R5,
        Self::UniformStream,
        Self::UniformPace,
        Self::Accumulators,
        Self::ScratchA,
        Self::ScratchB,
    ];

    fn scratch(file: File) -> Self {
        match file {
            File::A => Self::ScratchA,
            File::B => Self::ScratchB,
        }
    }

    fn penalty(self) -> i32 {
        match self {
            Self::AddPipe => 2 * CLASH,
            Self::UniformPace => 0,
            Self::Accumulators | Self::R4 | Self::R5 => SHORT_OF_ACCUMULATORS,
            Self::ScratchA | Self::ScratchB | Self::UniformStream => SHORT_OF_REGISTERS,
            _ => CLASH,
        }
    }
}

/// All that one value asks for: each resource with a span of words, and a penalty of its own.
#[derive(Clone, Default)]
pub(crate) struct Demand {
    spans: Vec<(Resource, usize, usize)>,
    penalty: i32,
    /// A word that earned that penalty.
    blamed: usize,
    extras: i32,
}

impl Demand {
    fn once(&mut self, resource: Resource, word: usize) {
        self.spans.push((resource, word, word + 1));
    }

    fn not_before(&mut self, word: usize, earliest: usize, penalty: i32) {
        if word < earliest {
            self.penalty += penalty + EACH_FURTHER_WORD * (earliest - word - 1) as i32;
            self.blamed = word;
        }
    }

    /// Replaces this with the demand of value `id`.
    pub(crate) fn measure(&mut self, block: &Block, plan: &Plan, id: Id) {
        self.spans.clear();
        (self.penalty, self.extras) = (0, 0);
        let (value, choice) = (&block.values[id], &plan.choices[id]);
        let written = value.op().map(|_| choice.word);
        if let Some(word) = written {
            self.operation(value, choice.pipe, word);
        }
        for &(follower, gap) in &value.followers {
            self.not_before(plan.choices[follower].word, choice.word + gap, OUT_OF_ORDER);
        }
        let last_read = self.storage(block, plan, id, false, written);
        if choice.is_copied(value) {
            self.once(Resource::MulPipe, choice.copy_word);
            self.extras += 1;
            self.storage(block, plan, id, true, Some(choice.copy_word));
        }
        if let Some(next) = value.overwritten_by {
            self.not_before(plan.output_word(block, next), last_read, CLASH);
        }
    }

    fn operation(&mut self, value: &Value, pipe: Pipe, word: usize) {
        let resource = match pipe {
            Pipe::Add => Resource::AddPipe,
            Pipe::Mul => Resource::MulPipe,
            Pipe::Signal => Resource::SignalField,
        };
        self.once(resource, word);
        if pipe == Pipe::Signal || matches!(value.sink, Sink::Peripheral(_)) {
            self.once(Resource::Peripheral, word);
        }
    }

    /// Charges for the home or the copy of a value, and returns the last word that reads it.
    fn storage(
        &mut self,
        block: &Block,
        plan: &Plan,
        id: Id,
        is_copy: bool,
        written: Option<usize>,
    ) -> usize {
        let (value, choice) = (&block.values[id], &plan.choices[id]);
        let place = if is_copy {
            choice.copy_place
        } else {
            choice.home
        };
        let file = file_of(value, place);
        let own = value.own_register().filter(|_| place == Place::Own);
        let ready = match written {
            Some(word) => word + 1 + usize::from(file.is_some()),
            None => usize::from(own.is_some_and(|register| register.late)),
        };

        let (mut last_read, mut counted) = (written.unwrap_or(0), [0_u64; Plan::MAX_WORDS / 64]);
        for word in plan.reads(block, id, is_copy) {
            let too_early = written.is_some_and(|write| word <= write);
            self.not_before(word, ready, CLASH + i32::from(too_early) * OUT_OF_ORDER);
            last_read = last_read.max(word);
            // Both pipes can take one read.
            if counted[word / 64] >> (word % 64) & 1 == 0 {
                counted[word / 64] |= 1 << (word % 64);
                let next_uniform = plan.words.min(word + block.uniform_spacing);
                self.read(value, file, is_copy, word, next_uniform);
            }
        }

        if let Some(register) = own.filter(|_| value.shares_register) {
            let (start, end) = written.map_or((0, last_read), |word| (word, plan.words));
            self.spans
                .push((Resource::scratch(register.file), start, end));
        }
        let Some(word) = written else {
            return last_read;
        };
        for &lender in &value.lenders {
            if own.is_none() && file == file_of(&block.values[lender], Place::Own) {
                self.not_before(plan.output_word(block, lender), last_read, CLASH);
            }
        }
        if value.sink == Sink::R5 || place == Place::R5 {
            let until = if value.readers.is_empty() {
                plan.words
            } else {
                last_read
            };
            self.spans.push((Resource::R5, word, until));
            // r5rep is an address in the B space.
            self.once(Resource::WriteB, word);
        }
        match file {
            Some(File::A) => self.once(Resource::WriteA, word),
            Some(File::B) => self.once(Resource::WriteB, word),
            None => {}
        }
        let held = match place {
            Place::Accumulator => Some(Resource::Accumulators),
            Place::A => Some(Resource::ScratchA),
            Place::B => Some(Resource::ScratchB),
            Place::R5 => None,
            Place::Own => matches!(value.op(), Some(Op::Collect { .. })).then_some(Resource::R4),
        };
        if let Some(resource) = held {
            self.spans.push((resource, word, last_read.max(word + 1)));
        }
        if value.steers && own.is_some() {
            self.not_before(plan.branch_word(), ready, CLASH);
        } else if own.is_some_and(|register| !register.late) {
            self.not_before(plan.words, ready, CLASH);
        }
        last_read
    }

    /// A read of a uniform keeps the next one away `until` that word.
    fn read(
        &mut self,
        value: &Value,
        file: Option<File>,
        of_copy: bool,
        word: usize,
        until: usize,
    ) {
        match file {
            Some(File::A) => self.once(Resource::ReadA, word),
            Some(File::B) => self.once(Resource::ReadB, word),
            None => {}
        }
        match value.source {
            _ if of_copy => {}
            Source::Immediate(_) => self.once(Resource::SignalField, word),
            Source::Uniform => {
                self.spans.push((Resource::UniformStream, word, until));
                self.spans.push((Resource::UniformPace, word, word + 2));
                self.extras += if value.readers.len() > 2 {
                    MASK_READ
                } else {
                    KEY_READ
                };
            }
            _ => {}
        }
    }
}

/// The regfile whose ports a place needs.
fn file_of(value: &Value, place: Place) -> Option<File> {
    match place {
        Place::Accumulator | Place::R5 => None,
        Place::A => Some(File::A),
        Place::B => Some(File::B),
        // An immediate takes the place of the B read.
        Place::Own if matches!(value.source, Source::Immediate(_)) => Some(File::B),
        Place::Own => value.own_register().map(|register| register.file),
    }
}

/// The sum of all demands, kept up to date as single ones change.
pub(crate) struct Ledger {
    demands: Vec<Demand>,
    /// What is left of each resource in each word. Below zero it is overbooked.
    left: [[i8; Plan::MAX_WORDS + 1]; RESOURCES],
    /// What overbooking costs. A search may raise it where a conflict will not go away.
    prices: [[i16; Plan::MAX_WORDS]; RESOURCES],
    /// Likewise for each demand's own penalty, in halves.
    weights: Vec<i32>,
    pub(crate) penalty: i32,
    /// The reads of uniforms and the copies. They are no conflict, but fewer are better.
    pub(crate) extras: i32,
}

#[derive(Clone, Copy)]
pub(crate) enum Conflict {
    Overbooked(Resource, usize),
    /// Something comes too early for a value.
    Untimely(Id),
}

impl Ledger {
    pub(crate) fn new(block: &Block, plan: &Plan) -> Self {
        let scratch = |file| block.scratch.iter().filter(|r| r.file == file).count() as i8;
        let mut left = [[1; Plan::MAX_WORDS + 1]; RESOURCES];
        left[Resource::Accumulators as usize].fill(4);
        left[Resource::ScratchA as usize].fill(scratch(File::A));
        left[Resource::ScratchB as usize].fill(scratch(File::B));
        for taken in [Resource::AddPipe, Resource::MulPipe, Resource::SignalField] {
            left[taken as usize][plan.branch_word()] = 0;
        }
        let mut ledger = Self {
            demands: vec![Demand::default(); block.values.len()],
            left,
            prices: Resource::ALL.map(|resource| [resource.penalty() as i16; Plan::MAX_WORDS]),
            weights: vec![2; block.values.len()],
            extras: 0,
            penalty: 0,
        };
        for id in 0..block.values.len() {
            let mut demand = Demand::default();
            demand.measure(block, plan, id);
            ledger.exchange(id, &mut demand);
        }
        ledger
    }

    /// Books `demand` for value `id`, and leaves the former demand in its place.
    pub(crate) fn exchange(&mut self, id: Id, demand: &mut Demand) {
        mem::swap(&mut self.demands[id], demand);
        let weighed = |demand: &Demand| demand.penalty * self.weights[id] / 2;
        self.penalty += weighed(&self.demands[id]) - weighed(demand);
        self.extras += self.demands[id].extras - demand.extras;
        let mut book = |resource: Resource, start: usize, end: usize, change: i8| {
            for word in start..end {
                let left = &mut self.left[resource as usize][word];
                if (*left).min(*left - change) < 0 {
                    self.extras += i32::from(resource == Resource::UniformPace) * i32::from(change);
                    self.penalty +=
                        i32::from(self.prices[resource as usize][word]) * i32::from(change);
                }
                *left -= change;
            }
        };
        // Spans can be long, and most changes move only one end of one.
        let (old, new) = (&demand.spans, &self.demands[id].spans);
        for n in 0..old.len().max(new.len()) {
            match (old.get(n), new.get(n)) {
                (old, new) if old == new => {}
                (Some(&(former, from, to)), Some(&(resource, start, end)))
                    if former == resource && start < to && from < end =>
                {
                    book(resource, from, start, -1);
                    book(resource, end, to, -1);
                    book(resource, start, from, 1);
                    book(resource, to, end, 1);
                }
                (old, new) => {
                    for (span, change) in [(old, -1), (new, 1)] {
                        if let Some(&(resource, start, end)) = span {
                            book(resource, start, end, change);
                        }
                    }
                }
            }
        }
    }

    pub(crate) fn conflicts(&self, words: usize) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for (resource, left) in Resource::ALL.into_iter().zip(&self.left) {
            // A quick look spares most resources the slow one.
            if resource.penalty() > 0
                && left[..words].iter().fold(0, |signs, left| signs | left) < 0
            {
                let starts_run = |&n: &usize| left[n] < 0 && (n == 0 || left[n - 1] >= 0);
                let overbooked = (0..words).filter(starts_run);
                conflicts.extend(overbooked.map(|word| Conflict::Overbooked(resource, word)));
            }
        }
        let untimely = (0..self.demands.len()).filter(|&id| self.demands[id].penalty > 0);
        conflicts.extend(untimely.map(Conflict::Untimely));
        conflicts
    }

    pub(crate) fn has(&self, conflict: Conflict) -> bool {
        match conflict {
            Conflict::Overbooked(resource, word) => self.left[resource as usize][word] < 0,
            Conflict::Untimely(id) => self.demands[id].penalty > 0,
        }
    }

    /// The word of a conflict, and the values that have a part in it.
    pub(crate) fn parties(&self, conflict: Conflict) -> (usize, Vec<Id>) {
        match conflict {
            Conflict::Overbooked(resource, word) => {
                let covers = |span: &(Resource, usize, usize)| {
                    span.0 == resource && (span.1..span.2).contains(&word)
                };
                let has_part = |&id: &Id| self.demands[id].spans.iter().any(covers);
                (word, (0..self.demands.len()).filter(has_part).collect())
            }
            Conflict::Untimely(id) => (self.demands[id].blamed, vec![id]),
        }
    }

    /// Makes a conflict dearer, and returns how often that has happened to it.
    pub(crate) fn raise(&mut self, conflict: Conflict) -> i32 {
        match conflict {
            Conflict::Overbooked(resource, first) => {
                let (left, prices) = (
                    &self.left[resource as usize],
                    &mut self.prices[resource as usize],
                );
                let rise = (resource.penalty() + 1) / 2;
                for word in (first..Plan::MAX_WORDS).take_while(|&word| left[word] < 0) {
                    prices[word] += rise as i16;
                    self.penalty -= rise * i32::from(left[word]);
                }
                (i32::from(prices[first]) - resource.penalty()) / rise
            }
            Conflict::Untimely(id) => {
                let (penalty, weight) = (self.demands[id].penalty, self.weights[id]);
                self.penalty += penalty * (weight + 1) / 2 - penalty * weight / 2;
                self.weights[id] += 1;
                weight - 1
            }
        }
    }

    /// Lets prices sink part of the way back.
    pub(crate) fn relax(&mut self, words: usize) {
        self.penalty = 0;
        for (resource, (left, prices)) in Resource::ALL
            .into_iter()
            .zip(self.left.iter().zip(&mut self.prices))
        {
            let base = resource.penalty();
            for (left, price) in left.iter().zip(&mut prices[..words]) {
                *price = (base + (i32::from(*price) - base) * KEPT_PERCENT / 100) as i16;
                self.penalty -= i32::from(*price) * i32::from(*left.min(&0));
            }
        }
        for (demand, weight) in self.demands.iter().zip(&mut self.weights) {
            *weight = 2 + (*weight - 2) * KEPT_PERCENT / 100;
            self.penalty += demand.penalty * *weight / 2;
        }
    }

    /// Whether the add pipe and the mul pipe are idle in a word.
    pub(crate) fn idle_pipes(&self, word: usize) -> [bool; 2] {
        [Resource::AddPipe, Resource::MulPipe].map(|pipe| self.left[pipe as usize][word] > 0)
    }

    /// Whether value `id` has a part in some conflict.
    pub(crate) fn is_troubled(&self, id: Id) -> bool {
        let demand = &self.demands[id];
        let overbooked = |&(resource, start, end): &(Resource, usize, usize)| {
            let span = &self.left[resource as usize][start..end];
            resource.penalty() > 0 && span.iter().any(|&left| left < 0)
        };
        demand.penalty > 0 || demand.spans.iter().any(overbooked)
    }
}
