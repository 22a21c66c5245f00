//! CBC and CFB decryption, where every block needs only the ciphertext before it.

use cipher::consts::{U16, U24, U32};
use cipher::{BlockModeDecClosure, BlockModeDecrypt, InOutBuf};
use zeroize::Zeroizing;

use super::break_even::THRESHOLDS;
use super::buffer::{Buffer, xor};
use super::chain::{Chain, chained_mode};
use super::glue::{Backend, whole_slices};
use super::pipeline::{Batch, Mode, Stream};
use crate::aes::{AesKey, BLOCK, CPU_CHUNK};
use crate::kernels::aes::{self, BATCH_BYTES, Direction};
use crate::kernels::engine::{Region, Stage};
use crate::{AesKeySize, Result, Vc4Aes};

/// AES-128 CBC decryption.
pub type Vc4Aes128CbcDec = Vc4AesCbcDec<U16>;
/// AES-192 CBC decryption.
pub type Vc4Aes192CbcDec = Vc4AesCbcDec<U24>;
/// AES-256 CBC decryption.
pub type Vc4Aes256CbcDec = Vc4AesCbcDec<U32>;
/// AES-128 CFB decryption.
pub type Vc4Aes128CfbDec = Vc4AesCfbDec<U16>;
/// AES-192 CFB decryption.
pub type Vc4Aes192CfbDec = Vc4AesCfbDec<U24>;
/// AES-256 CFB decryption.
pub type Vc4Aes256CfbDec = Vc4AesCfbDec<U32>;

/// AES-CBC decryption with a key of `K` bytes, in place of `cbc::Decryptor`.
///
/// Each call continues the message. CBC does not detect tampering.
///
/// # Panics
///
/// Trait methods panic where those of [`Vc4Aes`] do.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128CbcDec, Vc4Aes128CbcEnc};
///
/// let (device, key, iv) = (Device::emulated()?, [1; 16].into(), [2; 16].into());
/// let mut data = *b"two blocks, sixteen bytes apiece";
/// Vc4Aes128CbcEnc::with_device(&device, &key, &iv)?.try_encrypt(&mut data)?;
/// Vc4Aes128CbcDec::with_device(&device, &key, &iv)?.try_decrypt(&mut data)?;
/// assert_eq!(&data, b"two blocks, sixteen bytes apiece");
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Vc4AesCbcDec<K: AesKeySize> {
    aes: Vc4Aes<K>,
    chain: Chain,
}

impl<K: AesKeySize> Vc4AesCbcDec<K> {
    /// Decrypts the next whole blocks of the message in place, and removes no padding.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done, and a call
    /// with the rest continues the message.
    pub fn try_decrypt(&mut self, data: &mut [u8]) -> Result<()> {
        self.try_decrypt_inout(data.into())
    }

    /// [`try_decrypt`](Self::try_decrypt) from one buffer to another.
    pub fn try_decrypt_inout(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        self.decrypt_buffer(Buffer::whole_blocks(data)?)
    }

    fn decrypt_buffer(&mut self, data: Buffer<'_>) -> Result<()> {
        decrypt(Chaining::Cbc, self.aes.key(), &mut self.chain, data)
    }
}

chained_mode!(Vc4AesCbcDec, "CbcDec");

impl<K: AesKeySize> BlockModeDecrypt for Vc4AesCbcDec<K> {
    fn decrypt_with_backend(&mut self, f: impl BlockModeDecClosure<BlockSize = U16>) {
        f.call(&mut Backend::of_mode(|data| self.decrypt_buffer(data)));
    }

    whole_slices!(&mut Self, decrypt);
}

/// AES-CFB decryption with 128-bit feedback and a key of `K` bytes, in place of
/// `cfb_mode::Decryptor` and `cfb_mode::BufDecryptor`.
///
/// Each call continues the message. CFB does not detect tampering.
///
/// # Panics
///
/// Trait methods panic where those of [`Vc4Aes`] do.
///
/// # Examples
///
/// ```
/// use vc4_crypto::cipher::KeyIvInit;
/// use vc4_crypto::{Device, Vc4Aes128CfbDec};
///
/// let (key, iv) = ([1; 16].into(), [2; 16].into());
/// let mut data = *b"any length, cut anywhere";
/// cfb_mode::Encryptor::<aes::Aes128>::new(&key, &iv).encrypt(&mut data);
///
/// let mut cfb = Vc4Aes128CfbDec::with_device(&Device::emulated()?, &key, &iv)?;
/// cfb.try_decrypt(&mut data[..5])?;
/// cfb.try_decrypt(&mut data[5..])?;
/// assert_eq!(&data, b"any length, cut anywhere");
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Vc4AesCfbDec<K: AesKeySize> {
    aes: Vc4Aes<K>,
    chain: Chain,
}

