//! An AES key, for each processor that may use it.

use cipher::array::ArraySize;
use cipher::consts::{U16, U24, U32};
#[cfg(feature = "cpu-fallback")]
use once_cell::race::OnceBox;

#[cfg(feature = "cpu-fallback")]
use super::cpu::CpuAes;
use crate::dispatch::BreakEvens;
use crate::kernels::aes::RoundKeys;
use crate::kernels::runs::Direction;
#[cfg(feature = "cpu-fallback")]
use crate::modes::cipher::CpuLoop;
use crate::modes::cipher::Schedule;

/// The key sizes of AES, in bytes: [`U16`], [`U24`] and [`U32`].
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait AesKeySize: ArraySize + Sealed {}

trait Sealed {}

impl Sealed for U16 {}
impl Sealed for U24 {}
impl Sealed for U32 {}
impl<K: ArraySize + Sealed> AesKeySize for K {}

/// A key of any size. Wiped on drop.
pub(crate) struct AesKey {
    round_keys: RoundKeys,
    /// Expanded at its first use, and without a lock, which a fork could copy while it is held.
    #[cfg(feature = "cpu-fallback")]
    cpu: OnceBox<CpuAes>,
}

impl AesKey {
    /// `key` has 16, 24 or 32 bytes.
    #[inline]
    pub(super) fn new(key: &[u8]) -> Self {
        Self {
            round_keys: RoundKeys::new(key),
            #[cfg(feature = "cpu-fallback")]
            cpu: OnceBox::new(),
        }
    }

    #[cfg(feature = "cpu-fallback")]
    #[inline]
    fn cpu(&self) -> &CpuAes {
        (self.cpu).get_or_init(|| Box::new(CpuAes::new(self.round_keys.raw())))
    }
}

impl Schedule for AesKey {
    type Keys = RoundKeys;

    fn keys(&self) -> &RoundKeys {
        &self.round_keys
    }

    fn family(&self) -> usize {
        8 * self.round_keys.raw().len()
    }

    #[inline]
    fn break_evens(&self) -> BreakEvens {
        BreakEvens::AES
    }

    #[cfg(feature = "cpu-fallback")]
    fn apply_on_cpu(&self, direction: Direction, blocks: &mut [u8]) {
        self.cpu().apply(direction, blocks);
    }

    #[cfg(feature = "cpu-fallback")]
    #[inline]
    fn run_on_cpu(&self, cpu_loop: impl CpuLoop) {
        self.cpu().run(cpu_loop);
    }

    #[cfg(not(feature = "cpu-fallback"))]
    fn apply_on_cpu(&self, _: Direction, _: &mut [u8]) {
        unreachable!("without the feature `cpu-fallback` every device is strict")
    }
}
