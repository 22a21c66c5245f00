//! Lets the library's circuits run on the compiler's wires.

use vc4_kernelgen::{Op, Wire};

use crate::circuit::plane::Plane;

impl Plane for Wire {
    fn constant(value: u32) -> Self {
        Wire::constant(value)
    }

    fn wrapping_add(self, other: Self) -> Self {
        self.apply(Op::Add, other)
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self.apply(Op::Sub, other)
    }

    fn rotate_right_by(self, distance: Self) -> Self {
        self.apply(Op::Ror, distance)
    }

    fn shift_right_signed(self, distance: u32) -> Self {
        self.apply(Op::Asr, distance.into())
    }

    fn multiply_24(self, other: Self) -> Self {
        self.apply(Op::Mul24, other)
    }

    fn saturating_add_bytes(self, other: Self) -> Self {
        self.apply(Op::SaturatingAddBytes, other)
    }

    fn saturating_sub_bytes(self, other: Self) -> Self {
        self.apply(Op::SaturatingSubBytes, other)
    }

    fn merge(self, other: Self) -> Self {
        self.apply(Op::AddBytes, other)
    }

    fn without(self, part: Self) -> Self {
        self.saturating_sub_bytes(part)
    }

    fn keep_bytes(self, mask: Self) -> Self {
        self.apply(Op::AndBytes, mask)
    }

    fn fill_bytes(self, mask: Self) -> Self {
        self.apply(Op::OrBytes, mask)
    }

    fn drop_bytes(self, mask: Self) -> Self {
        self.saturating_sub_bytes(mask)
    }

    fn invert_and_keep_bytes(self, mask: Self) -> Self {
        mask.saturating_sub_bytes(self)
    }

    fn xor_bytes(self, mask: Self) -> Self {
        Wire::xor_bytes(self, mask)
    }
}
