//! The VPM: its contents, which bytes were written, and who used them last.

use super::history::{Access, Bytes, History};
use super::locks::Clock;
use super::stop::{Checked, Judge, StopKind};
use super::{QPUS, Vector, boxed_array, count_field, field, garbage};

pub(super) const ROWS: usize = 64;
const ROWS_PER_UNIT: usize = 4;

/// An item of 1, 2 or 4 bytes in the VPM.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) row: usize,
    /// The offset in the row, a multiple of `size`.
    pub(super) byte: usize,
    pub(super) size: usize,
}

impl Cell {
    fn bytes(self) -> Bytes {
        ((1 << self.size) - 1) << self.byte
    }

    /// The item's place in its word: a shift and a mask.
    fn bits(self) -> (usize, u32) {
        (self.byte % 4 * 8, u32::MAX >> (32 - 8 * self.size))
    }
}

/// A set of VPM bytes.
#[derive(Clone)]
pub(super) struct Region([Bytes; ROWS]);

impl Region {
    pub(super) const EMPTY: Self = Self([0; ROWS]);

    pub(super) fn add(&mut self, cell: Cell) {
        self.0[cell.row % ROWS] |= cell.bytes();
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = (usize, Bytes)> {
        self.0
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, bytes)| bytes != 0)
    }
}

/// A QPU's read or write set-up, and how far it has got.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    address: u32,
    stride: u32,
    horizontal: bool,
    laned: bool,
    /// Bytes in an item.
    size: usize,
}

impl Cursor {
    /// `None` for the reserved size.
    pub(super) fn new(setup: u32) -> Option<Self> {
        let size = 1 << field(setup, 8, 2);
        (size <= 4).then(|| Self {
            address: field(setup, 0, 8),
            stride: count_field(setup, 12, 6),
            horizontal: field(setup, 11, 1) == 1,
            laned: field(setup, 10, 1) == 1,
            size,
        })
    }

    /// The next vector's row, if the vector is a whole row.
    fn whole_row(&self) -> Option<usize> {
        (self.horizontal && self.size == 4).then_some(self.address as usize % ROWS)
    }

    fn cell(&self, element: usize) -> Cell {
        let per_word = 4 / self.size;
        let (address, part) = (
            self.address as usize / per_word % ROWS,
            self.address as usize % per_word,
        );
        let item = if self.laned {
            element * per_word + part
        } else {
            part * 16 + element
        };
        let (word, offset) = (item / per_word, item % per_word * self.size);
        let (row, column) = if self.horizontal {
            (address, word)
        } else {
            ((address & 0x30) + word, address & 15)
        };
        Cell {
            row,
            byte: 4 * column + offset,
            size: self.size,
        }
    }

    fn advance(&mut self) {
        self.address = (self.address + self.stride) % 256;
    }
}

pub(super) struct Vpm {
    pub(super) rows: Box<[Vector; ROWS]>,
    pub(super) reservation: u32,
    written: [Bytes; ROWS],
    histories: Box<[History; ROWS]>,
    /// The bytes that a DMA store reads and that a DMA load writes, until each is awaited.
    in_flight: [Region; 2],
    /// For each program, one bit for each row with buffered writes.
    buffered_rows: [u64; QPUS],
    /// How many rows hold vertex attributes for the next run.
    preloaded: usize,
    /// One bit for each row that a QPU read in this run, and for each that one wrote.
    used_rows: [u64; 2],
}

impl Vpm {
    pub(super) fn new() -> Self {
        Self {
            rows: boxed_array(|row| {
                std::array::from_fn(|column| garbage(!(16 * row + column) as u32))
            }),
            reservation: (ROWS / ROWS_PER_UNIT) as u32,
            written: [0; ROWS],
            histories: boxed_array(|_| History::default()),
            in_flight: [Region::EMPTY; 2],
            buffered_rows: [0; QPUS],
            preloaded: 0,
            used_rows: [0; 2],
        }
    }

    pub(super) fn preload(&mut self, attributes: &[Vector]) {
        self.rows[..attributes.len()].copy_from_slice(attributes);
        self.preloaded = attributes.len();
    }

    /// Whether the last run read and wrote just so many of the first rows.
    pub(super) fn were_rows_used(&self, read: usize, written: usize) -> bool {
        self.used_rows.map(u128::from) == [read, written].map(|rows| (1 << rows) - 1)
    }

    pub(super) fn begin_run(&mut self) {
        self.written = [0; ROWS];
        self.written[..std::mem::take(&mut self.preloaded)].fill(Bytes::MAX);
        self.used_rows = [0; 2];
        self.histories.iter_mut().for_each(History::clear);
        self.in_flight = [Region::EMPTY; 2];
    }

