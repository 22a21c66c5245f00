//! The verifying traits.

use std::marker::PhantomData;

use digest::const_oid::AssociatedOid;
use digest::{Digest, Update};
use signature::hazmat::PrehashVerifier;
use signature::{DigestVerifier, Error, MultipartVerifier, Result, SignatureEncoding, Verifier};

use super::{digest_of, only};
use crate::gpu_rsa::{Pkcs1v15, Pss, SignatureScheme, Vc4RsaPublic};

/// A public key that verifies with the scheme `S` and the digest `D`, through the `signature`
/// traits: the twin of [`Vc4SigningKey`](crate::Vc4SigningKey).
#[derive(Debug)]
pub struct Vc4VerifyingKey<S, D> {
    pub(super) key: Vc4RsaPublic,
    pub(super) scheme: S,
    digest: PhantomData<fn() -> D>,
}

impl<S, D> Vc4VerifyingKey<S, D> {
    pub(super) fn with_scheme(key: Vc4RsaPublic, scheme: S) -> Self {
        Self {
            key,
            scheme,
            digest: PhantomData,
        }
    }
}

impl<D: Digest + AssociatedOid> Vc4VerifyingKey<Pkcs1v15, D> {
    /// Verifies PKCS#1 v1.5 signatures.
    pub fn new(key: Vc4RsaPublic) -> Self {
        Self::with_scheme(key, Pkcs1v15::new::<D>())
    }
}

impl<D: Digest> Vc4VerifyingKey<Pss, D> {
    /// Verifies PSS signatures whose salt is as long as the digest.
    pub fn new(key: Vc4RsaPublic) -> Self {
        Self::with_scheme(key, Pss::new::<D>())
    }

    /// Verifies PSS signatures whose salt has this many bytes.
    pub fn new_with_salt_len(key: Vc4RsaPublic, salt_len: usize) -> Self {
        Self::with_scheme(key, Pss::new::<D>().with_salt_len(salt_len))
    }

    /// Verifies PSS signatures with a salt of any length.
    pub fn new_with_auto_salt_len(key: Vc4RsaPublic) -> Self {
        Self::with_scheme(key, Pss::new::<D>().with_auto_salt_len())
    }
}

impl<S: SignatureScheme, D> PrehashVerifier<S::Signature> for Vc4VerifyingKey<S, D> {
    fn verify_prehash(&self, prehash: &[u8], signature: &S::Signature) -> Result<()> {
        let items = [(prehash, signature.to_bytes())];
        only(self.key.verify_prehash_batch(&self.scheme, &items)).map_err(Error::from_source)
    }
}

impl<S: SignatureScheme, D> MultipartVerifier<S::Signature> for Vc4VerifyingKey<S, D> {
    fn multipart_verify(&self, message: &[&[u8]], signature: &S::Signature) -> Result<()> {
        self.verify_prehash(&self.scheme.prehash(message), signature)
    }
}

impl<S: SignatureScheme, D> Verifier<S::Signature> for Vc4VerifyingKey<S, D> {
    fn verify(&self, message: &[u8], signature: &S::Signature) -> Result<()> {
        self.multipart_verify(&[message], signature)
    }
}

impl<S: SignatureScheme, D: Digest + Update> DigestVerifier<D, S::Signature>
    for Vc4VerifyingKey<S, D>
{
    fn verify_digest<F: Fn(&mut D) -> Result<()>>(
        &self,
        update: F,
        signature: &S::Signature,
    ) -> Result<()> {
        self.verify_prehash(&digest_of(update)?, signature)
    }
}

// Deriving this would need `D: Clone`, which `D: Digest` does not give.
impl<S: Clone, D> Clone for Vc4VerifyingKey<S, D> {
    fn clone(&self) -> Self {
        Self::with_scheme(self.key.clone(), self.scheme.clone())
    }
}

impl<S, D> AsRef<Vc4RsaPublic> for Vc4VerifyingKey<S, D> {
    fn as_ref(&self) -> &Vc4RsaPublic {
        &self.key
    }
}
