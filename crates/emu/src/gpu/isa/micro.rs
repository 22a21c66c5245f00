//! Micro-operations: one step on whole vectors each. This is the emulator's inner loop.

use std::array::from_fn;

use super::alu::Op;
use super::pack::{self, Conversion};
use super::registers::{RegisterFile, reg};
use crate::gpu::Vector;

/// What a [`Micro`] does. The common ALU operations have variants of their own, so that one jump
/// reaches them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Move,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Not,
    Mul24,
    Shr,
    Asr,
    Ror,
    Shl,
    ByteAdd,
    ByteSub,
    ByteMin,
    ByteMax,
    /// The ALU operation in `op`.
    Alu,
    /// The C flag of `op`.
    Carry,
    /// `value` in every element.
    Splat,
    /// Two bits of `value` for each element, signed if `b` is 1.
    Spread,
    /// `value` is the mode.
    UnpackInteger,
    UnpackFloat,
    Colour,
    HalfFloat,
    SaturateHalf,
    SaturateByte,
    /// Packs `a` over `b`. `value` is the mode.
    Insert,
    /// By element 0 of `b`.
    Rotate,
    RotateQuads,
    /// Conditional actions act in the elements where `b` differs from `value`.
    MoveIf,
    ReplicateIf,
    ReplicateQuads,
    SetFlags,
    SetFlagsIf,
}

#[derive(Clone, Copy)]
pub(crate) struct Micro {
    pub(super) action: Action,
    pub(super) op: Op,
    pub(super) target: u8,
    pub(super) a: u8,
    pub(super) b: u8,
    pub(super) value: u32,
}

#[inline]
pub(crate) fn execute(file: &mut RegisterFile, micros: &[Micro]) {
    for micro in micros {
        let (a, b) = (&file[micro.a], &file[micro.b]);
        // Each arm stores its own result, which keeps the vectors out of the stack.
        let target = micro.target;
        match micro.action {
            Action::Move => file[target] = *a,
            Action::Add => file[target] = each(Op::Add, a, b),
            Action::Sub => file[target] = each(Op::Sub, a, b),
            Action::And => file[target] = each(Op::And, a, b),
            Action::Or => file[target] = each(Op::Or, a, b),
            Action::Xor => file[target] = each(Op::Xor, a, b),
            Action::Not => file[target] = each(Op::Not, a, b),
            Action::Mul24 => file[target] = each(Op::Mul24, a, b),
            Action::Shr => file[target] = shift(Op::Shr, a, b),
            Action::Asr => file[target] = shift(Op::Asr, a, b),
            Action::Ror => file[target] = shift(Op::Ror, a, b),
            Action::Shl => file[target] = shift(Op::Shl, a, b),
            Action::ByteAdd => file[target] = each_byte(Op::ByteAdd, a, b),
            Action::ByteSub => file[target] = each_byte(Op::ByteSub, a, b),
            Action::ByteMin => file[target] = each_byte(Op::ByteMin, a, b),
            Action::ByteMax => file[target] = each_byte(Op::ByteMax, a, b),
            Action::Splat => file[target] = [micro.value; 16],
            Action::Rotate => file[target] = rotate(a, b[0]),
            Action::MoveIf => file[target] = select(b, micro.value, a, &file[target]),
            Action::ReplicateIf => {
                let value = if b[0] == micro.value {
                    file[target]
                } else {
                    [a[0]; 16]
                };
                file[target] = value;
            }
            Action::ReplicateQuads => file[target] = from_fn(|i| a[i & !3]),
            Action::SetFlags => {
                [file[reg::ZERO], file[reg::NEGATIVE], file[reg::CARRY]] =
                    flags(a, &file[reg::NEW_CARRY])
            }
            _ => execute_rare(file, micro),
        }
    }
}

