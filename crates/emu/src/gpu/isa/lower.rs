//! From a [`Word`] to micro-operations, with as few copies as the order of reads and writes allows.

use super::alu::Op;
use super::micro::{Action, Micro};
use super::pack::Conversion;
use super::registers::reg;
use super::word::{Condition, Immediate, Pipe, Target, Word};

/// A vector of zeros.
const ZEROS: u8 = reg::SMALL_INTEGERS;

pub(super) fn lower(word: &Word, micros: &mut Vec<Micro>) {
    let mut lowering = Lowering { word, micros };
    lowering.operands();
    let flag_pipe = word.pipes.iter().find(|pipe| pipe.sets_flags);
    if let Some(pipe) = flag_pipe {
        let [a, b] = pipe.sources.map(|source| word.unpacked(source));
        lowering.micros.push(Micro {
            op: pipe.op,
            ..micro(Action::Carry, reg::NEW_CARRY, a, b)
        });
    }
    lowering.pipes();
    if let Some(pipe) = flag_pipe {
        let action = if pipe.condition == Condition::Always {
            Action::SetFlags
        } else {
            Action::SetFlagsIf
        };
        lowering
            .micros
            .push(conditional(action, reg::ZERO, pipe.result, pipe.condition));
    }
}

fn micro(action: Action, target: u8, a: u8, b: u8) -> Micro {
    Micro {
        action,
        op: Op::Nop,
        target,
        a,
        b,
        value: 0,
    }
}

fn conditional(action: Action, target: u8, source: u8, condition: Condition) -> Micro {
    let (flag, set) = match condition {
        Condition::Flag { flag, set } => (flag, set),
        _ => (ZEROS, false),
    };
    Micro {
        value: if set { 0 } else { u32::MAX },
        ..micro(action, target, source, flag)
    }
}

/// Whether `reader` needs the old value of the register that `writer` writes.
fn clobbers(writer: &Pipe, reader: &Pipe) -> bool {
    writer.register().is_some_and(|index| {
        reader.operands().contains(&index) || (index == reg::R5 && reader.rotates_by_r5())
    })
}

struct Lowering<'a> {
    word: &'a Word,
    micros: &'a mut Vec<Micro>,
}

impl Lowering<'_> {
    fn operands(&mut self) {
        if let Some(immediate) = self.word.immediate {
            let (action, value, signed) = match immediate {
                Immediate::Same(value) => (Action::Splat, value, false),
                Immediate::PerElement { bits, signed } => (Action::Spread, bits, signed),
            };
            self.micros.push(Micro {
                value,
                ..micro(action, reg::IMMEDIATE, 0, signed.into())
            });
        }
        if let Some(unpack) = self.word.unpack {
            let action = if unpack.float {
                Action::UnpackFloat
            } else {
                Action::UnpackInteger
            };
            self.micros.push(Micro {
                value: unpack.mode.into(),
                ..micro(action, reg::UNPACKED, unpack.source, 0)
            });
        }
    }

    fn pipes(&mut self) {
        let [add, mul] = &self.word.pipes;
        let (first, second) = if clobbers(add, mul) {
            (mul, add)
        } else {
            (add, mul)
        };
        if clobbers(first, second) {
            let result = self.compute(first, true);
            self.whole(second);
            self.commit(first, result);
        } else {
            self.whole(first);
            self.whole(second);
        }
    }

    fn whole(&mut self, pipe: &Pipe) {
        if !pipe.is_live() {
            return;
        }
        let keep = pipe.sets_flags || pipe.output().is_some();
        let start = self.micros.len();
        let result = self.compute(pipe, keep);
        self.commit(pipe, result);
        // The last step can write the destination itself.
        if let [.., last, copy] = &mut self.micros[start..]
            && !keep
            && copy.action == Action::Move
        {
            last.target = copy.target;
            self.micros.pop();
        }
    }

    /// Returns the register that holds the result. With `keep`, that is the pipe's scratch register.
    fn compute(&mut self, pipe: &Pipe, keep: bool) -> u8 {
        let [a, b] = pipe.sources.map(|source| self.word.unpacked(source));
        let mut value = a;
        if a != b || !pipe.op.is_idempotent() {
            let op = if pipe.pack.is_some_and(|pack| pack.mode == 8) {
                pipe.op.saturating()
            } else {
                pipe.op
            };
            self.micros.push(Micro {
                op,
                ..micro(action(op), pipe.result, a, b)
            });
            value = pipe.result;
        }
        if let Some(rotation) = pipe.rotation {
            let action = if rotation.within_quads {
                Action::RotateQuads
            } else {
                Action::Rotate
            };
            let distance = rotation
                .distance
                .map_or(reg::R5, |distance| reg::SMALL_INTEGERS + distance);
            self.micros
                .push(micro(action, pipe.result, value, distance));
            value = pipe.result;
        }
        if keep && value != pipe.result {
            self.micros.push(micro(Action::Move, pipe.result, value, 0));
            value = pipe.result;
        }
        value
    }

    fn commit(&mut self, pipe: &Pipe, result: u8) {
        let value = self.pack(pipe, result);
        self.micros.push(match pipe.target {
            Target::Register(index) if pipe.condition == Condition::Always => {
                micro(Action::Move, index, value, 0)
            }
            Target::Register(index) => conditional(Action::MoveIf, index, value, pipe.condition),
            Target::Replicate { group: 4 } => micro(Action::ReplicateQuads, reg::R5, value, 0),
            Target::Replicate { .. } => {
                conditional(Action::ReplicateIf, reg::R5, value, pipe.condition)
            }
            Target::None | Target::Io(_) => return,
        });
    }

    fn pack(&mut self, pipe: &Pipe, mut value: u8) -> u8 {
        let Some(pack) = pipe.pack else { return value };
        if let Some(conversion) = Conversion::of(pack.mode, pack.colour, pipe.op.gives_floats()) {
            let action = match conversion {
                Conversion::Colour => Action::Colour,
                Conversion::HalfFloat => Action::HalfFloat,
                Conversion::SaturateHalf => Action::SaturateHalf,
                Conversion::SaturateByte => Action::SaturateByte,
            };
            self.micros.push(micro(action, pipe.result, value, 0));
            value = pipe.result;
        }
        let old = pipe.register().unwrap_or(ZEROS);
        self.micros.push(Micro {
            value: pack.mode.into(),
            ..micro(Action::Insert, pipe.result, value, old)
        });
        pipe.result
    }
}

fn action(op: Op) -> Action {
    match op {
        Op::Add => Action::Add,
        Op::Sub => Action::Sub,
        Op::And => Action::And,
        Op::Or => Action::Or,
        Op::Xor => Action::Xor,
        Op::Not => Action::Not,
        Op::Mul24 => Action::Mul24,
        Op::Shr | Op::Asr | Op::Ror | Op::Shl => Action::Shift,
        Op::ByteAdd => Action::ByteAdd,
        Op::ByteSub => Action::ByteSub,
        Op::ByteMin => Action::ByteMin,
        Op::ByteMax => Action::ByteMax,
        _ => Action::Alu,
    }
}
