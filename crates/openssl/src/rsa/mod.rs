//! RSA, as a wrapper around the default provider's.
//!
//! That one keeps the keys and the settings. At each operation we read them, and do the work if the
//! GPU can. Everything else, malformed input included, gets the default provider's own answer.

mod key;
mod padding;

use std::ffi::{CStr, CString};
use std::sync::Arc;

use vc4_crypto::RsaError;

use self::key::GpuKey;
pub(crate) use self::key::Key;
use self::padding::Padding;
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::BuiltinContext;
use crate::ffi::evp::{Digest, Hasher};
use crate::ffi::params::{Answers, Params};
use crate::ffi::sys;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Sign,
    Verify,
    Recover,
    Encrypt,
    Decrypt,
}

impl Operation {
    fn is_private(self) -> bool {
        matches!(self, Self::Sign | Self::Decrypt)
    }
}

/// A signature or cipher context.
pub(crate) struct Context {
    builtin: BuiltinContext,
    /// The message of `EVP_DigestSign` or `EVP_DigestVerify`.
    message: Option<Hasher>,
    task: Option<(Operation, Arc<Key>)>,
}

impl Context {
    pub(crate) fn new(builtin: BuiltinContext) -> Self {
        Self {
            builtin,
            message: None,
            task: None,
        }
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            builtin: self.builtin.try_clone()?,
            message: self.message.as_ref().map(Hasher::try_clone).transpose()?,
            task: self.task.clone(),
        })
    }

    pub(crate) fn builtin(&self) -> &BuiltinContext {
        &self.builtin
    }

    /// Without a key, the last one is kept.
    pub(crate) fn init(
        &mut self,
        operation: Operation,
        key: Option<Arc<Key>>,
        params: Params<'_>,
    ) -> Result<()> {
        let key = key.map_or_else(|| self.task().map(|(_, key)| key), Ok)?;
        self.message = None;
        let (_, key) = self.task.insert((operation, key));
        self.builtin.init(operation, &key.builtin, params)
    }

    pub(crate) fn set(&mut self, params: Params<'_>) -> Result<()> {
        if let Some(message) = &self.message
            && let Some(name) = params.text(sys::OSSL_SIGNATURE_PARAM_DIGEST)?
            && !CString::new(name).is_ok_and(|name| message.uses(&name))
        {
            return Err(Error::DigestChange);
        }
        self.builtin.set(params)
    }

    /// Any operation but verification. Without an output, this tells its greatest length.
    pub(crate) fn transform(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let (operation, key) = self.task()?;
        if buffers.has_output() {
            if let Some((gpu, padding)) = self.plan(operation, &key)?
                && buffers.capacity() >= gpu.size()
                && let Some(output) = gpu
                    .transform(operation, &padding, buffers.input())
                    .and_then(unless_malformed)
            {
                return buffers.write(&output?);
            }
            key.count_builtin_use()?;
        }
        self.builtin.transform(operation, buffers)
    }

    pub(crate) fn verify(&mut self, signature: &[u8], data: &[u8]) -> Result<()> {
        let (_, key) = self.task()?;
        if let Some((gpu, padding)) = self.plan(Operation::Verify, &key)?
            && let Some(verdict) = gpu
                .verify(&padding, signature, data)
                .and_then(unless_malformed)
        {
            return verdict;
        }
        key.count_builtin_use()?;
        self.builtin.verify(signature, data)
    }

    /// Without a digest, the one that has been set is used.
    pub(crate) fn begin_message(&mut self, digest: Option<&CStr>) -> Result<()> {
        if let Some(name) = digest {
            self.builtin.set_digest(name)?;
        }
        let name = self.builtin.text(sys::OSSL_SIGNATURE_PARAM_DIGEST)?;
        let digest = Digest::fetch(&self.task()?.1.provider.library, &name)?;
        self.message = Some(Hasher::new(&digest)?);
        Ok(())
    }

    pub(crate) fn update_message(&mut self, data: &[u8]) -> Result<()> {
        self.message.as_mut().ok_or(NO_MESSAGE)?.update(data)
    }

    pub(crate) fn sign_message(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        if !buffers.has_output() {
            return self.transform(buffers);
        }
        let hash = self.message.take().ok_or(NO_MESSAGE)?.finish()?;
        self.transform(buffers.with_input(&hash))
    }

    pub(crate) fn verify_message(&mut self, signature: &[u8]) -> Result<()> {
        let hash = self.message.take().ok_or(NO_MESSAGE)?.finish()?;
        self.verify(signature, &hash)
    }

    fn task(&self) -> Result<(Operation, Arc<Key>)> {
        self.task.clone().ok_or(Error::NoKey)
    }

    /// What the GPU needs, if the device, the key and the padding allow it the work.
    fn plan(&self, operation: Operation, key: &Key) -> Result<Option<(Arc<GpuKey>, Padding)>> {
        let Some(gpu) = key.gpu_form(operation.is_private())? else {
            return Ok(None);
        };
        let padding = Padding::read(&self.builtin, operation, &key.provider.library)?;
        Ok(padding.map(|padding| (gpu, padding)))
    }
}

const NO_MESSAGE: Error = Error::Usage("no message has been begun");

/// `None` if the input was refused for its size or range, which is public. OpenSSL accepts some of
/// those, and has its own words for the rest.
fn unless_malformed<T>(outcome: vc4_crypto::Result<T>) -> Option<Result<T>> {
    match outcome {
        Err(vc4_crypto::Error::Rsa(
            RsaError::KeyTooSmall
            | RsaError::MessageTooLong { .. }
            | RsaError::PrehashLength { .. }
            | RsaError::InputLength { .. }
            | RsaError::InputOutOfRange,
        )) => None,
        outcome => Some(outcome.map_err(Error::from)),
    }
}
