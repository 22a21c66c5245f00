//! Looking into a QPU, and disturbing it.

use std::fmt;

use super::isa::{RegisterFile, reg};

/// A copy of one QPU's registers. `Debug` leaves the contents out.
#[derive(Clone)]
#[non_exhaustive]
pub struct Registers {
    /// r0 to r5.
    pub accumulators: [[u32; 16]; 6],
    /// ra0 to ra31.
    pub a: [[u32; 16]; 32],
    /// rb0 to rb31.
    pub b: [[u32; 16]; 32],
    /// The Z flags, one bit an element.
    pub zero: u16,
    /// The N flags.
    pub negative: u16,
    /// The C flags.
    pub carry: u16,
    /// Whether the QPU has ever run a user program. If not, it holds its power-up garbage,
    /// except where a fragment shader wrote.
    pub used: bool,
}

impl Registers {
    pub(super) fn of(file: &RegisterFile) -> Self {
        fn from<const N: usize>(file: &RegisterFile, first: u8) -> [[u32; 16]; N] {
            std::array::from_fn(|index| file[first + index as u8])
        }
        Self {
            accumulators: from(file, reg::R0),
            a: from(file, reg::A),
            b: from(file, reg::B),
            zero: file.flags(reg::ZERO),
            negative: file.flags(reg::NEGATIVE),
            carry: file.flags(reg::CARRY),
            used: file.used,
        }
    }

    /// Every element of the accumulators and both register files.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.accumulators
            .iter()
            .chain(&self.a)
            .chain(&self.b)
            .flatten()
            .copied()
    }
}

impl fmt::Debug for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registers")
            .field("used", &self.used)
            .finish_non_exhaustive()
    }
}

/// A fault for [`Gpu::inject`](super::Gpu::inject).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitFlip {
    /// The slot of the run before which the bit flips.
    pub slot: u64,
    /// The word that holds the bit.
    pub target: FlipTarget,
    /// The bit, 0 to 31.
    pub bit: u32,
}

/// The word that a [`BitFlip`] strikes. One that does not exist fails the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlipTarget {
    /// An element of r0 to r5.
    Accumulator {
        /// The program's position in the launch.
        program: usize,
        /// 0 to 5.
        index: usize,
        /// 0 to 15.
        element: usize,
    },
    /// An element of ra0 to ra31.
    RegfileA {
        /// The program's position in the launch.
        program: usize,
        /// 0 to 31.
        index: usize,
        /// 0 to 15.
        element: usize,
    },
    /// An element of rb0 to rb31.
    RegfileB {
        /// The program's position in the launch.
        program: usize,
        /// 0 to 31.
        index: usize,
        /// 0 to 15.
        element: usize,
    },
    /// A word of the VPM.
    Vpm {
        /// 0 to 63.
        row: usize,
        /// 0 to 15.
        column: usize,
    },
    /// A word of memory. Copies in caches keep their value.
    Memory {
        /// Its bus address.
        address: u32,
    },
}
