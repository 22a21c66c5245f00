//! Authenticated encryption in Galois/Counter Mode.

mod batch;
mod buffer;
#[cfg(feature = "cpu-fallback")]
mod cpu;
mod key;
mod records;
#[cfg(feature = "hazmat")]
mod stream;
mod task;
mod work;

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use aead::{AeadCore, AeadInOut, Nonce, Tag, TagPosition};
use cipher::array::{Array, ArraySize};
use cipher::consts::{self, U12, U16, U24, U32};
use cipher::{AlgorithmName, InOutBuf, Key, KeyInit, KeySizeUser};
use zeroize::ZeroizeOnDrop;

pub use self::batch::GcmMessage;
use self::key::GcmKey;
pub use self::records::GcmRecord;
#[cfg(feature = "hazmat")]
pub use self::stream::GcmStream;
use self::task::Task;
use super::{AesKeySize, Vc4Aes};
use crate::device::Device;
use crate::dispatch::{OwnedBytes, Pending, Request, WithHeader, wipe};
use crate::error::{ModeError, Result};
use crate::kernels::runs::Block128;
use crate::modes::calls::{self, without_cause};
use crate::modes::cipher::{Keyed, debug_name};

const BLOCK_BYTES: usize = size_of::<Block128>();

/// AES-128-GCM with 12-byte nonces and 16-byte tags.
pub type Vc4Aes128Gcm = Vc4AesGcm<U16>;
/// AES-192-GCM with 12-byte nonces and 16-byte tags.
pub type Vc4Aes192Gcm = Vc4AesGcm<U24>;
/// AES-256-GCM with 12-byte nonces and 16-byte tags.
pub type Vc4Aes256Gcm = Vc4AesGcm<U32>;

/// The tag sizes of GCM, in bytes: [`U12`] to [`U16`].
///
/// The feature `hazmat` adds `U4` and `U8`, which are safe only within the limits of NIST
/// SP 800-38D, appendix C.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait GcmTagSize: ArraySize + Sealed {}

trait Sealed {}

#[cfg(feature = "hazmat")]
impl Sealed for consts::U4 {}
#[cfg(feature = "hazmat")]
impl Sealed for consts::U8 {}
impl Sealed for U12 {}
impl Sealed for consts::U13 {}
impl Sealed for consts::U14 {}
impl Sealed for consts::U15 {}
impl Sealed for U16 {}
impl<T: ArraySize + Sealed> GcmTagSize for T {}

