//! The work of one QPU on the numbers that it holds at once: their memory and their programs.

use std::mem;

use crypto_bigint::BoxedUint;

use super::Power;
use super::layout::{Image, bits_at};
use super::program::{Operand, Program, Writer};
use super::shape::Shape;
use crate::error::Result;
use crate::kernels::engine::{Region, Stage};

/// About 40 ms. A longer job stores its value and goes on in another launch.
pub(super) const LAUNCH_SLOTS: u64 = 2_500_000;

const MAX_WINDOW_BITS: u32 = 6;
/// A longer run of squarings is cut, so that a launch can end inside it.
const MAX_SQUARINGS: u32 = 16;

pub(super) struct Job {
    /// Each needs a later launch than the one before: a launch cannot read what it stored (H26).
    pub(super) phases: Vec<Program>,
    pub(super) result: Region,
}

/// A power's constants for one shape, in a stage.
pub(super) struct Staged<'a> {
    shape: &'static Shape,
    power: &'a Power,
    modulus: Region,
    converter: Region,
    /// The plain number 1, a product with which leaves Montgomery form.
    unit: Region,
}

impl<'a> Staged<'a> {
    pub(super) fn new(
        stage: &mut Stage,
        shape: &'static Shape,
        power: &'a Power,
        unit: Region,
    ) -> Result<Self> {
        let constants = power.constants(shape);
        Ok(Self {
            shape,
            power,
            modulus: stage.push_words(&constants.modulus.words)?,
            converter: stage.push_words(&constants.converter.words)?,
            unit,
        })
    }

    /// The job for as many bases as a QPU holds, or fewer.
    pub(super) fn job(&self, stage: &mut Stage, bases: &[&BoxedUint]) -> Result<Job> {
        let mut builder = Builder {
            staged: self,
            writer: Writer {
                program: Program::default(),
                costs: self.shape.costs(self.power.bits()),
            },
            phases: Vec::new(),
            stage,
        };
        builder.set_modulus();
        let low = builder.push_digit(bases, 0)?;
        match &self.power.constants(self.shape).one {
            Some(one) => {
                let high = builder.push_digit(bases, 1)?;
                builder.fixed_windows(low, high, one)?;
            }
            None => builder.square_and_multiply(low)?,
        }
        let result = builder.store()?;
        builder.phases.push(builder.writer.program);
        let phases = builder.phases;
        Ok(Job { phases, result })
    }
}

/// An estimate of a job's time.
pub(super) fn job_slots(shape: &Shape, power: &Power) -> u64 {
    if power.is_secret() {
        return window_slots(shape, power, window_bits(shape, power), 1);
    }
    let costs = shape.costs(power.bits());
    let ones = power
        .exponent()
        .as_words()
        .iter()
        .map(|word| word.count_ones());
    u64::from(power.exponent_bits()) * costs.square + u64::from(ones.sum::<u32>()) * costs.multiply
}

/// The quickest window. A wider one saves products, but the whole table is read for each. Reading
/// counts double, because the QPUs take turns at it and a board's memory may be slower than thought.
fn window_bits(shape: &Shape, power: &Power) -> u32 {
    let windows = 1..=MAX_WINDOW_BITS;
    let best = windows.min_by_key(|&window| window_slots(shape, power, window, 2));
    best.unwrap_or(1)
}

fn window_slots(shape: &Shape, power: &Power, window: u32, read_weight: u64) -> u64 {
    let (costs, bits) = (shape.costs(power.bits()), power.exponent_bits());
    let (entries, windows) = (1 << window, u64::from(bits.div_ceil(window)));
    u64::from(bits) * costs.square
        + (windows + entries) * costs.multiply
        + (windows + 2) * entries * costs.entry * read_weight
}

struct Builder<'a> {
    staged: &'a Staged<'a>,
    stage: &'a mut Stage,
    writer: Writer,
    phases: Vec<Program>,
}

