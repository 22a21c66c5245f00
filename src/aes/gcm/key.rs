//! A key with what each processor derives from it.

use std::sync::Arc;

#[cfg(feature = "cpu-fallback")]
use ghash::GHash;
#[cfg(feature = "cpu-fallback")]
use once_cell::race::OnceBox;

use crate::aes::key::AesKey;
use crate::kernels::gcm::GcmKeys;
use crate::modes::cipher::Schedule;

/// A key of any size. The hash key and its powers are computed when first needed, and then kept.
pub(super) struct GcmKey {
    pub(super) aes: Arc<AesKey>,
    pub(super) for_gpu: GcmKeys,
    #[cfg(feature = "cpu-fallback")]
    ghash: OnceBox<GHash>,
}

impl GcmKey {
    pub(super) fn new(aes: &Arc<AesKey>) -> Self {
        Self {
            for_gpu: GcmKeys::new(aes.keys().clone()),
            aes: Arc::clone(aes),
            #[cfg(feature = "cpu-fallback")]
            ghash: OnceBox::new(),
        }
    }

    /// An empty hash on the CPU.
    #[cfg(feature = "cpu-fallback")]
    #[inline]
    pub(super) fn ghash(&self) -> GHash {
        use crate::kernels::runs::{Block128, Direction};

        let derive = || {
            let mut hash_key = zeroize::Zeroizing::new(Block128::default());
            self.aes.apply_on_cpu(Direction::Encrypt, &mut *hash_key);
            Box::new(GHash::new((&*hash_key).into()))
        };
        self.ghash.get_or_init(derive).clone()
    }
}