/// AES-GCM with a key of `K` bytes and tags of `T` bytes. Both the cipher and the hash run on the
/// GPU.
///
/// The [`aead`] traits take one message with a nonce of `N` bytes, and their error names no cause:
/// a fault of a strict device is logged, but looks like a wrong tag. The methods here take nonces of
/// any length, keep the cause, and put many messages in one launch.
///
/// **Never encrypt two messages with the same key and nonce.** That reveals their XOR, and lets
/// others forge tags.
///
/// Clones share one key schedule and its tables, which are wiped when the last of them is dropped.
///
/// Keep a cipher for as long as its key lives: its first call takes one more launch, for the powers
/// of the hash key, and so may a call that is much longer than any before. Those tables take 1.3
/// KiB for records of 16 KiB, and 6 KiB for messages of 16 MiB. A nonce that is not 12 bytes costs
/// a further launch. To decrypt, a message above about 700 KB, or half that with such a nonce,
/// crosses to the GPU twice: to be hashed, and then, if the tag is right, to be deciphered.
///
/// A payload may have 2^36 - 32 bytes, and associated data 2^61 - 1.
///
/// # Errors
///
/// A wrong tag gives [`ModeError::Authentication`], and the
/// buffer keeps its ciphertext. Bad input leaves the buffer untouched too. After a fault of a strict
/// device the first [`processed`](crate::Error::processed) bytes have changed; when decrypting,
/// that is none until the tag has been checked. A failed encryption from one buffer to another
/// leaves zeros in the second.
///
/// # Panics
///
/// [`KeyInit::new`] panics if [`Device::shared`] fails.
///
/// # Examples
///
/// ```
/// use vc4_crypto::aead::Aead;
/// use vc4_crypto::{Device, Vc4Aes128Gcm};
///
/// let gcm = Vc4Aes128Gcm::with_device(&Device::shared()?, &[0x2b; 16].into())?;
/// let nonce = [1; 12].into();
///
/// let mut sealed = gcm.encrypt(&nonce, &b"attack at dawn"[..])?;
/// assert_eq!(gcm.decrypt(&nonce, &sealed[..])?, b"attack at dawn");
///
/// sealed[0] ^= 1;
/// assert!(gcm.decrypt(&nonce, &sealed[..]).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Vc4AesGcm<K: AesKeySize, N: ArraySize = U12, T: GcmTagSize = U16> {
    device: Device,
    key: Arc<GcmKey>,
    sizes: PhantomData<fn(K, N, T)>,
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> Vc4AesGcm<K, N, T> {
    /// A cipher that runs on `device`.
    pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        Vc4Aes::<K>::with_device(device, key).map(Self::from)
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Encrypts one message in place, and returns its tag.
    pub fn try_encrypt(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        buffer: &mut [u8],
    ) -> Result<Tag<Self>> {
        let task = self.sealing(nonce, (associated_data.len(), buffer.len()))?;
        self.run(task, associated_data, buffer, Self::tag)
    }

    /// [`try_encrypt`](Self::try_encrypt) without blocking.
    pub fn start_encrypt<B: OwnedBytes>(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        buffer: B,
    ) -> Pending<(B, Result<Tag<Self>>)> {
        let task = self.sealing(nonce, (associated_data.len(), buffer.data_len()));
        calls::start(&self.device, task, (associated_data, buffer), Self::tag)
    }

    /// Decrypts one message in place, if `tag` is right and `T` bytes long.
    pub fn try_decrypt(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        buffer: &mut [u8],
        tag: &[u8],
    ) -> Result<()> {
        let task = self.opening(nonce, (associated_data.len(), buffer.len()), tag)?;
        self.run(task, associated_data, buffer, Task::check_authentic)
    }

    /// [`try_decrypt`](Self::try_decrypt) without blocking.
    pub fn start_decrypt<B: OwnedBytes>(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        buffer: B,
        tag: &[u8],
    ) -> Pending<(B, Result<()>)> {
        let task = self.opening(nonce, (associated_data.len(), buffer.data_len()), tag);
        calls::start(
            &self.device,
            task,
            (associated_data, buffer),
            Task::check_authentic,
        )
    }

    /// Encrypts any number of messages in place, and returns a tag or an error for each.
    ///
    /// # Examples
    ///
    /// ```
    /// use vc4_crypto::{Device, GcmMessage, Vc4Aes128Gcm};
    ///
    /// let gcm = Vc4Aes128Gcm::with_device(&Device::shared()?, &[0x2b; 16].into())?;
    /// let nonces = [[0; 12], [1; 12], [2; 12]];
    /// let mut data = vec![7; 3000];
    ///
    /// let messages = nonces.iter().zip(data.chunks_mut(1000));
    /// let tags = gcm.encrypt_batch(messages.map(|(nonce, buffer)| GcmMessage {
    ///     nonce,
    ///     associated_data: b"",
    ///     buffer,
    /// }));
    ///
    /// let last_tag = tags[2].clone()?;
    /// gcm.try_decrypt(&nonces[2], b"", &mut data[2000..], &last_tag)?;
    /// assert_eq!(data[2000..], [7; 1000]);
    /// # Ok::<(), vc4_crypto::Error>(())
    /// ```
    #[must_use = "each message may have failed"]
    pub fn encrypt_batch<'a>(
        &self,
        messages: impl IntoIterator<Item = GcmMessage<'a>>,
    ) -> Vec<Result<Tag<Self>>> {
        let messages = messages.into_iter().map(|message| (message, ()));
        let task = |message: &GcmMessage<'_>, ()| self.sealing(message.nonce, message.lens());
        batch::run(&self.device, messages, task, Self::tag)
    }

    /// Decrypts any number of messages in place, each with its tag. A forged one fails alone.
    #[must_use = "a message that failed is still ciphertext"]
    pub fn decrypt_batch<'a>(
        &self,
        messages: impl IntoIterator<Item = (GcmMessage<'a>, &'a [u8])>,
    ) -> Vec<Result<()>> {
        let task = |message: &GcmMessage<'_>, tag| self.opening(message.nonce, message.lens(), tag);
        batch::run(
            &self.device,
            messages.into_iter(),
            task,
            Task::check_authentic,
        )
    }

    /// Starts a message that comes in pieces. The nonce may have any length from 1.
    #[cfg(feature = "hazmat")]
    pub fn stream(&self, nonce: &[u8]) -> Result<GcmStream> {
        GcmStream::new(&self.device, &self.key, nonce)
    }

    /// `lens` are those of the associated data and the payload.
    #[inline(always)]
    fn sealing(&self, nonce: &[u8], lens: (usize, usize)) -> Result<Task> {
        Task::message(&self.key, nonce, lens, None)
    }

    #[inline(always)]
    fn opening(&self, nonce: &[u8], lens: (usize, usize), tag: &[u8]) -> Result<Task> {
        if tag.len() != T::USIZE {
            return Err(ModeError::TagLength { len: tag.len() }.into());
        }
        Task::message(&self.key, nonce, lens, Some(tag))
    }

    #[inline(always)]
    fn run<R>(
        &self,
        task: Task,
        header: &[u8],
        payload: &mut [u8],
        finish: fn(&Task) -> Result<R>,
    ) -> Result<R> {
        let mut request = Request::new(task, WithHeader { header, payload });
        calls::run_request(&self.device, &mut request)?;
        finish(&request.work)
    }

    fn tag(task: &Task) -> Result<Tag<Self>> {
        Ok(Array::from_fn(|index| task.sum[index]))
    }
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> From<Vc4Aes<K>> for Vc4AesGcm<K, N, T> {
    fn from(aes: Vc4Aes<K>) -> Self {
        Self {
            device: aes.device().clone(),
            key: Arc::new(GcmKey::new(aes.schedule())),
            sizes: PhantomData,
        }
    }
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> KeySizeUser for Vc4AesGcm<K, N, T> {
    type KeySize = K;
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> KeyInit for Vc4AesGcm<K, N, T> {
    fn new(key: &Key<Self>) -> Self {
        Vc4Aes::<K>::new(key).into()
    }
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> AeadCore for Vc4AesGcm<K, N, T> {
    type NonceSize = N;
    type TagSize = T;
    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> AeadInOut for Vc4AesGcm<K, N, T> {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated_data: &[u8],
        mut buffer: InOutBuf<'_, '_, u8>,
    ) -> aead::Result<Tag<Self>> {
        let is_in_place = ptr::eq(buffer.get_in(), buffer.get_out());
        let buffer = buffer.into_out_with_copied_in();
        let outcome = self.try_encrypt(nonce, associated_data, buffer);
        if outcome.is_err() && !is_in_place {
            // The caller takes this buffer for one that never holds plaintext.
            wipe(buffer);
        }
        without_cause(outcome, aead::Error)
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated_data: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
        tag: &Tag<Self>,
    ) -> aead::Result<()> {
        let buffer = buffer.into_out_with_copied_in();
        let outcome = self.try_decrypt(nonce, associated_data, buffer, tag);
        without_cause(outcome, aead::Error)
    }
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> AlgorithmName for Vc4AesGcm<K, N, T> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Vc4Aes::<K>::write_alg_name(f)?;
        f.write_str("Gcm")
    }
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> fmt::Debug for Vc4AesGcm<K, N, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_name::<Self>(f)
    }
}

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> ZeroizeOnDrop for Vc4AesGcm<K, N, T> {}
