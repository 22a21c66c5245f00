//! ALU words: which pipe each operation takes, and its opcode there.

use super::ports::Ports;
use super::{Destination, Operation, Part, Source, packing, write_destinations};
use crate::error::{Result, bail};
use crate::isa::{self, Pipe, Word, address, code_of, condition, input, signal};
use crate::register::Rotation;

pub(super) fn encode(parts: &[Part]) -> Result<Word> {
    let mut word = Word::NOP;
    let mut pipes = Pipes::default();
    let mut ports = Ports::default();
    for part in parts {
        match part {
            Part::Nop => pipes.place_nop()?,
            Part::Operation(operation) => {
                let operation = operation.with_encodable_constants()?;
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
    let has_signal = word.get(isa::SIGNAL) != signal::NONE;
    ports.write(&mut word)?;
    refuse_lone_constant(&pipes, has_signal)?;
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
    if let [Some(only), None] = operations
        && only.moved_constant() == Some(0)
    {
        word.set(Pipe::Mul.condition(), condition::ALWAYS);
    }
    packing::pack_alu(&mut word, &operations)?;
    if word.has(isa::UNPACK) && parts.iter().any(|part| matches!(part, Part::Read(_))) {
        bail!("vc4asm refuses a `read` beside an unpack");
    }
    Ok(word)
}

fn write_operation(word: &mut Word, pipe: Pipe, operation: &Operation, ports: &Ports) {
    word.set(pipe.opcode(), operation.opcode(pipe).unwrap_or_default());
    for (field, source) in pipe.inputs().into_iter().zip(operation.sources) {
        let selector = match source {
            Source::Register(operand) => ports.selector(operand.register),
            Source::Constant(0) if operation.mnemonic == "mov" => ports.selector_for_zero(),
            Source::Constant(_) => input::PORT_B,
        };
        word.set(field, selector);
    }
}

/// Refuses a constant result without useful company: vc4asm makes a load of it, often a wrong one.
fn refuse_lone_constant(pipes: &Pipes, has_signal: bool) -> Result<()> {
    for pipe in Pipe::BOTH {
        let partner = pipes.operations[pipe.other() as usize];
        let accompanied = partner.is_some_and(|partner| !partner.destination.is_discarded());
        let Some(operation) = pipes.operations[pipe as usize].filter(|_| !accompanied) else {
            continue;
        };
        if operation.cancels_itself() {
            bail!(
                "vc4asm rewrites a lone `{}` of a register with itself; `mov` 0 instead",
                operation.mnemonic
            );
        }
        let Some(value) = operation.moved_constant() else {
            continue;
        };
        let Destination {
            set_flags, packing, ..
        } = operation.destination;
        let stays_in_alu = if value == 0 {
            has_signal
        } else {
            set_flags && packing.is_none()
        };
        if !(stays_in_alu && pipes.is_free(pipe.other())) {
            bail!("vc4asm rewrites this `mov` of a constant; use `ldi` in a word of its own");
        }
    }
    Ok(())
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

    /// Whether it could take either pipe, were it not rotated.
    fn fits_both_pipes(&self) -> bool {
        self.only.is_none() && matches!(self.mnemonic, "mov" | "v8adds" | "v8subs")
    }

    fn ensure_movable(&self) -> Result<()> {
        const ADVICE: &str = "put the other operation, or `nop`, first";
        let Destination {
            register,
            set_flags,
            ..
        } = self.destination;
        if set_flags {
            bail!("an operation with `.setf` cannot change pipes; {ADVICE}");
        }
        if (address::UNIFORM_ADDRESS..=address::MS_MASK).contains(&register.write_address()?.0) {
            bail!(
                "vc4asm would write {} in the wrong address space; {ADVICE}",
                register.name()
            );
        }
        Ok(())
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
        // vc4asm picks a free pipe before it sees a rotation, and then has to move the operation.
        let picked_add = operation.rotation().is_some()
            && operation.fits_both_pipes()
            && self.is_free(Pipe::Add)
            && (operation.mnemonic == "mov" || !self.is_free(Pipe::Mul));
        if picked_add {
            operation.ensure_movable()?;
        }
        let pipe = match operation.pipes().find(|&pipe| self.is_free(pipe)) {
            Some(Pipe::Mul) if self.needs_add_pipe_for_flags(&operation) => {
                self.vacate(Pipe::Add)?;
                self.swap_by_default = true;
                Pipe::Add
            }
            Some(free) => free,
            None => {
                let discarded = self.vacate(preferred)?.destination.is_discarded();
                self.swap_by_default = preferred == Pipe::Mul && !(picked_add && discarded);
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

    /// Moves the operation in `pipe` to the other pipe, and returns it.
    fn vacate(&mut self, pipe: Pipe) -> Result<Operation> {
        let fits_other = |earlier: &Operation| earlier.opcode(pipe.other()).is_some();
        let Some(earlier) = self.operations[pipe as usize].filter(fits_other) else {
            bail!("both operations need the {} pipe", pipe.name());
        };
        earlier.ensure_movable()?;
        self.put(pipe.other(), Some(earlier));
        Ok(earlier)
    }
}
