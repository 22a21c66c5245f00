//! What the validator knows of the registers' values within a block.

use std::collections::HashMap;

use crate::isa::{self, Pipe, Space, Word, address, condition, input, signal};

/// A register whose value is followed: one of the regfiles, or r0 to r3.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Regfile(Space, u8),
    Accumulator(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fact {
    Constant(u32),
    NotNegative,
    /// Between zero and the uniform of this index.
    Clamped(usize),
}

#[derive(Default)]
pub(super) struct Facts(HashMap<Place, Fact>);

impl Facts {
    /// What is known of the add pipe's first operand.
    pub(super) fn of_first_operand(&self, word: Word) -> Option<Fact> {
        let selector = word.get(Pipe::Add.inputs()[0]);
        let place = match port_read(word, selector) {
            Some((space, address)) => Place::Regfile(space, address),
            None => Place::Accumulator(selector),
        };
        self.0.get(&place).copied()
    }

    /// Takes in the writes of `word`. If it reads a uniform, that has the index `uniform`.
    pub(super) fn learn(&mut self, word: Word, uniform: usize) {
        for (pipe, fact) in Pipe::BOTH.map(|pipe| (pipe, self.of_result(word, pipe, uniform))) {
            let place = match word.get(pipe.destination()) {
                to @ ..address::REGFILE_SIZE => Place::Regfile(word.write_space(pipe), to),
                to if address::ACCUMULATORS.contains(&to) => Place::Accumulator(to - address::R0),
                _ => continue,
            };
            match fact {
                Some(fact) => self.0.insert(place, fact),
                None => self.0.remove(&place),
            };
        }
    }

    /// The other thread of a QPU uses the same accumulators.
    pub(super) fn forget_accumulators(&mut self) {
        (self.0).retain(|place, _| matches!(place, Place::Regfile(..)));
    }

    fn of_result(&self, word: Word, pipe: Pipe, uniform: usize) -> Option<Fact> {
        let code = word.get(isa::SIGNAL);
        if word.get(pipe.condition()) != condition::ALWAYS {
            return None;
        } else if code == signal::LOAD {
            return (!word.has(isa::PACK)).then(|| Fact::Constant(word.payload()));
        }
        let takes_zero = code == signal::SMALL_IMMEDIATE
            && !word.has(isa::READ_B)
            && (pipe.inputs().iter()).any(|&field| word.get(field) == input::PORT_B);
        let bounded_below = self.of_first_operand(word) == Some(Fact::NotNegative);
        match word.mnemonic(pipe) {
            "max" if takes_zero => Some(Fact::NotNegative),
            "min" if bounded_below && second_operand_is_uniform(word) => {
                Some(Fact::Clamped(uniform))
            }
            _ => None,
        }
    }
}

/// The address behind an input selector, if it selects a read port.
pub(super) fn port_read(word: Word, selector: u8) -> Option<(Space, u8)> {
    match selector {
        input::PORT_A => Some((Space::A, word.get(isa::READ_A))),
        input::PORT_B if word.get(isa::SIGNAL) != signal::SMALL_IMMEDIATE => {
            Some((Space::B, word.get(isa::READ_B)))
        }
        _ => None,
    }
}

pub(super) fn second_operand_is_uniform(word: Word) -> bool {
    let selector = word.get(Pipe::Add.inputs()[1]);
    port_read(word, selector).is_some_and(|read| read.1 == address::UNIFORM)
}
