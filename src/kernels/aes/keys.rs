//! The key expansion of FIPS 197, section 5.2.

use zeroize::{Zeroize, Zeroizing};

use super::Direction;
use super::field::{self, Matrix, SBOX_CONSTANT};

pub(super) const MAX_ROUNDS: usize = 14;

/// An expanded key, for both directions.
#[derive(Clone)]
pub(crate) struct RoundKeys {
    /// Each round key as rows, with column c in byte c.
    keys: [Matrix; MAX_ROUNDS + 1],
    rounds: usize,
}

impl RoundKeys {
    /// Expands a key of 16, 24 or 32 bytes.
    pub(crate) fn new(key: &[u8]) -> Self {
        assert!(
            matches!(key.len(), 16 | 24 | 32),
            "no AES key has that length"
        );
        let key_words = key.len() / 4;
        let rounds = key_words + 6;

        let mut columns = Zeroizing::new([[0; 4]; MAX_ROUNDS + 1]);
        let words = columns.as_flattened_mut();
        for (word, bytes) in words.iter_mut().zip(key.as_chunks().0) {
            *word = u32::from_le_bytes(*bytes);
        }
        let sub_word = |word| field::substitute(word) ^ SBOX_CONSTANT;
        let mut round_constant = 1;
        let mut position = (0..key_words).cycle();
        for n in key_words..4 * (rounds + 1) {
            let mut word = words[n - 1];
            match position.next() {
                Some(0) => {
                    word = sub_word(word.rotate_right(8)) ^ round_constant;
                    round_constant = field::multiply(round_constant, 2);
                }
                Some(4) if key_words == 8 => word = sub_word(word),
                _ => {}
            }
            words[n] = words[n - key_words] ^ word;
        }

        let mut expanded = Self {
            keys: Default::default(),
            rounds,
        };
        for (rows, columns) in expanded.keys.iter_mut().zip(&columns[..=rounds]) {
            *rows = field::transpose(*columns);
        }
        expanded
    }

    pub(super) fn rounds(&self) -> usize {
        self.rounds
    }

    pub(super) fn for_direction(&self, direction: Direction, round: usize) -> Matrix {
        match direction {
            Direction::Encrypt => self.for_encryption(round),
            Direction::Decrypt => self.for_decryption(round),
        }
    }

    /// The key added after `round` rounds of encryption, with what the S-box circuit leaves out.
    /// MixColumns does not change a constant that is in every byte.
    pub(super) fn for_encryption(&self, round: usize) -> Matrix {
        let constant = if round == 0 { 0 } else { SBOX_CONSTANT };
        self.keys[round].map(|row| row ^ constant)
    }

    /// The same for the equivalent inverse cipher (FIPS 197, section 5.3.5), whose circuit wants
    /// the constant in its input.
    fn for_decryption(&self, round: usize) -> Matrix {
        let key = self.keys[self.rounds - round];
        if round == self.rounds {
            return key;
        }
        let key = if round == 0 { key } else { inverse_mix(key) };
        key.map(|row| row ^ SBOX_CONSTANT)
    }
}

impl Drop for RoundKeys {
    fn drop(&mut self) {
        self.keys.zeroize();
    }
}

/// InvMixColumns, as MixColumns after a multiplication by 4x^2 + 5.
fn inverse_mix([a, b, c, d]: Matrix) -> Matrix {
    let (even, odd) = (field::multiply(a ^ c, 4), field::multiply(b ^ d, 4));
    let rows = [a ^ even, b ^ odd, c ^ even, d ^ odd];
    let sum = a ^ b ^ c ^ d;
    std::array::from_fn(|r| rows[r] ^ sum ^ field::multiply(rows[r] ^ rows[(r + 1) % 4], 2))
}
