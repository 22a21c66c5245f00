//! The key expansion of FIPS 197, section 5.2.

use std::sync::OnceLock;

use zeroize::Zeroize;

use super::Direction;
use super::field::{self, Matrix, SBOX_CONSTANT};

pub(super) const MAX_ROUNDS: usize = 14;
const MAX_KEY_WORDS: usize = 8;

/// Each round key as rows, with column c in byte c.
type Schedule = [Matrix; MAX_ROUNDS + 1];

/// A key, for both directions. Making one only copies it: the host expands it when it first needs a
/// round key, which it never does if the GPU or the CPU fallback makes its own.
#[derive(Clone)]
pub(crate) struct RoundKeys {
    /// The key's bytes, held in words so that they are quick to wipe.
    key: [u32; MAX_KEY_WORDS],
    key_words: usize,
    schedule: OnceLock<Box<Schedule>>,
}

impl RoundKeys {
    /// Takes a key of 16, 24 or 32 bytes.
    #[inline]
    pub(crate) fn new(key: &[u8]) -> Self {
        assert!(
            matches!(key.len(), 16 | 24 | 32),
            "no AES key has that length"
        );
        let mut keys = Self {
            key: [0; MAX_KEY_WORDS],
            key_words: key.len() / 4,
            schedule: OnceLock::new(),
        };
        bytemuck::cast_slice_mut(&mut keys.key)[..key.len()].copy_from_slice(key);
        keys
    }

    /// The key as it was given.
    pub(crate) fn raw(&self) -> &[u8] {
        bytemuck::cast_slice(&self.key[..self.key_words])
    }

    /// The same as columns, with row r in byte r.
    pub(super) fn columns(&self) -> impl ExactSizeIterator<Item = u32> {
        let columns = self.raw().as_chunks().0.iter();
        columns.map(|&bytes| u32::from_le_bytes(bytes))
    }

    pub(super) fn rounds(&self) -> usize {
        self.key_words + 6
    }

    fn schedule(&self) -> &Schedule {
        self.schedule.get_or_init(|| self.expand())
    }

    fn expand(&self) -> Box<Schedule> {
        let (key_words, rounds) = (self.key_words, self.rounds());
        let mut schedule = Box::<Schedule>::default();
        let words = schedule.as_flattened_mut();
        for (word, column) in words.iter_mut().zip(self.columns()) {
            *word = column;
        }
        let mut mixings = mixings(key_words);
        for n in key_words..4 * (rounds + 1) {
            let mut word = words[n - 1];
            if let Some(Some(mixing)) = mixings.next() {
                word = field::substitute(word.rotate_right(mixing.rotation)) ^ mixing.constant;
            }
            words[n] = words[n - key_words] ^ word;
        }
        for key in &mut schedule[..=rounds] {
            *key = field::transpose(*key);
        }
        schedule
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
        self.schedule()[round].map(|row| row ^ constant)
    }

    /// The same for the equivalent inverse cipher (FIPS 197, section 5.3.5), whose circuit wants
    /// the constant in its input.
    fn for_decryption(&self, round: usize) -> Matrix {
        let key = self.schedule()[self.rounds() - round];
        if round == self.rounds() {
            return key;
        }
        let key = if round == 0 { key } else { inverse_mix(key) };
        key.map(|row| row ^ SBOX_CONSTANT)
    }
}

impl Drop for RoundKeys {
    fn drop(&mut self) {
        self.key.zeroize();
        if let Some(schedule) = self.schedule.get_mut() {
            schedule.zeroize();
        }
    }
}

/// What happens to a column on its way into the next: it is rotated right, goes through the S-box
/// circuit, and takes a constant.
pub(super) struct Mixing {
    pub(super) rotation: u32,
    pub(super) constant: u32,
}

/// For each column after the key's own. `None` means that the one before goes in as it is.
pub(super) fn mixings(key_words: usize) -> impl Iterator<Item = Option<Mixing>> {
    let mut round_constant = 1;
    (0..key_words).cycle().map(move |position| {
        let (rotation, constant) = match position {
            0 => (8, round_constant),
            4 if key_words == 8 => (0, 0),
            _ => return None,
        };
        if position == 0 {
            round_constant = field::multiply(round_constant, 2);
        }
        let constant = constant ^ SBOX_CONSTANT;
        Some(Mixing { rotation, constant })
    })
}

/// InvMixColumns, as MixColumns after a multiplication by 4x^2 + 5.
fn inverse_mix([a, b, c, d]: Matrix) -> Matrix {
    let (even, odd) = (field::multiply(a ^ c, 4), field::multiply(b ^ d, 4));
    let rows = [a ^ even, b ^ odd, c ^ even, d ^ odd];
    let sum = a ^ b ^ c ^ d;
    std::array::from_fn(|r| rows[r] ^ sum ^ field::multiply(rows[r] ^ rows[(r + 1) % 4], 2))
}
