//! The public key and its batch methods.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use getrandom::SysRng;
use rand_core::TryCryptoRng;
use rsa::traits::PublicKeyParts;

use super::batch::{self, only};
use super::public_operation::{PreparedKey, PublicOperation};
use super::{Oaep, SignatureScheme};
use crate::device::Device;
use crate::dispatch::Pending;
use crate::error::{Result, RsaError};

/// How many keys of a mixed batch are kept prepared, which bounds its memory.
const PREPARED_KEYS: usize = 256;

/// An RSA public key whose exponentiations run on the GPU: the twin of [`Vc4Rsa`](crate::Vc4Rsa).
///
/// A `_batch` method takes any number of items and returns one result for each, in order; a bad
/// item fails alone. The GPU is full with 48 operations at 1024 bits, and with 12 above.
///
/// ```
/// use sha2::Sha256;
/// use vc4_crypto::{Oaep, Vc4Rsa, Vc4RsaPublic, read_rsa_private_key};
///
/// let path = "key.pem";
/// # let path = "tests/rsa/keys/1024.pem";
/// let private = read_rsa_private_key(std::fs::File::open(path)?)?;
/// let public = Vc4RsaPublic::new(private.to_public_key())?;
/// let scheme = Oaep::new::<Sha256>();
/// let ciphertext = public.encrypt(&scheme, b"a secret")?;
///
/// let private = Vc4Rsa::new(private)?;
/// assert_eq!(private.decrypt(&scheme, &ciphertext)?, b"a secret");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Vc4RsaPublic {
    device: Device,
    prepared: Arc<PreparedKey>,
}

impl Vc4RsaPublic {
    /// Uses the key on [`Device::shared`].
    ///
    /// # Errors
    /// Those of [`Device::shared`] and of [`Vc4RsaPublic::with_device`].
    pub fn new(key: rsa::PublicKey) -> Result<Self> {
        Self::with_device(&Device::shared()?, key)
    }

    /// Uses the key on the given device.
    ///
    /// # Errors
    /// A strict device refuses a key of more than 4096 bits. Other devices leave it to the CPU.
    pub fn with_device(device: &Device, key: rsa::PublicKey) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            prepared: PreparedKey::new(device, key)?,
        })
    }

    /// The length of the modulus in bytes, and so of every signature and ciphertext.
    pub fn size(&self) -> usize {
        self.prepared.key.size()
    }

    /// Verifies a message's signature.
    pub fn verify(
        &self,
        scheme: &impl SignatureScheme,
        message: &[u8],
        signature: &[u8],
    ) -> Result<()> {
        only(self.verify_batch(scheme, &[(message, signature)]))
    }

    /// Encrypts a message.
    pub fn encrypt(&self, scheme: &Oaep, message: &[u8]) -> Result<Vec<u8>> {
        only(self.encrypt_batch(scheme, &[message]))
    }

    /// [`verify`](Self::verify) without blocking. The message is hashed before this returns.
    pub fn start_verify(
        &self,
        scheme: &impl SignatureScheme,
        message: &[u8],
        signature: &[u8],
    ) -> Pending<Result<()>> {
        self.start_verify_prehash(scheme, &scheme.prehash(&[message]), signature)
    }

    /// [`start_verify`](Self::start_verify) for a digest made with the scheme's hash function.
    pub fn start_verify_prehash(
        &self,
        scheme: &impl SignatureScheme,
        prehash: &[u8],
        signature: &[u8],
    ) -> Pending<Result<()>> {
        let (prehash, scheme) = (prehash.to_vec(), scheme.clone());
        let (operation, bits) = (verifying(&self.prepared, signature), self.prepared.bits());
        batch::start(&self.device, operation, move |encoded| {
            scheme.verify(&prehash, &encoded, bits)
        })
    }

    /// [`encrypt`](Self::encrypt) without blocking.
    pub fn start_encrypt(&self, scheme: &Oaep, message: &[u8]) -> Pending<Result<Vec<u8>>> {
        let encoded = scheme.encode(&mut SysRng, message, self.size());
        let operation = encoded.and_then(|encoded| PublicOperation::new(&self.prepared, &encoded));
        batch::start(&self.device, operation, batch::release)
    }

    /// Verifies pairs of a message and its signature.
    #[must_use]
    pub fn verify_batch(
        &self,
        scheme: &impl SignatureScheme,
        items: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)],
    ) -> Vec<Result<()>> {
        self.verify_all(scheme, items, Input::Message)
    }

    /// Verifies pairs of a message's digest and its signature.
    #[must_use]
    pub fn verify_prehash_batch(
        &self,
        scheme: &impl SignatureScheme,
        items: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)],
    ) -> Vec<Result<()>> {
        self.verify_all(scheme, items, Input::Prehash)
    }

    /// Verifies triples of a key, a message and its signature. The keys may differ in every way.
    #[must_use]
    pub fn verify_mixed_batch(
        device: &Device,
        scheme: &impl SignatureScheme,
        items: &[(&rsa::PublicKey, impl AsRef<[u8]>, impl AsRef<[u8]>)],
    ) -> Vec<Result<()>> {
        verify_mixed(device, scheme, items, Input::Message)
    }

    /// Verifies triples of a key, a message's digest and its signature.
    #[must_use]
    pub fn verify_mixed_prehash_batch(
        device: &Device,
        scheme: &impl SignatureScheme,
        items: &[(&rsa::PublicKey, impl AsRef<[u8]>, impl AsRef<[u8]>)],
    ) -> Vec<Result<()>> {
        verify_mixed(device, scheme, items, Input::Prehash)
    }

    /// Encrypts each message.
    #[must_use]
    pub fn encrypt_batch(
        &self,
        scheme: &Oaep,
        messages: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        self.encrypt_batch_with_rng(&mut SysRng, scheme, messages)
    }

    /// Like [`Vc4RsaPublic::encrypt_batch`], with seeds from `rng`.
    #[must_use]
    pub fn encrypt_batch_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        scheme: &Oaep,
        messages: &[impl AsRef<[u8]>],
    ) -> Vec<Result<Vec<u8>>> {
        let encode = |message: &[u8]| scheme.encode(rng, message, self.size());
        self.raise(messages.iter().map(AsRef::as_ref).map(encode))
    }

    /// Raises each input to the public exponent. Inputs and outputs are big-endian, and as long as
    /// the modulus.
    ///
    /// <div class="warning">RSA without padding is not secure.</div>
    #[cfg(feature = "hazmat")]
    #[must_use]
    pub fn raw_public_batch(&self, inputs: &[impl AsRef<[u8]>]) -> Vec<Result<Vec<u8>>> {
        self.raise(inputs.iter().map(Ok))
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn prepared(&self) -> &PreparedKey {
        &self.prepared
    }

    fn raise(
        &self,
        inputs: impl ExactSizeIterator<Item = Result<impl AsRef<[u8]>, RsaError>>,
    ) -> Vec<Result<Vec<u8>>> {
        let operations = inputs.map(|input| PublicOperation::new(&self.prepared, input?.as_ref()));
        batch::run(&self.device, operations, |_, output| batch::release(output))
    }

    fn verify_all(
        &self,
        scheme: &impl SignatureScheme,
        items: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)],
        input: Input,
    ) -> Vec<Result<()>> {
        let item = |index: usize| {
            (
                &self.prepared.key,
                items[index].0.as_ref(),
                items[index].1.as_ref(),
            )
        };
        let prepare = |_| Ok(Arc::clone(&self.prepared));
        verify(&self.device, scheme, input, items.len(), item, prepare)
    }
}

