//! The private key and its batch methods.

use std::fmt;
use std::sync::Arc;

use getrandom::SysRng;
use rand_core::TryCryptoRng;
use rsa::traits::PrivateKeyParts;
use zeroize::ZeroizeOnDrop;

use super::batch::{self, only};
use super::private_operation::{CrtKey, PrivateOperation, Secret};
use super::{Oaep, SignatureScheme, Vc4RsaPublic};
use crate::device::Device;
use crate::dispatch::Pending;
use crate::error::{Result, RsaError};

/// An RSA private key whose exponentiations run on the GPU.
///
/// A few dozen operations fill the GPU. They may come from as many threads, from non-blocking
/// calls, or from a `_batch` method, which returns one result for each item, in order; a bad item
/// fails alone. Inputs are blinded, and the CPU checks every result with the public exponent before
/// releasing it. Clones share the key.
///
/// The GPU is full with 24 private operations up to 2048 bits, and with 6 above. Longer calls also
/// overlap the CPU's work with the GPU's. A key with unbalanced primes is treated as if each were
/// as long as the modulus, so that their lengths stay secret, which is about eight times slower.
///
/// ```
/// use sha2::Sha256;
/// use vc4_crypto::{Pss, Vc4Rsa, read_rsa_private_key};
///
/// let path = "key.pem";
/// # let path = "tests/rsa/keys/1024.pem";
/// let key = Vc4Rsa::new(read_rsa_private_key(std::fs::File::open(path)?)?)?;
/// let scheme = Pss::new::<Sha256>();
///
/// let signature = key.sign(&scheme, b"one message")?;
/// key.verify(&scheme, b"one message", &signature)?;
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
        let crt = public
            .prepared()
            .fits_gpu()
            .then(|| CrtKey::new(&key))
            .flatten();
        let secret = Arc::new(Secret { key, crt });
        Ok(Self { public, secret })
    }

    /// The public half, on the same device.
    pub fn public_key(&self) -> &Vc4RsaPublic {
        &self.public
    }

    /// Hashes and signs a message.
    pub fn sign(&self, scheme: &impl SignatureScheme, message: &[u8]) -> Result<Vec<u8>> {
        only(self.sign_batch(scheme, &[message]))
    }

    /// Verifies a message's signature with the public half.
    pub fn verify(
        &self,
        scheme: &impl SignatureScheme,
        message: &[u8],
        signature: &[u8],
    ) -> Result<()> {
        self.public.verify(scheme, message, signature)
    }

    /// Encrypts a message with the public half.
    pub fn encrypt(&self, scheme: &Oaep, message: &[u8]) -> Result<Vec<u8>> {
        self.public.encrypt(scheme, message)
    }

    /// Decrypts a ciphertext. Every kind of bad ciphertext gives [`RsaError::Decryption`].
    pub fn decrypt(&self, scheme: &Oaep, ciphertext: &[u8]) -> Result<Vec<u8>> {
        only(self.decrypt_batch(scheme, &[ciphertext]))
    }

    /// [`sign`](Self::sign) without blocking. The message is hashed and blinded before this returns.
    pub fn start_sign(
        &self,
        scheme: &impl SignatureScheme,
        message: &[u8],
    ) -> Pending<Result<Vec<u8>>> {
        self.start_sign_prehash(scheme, &scheme.prehash(&[message]))
    }

    /// [`start_sign`](Self::start_sign) for a digest made with the scheme's hash function.
    pub fn start_sign_prehash(
        &self,
        scheme: &impl SignatureScheme,
        prehash: &[u8],
    ) -> Pending<Result<Vec<u8>>> {
        let operation = self.signing(&mut SysRng, scheme, prehash);
        batch::start(self.public.device(), operation, batch::release)
    }

    /// [`decrypt`](Self::decrypt) without blocking.
    pub fn start_decrypt(&self, scheme: &Oaep, ciphertext: &[u8]) -> Pending<Result<Vec<u8>>> {
        let (operation, scheme) = (self.decrypting(ciphertext), scheme.clone());
        batch::start(self.public.device(), operation, move |encoded| {
            scheme.decode(encoded)
        })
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
        self.sign_all(&mut SysRng, scheme, prehashes)
    }

    /// Signs digests that the caller made with the scheme's hash function.
    #[must_use]
    pub fn sign_prehash_batch(
        &self,
        scheme: &impl SignatureScheme,
        prehashes: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        self.sign_all(&mut SysRng, scheme, prehashes.iter())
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
        self.sign_all(rng, scheme, prehashes.iter())
    }

    /// Decrypts each ciphertext. Every kind of bad ciphertext gives [`RsaError::Decryption`].
    #[must_use]
    pub fn decrypt_batch(
        &self,
        scheme: &Oaep,
        ciphertexts: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        let operations = ciphertexts
            .iter()
            .map(|ciphertext| self.decrypting(ciphertext.as_ref()));
        batch::run(self.public.device(), operations, |_, encoded| {
            scheme.decode(encoded)
        })
    }

    /// Raises each input to the private exponent. Inputs and outputs are big-endian, and as long as
    /// the modulus.
    ///
    /// <div class="warning">RSA without padding is not secure.</div>
    #[cfg(feature = "hazmat")]
    #[must_use]
    pub fn raw_private_batch(&self, inputs: &[impl AsRef<[u8]>]) -> Vec<Result<Vec<u8>>> {
        self.raise(
            inputs
                .iter()
                .map(|input| PrivateOperation::new(&self.secret, input.as_ref())),
        )
    }

    /// One item of [`raw_private_batch`](Self::raw_private_batch), without blocking.
    #[cfg(feature = "hazmat")]
    pub fn start_raw_private(&self, input: &[u8]) -> Pending<Result<Vec<u8>>> {
        let operation = PrivateOperation::new(&self.secret, input);
        batch::start(self.public.device(), operation, batch::release)
    }

    fn sign_all<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        scheme: &impl SignatureScheme,
        prehashes: impl ExactSizeIterator<Item = impl AsRef<[u8]>>,
    ) -> Vec<Result<Vec<u8>>> {
        self.raise(prehashes.map(|prehash| self.signing(rng, scheme, prehash.as_ref())))
    }

    fn signing<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        scheme: &impl SignatureScheme,
        prehash: &[u8],
    ) -> Result<PrivateOperation, RsaError> {
        let encoded = scheme.encode(rng, prehash, self.public.prepared().bits())?;
        PrivateOperation::new(&self.secret, &encoded)
    }

    fn decrypting(&self, ciphertext: &[u8]) -> Result<PrivateOperation, RsaError> {
        PrivateOperation::new(&self.secret, ciphertext).map_err(|_| RsaError::Decryption)
    }

    fn raise(
        &self,
        operations: impl ExactSizeIterator<Item = Result<PrivateOperation, RsaError>>,
    ) -> Vec<Result<Vec<u8>>> {
        batch::run(self.public.device(), operations, |_, output| {
            batch::release(output)
        })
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
