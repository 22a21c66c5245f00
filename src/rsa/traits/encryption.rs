//! The `rsa` crate's encryption traits.

use rand_core::TryCryptoRng;
use rsa::traits::{Decryptor, EncryptingKeypair, RandomizedDecryptor, RandomizedEncryptor};
use zeroize::ZeroizeOnDrop;

use super::only;
use crate::error::{Error, RsaError};
use crate::gpu_rsa::{Oaep, Vc4Rsa, Vc4RsaPublic};

/// A private key that decrypts OAEP through the `rsa` crate's traits.
///
/// Their error type cannot carry a device's failure, which is therefore logged and becomes
/// `rsa::Error::Internal`. [`Vc4Rsa::decrypt_batch`] returns the cause.
#[derive(Clone, Debug)]
pub struct Vc4DecryptingKey {
    key: Vc4Rsa,
    scheme: Oaep,
}

impl Vc4DecryptingKey {
    /// Binds the key to the digests and the label.
    pub fn new(key: Vc4Rsa, scheme: Oaep) -> Self {
        Self { key, scheme }
    }
}

impl Decryptor for Vc4DecryptingKey {
    fn decrypt(&self, ciphertext: &[u8]) -> rsa::Result<Vec<u8>> {
        only(self.key.decrypt_batch(&self.scheme, &[ciphertext])).map_err(to_rsa_error)
    }
}

/// Ignores the generator: blinding always draws on the operating system's.
impl RandomizedDecryptor for Vc4DecryptingKey {
    fn decrypt_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        _: &mut R,
        ciphertext: &[u8],
    ) -> rsa::Result<Vec<u8>> {
        self.decrypt(ciphertext)
    }
}

impl EncryptingKeypair for Vc4DecryptingKey {
    type EncryptingKey = Vc4EncryptingKey;

    fn encrypting_key(&self) -> Vc4EncryptingKey {
        Vc4EncryptingKey::new(self.key.public_key().clone(), self.scheme.clone())
    }
}

impl ZeroizeOnDrop for Vc4DecryptingKey {}

/// A public key that encrypts with OAEP through the `rsa` crate's trait: the twin of
/// [`Vc4DecryptingKey`].
#[derive(Clone, Debug)]
pub struct Vc4EncryptingKey {
    key: Vc4RsaPublic,
    scheme: Oaep,
}

impl Vc4EncryptingKey {
    /// Binds the key to the digests and the label.
    pub fn new(key: Vc4RsaPublic, scheme: Oaep) -> Self {
        Self { key, scheme }
    }
}

impl RandomizedEncryptor for Vc4EncryptingKey {
    fn encrypt_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: &[u8],
    ) -> rsa::Result<Vec<u8>> {
        let batch = self
            .key
            .encrypt_batch_with_rng(rng, &self.scheme, &[message]);
        only(batch).map_err(to_rsa_error)
    }
}

fn to_rsa_error(error: Error) -> rsa::Error {
    match error {
        Error::Rsa(RsaError::Decryption) => rsa::Error::Decryption,
        Error::Rsa(RsaError::MessageTooLong { .. } | RsaError::KeyTooSmall) => {
            rsa::Error::MessageTooLong
        }
        Error::Rsa(RsaError::Rng) => rsa::Error::Rng,
        other => {
            log::error!("RSA operation failed: {other}");
            rsa::Error::Internal
        }
    }
}
