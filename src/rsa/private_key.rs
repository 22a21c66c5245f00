//! The private key and its batch methods.

use std::fmt;
use std::sync::Arc;

use getrandom::SysRng;
use rand_core::TryCryptoRng;
use rsa::traits::PrivateKeyParts;
use zeroize::ZeroizeOnDrop;

use super::private_operation::{CrtKey, PrivateCall};
use super::public_operation::fits_gpu;
use super::{Oaep, RsaError, SignatureScheme, Vc4RsaPublic, batch};
use crate::{Device, Result};

/// An RSA private key whose exponentiations run on the GPU.
///
/// Each method takes any number of items and returns one result for each, in order; a bad item
/// fails alone. A few dozen items fill the GPU. Inputs are blinded, and the CPU checks every result
/// with the public exponent before releasing it. Clones share the key.
///
/// ```
/// use sha2::Sha256;
/// use vc4_crypto::rsa::{PrivateKey, pkcs8::DecodePrivateKey};
/// use vc4_crypto::{Device, Pss, Vc4Rsa};
///
/// # let pem = include_str!("../../tests/rsa/keys/1024.pem");
/// # let device = Device::emulated()?;
/// let key = Vc4Rsa::with_device(&device, PrivateKey::from_pkcs8_pem(pem)?)?;
/// let scheme = Pss::new::<Sha256>();
///
/// let messages = ["first", "second"];
/// for (message, signature) in messages.iter().zip(key.sign_batch(&scheme, &messages)) {
///     let verdicts = key.public_key().verify_batch(&scheme, &[(message, signature?)]);
///     assert_eq!(verdicts, [Ok(())]);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Vc4Rsa {
    public: Vc4RsaPublic,
    secret: Arc<Secret>,
}

struct Secret {
    key: rsa::PrivateKey,
    /// `None` if the key is for the CPU.
    crt: Option<CrtKey>,
}

impl Vc4Rsa {
    /// Uses the key on [`Device::shared`].
    ///
    /// # Errors
    /// Those of [`Device::shared`] and of [`Vc4Rsa::with_device`].
    pub fn new(key: rsa::PrivateKey) -> Result<Self> {
        Self::with_device(&Device::shared()?, key)
    }

    /// Uses the key on the given device.
    ///
    /// # Errors
    /// A strict device refuses a key of more than 4096 bits or more than two primes. Other devices
    /// leave such a key to the CPU.
    pub fn with_device(device: &Device, mut key: rsa::PrivateKey) -> Result<Self> {
        let public = Vc4RsaPublic::with_device(device, key.to_public_key())?;
        if key.primes().len() > 2 && device.is_strict() {
            return Err(RsaError::MultiPrimeKey.into());
        }
        key.precompute().map_err(|_| RsaError::InvalidKey)?;
        let fits = fits_gpu(device, key.as_public_key())?;
        let crt = fits.then(|| CrtKey::new(&key)).flatten();
        let secret = Arc::new(Secret { key, crt });
        Ok(Self { public, secret })
    }

    /// The public half, on the same device.
    pub fn public_key(&self) -> &Vc4RsaPublic {
        &self.public
    }

    /// Hashes and signs each message.
    #[must_use]
    pub fn sign_batch(
        &self,
        scheme: &impl SignatureScheme,
        messages: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        let prehashes = messages
            .iter()
            .map(|message| scheme.prehash(&[message.as_ref()]));
        self.sign(&mut SysRng, scheme, prehashes)
    }

    /// Signs digests that the caller made with the scheme's hash function.
    #[must_use]
    pub fn sign_prehash_batch(
        &self,
        scheme: &impl SignatureScheme,
        prehashes: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        self.sign(&mut SysRng, scheme, prehashes.iter())
    }

    /// Like [`Vc4Rsa::sign_prehash_batch`], with salts from `rng`.
    ///
    /// Blinding always draws on the operating system's generator.
    #[must_use]
    pub fn sign_prehash_batch_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        scheme: &impl SignatureScheme,
        prehashes: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        self.sign(rng, scheme, prehashes.iter())
    }

    /// Decrypts each ciphertext. Every kind of bad ciphertext gives [`RsaError::Decryption`].
    #[must_use]
    pub fn decrypt_batch(
        &self,
        scheme: &Oaep,
        ciphertexts: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        let call = self.call();
        let operations = ciphertexts.iter().map(|ciphertext| {
            call.operation(ciphertext.as_ref())
                .map_err(|_| RsaError::Decryption)
        });
        batch::run(
            self.public.device(),
            self.is_for_gpu(),
            operations,
            |_, encoded| scheme.decode(encoded),
        )
    }

    /// Raises each input to the private exponent. Inputs and outputs are big-endian, and as long as
    /// the modulus.
    ///
    /// <div class="warning">RSA without padding is not secure.</div>
    #[cfg(feature = "hazmat")]
    #[must_use]
    pub fn raw_private_batch(&self, inputs: &[impl AsRef<[u8]>]) -> Vec<Result<Vec<u8>>> {
        self.raise(inputs.iter().map(Ok))
    }

    fn sign<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        scheme: &impl SignatureScheme,
        prehashes: impl ExactSizeIterator<Item = impl AsRef<[u8]>>,
    ) -> Vec<Result<Vec<u8>>> {
        let bits = self.public.bits();
        self.raise(prehashes.map(|prehash| scheme.encode(rng, prehash.as_ref(), bits)))
    }

    fn raise(
        &self,
        inputs: impl ExactSizeIterator<Item = Result<impl AsRef<[u8]>, RsaError>>,
    ) -> Vec<Result<Vec<u8>>> {
        let call = self.call();
        let operations = inputs.map(|input| call.operation(input?.as_ref()));
        batch::run(
            self.public.device(),
            self.is_for_gpu(),
            operations,
            batch::release,
        )
    }

    /// Even one private operation is quicker on the GPU.
    fn is_for_gpu(&self) -> bool {
        self.secret.crt.is_some()
    }

    fn call(&self) -> PrivateCall<'_> {
        PrivateCall::new(&self.secret.key, self.secret.crt.as_ref())
    }
}

impl AsRef<rsa::PrivateKey> for Vc4Rsa {
    fn as_ref(&self) -> &rsa::PrivateKey {
        &self.secret.key
    }
}

impl fmt::Debug for Vc4Rsa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vc4Rsa")
            .field("public", &self.public)
            .finish_non_exhaustive()
    }
}

impl ZeroizeOnDrop for Vc4Rsa {}
