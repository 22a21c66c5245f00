//! Constant-time AES and RSA on the VideoCore IV GPU of the Raspberry Pi 0 to 3, behind the
//! RustCrypto traits.
//!
//! **No physical board has run this crate, and nobody has audited it.** It is tested on a strict
//! emulator, and all of its GPU speeds are modelled. Of the AES modes, only GCM detects tampering.
//!
//! ```
//! use vc4_crypto::Vc4Aes128Gcm;
//! use vc4_crypto::aead::{Aead, KeyInit};
//!
//! # let (key, nonce) = ([7; 16], [9; 12]);
//! # if cfg!(not(feature = "cpu-fallback")) { return Ok(()); }
//! // On the GPU of a Pi, and on the CPU anywhere else. Never repeat a nonce under one key.
//! let cipher = Vc4Aes128Gcm::new(&key.into());
//! let sealed = cipher.encrypt(&nonce.into(), &b"attack at dawn"[..])?;
//! assert_eq!(cipher.decrypt(&nonce.into(), &sealed[..])?, b"attack at dawn");
//! # Ok::<(), vc4_crypto::aead::Error>(())
//! ```
//!
//! # Types
//!
//! | For | Use |
//! | --- | --- |
//! | Messages and files | [`Vc4AesGcm`] |
//! | Disk sectors | [`Vc4AesXts`] |
//! | Other modes | [`Vc4AesCtr`], [`Vc4AesCbcEnc`], [`Vc4AesCbcDec`], [`Vc4AesCfbDec`] |
//! | The same modes, generic over the block cipher | [`Vc4Ctr`], [`Vc4Xts`], [`Vc4CbcDec`] |
//! | The block cipher, for the RustCrypto mode crates | [`Vc4Aes`] |
//! | RSA, singly or in batches | [`Vc4Rsa`], [`Vc4RsaPublic`] |
//! | RSA behind the `signature` and `rsa` traits | [`Vc4SigningKey`], [`Vc4VerifyingKey`], [`Vc4DecryptingKey`], [`Vc4EncryptingKey`] |
//!
//! The GPU pays off on much work at once: megabytes in one call, a batch of many messages, or
//! calls from many threads, which share launches by themselves. The methods whose names begin with
//! `start_` do not block, and return a [`Pending`] result that can be awaited.
//!
//! # Devices
//!
//! Each cipher works on a [`Device`]: the one given to its `with_device`, or else
//! [`Device::shared`], which the environment variable `VC4_CRYPTO_DEVICE` selects.
//!
//! | Value | Work runs on |
//! | --- | --- |
//! | `auto` (default) | The GPU. Short or serial work goes to the CPU, and all work if the GPU is missing or fails |
//! | `gpu` | The GPU, or it fails |
//! | `cpu` | The CPU |
//! | `emulator` | An emulated GPU, or it fails |
//! | `emulator-auto` | As `auto`, on an emulated board |
//!
//! The GPU is reached directly where that is allowed, and otherwise through Linux's graphics
//! driver, which needs no root and is slower. `VC4_CRYPTO_PATH` can demand `direct` or `drm`.
//!
//! A trait method that cannot return an error panics if its device fails and may not fall back.
//! Each has a twin that returns an [`Error`].
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `cpu-fallback` (default) | The CPU paths, through the `aes`, `ghash` and `rsa` crates |
//! | `emulator` | The emulated board |
//! | `hazmat` | Unpadded RSA, short GCM tags, and GCM that releases plaintext before its tag |
//! | `iso-ciphers` | DES, Triple DES, Camellia, CAST5, SEED, CLEFIA, PRESENT, MISTY1 and HIGHT, as `Vc4Des` and so on |

/// Compiles the README's example.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod aes;
mod all_kernels;
mod circuit;
mod device;
mod dispatch;
mod error;
// The name `rsa` is taken by the re-exported crate.
#[path = "rsa/mod.rs"]
mod gpu_rsa;
#[cfg(feature = "iso-ciphers")]
mod iso;
mod kernels;
mod logging;
mod modes;
mod process;
pub mod v3d;

pub use {aead, cipher, rsa};

#[cfg(feature = "hazmat")]
pub use self::aes::GcmStream;
pub use self::aes::{
    AesKeySize, GcmMessage, GcmRecord, GcmTagSize, Vc4Aes, Vc4Aes128, Vc4Aes128CbcDec,
    Vc4Aes128CbcEnc, Vc4Aes128CfbDec, Vc4Aes128Ctr, Vc4Aes128Gcm, Vc4Aes128Xts, Vc4Aes192,
    Vc4Aes192CbcDec, Vc4Aes192CbcEnc, Vc4Aes192CfbDec, Vc4Aes192Ctr, Vc4Aes192Gcm, Vc4Aes256,
    Vc4Aes256CbcDec, Vc4Aes256CbcEnc, Vc4Aes256CfbDec, Vc4Aes256Ctr, Vc4Aes256Gcm, Vc4Aes256Xts,
    Vc4AesCbcDec, Vc4AesCbcEnc, Vc4AesCfbDec, Vc4AesCtr, Vc4AesGcm, Vc4AesXts, XtsKeySize,
};
pub use self::device::{Device, DeviceKind, Stats};
pub use self::dispatch::{Gains, OwnedBytes, Pending, Vc4Buffer};
pub use self::error::{Error, KeyFileError, ModeError, Result, RsaError};
pub use self::gpu_rsa::{
    Oaep, Pkcs1v15, Pss, SignatureScheme, Vc4DecryptingKey, Vc4EncryptingKey, Vc4Rsa, Vc4RsaPublic,
    Vc4SigningKey, Vc4VerifyingKey, read_rsa_private_key, read_rsa_public_key,
};
// src/iso/list.rs names these.
#[cfg(feature = "iso-ciphers")]
pub use self::iso::types::*;
pub use self::modes::chained::Vc4CbcDec;
pub use self::modes::cipher::Vc4BlockCipher;
pub use self::modes::ctr::{Ctr32BE, Ctr64BE, Ctr128BE, CtrFlavor, Vc4Ctr};
pub use self::modes::xts::{Vc4Xts, XtsCipher, XtsSectors};
#[doc(hidden)]
pub use kernels::engine::{Sketchpad, Stroke};
