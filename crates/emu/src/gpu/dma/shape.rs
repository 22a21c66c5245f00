//! What the DMA set-up words mean: which VPM item goes with which memory address.

use crate::gpu::history::Bytes;
use crate::gpu::memory::LINE_BYTES;
use crate::gpu::vpm::{Cell, ROWS, Region};
use crate::gpu::{count_field, field};

const ROW_BYTES: usize = 64;
/// After this many words, a vertical transfer starts its column again (maazl/vc4asm issue 27).
const COLUMN_WORDS: usize = 16;

/// How one memory row's place in the VPM follows from the one before.
#[derive(Clone, Copy)]
enum Step {
    Rows(usize),
    Column,
    /// Block mode as the guide describes it: right after the last item.
    Consecutive,
}

/// One transfer: `rows` memory rows of `items` items each.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) address: u32,
    pub(super) rows: usize,
    pub(super) items: usize,
    /// Bytes in an item.
    pub(super) size: usize,
    /// Bytes from the start of one memory row to the next.
    pitch: u32,
    horizontal: bool,
    step: Step,
    y: usize,
    x: usize,
    /// Where the first item lies in its VPM word.
    offset: usize,
    /// The gap or pitch word has bits set that no source explains.
    is_spacing_unknown: bool,
}

/// An item's size and the first one's offset, from the width field.
fn width(code: u32) -> Option<(usize, usize)> {
    match code as usize {
        0 => Some((4, 0)),
        1 => None,
        code @ (2 | 3) => Some((2, 2 * (code & 1))),
        code => Some((1, code & 3)),
    }
}

impl Shape {
    /// A store. `None` for reserved settings.
    pub(super) fn store(address: u32, setup: u32, gap_setup: u32) -> Option<Self> {
        let (size, offset) = width(field(setup, 0, 3)).filter(|_| field(setup, 15, 1) == 0)?;
        let (items, horizontal) = (count_field(setup, 16, 7), field(setup, 14, 1) == 1);
        let step = match (field(gap_setup, 16, 1), horizontal) {
            // Against the guide, but every store of QPULib relies on it.
            (1, true) if items == 1 => Step::Rows(1),
            (1, _) => Step::Consecutive,
            (_, true) => Step::Rows(1),
            (_, false) => Step::Column,
        };
        Some(Self {
            address,
            rows: count_field(setup, 23, 7) as usize,
            items: items as usize,
            size,
            pitch: items * size as u32 + field(gap_setup, 0, 16),
            horizontal,
            step,
            y: field(setup, 7, 7) as usize,
            x: field(setup, 3, 4) as usize,
            offset,
            is_spacing_unknown: field(gap_setup, 17, 13) != 0,
        })
    }

    /// A load. `None` for reserved settings.
    pub(super) fn load(address: u32, setup: u32, pitch_setup: u32) -> Option<Self> {
        let (size, offset) = width(field(setup, 28, 3))?;
        Some(Self {
            address,
            rows: count_field(setup, 16, 4) as usize,
            items: count_field(setup, 20, 4) as usize,
            size,
            pitch: match field(setup, 24, 4) {
                0 => field(pitch_setup, 0, 16),
                power => 8 << power,
            },
            horizontal: field(setup, 11, 1) == 0,
            step: Step::Rows(count_field(setup, 12, 4) as usize),
            y: field(setup, 4, 7) as usize,
            x: field(setup, 0, 4) as usize,
            offset,
            // The guide has 13 bits, and py-videocore's sgemm uses 14.
            is_spacing_unknown: field(pitch_setup, 14, 14) != 0,
        })
    }

    pub(super) fn row_address(&self, row: usize) -> u32 {
        self.address.wrapping_add(row as u32 * self.pitch)
    }

    pub(super) fn row_bytes(&self) -> u32 {
        (self.items * self.size) as u32
    }

