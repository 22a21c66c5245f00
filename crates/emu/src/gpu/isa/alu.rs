//! The ALU operations, on one element.

use super::float;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    Nop,
    FloatAdd,
    FloatSub,
    FloatMin,
    FloatMax,
    FloatMinAbs,
    FloatMaxAbs,
    FloatToInt,
    IntToFloat,
    Add,
    Sub,
    Shr,
    Asr,
    Ror,
    Shl,
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    Clz,
    ByteAdd,
    ByteSub,
    FloatMul,
    Mul24,
    ByteMul,
    ByteMin,
    ByteMax,
    /// `Add` and `Sub` under the pack mode that saturates to 32 bits.
    SaturatingAdd,
    SaturatingSub,
}

impl Op {
    pub(super) fn of_add_pipe(code: u8) -> Option<Self> {
        use Op::*;
        let code = usize::from(code);
        Some(match code {
            0..9 => [
                Nop,
                FloatAdd,
                FloatSub,
                FloatMin,
                FloatMax,
                FloatMinAbs,
                FloatMaxAbs,
                FloatToInt,
                IntToFloat,
            ][code],
            12..25 => [
                Add, Sub, Shr, Asr, Ror, Shl, Min, Max, And, Or, Xor, Not, Clz,
            ][code - 12],
            30 => ByteAdd,
            31 => ByteSub,
            _ => return None,
        })
    }

    pub(super) fn of_mul_pipe(code: u8) -> Self {
        use Op::*;
        [
            Nop, FloatMul, Mul24, ByteMul, ByteMin, ByteMax, ByteAdd, ByteSub,
        ][usize::from(code)]
    }

    pub(super) fn takes_floats(self) -> bool {
        self == Self::FloatToInt || (self.gives_floats() && self != Self::IntToFloat)
    }

    pub(super) fn gives_floats(self) -> bool {
        use Op::*;
        matches!(
            self,
            FloatAdd
                | FloatSub
                | FloatMin
                | FloatMax
                | FloatMinAbs
                | FloatMaxAbs
                | FloatMul
                | IntToFloat
        )
    }

    pub(super) fn is_unary(self) -> bool {
        matches!(
            self,
            Self::FloatToInt | Self::IntToFloat | Self::Not | Self::Clz
        )
    }

    /// Whether two equal operands pass through unchanged.
    pub(super) fn is_idempotent(self) -> bool {
        matches!(
            self,
            Self::And | Self::Or | Self::Min | Self::Max | Self::ByteMin | Self::ByteMax
        )
    }

    /// Sources differ on the C flag of the others, so it counts as unwritten after them.
    pub(crate) fn defines_carry(self) -> bool {
        !matches!(self, Self::Mul24 | Self::IntToFloat)
    }

    /// Inlined so that a constant operation folds to its one arm.
    #[inline(always)]
    pub(super) fn apply(self, a: u32, b: u32) -> u32 {
        let (signed_a, signed_b) = (a.cast_signed(), b.cast_signed());
        match self {
            Self::Nop => 0,
            Self::FloatAdd => float::narrow(float::widen(a) + float::widen(b)),
            Self::FloatSub => float::narrow(float::widen(a) - float::widen(b)),
            Self::FloatMul => float::narrow(float::widen(a) * float::widen(b)),
            Self::FloatMin => float::narrow(float::widen(a).min(float::widen(b))),
            Self::FloatMax => float::narrow(float::widen(a).max(float::widen(b))),
            Self::FloatMinAbs => float::narrow(float::widen(a).abs().min(float::widen(b).abs())),
            Self::FloatMaxAbs => float::narrow(float::widen(a).abs().max(float::widen(b).abs())),
            Self::FloatToInt => i32::try_from(float::widen(a) as i64)
                .unwrap_or(0)
                .cast_unsigned(),
            Self::IntToFloat => float::narrow(f64::from(signed_a)),
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::SaturatingAdd => signed_a.saturating_add(signed_b).cast_unsigned(),
            Self::SaturatingSub => signed_a.saturating_sub(signed_b).cast_unsigned(),
            Self::Shr => a >> (b & 31),
            Self::Asr => (signed_a >> (b & 31)).cast_unsigned(),
            Self::Ror => a.rotate_right(b & 31),
            Self::Shl => a << (b & 31),
            Self::Min => signed_a.min(signed_b).cast_unsigned(),
            Self::Max => signed_a.max(signed_b).cast_unsigned(),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Not => !a,
            Self::Clz => a.leading_zeros(),
            Self::Mul24 => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff),
            Self::ByteAdd | Self::ByteSub | Self::ByteMul | Self::ByteMin | Self::ByteMax => {
                let (a, b) = (a.to_le_bytes(), b.to_le_bytes());
                u32::from_le_bytes(std::array::from_fn(|byte| {
                    self.apply_to_bytes(a[byte], b[byte])
                }))
            }
        }
    }

    #[inline(always)]
    pub(super) fn apply_to_bytes(self, a: u8, b: u8) -> u8 {
        match self {
            Self::ByteAdd => a.saturating_add(b),
            Self::ByteSub => a.saturating_sub(b),
            Self::ByteMin => a.min(b),
            Self::ByteMax => a.max(b),
            _ => ((u16::from(a) * u16::from(b) + 127) / 255) as u8,
        }
    }

    /// The C flag, as vc4asm's and VC4C's authors measured it.
    #[inline(always)]
    pub(super) fn carry(self, a: u32, b: u32) -> bool {
        let shift = b & 31;
        match self {
            Self::FloatAdd | Self::FloatSub => float::widen(self.apply(a, b)) > 0.0,
            Self::FloatMin | Self::FloatMax => float::widen(a) > float::widen(b),
            Self::FloatMinAbs | Self::FloatMaxAbs => float::widen(a).abs() > float::widen(b).abs(),
            Self::Add => a.checked_add(b).is_none(),
            Self::Sub => a < b,
            Self::Shr | Self::Asr => shift > 0 && a >> (shift - 1) & 1 == 1,
            Self::Shl => shift > 0 && a >> (32 - shift) & 1 == 1,
            Self::Min | Self::Max => a.cast_signed() > b.cast_signed(),
            _ => false,
        }
    }

    /// Whether `Add` or `Sub` overflows as a signed number.
    pub(crate) fn overflows(self, a: u32, b: u32) -> bool {
        self.apply(a, b) != self.saturating().apply(a, b)
    }

    pub(super) fn saturating(self) -> Self {
        match self {
            Self::Add => Self::SaturatingAdd,
            Self::Sub => Self::SaturatingSub,
            other => other,
        }
    }
}
