//! CBC and CFB, which carry a block of ciphertext from one call to the next.
#![expect(private_bounds, reason = "the traits of the marker types are sealed")]

mod chain;
mod decryption;
mod encryption;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cipher::common::InnerUser;
use cipher::inout::NotEqualError;
use cipher::{
    AlgorithmName, Block, BlockModeDecClosure, BlockModeDecrypt, BlockModeEncClosure,
    BlockModeEncrypt, BlockSizeUser, InOutBuf, InnerIvInit, Iv, IvSizeUser, IvState, Key,
    SetIvState,
};
use zeroize::ZeroizeOnDrop;

use self::chain::Chain;
use self::decryption::Decrypting;
pub(crate) use self::decryption::{Cbc, Cfb, Decryption};
pub(crate) use self::encryption::CbcEncryption;
use super::backend::Backend;
use super::calls::{self, Stream, check_whole_blocks, or_panic, run_stream};
use super::cipher::{Schedule, Vc4BlockCipher, debug_name};
use crate::device::Device;
use crate::dispatch::{Pending, Work};
use crate::error::Result;

/// CBC decryption over the block cipher `C`, in place of `cbc::Decryptor`.
///
/// Each call continues the message. CBC does not detect tampering.
///
/// # Padding oracles
///
/// The `_padded` methods of [`BlockModeDecrypt`] branch on the plaintext's padding, and their error
/// tells that it was wrong. Whoever can learn either for ciphertexts of their choice can decrypt
/// the message. Authenticate the ciphertext before you decrypt it, or use GCM.
///
/// # Panics
///
/// `KeyIvInit::new` panics if [`Device::shared`] fails, and the trait methods panic if a strict
/// device does. `with_device` and the `try_` methods return the error.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128, Vc4Aes128CbcEnc, Vc4CbcDec};
///
/// let (device, key, iv) = (Device::shared()?, [1; 16].into(), [2; 16].into());
/// let mut data = *b"two blocks, sixteen bytes apiece";
/// Vc4Aes128CbcEnc::with_device(&device, &key, &iv)?.try_encrypt(&mut data)?;
/// Vc4CbcDec::<Vc4Aes128>::with_device(&device, &key, &iv)?.try_decrypt(&mut data)?;
/// assert_eq!(&data, b"two blocks, sixteen bytes apiece");
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
pub type Vc4CbcDec<C> = Chained<C, Decryption<Cbc>>;

/// The type behind the CBC and CFB types: the mode `M` over the block cipher `C`.
#[derive_where::derive_where(Clone; C)]
pub struct Chained<C, M> {
    cipher: C,
    chain: Chain,
    mode: PhantomData<fn() -> M>,
}

/// One mode in one direction.
pub(crate) trait Chaining<S: Schedule> {
    const NAME: &str;
    const TAKES_PARTIAL_BLOCKS: bool;
    type Work: Work + Sync;

    fn work(schedule: &Arc<S>, chain: Chain, len: usize) -> Self::Work;

    /// The chain where the work's output ends.
    fn chain_after(work: &Self::Work) -> Chain;
}

impl<C: Vc4BlockCipher, M> Chained<C, M> {
    /// A cipher that runs on `device`.
    ///
    /// For many messages under one key, pass clones of one block cipher to
    /// [`inner_iv_init`](InnerIvInit::inner_iv_init), which expands no key.
    pub fn with_device(device: &Device, key: &Key<Self>, iv: &Iv<Self>) -> Result<Self> {
        Ok(Self::inner_iv_init(C::on_device(device, key)?, iv))
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        self.cipher.its_device()
    }
}

impl<C: Vc4BlockCipher, M: Decrypting<C::Schedule>> Chained<C, Decryption<M>> {
    /// Decrypts the next bytes of the message in place, and removes no padding. CBC takes whole
    /// blocks, while a CFB call may end within one.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done, and a call
    /// with the rest continues the message.
    pub fn try_decrypt(&mut self, data: &mut [u8]) -> Result<()> {
        run_stream(self, data)
    }

    /// [`try_decrypt`](Self::try_decrypt) from one buffer to another.
    pub fn try_decrypt_inout(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        run_stream(self, data)
    }

    /// [`try_decrypt`](Self::try_decrypt) without blocking. Unless the length is refused, the next
    /// call continues after this one, whatever becomes of it.
    pub fn start_decrypt(&mut self, data: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
        let work = self.begin(data.len()).inspect(|_| self.chain.push(&data));
        calls::start(self.device(), work, (&[], data), |_| Ok(()))
    }
}

