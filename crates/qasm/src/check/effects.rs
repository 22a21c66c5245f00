//! What a word reads, writes and signals.

use std::ops::RangeInclusive;

use crate::isa::{
    self, BRANCH_DELAY_SLOTS, Pipe, Space, WORD_BYTES, Word, address, condition, load, signal,
};

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) pipe: Pipe,
    pub(super) space: Space,
    pub(super) address: u8,
    pub(super) condition: u8,
}

impl Write {
    pub(super) fn is_io(&self) -> bool {
        self.address > *address::ACCUMULATORS.end()
    }
}

pub(super) struct Effects {
    pub(super) word: Word,
    pub(super) signal: &'static str,
    /// A read has its side effect whether or not an input selects it.
    pub(super) reads: Vec<(Space, u8)>,
    pub(super) writes: Vec<Write>,
}

impl Effects {
    pub(super) fn of(word: Word) -> Self {
        let code = word.get(isa::SIGNAL);
        let a = (Space::A, word.get(isa::READ_A));
        let mut reads = match code {
            signal::BRANCH if word.has(isa::BRANCH_USES_REGISTER) => {
                vec![(Space::A, word.get(isa::BRANCH_REGISTER))]
            }
            signal::BRANCH | signal::LOAD => vec![],
            signal::SMALL_IMMEDIATE => vec![a],
            _ => vec![a, (Space::B, word.get(isa::READ_B))],
        };
        reads.retain(|read| read.1 != address::NONE);
        let writes = Pipe::BOTH.map(|pipe| Write {
            pipe,
            space: word.write_space(pipe),
            address: word.get(pipe.destination()),
            condition: match code {
                signal::BRANCH => condition::ALWAYS,
                _ => word.get(pipe.condition()),
            },
        });
        // An I/O register sees even a write whose condition is never.
        let happens = |write: &Write| {
            write.address != address::NONE && (write.condition != condition::NEVER || write.is_io())
        };
        Self {
            word,
            signal: word.signal(),
            reads,
            writes: writes.into_iter().filter(happens).collect(),
        }
    }

    pub(super) fn reads(&self, address: u8) -> bool {
        self.reads.iter().any(|read| read.1 == address)
    }

    pub(super) fn writes(&self, address: u8) -> bool {
        self.writes.iter().any(|write| write.address == address)
    }

    pub(super) fn write_to(&self, space: Space, address: u8) -> Option<&Write> {
        self.writes
            .iter()
            .find(|write| (write.space, write.address) == (space, address))
    }

    pub(super) fn writes_in(&self, range: RangeInclusive<u8>) -> usize {
        self.writes
            .iter()
            .filter(|write| range.contains(&write.address))
            .count()
    }

    pub(super) fn vpm_accesses(&self) -> usize {
        let reads = self
            .reads
            .iter()
            .filter(|read| address::VPM_AND_DMA.contains(&read.1));
        reads.count() + self.writes_in(address::VPM_AND_DMA)
    }

    pub(super) fn is_branch(&self) -> bool {
        self.word.get(isa::SIGNAL) == signal::BRANCH
    }

    pub(super) fn is_conditional_branch(&self) -> bool {
        self.is_branch() && self.word.get(isa::BRANCH_CONDITION) != condition::BRANCH_ALWAYS
    }

    /// Where the word at `index` leads if it is a relative branch: not taken, then taken.
    pub(super) fn branch_targets(&self, index: usize) -> impl Iterator<Item = usize> {
        let next = after_slots(index);
        let targets = self
            .is_branch()
            .then(|| [Some(next), displaced(next, self)]);
        targets.into_iter().flatten().flatten()
    }

    pub(super) fn branch_register(&self) -> Option<u8> {
        self.reads
            .first()
            .filter(|_| self.is_branch())
            .map(|read| read.1)
    }

    fn is_load(&self, kind: u8) -> bool {
        self.word.get(isa::SIGNAL) == signal::LOAD && self.word.get(isa::LOAD_KIND) == kind
    }

    pub(super) fn is_semaphore(&self) -> bool {
        self.is_load(load::SEMAPHORE)
    }

    /// The value written, if the word is a plain load.
    pub(super) fn constant(&self) -> Option<u32> {
        (self.is_load(load::WHOLE) && !self.word.has(isa::PACK)).then(|| self.word.payload())
    }

    /// The number of vectors, if the word is sure to set up reads from the VPM.
    pub(super) fn vpm_read_setup(&self) -> Option<u8> {
        self.write_to(Space::A, address::VPM_SETUP)?;
        let setup = self.constant().filter(|setup| setup >> 30 == 0)?;
        Some(match (setup >> 20 & 15) as u8 {
            0 => 16,
            count => count,
        })
    }

    pub(super) fn ends_thread(&self) -> bool {
        matches!(self.signal, "thrend" | "ldcend")
    }

    pub(super) fn loads_tmu(&self) -> bool {
        matches!(self.signal, "ldtmu0" | "ldtmu1")
    }

    pub(super) fn loads_tile(&self) -> bool {
        matches!(self.signal, "loadcv" | "loadc" | "ldcend" | "loadam")
    }

    /// The input selectors of `pipe`, if it runs an operation.
    pub(super) fn inputs(&self, pipe: Pipe) -> Option<[u8; 2]> {
        let runs = self.word.get(isa::SIGNAL) < signal::LOAD && self.word.has(pipe.opcode());
        runs.then(|| pipe.inputs().map(|field| self.word.get(field)))
    }

    /// The rotation code and the inputs of the mul pipe, if it rotates.
    pub(super) fn rotation(&self) -> Option<(u8, [u8; 2])> {
        self.word.rotation().zip(self.inputs(Pipe::Mul))
    }

    pub(super) fn changes_accumulator(&self, number: u8) -> bool {
        match number {
            0..4 => self.writes(address::R0 + number),
            4 => self.loads_tmu() || self.loads_tile(),
            5 => self.writes(address::R5),
            _ => false,
        }
    }
}

pub(super) fn after_slots(branch: usize) -> usize {
    branch + 1 + BRANCH_DELAY_SLOTS
}

/// The word that the offset of `branch` leads to from the word `base`.
pub(super) fn displaced(base: usize, branch: &Effects) -> Option<usize> {
    let words = i64::from(branch.word.payload() as i32) / WORD_BYTES;
    base.checked_add_signed(words as isize)
}
