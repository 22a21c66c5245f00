//! When each operation of a block runs and where its result waits, and the text form of that.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};

use crate::block::{Block, Id, Sink, Source, Value};
use crate::op::{Op, Pipe};

/// A QPU fetches two uniforms ahead, at this pace.
const FETCH_SLOTS: f64 = 1.6;
/// Each cache line has sixteen, and takes four slots to come from L2.
const MISS_SLOTS_A_UNIFORM: f64 = 0.25;

/// A kind of storage. Which register of the kind is settled last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Accumulator,
    /// A scratch register in that regfile or, for a uniform, that read port.
    A,
    B,
    /// The register that the value's source or sink names.
    Own,
    /// For the copy of a value that is equal in all elements.
    R5,
}

impl Place {
    const SCRATCH: [Self; 3] = [Self::Accumulator, Self::A, Self::B];

    /// Where a value may be made or found. A search draws from the list, so it has repeats.
    pub(crate) fn homes(value: &Value) -> &'static [Self] {
        match (&value.source, &value.sink) {
            (Source::Uniform, _) => &[Self::A, Self::B],
            (Source::Op(Op::Collect { .. }, _), _) => &[Self::Own],
            (Source::Op(..), Sink::None) => &Self::SCRATCH,
            (Source::Op(..), Sink::Register(_)) => {
                &[Self::Own, Self::Own, Self::Accumulator, Self::A, Self::B]
            }
            _ => &[Self::Own],
        }
    }

    /// Where a value may be copied for its readers, if anywhere.
    pub(crate) fn copies(block: &Block, value: &Value) -> &'static [Self] {
        match (&value.source, &value.sink) {
            (Source::R5, _) | (_, Sink::R5 | Sink::Peripheral(_)) => &[],
            _ if value.is_scalar() && block.may_use_r5 => {
                &[Self::Accumulator, Self::A, Self::B, Self::R5, Self::R5]
            }
            _ => &Self::SCRATCH,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(crate) word: usize,
    pub(crate) pipe: Pipe,
    pub(crate) home: Place,
    /// The mul pipe may copy a value once, to free an accumulator or to get round a busy port.
    pub(crate) copy_word: usize,
    pub(crate) copy_place: Place,
    /// Bit n is set when the value's reader n takes the copy.
    pub(crate) copy_readers: u64,
}

impl Choice {
    pub(crate) fn first(value: &Value) -> Self {
        Self {
            word: 0,
            pipe: Pipe::Add,
            home: Place::homes(value)[0],
            copy_word: 0,
            copy_place: Place::Accumulator,
            copy_readers: 0,
        }
    }

    /// Whether it makes sense for the value, whatever the other choices are.
    fn suits(&self, block: &Block, value: &Value, words: usize) -> bool {
        let copy_suits = if self.must_copy(value) {
            self.copy_place == Place::Own
        } else {
            self.copy_readers == 0 || Place::copies(block, value).contains(&self.copy_place)
        };
        copy_suits
            && Place::homes(value).contains(&self.home)
            && (value.op().is_none() || value.can_run(self.pipe))
            && self.word.max(self.copy_word) < words
    }

    pub(crate) fn is_copied(&self, value: &Value) -> bool {
        self.copy_readers != 0 || self.must_copy(value)
    }

    /// Whether the value reaches its output register only by the copy.
    pub(crate) fn must_copy(&self, value: &Value) -> bool {
        matches!(value.sink, Sink::Register(_)) && self.home != Place::Own
    }

    pub(crate) fn takes_copy(&self, reader: usize) -> bool {
        self.copy_readers >> reader & 1 == 1
    }
}

/// One choice for each value of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The block's length, with its branch.
    pub words: usize,
    pub(crate) choices: Vec<Choice>,
}

impl Plan {
    pub(crate) const MAX_WORDS: usize = 1024;
    /// Room for the branch and its delay slots.
    pub(crate) const MIN_WORDS: usize = 4;

    /// Whether it could have been made for `block`. It may still have conflicts.
    pub(crate) fn suits(&self, block: &Block) -> bool {
        let mut choices = self.choices.iter().zip(&block.values);
        (Self::MIN_WORDS..=Self::MAX_WORDS).contains(&self.words)
            && self.choices.len() == block.values.len()
            && choices.all(|(choice, value)| choice.suits(block, value, self.words))
    }

    /// Makes `word` an empty one, moving the rest on.
    pub(crate) fn insert_word(&mut self, word: usize) {
        self.renumber(self.words + 1, |old| old + usize::from(old >= word));
    }

    /// Merges `word` with the next.
    pub(crate) fn remove_word(&mut self, word: usize) {
        self.renumber(self.words - 1, |old| old - usize::from(old > word));
    }

    fn renumber(&mut self, words: usize, new: impl Fn(usize) -> usize) {
        self.words = words;
        for choice in &mut self.choices {
            for word in [&mut choice.word, &mut choice.copy_word] {
                *word = new(*word).min(words - 1);
            }
        }
    }

