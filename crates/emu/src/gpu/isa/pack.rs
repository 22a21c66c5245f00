//! Packing and unpacking, on one element. The modes are the instruction's field values.

use super::float;
use super::registers::RegisterFile;
use super::word::Word;
use crate::gpu::Vector;

#[inline(always)]
pub(super) fn unpack_integer(mode: u8, value: u32) -> u32 {
    match mode {
        1 => i32::from(value as i16).cast_unsigned(),
        2 => (value.cast_signed() >> 16).cast_unsigned(),
        3 => (value >> 24) * 0x0101_0101,
        _ => value >> (8 * (mode & 3)) & 0xff,
    }
}

pub(super) fn unpack_float(mode: u8, value: u32) -> u32 {
    let part = unpack_integer(mode, value);
    match mode {
        1 | 2 => float::from_half(part),
        3 => part,
        _ => (part as f32 / 255.0).to_bits(),
    }
}

/// Puts the low bits of `value` where the mode says, and keeps the rest of `old`.
#[inline(always)]
pub(super) fn insert(mode: u8, value: u32, old: u32) -> u32 {
    let (mask, shift) = match mode & 7 {
        0 => return value,
        1 => (0xffff, 0),
        2 => (0xffff, 16),
        3 => return (value & 0xff) * 0x0101_0101,
        byte => (0xff, 8 * (byte - 4)),
    };
    old & !(mask << shift) | (value & mask) << shift
}

/// What a pack does to a result before [`insert`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conversion {
    Colour,
    HalfFloat,
    SaturateHalf,
    SaturateByte,
}

impl Conversion {
    pub(super) fn of(mode: u8, colour: bool, float: bool) -> Option<Self> {
        match mode {
            _ if colour => Some(Self::Colour),
            1 | 2 | 9 | 10 if float => Some(Self::HalfFloat),
            9 | 10 => Some(Self::SaturateHalf),
            11.. => Some(Self::SaturateByte),
            _ => None,
        }
    }

    pub(super) fn apply(self, value: u32) -> u32 {
        match self {
            Self::Colour => (float::widen(value) * 255.0).round().clamp(0.0, 255.0) as u32,
            Self::HalfFloat => float::to_half(value),
            Self::SaturateHalf => value.cast_signed().clamp(-0x8000, 0x7fff).cast_unsigned(),
            Self::SaturateByte => value.cast_signed().clamp(0, 0xff).cast_unsigned(),
        }
    }
}

/// The values that a word takes from one of its sources.
pub(crate) fn operand(file: &RegisterFile, word: &Word, source: u8) -> Vector {
    match word.unpack.filter(|unpack| unpack.source == source) {
        Some(unpack) if unpack.float => file[source].map(|value| unpack_float(unpack.mode, value)),
        Some(unpack) => file[source].map(|value| unpack_integer(unpack.mode, value)),
        None => file[source],
    }
}
