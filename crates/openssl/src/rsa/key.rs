//! Keys, and the operations that the GPU does with them.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use vc4_crypto::rsa::traits::PublicKeyParts;
use vc4_crypto::rsa::{BoxedUint, PrivateKey, PublicKey};
use vc4_crypto::{Device, RsaError, Vc4Rsa, Vc4RsaPublic};
use zeroize::Zeroizing;

use super::Operation;
use super::padding::Padding;
use crate::error::Result;
use crate::ffi::builtin::BuiltinKey;
use crate::ffi::params::Answers;
use crate::ffi::sys;
use crate::provider::Provider;

/// The largest modulus that the GPU takes.
const MAX_BITS: u32 = 4096;

pub(crate) struct Key {
    pub(crate) builtin: BuiltinKey,
    /// The public and the private form, each made at its first use.
    forms: Mutex<[Form; 2]>,
    pub(crate) provider: Arc<Provider>,
}

#[derive(Default)]
enum Form {
    #[default]
    Untried,
    /// The key is too small, too large or too unusual for the GPU.
    Refused,
    Ready(Arc<GpuKey>),
}

impl Key {
    pub(crate) fn new(builtin: BuiltinKey, provider: Arc<Provider>) -> Self {
        Self {
            builtin,
            forms: Mutex::default(),
            provider,
        }
    }

    pub(crate) fn forget_gpu_form(&self) {
        *self.forms() = Default::default();
    }

    /// `None` if OpenSSL's own code should use the key.
    pub(super) fn gpu_form(&self, is_private: bool) -> Result<Option<Arc<GpuKey>>> {
        let Some(device) = self.provider.devices.for_rsa(is_private)? else {
            return Ok(None);
        };
        let form = &mut self.forms()[usize::from(is_private)];
        if let Form::Untried = form {
            let key = self.convert(device, is_private)?;
            *form = key.map_or(Form::Refused, |key| Form::Ready(Arc::new(key)));
        }
        Ok(match form {
            Form::Ready(key) => Some(Arc::clone(key)),
            _ => None,
        })
    }

    pub(super) fn count_builtin_use(&self) -> Result<()> {
        let bytes = self.bits()?.div_ceil(8);
        self.provider.devices.count_builtin_bytes(bytes as usize);
        Ok(())
    }

    fn forms(&self) -> MutexGuard<'_, [Form; 2]> {
        self.forms.lock().unwrap_or_else(PoisonError::into_inner)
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

/// Its operations give `None` for what they leave to OpenSSL.
pub(super) struct GpuKey {
    bits: usize,
    public: Vc4RsaPublic,
    private: Option<Vc4Rsa>,
}

impl GpuKey {
    pub(super) fn size(&self) -> usize {
        self.public.size()
    }

    pub(super) fn transform(
        &self,
        operation: Operation,
        padding: &Padding,
        input: &[u8],
    ) -> Option<vc4_crypto::Result<Zeroizing<Vec<u8>>>> {
        let private = self.private.as_ref();
        let output = match (operation, padding) {
            // OpenSSL takes a ciphertext without its leading zeros.
            (Operation::Decrypt, _) if input.len() != self.size() => return None,
            (Operation::Sign | Operation::Decrypt, Padding::None) => {
                private?.raw_private_batch(&[input]).pop()?
            }
            (Operation::Sign, Padding::Pkcs1v15(pkcs1v15)) => private?
                .sign_prehash_batch(&pkcs1v15.scheme(), &[input])
                .pop()?,
            (Operation::Sign, Padding::Pss(pss)) => private?
                .sign_prehash_batch(&pss.scheme(self.bits), &[input])
                .pop()?,
            (Operation::Decrypt, Padding::Oaep(oaep)) => private?.decrypt(&oaep.scheme(), input),
            (Operation::Encrypt, Padding::Oaep(oaep)) => self.public.encrypt(&oaep.scheme(), input),
            (_, Padding::None) => self.public.raw_public_batch(&[input]).pop()?,
            _ => return None,
        };
        Some(output.map(Zeroizing::new))
    }

    pub(super) fn verify(
        &self,
        padding: &Padding,
        signature: &[u8],
        data: &[u8],
    ) -> Option<vc4_crypto::Result<()>> {
        let (key, item) = (&self.public, [(data, signature)]);
        match padding {
            _ if signature.len() != self.size() || data.is_empty() => None,
            Padding::Pkcs1v15(pkcs1v15) => {
                key.verify_prehash_batch(&pkcs1v15.scheme(), &item).pop()
            }
            Padding::Pss(pss) => key
                .verify_prehash_batch(&pss.scheme(self.bits), &item)
                .pop(),
            Padding::None => key.raw_public_batch(&[signature]).pop().map(|recovered| {
                let is_valid = recovered? == data;
                is_valid.then_some(()).ok_or(RsaError::Verification.into())
            }),
            Padding::Oaep(_) => None,
        }
    }
}
