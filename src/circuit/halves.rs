//! Planes whose low and high 16 bits hold different bits of the same 16 blocks.

use super::plane::Plane;

const LOW_HALF: u32 = 0xffff;

/// The low half alone.
#[inline]
pub(crate) fn low<P: Plane>(plane: P) -> P {
    plane.keep_bytes(P::constant(LOW_HALF))
}

/// The high half alone.
#[inline]
pub(crate) fn high<P: Plane>(plane: P) -> P {
    plane.drop_bytes(P::constant(LOW_HALF))
}

/// The low half alone, moved up. As a product, the shift goes to the mul pipe.
#[inline]
pub(crate) fn raised<P: Plane>(plane: P) -> P {
    plane.multiply_24(P::constant(1 << 16))
}

/// The high half alone, moved down.
#[inline]
pub(crate) fn lowered<P: Plane>(plane: P) -> P {
    plane >> 16
}