impl<C: Vc4BlockCipher> Chained<C, CbcEncryption>
where
    CbcEncryption: Chaining<C::Schedule>,
{
    /// Encrypts the next whole blocks of the message in place, and adds no padding.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done, and a call
    /// with the rest continues the message.
    pub fn try_encrypt(&mut self, data: &mut [u8]) -> Result<()> {
        run_stream(self, data)
    }

    /// [`try_encrypt`](Self::try_encrypt) from one buffer to another.
    pub fn try_encrypt_inout(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        run_stream(self, data)
    }

    /// [`try_encrypt`](Self::try_encrypt) for many messages, with one result for each.
    ///
    /// Keys, IVs and lengths may all differ. Neighbours on the same device share launches.
    ///
    /// # Examples
    ///
    /// ```
    /// use vc4_crypto::{Device, Result, Vc4Aes128CbcEnc};
    ///
    /// let device = Device::shared()?;
    /// let mut ciphers = (0..200)
    ///     .map(|n| Vc4Aes128CbcEnc::with_device(&device, &[n; 16].into(), &[!n; 16].into()))
    ///     .collect::<Result<Vec<_>>>()?;
    ///
    /// let mut records = vec![0; 200 * 64];
    /// let messages = ciphers.iter_mut().zip(records.chunks_mut(64));
    /// for result in Vc4Aes128CbcEnc::encrypt_batch(messages) {
    ///     result?;
    /// }
    /// # Ok::<(), vc4_crypto::Error>(())
    /// ```
    #[must_use = "a message with an error is not encrypted"]
    pub fn encrypt_batch<'a>(
        messages: impl IntoIterator<Item = (&'a mut Self, &'a mut [u8])>,
    ) -> Vec<Result<()>> {
        calls::run_streams(messages)
    }
}

impl<C: Vc4BlockCipher, M: Chaining<C::Schedule>> Stream for Chained<C, M> {
    type Work = M::Work;

    fn device(&self) -> &Device {
        self.cipher.its_device()
    }

    fn begin(&mut self, len: usize) -> Result<M::Work> {
        if !M::TAKES_PARTIAL_BLOCKS {
            check_whole_blocks(len, C::Schedule::BLOCK_BYTES)?;
        }
        Ok(M::work(self.cipher.schedule(), self.chain, len))
    }

    fn end(&mut self, work: &M::Work) {
        self.chain = M::chain_after(work);
    }
}

// In both traits, the provided slice methods would cut their input into short calls.
impl<C: Vc4BlockCipher, M: Decrypting<C::Schedule>> BlockModeDecrypt for Chained<C, Decryption<M>> {
    fn decrypt_with_backend(&mut self, f: impl BlockModeDecClosure<BlockSize = C::BlockSize>) {
        f.call(&mut Backend::of_mode(|blocks| run_stream(self, blocks)));
    }

    fn decrypt_blocks_inout(&mut self, blocks: InOutBuf<'_, '_, Block<Self>>) {
        or_panic(run_stream(self, blocks));
    }

    fn decrypt_blocks(&mut self, blocks: &mut [Block<Self>]) {
        self.decrypt_blocks_inout(blocks.into());
    }

    fn decrypt_blocks_b2b(
        &mut self,
        input: &[Block<Self>],
        output: &mut [Block<Self>],
    ) -> Result<(), NotEqualError> {
        InOutBuf::new(input, output).map(|blocks| self.decrypt_blocks_inout(blocks))
    }
}

impl<C: Vc4BlockCipher> BlockModeEncrypt for Chained<C, CbcEncryption>
where
    CbcEncryption: Chaining<C::Schedule>,
{
    fn encrypt_with_backend(&mut self, f: impl BlockModeEncClosure<BlockSize = C::BlockSize>) {
        f.call(&mut Backend::of_mode(|blocks| run_stream(self, blocks)));
    }

    fn encrypt_blocks_inout(&mut self, blocks: InOutBuf<'_, '_, Block<Self>>) {
        or_panic(run_stream(self, blocks));
    }

    fn encrypt_blocks(&mut self, blocks: &mut [Block<Self>]) {
        self.encrypt_blocks_inout(blocks.into());
    }

    fn encrypt_blocks_b2b(
        &mut self,
        input: &[Block<Self>],
        output: &mut [Block<Self>],
    ) -> Result<(), NotEqualError> {
        InOutBuf::new(input, output).map(|blocks| self.encrypt_blocks_inout(blocks))
    }
}

impl<C: Vc4BlockCipher, M> BlockSizeUser for Chained<C, M> {
    type BlockSize = C::BlockSize;
}

impl<C: Vc4BlockCipher, M> IvSizeUser for Chained<C, M> {
    type IvSize = C::BlockSize;
}

impl<C: Vc4BlockCipher, M> InnerUser for Chained<C, M> {
    type Inner = C;
}

impl<C: Vc4BlockCipher, M> InnerIvInit for Chained<C, M> {
    fn inner_iv_init(cipher: C, iv: &Iv<Self>) -> Self {
        Self {
            cipher,
            chain: Chain::new(iv),
            mode: PhantomData,
        }
    }
}

/// The last whole block of ciphertext, or the IV before there is one.
impl<C: Vc4BlockCipher, M> IvState for Chained<C, M> {
    fn iv_state(&self) -> Iv<Self> {
        self.chain.last_block()
    }
}

impl<C: Vc4BlockCipher, M> SetIvState for Chained<C, M> {
    fn set_iv(&mut self, iv: &Iv<Self>) {
        self.chain = Chain::new(iv);
    }

    // The provided method would forget a partial block.
    fn peek<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
        let chain = self.chain;
        let outcome = f(self);
        self.chain = chain;
        outcome
    }
}

impl<C: Vc4BlockCipher, M: Chaining<C::Schedule>> AlgorithmName for Chained<C, M> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        C::write_alg_name(f)?;
        f.write_str(M::NAME)
    }
}

impl<C: Vc4BlockCipher, M: Chaining<C::Schedule>> fmt::Debug for Chained<C, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_name::<Self>(f)
    }
}

impl<C: Vc4BlockCipher, M> ZeroizeOnDrop for Chained<C, M> {}
