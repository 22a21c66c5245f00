//! The public block cipher.

use std::marker::PhantomData;
use std::sync::Arc;

use cipher::consts::{U16, U24, U32};
use cipher::{
    Block, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncClosure, BlockCipherEncrypt,
    BlockSizeUser, InOutBuf, Key, KeyInit, KeySizeUser,
};

use super::{AesKey, AesKeySize, ecb, or_panic, shared_device};
use crate::kernels::aes::Direction;
use crate::modes::buffer::Buffer;
use crate::modes::glue::{Backend, keyed_type, whole_slices};
use crate::{Device, Result};

/// AES-128 as a block cipher.
pub type Vc4Aes128 = Vc4Aes<U16>;
/// AES-192 as a block cipher.
pub type Vc4Aes192 = Vc4Aes<U24>;
/// AES-256 as a block cipher.
pub type Vc4Aes256 = Vc4Aes<U32>;

/// The AES block cipher, with a key of `K` bytes.
///
/// This is a building block: equal blocks encrypt equally, and nothing detects tampering. It fits
/// the RustCrypto mode crates, but they pass on much of their work one block at a time, so the
/// modes of this crate, such as [`Vc4AesCtr`](crate::Vc4AesCtr), are far faster.
///
/// Clones share one key schedule, which is wiped when the last of them is dropped.
///
/// # Panics
///
/// [`KeyInit::new`] panics if [`Device::shared`] fails, and the trait methods panic if a strict
/// device does. [`with_device`](Self::with_device) and the `try_` methods return the error.
///
/// # Examples
///
/// ```
/// use vc4_crypto::cipher::{Array, BlockCipherDecrypt};
/// use vc4_crypto::{Device, Vc4Aes128};
///
/// let device = Device::emulated()?;
/// let aes = Vc4Aes128::with_device(&device, &[0x2b; 16].into())?;
///
/// let mut blocks = vec![Array([7; 16]); 1000];
/// aes.try_encrypt_blocks(&mut blocks)?;
/// assert_eq!(device.stats().launches, 1);
///
/// aes.decrypt_blocks(&mut blocks);
/// assert_eq!(blocks[999], [7; 16]);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Vc4Aes<K: AesKeySize> {
    key: Arc<AesKey>,
    size: PhantomData<fn() -> K>,
}

impl<K: AesKeySize> Vc4Aes<K> {
    /// A cipher that runs on `device`.
    pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        Ok(Self {
            key: Arc::new(AesKey::new(device, key)),
            size: PhantomData,
        })
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        self.key.device()
    }

    /// Encrypts any number of blocks in place.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done and the rest
    /// are untouched.
    pub fn try_encrypt_blocks(&self, blocks: &mut [Block<Self>]) -> Result<()> {
        self.try_encrypt_blocks_inout(blocks.into())
    }

    /// [`try_encrypt_blocks`](Self::try_encrypt_blocks) from one buffer to another.
    pub fn try_encrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) -> Result<()> {
        self.encrypt_buffer(Buffer::Blocks(blocks))
    }

    /// Decrypts any number of blocks in place.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done and the rest
    /// are untouched.
    pub fn try_decrypt_blocks(&self, blocks: &mut [Block<Self>]) -> Result<()> {
        self.try_decrypt_blocks_inout(blocks.into())
    }

    /// [`try_decrypt_blocks`](Self::try_decrypt_blocks) from one buffer to another.
    pub fn try_decrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) -> Result<()> {
        self.decrypt_buffer(Buffer::Blocks(blocks))
    }

    pub(crate) fn key(&self) -> &AesKey {
        &self.key
    }

    pub(crate) fn into_key(self) -> Arc<AesKey> {
        self.key
    }

    fn encrypt_buffer(&self, blocks: Buffer<'_>) -> Result<()> {
        ecb::apply(&self.key, Direction::Encrypt, blocks)
    }

    fn decrypt_buffer(&self, blocks: Buffer<'_>) -> Result<()> {
        ecb::apply(&self.key, Direction::Decrypt, blocks)
    }
}

keyed_type!(Vc4Aes<K: AesKeySize>, "");

impl<K: AesKeySize> KeySizeUser for Vc4Aes<K> {
    type KeySize = K;
}

impl<K: AesKeySize> BlockSizeUser for Vc4Aes<K> {
    type BlockSize = U16;
}

impl<K: AesKeySize> KeyInit for Vc4Aes<K> {
    fn new(key: &Key<Self>) -> Self {
        or_panic(Self::with_device(&shared_device(), key))
    }
}

impl<K: AesKeySize> BlockCipherEncrypt for Vc4Aes<K> {
    fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U16>) {
        f.call(&Backend::new(|blocks| self.encrypt_buffer(blocks)));
    }

    whole_slices!(&Self, encrypt);
}

impl<K: AesKeySize> BlockCipherDecrypt for Vc4Aes<K> {
    fn decrypt_with_backend(&self, f: impl BlockCipherDecClosure<BlockSize = U16>) {
        f.call(&Backend::new(|blocks| self.decrypt_buffer(blocks)));
    }

    whole_slices!(&Self, decrypt);
}