    /// The item, and whether all of it was written.
    #[inline]
    pub(super) fn get(&self, cell: Cell) -> (u32, bool) {
        let (row, (shift, mask)) = (cell.row % ROWS, cell.bits());
        (
            self.rows[row][cell.byte / 4 % 16] >> shift & mask,
            cell.bytes() & !self.written[row] == 0,
        )
    }

    #[inline]
    pub(super) fn set(&mut self, cell: Cell, value: u32, written: bool) {
        let (row, (shift, mask)) = (cell.row % ROWS, cell.bits());
        let word = &mut self.rows[row][cell.byte / 4 % 16];
        *word = *word & !(mask << shift) | (value & mask) << shift;
        self.written[row] =
            self.written[row] & !cell.bytes() | if written { cell.bytes() } else { 0 };
    }

    /// Reads the cursor's next vector, and tells which elements were written.
    pub(super) fn read(
        &mut self,
        cursor: &mut Cursor,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked<(Vector, u16)> {
        self.flush(clock);
        self.claim_vector(cursor, Access::Read, clock, judge)?;
        let (mut vector, mut written) = ([0; 16], 0);
        match cursor.whole_row() {
            Some(row) if self.written[row] == Bytes::MAX => {
                (vector, written) = (self.rows[row], u16::MAX)
            }
            _ => {
                for (element, value) in vector.iter_mut().enumerate() {
                    let (item, is_written) = self.get(cursor.cell(element));
                    *value = item;
                    written |= u16::from(is_written) << element;
                }
            }
        }
        cursor.advance();
        Ok((vector, written))
    }

    /// Writes the cursor's next vector.
    pub(super) fn write(
        &mut self,
        cursor: &mut Cursor,
        vector: &Vector,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        self.claim_vector(cursor, Access::Write, clock, judge)?;
        if let Some(row) = cursor.whole_row() {
            (self.rows[row], self.written[row]) = (*vector, Bytes::MAX);
        } else {
            for (element, &value) in vector.iter().enumerate() {
                self.set(cursor.cell(element), value, true);
            }
        }
        cursor.advance();
        Ok(())
    }

    /// Checks the bytes of a transfer, and bars conflicting use of them until `end_transfer`.
    pub(super) fn begin_transfer(
        &mut self,
        region: Region,
        access: Access,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        if access == Access::Read {
            self.flush(clock);
        }
        for (row, bytes) in region.rows() {
            self.check(row, bytes, access, clock, judge)?;
        }
        self.in_flight[access as usize] = region;
        Ok(())
    }

    /// Counts the transfer as a use by the program that awaited it.
    pub(super) fn end_transfer(&mut self, access: Access, clock: &Clock) {
        let region = std::mem::replace(&mut self.in_flight[access as usize], Region::EMPTY);
        for (row, bytes) in region.rows() {
            self.histories[row].record(bytes, access, clock, false);
        }
    }

    /// Lands a program's buffered writes, as its own VPM read or DMA store does.
    fn flush(&mut self, clock: &Clock) {
        let rows = &mut self.buffered_rows[clock.program];
        while *rows != 0 {
            self.histories[rows.trailing_zeros() as usize].flush(clock);
            *rows &= *rows - 1;
        }
    }

    fn claim_vector(
        &mut self,
        cursor: &Cursor,
        access: Access,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        let mut claim = |row, bytes| {
            self.check(row, bytes, access, clock, judge)?;
            let buffered = access == Access::Write;
            self.histories[row].record(bytes, access, clock, buffered);
            self.buffered_rows[clock.program] |= u64::from(buffered) << row;
            self.used_rows[access as usize] |= 1 << row;
            Ok(())
        };
        match cursor.whole_row() {
            Some(row) => claim(row, Bytes::MAX),
            None => (0..16)
                .map(|element| cursor.cell(element))
                .try_for_each(|cell| claim(cell.row, cell.bytes())),
        }
    }

    fn check(
        &self,
        row: usize,
        bytes: Bytes,
        access: Access,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        let reserved = self.reservation as usize * ROWS_PER_UNIT;
        if row >= reserved {
            let message = format_args!("VPM row {row} is used, but {reserved} rows are reserved");
            return Err(judge.fatal(StopKind::OutOfBounds, message));
        }

        for (other, transfer) in [(Access::Read, "store"), (Access::Write, "load")] {
            if access.conflicts_with(other) && self.in_flight[other as usize].0[row] & bytes != 0 {
                let message = format_args!(
                    "VPM row {row} is used before the DMA {transfer} on it was awaited"
                );
                judge.object(StopKind::Restriction(25), message)?;
            }
        }
        match self.histories[row].race(bytes, access, clock) {
            Some((program, problem)) => judge.object(
                StopKind::Race,
                format_args!("program {program} used VPM row {row}, and {problem}"),
            ),
            None => Ok(()),
        }
    }
}
