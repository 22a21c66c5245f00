//! EMSA-PKCS1-v1_5 (RFC 8017, 9.2).

use digest::Digest;
use digest::const_oid::AssociatedOid;
use rand_core::TryCryptoRng;

use super::hasher::Hasher;
use super::{Bytes, RsaError, SignaturePadding, SignatureScheme, check_prehash};

/// `00 01`, eight `ff` and `00`.
const MIN_PADDING: usize = 11;

/// PKCS#1 v1.5 signatures, which are deterministic.
#[derive(Clone, Debug)]
pub struct Pkcs1v15 {
    hasher: Option<Hasher>,
    /// The start of the DigestInfo.
    prefix: Box<[u8]>,
}

impl Pkcs1v15 {
    /// Signs digests made by `D`.
    pub fn new<D: Digest + AssociatedOid>() -> Self {
        Self {
            hasher: Some(Hasher::new::<D>()),
            prefix: rsa::Pkcs1v15Sign::new::<D>().prefix,
        }
    }

    /// Signs the bytes given as they are, neither hashed nor wrapped in a DigestInfo.
    ///
    /// This is for callers that make their own DigestInfo, and for protocols that have none.
    pub fn new_unprefixed() -> Self {
        Self {
            hasher: None,
            prefix: Box::default(),
        }
    }

    fn pad(&self, prehash: &[u8], modulus_bits: usize) -> Result<Bytes, RsaError> {
        if let Some(hasher) = &self.hasher {
            check_prehash(prehash, hasher.len())?;
        }
        let size = modulus_bits.div_ceil(8);
        let len = self.prefix.len() + prehash.len();
        match size.checked_sub(MIN_PADDING) {
            Some(max) if len <= max => {}
            Some(max) if self.hasher.is_none() => {
                return Err(RsaError::MessageTooLong { len, max });
            }
            _ => return Err(RsaError::KeyTooSmall),
        }
        let filler = vec![0xff; size - len - 3];
        let parts: [&[u8]; 5] = [&[0, 1], &filler, &[0], &self.prefix, prehash];
        Ok(parts.concat().into())
    }
}

impl SignatureScheme for Pkcs1v15 {
    type Signature = rsa::pkcs1v15::Signature;
}

impl SignaturePadding for Pkcs1v15 {
    fn prehash(&self, message: &[&[u8]]) -> Vec<u8> {
        self.hasher
            .map_or_else(|| message.concat(), |hasher| hasher.hash(message))
    }

    fn encode<R: TryCryptoRng + ?Sized>(
        &self,
        _: &mut R,
        prehash: &[u8],
        modulus_bits: usize,
    ) -> Result<Bytes, RsaError> {
        self.pad(prehash, modulus_bits)
    }

    /// Encodes afresh and compares: lenient parsers are how these signatures get forged.
    fn verify(&self, prehash: &[u8], encoded: &[u8], modulus_bits: usize) -> Result<(), RsaError> {
        let valid = *self.pad(prehash, modulus_bits)? == encoded;
        valid.then_some(()).ok_or(RsaError::Verification)
    }
}
