//! A *strand* is the steps of one draw, as a program for shaders/drm/rsa/machine.qinc.

use zeroize::Zeroizing;

use super::{Place, Progress};
use crate::error::Result;
use crate::kernels::engine::{Draw, INVOCATION, QUAD, Region, Stage};
use crate::kernels::rsa::chain::Chain;
use crate::kernels::rsa::plan::{Step, Variable};
use crate::kernels::rsa::shape::{Costs, Shape};

/// The most limbs of a shape whose shader has code of its own to square, and unrolled products.
const LIMBS_WITH_SQUARING: u64 = 7;
const LIMBS_UNROLLED: u64 = 10;

#[derive(Clone, Copy)]
enum Operation {
    Multiply,
    SetModulus,
    SetValue,
    SetAddend,
}

#[derive(Clone, Copy)]
enum Operand {
    Variable(Variable),
    /// The entry that this window of the exponent selects.
    Window(u32),
}

#[derive(Clone, Copy)]
struct Instruction {
    operation: Operation,
    operand: Operand,
    squarings: u32,
}

pub(super) struct Strand<'a> {
    chain: &'a Chain<'a>,
    instructions: Vec<Instruction>,
    slots: u64,
}

/// What a number takes of a target.
pub(super) fn number_bytes(shape: &Shape) -> usize {
    shape.bytes().next_multiple_of(INVOCATION)
}

/// With stalls. A test holds them to the emulator's times.
pub(super) fn costs(shape: &Shape, bits: u32) -> Costs {
    let (limbs, blocks) = (shape.limbs as u64, u64::from(shape.blocks(bits)));
    let rolling = if limbs > LIMBS_UNROLLED {
        limbs / 2 * (limbs / 2 + 2) + 4
    } else {
        0
    };
    let block = limbs * (2 * limbs + 4) + 2 + rolling;
    let skipped = if limbs > LIMBS_WITH_SQUARING {
        0
    } else {
        limbs * (limbs - 1) / 2
    };
    let carrying = 3 * limbs + 16;
    Costs {
        multiply: blocks * block + carrying,
        square: blocks * (block - skipped) + carrying,
        fetch: 70,
        entries_a_turn: 1,
        entry: 25 + 6 * shape.rows() as u64,
    }
}

/// What every strand takes: its start and its end, and setting the modulus and a value.
pub(super) fn fixed_slots(costs: Costs) -> u64 {
    1500 + 3 * costs.fetch(1)
}

/// The last phase of a chain's plan, in equal strands that each fit a job.
pub(super) fn slices<'a>(chain: &'a Chain<'a>) -> Vec<Strand<'a>> {
    let plan = chain.plan;
    let phase = plan.phases.last().expect("a plan has a phase");
    // A slice ends with the first product that takes it to its length.
    let most = Stage::TILE_SLOTS - fixed_slots(plan.costs) - plan.slots(Step::MultiplyWindow(0));
    let length = fixed_slots(plan.costs) + phase.slots.div_ceil(phase.slots.div_ceil(most));
    let mut slices = vec![Strand::new(chain)];
    for &step in &phase.steps {
        let (step, count) = match step {
            Step::Square(count) => (Step::Square(1), count),
            _ => (step, 1),
        };
        for _ in 0..count {
            let last = slices.last_mut().expect("there is one from the start");
            if step.is_product() && last.slots >= length {
                let mut next = Strand::new(chain);
                next.add(Operation::SetValue, Operand::Variable(Variable::Value));
                next.push(step);
                slices.push(next);
            } else {
                last.push(step);
            }
        }
    }
    slices
}

impl<'a> Strand<'a> {
    pub(super) fn new(chain: &'a Chain<'a>) -> Self {
        let mut strand = Self {
            chain,
            instructions: Vec::new(),
            slots: fixed_slots(chain.plan.costs),
        };
        strand.add(Operation::SetModulus, Operand::Variable(Variable::Modulus));
        strand
    }

    pub(super) fn shape(&self) -> &'static Shape {
        self.chain.shape
    }

    pub(super) fn slots(&self) -> u64 {
        self.slots
    }

    /// A store is left out, since every strand ends with one.
    pub(super) fn push(&mut self, step: Step) {
        use {Operand::*, Operation::*};
        match step {
            Step::SetValue(variable) => self.add(SetValue, Variable(variable)),
            Step::SetAddend(variable) => self.add(SetAddend, Variable(variable)),
            Step::Multiply(variable) => self.add(Multiply, Variable(variable)),
            Step::SetWindow(position) => self.add(SetValue, Window(position)),
            Step::MultiplyWindow(position) => self.add(Multiply, Window(position)),
            Step::Square(count) => {
                let last = self.instructions.last_mut();
                last.expect("the modulus comes first").squarings += count;
            }
            Step::Store(_) => return,
        }
        self.slots += self.chain.plan.slots(step);
    }

    fn add(&mut self, operation: Operation, operand: Operand) {
        self.instructions.push(Instruction {
            operation,
            operand,
            squarings: 0,
        });
    }

    /// Writes the program. `numbers` holds all that it names.
    pub(super) fn draw(
        &self,
        stage: &mut Stage,
        progress: &Progress<'_>,
        numbers: Region,
        target: Region,
        place: Place,
    ) -> Result<Draw> {
        let Chain {
            shape, plan, power, ..
        } = *self.chain;
        let mask = shape.limb_mask();
        // Windows go into it, so the vector must not grow.
        let mut words = Zeroizing::new(Vec::with_capacity(2 + 3 * self.instructions.len()));
        words.extend([shape.inverse_word(power.negated_inverse()), mask]);
        for instruction in &self.instructions {
            let (table, entry, last_entry) = match instruction.operand {
                Operand::Variable(Variable::Value) => (progress.value, 0, 0),
                Operand::Variable(Variable::Entry(1)) => (progress.first_entry, 0, 0),
                Operand::Variable(variable) => (Some(self.chain.region(variable)), 0, 0),
                Operand::Window(position) => {
                    let entry = power.window(position, plan.window_bits);
                    (progress.table, entry, plan.entries() as u8 - 1)
                }
            };
            words.extend([
                table
                    .expect("an earlier render makes it")
                    .offset_in(numbers) as u32,
                u32::from_le_bytes([entry, last_entry, instruction.operation as u8, 0]),
                (instruction.squarings + 1) * mask,
            ]);
        }
        let program = stage.push_words(&words)?;
        let blocks = shape.blocks(power.bits()) * mask;
        let values = [(place.start / QUAD) as u32, blocks, program.len() as u32];
        let shader = shape.shader.expect("the shape is wide");
        let (output, inputs) = (target.slice(place), [numbers, program]);
        Ok(Draw::new(
            shader,
            output,
            &inputs,
            &values,
            self.slots as u32,
        ))
    }
}
