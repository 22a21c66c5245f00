//! Programs for the machine in shaders/rsa/machine.qinc, which describes the instructions.

use super::shape::{MOST_NUMBERS, QPU_LANES, Shape};
use crate::kernels::engine::{Address, Region, Uniform, Uniforms, uniforms};

const ROW_BYTES: usize = QPU_LANES * size_of::<u32>();
/// Enough for a slice of RSA-2048.
const USUAL_BYTES: usize = 2048;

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

impl Uniform for Instruction {
    #[inline]
    fn append_to(&self, list: &mut Uniforms) {
        list.push(&(*self as u32 * INSTRUCTION_BYTES));
    }
}

uniforms! {
    /// All of that instruction but its indices.
    struct Fetch {
        instruction: Instruction,
        first_row: Address,
        last_row: Address,
        top_entry: u32,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table {
    pub(super) region: Region,
    pub(super) entries: u32,
}

impl Table {
    fn fetch(self) -> Fetch {
        Fetch {
            instruction: Instruction::Fetch,
            first_row: self.region.address(),
            last_row: self.region.address_at(self.region.len() - ROW_BYTES),
            top_entry: self.entries - 1,
        }
    }
}

/// One entry of a table for each place. Which ones may be secret.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) table: Table,
    /// A byte for each place, from the lowest.
    pub(super) indices: u32,
}

impl From<Region> for Operand {
    fn from(region: Region) -> Self {
        Self {
            table: Table { region, entries: 1 },
            indices: 0,
        }
    }
}

/// The uniforms of one QPU, some of them secret.
pub(super) struct Program(Uniforms);

impl Program {
    /// `mask` holds the limb mask.
    pub(super) fn new(mask: Region) -> Self {
        let mut list = Uniforms::with_room(USUAL_BYTES);
        list.push(&mask.address());
        Self(list)
    }

    /// For moduli of `bits`. Each place's inverse is -1 / modulus, modulo 2^24.
    pub(super) fn set_modulus(
        &mut self,
        shape: &Shape,
        bits: u32,
        modulus: Region,
        inverses: [u32; MOST_NUMBERS],
    ) {
        self.fetch(modulus.into(), Instruction::SetModulus);
        let inverses = inverses.map(|inverse| shape.inverse_word(inverse));
        self.0.push(&inverses[..shape.numbers()]);
        self.0.push(&shape.blocks(bits));
    }

    pub(super) fn set_value(&mut self, value: impl Into<Operand>) {
        self.fetch(value.into(), Instruction::SetValue);
    }

    pub(super) fn set_addend(&mut self, addend: Region) {
        self.fetch(addend.into(), Instruction::SetAddend);
    }

    pub(super) fn multiply(&mut self, factor: impl Into<Operand>) {
        self.fetch(factor.into(), Instruction::Multiply);
    }

    /// `count` is not zero.
    pub(super) fn square(&mut self, count: u32) {
        self.0.push(&(Instruction::Square, count));
    }

    /// For each of `indices`: that many squarings, and a product with the entries that it selects.
    pub(super) fn windows(
        &mut self,
        squarings: u32,
        table: Table,
        indices: impl Iterator<Item = u32>,
    ) {
        let start = ((Instruction::Square, squarings), table.fetch());
        for indices in indices {
            self.0.push(&start);
            self.0.push(&(indices, Instruction::Multiply));
        }
    }

    pub(super) fn store(&mut self, to: Region) {
        self.0.push(&(Instruction::Store, to.address()));
    }

    pub(super) fn end(mut self) -> Uniforms {
        self.0.push(&Instruction::End);
        self.0
    }

    fn fetch(&mut self, operand: Operand, then: Instruction) {
        self.0
            .push(&(operand.table.fetch(), (operand.indices, then)));
    }
}
