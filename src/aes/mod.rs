//! AES as a block cipher.

mod block_cipher;
mod cpu;
mod ecb;
mod key;

pub use block_cipher::{Vc4Aes, Vc4Aes128, Vc4Aes192, Vc4Aes256};
pub(crate) use cpu::{CPU_CHUNK, CpuAes};
pub(crate) use key::AesKey;
pub use key::AesKeySize;

use crate::{Device, Result};

/// Bytes in an AES block.
pub(crate) const BLOCK: usize = 16;

/// Ends a trait method that has no way to return an error.
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("vc4-crypto: {error}"),
    }
}

/// The device of ciphers that are made from a key alone.
#[track_caller]
pub(crate) fn shared_device() -> Device {
    or_panic(Device::shared())
}