    /// The VPM item for item `item` of memory row `row`. Its row may lie past the VPM's last.
    #[inline]
    pub(super) fn cell(&self, row: usize, item: usize) -> Cell {
        let (y, x, item) = match self.step {
            Step::Rows(rows) => (self.y + row * rows, self.x, item),
            Step::Column => (self.y + (self.x + row) / 16 * 16, (self.x + row) % 16, item),
            Step::Consecutive => (self.y, self.x, row * self.items + item),
        };
        let along = self.offset + item * self.size;
        let (row, byte) = if self.horizontal {
            (y + (4 * x + along) / ROW_BYTES, (4 * x + along) % ROW_BYTES)
        } else {
            (y + along / 4 % COLUMN_WORDS, 4 * x + along % 4)
        };
        Cell {
            row,
            byte,
            size: self.size,
        }
    }

    pub(super) fn region(&self) -> Region {
        let mut region = Region::EMPTY;
        for row in 0..self.rows {
            (0..self.items).for_each(|item| region.add(self.cell(row, item)));
        }
        region
    }

    /// What no published test of a board covers about this shape, if anything.
    pub(super) fn doubt(&self) -> Option<&'static str> {
        let several = self.rows > 1;
        Some(match self.step {
            _ if self.size < 4 => "no published test covers DMA of 8- or 16-bit items",
            _ if self.is_spacing_unknown => "no published test covers so large a gap or pitch",
            Step::Consecutive if several => {
                "no published test covers block mode, but for horizontal stores of one word a row"
            }
            _ if self.cell(self.rows - 1, self.items - 1).row >= ROWS => {
                "the transfer runs past VPM row 63"
            }
            Step::Rows(_) if self.horizontal && self.x + self.items > 16 => {
                "the transfer runs past VPM column 15"
            }
            _ if !self.horizontal && self.items > COLUMN_WORDS => {
                "a vertical transfer repeats its column after 16 words"
            }
            Step::Column if self.x + self.rows > 16 => "the transfer runs past VPM column 15",
            // QPULib's loads.
            Step::Rows(1) if self.items == 1 => return None,
            Step::Rows(rows) if several && !self.horizontal && rows != 16 => {
                "no published test covers a vertical load with a VPM pitch other than 16"
            }
            _ => return None,
        })
    }

    pub(super) fn is_aligned(&self) -> bool {
        let pitch = if self.rows > 1 { self.pitch } else { 0 };
        (self.address | pitch).is_multiple_of(self.size as u32)
    }

    /// Memory rows, cut where they cross a 64-byte line: each piece's address, and its bytes of
    /// that line.
    pub(super) fn bursts(&self) -> impl Iterator<Item = (u32, Bytes)> {
        (0..self.rows).flat_map(|row| {
            let (mut address, mut left) = (self.row_address(row), self.row_bytes());
            std::iter::from_fn(move || {
                let (start, offset) = (address, address % LINE_BYTES);
                let length = left.min(LINE_BYTES - offset);
                (address, left) = (address.wrapping_add(length), left - length);
                (length > 0).then(|| (start, Bytes::MAX >> (LINE_BYTES - length) << offset))
            })
        })
    }

    /// Whether a memory row's items lie in different VPM rows.
    pub(super) fn is_vertical(&self) -> bool {
        !self.horizontal && self.items > 1
    }

    pub(super) fn words(&self) -> u64 {
        self.rows as u64 * u64::from(self.row_bytes().div_ceil(4))
    }

    /// Whether the transfer touches any of `bytes` bytes from `address`.
    pub(super) fn overlaps(&self, address: u32, bytes: u32) -> bool {
        let meets = |start: u32, length| {
            address.wrapping_sub(start) < length || start.wrapping_sub(address) < bytes
        };
        meets(
            self.address,
            (self.rows as u32 - 1) * self.pitch + self.row_bytes(),
        ) && (0..self.rows).any(|row| meets(self.row_address(row), self.row_bytes()))
    }
}
