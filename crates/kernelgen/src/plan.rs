//! When each operation of a block runs and where its result waits, and the text form of that.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};

use crate::block::{Block, Id, Pipe, Sink, Source, Value};

/// A kind of storage. Which register of the kind is settled last, as it never causes a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Accumulator,
    /// A scratch register in that regfile or, for a uniform, that read port.
    A,
    B,
    /// The register that the value's source or sink names.
    Own,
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
    pub words: usize,
    pub(crate) choices: Vec<Choice>,
}

impl Plan {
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

    /// The names of the block's uniforms, in the order that it reads them.
    pub fn uniforms<'a>(&self, block: &'a Block) -> Vec<&'a str> {
        let mut ids: Vec<_> = (0..block.values.len())
            .filter(|&id| block.values[id].source == Source::Uniform)
            .collect();
        ids.sort_by_key(|&id| self.reads(block, id, false).next());
        ids.iter().map(|&id| &*block.values[id].name).collect()
    }
}

const PIPES: [(Pipe, &str); 3] = [
    (Pipe::Add, "add"),
    (Pipe::Mul, "mul"),
    (Pipe::Signal, "sig"),
];
const PLACES: [(Place, &str); 4] = [
    (Place::Accumulator, "acc"),
    (Place::A, "a"),
    (Place::B, "b"),
    (Place::Own, "own"),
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
            "# Found by `cargo xtask schedule`. The length in words, then a line a value:"
        )?;
        writeln!(
            f,
            "# word, pipe and home, then the word, place and readers of its copy."
        )?;
        writeln!(f, "{}", self.words)?;
        for choice in &self.choices {
            let (pipe, home) = (name_of(&PIPES, choice.pipe), name_of(&PLACES, choice.home));
            write!(f, "{} {pipe} {home}", choice.word)?;
            if choice.copy_readers != 0 || choice.copy_place == Place::Own {
                let place = name_of(&PLACES, choice.copy_place);
                write!(f, " {} {place} {}", choice.copy_word, choice.copy_readers)?;
            }
            writeln!(f)?;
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
            choices: lines.map(str::parse).collect::<Result<_>>()?,
        })
    }
}
