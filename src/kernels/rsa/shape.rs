//! The ways to spread a number over a QPU's lanes, each with its own kernel.

use super::self_test;
use crate::kernels::engine::Kernel;

pub(super) const QPU_LANES: usize = 16;

/// With the radix at least four times the modulus, products stay below twice the modulus and need
/// no subtraction.
const SPARE_BITS: u32 = 2;

/// Must agree with the kernel's source, which states the overflow bound.
pub(super) struct Shape {
    pub(super) kernel: &'static Kernel,
    /// Lanes to a number.
    pub(super) lanes: usize,
    /// Limbs to a lane.
    pub(super) limbs: usize,
    pub(super) limb_bits: u32,
}

macro_rules! shapes {
    ($($id:ident: $file:literal, $lanes:literal x $limbs:literal x $limb_bits:literal;)*) => {
        $(static $id: Shape = Shape {
            kernel: &Kernel {
                name: $file,
                code: shader!($file),
                self_test: |engine| self_test::run(engine, &$id),
            },
            lanes: $lanes,
            limbs: $limbs,
            limb_bits: $limb_bits,
        };)*
        pub(super) static SHAPES: &[&Shape] = &[$(&$id),*];
        pub(crate) static KERNELS: &[&Kernel] = &[$($id.kernel),*];
    };
}

// In order of capacity for each number of lanes.
shapes! {
    WIDE_3: "rsa_16x3", 16 x 3 x 14;
    WIDE_5: "rsa_16x5", 16 x 5 x 14;
    WIDE_7: "rsa_16x7", 16 x 7 x 14;
    WIDE_10: "rsa_16x10", 16 x 10 x 13;
    WIDE_15: "rsa_16x15", 16 x 15 x 13;
    WIDE_20: "rsa_16x20", 16 x 20 x 13;
    NARROW_10: "rsa_4x10", 4 x 10 x 13;
    NARROW_20: "rsa_4x20", 4 x 20 x 13;
}

impl Shape {
    /// The smallest shape for a modulus that has one number to a QPU, which is the quickest.
    pub(super) fn wide(bits: u32) -> &'static Self {
        Self::smallest(QPU_LANES, bits).expect("the modulus has at most MAX_BITS")
    }

    /// The smallest shape for a modulus that has four numbers to a QPU, which is the most efficient.
    pub(super) fn narrow(bits: u32) -> Option<&'static Self> {
        Self::smallest(4, bits)
    }

    fn smallest(lanes: usize, bits: u32) -> Option<&'static Self> {
        let fits = |shape: &&Self| shape.lanes == lanes && bits <= shape.max_bits();
        SHAPES.iter().copied().find(fits)
    }

    pub(super) fn max_bits(&self) -> u32 {
        self.lanes as u32 * self.lane_bits() - SPARE_BITS
    }

    /// Numbers to a QPU.
    pub(super) fn numbers(&self) -> usize {
        QPU_LANES / self.lanes
    }

    /// Registers to a number, and rows of 16 words in memory.
    pub(super) fn rows(&self) -> usize {
        self.limbs.div_ceil(2)
    }

    /// The size in memory of a QPU's numbers.
    pub(super) fn bytes(&self) -> usize {
        self.rows() * QPU_LANES * size_of::<u32>()
    }

    pub(super) fn limb_mask(&self) -> u32 {
        (1 << self.limb_bits) - 1
    }

    /// The lanes that a modulus needs, and so the blocks of steps in a product.
    pub(super) fn blocks(&self, bits: u32) -> u32 {
        (bits + SPARE_BITS).div_ceil(self.lane_bits())
    }

    /// The logarithm of the Montgomery radix for a modulus.
    pub(super) fn radix_bits(&self, bits: u32) -> u32 {
        self.blocks(bits) * self.lane_bits()
    }

    fn lane_bits(&self) -> u32 {
        self.limbs as u32 * self.limb_bits
    }

    /// Estimates, which choose shapes and windows and cut launches to length.
    pub(super) fn costs(&self, bits: u32) -> Costs {
        let limbs = self.limbs as u64;
        // Large shapes call a shared step, and double the digit to square.
        let large = u64::from(limbs > 10);
        let block = limbs * (2 * limbs + 4 + 2 * large) + 2;
        let square_block = block - limbs * (limbs - 1) / 2 + large * limbs / 2;
        let (blocks, carrying) = (u64::from(self.blocks(bits)), 3 * limbs + 16);
        Costs {
            multiply: blocks * block + carrying,
            square: blocks * square_block + carrying,
            entry: 3 * self.rows() as u64,
        }
    }
}

/// In slots.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub(super) multiply: u64,
    pub(super) square: u64,
    /// Reading or writing one entry of a table.
    pub(super) entry: u64,
}
