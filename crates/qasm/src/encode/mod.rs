//! Turns the parts of a line into a word.
//!
//! Where several encodings would do, the choice is vc4asm's, so that both give the same word.

mod alu;
mod constants;
mod packing;
mod ports;

use crate::error::{Result, bail};
use crate::isa::{self, Pipe, Space, Word, condition, load, signal};
use crate::register::{Operand, Packing, Register};

/// What stands between two semicolons.
pub(crate) enum Part {
    Nop,
    Operation(Operation),
    Load(Load),
    Branch(Branch),
    Read(Source),
    Signal(u8),
}

#[derive(Clone, Copy)]
pub(crate) struct Destination {
    pub(crate) register: Register,
    pub(crate) packing: Option<Packing>,
    pub(crate) condition: Option<u8>,
    pub(crate) set_flags: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Register(Operand),
    Constant(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    /// An opcode of either pipe, or `mov`.
    pub(crate) mnemonic: &'static str,
    /// The pipe, if the source names it.
    pub(crate) only: Option<Pipe>,
    pub(crate) destination: Destination,
    /// An operation with one source holds it twice.
    pub(crate) sources: [Source; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub(crate) kind: u8,
    pub(crate) payload: u32,
    pub(crate) first: Destination,
    pub(crate) second: Option<Destination>,
}

pub(crate) struct Branch {
    pub(crate) relative: bool,
    pub(crate) condition: u8,
    pub(crate) links: [Register; 2],
    pub(crate) register: Option<Register>,
    pub(crate) offset: Option<u32>,
}

impl Operation {
    pub(crate) fn moving(destination: Destination, source: Source) -> Self {
        Self {
            mnemonic: "mov",
            only: None,
            destination,
            sources: [source; 2],
        }
    }
}

impl Destination {
    /// Whether the result goes nowhere, not even to the flags.
    fn is_discarded(&self) -> bool {
        self.register == Register::NONE && !self.set_flags
    }
}

impl Part {
    fn as_load(&self) -> Option<Load> {
        match self {
            Self::Load(load) => Some(*load),
            Self::Operation(operation) => Some(Load {
                kind: load::WHOLE,
                payload: operation.moved_constant()?,
                first: operation.destination,
                second: None,
            }),
            _ => None,
        }
    }
}

pub(crate) fn word(parts: &[Part]) -> Result<Word> {
    if let [Part::Branch(branch)] = parts {
        return encode_branch(branch);
    }
    if let [Part::Operation(lone)] = parts
        && lone.destination.condition.is_some()
        && lone
            .moved_constant()
            .is_some_and(constants::loses_condition)
    {
        bail!("vc4asm drops the condition from a `mov` of this constant; use `ldi`");
    }
    match merged_load(parts) {
        Some(load) => encode_load(&load),
        None => alu::encode(parts),
    }
}

/// The load that does the work of all the parts, if there is one.
fn merged_load(parts: &[Part]) -> Option<Load> {
    let load = match parts {
        [only] => only.as_load()?,
        [a, b] => {
            let (a, b) = (a.as_load()?, b.as_load()?);
            let same_value = (a.kind, a.payload) == (b.kind, b.payload);
            let second = Some(b.first);
            let both_used =
                a.first.register != Register::NONE && b.first.register != Register::NONE;
            (same_value && both_used && a.second.or(b.second).is_none())
                .then_some(Load { second, ..a })?
        }
        _ => return None,
    };
    // vc4asm keeps a `mov` in the ALU if it can, unless it is alone and plain.
    let is_move = matches!(parts[0], Part::Operation(_));
    let plain = load.payload == 0 || !load.first.set_flags && load.first.packing.is_none();
    let stays_in_alu =
        is_move && !(parts.len() == 1 && plain) && constants::is_computable(load.payload);
    (!stays_in_alu).then_some(load)
}

fn encode_load(load: &Load) -> Result<Word> {
    let mut word = Word::NOP;
    word.set(isa::SIGNAL, signal::LOAD);
    word.set(isa::LOAD_KIND, load.kind);
    word.set_payload(load.payload);
    let destinations = [Some(load.first), load.second];
    write_destinations(&mut word, destinations)?;
    if load.second.is_some_and(|second| second.set_flags) {
        bail!("the flags come from the first destination; put `.setf` there only");
    }
    packing::pack_load(&mut word, destinations)?;
    Ok(word)
}

fn encode_branch(branch: &Branch) -> Result<Word> {
    let mut word = Word::NOP;
    word.set(isa::SIGNAL, signal::BRANCH);
    word.set(isa::BRANCH_CONDITION, branch.condition);
    word.set(isa::BRANCH_RELATIVE, branch.relative);
    word.set_payload(branch.offset.unwrap_or(0));
    write_addresses(&mut word, branch.links)?;
    if let Some(register) = branch.register {
        let Some((Space::A, index)) = register.regfile() else {
            bail!(
                "a branch can go through ra0 to ra31, not {}",
                register.name()
            );
        };
        word.set(isa::BRANCH_USES_REGISTER, true);
        word.set(isa::BRANCH_REGISTER, index);
    }
    Ok(word)
}

/// Sets the write addresses, conditions and flag update of the add and the mul pipe.
fn write_destinations(word: &mut Word, destinations: [Option<Destination>; 2]) -> Result<()> {
    write_addresses(
        word,
        destinations.map(|d| d.map_or(Register::NONE, |d| d.register)),
    )?;
    for (pipe, destination) in Pipe::BOTH.into_iter().zip(destinations) {
        if let Some(destination) = destination.filter(|d| !d.is_discarded()) {
            word.set(
                pipe.condition(),
                destination.condition.unwrap_or(condition::ALWAYS),
            );
            if destination.set_flags {
                word.set(isa::SET_FLAGS, true);
            }
        }
    }
    Ok(())
}

/// Sets the write addresses, and the swap bit if one of the registers needs a certain space.
fn write_addresses(word: &mut Word, registers: [Register; 2]) -> Result<()> {
    let mut needed_swap = None;
    for (pipe, register) in Pipe::BOTH.into_iter().zip(registers) {
        let (address, space) = register.write_address()?;
        word.set(pipe.destination(), address);
        let Some(space) = space else { continue };
        let swap = (pipe == Pipe::Add) == (space == Space::B);
        if needed_swap.replace(swap) == Some(!swap) {
            let [a, b] = registers.map(Register::name);
            bail!("{a} and {b} both need the write port of regfile {space:?}");
        }
        word.set(isa::WRITE_SWAP, swap);
    }
    Ok(())
}
