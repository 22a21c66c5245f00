//! From 64 bits to a [`Word`], after Broadcom's VideoCore IV 3D Architecture Reference Guide.

use super::alu::Op;
use super::registers::reg;
use super::rules;
use super::word::{
    Branch, Condition, Immediate, Input, Output, Pack, Pipe, Rotation, Signal, Target, Unpack, Word,
};
use crate::gpu::StopKind::{Restriction, Undefined};
use crate::gpu::dma::Direction;
use crate::gpu::field;
use crate::gpu::locks::LockOp;

const ADD: usize = 0;
const MUL: usize = 1;
const SMALL_IMMEDIATE: u32 = 13;
const LOAD_IMMEDIATE: u32 = 14;
const BRANCH: u32 = 15;
const FIRST_ROTATION: u8 = 48;
const GRAPHICS: &str = "the word uses a register or signal that is reserved or meant for graphics";

/// The two register address spaces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    A,
    B,
}

impl Space {
    fn pick<T>(self, a: T, b: T) -> T {
        if self == Self::A { a } else { b }
    }

    fn direction(self) -> Direction {
        self.pick(Direction::Load, Direction::Store)
    }
}

pub(super) fn decode(bits: u64) -> Word {
    let mut word = Word {
        bits,
        pipes: [Pipe::idle(reg::ADD_RESULT), Pipe::idle(reg::MUL_RESULT)],
        inputs: [None; 2],
        immediate: None,
        unpack: None,
        signal: Signal::None,
        lock: None,
        flaw: None,
        settled: 0,
        writes: 0,
        touches: 0,
        has_io: false,
        is_shared: false,
        needs_pixels: false,
        shuns_pixels: false,
    };
    match field(bits, 60, 4) {
        BRANCH => word.decode_branch(),
        LOAD_IMMEDIATE => word.decode_load(),
        signal => word.decode_alu(signal),
    }
    rules::check(&mut word);
    word.summarise();
    word
}

fn condition(code: u8) -> Condition {
    match code {
        0 => Condition::Never,
        1 => Condition::Always,
        _ => Condition::Flag {
            flag: reg::ZERO + code / 2 - 1,
            set: code & 1 == 0,
        },
    }
}

impl Word {
    fn field(&self, low: u32, width: u32) -> u8 {
        field(self.bits, low, width) as u8
    }

    fn decode_alu(&mut self, signal: u32) {
        self.signal = match signal {
            1 | SMALL_IMMEDIATE => Signal::None,
            3 => Signal::ThreadEnd,
            4 => Signal::ScoreboardWait,
            5 => Signal::ScoreboardDone,
            10 | 11 => Signal::LoadTmu(signal as u8 - 10),
            _ => return self.reject(Undefined, GRAPHICS),
        };
        let Some(add_op) = Op::of_add_pipe(self.field(24, 5)) else {
            return self.reject(Undefined, "the add operation is reserved");
        };
        let port_a = self.decode_read(Space::A, self.field(18, 6));
        let code_b = self.field(12, 6);
        let port_b = match signal {
            SMALL_IMMEDIATE => self.decode_small_immediate(code_b),
            _ => self.decode_read(Space::B, code_b),
        };
        let selectors = [9, 6, 3, 0].map(|low| self.field(low, 3));
        let sources = selectors.map(|selector| match selector {
            6 => port_a,
            7 => port_b,
            accumulator => reg::R0 + accumulator,
        });
        (self.pipes[ADD].op, self.pipes[ADD].sources) = (add_op, [sources[0], sources[1]]);
        (self.pipes[MUL].op, self.pipes[MUL].sources) =
            (Op::of_mul_pipe(self.field(29, 3)), [sources[2], sources[3]]);
        self.decode_writes(if add_op == Op::Nop { MUL } else { ADD });
        self.decode_unpack(port_a);
        if signal == SMALL_IMMEDIATE && code_b >= FIRST_ROTATION && self.pipes[MUL].is_live() {
            self.decode_rotation(code_b - FIRST_ROTATION, [selectors[2], selectors[3]]);
        }
    }

    fn decode_load(&mut self) {
        let bits = self.bits as u32;
        self.immediate = Some(match self.field(57, 3) {
            0 => Immediate::Same(bits),
            kind @ (1 | 3) => Immediate::PerElement {
                bits,
                signed: kind == 1,
            },
            4 => {
                let op = if self.field(4, 1) == 1 {
                    LockOp::Decrement
                } else {
                    LockOp::Increment
                };
                self.lock = Some(op(self.field(0, 4)));
                Immediate::Same(bits)
            }
            _ => return self.reject(Undefined, "the kind of load immediate is reserved"),
        });
        self.pass_immediate();
        self.decode_writes(ADD);
    }

