//! Programs for the machine in shaders/rsa/machine.qinc, which describes the instructions.

use zeroize::Zeroizing;

use super::shape::{Costs, QPU_LANES};
use crate::kernels::engine::Region;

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
    words: Zeroizing<Vec<u32>>,
    slots: u64,
}

impl Program {
    /// What every QPU's uniforms begin with. `mask` holds the limb mask.
    pub(super) fn header(mask: Region) -> Self {
        let mut program = Self::default();
        program.extend(&[mask.address()]);
        program
    }

    pub(super) fn slots(&self) -> u64 {
        self.slots
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.extend(&other.words);
        self.slots += other.slots;
    }

    pub(super) fn end(mut self) -> Zeroizing<Vec<u32>> {
        self.push(Instruction::End, &[], 0);
        self.words
    }

    fn push(&mut self, instruction: Instruction, arguments: &[u32], slots: u64) {
        self.extend(&[instruction as u32 * INSTRUCTION_BYTES]);
        self.extend(arguments);
        self.slots += slots;
    }

    /// Grows by hand, because a `Vec` would free its old buffer unwiped.
    fn extend(&mut self, words: &[u32]) {
        let needed = self.words.len() + words.len();
        if needed > self.words.capacity() {
            let mut larger = Vec::with_capacity(2 * needed.max(32));
            larger.extend_from_slice(&self.words);
            self.words = larger.into();
        }
        self.words.extend_from_slice(words);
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
        self.program.push(Instruction::SetValue, &[], 0);
    }

    pub(super) fn set_addend(&mut self, addend: Region) {
        self.fetch(addend.into());
        self.program.push(Instruction::SetAddend, &[], 0);
    }

    pub(super) fn multiply(&mut self, factor: impl Into<Operand>) {
        self.fetch(factor.into());
        self.program
            .push(Instruction::Multiply, &[], self.costs.multiply);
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
        let last = first + (operand.table.len() - ROW_BYTES) as u32;
        let arguments = [first, last, operand.entries - 1, operand.index];
        let slots = u64::from(operand.entries) * self.costs.entry;
        self.program.push(Instruction::Fetch, &arguments, slots);
    }
}
