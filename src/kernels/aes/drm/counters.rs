//! The tables of shaders/drm/aes_ctr.qasm: the state of counters after the second round's S-boxes.
//!
//! The first ShiftRows takes each of the count's four bytes to another column. So up to there,
//! column c depends on the key, the nonce, and the count's byte c from the right alone.

use std::array;

use zeroize::{Zeroize, Zeroizing};

use super::script::{EVEN_BITS, interleave};
use crate::circuit::aes_sbox::aes_sbox;
use crate::kernels::aes::field::{self, Matrix, spread_bit};
use crate::kernels::aes::{Block, RoundKeys};

pub(super) const GROUP_BLOCKS: usize = 256;
/// Of one entry of either table.
const ENTRY_WORDS: usize = 16;

/// Bit b of 32 bytes. Bit 8g + 2s + h of a plane belongs to block s of quad 4h + g.
type Planes = [u32; 8];

/// One column of eight quads: for each half of them, for each register and lane, a byte a quad.
type Quads = [[Matrix; 4]; 2];

/// What the state is without the count.
struct Start {
    /// What the first key adds to the count, as a number.
    count_key: u32,
    /// The rows after the first round.
    rows: Matrix,
}

/// For so many groups, from that of `counter` on.
pub(super) fn tables(keys: &RoundKeys, counter: &Block, groups: usize) -> Zeroizing<Vec<u32>> {
    let start = Start::new(keys, counter);
    let first_group = u32::from_be_bytes(counter.as_chunks().0[3]) >> 8;
    let entries = 16 + groups.next_multiple_of(8);
    // With its full capacity from the start, the vector leaves no copy behind by growing.
    let mut words = Zeroizing::new(Vec::with_capacity(entries * ENTRY_WORDS));
    for eighth in 0..8 {
        let low_bits = [
            0xcccc_cccc,
            0xf0f0_f0f0,
            0xff00_ff00,
            0xffff_0000,
            0xaaaa_aaaa,
        ];
        let high_bit = |bit: usize| fill(eighth, bit - low_bits.len());
        let bytes = array::from_fn(|bit| low_bits.get(bit).map_or_else(|| high_bit(bit), |&it| it));
        words.extend(start.column(0, bytes).as_flattened().as_flattened());
    }
    for first in (first_group..).step_by(8).take(groups.div_ceil(8)) {
        let counts =
            |half: u32| field::transpose(array::from_fn(|n| (first + 4 * half + n as u32) << 8));
        let (low, high) = (counts(0), counts(1));
        let [second, third, fourth] = [1, 2, 3].map(|c| {
            let plane = |bit| interleave(spread_bit(low[c], bit), spread_bit(high[c], bit));
            start.column(c, array::from_fn(plane))
        });
        let at = words.len();
        words.resize(at + 8 * ENTRY_WORDS, 0);
        for (half, word) in (0..2).flat_map(|half| (0..ENTRY_WORDS).map(move |word| (half, word))) {
            let of = |column: &Quads| column[half].as_flattened()[word];
            let by_group = field::transpose([0, of(&fourth), of(&third), of(&second)]);
            for (group, columns) in (4 * half..).zip(by_group) {
                words[at + group * ENTRY_WORDS + word] = columns;
            }
        }
    }
    words.truncate((16 + groups) * ENTRY_WORDS);
    words
}

/// A plane that is bit `bit` of `word` throughout.
fn fill(word: u32, bit: usize) -> u32 {
    (word >> bit & 1).wrapping_neg()
}

impl Start {
    fn new(keys: &RoundKeys, counter: &Block) -> Self {
        let columns = array::from_fn(|c| u32::from_le_bytes(counter.as_chunks().0[c]));
        let (counter, first_key) = (
            field::transpose(columns),
            Zeroizing::new(keys.for_encryption(0)),
        );
        let shifted = Zeroizing::new(array::from_fn::<_, 4, _>(|row| {
            let without_count = field::substitute(counter[row] ^ first_key[row]) & 0x00ff_ffff;
            without_count.rotate_right(8 * row as u32)
        }));
        let (at, key) = (
            |row: usize| shifted[row % 4],
            Zeroizing::new(keys.for_encryption(1)),
        );
        let mixed = |r| field::multiply(at(r) ^ at(r + 1), 2) ^ at(r + 1) ^ at(r + 2) ^ at(r + 3);
        Self {
            count_key: field::transpose(*first_key)[3].swap_bytes(),
            rows: array::from_fn(|row| mixed(row) ^ key[row]),
        }
    }

    /// Column `c`, for 32 values of its byte of the count.
    fn column(&self, c: usize, bytes: Planes) -> Zeroizing<Quads> {
        let once = aes_sbox(array::from_fn(|bit| {
            bytes[bit] ^ fill(self.count_key, 8 * c + bit)
        }));
        let twice: Planes = array::from_fn(|bit| once[(bit + 7) % 8] ^ once[7] & fill(0x1a, bit));
        let mut quads = Zeroizing::new(Quads::default());
        for row in 0..4 {
            // The byte is in row 3 - c.
            let share = |bit: usize| match (7 - c - row) % 4 {
                0 => twice[bit],
                1 => twice[bit] ^ once[bit],
                _ => once[bit],
            };
            let planes = aes_sbox(array::from_fn(|bit| {
                share(bit) ^ fill(self.rows[row], 8 * c + bit)
            }));
            for m in 0..4 {
                let differences = (planes[m] >> 1 ^ planes[m + 4]) & EVEN_BITS;
                quads[0][m][row] = planes[m] ^ differences << 1;
                quads[1][m][row] = planes[m + 4] ^ differences;
            }
        }
        quads
    }
}

impl Drop for Start {
    fn drop(&mut self) {
        self.count_key.zeroize();
        self.rows.zeroize();
    }
}
