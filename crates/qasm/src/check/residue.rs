//! What a shader leaves in its QPU for the next client's shader to read.

use std::collections::BTreeSet;

use super::effects::{Effects, Write};
use crate::isa::{self, Pipe, Space, address, condition, input, signal};
use crate::register::raw_name;

const FLAGS: &str = "the flags";

/// The registers that the shader uses and does not overwrite with constants in its last block.
pub(super) fn left_by(code: &[Effects]) -> Option<String> {
    let starts = (code.iter().enumerate()).flat_map(|(index, word)| word.branch_targets(index));
    let last_block = starts.max().unwrap_or(0);
    let (mut used, mut wiped) = (BTreeSet::new(), BTreeSet::new());
    for (index, word) in code.iter().enumerate() {
        for (register, is_wiped) in changes(word, &wiped) {
            if is_wiped && index >= last_block {
                wiped.insert(register.clone());
            } else {
                wiped.remove(&register);
            }
            used.insert(register);
        }
    }
    let left: Vec<_> = used.difference(&wiped).map(String::as_str).collect();
    (!left.is_empty()).then(|| left.join(", "))
}

/// Each register that `word` changes, and whether all of it is a constant afterwards.
fn changes(word: &Effects, wiped: &BTreeSet<String>) -> Vec<(String, bool)> {
    let is_constant = |pipe: Pipe| {
        let is_whole =
            word.word.get(pipe.condition()) == condition::ALWAYS && !word.word.has(isa::PACK);
        let from_wiped = |inputs: [u8; 2]| {
            (inputs.iter()).all(|&from| source(word, from).is_none_or(|name| wiped.contains(&name)))
        };
        is_whole && (word.constant().is_some() || word.inputs(pipe).is_some_and(from_wiped))
    };
    let written = |write: &Write| Some((destination(write)?, is_constant(write.pipe)));
    let mut changes: Vec<_> = word.writes.iter().filter_map(written).collect();
    if word.changes_accumulator(4) {
        changes.push(("r4".into(), false));
    }
    if word.word.has(isa::SET_FLAGS) && !word.is_branch() {
        changes.push((FLAGS.into(), is_constant(Pipe::Add)));
    }
    changes
}

/// The register behind an input selector, or nothing for a small immediate.
fn source(word: &Effects, selector: u8) -> Option<String> {
    match selector {
        input::PORT_A => Some(raw_name(word.word.get(isa::READ_A), Space::A)),
        input::PORT_B if word.word.get(isa::SIGNAL) == signal::SMALL_IMMEDIATE => None,
        input::PORT_B => Some(raw_name(word.word.get(isa::READ_B), Space::B)),
        accumulator => Some(format!("r{accumulator}")),
    }
}

fn destination(write: &Write) -> Option<String> {
    match write.address {
        to @ ..address::REGFILE_SIZE => Some(raw_name(to, write.space)),
        to if address::ACCUMULATORS.contains(&to) => Some(format!("r{}", to - address::R0)),
        to if address::SFU.contains(&to) => Some("r4".into()),
        address::R5 => Some("r5".into()),
        _ => None,
    }
}