    /// The word in which an output reaches its register.
    pub(crate) fn output_word(&self, block: &Block, id: Id) -> usize {
        let choice = &self.choices[id];
        if choice.must_copy(&block.values[id]) {
            choice.copy_word
        } else {
            choice.word
        }
    }

    /// A branch is followed by three words that still run.
    pub(crate) fn branch_word(&self) -> usize {
        self.words - 4
    }

    /// The words that read a value from its home, or else from its copy.
    pub(crate) fn reads<'a>(
        &'a self,
        block: &'a Block,
        id: Id,
        of_copy: bool,
    ) -> impl Iterator<Item = usize> + 'a {
        let (value, choice) = (&block.values[id], self.choices[id]);
        let readers = value.readers.iter().enumerate();
        readers
            .filter(move |&(n, _)| choice.takes_copy(n) == of_copy)
            .map(|(_, &reader)| self.choices[reader].word)
            .chain((!of_copy && choice.is_copied(value)).then_some(choice.copy_word))
    }

    /// The block's uniforms in the order that it reads them, each as often as it is read.
    pub fn uniform_reads(&self, block: &Block) -> Vec<Id> {
        let reads = self.timed_uniform_reads(block);
        reads.into_iter().map(|(_, id)| id).collect()
    }

    /// The time that the block takes, with its likely waits for uniforms.
    pub fn slots(&self, block: &Block) -> f64 {
        let (mut waited, mut ready) = (0.0, [0.0; 2]);
        for (word, _) in self.timed_uniform_reads(block) {
            let now = f64::max(word as f64 + waited, ready[0]);
            waited = now - word as f64 + MISS_SLOTS_A_UNIFORM;
            ready = [ready[1], f64::max(ready[1], now) + FETCH_SLOTS];
        }
        self.words as f64 + waited
    }

    fn timed_uniform_reads(&self, block: &Block) -> BTreeSet<(usize, Id)> {
        (0..block.values.len())
            .filter(|&id| block.values[id].source == Source::Uniform)
            .flat_map(|id| self.reads(block, id, false).map(move |word| (word, id)))
            .collect()
    }

    /// The same, by name.
    pub fn uniforms<'a>(&self, block: &'a Block) -> Vec<&'a str> {
        let reads = self.uniform_reads(block).into_iter();
        reads.map(|id| &*block.values[id].name).collect()
    }
}

const CHOICES_IN_LINE: usize = 8;
const PIPES: [(Pipe, &str); 3] = [
    (Pipe::Add, "add"),
    (Pipe::Mul, "mul"),
    (Pipe::Signal, "sig"),
];
const PLACES: [(Place, &str); 5] = [
    (Place::Accumulator, "acc"),
    (Place::A, "a"),
    (Place::B, "b"),
    (Place::Own, "own"),
    (Place::R5, "r5"),
];

fn name_of<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    let entry = table.iter().find(|(known, _)| *known == item);
    entry.map_or("", |(_, name)| name)
}

fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Result<T> {
    let entry = table.iter().find(|(_, known)| *known == name);
    Ok(entry.with_context(|| format!("unknown word `{name}`"))?.0)
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# Found by vc4-kernelgen's search. The length in words, then for each value:"
        )?;
        writeln!(
            f,
            "# word, pipe and home, then the word, place and readers of its copy."
        )?;
        writeln!(f, "{}", self.words)?;
        for line in self.choices.chunks(CHOICES_IN_LINE) {
            let line: Vec<_> = line.iter().map(Choice::to_string).collect();
            writeln!(f, "{}", line.join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pipe, home) = (name_of(&PIPES, self.pipe), name_of(&PLACES, self.home));
        write!(f, "{} {pipe} {home}", self.word)?;
        if self.copy_readers != 0 || self.copy_place == Place::Own {
            let place = name_of(&PLACES, self.copy_place);
            write!(f, " {} {place} {}", self.copy_word, self.copy_readers)?;
        }
        Ok(())
    }
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let fields: Vec<_> = line.split(' ').collect();
        let (main, copy) = match fields[..] {
            [word, pipe, home] => ([word, pipe, home], ["0", "acc", "0"]),
            [word, pipe, home, at, to, readers] => ([word, pipe, home], [at, to, readers]),
            _ => bail!("`{line}` has neither three nor six fields"),
        };
        Ok(Self {
            word: main[0].parse()?,
            pipe: named(&PIPES, main[1])?,
            home: named(&PLACES, main[2])?,
            copy_word: copy[0].parse()?,
            copy_place: named(&PLACES, copy[1])?,
            copy_readers: copy[2].parse()?,
        })
    }
}

impl FromStr for Plan {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        Ok(Self {
            words: lines.next().context("the plan is empty")?.parse()?,
            choices: lines
                .flat_map(|line| line.split(", "))
                .map(str::parse)
                .collect::<Result<_>>()?,
        })
    }
}