    /// The link address takes the place of an immediate.
    fn decode_branch(&mut self) {
        let code = self.field(52, 4);
        let condition = match code {
            0..12 => Condition::Flag {
                flag: reg::ZERO + code / 4,
                set: code & 1 == 0,
            },
            15 => Condition::Always,
            _ => return self.reject(Undefined, "the branch condition is reserved"),
        };
        let register = (self.field(50, 1) == 1).then(|| reg::A + self.field(45, 5));
        self.settled |= register.map_or(0, reg::bit);
        self.signal = Signal::Branch(Branch {
            condition,
            all: code % 4 < 2,
            relative: self.field(51, 1) == 1,
            register,
            offset: self.bits as u32,
        });
        if self.field(45, 1) == 1 {
            self.flag(
                Restriction(15),
                "a branch through an odd register overwrites the flags",
            );
        }
        self.pass_immediate();
        self.decode_targets([Condition::Always; 2]);
    }

    fn pass_immediate(&mut self) {
        for pipe in &mut self.pipes {
            (pipe.op, pipe.sources) = (Op::Or, [reg::IMMEDIATE; 2]);
        }
    }

    /// The register that stands for a read address.
    fn decode_read(&mut self, space: Space, address: u8) -> u8 {
        let input = match address {
            0..32 => {
                let index = space.pick(reg::A, reg::B) + address;
                self.settled |= reg::bit(index);
                return index;
            }
            38 => return space.pick(reg::ELEMENT_NUMBER, reg::QPU_NUMBER),
            39 => return reg::NOTHING,
            32 => Input::Uniform,
            41 => Input::Coordinate(space.pick(0, 1)),
            48 => Input::Vpm,
            49 => Input::Busy(space.direction()),
            50 => Input::Wait(space.direction()),
            51 => {
                self.lock = Some(LockOp::AcquireMutex);
                Input::Mutex
            }
            _ => {
                self.reject(Undefined, GRAPHICS);
                return reg::NOTHING;
            }
        };
        self.inputs[space as usize] = Some(input);
        space.pick(reg::PORT_A, reg::PORT_B)
    }

    fn decode_small_immediate(&mut self, code: u8) -> u8 {
        let exponent = match code {
            0..32 => return reg::SMALL_INTEGERS + code,
            32..40 => 127 + code - 32,
            40..FIRST_ROTATION => 127 + code - 48,
            _ => return reg::SMALL_INTEGERS + code - 32,
        };
        self.immediate = Some(Immediate::Same(u32::from(exponent) << 23));
        reg::IMMEDIATE
    }

    fn write_spaces(&self) -> [Space; 2] {
        if self.field(44, 1) == 0 {
            [Space::A, Space::B]
        } else {
            [Space::B, Space::A]
        }
    }

    fn decode_writes(&mut self, flag_pipe: usize) {
        self.decode_targets([49, 46].map(|low| condition(self.field(low, 3))));
        if self.field(45, 1) == 1 {
            let pipe = &mut self.pipes[flag_pipe];
            pipe.sets_flags = pipe.op != Op::Nop && pipe.condition != Condition::Never;
            if !pipe.sets_flags {
                self.flag(Undefined, "the flags are set from an ALU that does nothing");
            }
        }
        let pack = Pack {
            mode: self.field(52, 4),
            colour: self.field(56, 1) == 1,
        };
        let pipe = if pack.colour || self.write_spaces()[MUL] == Space::A {
            MUL
        } else {
            ADD
        };
        if pack.mode != 0 && self.pipes[pipe].target != Target::None {
            self.pipes[pipe].pack = Some(pack);
        }
    }

    fn decode_targets(&mut self, conditions: [Condition; 2]) {
        for (index, low) in [(ADD, 38), (MUL, 32)] {
            let target = self.decode_target(self.write_spaces()[index], self.field(low, 6));
            let (condition, op) = (conditions[index], self.pipes[index].op);
            let may_be_conditional = !matches!(target, Target::Io(output) if !matches!(output, Output::Interrupt | Output::TmuNoSwap));
            if condition != Condition::Always && !may_be_conditional {
                self.flag(
                    Restriction(12),
                    "a write to this I/O register is conditional",
                );
            }
            self.pipes[index].condition = condition;
            if condition == Condition::Never || target == Target::None {
                continue;
            }
            if op == Op::Nop {
                self.flag(Undefined, "a nop has a destination, which gets stale data");
            } else {
                self.pipes[index].target = target;
            }
        }
    }

