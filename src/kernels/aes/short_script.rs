//! The uniforms that drive one pass through shaders/aes/short.qinc.
//!
//! They are the first key, the number of mixes, the uniforms of each mix, a mask of the rows that
//! lag at the end, and the last key.

use std::array;

use zeroize::Zeroizing;

use super::field::{self, LOW_BITS, Matrix};
use super::keys::MAX_ROUNDS;
use super::script::Script;
use super::{Direction, RoundKeys, generated};

const MIX_WORDS: usize = 14;
const MAX_WORDS: usize = 4 + 1 + (MAX_ROUNDS - 1) * MIX_WORDS + 1 + 4;

const ODD_ROWS: u32 = 0xff00_ff00;

/// Where the generated code expects each of a mix's uniforms.
pub(super) struct Mix {
    pub(super) key_planes_at: [usize; 8],
    /// Those of [`move_up`], by one row and by two.
    pub(super) moves_at: [[usize; 3]; 2],
}

pub(super) fn for_keys(keys: &RoundKeys, direction: Direction) -> Script {
    // How far ShiftRows would move row 1, modulo 4.
    let (mix, shift) = match direction {
        Direction::Encrypt => (generated::SHORT_MIX, 1),
        Direction::Decrypt => (generated::SHORT_INVERSE_MIX, 3),
    };
    let key = |round| Zeroizing::new(keys.for_direction(direction, round));
    let rounds = keys.rounds();

    // With its full capacity from the start, the vector leaves no copy behind by growing.
    let mut script = Zeroizing::new(Vec::with_capacity(MAX_WORDS));
    script.extend(field::transpose(*key(0)));
    script.push(rounds as u32 - 1);
    for round in 1..rounds {
        script.extend(mix.uniforms(&key(round), round * shift % 4));
    }
    script.push(if rounds % 4 == 2 { ODD_ROWS } else { 0 });
    script.extend(field::transpose(*key(rounds)));
    script
}

impl Mix {
    /// For a state in which each row lags `lag` columns behind the one above.
    fn uniforms(&self, key: &Matrix, lag: usize) -> [u32; MIX_WORDS] {
        let mut words = [0; MIX_WORDS];
        let columns = field::transpose(array::from_fn(|row| field::turn(key[row], row * lag)));
        for (bit, &at) in self.key_planes_at.iter().enumerate() {
            let first_block = columns
                .iter()
                .rfold(0, |plane, column| plane << 2 | column >> bit & LOW_BITS);
            words[at] = first_block << 1 | first_block;
        }
        for (rows, places) in (1..).zip(self.moves_at) {
            for (at, word) in places.into_iter().zip(move_up(rows, rows * lag % 4)) {
                words[at] = word;
            }
        }
        words
    }
}

/// What moves a plane back by so many rows and columns: a mask of the bits that wrap around in
/// their byte, how far they rotate right, and how far the others do.
fn move_up(rows: usize, columns: usize) -> [u32; 3] {
    let turn = (8 * rows + 2 * columns) as u32;
    [((1 << (2 * columns)) - 1) * LOW_BITS, turn - 8, turn]
}
