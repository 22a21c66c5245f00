//! An expanded key and the device that it runs on.

use cipher::array::ArraySize;
use cipher::consts::{U16, U24, U32};

use super::CpuAes;
use crate::Device;
use crate::kernels::aes::RoundKeys;

/// The key sizes of AES, in bytes: [`U16`], [`U24`] and [`U32`].
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait AesKeySize: ArraySize + Sealed {}

trait Sealed {}

impl Sealed for U16 {}
impl Sealed for U24 {}
impl Sealed for U32 {}
impl<K: ArraySize + Sealed> AesKeySize for K {}

/// A key of any size, expanded for each processor that may use it. Wiped on drop.
pub(crate) struct AesKey {
    device: Device,
    round_keys: RoundKeys,
    cpu: Option<CpuAes>,
}

impl AesKey {
    /// `key` has 16, 24 or 32 bytes.
    pub(crate) fn new(device: &Device, key: &[u8]) -> Self {
        Self {
            device: device.clone(),
            round_keys: RoundKeys::new(key),
            cpu: (!device.is_strict()).then(|| CpuAes::new(key)),
        }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn round_keys(&self) -> &RoundKeys {
        &self.round_keys
    }

    /// Only for work that the device has sent to the CPU.
    pub(crate) fn cpu(&self) -> &CpuAes {
        let cpu = self.cpu.as_ref();
        cpu.expect("a strict device sends no work to the CPU")
    }
}
