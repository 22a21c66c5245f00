//! RSA, as a wrapper around the default provider's.
//!
//! That one keeps the keys and the settings. At each operation we read them, and do the work if the
//! GPU can. Everything else, malformed input included, gets the default provider's own answer.

mod forms;
mod gpu_key;
mod key;
mod padding;

use std::ffi::CStr;
use std::sync::Arc;

pub(crate) use self::forms::Forms;
use self::gpu_key::GpuKey;
pub(crate) use self::key::Key;
use self::padding::{Hash, Padding};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::BuiltinContext;
use crate::ffi::evp::{Digest, Hasher};
use crate::ffi::job::Job;
use crate::ffi::params::{Answers, Params};
use crate::ffi::{quietly, sys};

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
    pub(crate) builtin: BuiltinContext,
    /// The message of `EVP_DigestSign` or `EVP_DigestVerify`, if the GPU may get its hash.
    /// Otherwise the default provider hashes it.
    pub(crate) message: Option<Hasher>,
    task: Option<(Operation, Arc<Key>)>,
}

/// OpenSSL's limit.
const LONGEST_SIGNATURE: usize = 16384 / 8;
/// A refused option can leave settings that no new context takes. The old one, which has not seen
/// the message, is then asked only for its words of refusal.
const BAD_SETTINGS: Error = Error::Usage("the padding does not suit the digest");

/// What the GPU needs.
type Plan = Option<(Arc<GpuKey>, Padding)>;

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

    /// Without a key, the last one is kept.
    pub(crate) fn init(
        &mut self,
        operation: Operation,
        key: Option<Arc<Key>>,
        params: Params<'_>,
    ) -> Result<()> {
        let key = self.set_task(operation, key)?;
        self.builtin.init(operation, &key.builtin, params)
    }

    /// [`init`](Self::init) for a message that has yet to be hashed.
    pub(crate) fn begin_message(
        &mut self,
        operation: Operation,
        digest: Option<&CStr>,
        key: Option<Arc<Key>>,
        params: Params<'_>,
    ) -> Result<()> {
        let key = self.set_task(operation, key)?;
        (self.builtin).begin_message(operation, digest, &key.builtin, params)?;
        if key.may_use_gpu(operation) {
            let name = self.builtin.text(sys::OSSL_SIGNATURE_PARAM_DIGEST)?;
            let digest = Digest::fetch(&key.provider.library, &name)?;
            if Hash::of(&digest).is_some() {
                self.message = Some(Hasher::new(&digest)?);
            }
        }
        Ok(())
    }

    pub(crate) fn update_message(&mut self, data: &[u8]) -> Result<()> {
        let (operation, _) = self.task.as_ref().ok_or(Error::NoKey)?;
        match &mut self.message {
            Some(message) => message.update(data),
            None => self.builtin.update_message(*operation, data),
        }
    }

    /// Any operation but verification. Without an output, this tells its greatest length.
    pub(crate) fn transform(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        self.transform_or(buffers, |context, operation, _, buffers| {
            context.transform(operation, buffers)
        })
    }

    pub(crate) fn sign_message(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let Some(message) = self.message.as_mut().filter(|_| buffers.has_output()) else {
            if buffers.has_output() {
                self.task()?.1.count_builtin_use()?;
            }
            return self.builtin.sign_message(buffers);
        };
        let hash = message.finish()?;
        self.transform_or(
            buffers.with_input(&hash),
            |context, operation, key, buffers| {
                let library = &key.provider.library;
                match quietly(|| context.for_hash(operation, &key.builtin, library)) {
                    Ok(mut twin) => twin.transform(operation, buffers),
                    Err(_) => {
                        let mut unseen = vec![0; buffers.capacity().min(LONGEST_SIGNATURE)];
                        (context.sign_message(Buffers::apart(&[], &mut unseen)))
                            .and(Err(BAD_SETTINGS))
                    }
                }
            },
        )
    }

    pub(crate) fn verify(&mut self, signature: &[u8], data: &[u8]) -> Result<()> {
        if self.is_valid_on_gpu(signature, data)? {
            return Ok(());
        }
        self.builtin.verify(signature, data)
    }

    pub(crate) fn verify_message(&mut self, signature: &[u8]) -> Result<()> {
        let (operation, key) = self.task()?;
        let Some(message) = &mut self.message else {
            key.count_builtin_use()?;
            return self.builtin.verify_message(signature);
        };
        let hash = message.finish()?;
        if self.is_valid_on_gpu(signature, &hash)? {
            return Ok(());
        }
        let library = &key.provider.library;
        match quietly(|| self.builtin.for_hash(operation, &key.builtin, library)) {
            Ok(mut twin) => twin.verify(signature, &hash),
            Err(_) => self
                .builtin
                .verify_message(signature)
                .and(Err(BAD_SETTINGS)),
        }
    }

    fn set_task(&mut self, operation: Operation, key: Option<Arc<Key>>) -> Result<Arc<Key>> {
        let key = key.map_or_else(|| self.task().map(|(_, key)| key), Ok)?;
        (self.message, self.task) = (None, Some((operation, Arc::clone(&key))));
        Ok(key)
    }

    fn task(&self) -> Result<(Operation, Arc<Key>)> {
        self.task.clone().ok_or(Error::NoKey)
    }

    /// Transforms on the GPU, or else by `builtin`.
    fn transform_or(
        &mut self,
        buffers: Buffers<'_>,
        builtin: impl FnOnce(&mut BuiltinContext, Operation, &Key, Buffers<'_>) -> Result<usize>,
    ) -> Result<usize> {
        let (operation, key) = self.task()?;
        if !buffers.has_output() {
            return builtin(&mut self.builtin, operation, &key, buffers);
        }
        let transform = |at_once| {
            match self.plan(operation, &key, at_once)? {
                Some((gpu, padding)) if buffers.capacity() >= gpu.size() => {
                    if let Some(output) = gpu.transform(operation, &padding, buffers.input())? {
                        return buffers.write(&output);
                    }
                }
                _ => key.count_builtin_use()?,
            }
            builtin(&mut self.builtin, operation, &key, buffers)
        };
        let may_gain = operation.is_private() && key.may_use_gpu(operation);
        // A program uses jobs in order to have many operations under way.
        if may_gain && Job::current().is_none() {
            return key.provider.devices.during_private_operation(transform);
        }
        transform(usize::MAX - 1)
    }

    /// The default provider gives the verdict on all other signatures.
    fn is_valid_on_gpu(&self, signature: &[u8], data: &[u8]) -> Result<bool> {
        let (_, key) = self.task()?;
        match self.plan(Operation::Verify, &key, 1)? {
            Some((gpu, padding)) => Ok(gpu.verify(&padding, signature, data)?.is_some()),
            None => key.count_builtin_use().and(Ok(false)),
        }
    }

    /// `None` unless the padding, the device and the key allow the GPU the work.
    fn plan(&self, operation: Operation, key: &Key, at_once: usize) -> Result<Plan> {
        if !key.may_use_gpu(operation) {
            return Ok(None);
        }
        let Some(padding) = Padding::read(&self.builtin, operation, &key.provider.library)? else {
            return Ok(None);
        };
        let gpu = key.gpu_form(operation.is_private(), at_once)?;
        Ok(gpu.map(|gpu| (gpu, padding)))
    }
}
