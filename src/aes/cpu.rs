//! The block cipher on the CPU, from the constant-time `aes` crate.

use ::aes::{Aes128, Aes192, Aes256};
use cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};

use crate::kernels::runs::Direction;

/// Boxed, so that each takes only the room of its own schedule.
pub(super) enum CpuAes {
    Aes128(Box<Aes128>),
    Aes192(Box<Aes192>),
    Aes256(Box<Aes256>),
}

impl CpuAes {
    pub(super) fn new(key: &[u8]) -> Self {
        match key.len() {
            16 => Self::Aes128(expand(key)),
            24 => Self::Aes192(expand(key)),
            _ => Self::Aes256(expand(key)),
        }
    }

    /// Encrypts or decrypts whole blocks, each on its own.
    pub(super) fn apply(&self, direction: Direction, blocks: &mut [u8]) {
        match self {
            Self::Aes128(cipher) => apply(&**cipher, direction, blocks),
            Self::Aes192(cipher) => apply(&**cipher, direction, blocks),
            Self::Aes256(cipher) => apply(&**cipher, direction, blocks),
        }
    }
}

fn expand<C: KeyInit>(key: &[u8]) -> Box<C> {
    Box::new(C::new_from_slice(key).expect("AES keys have 16, 24 or 32 bytes"))
}

fn apply<C>(cipher: &C, direction: Direction, bytes: &mut [u8])
where
    C: BlockCipherEncrypt + BlockCipherDecrypt,
{
    let (blocks, rest) = Array::slice_as_chunks_mut(bytes);
    assert!(rest.is_empty(), "a partial block would stay unprocessed");
    match direction {
        Direction::Encrypt => cipher.encrypt_blocks(blocks),
        Direction::Decrypt => cipher.decrypt_blocks(blocks),
    }
}
