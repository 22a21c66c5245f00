//! EMSA-PSS (RFC 8017, 9.1).

use digest::Digest;
use rand_core::TryCryptoRng;

use super::hasher::Hasher;
use super::{Bytes, RsaError, SignaturePadding, SignatureScheme, check_prehash};

const SEPARATOR: u8 = 1;
const TRAILER: u8 = 0xbc;

/// PSS signatures, with MGF1.
///
/// ```
/// use sha2::{Sha256, Sha512};
/// use vc4_crypto::Pss;
///
/// let usual = Pss::new::<Sha256>();
/// let unusual = Pss::new::<Sha512>().with_mgf::<Sha256>().with_salt_len(20);
/// ```
#[derive(Clone, Debug)]
pub struct Pss {
    hasher: Hasher,
    mgf: Hasher,
    salt_len: usize,
    accepts_any_salt_len: bool,
}

impl Pss {
    /// Uses `D` for the message and the mask, and a salt as long as its digest.
    pub fn new<D: Digest>() -> Self {
        let hasher = Hasher::new::<D>();
        Self {
            hasher,
            mgf: hasher,
            salt_len: hasher.len(),
            accepts_any_salt_len: false,
        }
    }

    /// Uses `D` for the mask.
    #[must_use]
    pub fn with_mgf<D: Digest>(mut self) -> Self {
        self.mgf = Hasher::new::<D>();
        self
    }

    /// Uses a salt of this many bytes.
    #[must_use]
    pub fn with_salt_len(mut self, salt_len: usize) -> Self {
        self.salt_len = salt_len;
        self
    }

    /// Makes verification accept a salt of any length. Signing is not affected.
    #[must_use]
    pub fn with_auto_salt_len(mut self) -> Self {
        self.accepts_any_salt_len = true;
        self
    }

    pub(in super::super) fn salt_len(&self) -> usize {
        self.salt_len
    }

    fn salted(&self, prehash: &[u8], salt: &[u8]) -> Vec<u8> {
        self.hasher.hash(&[&[0; 8], prehash, salt])
    }
}

/// Where the RFC's EM, which is one bit shorter than the modulus, lies in an encoded message.
struct Frame {
    /// The zero byte before EM, if there is one.
    lead: usize,
    /// The length of DB, which the digest and the trailer follow.
    block: usize,
    /// The bits of EM's first byte that are in use.
    top_bits: u8,
}

impl Frame {
    fn new(modulus_bits: usize, digest_len: usize) -> Option<Self> {
        let bits = modulus_bits.checked_sub(1)?;
        let len = bits.div_ceil(8);
        Some(Self {
            lead: modulus_bits.div_ceil(8) - len,
            block: len.checked_sub(digest_len + 2)? + 1,
            top_bits: 0xff >> (8 * len - bits),
        })
    }
}

impl SignatureScheme for Pss {
    type Signature = rsa::pss::Signature;
}

impl SignaturePadding for Pss {
    fn prehash(&self, message: &[&[u8]]) -> Vec<u8> {
        self.hasher.hash(message)
    }

    fn encode<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        prehash: &[u8],
        modulus_bits: usize,
    ) -> Result<Bytes, RsaError> {
        check_prehash(prehash, self.hasher.len())?;
        let frame = Frame::new(modulus_bits, self.hasher.len())
            .filter(|frame| self.salt_len < frame.block)
            .ok_or(RsaError::KeyTooSmall)?;

        let mut block = vec![0; frame.block];
        let (filler, salt) = block.split_at_mut(frame.block - self.salt_len);
        filler[filler.len() - 1] = SEPARATOR;
        rng.try_fill_bytes(salt).map_err(|_| RsaError::Rng)?;
        let digest = self.salted(prehash, salt);
        self.mgf.mask(&digest, &mut block);
        block[0] &= frame.top_bits;
        let parts: [&[u8]; 4] = [&[0][..frame.lead], &block, &digest, &[TRAILER]];
        Ok(parts.concat().into())
    }

    fn verify(&self, prehash: &[u8], encoded: &[u8], modulus_bits: usize) -> Result<(), RsaError> {
        check_prehash(prehash, self.hasher.len())?;
        let frame = Frame::new(modulus_bits, self.hasher.len()).ok_or(RsaError::KeyTooSmall)?;
        let (lead, rest) = encoded.split_at(frame.lead);
        let (masked, rest) = rest.split_at(frame.block);
        let (digest, trailer) = rest.split_at(self.hasher.len());
        let framed = matches!(lead, [] | [0]) && masked[0] <= frame.top_bits;

        let mut block = masked.to_vec();
        self.mgf.mask(digest, &mut block);
        block[0] &= frame.top_bits;
        let zeros = block.iter().take_while(|&&byte| byte == 0).count();
        let [SEPARATOR, salt @ ..] = &block[zeros..] else {
            return Err(RsaError::Verification);
        };
        let valid = framed
            && trailer == [TRAILER]
            && (self.accepts_any_salt_len || salt.len() == self.salt_len)
            && self.salted(prehash, salt) == digest;
        valid.then_some(()).ok_or(RsaError::Verification)
    }
}