#[inline(never)]
fn execute_rare(file: &mut RegisterFile, micro: &Micro) {
    let (a, b, mode) = (&file[micro.a], &file[micro.b], micro.value as u8);
    let convert = |conversion: Conversion| a.map(|value| conversion.apply(value));
    file[micro.target] = match micro.action {
        Action::Carry => match micro.op {
            Op::Add => carries(Op::Add, a, b),
            Op::Sub => carries(Op::Sub, a, b),
            op => carries(op, a, b),
        },
        Action::Spread => from_fn(|i| {
            let high = if micro.b == 1 { !1 } else { 2 };
            (micro.value >> i & 1) | ((micro.value >> (16 + i) & 1) * high)
        }),
        Action::UnpackInteger => from_fn(|i| pack::unpack_integer(mode, a[i])),
        Action::UnpackFloat => a.map(|value| pack::unpack_float(mode, value)),
        Action::Colour => convert(Conversion::Colour),
        Action::HalfFloat => convert(Conversion::HalfFloat),
        Action::SaturateHalf => convert(Conversion::SaturateHalf),
        Action::SaturateByte => convert(Conversion::SaturateByte),
        Action::Insert => from_fn(|i| pack::insert(mode, a[i], b[i])),
        Action::RotateQuads => match b[0] % 4 {
            0 => *a,
            1 => rotate_groups::<4, 1>(a),
            2 => rotate_groups::<4, 2>(a),
            _ => rotate_groups::<4, 3>(a),
        },
        Action::SetFlagsIf => {
            let (condition, new) = (*b, flags(a, &file[reg::NEW_CARRY]));
            for (flag, new) in (reg::ZERO..).zip(&new) {
                file[flag] = select(&condition, micro.value, new, &file[flag]);
            }
            return;
        }
        _ => match micro.op {
            Op::Min => each(Op::Min, a, b),
            Op::Max => each(Op::Max, a, b),
            op => each(op, a, b),
        },
    };
}

#[inline(always)]
fn each(op: Op, a: &Vector, b: &Vector) -> Vector {
    let mut result = [0; 16];
    for i in 0..16 {
        result[i] = op.apply(a[i], b[i]);
    }
    result
}

#[inline(always)]
fn each_byte(op: Op, a: &Vector, b: &Vector) -> Vector {
    let (mut a, b) = (a.map(u32::to_ne_bytes), b.map(u32::to_ne_bytes));
    for (a, &b) in a.as_flattened_mut().iter_mut().zip(b.as_flattened()) {
        *a = op.apply_to_bytes(*a, b);
    }
    a.map(u32::from_ne_bytes)
}

/// Baseline SIMD shifts all elements by one count only, which is also the usual case.
#[inline(always)]
fn shift(op: Op, a: &Vector, b: &Vector) -> Vector {
    if b.iter()
        .fold(0, |differences, count| differences | (count ^ b[0]))
        == 0
    {
        each(op, a, &[b[0]; 16])
    } else {
        each(op, a, b)
    }
}

#[inline(always)]
fn carries(op: Op, a: &Vector, b: &Vector) -> Vector {
    from_fn(|i| mask(op.carry(a[i], b[i])))
}

#[inline(always)]
fn flags(result: &Vector, carry: &Vector) -> [Vector; 3] {
    [
        from_fn(|i| mask(result[i] == 0)),
        from_fn(|i| mask(result[i] >> 31 == 1)),
        *carry,
    ]
}

#[inline(always)]
fn mask(set: bool) -> u32 {
    u32::from(set).wrapping_neg()
}

#[inline(always)]
fn select(flags: &Vector, failing: u32, new: &Vector, old: &Vector) -> Vector {
    from_fn(|i| old[i] ^ ((old[i] ^ new[i]) & (flags[i] ^ failing)))
}

#[inline(always)]
fn rotate_groups<const GROUP: usize, const DISTANCE: usize>(vector: &Vector) -> Vector {
    from_fn(|i| vector[i / GROUP * GROUP + (i + GROUP - DISTANCE) % GROUP])
}

#[inline(always)]
fn rotate(vector: &Vector, distance: u32) -> Vector {
    macro_rules! by {
        ($($distance:literal)*) => {
            match distance % 16 {
                $($distance => rotate_groups::<16, $distance>(vector),)*
                _ => *vector,
            }
        };
    }
    by!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}
