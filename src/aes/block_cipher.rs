//! The public block cipher.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cipher::consts::{U16, U24, U32};
use cipher::{AlgorithmName, BlockSizeUser, Key, KeyInit, KeySizeUser};

use super::key::{AesKey, AesKeySize};
use crate::device::Device;
use crate::error::Result;
use crate::modes::block_cipher::block_cipher;
use crate::modes::calls::or_panic;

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
/// Those crates pass on serial work, all of XTS, and whatever does not fill 2,560 bytes as single
/// blocks, for each of which a strict device pays a launch. They pass on no more than that at once,
/// so as to fit a 64 KiB stack, and in a 64-bit program the CPU fallback takes that too. An
/// unoptimised emulator runs on the same stack, which then needs 128 KiB.
///
/// The `_padded` methods of [`BlockCipherDecrypt`](cipher::BlockCipherDecrypt) branch on the
/// plaintext's padding; see the warning of [`Vc4CbcDec`](crate::Vc4CbcDec) about padding oracles.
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
/// let device = Device::shared()?;
/// let aes = Vc4Aes128::with_device(&device, &[0x2b; 16].into())?;
///
/// let mut blocks = vec![Array([7; 16]); 1000];
/// aes.try_encrypt_blocks(&mut blocks)?;
/// aes.decrypt_blocks(&mut blocks);
/// assert_eq!(blocks[999], [7; 16]);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Vc4Aes<K: AesKeySize> {
    device: Device,
    key: Arc<AesKey>,
    size: PhantomData<fn() -> K>,
}

impl<K: AesKeySize> Vc4Aes<K> {
    /// A cipher that runs on `device`.
    #[inline]
    pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            key: Arc::new(AesKey::new(key)),
            size: PhantomData,
        })
    }
}

block_cipher!([K: AesKeySize] Vc4Aes<K>, AesKey);

impl<K: AesKeySize> AlgorithmName for Vc4Aes<K> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vc4Aes{}", 8 * K::USIZE)
    }
}

impl<K: AesKeySize> KeySizeUser for Vc4Aes<K> {
    type KeySize = K;
}

impl<K: AesKeySize> BlockSizeUser for Vc4Aes<K> {
    type BlockSize = U16;
}

impl<K: AesKeySize> KeyInit for Vc4Aes<K> {
    fn new(key: &Key<Self>) -> Self {
        or_panic(Self::with_device(&or_panic(Device::shared()), key))
    }
}
