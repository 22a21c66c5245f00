//! CBC encryption, which is serial within a stream and parallel across streams.

use std::cmp::Reverse;

use cipher::consts::{U16, U24, U32};
use cipher::{BlockModeEncClosure, BlockModeEncrypt, InOutBuf};

use super::break_even::THRESHOLDS;
use super::buffer::{Buffer, xor};
use super::chain::{Chain, chained_mode};
use super::glue::{Backend, whole_slices};
use super::pipeline::{self, Batch, Mode, Results, Stream};
use crate::aes::{AesKey, BLOCK};
use crate::kernels::aes::{self, CbcCiphertext, CbcStream, Direction, MAX_CBC_STREAMS};
use crate::kernels::engine::{Engine, Stage};
use crate::{AesKeySize, Result, Vc4Aes};

/// AES-128 CBC encryption.
pub type Vc4Aes128CbcEnc = Vc4AesCbcEnc<U16>;
/// AES-192 CBC encryption.
pub type Vc4Aes192CbcEnc = Vc4AesCbcEnc<U24>;
/// AES-256 CBC encryption.
pub type Vc4Aes256CbcEnc = Vc4AesCbcEnc<U32>;

/// AES-CBC encryption with a key of `K` bytes, in place of `cbc::Encryptor`.
///
/// Each call continues the message. The IV must be unpredictable, and CBC does not detect
/// tampering.
///
/// Every block needs the one before it, so the GPU is fast only on many messages at once: see
/// [`encrypt_batch`](Self::encrypt_batch). A lone message goes to the CPU if the device allows it.
///
/// # Panics
///
/// Trait methods panic where those of [`Vc4Aes`] do.
#[derive(Clone)]
pub struct Vc4AesCbcEnc<K: AesKeySize> {
    aes: Vc4Aes<K>,
    chain: Chain,
}

impl<K: AesKeySize> Vc4AesCbcEnc<K> {
    /// Encrypts the next whole blocks of the message in place, and adds no padding.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done, and a call
    /// with the rest continues the message.
    pub fn try_encrypt(&mut self, data: &mut [u8]) -> Result<()> {
        self.try_encrypt_inout(data.into())
    }

    /// [`try_encrypt`](Self::try_encrypt) from one buffer to another.
    pub fn try_encrypt_inout(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        self.encrypt_buffer(Buffer::whole_blocks(data)?)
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
    /// let device = Device::emulated()?;
    /// let mut ciphers = (0..200)
    ///     .map(|n| Vc4Aes128CbcEnc::with_device(&device, &[n; 16].into(), &[!n; 16].into()))
    ///     .collect::<Result<Vec<_>>>()?;
    ///
    /// let mut records = vec![0; 200 * 64];
    /// let messages = ciphers.iter_mut().zip(records.chunks_mut(64));
    /// for result in Vc4Aes128CbcEnc::encrypt_batch(messages) {
    ///     result?;
    /// }
    /// assert_eq!(device.stats().gpu_bytes, 200 * 64);
    /// # Ok::<(), vc4_crypto::Error>(())
    /// ```
    #[must_use = "a message with an error is not encrypted"]
    pub fn encrypt_batch<'a>(
        messages: impl IntoIterator<Item = (&'a mut Self, &'a mut [u8])>,
    ) -> Vec<Result<()>> {
        let streams = messages
            .into_iter()
            .map(|(cipher, data)| Ok(cipher.stream(Buffer::whole_blocks(data.into())?)));
        pipeline::run_all(streams)
    }

    fn encrypt_buffer(&mut self, data: Buffer<'_>) -> Result<()> {
        self.stream(data).run()
    }

    fn stream<'a>(&'a mut self, data: Buffer<'a>) -> Stream<'a, Encryption<'a>> {
        let (key, chain) = (self.aes.key(), &mut self.chain);
        Stream::new(key.device(), Encryption { key, chain }, data)
    }
}

chained_mode!(Vc4AesCbcEnc, "CbcEnc");

impl<K: AesKeySize> BlockModeEncrypt for Vc4AesCbcEnc<K> {
    fn encrypt_with_backend(&mut self, f: impl BlockModeEncClosure<BlockSize = U16>) {
        f.call(&mut Backend::of_mode(|data| self.encrypt_buffer(data)));
    }

    whole_slices!(&mut Self, encrypt);
}

struct Encryption<'a> {
    key: &'a AesKey,
    chain: &'a mut Chain,
}

impl Mode for Encryption<'_> {
    type Results = CbcCiphertext;

    fn worth_a_launch(streams: usize, _bytes: usize) -> bool {
        streams >= THRESHOLDS.cbc_streams
    }

    /// Gives each stream one batch, since its next needs the ciphertext of this one.
    fn begin_round(_engine: &Engine, streams: &mut [&mut Stream<'_, Self>]) -> Result<()> {
        // A QPU runs as long as its longest stream, so streams of like length belong together.
        streams.sort_by_key(|stream| Reverse(stream.remaining()));
        for batch in streams.chunks_mut(MAX_CBC_STREAMS) {
            let len = aes::cbc_stream_bytes(batch.len());
            batch.iter_mut().for_each(|stream| stream.limit_round(len));
        }
        Ok(())
    }

    fn launch(
        stage: &mut Stage,
        streams: &[&mut Stream<'_, Self>],
    ) -> Result<Batch<CbcCiphertext>> {
        let streams: Vec<_> = (streams.iter().take(MAX_CBC_STREAMS))
            .map(|stream| CbcStream {
                keys: stream.mode.key.round_keys(),
                iv: stream.mode.chain.last_block(),
                plaintext: stream.waiting(usize::MAX),
            })
            .collect();
        Ok(Batch {
            lens: streams.iter().map(|s| s.plaintext.len()).collect(),
            results: aes::cbc_encrypt(stage, &streams)?,
        })
    }

    fn produced(&mut self, ciphertext: &[u8]) {
        self.chain.push(ciphertext);
    }

    fn on_cpu(&mut self, data: &mut [u8]) {
        let cpu = self.key.cpu();
        let mut previous = &self.chain.last_block();
        for block in data.as_chunks_mut::<BLOCK>().0 {
            xor(block, previous);
            cpu.apply(Direction::Encrypt, block);
            previous = block;
        }
        self.chain.push(data);
    }
}

impl Results for CbcCiphertext {
    fn read(self, stage: &Stage, outputs: &mut [&mut [u8]]) {
        CbcCiphertext::read(&self, stage, |stream, offset, block| {
            outputs[stream][offset..][..BLOCK].copy_from_slice(block);
        });
    }
}
