//! The generic modes over AES, by name.

use cipher::array::ArraySize;
use cipher::consts::{U16, U24, U32, U64};

use super::{AesKeySize, Vc4Aes};
use crate::modes::chained::{CbcEncryption, Cfb, Chained, Decryption, Vc4CbcDec};
use crate::modes::ctr::{Ctr128BE, Vc4Ctr};
use crate::modes::xts::{Vc4Xts, XtsCipher};

/// AES in counter mode with a key of `K` bytes. See [`Vc4Ctr`].
pub type Vc4AesCtr<K, F = Ctr128BE> = Vc4Ctr<Vc4Aes<K>, F>;
/// AES-128 CTR with a 128-bit counter.
pub type Vc4Aes128Ctr = Vc4AesCtr<U16>;
/// AES-192 CTR with a 128-bit counter.
pub type Vc4Aes192Ctr = Vc4AesCtr<U24>;
/// AES-256 CTR with a 128-bit counter.
pub type Vc4Aes256Ctr = Vc4AesCtr<U32>;

/// XTS-AES with two keys of `K` bytes. See [`Vc4Xts`].
pub type Vc4AesXts<K> = Vc4Xts<Vc4Aes<K>>;
/// XTS-AES-128, whose key has 32 bytes.
pub type Vc4Aes128Xts = Vc4AesXts<U16>;
/// XTS-AES-256, whose key has 64 bytes.
pub type Vc4Aes256Xts = Vc4AesXts<U32>;

/// The AES key sizes that IEEE 1619 allows in XTS, in bytes: [`U16`] and [`U32`].
pub trait XtsKeySize: AesKeySize {
    /// The size of the data key and the tweak key together.
    type PairSize: ArraySize;
}

impl XtsKeySize for U16 {
    type PairSize = U32;
}

impl XtsKeySize for U32 {
    type PairSize = U64;
}

impl<K: XtsKeySize> XtsCipher for Vc4Aes<K> {
    type PairSize = K::PairSize;
}

/// AES-CBC encryption with a key of `K` bytes, in place of `cbc::Encryptor`.
///
/// Each call continues the message. The IV must be unpredictable, and CBC does not detect
/// tampering. Trait methods panic where those of [`Vc4Aes`] do.
///
/// Every block needs the one before it, so the GPU is fast only on many messages at once, which
/// `encrypt_batch` takes. A lone message goes to the CPU if the device allows it.
pub type Vc4AesCbcEnc<K> = Chained<Vc4Aes<K>, CbcEncryption>;
/// AES-128 CBC encryption.
pub type Vc4Aes128CbcEnc = Vc4AesCbcEnc<U16>;
/// AES-192 CBC encryption.
pub type Vc4Aes192CbcEnc = Vc4AesCbcEnc<U24>;
/// AES-256 CBC encryption.
pub type Vc4Aes256CbcEnc = Vc4AesCbcEnc<U32>;

/// AES-CBC decryption with a key of `K` bytes. See [`Vc4CbcDec`], and its warning about padding
/// oracles.
pub type Vc4AesCbcDec<K> = Vc4CbcDec<Vc4Aes<K>>;
/// AES-128 CBC decryption.
pub type Vc4Aes128CbcDec = Vc4AesCbcDec<U16>;
/// AES-192 CBC decryption.
pub type Vc4Aes192CbcDec = Vc4AesCbcDec<U24>;
/// AES-256 CBC decryption.
pub type Vc4Aes256CbcDec = Vc4AesCbcDec<U32>;

/// AES-CFB decryption with 128-bit feedback and a key of `K` bytes, in place of
/// `cfb_mode::Decryptor` and `cfb_mode::BufDecryptor`.
///
/// Each call continues the message. CFB does not detect tampering, and the warning of
/// [`Vc4CbcDec`] about padding oracles holds here too. Trait methods panic where those of
/// [`Vc4Aes`] do.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128CfbDec};
///
/// let (key, iv) = ([1; 16].into(), [2; 16].into());
/// let mut data = *b"\x74\xa3\x60\xd3\x18\xc7\x4c\xe7\x1f\x8c\x27\x12";
///
/// let mut cfb = Vc4Aes128CfbDec::with_device(&Device::shared()?, &key, &iv)?;
/// cfb.try_decrypt(&mut data[..5])?;
/// cfb.try_decrypt(&mut data[5..])?;
/// assert_eq!(&data, b"cut anywhere");
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
pub type Vc4AesCfbDec<K> = Chained<Vc4Aes<K>, Decryption<Cfb>>;
/// AES-128 CFB decryption.
pub type Vc4Aes128CfbDec = Vc4AesCfbDec<U16>;
/// AES-192 CFB decryption.
pub type Vc4Aes192CfbDec = Vc4AesCfbDec<U24>;
/// AES-256 CFB decryption.
pub type Vc4Aes256CfbDec = Vc4AesCfbDec<U32>;