    fn decode_target(&mut self, space: Space, address: u8) -> Target {
        Target::Io(match address {
            0..32 => return Target::Register(space.pick(reg::A, reg::B) + address),
            32..36 => return Target::Register(reg::R0 + address - 32),
            37 => {
                return Target::Replicate {
                    group: space.pick(4, 16),
                };
            }
            39 => return Target::None,
            36 => Output::TmuNoSwap,
            38 => Output::Interrupt,
            40 => {
                if space == Space::B {
                    self.flag(Undefined, "sources differ on what address 40 of space B is");
                }
                Output::UniformAddress
            }
            45 => Output::Sample,
            48 => Output::Vpm,
            49 => Output::Setup(space.direction()),
            50 => Output::DmaAddress(space.direction()),
            51 => Output::Mutex,
            52..56 => Output::Sfu(address - 52),
            56 => Output::Tmu(0),
            60 => Output::Tmu(1),
            _ => {
                self.reject(Undefined, GRAPHICS);
                return Target::None;
            }
        })
    }

    fn decode_unpack(&mut self, port_a: u8) {
        let (mode, from_r4) = (self.field(57, 3), self.field(56, 1) == 1);
        let source = if from_r4 { reg::R4 } else { port_a };
        let consumers = || {
            self.pipes
                .iter()
                .filter(|pipe| pipe.op != Op::Nop && pipe.sources.contains(&source))
        };
        if mode == 0 || consumers().next().is_none() {
            return;
        }
        let float = from_r4 || consumers().any(|pipe| pipe.op.takes_floats());
        self.unpack = Some(Unpack {
            source,
            mode,
            float,
        });
        if !from_r4 && source >= reg::B {
            self.flag(
                Undefined,
                "no source says whether an I/O register can be unpacked",
            );
        }
    }

    fn decode_rotation(&mut self, distance: u8, selectors: [u8; 2]) {
        let whole = selectors.iter().all(|&selector| selector < 4);
        if !whole && (4..=12).contains(&distance) {
            self.flag(
                Restriction(4),
                "a rotation across quads needs both inputs in r0 to r3",
            );
        } else if !whole && !selectors.iter().all(|selector| matches!(selector, 4 | 6)) {
            self.flag(Undefined, "no source says how these inputs rotate");
        }
        self.pipes[MUL].rotation = Some(Rotation {
            distance: (distance > 0).then_some(distance),
            within_quads: !whole,
        });
        let accumulators = selectors
            .into_iter()
            .filter(|&selector| selector < 6)
            .chain((distance == 0).then_some(5));
        self.settled |= accumulators.fold(0, |set, number| set | reg::bit(reg::R0 + number));
    }

    fn summarise(&mut self) {
        let mut reads = 0;
        for pipe in self.pipes.iter().filter(|pipe| pipe.is_live()) {
            let extras = pipe
                .condition
                .flag()
                .into_iter()
                .chain(pipe.rotates_by_r5().then_some(reg::R5));
            reads |= pipe
                .operands()
                .iter()
                .copied()
                .chain(extras)
                .fold(0, |set, index| set | reg::bit(index));
            self.writes |= pipe.register().map_or(0, reg::bit);
            if pipe.sets_flags {
                self.writes |= reg::bit(reg::ZERO) | reg::bit(reg::NEGATIVE) | reg::bit(reg::CARRY);
            }
            self.has_io |= pipe.output().is_some() || pipe.packs_sum();
            if pipe.sets_flags && !pipe.op.defines_carry() {
                // Never complete, so the word always takes the path that tracks written elements.
                reads |= reg::bit(reg::NOTHING);
            }
        }
        self.touches = reads | self.writes;
        if matches!(self.signal, Signal::LoadTmu(_)) {
            self.writes |= reg::bit(reg::R4);
        }
        self.has_io |= self.inputs != [None; 2];
        let is_private = |output| matches!(output, Output::Sfu(_) | Output::TmuNoSwap);
        self.is_shared =
            self.lock.is_some() || self.vpm_accesses() > 0 || !self.outputs().all(is_private);
        self.needs_pixels = matches!(self.signal, Signal::ScoreboardWait | Signal::ScoreboardDone)
            || (0..2).any(|axis| self.reads(Input::Coordinate(axis)))
            || self.outputs().any(|output| output == Output::Sample);
        let is_barred = |output| {
            matches!(
                output,
                Output::TmuNoSwap | Output::Interrupt | Output::Mutex
            )
        };
        self.shuns_pixels =
            self.lock.is_some() || self.vpm_accesses() > 0 || self.outputs().any(is_barred);
    }
}
