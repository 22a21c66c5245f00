//! AES: the block cipher, its modes by name, and GCM.

mod block_cipher;
#[cfg(feature = "cpu-fallback")]
mod cpu;
mod gcm;
mod key;
mod modes;

pub use self::block_cipher::{Vc4Aes, Vc4Aes128, Vc4Aes192, Vc4Aes256};
#[cfg(feature = "hazmat")]
pub use self::gcm::GcmStream;
pub use self::gcm::{
    GcmMessage, GcmRecord, GcmTagSize, Vc4Aes128Gcm, Vc4Aes192Gcm, Vc4Aes256Gcm, Vc4AesGcm,
};
pub use self::key::AesKeySize;
pub use self::modes::{
    Vc4Aes128CbcDec, Vc4Aes128CbcEnc, Vc4Aes128CfbDec, Vc4Aes128Ctr, Vc4Aes128Xts, Vc4Aes192CbcDec,
    Vc4Aes192CbcEnc, Vc4Aes192CfbDec, Vc4Aes192Ctr, Vc4Aes256CbcDec, Vc4Aes256CbcEnc,
    Vc4Aes256CfbDec, Vc4Aes256Ctr, Vc4Aes256Xts, Vc4AesCbcDec, Vc4AesCbcEnc, Vc4AesCfbDec,
    Vc4AesCtr, Vc4AesXts, XtsKeySize,
};
