//! ALU words: which pipe each operation takes, and its opcode there.

use super::ports::Ports;
use super::{Operation, Part, Source, packing, write_destinations};
use crate::error::{Result, bail};
use crate::isa::{self, Pipe, Word, code_of, condition, input, signal};
use crate::register::Rotation;

pub(super) fn encode(parts: &[Part]) -> Result<Word> {
    let mut word = Word::NOP;
    let mut pipes = Pipes::default();
    let mut ports = Ports::default();
    for part in parts {
        match part {
            Part::Nop => pipes.place_nop()?,
            Part::Operation(operation) => {
                let operation = with_encodable_constants(*operation)?;
                pipes.place(operation)?;
                ports.add_operation(&operation)?;
            }
            Part::Read(source) => ports.add_read(*source)?,
            Part::Signal(_) if word.get(isa::SIGNAL) != signal::NONE => {
                bail!("a word holds only one signal")
            }
            Part::Signal(code) => word.set(isa::SIGNAL, *code),
            Part::Load(_) => bail!("a load or a semaphore cannot share a word with this"),
            Part::Branch(_) => bail!("a branch needs a word of its own"),
        }
    }
    ports.write(&mut word)?;
    let operations = pipes.operations;
    for (pipe, operation) in Pipe::BOTH.into_iter().zip(&operations) {
        if let Some(operation) = operation {
            write_operation(&mut word, pipe, operation, &ports);
        }
    }
    word.set(isa::WRITE_SWAP, pipes.swap_by_default);
    write_destinations(&mut word, operations.map(|o| o.map(|o| o.destination)))?;
    if operations[Pipe::Mul as usize].is_some_and(|mul| mul.destination.set_flags) {
        if operations[Pipe::Add as usize].is_some() {
            bail!("the mul pipe can set the flags only while the add pipe is idle");
        }
        word.set(Pipe::Add.condition(), condition::ALWAYS);
    }
    packing::pack_alu(&mut word, &operations)?;
    Ok(word)
}

fn write_operation(word: &mut Word, pipe: Pipe, operation: &Operation, ports: &Ports) {
    word.set(pipe.opcode(), operation.opcode(pipe).unwrap_or_default());
    for (field, source) in pipe.inputs().into_iter().zip(operation.sources) {
        let selector = match source {
            Source::Register(operand) => ports.selector(operand.register),
            Source::Constant(_) => input::PORT_B,
        };
        word.set(field, selector);
    }
}

/// Rewrites constants that have no small-immediate code, where an equivalent has one.
fn with_encodable_constants(mut operation: Operation) -> Result<Operation> {
    let mnemonic = operation.mnemonic;
    match (mnemonic, operation.sources) {
        ("mov", _) => {}
        (_, [Source::Constant(_), Source::Constant(_)]) => {
            bail!("vc4asm rewrites `{mnemonic}` of constants alone; `mov` the result instead")
        }
        ("xor" | "sub" | "v8subs", [a, b]) if a == b => {
            bail!("vc4asm rewrites `{mnemonic}` of a register with itself; `mov` 0 instead")
        }
        ("shl" | "shr" | "asr" | "ror", [_, Source::Constant(count)]) => {
            operation.sources[1] = Source::Constant(((count as i32) << 27 >> 27) as u32);
        }
        ("add" | "sub", [_, Source::Constant(16)]) => {
            if operation.destination.set_flags {
                bail!(
                    "16 is not a small immediate, and vc4asm's use of -16 inverts the carry flag"
                );
            }
            operation.mnemonic = if mnemonic == "add" { "sub" } else { "add" };
            operation.sources[1] = Source::Constant(-16_i32 as u32);
        }
        _ => {}
    }
    Ok(operation)
}

impl Operation {
    pub(super) fn rotation(&self) -> Option<Rotation> {
        self.sources.iter().find_map(|source| source.rotation())
    }

    /// The opcode in `pipe`, if the operation can run there.
    fn opcode(&self, pipe: Pipe) -> Option<u8> {
        if self.only == Some(pipe.other()) || pipe == Pipe::Add && self.rotation().is_some() {
            return None;
        }
        let mnemonic = match (self.mnemonic, pipe, self.moved_constant()) {
            ("mov", Pipe::Add, Some(0)) => "xor",
            ("mov", Pipe::Mul, Some(0)) => "v8subs",
            ("mov", Pipe::Add, _) => "or",
            ("mov", Pipe::Mul, _) => "v8min",
            (mnemonic, ..) => mnemonic,
        };
        code_of(pipe.mnemonics(), mnemonic)
    }

    /// The pipes that can run the operation, the preferred one first.
    fn pipes(&self) -> impl Iterator<Item = Pipe> {
        let first = if self.mnemonic == "mov" {
            Pipe::Add
        } else {
            Pipe::Mul
        };
        [first, first.other()]
            .into_iter()
            .filter(|&pipe| self.opcode(pipe).is_some())
    }
}

impl Source {
    pub(super) fn rotation(self) -> Option<Rotation> {
        match self {
            Self::Register(operand) => operand.rotation,
            Self::Constant(_) => None,
        }
    }
}

#[derive(Default)]
struct Pipes {
    operations: [Option<Operation>; 2],
    /// Taken by an operation or by a `nop`.
    taken: [bool; 2],
    /// vc4asm leaves the swap bit set after some exchanges, if no destination cares.
    swap_by_default: bool,
}

impl Pipes {
    fn is_free(&self, pipe: Pipe) -> bool {
        !self.taken[pipe as usize]
    }

    fn put(&mut self, pipe: Pipe, operation: Option<Operation>) {
        self.operations[pipe as usize] = operation;
        self.taken[pipe as usize] = true;
    }

    fn place_nop(&mut self) -> Result<()> {
        match Pipe::BOTH.into_iter().find(|&pipe| self.is_free(pipe)) {
            Some(pipe) => self.put(pipe, None),
            None => bail!("a word holds at most two operations"),
        }
        Ok(())
    }

    fn place(&mut self, operation: Operation) -> Result<()> {
        let Some(preferred) = operation.pipes().next() else {
            bail!(
                "`{}` runs in the add pipe, which cannot rotate",
                operation.mnemonic
            );
        };
        if self.taken == [true; 2] {
            bail!("a word holds at most two operations");
        }
        let pipe = match operation.pipes().find(|&pipe| self.is_free(pipe)) {
            Some(Pipe::Mul) if self.needs_add_pipe_for_flags(&operation) => {
                self.vacate(Pipe::Add)?;
                self.swap_by_default = true;
                Pipe::Add
            }
            Some(free) => free,
            None => {
                self.vacate(preferred)?;
                self.swap_by_default = preferred == Pipe::Mul;
                preferred
            }
        };
        self.put(pipe, Some(operation));
        Ok(())
    }

    fn needs_add_pipe_for_flags(&self, operation: &Operation) -> bool {
        operation.destination.set_flags
            && operation.opcode(Pipe::Add).is_some()
            && self.operations[Pipe::Add as usize].is_some()
    }

    /// Moves the operation in `pipe` to the other pipe.
    fn vacate(&mut self, pipe: Pipe) -> Result<()> {
        match self.operations[pipe as usize] {
            Some(earlier) if earlier.opcode(pipe.other()).is_some() => {
                self.put(pipe.other(), Some(earlier));
                Ok(())
            }
            _ => bail!("both operations need the {} pipe", pipe.name()),
        }
    }
}
