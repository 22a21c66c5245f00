//! The keys of shaders/drm/aes/rounds.qinc.
//!
//! A script has the first key and the last, as blocks. From byte 64 on it has 64 bytes for each
//! mix, from the last mix to the first.

use std::array;

use zeroize::Zeroizing;

use crate::kernels::aes::field::{self, Matrix};
use crate::kernels::aes::{Direction, RoundKeys};

pub(super) const MIX_BYTES: usize = 64;
pub(super) const EVEN_BITS: u32 = 0x5555_5555;

pub(super) fn for_keys(keys: &RoundKeys, direction: Direction) -> Zeroizing<Vec<u32>> {
    let key = |round| Zeroizing::new(keys.for_direction(direction, round));
    let rounds = keys.rounds();
    // With its full capacity from the start, the vector leaves no copy behind by growing.
    let mut script = Zeroizing::new(Vec::with_capacity(rounds * MIX_BYTES / 4));
    script.extend(field::transpose(*key(0)));
    script.extend(field::transpose(*key(rounds)));
    script.resize(MIX_BYTES / 4, 0);
    for round in (1..rounds).rev() {
        script.extend(sliced(&key(round)).as_flattened());
    }
    script
}

/// Four equal blocks as shaders/drm/aes/layout.qinc has them, by register and by lane.
fn sliced(rows: &Matrix) -> [Matrix; 4] {
    array::from_fn(|bit| {
        rows.map(|row| {
            let row = row.swap_bytes().rotate_left(8);
            interleave(field::spread_bit(row, bit), field::spread_bit(row, bit + 4))
        })
    })
}

/// The even bits of one word, and the odd bits of another.
pub(super) fn interleave(even: u32, odd: u32) -> u32 {
    even & EVEN_BITS | odd & !EVEN_BITS
}
