//! Programs for the machine in shaders/rsa/machine.qinc, which describes the instructions.

use super::shape::{Costs, QPU_LANES};
use crate::kernels::engine::{Region, Uniform, Uniforms};

const ROW_BYTES: usize = QPU_LANES * size_of::<u32>();

/// In the order of the kernel's table.
#[derive(Clone, Copy)]
enum Instruction {
    Fetch,
    Multiply,
    Square,
    SetModulus,
    SetValue,
    SetAddend,
    Store,
    End,
}

/// The size of an entry of that table.
const INSTRUCTION_BYTES: u32 = 32;

/// Uniforms, some of them secret, and an estimate of their running time.
#[derive(Default)]
pub(super) struct Program {
    words: Uniforms,
    slots: u64,
}

impl Program {
    /// What every QPU's uniforms begin with. `mask` holds the limb mask.
    pub(super) fn header(mask: Region) -> Self {
        let mut program = Self::default();
        program.words.push(&mask.address());
        program
    }

    pub(super) fn slots(&self) -> u64 {
        self.slots
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.words.push(&other.words);
        self.slots += other.slots;
    }

    pub(super) fn end(mut self) -> Uniforms {
        self.push(Instruction::End, &[0; 0], 0);
        self.words
    }

    fn push(&mut self, instruction: Instruction, arguments: &impl Uniform, slots: u64) {
        self.words.push(&[instruction as u32 * INSTRUCTION_BYTES]);
        self.words.push(arguments);
        self.slots += slots;
    }
}

/// One entry of a table. Which one may be secret.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) table: Region,
    pub(super) entries: u32,
    pub(super) index: u32,
}

impl From<Region> for Operand {
    fn from(table: Region) -> Self {
        Self {
            table,
            entries: 1,
            index: 0,
        }
    }
}

/// Appends instructions to a program.
pub(super) struct Writer {
    pub(super) program: Program,
    pub(super) costs: Costs,
}

impl Writer {
    pub(super) fn set_modulus(&mut self, modulus: Region, arguments: [u32; 2]) {
        self.fetch(modulus.into());
        self.program.push(Instruction::SetModulus, &arguments, 0);
    }

    pub(super) fn set_value(&mut self, value: impl Into<Operand>) {
        self.fetch(value.into());
        self.program.push(Instruction::SetValue, &[0; 0], 0);
    }

    pub(super) fn set_addend(&mut self, addend: Region) {
        self.fetch(addend.into());
        self.program.push(Instruction::SetAddend, &[0; 0], 0);
    }

    pub(super) fn multiply(&mut self, factor: impl Into<Operand>) {
        self.fetch(factor.into());
        self.program
            .push(Instruction::Multiply, &[0; 0], self.costs.multiply);
    }

    /// `count` is not zero.
    pub(super) fn square(&mut self, count: u32) {
        let slots = u64::from(count) * self.costs.square;
        self.program.push(Instruction::Square, &[count], slots);
    }

    pub(super) fn store(&mut self, to: Region) {
        self.program
            .push(Instruction::Store, &[to.address()], self.costs.entry);
    }

    fn fetch(&mut self, operand: Operand) {
        let first = operand.table.address();
        let last = operand.table.address_at(operand.table.len() - ROW_BYTES);
        let arguments = ([first, last], [operand.entries - 1, operand.index]);
        let slots = u64::from(operand.entries) * self.costs.entry;
        self.program.push(Instruction::Fetch, &arguments, slots);
    }
}
