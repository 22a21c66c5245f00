//! A chain is the exponentiations that one QPU holds at once: one in a wide shape, and up to four
//! in a narrow one. They follow one plan, but each has its own modulus, base and secret exponent.

use std::array;
use std::ops::Range;

use super::layout::Image;
use super::plan::{Plan, Step, Variable};
use super::power::Constants;
use super::program::{Operand, Program, Table};
use super::shape::{MOST_NUMBERS, Shape};
use super::{Exponentiation, Power};
use crate::error::Result;
use crate::kernels::engine::{Region, Stage};

pub(super) struct Chain<'a> {
    pub(super) shape: &'static Shape,
    pub(super) plan: &'a Plan,
    /// That of the first place. The others have its sizes.
    pub(super) power: &'a Power,
    /// For each place. Those that are not in use hold zeros.
    inverses: [u32; MOST_NUMBERS],
    /// The windows of each place's exponent. Places that are not in use repeat the first.
    windows: [&'a [u8]; MOST_NUMBERS],
    /// Every variable but the unit, in the order of [`Chain::region`].
    variables: Region,
    unit: Region,
}

/// Where the table starts among a chain's variables.
const TABLE: usize = 5;

impl<'a> Chain<'a> {
    /// Stages the constants and the bases.
    pub(super) fn new(
        stage: &mut Stage,
        shape: &'static Shape,
        plan: &'a Plan,
        members: &[&'a Exponentiation],
        unit: Region,
    ) -> Result<Self> {
        let windows = |place| {
            let (power, _) = members.get(place).copied().unwrap_or(members[0]);
            &power.constants(shape).windows[..]
        };
        let chain = Self {
            windows: array::from_fn(windows),
            shape,
            plan,
            power: &members[0].0,
            inverses: array::from_fn(|place| {
                members
                    .get(place)
                    .map_or(0, |(power, _)| power.negated_inverse())
            }),
            variables: stage.alloc((TABLE + plan.entries() as usize) * shape.bytes())?,
            unit,
        };
        let (bits, is_secret) = (chain.power.bits(), chain.power.is_secret());
        let mut image = Image::zero(shape);
        let mut write_constant = |variable, choose: fn(&Constants) -> &Image| {
            for (place, (power, _)) in members.iter().enumerate() {
                image.copy(place, choose(power.constants(shape)));
            }
            stage.write_words(chain.region(variable), &image.words);
        };
        write_constant(Variable::Modulus, |constants| &constants.modulus);
        write_constant(Variable::Converter, |constants| &constants.converter);
        if is_secret {
            write_constant(Variable::Entry(0), |constants| &constants.one);
        }

        let mut write_digit = |variable, bits: Range<u32>| {
            for (place, (_, base)) in members.iter().enumerate() {
                image.set(place, base, bits.clone());
            }
            stage.write_words(chain.region(variable), &image.words);
        };
        let (radix_bits, safe_bits) = (shape.radix_bits(bits), shape.safe_bits(bits));
        if is_secret {
            write_digit(Variable::Low, 0..radix_bits);
            write_digit(Variable::High, radix_bits..2 * safe_bits);
        } else {
            write_digit(Variable::Low, 0..safe_bits);
        }
        Ok(chain)
    }

    pub(super) fn region(&self, variable: Variable) -> Region {
        let index = match variable {
            Variable::Unit => return self.unit,
            Variable::Value => 0,
            Variable::Modulus => 1,
            Variable::Converter => 2,
            Variable::Low => 3,
            Variable::High => 4,
            Variable::Entry(index) => TABLE + index as usize,
        };
        let bytes = self.shape.bytes();
        self.variables.slice(index * bytes..(index + 1) * bytes)
    }

    /// What a QPU needs before it takes any step of this chain.
    pub(super) fn write_start(&self, program: &mut Program) {
        let modulus = self.region(Variable::Modulus);
        program.set_modulus(self.shape, self.power.bits(), modulus, self.inverses);
    }

    pub(super) fn write_step(&self, program: &mut Program, step: Step) {
        match step {
            Step::SetValue(variable) => program.set_value(self.region(variable)),
            Step::SetAddend(variable) => program.set_addend(self.region(variable)),
            Step::Multiply(variable) => program.multiply(self.region(variable)),
            Step::SetWindow(position) => program.set_value(self.window(position)),
            Step::MultiplyWindow(position) => program.multiply(self.window(position)),
            Step::Square(count) => program.square(count),
            Step::Store(variable) => program.store(self.region(variable)),
        }
    }

    /// The squarings and the product of each of these windows, from the highest.
    pub(super) fn write_windows(&self, program: &mut Program, positions: Range<u32>) {
        let indices = positions.rev().map(|position| self.indices(position));
        program.windows(self.plan.window_bits, self.table(), indices);
    }

    fn window(&self, position: u32) -> Operand {
        Operand {
            table: self.table(),
            indices: self.indices(position),
        }
    }

    fn table(&self) -> Table {
        Table {
            region: (self.variables).slice(TABLE * self.shape.bytes()..self.variables.len()),
            entries: self.plan.entries(),
        }
    }

    #[inline]
    fn indices(&self, position: u32) -> u32 {
        u32::from_le_bytes(self.windows.map(|windows| windows[position as usize]))
    }
}
