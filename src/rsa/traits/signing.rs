//! The signing traits.

use std::marker::PhantomData;

use digest::const_oid::AssociatedOid;
use digest::{Digest, Update};
use getrandom::SysRng;
use rand_core::TryCryptoRng;
use signature::hazmat::{PrehashSigner, RandomizedPrehashSigner};
use signature::{
    DigestSigner, Error, Keypair, MultipartSigner, RandomizedDigestSigner,
    RandomizedMultipartSigner, RandomizedSigner, Result, Signer,
};
use zeroize::ZeroizeOnDrop;

use super::{Vc4VerifyingKey, digest_of, only};
use crate::gpu_rsa::{Pkcs1v15, Pss, SignatureScheme, Vc4Rsa};

/// A private key that signs with the scheme `S` and the digest `D`, through the `signature` traits.
///
/// It stands in for `rsa::pkcs1v15::SigningKey<D>` or `rsa::pss::SigningKey<D>`. Each call is one
/// operation, so on one thread [`Vc4Rsa::sign_batch`] is many times faster for many messages. An
/// error's source is this crate's [`Error`](crate::Error).
///
/// ```
/// use sha2::Sha256;
/// use vc4_crypto::rsa::signature::{Keypair, Signer, Verifier};
/// use vc4_crypto::{Pkcs1v15, Vc4Rsa, Vc4SigningKey, read_rsa_private_key};
///
/// let path = "key.pem";
/// # let path = "tests/rsa/keys/1024.pem";
/// let key = Vc4Rsa::new(read_rsa_private_key(std::fs::File::open(path)?)?)?;
/// let signer = Vc4SigningKey::<Pkcs1v15, Sha256>::new(key);
/// let signature = signer.try_sign(b"message")?;
/// signer.verifying_key().verify(b"message", &signature)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Vc4SigningKey<S, D> {
    pub(super) key: Vc4Rsa,
    pub(super) scheme: S,
    digest: PhantomData<fn() -> D>,
}

impl<S, D> Vc4SigningKey<S, D> {
    fn with_scheme(key: Vc4Rsa, scheme: S) -> Self {
        Self {
            key,
            scheme,
            digest: PhantomData,
        }
    }
}

impl<D: Digest + AssociatedOid> Vc4SigningKey<Pkcs1v15, D> {
    /// Signs with PKCS#1 v1.5.
    pub fn new(key: Vc4Rsa) -> Self {
        Self::with_scheme(key, Pkcs1v15::new::<D>())
    }
}

impl<D: Digest> Vc4SigningKey<Pss, D> {
    /// Signs with PSS and a salt as long as the digest.
    pub fn new(key: Vc4Rsa) -> Self {
        Self::with_scheme(key, Pss::new::<D>())
    }

    /// Signs with PSS and a salt of this many bytes.
    pub fn new_with_salt_len(key: Vc4Rsa, salt_len: usize) -> Self {
        Self::with_scheme(key, Pss::new::<D>().with_salt_len(salt_len))
    }
}

impl<S: SignatureScheme, D> RandomizedPrehashSigner<S::Signature> for Vc4SigningKey<S, D> {
    fn sign_prehash_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        prehash: &[u8],
    ) -> Result<S::Signature> {
        let batch = self
            .key
            .sign_prehash_batch_with_rng(rng, &self.scheme, &[prehash]);
        let bytes = only(batch).map_err(Error::from_source)?;
        S::Signature::try_from(&bytes).map_err(|_| Error::new())
    }
}

impl<S: SignatureScheme, D> PrehashSigner<S::Signature> for Vc4SigningKey<S, D> {
    fn sign_prehash(&self, prehash: &[u8]) -> Result<S::Signature> {
        self.sign_prehash_with_rng(&mut SysRng, prehash)
    }
}

impl<S: SignatureScheme, D> RandomizedMultipartSigner<S::Signature> for Vc4SigningKey<S, D> {
    fn try_multipart_sign_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: &[&[u8]],
    ) -> Result<S::Signature> {
        self.sign_prehash_with_rng(rng, &self.scheme.prehash(message))
    }
}

impl<S: SignatureScheme, D> MultipartSigner<S::Signature> for Vc4SigningKey<S, D> {
    fn try_multipart_sign(&self, message: &[&[u8]]) -> Result<S::Signature> {
        self.try_multipart_sign_with_rng(&mut SysRng, message)
    }
}

impl<S: SignatureScheme, D> RandomizedSigner<S::Signature> for Vc4SigningKey<S, D> {
    fn try_sign_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: &[u8],
    ) -> Result<S::Signature> {
        self.try_multipart_sign_with_rng(rng, &[message])
    }
}

impl<S: SignatureScheme, D> Signer<S::Signature> for Vc4SigningKey<S, D> {
    fn try_sign(&self, message: &[u8]) -> Result<S::Signature> {
        self.try_multipart_sign(&[message])
    }
}

impl<S: SignatureScheme, D: Digest + Update> RandomizedDigestSigner<D, S::Signature>
    for Vc4SigningKey<S, D>
{
    fn try_sign_digest_with_rng<R: TryCryptoRng + ?Sized, F: Fn(&mut D) -> Result<()>>(
        &self,
        rng: &mut R,
        update: F,
    ) -> Result<S::Signature> {
        self.sign_prehash_with_rng(rng, &digest_of(update)?)
    }
}

impl<S: SignatureScheme, D: Digest + Update> DigestSigner<D, S::Signature> for Vc4SigningKey<S, D> {
    fn try_sign_digest<F: Fn(&mut D) -> Result<()>>(&self, update: F) -> Result<S::Signature> {
        self.try_sign_digest_with_rng(&mut SysRng, update)
    }
}

impl<S: SignatureScheme, D> Keypair for Vc4SigningKey<S, D> {
    type VerifyingKey = Vc4VerifyingKey<S, D>;

    fn verifying_key(&self) -> Self::VerifyingKey {
        Vc4VerifyingKey::with_scheme(self.key.public_key().clone(), self.scheme.clone())
    }
}

// Deriving this would need `D: Clone`, which `D: Digest` does not give.
impl<S: Clone, D> Clone for Vc4SigningKey<S, D> {
    fn clone(&self) -> Self {
        Self::with_scheme(self.key.clone(), self.scheme.clone())
    }
}

impl<S, D> AsRef<Vc4Rsa> for Vc4SigningKey<S, D> {
    fn as_ref(&self) -> &Vc4Rsa {
        &self.key
    }
}

impl<S, D> ZeroizeOnDrop for Vc4SigningKey<S, D> {}
