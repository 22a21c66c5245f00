//! Encrypts everything a second time, with the `aes-gcm` crate, for `--verify`.
//!
//! Checking the tags would not do. A bit that flips in the GPU's keystream gives wrong ciphertext,
//! and then a valid tag for it.

use std::thread;

use aes_gcm::{AeadInOut, Aes128Gcm, Aes256Gcm, KeyInit};
use vc4_crypto::Vc4Buffer;
use zeroize::Zeroizing;

use crate::chunked::CHUNK_LEN;
use crate::cipher::{Chunk, Nonce, TAG_LEN};
use crate::failure::{Failure, Result};

pub(crate) enum Verifier {
    Aes128(Box<Aes128Gcm>),
    Aes256(Box<Aes256Gcm>),
}

impl Verifier {
    pub(crate) fn new(key: &[u8]) -> Self {
        if let Ok(gcm) = Aes128Gcm::new_from_slice(key) {
            return Self::Aes128(Box::new(gcm));
        }
        let gcm = Aes256Gcm::new_from_slice(key).expect("a key has 16 or 32 bytes");
        Self::Aes256(Box::new(gcm))
    }

    /// Runs `seal` while another thread encrypts a copy, and fails unless the two agree.
    pub(crate) fn watch(
        &self,
        data: &mut Vc4Buffer,
        chunks: &mut [Chunk],
        nonces: &[Nonce],
        seal: impl FnOnce(&mut Vc4Buffer, &mut [Chunk]) -> Result<()>,
    ) -> Result<()> {
        let data_len = data.len();
        let place = |index: usize| index * CHUNK_LEN..data_len.min((index + 1) * CHUNK_LEN);
        let mut copy = Zeroizing::new(data.to_vec());
        let mut tags = vec![[0; TAG_LEN]; chunks.len()];
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, || {
                for (index, (tag, nonce)) in tags.iter_mut().zip(nonces).enumerate() {
                    *tag = self.seal(nonce, &mut copy[place(index)]);
                }
            })?;
            seal(data, chunks)
        })?;

        for (index, (chunk, tag)) in chunks.iter().zip(tags).enumerate() {
            if chunk.tag != tag || data[place(index)] != copy[place(index)] {
                return Err(Failure::system(format!(
                    "verification failed: chunk {} came out differently on the CPU, and was not \
                     written; check the power supply and any overclocking",
                    chunk.number
                )));
            }
        }
        Ok(())
    }

    fn seal(&self, nonce: &Nonce, data: &mut [u8]) -> [u8; TAG_LEN] {
        let tag = match self {
            Self::Aes128(gcm) => gcm.encrypt_inout_detached(nonce.into(), &[], data.into()),
            Self::Aes256(gcm) => gcm.encrypt_inout_detached(nonce.into(), &[], data.into()),
        };
        tag.expect("a chunk is short").into()
    }
}
