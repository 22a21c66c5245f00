//! Micro-operations: one step on whole vectors each. This is the emulator's inner loop.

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
    /// The shift or bit rotation in `op`.
    Shift,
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
            Action::Shift if micro.b >= reg::SMALL_INTEGERS || is_uniform(b) => {
                shift_evenly(file, micro)
            }
            Action::Carry => carry(file, micro),
            Action::UnpackInteger | Action::Insert => move_bytes(file, micro),
            Action::ByteAdd => file[target] = each_byte(Op::ByteAdd, a, b),
            Action::ByteSub => file[target] = each_byte(Op::ByteSub, a, b),
            Action::ByteMin => file[target] = each_byte(Op::ByteMin, a, b),
            Action::ByteMax => file[target] = each_byte(Op::ByteMax, a, b),
            Action::Splat => file[target] = [micro.value; 16],
            Action::Rotate => file[target] = rotate(a, b[0]),
            Action::RotateQuads => match b[0] % 4 {
                0 => file[target] = *a,
                1 => file[target] = rotate_groups::<4, 1>(a),
                2 => file[target] = rotate_groups::<4, 2>(a),
                _ => file[target] = rotate_groups::<4, 3>(a),
            },
            Action::MoveIf => file[target] = select(b, micro.value, a, &file[target]),
            Action::ReplicateIf => {
                let value = if b[0] == micro.value {
                    file[target]
                } else {
                    [a[0]; 16]
                };
                file[target] = value;
            }
            Action::ReplicateQuads => file[target] = elements(|i| a[i & !3]),
            Action::SetFlags => {
                [file[reg::ZERO], file[reg::NEGATIVE], file[reg::CARRY]] =
                    flags(a, &file[reg::NEW_CARRY])
            }
            _ => execute_rare(file, micro),
        }
    }
}

/// Baseline SIMD shifts all elements by one count only, which is also the usual case.
#[inline(always)]
fn shift_evenly(file: &mut RegisterFile, micro: &Micro) {
    let count = file[micro.b][0] % 32;
    match micro.op {
        Op::Shr => apart(file, micro, move |a, _| Op::Shr.apply(a, count)),
        Op::Asr => apart(file, micro, move |a, _| Op::Asr.apply(a, count)),
        Op::Shl => apart(file, micro, move |a, _| Op::Shl.apply(a, count)),
        // As two shifts, since the compiler would not vectorise a rotation.
        _ => {
            let back = (32 - count) % 32;
            apart(file, micro, move |a, _| {
                a >> (count % 32) | a << (back % 32)
            });
        }
    }
}

/// A loop in a function of its own, where the compiler cannot merge it with its neighbours into
/// scalar code.
#[inline(never)]
fn apart(file: &mut RegisterFile, micro: &Micro, op: impl Fn(u32, u32) -> u32) {
    let (a, b) = (&file[micro.a], &file[micro.b]);
    file[micro.target] = elements(|i| op(a[i], b[i]));
}

#[inline(never)]
fn carry(file: &mut RegisterFile, micro: &Micro) {
    let (a, b, target) = (&file[micro.a], &file[micro.b], micro.target);
    match micro.op {
        Op::Add => file[target] = carries(Op::Add, a, b),
        Op::Sub => file[target] = carries(Op::Sub, a, b),
        Op::Shl if is_uniform(b) => file[target] = carries(Op::Shl, a, &[b[0]; 16]),
        Op::Shr | Op::Asr if is_uniform(b) => file[target] = carries(Op::Shr, a, &[b[0]; 16]),
        Op::And | Op::Or | Op::Xor | Op::Ror | Op::ByteMin => file[target] = [0; 16],
        op => file[target] = carries(op, a, b),
    }
}

