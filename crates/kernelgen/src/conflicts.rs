//! Scores a plan by how far it is from something that a QPU can run. Zero means that it can.

use std::mem;

use crate::block::{Block, File, Id, Op, Pipe, Register, Sink, Source, Value};
use crate::plan::{Place, Plan};

/// Penalties, in tenths of a clash over a port. What lasts several words costs less for each.
const CLASH: i32 = 10;
const OUT_OF_ORDER: i32 = 14;
const SHORT_OF_ACCUMULATORS: i32 = 6;
const SHORT_OF_REGISTERS: i32 = 3;
const EACH_FURTHER_WORD: i32 = 2;

/// What a word has only so much of.
#[derive(Clone, Copy)]
enum Resource {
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
    Accumulators,
    ScratchA,
    ScratchB,
}

const RESOURCES: usize = Resource::ScratchB as usize + 1;

impl Resource {
    fn penalty(self) -> i32 {
        match self {
            Self::AddPipe => 2 * CLASH,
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
}

impl Demand {
    fn once(&mut self, resource: Resource, word: usize) {
        self.spans.push((resource, word, word + 1));
    }

    fn not_before(&mut self, word: usize, earliest: usize, penalty: i32) {
        if word < earliest {
            self.penalty += penalty + EACH_FURTHER_WORD * (earliest - word - 1) as i32;
        }
    }

    /// Replaces this with the demand of value `id`.
    pub(crate) fn measure(&mut self, block: &Block, plan: &Plan, id: Id) {
        self.spans.clear();
        self.penalty = 0;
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
            self.storage(block, plan, id, true, Some(choice.copy_word));
        }
        if let Some(next) = value.overwritten_by {
            let choice = &plan.choices[next];
            let by_copy = choice.must_copy(&block.values[next]);
            let write = if by_copy {
                choice.copy_word
            } else {
                choice.word
            };
            self.not_before(write, last_read, CLASH);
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
        let own = own_register(value).filter(|_| place == Place::Own);
        let ready = match written {
            Some(word) => word + 1 + usize::from(file.is_some()),
            None => usize::from(own.is_some_and(|register| register.late)),
        };

        let (mut last_read, mut counted) = (written.unwrap_or(0), 0u128);
        for word in plan.reads(block, id, is_copy) {
            let too_early = written.is_some_and(|write| word <= write);
            self.not_before(word, ready, CLASH + i32::from(too_early) * OUT_OF_ORDER);
            last_read = last_read.max(word);
            // Both pipes can take one read.
            if counted >> word & 1 == 0 {
                counted |= 1 << word;
                let next_uniform = plan.words.min(word + block.uniform_spacing);
                self.read(value, file, is_copy, word, next_uniform);
            }
        }

        let Some(word) = written else {
            return last_read;
        };
        if value.sink == Sink::R5 {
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
            Source::Uniform => self.spans.push((Resource::UniformStream, word, until)),
            _ => {}
        }
    }
}

pub(crate) fn own_register(value: &Value) -> Option<&Register> {
    match (&value.source, &value.sink) {
        (Source::Register(register), _) | (_, Sink::Register(register)) => Some(register),
        _ => None,
    }
}

/// The regfile whose ports a place needs.
fn file_of(value: &Value, place: Place) -> Option<File> {
    match place {
        Place::Accumulator => None,
        Place::A => Some(File::A),
        Place::B => Some(File::B),
        // An immediate takes the place of the B read.
        Place::Own if matches!(value.source, Source::Immediate(_)) => Some(File::B),
        Place::Own => own_register(value).map(|register| register.file),
    }
}

/// The sum of all demands, kept up to date as single ones change.
pub(crate) struct Ledger {
    demands: Vec<Demand>,
    /// What is left of each resource in each word. Below zero it is overbooked.
    left: [[i8; Self::MAX_WORDS]; RESOURCES],
    pub(crate) penalty: i32,
}

impl Ledger {
    pub(crate) const MAX_WORDS: usize = 128;

    pub(crate) fn new(block: &Block, plan: &Plan) -> Self {
        let scratch = |file| block.scratch.iter().filter(|r| r.file == file).count() as i8;
        let mut left = [[1; Self::MAX_WORDS]; RESOURCES];
        left[Resource::Accumulators as usize].fill(4);
        left[Resource::ScratchA as usize].fill(scratch(File::A));
        left[Resource::ScratchB as usize].fill(scratch(File::B));
        for taken in [Resource::AddPipe, Resource::MulPipe, Resource::SignalField] {
            left[taken as usize][plan.branch_word()] = 0;
        }
        let mut ledger = Self {
            demands: vec![Demand::default(); block.values.len()],
            left,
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
        self.penalty += self.demands[id].penalty - demand.penalty;
        for &(resource, start, end) in &demand.spans {
            for left in &mut self.left[resource as usize][start..end] {
                self.penalty -= i32::from(*left < 0) * resource.penalty();
                *left += 1;
            }
        }
        for &(resource, start, end) in &self.demands[id].spans {
            for left in &mut self.left[resource as usize][start..end] {
                *left -= 1;
                self.penalty += i32::from(*left < 0) * resource.penalty();
            }
        }
    }

    /// Whether value `id` has a part in some conflict.
    pub(crate) fn is_troubled(&self, id: Id) -> bool {
        let demand = &self.demands[id];
        let overbooked = |&(resource, start, end): &(Resource, usize, usize)| {
            let span = &self.left[resource as usize][start..end];
            span.iter().any(|&left| left < 0)
        };
        demand.penalty > 0 || demand.spans.iter().any(overbooked)
    }
}
