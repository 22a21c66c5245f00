//! Keys, which the default provider keeps, and their conversion for the GPU.

use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

use vc4_crypto::rsa::traits::PublicKeyParts;
use vc4_crypto::rsa::{BoxedUint, PrivateKey, PublicKey};
use vc4_crypto::{Device, Gains, Vc4Rsa, Vc4RsaPublic};
use zeroize::Zeroizing;

use super::Operation;
use super::gpu_key::GpuKey;
use crate::devices::Share;
use crate::error::Result;
use crate::ffi::builtin::BuiltinKey;
use crate::ffi::params::Answers;
use crate::ffi::{job, sys};
use crate::provider::Provider;

/// The largest modulus that the GPU takes.
const MAX_BITS: u32 = 4096;
/// Above this, [`Gains`] counts a key as large.
const USUAL_BITS: u32 = 2048;

/// It must not move once it has been used, since its address names its forms.
pub(crate) struct Key {
    pub(crate) builtin: BuiltinKey,
    pub(crate) provider: Arc<Provider>,
}

impl Drop for Key {
    fn drop(&mut self) {
        self.forget_gpu_forms();
    }
}

impl Key {
    pub(crate) fn forget_gpu_forms(&self) {
        self.provider.forms.forget(ptr::from_ref(self).addr());
    }

    /// Whether the GPU could ever get this operation. The restrictions of an RSA-PSS key are
    /// OpenSSL's to check.
    pub(super) fn may_use_gpu(&self, operation: Operation) -> bool {
        match self.provider.devices.rsa {
            _ if self.builtin.is_pss => false,
            Share::Nothing => false,
            Share::Gains(_) => operation.is_private(),
            Share::Everything => true,
        }
    }

    /// The form for an operation beside so many others, if the GPU should do it.
    pub(super) fn gpu_form(&self, is_private: bool, at_once: usize) -> Result<Option<Arc<GpuKey>>> {
        let (devices, is_large) = (&self.provider.devices, self.bits()? > USUAL_BITS);
        let gains = |gains: &Gains| match is_large {
            true => at_once >= gains.large_rsa_private,
            false => at_once >= gains.rsa_private,
        };
        let Some(device) = devices.take(&devices.rsa, gains)? else {
            return Ok(None);
        };
        let convert = || job::aside(|| self.convert(&device, is_private))?;
        (self.provider.forms).get_or_make(ptr::from_ref(self).addr(), is_private, convert)
    }

    pub(super) fn count_builtin_use(&self) -> Result<()> {
        let bytes = self.bits()?.div_ceil(8);
        self.provider.devices.count_builtin_bytes(bytes.into());
        Ok(())
    }

    fn bits(&self) -> Result<u32> {
        Ok(self
            .builtin
            .integer(sys::OSSL_PKEY_PARAM_BITS)?
            .unsigned_abs())
    }

    fn convert(&self, device: &Device, is_private: bool) -> Result<Option<GpuKey>> {
        let bits = self.bits()?;
        if bits > MAX_BITS {
            return Ok(None);
        }
        let (public, private) = if is_private {
            let Some(key) = self.private_key(bits) else {
                return Ok(None);
            };
            let private = Vc4Rsa::with_device(device, key)?;
            (private.public_key().clone(), Some(private))
        } else {
            let Some(key) = self.public_key(bits) else {
                return Ok(None);
            };
            (Vc4RsaPublic::with_device(device, key)?, None)
        };
        Ok(Some(GpuKey {
            bits: bits as usize,
            public,
            private,
        }))
    }

    fn public_key(&self, bits: u32) -> Option<PublicKey> {
        let n = self.number(sys::OSSL_PKEY_PARAM_RSA_N, bits)?;
        let e = self.number(sys::OSSL_PKEY_PARAM_RSA_E, u64::BITS)?;
        PublicKey::new(n, e).ok()
    }

    /// Takes keys of two primes, each of half the modulus's size.
    fn private_key(&self, bits: u32) -> Option<PrivateKey> {
        let public = self.public_key(bits)?;
        if self
            .number(sys::OSSL_PKEY_PARAM_RSA_FACTOR3, bits)
            .is_some()
        {
            return None;
        }
        let d = self.number(sys::OSSL_PKEY_PARAM_RSA_D, bits)?;
        let p = self.number(sys::OSSL_PKEY_PARAM_RSA_FACTOR1, bits.div_ceil(2))?;
        let q = self.number(sys::OSSL_PKEY_PARAM_RSA_FACTOR2, bits.div_ceil(2))?;
        let (n, e) = (public.n().as_ref().clone(), public.e().clone());
        PrivateKey::from_components(n, e, d, vec![p, q]).ok()
    }

    /// A part of the key, if it is there and fits in `bits`.
    fn number(&self, name: &CStr, bits: u32) -> Option<BoxedUint> {
        let mut bytes = Zeroizing::new([0; MAX_BITS as usize / 8]);
        if !self.builtin.big_number(name, &mut *bytes) {
            return None;
        }
        if cfg!(target_endian = "big") {
            bytes.reverse();
        }
        let (low, high) = bytes.split_at(bits.div_ceil(8) as usize);
        let fits = high.iter().all(|&byte| byte == 0);
        fits.then(|| BoxedUint::from_le_slice(low, bits).ok())?
    }
}