/// Integer unpacking and packing, with a loop of its own for each mode.
#[inline(never)]
fn move_bytes(file: &mut RegisterFile, micro: &Micro) {
    macro_rules! by_mode {
        ($($mode:literal)*) => {
            match (micro.action, micro.value & 7) {
                $((Action::Insert, $mode) => apart(file, micro, |a, b| pack::insert($mode, a, b)),
                (_, $mode) => apart(file, micro, |a, _| pack::unpack_integer($mode, a)),)*
                _ => file[micro.target] = file[micro.a],
            }
        };
    }
    by_mode!(1 2 3 4 5 6 7);
}

#[inline(never)]
fn execute_rare(file: &mut RegisterFile, micro: &Micro) {
    let (a, b, mode) = (&file[micro.a], &file[micro.b], micro.value as u8);
    let convert = |conversion: Conversion| a.map(|value| conversion.apply(value));
    file[micro.target] = match micro.action {
        Action::Spread => elements(|i| {
            let high = if micro.b == 1 { !1 } else { 2 };
            (micro.value >> i & 1) | ((micro.value >> (16 + i) & 1) * high)
        }),

        Action::UnpackFloat => a.map(|value| pack::unpack_float(mode, value)),
        Action::Colour => convert(Conversion::Colour),
        Action::HalfFloat => convert(Conversion::HalfFloat),
        Action::SaturateHalf => convert(Conversion::SaturateHalf),
        Action::SaturateByte => convert(Conversion::SaturateByte),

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
            Op::Shr => each(Op::Shr, a, b),
            Op::Shl => each(Op::Shl, a, b),
            Op::Ror => each(Op::Ror, a, b),
            op => each(op, a, b),
        },
    };
}

/// Unlike `array::from_fn`, this is sure to be inlined and vectorised.
#[inline(always)]
fn elements(element: impl Fn(usize) -> u32) -> Vector {
    let mut result = [0; 16];
    for (i, value) in result.iter_mut().enumerate() {
        *value = element(i);
    }
    result
}

#[inline(always)]
fn each(op: Op, a: &Vector, b: &Vector) -> Vector {
    elements(
        #[inline(always)]
        |i| op.apply(a[i], b[i]),
    )
}

#[inline(always)]
fn each_byte(op: Op, a: &Vector, b: &Vector) -> Vector {
    let (mut left, mut right) = ([[0; 4]; 16], [[0; 4]; 16]);
    for i in 0..16 {
        (left[i], right[i]) = (a[i].to_ne_bytes(), b[i].to_ne_bytes());
    }
    for (a, &b) in left.as_flattened_mut().iter_mut().zip(right.as_flattened()) {
        *a = op.apply_to_bytes(*a, b);
    }
    elements(|i| u32::from_ne_bytes(left[i]))
}

#[inline(always)]
fn is_uniform(vector: &Vector) -> bool {
    let mut differences = 0;
    for value in vector {
        differences |= value ^ vector[0];
    }
    differences == 0
}

#[inline(always)]
fn carries(op: Op, a: &Vector, b: &Vector) -> Vector {
    elements(
        #[inline(always)]
        |i| mask(op.carry(a[i], b[i])),
    )
}

#[inline(always)]
fn flags(result: &Vector, carry: &Vector) -> [Vector; 3] {
    [
        elements(|i| mask(result[i] == 0)),
        elements(|i| mask(result[i] >> 31 == 1)),
        *carry,
    ]
}

#[inline(always)]
fn mask(set: bool) -> u32 {
    u32::from(set).wrapping_neg()
}

#[inline(always)]
fn select(flags: &Vector, failing: u32, new: &Vector, old: &Vector) -> Vector {
    elements(|i| old[i] ^ ((old[i] ^ new[i]) & (flags[i] ^ failing)))
}

#[inline(always)]
fn rotate_groups<const GROUP: usize, const DISTANCE: usize>(vector: &Vector) -> Vector {
    elements(|i| vector[i / GROUP * GROUP + (i + GROUP - DISTANCE) % GROUP])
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