/// What a signature is verified against.
#[derive(Clone, Copy)]
enum Input {
    Message,
    Prehash,
}

fn verifying(key: &Arc<PreparedKey>, signature: &[u8]) -> Result<PublicOperation, RsaError> {
    PublicOperation::new(key, signature).map_err(|_| RsaError::Verification)
}

fn verify_mixed<'a>(
    device: &Device,
    scheme: &impl SignatureScheme,
    items: &'a [(&rsa::PublicKey, impl AsRef<[u8]>, impl AsRef<[u8]>)],
    input: Input,
) -> Vec<Result<()>> {
    let item = |index: usize| {
        let (key, signed, signature) = &items[index];
        (*key, signed.as_ref(), signature.as_ref())
    };
    let mut prepared = HashMap::new();
    let prepare = |key: &'a rsa::PublicKey| {
        if prepared.len() == PREPARED_KEYS {
            prepared.clear();
        }
        let entry = prepared.entry(key);
        entry
            .or_insert_with(|| PreparedKey::new(device, key.clone()))
            .clone()
    };
    verify(device, scheme, input, items.len(), item, prepare)
}

/// `item` gives the key, the signed bytes and the signature at an index.
fn verify<'a>(
    device: &Device,
    scheme: &impl SignatureScheme,
    input: Input,
    count: usize,
    item: impl Fn(usize) -> (&'a rsa::PublicKey, &'a [u8], &'a [u8]),
    mut prepare: impl FnMut(&'a rsa::PublicKey) -> Result<Arc<PreparedKey>, RsaError>,
) -> Vec<Result<()>> {
    let operations = (0..count)
        .map(&item)
        .map(|(key, _, signature)| verifying(&prepare(key)?, signature));
    batch::run(device, operations, |index, encoded| {
        let (key, signed, _) = item(index);
        let prehash = match input {
            Input::Message => &scheme.prehash(&[signed]),
            Input::Prehash => signed,
        };
        scheme.verify(prehash, &encoded, key.n().bit_width_vartime() as usize)
    })
}

impl AsRef<rsa::PublicKey> for Vc4RsaPublic {
    fn as_ref(&self) -> &rsa::PublicKey {
        &self.prepared.key
    }
}

impl fmt::Debug for Vc4RsaPublic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vc4RsaPublic")
            .field("bits", &self.prepared.bits())
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}
