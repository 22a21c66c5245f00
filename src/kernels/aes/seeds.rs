//! The seeds of shaders/aes/ctr.qinc: the state of a counter when the first round has done rows 0
//! and 1, and row 2 is next.

use super::RoundKeys;
use super::field::{self, Matrix};
use super::script::{INNER_TURN, outer_turn};

/// The row that each word of a seed holds, and how far it is turned.
pub(super) const ROWS: [(usize, usize); 4] = [
    (2, INNER_TURN + 2),
    (3, outer_turn(3)),
    (0, INNER_TURN),
    (1, INNER_TURN + 3),
];

/// What a seed is made from: the counter's columns, with the key added to all rows but the last.
#[inline]
pub(super) fn source(keys: &RoundKeys, counter: u128) -> Matrix {
    let mut columns = [96, 64, 32, 0].map(|shift| ((counter >> shift) as u32).swap_bytes());
    for (column, key) in columns.iter_mut().zip(keys.columns()) {
        *column ^= key & 0x00ff_ffff;
    }
    columns
}

pub(super) fn on_host(source: Matrix) -> Matrix {
    let rows = field::transpose(source);
    let [a, b, c, d] = ROWS.map(|(row, turn)| field::turn(rows[row], turn));
    [a, b, field::substitute(c), field::substitute(d)]
}
