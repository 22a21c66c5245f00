//! RSAEP and RSAVP1 of RFC 8017.

use rsa::traits::PublicKeyParts;

use super::RsaError;
use super::batch::{Operation, to_number};
use crate::Device;
use crate::kernels::rsa::{MAX_BITS, Number, Power};
use crate::modes::break_even::THRESHOLDS;

/// Takes the key of each operation in a call.
pub(super) fn is_worth_a_launch<'a>(keys: impl Iterator<Item = &'a rsa::PublicKey>) -> bool {
    let for_gpu = keys.filter(|key| key_bits(key) <= MAX_BITS);
    for_gpu.take(THRESHOLDS.rsa_public).count() == THRESHOLDS.rsa_public
}

/// The size of the modulus, unless an unchecked key has an even longer exponent.
fn key_bits(key: &rsa::PublicKey) -> u32 {
    key.n().bit_width_vartime().max(key.e().bit_width_vartime())
}

/// Whether the GPU takes a key of this size. It is an error if not and the device is strict.
pub(super) fn fits_gpu(device: &Device, key: &rsa::PublicKey) -> Result<bool, RsaError> {
    let (bits, max) = (key_bits(key), MAX_BITS);
    if bits > max && device.is_strict() {
        return Err(RsaError::KeyTooLarge { bits, max });
    }
    Ok(bits <= max)
}

/// The key as the GPU needs it, or `None` if it is for the CPU.
pub(super) fn prepare(device: &Device, key: &rsa::PublicKey) -> Result<Option<Power>, RsaError> {
    Ok(fits_gpu(device, key)?.then(|| Power::public(key.n_params().modulus(), key.e())))
}

pub(super) struct PublicOperation<'a> {
    key: &'a rsa::PublicKey,
    power: Option<Power>,
    input: Number,
}

impl<'a> PublicOperation<'a> {
    pub(super) fn new(
        key: &'a rsa::PublicKey,
        power: Option<Power>,
        input: &[u8],
    ) -> Result<Self, RsaError> {
        let input = to_number(key, input)?;
        Ok(Self { key, power, input })
    }
}

impl Operation for PublicOperation<'_> {
    fn key(&self) -> &rsa::PublicKey {
        self.key
    }

    fn powers(&self) -> &[Power] {
        self.power.as_slice()
    }

    fn begin(&mut self) -> Result<Number, RsaError> {
        Ok(self.input.clone())
    }

    fn end(&self, mut powers: Vec<Number>) -> Result<Number, RsaError> {
        powers.pop().ok_or(RsaError::Fault)
    }

    fn on_cpu(&self) -> Result<Number, RsaError> {
        let output = rsa::hazmat::rsa_encrypt(self.key, &self.input);
        output.map(Number::new).map_err(|_| RsaError::Fault)
    }
}
