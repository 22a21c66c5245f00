//! The public block cipher.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cipher::consts::{U16, U24, U32};
use cipher::inout::NotEqualError;
use cipher::{
    AlgorithmName, Block, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncClosure,
    BlockCipherEncrypt, BlockSizeUser, InOutBuf, Key, KeyInit, KeySizeUser,
};
use zeroize::ZeroizeOnDrop;

use super::key::{AesKey, AesKeySize};
use crate::device::Device;
use crate::dispatch::{Data, Pending};
use crate::error::Result;
use crate::kernels::runs::Direction;
use crate::modes::backend::Backend;
use crate::modes::blocks::BlockWork;
use crate::modes::calls::{self, check_whole_blocks, or_panic};
use crate::modes::cipher::{Keyed, Schedule, Vc4BlockCipher, debug_name};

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
/// The `_padded` methods of [`BlockCipherDecrypt`] branch on the plaintext's padding; see the warning
/// of [`Vc4CbcDec`](crate::Vc4CbcDec) about padding oracles.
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
    device: Device,
    key: Arc<AesKey>,
    size: PhantomData<fn() -> K>,
}

impl<K: AesKeySize> Vc4Aes<K> {
    /// A cipher that runs on `device`.
    pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            key: Arc::new(AesKey::new(key)),
            size: PhantomData,
        })
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        &self.device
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
        self.run(Direction::Encrypt, blocks)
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
        self.run(Direction::Decrypt, blocks)
    }

    /// Encrypts whole blocks without blocking.
    pub fn start_encrypt_blocks(&self, blocks: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
        self.start(Direction::Encrypt, blocks)
    }

    /// Decrypts whole blocks without blocking.
    pub fn start_decrypt_blocks(&self, blocks: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
        self.start(Direction::Decrypt, blocks)
    }

    fn run(&self, direction: Direction, blocks: impl Data) -> Result<()> {
        let work = BlockWork::new(&self.key, direction, blocks.input().len());
        calls::run(&self.device, work, blocks).1
    }

    fn start(&self, direction: Direction, blocks: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
        let work = check_whole_blocks(blocks.len(), AesKey::BLOCK_BYTES)
            .map(|()| BlockWork::new(&self.key, direction, blocks.len()));
        calls::start(&self.device, work, (&[], blocks), |_| Ok(()))
    }
}

impl<K: AesKeySize> Vc4BlockCipher for Vc4Aes<K> {}

impl<K: AesKeySize> Keyed for Vc4Aes<K> {
    type Schedule = AesKey;

    fn on_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        Self::with_device(device, key)
    }

    fn its_device(&self) -> &Device {
        &self.device
    }

    fn schedule(&self) -> &Arc<AesKey> {
        &self.key
    }
}

impl<K: AesKeySize> AlgorithmName for Vc4Aes<K> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vc4Aes{}", 8 * K::USIZE)
    }
}

impl<K: AesKeySize> fmt::Debug for Vc4Aes<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_name::<Self>(f)
    }
}

impl<K: AesKeySize> ZeroizeOnDrop for Vc4Aes<K> {}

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

// In both traits, the provided slice methods would cut their input into short calls.
impl<K: AesKeySize> BlockCipherEncrypt for Vc4Aes<K> {
    fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U16>) {
        f.call(&Backend::of_cipher(|blocks| {
            self.try_encrypt_blocks_inout(blocks)
        }));
    }

    fn encrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) {
        or_panic(self.try_encrypt_blocks_inout(blocks));
    }

    fn encrypt_blocks(&self, blocks: &mut [Block<Self>]) {
        or_panic(self.try_encrypt_blocks(blocks));
    }

    fn encrypt_blocks_b2b(
        &self,
        input: &[Block<Self>],
        output: &mut [Block<Self>],
    ) -> Result<(), NotEqualError> {
        InOutBuf::new(input, output).map(|blocks| self.encrypt_blocks_inout(blocks))
    }
}

impl<K: AesKeySize> BlockCipherDecrypt for Vc4Aes<K> {
    fn decrypt_with_backend(&self, f: impl BlockCipherDecClosure<BlockSize = U16>) {
        f.call(&Backend::of_cipher(|blocks| {
            self.try_decrypt_blocks_inout(blocks)
        }));
    }

    fn decrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) {
        or_panic(self.try_decrypt_blocks_inout(blocks));
    }

    fn decrypt_blocks(&self, blocks: &mut [Block<Self>]) {
        or_panic(self.try_decrypt_blocks(blocks));
    }

    fn decrypt_blocks_b2b(
        &self,
        input: &[Block<Self>],
        output: &mut [Block<Self>],
    ) -> Result<(), NotEqualError> {
        InOutBuf::new(input, output).map(|blocks| self.decrypt_blocks_inout(blocks))
    }
}
