//! The keys of one file in the C2SP chunked-encryption format, and AES-GCM on batches of its chunks.

use ctutils::CtEq;
use hkdf::Hkdf;
use sha2::Sha512;
use vc4_crypto::{Device, Error, GcmRecord, ModeError, Vc4Aes128Gcm, Vc4Aes256Gcm, Vc4Buffer};
use zeroize::Zeroizing;

use crate::chunked::CHUNK_LEN;
use crate::failure::{Failure, Result};
use crate::secret::Key;
use crate::verify::Verifier;

pub(crate) const SALT_LEN: usize = 24;
pub(crate) const COMMITMENT_LEN: usize = 32;
pub(crate) const TAG_LEN: usize = 16;
const NONCE_LEN: usize = 12;
const MAX_CHUNKS: u64 = 1 << 38;

pub(crate) type Nonce = [u8; NONCE_LEN];

/// What a key, a salt and a context expand to: the GCM key, the base nonce and the commitment.
pub(crate) struct FileKeys {
    key_len: usize,
    expanded: Zeroizing<Vec<u8>>,
}

impl FileKeys {
    pub(crate) fn derive(key: &Key, salt: &[u8; SALT_LEN], context: &[u8]) -> Self {
        let key_len = key.bytes().len();
        // `from_prk` wants a key as long as the hash. HMAC would pad with zeros just like this.
        let mut padded = Zeroizing::new([0; 64]);
        padded[..key_len].copy_from_slice(key.bytes());

        let label = format!(
            "c2sp.org/chunked-encryption@v1+AEAD_AES_{}_GCM\0",
            8 * key_len
        );
        let mut expanded = Zeroizing::new(vec![0; key_len + NONCE_LEN + COMMITMENT_LEN]);
        Hkdf::<Sha512>::from_prk(&*padded)
            .expect("the key is as long as the hash")
            .expand_multi_info(&[label.as_bytes(), salt, context], &mut expanded)
            .expect("the output is short");
        Self { key_len, expanded }
    }

    pub(crate) fn commitment(&self) -> &[u8] {
        &self.expanded[self.key_len + NONCE_LEN..]
    }

    pub(crate) fn has_commitment(&self, commitment: &[u8]) -> bool {
        self.commitment().ct_eq(commitment).into()
    }

    pub(crate) fn cipher(&self, device: &Device) -> Result<Cipher> {
        let (key, rest) = self.expanded.split_at(self.key_len);
        let gcm = if let Ok(key) = key.try_into() {
            Gcm::Aes128(Vc4Aes128Gcm::with_device(device, key)?)
        } else {
            let key = key.try_into().expect("a key has 16 or 32 bytes");
            Gcm::Aes256(Vc4Aes256Gcm::with_device(device, key)?)
        };
        let base_nonce = *rest.first_chunk().expect("the nonce follows the key");
        Ok(Cipher {
            gcm,
            base_nonce,
            verifier: None,
        })
    }

    /// A cipher that checks all that it seals.
    pub(crate) fn verifying_cipher(&self, device: &Device) -> Result<Cipher> {
        let verifier = Some(Verifier::new(&self.expanded[..self.key_len]));
        Ok(Cipher {
            verifier,
            ..self.cipher(device)?
        })
    }
}

enum Gcm {
    Aes128(Vc4Aes128Gcm),
    Aes256(Vc4Aes256Gcm),
}

/// A chunk whose data follows that of the one before, in some buffer.
#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    /// Its place in the file, from 0.
    pub(crate) number: u64,
    pub(crate) len: usize,
    pub(crate) tag: [u8; TAG_LEN],
}

impl Chunk {
    pub(crate) fn is_final(&self) -> bool {
        self.len < CHUNK_LEN
    }
}

pub(crate) struct Cipher {
    gcm: Gcm,
    base_nonce: Nonce,
    verifier: Option<Verifier>,
}

impl Cipher {
    pub(crate) fn buffer(&self, len: usize) -> Vc4Buffer {
        let device = match &self.gcm {
            Gcm::Aes128(gcm) => gcm.device(),
            Gcm::Aes256(gcm) => gcm.device(),
        };
        Vc4Buffer::new(device, len)
    }

    /// Encrypts the chunks' data and fills in their tags. One chunk is far too little to fill the
    /// GPU, so they all go into a single call.
    pub(crate) fn seal(&self, data: &mut Vc4Buffer, chunks: &mut [Chunk]) -> Result<()> {
        let nonces = self.nonces(chunks)?;
        let seal = |data: &mut _, chunks: &mut _| self.seal_with(&nonces, data, chunks);
        match &self.verifier {
            Some(verifier) => verifier.watch(data, chunks, &nonces, seal),
            None => seal(data, chunks),
        }
    }

    fn seal_with(
        &self,
        nonces: &[Nonce],
        data: &mut Vc4Buffer,
        chunks: &mut [Chunk],
    ) -> Result<()> {
        let records = records(chunks, nonces);
        let tags = match &self.gcm {
            Gcm::Aes128(gcm) => gcm.encrypt_records(data, records),
            Gcm::Aes256(gcm) => gcm.encrypt_records(data, records),
        };
        for (chunk, tag) in chunks.iter_mut().zip(tags) {
            chunk.tag = tag?.into();
        }
        Ok(())
    }

    /// Decrypts the data of the authentic chunks, and tells which they are. That of the others stays
    /// as it was.
    pub(crate) fn open(&self, data: &mut Vc4Buffer, chunks: &[Chunk]) -> Result<Vec<bool>> {
        let nonces = self.nonces(chunks)?;
        let records = records(chunks, &nonces).zip(chunks.iter().map(|chunk| &chunk.tag[..]));
        let outcomes = match &self.gcm {
            Gcm::Aes128(gcm) => gcm.decrypt_records(data, records),
            Gcm::Aes256(gcm) => gcm.decrypt_records(data, records),
        };
        let is_authentic = |outcome| match outcome {
            Ok(()) => Ok(true),
            Err(Error::Mode(ModeError::Authentication)) => Ok(false),
            Err(fault) => Err(fault.into()),
        };
        outcomes.into_iter().map(is_authentic).collect()
    }

    fn nonces(&self, chunks: &[Chunk]) -> Result<Vec<Nonce>> {
        chunks
            .iter()
            .map(|chunk| self.nonce(chunk.number))
            .collect()
    }

    fn nonce(&self, number: u64) -> Result<Nonce> {
        if number >= MAX_CHUNKS {
            return Err(Failure::system("the format holds less than 4 PiB"));
        }
        let mut nonce = self.base_nonce;
        for (byte, counter) in nonce.iter_mut().rev().zip(number.to_le_bytes()) {
            *byte ^= counter;
        }
        Ok(nonce)
    }
}

fn records<'a>(chunks: &'a [Chunk], nonces: &'a [Nonce]) -> impl Iterator<Item = GcmRecord<'a>> {
    chunks.iter().zip(nonces).map(|(chunk, nonce)| GcmRecord {
        nonce,
        associated_data: &[],
        len: chunk.len,
    })
}
