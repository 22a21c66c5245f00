//! The operations that the GPU does with a key.

use vc4_crypto::{Pending, RsaError, SignatureScheme, Vc4Rsa, Vc4RsaPublic};
use zeroize::Zeroizing;

use super::Operation;
use super::padding::Padding;
use crate::error::Result;
use crate::ffi::job::{self, Job};

/// Its operations give `None` for what they leave to OpenSSL. That includes all input which they
/// refuse: OpenSSL accepts some of it, and has its own words for the rest.
pub(super) struct GpuKey {
    pub(super) bits: usize,
    pub(super) public: Vc4RsaPublic,
    pub(super) private: Option<Vc4Rsa>,
}

/// What `vc4-crypto` gives, if it is asked.
type Answer<T> = Option<vc4_crypto::Result<T>>;

impl GpuKey {
    pub(super) fn size(&self) -> usize {
        self.public.size()
    }

    pub(super) fn transform(
        &self,
        operation: Operation,
        padding: &Padding,
        input: &[u8],
    ) -> Result<Option<Zeroizing<Vec<u8>>>> {
        let public = &self.public;
        let output = match (operation, padding, &self.private) {
            // OpenSSL takes a ciphertext without its leading zeros.
            (Operation::Decrypt, ..) if input.len() != self.size() => None,
            (_, Padding::None, Some(key)) => run(
                || key.raw_private_batch(&[input]).pop(),
                || key.start_raw_private(input),
            )?,
            (Operation::Sign, Padding::Pkcs1v15(pkcs1v15), Some(key)) if !input.is_empty() => {
                sign(key, &pkcs1v15.scheme(), input)?
            }
            (Operation::Sign, Padding::Pss(pss), Some(key)) => {
                sign(key, &pss.scheme(self.bits), input)?
            }
            (Operation::Decrypt, Padding::Oaep(oaep), Some(key)) => run(
                || Some(key.decrypt(&oaep.scheme(), input)),
                || key.start_decrypt(&oaep.scheme(), input),
            )?,
            (Operation::Encrypt, Padding::Oaep(oaep), _) => run(
                || Some(public.encrypt(&oaep.scheme(), input)),
                || public.start_encrypt(&oaep.scheme(), input),
            )?,
            (_, Padding::None, None) => self.raise(input)?,
            _ => None,
        };
        Ok(unless_refused(output)?.map(Zeroizing::new))
    }

    /// Only a strict device gets here, since one public operation does not pay for a launch.
    pub(super) fn verify(
        &self,
        padding: &Padding,
        signature: &[u8],
        data: &[u8],
    ) -> Result<Option<()>> {
        let key = &self.public;
        unless_refused(match padding {
            _ if signature.len() != self.size() || data.is_empty() => None,
            Padding::Pkcs1v15(pkcs1v15) => verify(key, &pkcs1v15.scheme(), data, signature)?,
            Padding::Pss(pss) => verify(key, &pss.scheme(self.bits), data, signature)?,
            Padding::None => self.raise(signature)?.map(|recovered| {
                let is_valid = recovered? == data;
                is_valid.then_some(()).ok_or(RsaError::Verification.into())
            }),
            Padding::Oaep(_) => None,
        })
    }

    fn raise(&self, input: &[u8]) -> Result<Answer<Vec<u8>>> {
        job::aside(|| self.public.raw_public_batch(&[input]).pop())
    }
}

fn verify(
    key: &Vc4RsaPublic,
    scheme: &impl SignatureScheme,
    prehash: &[u8],
    signature: &[u8],
) -> Result<Answer<()>> {
    run(
        || (key.verify_prehash_batch(scheme, &[(prehash, signature)])).pop(),
        || key.start_verify_prehash(scheme, prehash, signature),
    )
}

fn sign(key: &Vc4Rsa, scheme: &impl SignatureScheme, prehash: &[u8]) -> Result<Answer<Vec<u8>>> {
    run(
        || key.sign_prehash_batch(scheme, &[prehash]).pop(),
        || key.start_sign_prehash(scheme, prehash),
    )
}

/// Makes a call that blocks, or in an ASYNC job its twin that does not.
fn run<T>(
    block: impl FnOnce() -> Answer<T>,
    start: impl FnOnce() -> Pending<vc4_crypto::Result<T>>,
) -> Result<Answer<T>> {
    match Job::current() {
        Some(job) => job.wait(start()).map(Some),
        None => Ok(block()),
    }
}

/// That the input was refused is public, and every bad ciphertext takes the same way.
fn unless_refused<T>(outcome: Answer<T>) -> Result<Option<T>> {
    match outcome {
        Some(Err(vc4_crypto::Error::Rsa(
            RsaError::KeyTooSmall
            | RsaError::MessageTooLong { .. }
            | RsaError::PrehashLength { .. }
            | RsaError::InputLength { .. }
            | RsaError::InputOutOfRange
            | RsaError::Verification
            | RsaError::Decryption,
        ))) => Ok(None),
        outcome => Ok(outcome.transpose()?),
    }
}