impl Builder<'_> {
    /// For a secret exponent: the instructions differ only in the entries that they select.
    fn fixed_windows(&mut self, low: Region, high: Region, one: &Image) -> Result<()> {
        let Staged { shape, power, .. } = *self.staged;
        let window = window_bits(shape, power);
        let entries = 1 << window;
        let table = self.stage.alloc(entries as usize * shape.bytes())?;
        let entry = |index: u32| {
            let start = index as usize * shape.bytes();
            table.slice(start..start + shape.bytes())
        };
        self.stage.write_words(entry(0), &one.words);

        // (low + high R) / R is below twice the modulus, since high is below R / 16.
        self.writer.set_addend(low);
        self.writer.set_value(high);
        self.writer.multiply(entry(0));
        self.writer.multiply(self.staged.converter);
        self.writer.store(entry(1));
        self.next_phase();

        self.writer.set_value(entry(1));
        for index in 2..entries {
            self.writer.multiply(entry(1));
            self.writer.store(entry(index));
        }
        self.next_phase();

        let select = |position: u32| Operand {
            table,
            entries,
            index: bits_at(power.exponent(), position * window) & (entries - 1),
        };
        let top = (power.exponent_bits() - 1) / window;
        self.writer.set_value(select(top));
        for position in (0..top).rev() {
            self.square(window)?;
            self.writer.multiply(select(position));
        }
        self.writer.multiply(self.staged.unit);
        Ok(())
    }

    /// For a public exponent. The last product takes a plain factor, and so leaves Montgomery form.
    fn square_and_multiply(&mut self, base: Region) -> Result<()> {
        let exponent = self.staged.power.exponent();
        let is_odd = exponent.bit_vartime(0);
        let last_factor = if is_odd { base } else { self.staged.unit };
        let mut position = self.staged.power.exponent_bits().saturating_sub(1);
        if position == 0 {
            self.writer.set_value(last_factor);
            return Ok(());
        }
        self.writer.set_value(base);
        self.writer.multiply(self.staged.converter);
        let inner_ones: Vec<_> = (1..position).filter(|&i| exponent.bit_vartime(i)).collect();
        if !inner_ones.is_empty() {
            let converted = self.resume_in_next_phase()?;
            for &one in inner_ones.iter().rev() {
                self.square(position - one)?;
                self.writer.multiply(converted);
                position = one;
            }
        }
        self.square(position)?;
        self.writer.multiply(last_factor);
        Ok(())
    }

    fn square(&mut self, mut count: u32) -> Result<()> {
        while count > 0 {
            if self.writer.program.slots() > LAUNCH_SLOTS {
                self.resume_in_next_phase()?;
            }
            let run = count.min(MAX_SQUARINGS);
            self.writer.square(run);
            count -= run;
        }
        Ok(())
    }

    /// Stages one digit of each base, with the Montgomery radix as the number base.
    fn push_digit(&mut self, bases: &[&BoxedUint], digit: u32) -> Result<Region> {
        let radix_bits = self.staged.shape.radix_bits(self.staged.power.bits());
        let mut image = Image::zero(self.staged.shape);
        for (place, base) in bases.iter().enumerate() {
            image.set(place, base, digit * radix_bits..(digit + 1) * radix_bits);
        }
        self.stage.push_words(&image.words)
    }

    fn store(&mut self) -> Result<Region> {
        let region = self.stage.alloc(self.staged.shape.bytes())?;
        self.writer.store(region);
        Ok(region)
    }

    fn resume_in_next_phase(&mut self) -> Result<Region> {
        let value = self.store()?;
        self.next_phase();
        self.writer.set_value(value);
        Ok(value)
    }

    fn next_phase(&mut self) {
        self.phases.push(mem::take(&mut self.writer.program));
        self.set_modulus();
    }

    fn set_modulus(&mut self) {
        let Staged { shape, power, .. } = *self.staged;
        let inverse = power.negated_inverse() | shape.limb_bits << 24;
        let arguments = [inverse, shape.blocks(power.bits())];
        self.writer.set_modulus(self.staged.modulus, arguments);
    }
}