impl<K: AesKeySize> Vc4AesCfbDec<K> {
    /// Decrypts the next bytes of the message in place. A call may end within a block.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done, and a call
    /// with the rest continues the message.
    pub fn try_decrypt(&mut self, data: &mut [u8]) -> Result<()> {
        self.try_decrypt_inout(data.into())
    }

    /// [`try_decrypt`](Self::try_decrypt) from one buffer to another.
    pub fn try_decrypt_inout(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        self.decrypt_buffer(Buffer::Bytes(data))
    }

    fn decrypt_buffer(&mut self, data: Buffer<'_>) -> Result<()> {
        decrypt(Chaining::Cfb, self.aes.key(), &mut self.chain, data)
    }
}

chained_mode!(Vc4AesCfbDec, "CfbDec");

impl<K: AesKeySize> BlockModeDecrypt for Vc4AesCfbDec<K> {
    fn decrypt_with_backend(&mut self, f: impl BlockModeDecClosure<BlockSize = U16>) {
        f.call(&mut Backend::of_mode(|data| self.decrypt_buffer(data)));
    }

    whole_slices!(&mut Self, decrypt);
}

#[derive(Clone, Copy)]
enum Chaining {
    Cbc,
    Cfb,
}

struct Decryption<'a> {
    chaining: Chaining,
    key: &'a AesKey,
    chain: &'a mut Chain,
}

fn decrypt(chaining: Chaining, key: &AesKey, chain: &mut Chain, data: Buffer<'_>) -> Result<()> {
    let mode = Decryption {
        chaining,
        key,
        chain,
    };
    Stream::new(key.device(), mode, data).run()
}

impl Mode for Decryption<'_> {
    type Results = Vec<Region>;

    fn worth_a_launch(_streams: usize, bytes: usize) -> bool {
        bytes >= THRESHOLDS.chained_decryption
    }

    fn launch(stage: &mut Stage, streams: &[&mut Stream<'_, Self>]) -> Result<Batch<Vec<Region>>> {
        let stream = &streams[0];
        let mut chain = *stream.mode.chain;
        chain.push(stream.in_flight());

        // A partial block is decrypted again with its new bytes, so no keystream has to be kept.
        let partial = chain.partial_block();
        let input = stream.waiting(BATCH_BYTES - partial.len());
        let new = partial.len()..partial.len() + input.len();
        let (keys, iv) = (stream.mode.key.round_keys(), chain.last_block());
        let io = match stream.mode.chaining {
            Chaining::Cbc => aes::cbc_decrypt(
                stage,
                &[aes::ChainRun {
                    keys,
                    iv,
                    len: new.end,
                }],
            )?[0],
            Chaining::Cfb => aes::cfb_decrypt(
                stage,
                &[aes::ChainRun {
                    keys,
                    iv,
                    len: new.end,
                }],
            )?[0],
        };
        stage.write_bytes(io.input, partial);
        stage.write_bytes(io.input.slice(new.clone()), input);
        Ok(Batch::of_one_stream(vec![io.output.slice(new)]))
    }

    fn consumed(&mut self, ciphertext: &[u8]) {
        self.chain.push(ciphertext);
    }

    fn on_cpu(&mut self, data: &mut [u8]) {
        let cpu = self.key.cpu();
        let mut feedback = Zeroizing::new([0; CPU_CHUNK + 2 * BLOCK]);
        for chunk in data.chunks_mut(CPU_CHUNK) {
            // The ciphertext, delayed by one block.
            let (carried, skip) = (self.chain.bytes(), self.chain.partial_block().len());
            feedback[..carried.len()].copy_from_slice(carried);
            feedback[carried.len()..][..chunk.len()].copy_from_slice(chunk);
            self.chain.push(chunk);
            match self.chaining {
                Chaining::Cbc => cpu.apply(Direction::Decrypt, chunk),
                Chaining::Cfb => {
                    let len = (skip + chunk.len()).next_multiple_of(BLOCK);
                    cpu.apply(Direction::Encrypt, &mut feedback[..len]);
                }
            }
            xor(chunk, &feedback[skip..]);
        }
    }
}
