//! The uniforms that drive one pass through the rounds of shaders/aes/rounds.qinc.
//!
//! A kernel adds key planes only to the row that is about to become row 0. That reaches rows 1 to 3
//! before their S-box, but row 0 after it, ahead of the column mix. So each later round key k is
//! split as mix(a, 0, 0, 0) + (0, b1, b2, b3), where a is row 0 of k over the mix's first entry.

use zeroize::Zeroizing;

use super::field::{self, Matrix};
use super::keys::RoundKeys;
use super::{Direction, generated};

/// Key planes for row 0, which the kernel adds before the first round.
pub(super) const FIRST_KEY_WORDS: usize = 8;
/// Eight key planes, the rotation for ShiftRows and the next step.
pub(super) const ROW_WORDS: usize = 10;
const LAST_KEY_WORDS: usize = 4;

/// The length of a script.
pub(super) const fn words(rounds: usize) -> usize {
    FIRST_KEY_WORDS + rounds * 4 * ROW_WORDS + LAST_KEY_WORDS
}

const STEP_TO_NEXT_ROW: u32 = 0;

/// During the rounds, column c of every row is in byte c + 1.
pub(super) const INNER_TURN: usize = 1;

/// The transposes deliver and expect column c of a row in byte c + row + 1.
pub(super) const fn outer_turn(row: usize) -> usize {
    row + 1
}

/// Where the generated code expects each of a row's uniforms, and how far its steps jump.
pub(super) struct Rounds {
    pub(super) key_planes_at: [usize; 8],
    pub(super) rotation_at: usize,
    pub(super) step_at: usize,
    pub(super) step_to_mix: u32,
    pub(super) step_to_end: u32,
}

/// What differs between the directions.
pub(super) struct Cipher {
    rounds: Rounds,
    /// How far ShiftRows moves row 1, modulo 4.
    shift: usize,
    /// The first column of the mix's matrix, and the inverse of its first entry.
    mix_column: [u8; 4],
    mix_inverse: u8,
}

pub(super) const ENCRYPTION: Cipher = Cipher {
    rounds: generated::ENCRYPT,
    shift: 1,
    mix_column: [0x02, 0x01, 0x01, 0x03],
    mix_inverse: 0x8d,
};

const DECRYPTION: Cipher = Cipher {
    rounds: generated::DECRYPT,
    shift: 3,
    mix_column: [0x0e, 0x09, 0x0d, 0x0b],
    mix_inverse: 0xe5,
};

pub(super) type Script = Zeroizing<Vec<u32>>;

pub(super) fn for_keys(keys: &RoundKeys, direction: Direction) -> Script {
    let cipher = match direction {
        Direction::Encrypt => &ENCRYPTION,
        Direction::Decrypt => &DECRYPTION,
    };
    write(cipher, keys.rounds(), |n| keys.for_direction(direction, n))
}

/// Encryption with zero in place of every key, for a kernel that adds the keys itself.
pub(super) fn without_keys(rounds: usize) -> Script {
    write(&ENCRYPTION, rounds, |_| [0; 4])
}

fn write(cipher: &Cipher, rounds: usize, round_key: impl Fn(usize) -> Matrix) -> Script {
    // With its full capacity from the start, the vector leaves no copy behind by growing.
    let mut script = Zeroizing::new(Vec::with_capacity(words(rounds)));
    let mut key = Zeroizing::new(round_key(0));
    script.extend((0..8).map(|bit| field::spread_bit(field::turn(key[0], outer_turn(0)), bit)));

    for round in 1..=rounds {
        for row in 1..4 {
            script.extend(cipher.row(key[row], cipher.shifted_row(round, rounds, row)));
        }
        *key = round_key(round);
        if round < rounds {
            let early = field::multiply(key[0], cipher.mix_inverse);
            for (row, factor) in key.iter_mut().zip(cipher.mix_column) {
                *row ^= field::multiply(early, factor);
            }
            script.extend(cipher.row(early, cipher.last_row(false)));
        }
    }
    script.extend(cipher.row(0, cipher.last_row(true)));
    script.extend(field::transpose(*key));
    script
}

/// What is public of a row's words.
#[derive(Clone, Copy)]
pub(super) struct RowStep {
    /// How far the row is turned when its key is added.
    pub(super) key_turn: usize,
    rotation_bytes: usize,
    step: u32,
}

impl Cipher {
    /// Rows 1 to 3 of a round.
    pub(super) fn shifted_row(&self, round: usize, rounds: usize, row: usize) -> RowStep {
        let turn = |is_outer| {
            if is_outer {
                outer_turn(row)
            } else {
                INNER_TURN
            }
        };
        let (before, after) = (turn(round == 1), turn(round == rounds));
        RowStep {
            key_turn: before,
            rotation_bytes: (before + row * self.shift + 4 - after) % 4,
            step: STEP_TO_NEXT_ROW,
        }
    }

    /// Row 0, which ends a round or all of them.
    pub(super) fn last_row(&self, is_end: bool) -> RowStep {
        let Rounds {
            step_to_mix,
            step_to_end,
            ..
        } = self.rounds;
        RowStep {
            key_turn: INNER_TURN,
            rotation_bytes: 0,
            step: if is_end { step_to_end } else { step_to_mix },
        }
    }

    fn row(&self, key: u32, step: RowStep) -> [u32; ROW_WORDS] {
        let key = field::turn(key, step.key_turn);
        let planes = std::array::from_fn(|bit| field::spread_bit(key, bit));
        self.rounds.words(planes, step)
    }
}

impl Rounds {
    /// Puts a word for each key plane in its place among the others.
    pub(super) fn words(&self, planes: [u32; 8], step: RowStep) -> [u32; ROW_WORDS] {
        let mut words = [0; ROW_WORDS];
        for (plane, at) in planes.into_iter().zip(self.key_planes_at) {
            words[at] = plane;
        }
        words[self.rotation_at] = 8 * step.rotation_bytes as u32;
        words[self.step_at] = step.step;
        words
    }
}
