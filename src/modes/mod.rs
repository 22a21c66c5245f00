//! Modes of operation that run whole on the GPU.

pub(crate) mod break_even;
pub(crate) mod buffer;
mod cbc_encrypt;
mod chain;
mod chained_decrypt;
mod ctr;
mod gcm;
pub(crate) mod glue;
pub(crate) mod keystream;
pub(crate) mod pipeline;
mod xts;

use crate::error::ModeError;
pub use cbc_encrypt::{Vc4Aes128CbcEnc, Vc4Aes192CbcEnc, Vc4Aes256CbcEnc, Vc4AesCbcEnc};
pub use chained_decrypt::{
    Vc4Aes128CbcDec, Vc4Aes128CfbDec, Vc4Aes192CbcDec, Vc4Aes192CfbDec, Vc4Aes256CbcDec,
    Vc4Aes256CfbDec, Vc4AesCbcDec, Vc4AesCfbDec,
};
pub use ctr::{
    Ctr32BE, Ctr64BE, Ctr128BE, CtrFlavor, Vc4Aes128Ctr, Vc4Aes192Ctr, Vc4Aes256Ctr, Vc4AesCtr,
};
#[cfg(feature = "hazmat")]
pub use gcm::GcmStream;
pub use gcm::{GcmMessage, GcmTagSize, Vc4Aes128Gcm, Vc4Aes192Gcm, Vc4Aes256Gcm, Vc4AesGcm};
pub use xts::{Vc4Aes128Xts, Vc4Aes256Xts, Vc4AesXts, XtsKeySize, XtsSectors};
