//! EME-OAEP (RFC 8017, 7.1).

use ctutils::{Choice, CtAssign, CtEq};
use digest::Digest;
use rand_core::TryCryptoRng;

use super::hasher::Hasher;
use super::{Bytes, RsaError};

const SEPARATOR: u8 = 1;

/// OAEP encryption, with MGF1.
///
/// ```
/// use sha2::{Sha256, Sha512};
/// use vc4_crypto::Oaep;
///
/// let usual = Oaep::new::<Sha256>();
/// let unusual = Oaep::new::<Sha512>().with_mgf::<Sha256>().with_label("backup");
/// ```
#[derive(Clone, Debug)]
pub struct Oaep {
    hasher: Hasher,
    mgf: Hasher,
    label_digest: Vec<u8>,
}

impl Oaep {
    /// Uses `D` for the label and the mask. The label is empty.
    pub fn new<D: Digest>() -> Self {
        let hasher = Hasher::new::<D>();
        Self {
            hasher,
            mgf: hasher,
            label_digest: hasher.hash(&[]),
        }
    }

    /// Uses `D` for the mask.
    #[must_use]
    pub fn with_mgf<D: Digest>(mut self) -> Self {
        self.mgf = Hasher::new::<D>();
        self
    }

    /// Binds ciphertexts to a label, which decryption needs too.
    #[must_use]
    pub fn with_label(mut self, label: impl AsRef<[u8]>) -> Self {
        self.label_digest = self.hasher.hash(&[label.as_ref()]);
        self
    }

    /// The longest message for a modulus of `size` bytes.
    fn capacity(&self, size: usize) -> Option<usize> {
        size.checked_sub(2 * self.hasher.len() + 2)
    }

    pub(in super::super) fn encode<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: &[u8],
        size: usize,
    ) -> Result<Bytes, RsaError> {
        let len = message.len();
        let max = self.capacity(size).ok_or(RsaError::KeyTooSmall)?;
        if len > max {
            return Err(RsaError::MessageTooLong { len, max });
        }
        let mut encoded = Bytes::new(vec![0; size]);
        encoded[size - len - 1] = SEPARATOR;
        encoded[size - len..].copy_from_slice(message);
        let (seed, block) = encoded[1..].split_at_mut(self.hasher.len());
        block[..seed.len()].copy_from_slice(&self.label_digest);
        rng.try_fill_bytes(seed).map_err(|_| RsaError::Rng)?;
        self.mgf.mask(seed, block);
        self.mgf.mask(block, seed);
        Ok(encoded)
    }

    /// Does the same work wherever the padding is wrong, and branches once, on the verdict:
    /// telling the causes apart would give away the plaintext (Manger's attack).
    pub(in super::super) fn decode(&self, mut encoded: Bytes) -> Result<Vec<u8>, RsaError> {
        self.capacity(encoded.len()).ok_or(RsaError::Decryption)?;
        let (lead, rest) = encoded.split_at_mut(1);
        let (seed, block) = rest.split_at_mut(self.hasher.len());
        self.mgf.mask(block, seed);
        self.mgf.mask(seed, block);
        let (label_digest, padded) = block.split_at(self.hasher.len());

        let mut valid = lead[0].ct_eq(&0) & label_digest.ct_eq(self.label_digest.as_slice());
        let mut in_filler = Choice::TRUE;
        let mut start = 0u32;
        for (next, byte) in (1u32..).zip(padded) {
            let ends_filler = in_filler & !byte.ct_eq(&0);
            valid &= !ends_filler | byte.ct_eq(&SEPARATOR);
            start.ct_assign(&next, ends_filler);
            in_filler &= !ends_filler;
        }
        if (valid & !in_filler).to_bool() {
            Ok(padded[start as usize..].to_vec())
        } else {
            Err(RsaError::Decryption)
        }
    }
}
