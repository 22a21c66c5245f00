//! RSAEP and RSAVP1 of RFC 8017.

use std::sync::Arc;

use rsa::traits::PublicKeyParts;

use super::work::{Operation, to_number};
use crate::device::Device;
use crate::dispatch::BreakEven;
use crate::error::RsaError;
use crate::kernels::rsa::{MAX_BITS, Number, Power};

/// A batch with exponents up to this length, such as 65537, takes about one turn.
const QUICK_EXPONENT_BITS: u32 = 33;

/// A public key, with its form for the GPU.
pub(super) struct PreparedKey {
    pub(super) key: rsa::PublicKey,
    /// `None` if the key is for the CPU.
    power: Option<Power>,
}

impl PreparedKey {
    /// It is an error if the key is too large for the GPU and the device is strict.
    pub(super) fn new(device: &Device, key: rsa::PublicKey) -> Result<Arc<Self>, RsaError> {
        // An unchecked key may have an exponent that is even longer than its modulus.
        let bits = key.n().bit_width_vartime().max(key.e().bit_width_vartime());
        if bits > MAX_BITS && device.is_strict() {
            let max = MAX_BITS;
            return Err(RsaError::KeyTooLarge { bits, max });
        }
        let power = (bits <= MAX_BITS).then(|| Power::public(key.n_params().modulus(), key.e()));
        Ok(Arc::new(Self { key, power }))
    }

    pub(super) fn fits_gpu(&self) -> bool {
        self.power.is_some()
    }

    pub(super) fn bits(&self) -> usize {
        self.key.n().bit_width_vartime() as usize
    }
}

#[derive(Clone)]
pub(super) struct PublicOperation {
    key: Arc<PreparedKey>,
    input: Number,
}

impl PublicOperation {
    pub(super) fn new(key: &Arc<PreparedKey>, input: &[u8]) -> Result<Self, RsaError> {
        Ok(Self {
            input: to_number(&key.key, input)?,
            key: Arc::clone(key),
        })
    }
}

impl Operation for PublicOperation {
    const BREAK_EVEN: BreakEven = BreakEven::RSA_PUBLIC;
    type Shared = ();

    fn key(&self) -> &rsa::PublicKey {
        &self.key.key
    }

    fn is_slow(&self) -> bool {
        self.key().e().bit_width_vartime() > QUICK_EXPONENT_BITS
    }

    fn powers(&self) -> &[Power] {
        self.key.power.as_slice()
    }

    fn begin(&mut self, (): &mut ()) -> Result<Number, RsaError> {
        Ok(self.input.clone())
    }

    fn end(&self, mut powers: Vec<Number>) -> Result<Number, RsaError> {
        powers.pop().ok_or(RsaError::Fault)
    }

    fn on_cpu(&self) -> Result<Number, RsaError> {
        let output = rsa::hazmat::rsa_encrypt(self.key(), &self.input);
        output.map(Number::new).map_err(|_| RsaError::Fault)
    }
}
