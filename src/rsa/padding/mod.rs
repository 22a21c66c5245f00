//! The encodings of RFC 8017. The `rsa` crate keeps its own private.

mod hasher;
mod oaep;
mod pkcs1v15;
mod pss;
#[cfg(test)]
mod tests;

use rand_core::TryCryptoRng;

pub use self::oaep::Oaep;
pub use self::pkcs1v15::Pkcs1v15;
pub use self::pss::Pss;
use super::{Bytes, RsaError};

/// A way to pad a digest for signing: [`Pkcs1v15`] or [`Pss`].
#[expect(private_bounds, reason = "this seals the trait")]
pub trait SignatureScheme: SignaturePadding + Clone + Send + Sync + 'static {
    /// The `rsa` crate's type for signatures of this scheme.
    type Signature: signature::SignatureEncoding;
}

/// An encoded message has as many bytes as the modulus, and is below it.
pub(super) trait SignaturePadding {
    /// The digest of the concatenated parts.
    fn prehash(&self, message: &[&[u8]]) -> Vec<u8>;

    fn encode<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        prehash: &[u8],
        modulus_bits: usize,
    ) -> Result<Bytes, RsaError>;

    fn verify(&self, prehash: &[u8], encoded: &[u8], modulus_bits: usize) -> Result<(), RsaError>;
}

fn check_prehash(prehash: &[u8], expected: usize) -> Result<(), RsaError> {
    match prehash.len() {
        len if len == expected => Ok(()),
        len => Err(RsaError::PrehashLength { len, expected }),
    }
}
