//! The QPU's floats: no denormals, no NaN, and results cut toward zero.
//!
//! Nobody has published the rounding of `fmul` or the SFU's exact results, so their last bits may
//! differ from a board's.

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7f80_0000;
/// The bits of an `f64` that an `f32` has no room for.
const EXTRA_PRECISION: u64 = (1 << 29) - 1;

fn flush(bits: u32) -> u32 {
    match bits & INFINITY {
        0 => bits & SIGN,
        INFINITY => bits & SIGN | INFINITY,
        _ => bits,
    }
}

pub(super) fn widen(bits: u32) -> f64 {
    f32::from_bits(flush(bits)).into()
}

pub(super) fn narrow(value: f64) -> u32 {
    if value.is_nan() {
        return INFINITY;
    }
    flush((f64::from_bits(value.to_bits() & !EXTRA_PRECISION) as f32).to_bits())
}

pub(super) fn from_half(half: u32) -> u32 {
    let magnitude = match half & 0x7c00 {
        0 => 0,
        0x7c00 => INFINITY,
        _ => ((half & 0x7fff) << 13) + ((127 - 15) << 23),
    };
    (half & 0x8000) << 16 | magnitude
}

pub(super) fn to_half(bits: u32) -> u32 {
    let magnitude = ((bits & !SIGN) >> 13)
        .saturating_sub((127 - 15) << 10)
        .min(0x7c00);
    (bits & SIGN) >> 16 | if magnitude < 0x400 { 0 } else { magnitude }
}

/// 0 to 3: reciprocal, reciprocal square root, and exponential and logarithm to base 2. The root
/// and the logarithm ignore the sign (py-videocore, `tests/test_sfu.py`).
pub(crate) fn special_function(function: u8, bits: u32) -> u32 {
    let value = widen(bits);
    narrow(match function {
        0 => value.recip(),
        1 => value.abs().sqrt().recip(),
        2 => value.exp2(),
        _ => value.abs().log2(),
    })
}
