//! Moves a transfer's data. It moves at once; the checks ensure that nobody can tell.

use super::shape::Shape;
use crate::gpu::memory::{LINE_BYTES, Memory, MemoryError, pieces, word_in_line};
use crate::gpu::vpm::Vpm;

/// The longest memory row, and one word more for a start within a word.
const ROW_WORDS: usize = 129;

/// A memory row in whole words: their address, their number, and the first item's byte offset.
fn extent(shape: &Shape, row: usize) -> (u32, usize, usize) {
    let address = shape.row_address(row);
    (
        address & !3,
        (address % 4 + shape.row_bytes()).div_ceil(4) as usize,
        address as usize % 4,
    )
}

pub(super) fn load(shape: &Shape, memory: &Memory, vpm: &mut Vpm) -> Result<(), MemoryError> {
    for row in 0..shape.rows {
        let (address, words, lead) = extent(shape, row);
        memory.check(address, words)?;
        let mut item = 0;
        for (address, part) in pieces(address, words, LINE_BYTES) {
            let line = memory.line(address);
            while item < shape.items && lead + item * shape.size < 4 * part.end {
                let byte = lead + item * shape.size;
                let word = word_in_line(address) + byte / 4 - part.start;
                vpm.set(
                    shape.cell(row, item),
                    line.words[word] >> (byte % 4 * 8),
                    line.written >> word & 1 == 1,
                );
                item += 1;
            }
        }
    }
    Ok(())
}

/// Returns a VPM row that held an unwritten item, if there was one.
pub(super) fn store(
    shape: &Shape,
    memory: &mut Memory,
    vpm: &Vpm,
) -> Result<Option<usize>, MemoryError> {
    let mut unwritten = None;
    let mut buffer = [0; ROW_WORDS];
    let mask = u32::MAX >> (32 - 8 * shape.size);
    for row in 0..shape.rows {
        let (address, words, lead) = extent(shape, row);
        if shape.size < 4 {
            memory.read(address, &mut buffer[..words])?;
        }
        for item in 0..shape.items {
            let (cell, byte) = (shape.cell(row, item), lead + item * shape.size);
            let (value, written) = vpm.get(cell);
            if !written {
                unwritten.get_or_insert(cell.row);
            }
            let (word, shift) = (&mut buffer[byte / 4], byte % 4 * 8);
            *word = *word & !(mask << shift) | value << shift;
        }
        memory.store(address, &buffer[..words])?;
    }
    Ok(unwritten)
}
