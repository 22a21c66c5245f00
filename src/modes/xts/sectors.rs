//! How a buffer divides into sectors, and the tweak of each.

use std::ops::Range;

use super::BLOCK_BYTES;
use crate::error::ModeError;
use crate::kernels::runs::{Block128, Direction};

/// IEEE 1619 allows a data unit up to 2^20 blocks.
const SECTOR_SIZES: std::ops::RangeInclusive<usize> = BLOCK_BYTES..=BLOCK_BYTES << 20;

/// How [`Vc4Xts`](super::Vc4Xts) divides a buffer into sectors, and the tweak of each.
///
/// A sector has 16 bytes to 16 MiB. One that ends in a partial block uses ciphertext stealing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct XtsSectors {
    /// `None` makes the whole buffer one sector.
    size: Option<usize>,
    first_tweak: u128,
    step: u64,
}

impl XtsSectors {
    /// Sectors of `sector_size` bytes, numbered from `first_sector` on. The last may be shorter.
    ///
    /// The tweak is the number in little-endian order, as in dm-crypt's `plain64`.
    pub const fn plain64(sector_size: usize, first_sector: u64) -> Self {
        Self {
            size: Some(sector_size),
            first_tweak: first_sector as u128,
            step: 1,
        }
    }

    /// The whole buffer as one sector with this tweak, which OpenSSL calls the IV.
    pub const fn single(tweak: [u8; 16]) -> Self {
        Self {
            size: None,
            first_tweak: u128::from_le_bytes(tweak),
            step: 1,
        }
    }

    /// Makes the numbers of neighbouring sectors differ by `step` instead of 1.
    ///
    /// Without its option `iv_large_sectors`, dm-crypt counts in units of 512 bytes whatever the
    /// sector size, so that 4096-byte sectors have a step of 8.
    #[must_use]
    pub const fn with_step(self, step: u64) -> Self {
        Self { step, ..self }
    }

    /// Applies this division to `len` bytes.
    pub(super) fn layout(self, len: usize) -> Result<Layout, ModeError> {
        let size = self.size.unwrap_or(len);
        check_size(size)?;
        if !len.is_multiple_of(size) {
            check_size(len % size)?;
        }
        let later_sectors = len.saturating_sub(1) / size;
        if later_sectors > 0 {
            let last = self.first_tweak + later_sectors as u128 * u128::from(self.step);
            if self.step == 0 || last > u64::MAX.into() {
                return Err(ModeError::SectorNumbers);
            }
        }
        Ok(Layout {
            sectors: self,
            size,
            len,
        })
    }
}

fn check_size(len: usize) -> Result<(), ModeError> {
    let allowed = SECTOR_SIZES.contains(&len);
    allowed.then_some(()).ok_or(ModeError::SectorSize { len })
}

/// The sectors of one buffer, all of them valid.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    sectors: XtsSectors,
    size: usize,
    len: usize,
}

impl Layout {
    /// The sectors that have bytes in `range`.
    pub(super) fn sectors(self, range: Range<usize>) -> impl Iterator<Item = Sector> {
        (range.start / self.size..range.end.div_ceil(self.size)).map(move |i| self.sector(i))
    }

    pub(super) fn sector_at(self, offset: usize) -> Sector {
        self.sector(offset / self.size)
    }

    pub(super) fn sector(self, index: usize) -> Sector {
        let start = index * self.size;
        let number = self.sectors.first_tweak + index as u128 * u128::from(self.sectors.step);
        Sector {
            index,
            tweak: number.to_le_bytes(),
            start,
            end: self.len.min(start + self.size),
        }
    }

    pub(super) fn len(self) -> usize {
        self.len
    }
}

/// One data unit. Offsets count from the start of the buffer.
#[derive(Clone, Copy)]
pub(super) struct Sector {
    pub(super) index: usize,
    pub(super) tweak: Block128,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Sector {
    /// The length of the partial block at the end, if any.
    fn partial_len(&self) -> usize {
        (self.end - self.start) % BLOCK_BYTES
    }

    /// The first of the two blocks of stealing.
    pub(super) fn last_whole_block(&self) -> Range<usize> {
        self.body_end()..self.body_end() + BLOCK_BYTES
    }

    pub(super) fn partial_block(&self) -> Range<usize> {
        self.end - self.partial_len()..self.end
    }

    pub(super) fn steals(&self) -> bool {
        self.partial_len() > 0
    }

    /// Where the ordinary blocks end and the two of ciphertext stealing begin.
    pub(super) fn body_end(&self) -> usize {
        match self.partial_len() {
            0 => self.end,
            partial => self.end - partial - BLOCK_BYTES,
        }
    }

    /// The index in this sector of the block at `offset`.
    pub(super) fn block_at(&self, offset: usize) -> usize {
        (offset - self.start) / BLOCK_BYTES
    }

    /// The blocks whose tweaks serve the first and the second step of stealing.
    ///
    /// The first step takes the last whole block. The start of its result is the partial block's
    /// output, and the rest pads the partial block's input for the second step.
    pub(super) fn stealing_blocks(&self, direction: Direction) -> [usize; 2] {
        let last_whole = self.block_at(self.body_end());
        match direction {
            Direction::Encrypt => [last_whole, last_whole + 1],
            Direction::Decrypt => [last_whole + 1, last_whole],
        }
    }
}
