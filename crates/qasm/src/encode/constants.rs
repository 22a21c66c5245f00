//! Constants in ALU words. vc4asm rewrites these in many ways; the plain ones are matched here,
//! and the others refused.

use super::{Operation, Source};
use crate::error::{Result, bail};
use crate::isa;

impl Operation {
    /// The value, if this is a `mov` of a constant.
    pub(super) fn moved_constant(&self) -> Option<u32> {
        match (self.mnemonic, self.sources[0]) {
            ("mov", Source::Constant(value)) => Some(value),
            _ => None,
        }
    }

    /// Whether this is a form such as `xor d, r1, r1`.
    pub(super) fn cancels_itself(&self) -> bool {
        let same = matches!(self.sources, [Source::Register(a), Source::Register(b)] if a.register == b.register);
        same && matches!(self.mnemonic, "xor" | "sub" | "v8subs")
    }

    /// Replaces a constant that has no small-immediate code, where an equivalent has one.
    pub(super) fn with_encodable_constants(mut self) -> Result<Self> {
        let mnemonic = self.mnemonic;
        match (mnemonic, self.sources) {
            ("mov", _) => {}
            (_, [Source::Constant(_), Source::Constant(_)]) => {
                bail!("vc4asm rewrites `{mnemonic}` of constants alone; `mov` the result instead")
            }
            ("shl" | "shr" | "asr" | "ror", [_, Source::Constant(count)]) => {
                self.sources[1] = Source::Constant(((count as i32) << 27 >> 27) as u32);
            }
            ("add" | "sub", [_, Source::Constant(16)]) => {
                if self.destination.set_flags {
                    bail!("16 is not a small immediate, and using -16 would invert the carry flag");
                }
                self.mnemonic = if mnemonic == "add" { "sub" } else { "add" };
                self.sources[1] = Source::Constant(-16_i32 as u32);
            }
            _ => {}
        }
        Ok(self)
    }
}

/// Whether one operation on a small immediate may give `value`, perhaps with a pack.
///
/// vc4asm may encode a `mov` of such a value as that operation instead of as a load.
pub(super) fn is_computable(value: u32) -> bool {
    let short_float = value.trailing_zeros() >= 16 && value.count_ones() <= 9;
    repeats_a_byte(value)
        || short_float
        || value == SATURATED
        || gives(add_results, value)
        || gives(mul_results, value)
}

/// Whether vc4asm would try `value` in the mul pipe, and lose the condition on the way back.
pub(super) fn loses_condition(value: u32) -> bool {
    value == SATURATED
        || (repeats_a_byte(value) || gives(mul_results, value)) && !gives(add_results, value)
}

const SATURATED: u32 = i32::MAX as u32;

fn repeats_a_byte(value: u32) -> bool {
    value == value.rotate_left(8)
}

fn gives<const N: usize>(results: fn(u32) -> [u32; N], value: u32) -> bool {
    (0..isa::ROTATION_CODES).any(|code| results(isa::small_immediate(code)).contains(&value))
}

fn per_byte(x: u32, operation: fn(u32) -> u32) -> u32 {
    u32::from_le_bytes(x.to_le_bytes().map(|byte| operation(byte.into()) as u8))
}

/// What the add pipe gives when both inputs are `x`.
fn add_results(x: u32) -> [u32; 11] {
    [
        x,
        !x,
        x.wrapping_add(x),
        x.wrapping_shl(x),
        x.wrapping_shr(x),
        (x as i32).wrapping_shr(x) as u32,
        x.rotate_right(x),
        x.leading_zeros(),
        f32::from_bits(x) as u32,
        (x as i32 as f32).to_bits(),
        per_byte(x, |byte| (2 * byte).min(255)),
    ]
}

/// The same for the opcodes that only the mul pipe has.
fn mul_results(x: u32) -> [u32; 3] {
    let (float, low) = (f32::from_bits(x), x & 0xff_ffff);
    [
        low.wrapping_mul(low),
        (float * float).to_bits(),
        per_byte(x, |byte| (byte * byte + 127) / 255),
    ]
}
