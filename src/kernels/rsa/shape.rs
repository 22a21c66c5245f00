//! The ways to spread a number over a QPU's lanes, each with its own kernel.

use super::self_test;
use crate::kernels::engine::{Kernel, Shader};

pub(super) const QPU_LANES: usize = 16;
/// The numbers that a QPU holds in a narrow shape.
pub(super) const MOST_NUMBERS: usize = 4;

/// With the radix at least four times the modulus, products stay below twice the modulus and need
/// no subtraction.
const SPARE_BITS: u32 = 2;

/// Must agree with the kernel's source, which states the overflow bound.
pub(super) struct Shape {
    pub(super) kernel: &'static Kernel,
    /// Its counterpart on the DRM path, which only the wide shapes have.
    pub(super) shader: Option<&'static Shader>,
    /// Lanes to a number.
    pub(super) lanes: usize,
    /// Limbs to a lane.
    pub(super) limbs: usize,
    pub(super) limb_bits: u32,
    /// The steps of a block that call shared code, in a multiplication and in a squaring.
    shared_steps: [u64; 2],
}

macro_rules! shapes {
    ($($id:ident: $file:literal, $lanes:literal x $limbs:literal x $limb_bits:literal, $shared:expr $(, $shader:ident)?;)*) => {
        $(static $id: Shape = Shape {
            kernel: &Kernel {
                name: $file,
                code: shader!($file),
                self_test: |engine| self_test::run(engine, &$id),
            },
            shader: [None, $(Some(&$shader))?].last().copied().unwrap(),
            lanes: $lanes,
            limbs: $limbs,
            limb_bits: $limb_bits,
            shared_steps: $shared,
        };
        $(static $shader: Shader = fragment_shader!($file, |engine| self_test::run(engine, &$id));)?)*
        pub(crate) static SHADERS: &[&Shader] = &[$($(&$shader,)?)*];
        pub(super) static SHAPES: &[&Shape] = &[$(&$id),*];
        pub(crate) static KERNELS: &[&Kernel] = &[$($id.kernel),*];
    };
}

// In order of capacity for each number of lanes.
shapes! {
    WIDE_3: "rsa_16x3", 16 x 3 x 14, [0, 0], SHADER_3;
    WIDE_5: "rsa_16x5", 16 x 5 x 14, [0, 0], SHADER_5;
    WIDE_7: "rsa_16x7", 16 x 7 x 14, [0, 0], SHADER_7;
    WIDE_10: "rsa_16x10", 16 x 10 x 13, [6, 0], SHADER_10;
    WIDE_15: "rsa_16x15", 16 x 15 x 13, [14, 8], SHADER_15;
    WIDE_20: "rsa_16x20", 16 x 20 x 13, [19, 17], SHADER_20;
    NARROW_10: "rsa_4x10", 4 x 10 x 13, [6, 0];
    NARROW_20: "rsa_4x20", 4 x 20 x 13, [19, 17];
}

impl Shape {
    /// The smallest shape for a modulus that has one number to a QPU, which is the quickest.
    pub(super) fn wide(bits: u32) -> &'static Self {
        Self::smallest(QPU_LANES, bits).expect("the modulus has at most MAX_BITS")
    }

    /// The smallest shape for a modulus that has four numbers to a QPU, which is the most efficient.
    pub(super) fn narrow(bits: u32) -> Option<&'static Self> {
        Self::smallest(QPU_LANES / MOST_NUMBERS, bits)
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

    /// What the kernels keep in `inverse`, given -1 / modulus, modulo 2^24.
    pub(super) fn inverse_word(&self, inverse: u32) -> u32 {
        inverse | self.limb_bits << 24
    }

    /// The lanes that a modulus needs, and so the blocks of steps in a product.
    pub(super) fn blocks(&self, bits: u32) -> u32 {
        (bits + SPARE_BITS).div_ceil(self.lane_bits())
    }

    /// The logarithm of the Montgomery radix for a modulus.
    pub(super) fn radix_bits(&self, bits: u32) -> u32 {
        self.blocks(bits) * self.lane_bits()
    }

    /// The longest modulus that has the same radix. Moduli and factors of this length cannot make a
    /// product that spills into the next place, so each is cut to it, whatever its owner claims.
    pub(super) fn safe_bits(&self, bits: u32) -> u32 {
        self.radix_bits(bits) - SPARE_BITS
    }

    fn lane_bits(&self) -> u32 {
        self.limbs as u32 * self.limb_bits
    }

    /// Estimates, which choose shapes and windows and cut slices to length. A test holds them to the
    /// emulator's times.
    pub(super) fn costs(&self, bits: u32) -> Costs {
        let limbs = self.limbs as u64;
        let block = limbs * (2 * limbs + 4) + 2;
        // Large shapes double the digit to square, which takes a word in every other step.
        let doubling = if limbs > 14 { limbs / 2 } else { 0 };
        let square_block = block - limbs * (limbs - 1) / 2 + doubling;
        let [shared_multiply, shared_square] = self.shared_steps.map(|steps| 2 * steps);
        let (blocks, carrying) = (u64::from(self.blocks(bits)), 3 * limbs + 16);
        let rows = self.rows() as u64;
        Costs {
            multiply: blocks * (block + shared_multiply) + carrying,
            square: blocks * (square_block + shared_square) + carrying,
            fetch: 60,
            entry: 2 * rows,
            // A turn of the loop takes an even number of rows.
            entries_a_turn: 1 + rows % 2,
        }
    }
}

/// In slots.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub(super) multiply: u64,
    pub(super) square: u64,
    /// A fetch, and each entry that it reads, beside the five words of each turn of its loop.
    pub(super) fetch: u64,
    pub(super) entry: u64,
    pub(super) entries_a_turn: u64,
}

impl Costs {
    /// Reading a table. Writing one number takes about as long as reading one.
    pub(super) fn fetch(&self, entries: u32) -> u64 {
        let entries = u64::from(entries);
        self.fetch + entries * self.entry + 5 * entries.div_ceil(self.entries_a_turn)
    }
}
