//! The default provider's signature and cipher contexts.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use super::{BuiltinKey, Functions, Library, call, tables};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::params::{self, Answers, Params};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::ffi::{check, created};
use crate::rsa::Operation;

/// Signatures and asymmetric ciphers have functions of the same types under different numbers.
#[derive(Clone, Copy)]
pub(crate) struct Family {
    pub(in crate::ffi) signs: bool,
}

impl Family {
    fn functions(self) -> Result<Functions> {
        tables().map(|tables| self.pick(tables.signatures, tables.ciphers))
    }

    fn pick<T>(self, for_signatures: T, for_ciphers: T) -> T {
        if self.signs {
            for_signatures
        } else {
            for_ciphers
        }
    }

    /// The parameters that can be set, or else got.
    pub(in crate::ffi) fn describe(
        self,
        settable: bool,
        context: Option<&BuiltinContext>,
        library: &Library,
    ) -> Result<*const OSSL_PARAM> {
        let id = if settable {
            self.pick(
                sys::OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS,
                sys::OSSL_FUNC_ASYM_CIPHER_SETTABLE_CTX_PARAMS,
            )
        } else {
            self.pick(
                sys::OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS,
                sys::OSSL_FUNC_ASYM_CIPHER_GETTABLE_CTX_PARAMS,
            )
        };
        let raw = context.map_or(ptr::null_mut(), |context| context.raw);
        let owner = library.default_provider()?;
        // SAFETY: Both contexts are the default provider's, and the first may be null.
        unsafe {
            call!(
                self.functions()?,
                id,
                OSSL_FUNC_signature_gettable_ctx_params_fn(raw, owner)
            )
        }
    }
}

/// A signature or cipher context of the default provider. It holds the padding settings.
pub(crate) struct BuiltinContext {
    pub(in crate::ffi) raw: *mut c_void,
    family: Family,
    pub(in crate::ffi) functions: Functions,
}

impl BuiltinContext {
    pub(in crate::ffi) fn new(family: Family, library: &Library) -> Result<Self> {
        let (functions, owner) = (family.functions()?, library.default_provider()?);
        // The caller's property query is left out, since one that insists on us finds no digest.
        // SAFETY: `owner` is the default provider's context.
        let raw = unsafe {
            if family.signs {
                call!(
                    functions,
                    sys::OSSL_FUNC_SIGNATURE_NEWCTX,
                    OSSL_FUNC_signature_newctx_fn(owner, ptr::null())
                )
            } else {
                call!(
                    functions,
                    sys::OSSL_FUNC_ASYM_CIPHER_NEWCTX,
                    OSSL_FUNC_asym_cipher_newctx_fn(owner)
                )
            }
        };
        let raw = created(raw?)?.as_ptr();
        Ok(Self {
            raw,
            family,
            functions,
        })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let id = self.family.pick(
            sys::OSSL_FUNC_SIGNATURE_DUPCTX,
            sys::OSSL_FUNC_ASYM_CIPHER_DUPCTX,
        );
        // SAFETY: The context lives.
        let raw = unsafe { call!(self.functions, id, OSSL_FUNC_signature_dupctx_fn(self.raw)) };
        let raw = created(raw?)?.as_ptr();
        Ok(Self { raw, ..*self })
    }

    pub(crate) fn init(
        &mut self,
        operation: Operation,
        key: &BuiltinKey,
        params: Params<'_>,
    ) -> Result<()> {
        let (id, _) = self.ids(operation)?;
        let (key, params) = (key.as_ptr(), params.as_ptr());
        // SAFETY: The context and the key live, and the context takes a reference of its own.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_sign_init_fn(self.raw, key, params)
            )
        }?)
    }

    pub(crate) fn set(&mut self, params: Params<'_>) -> Result<()> {
        let id = self.family.pick(
            sys::OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS,
            sys::OSSL_FUNC_ASYM_CIPHER_SET_CTX_PARAMS,
        );
        // SAFETY: The context lives, and the parameters are valid.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_set_ctx_params_fn(self.raw, params.as_ptr())
            )
        }?)
    }

    /// A new context that signs or verifies a hash as this one would a message.
    pub(crate) fn for_hash(
        &self,
        operation: Operation,
        key: &BuiltinKey,
        library: &Library,
    ) -> Result<Self> {
        let mut twin = Self::new(self.family, library)?;
        twin.init(operation, key, Params::NONE)?;
        let copy_text = |twin: &mut Self, name| {
            let (kind, text) = (sys::OSSL_PARAM_UTF8_STRING, self.text(name)?);
            params::with_one(name, kind, text.as_bytes(), |params| twin.set(params))
        };
        copy_text(&mut twin, sys::OSSL_SIGNATURE_PARAM_DIGEST)?;
        let name = sys::OSSL_SIGNATURE_PARAM_PAD_MODE;
        let mode = self.integer(name)?;
        params::with_one(name, sys::OSSL_PARAM_INTEGER, &mode, |params| {
            twin.set(params)
        })?;
        if mode == sys::RSA_PKCS1_PSS_PADDING {
            copy_text(&mut twin, sys::OSSL_SIGNATURE_PARAM_MGF1_DIGEST)?;
            copy_text(&mut twin, sys::OSSL_SIGNATURE_PARAM_PSS_SALTLEN)?;
        }
        Ok(twin)
    }

    pub(crate) fn begin_message(
        &mut self,
        operation: Operation,
        digest: Option<&CStr>,
        key: &BuiltinKey,
        params: Params<'_>,
    ) -> Result<()> {
        let id = match operation {
            Operation::Sign => sys::OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT,
            _ => sys::OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT,
        };
        let digest = digest.map_or(ptr::null(), CStr::as_ptr);
        let (key, params) = (key.as_ptr(), params.as_ptr());
        // SAFETY: The context and the key live, and the context takes a reference of its own.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_digest_sign_init_fn(self.raw, digest, key, params)
            )
        }?)
    }

    pub(crate) fn update_message(&mut self, operation: Operation, data: &[u8]) -> Result<()> {
        let id = match operation {
            Operation::Sign => sys::OSSL_FUNC_SIGNATURE_DIGEST_SIGN_UPDATE,
            _ => sys::OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_UPDATE,
        };
        // SAFETY: The context lives, and the buffer is valid.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_digest_sign_update_fn(self.raw, data.as_ptr(), data.len())
            )
        }?)
    }

    pub(crate) fn sign_message(&mut self, mut buffers: Buffers<'_>) -> Result<usize> {
        let (output, capacity, ..) = buffers.as_raw();
        let mut written = capacity;
        // SAFETY: The context lives, and the buffer is valid.
        check(unsafe {
            call!(
                self.functions,
                sys::OSSL_FUNC_SIGNATURE_DIGEST_SIGN_FINAL,
                OSSL_FUNC_signature_digest_sign_final_fn(self.raw, output, &mut written, capacity)
            )
        }?)?;
        Ok(written)
    }

    pub(crate) fn verify_message(&mut self, signature: &[u8]) -> Result<()> {
        let (signature, len) = (signature.as_ptr(), signature.len());
        // SAFETY: The context lives, and the buffer is valid.
        check(unsafe {
            call!(
                self.functions,
                sys::OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_FINAL,
                OSSL_FUNC_signature_digest_verify_final_fn(self.raw, signature, len)
            )
        }?)
    }

    /// Any operation but verification. Without an output, this tells its greatest length.
    pub(crate) fn transform(
        &mut self,
        operation: Operation,
        mut buffers: Buffers<'_>,
    ) -> Result<usize> {
        if operation == Operation::Verify {
            return Err(Error::Usage("the context is set up to verify"));
        }
        let (_, id) = self.ids(operation)?;
        let (output, capacity, input, len) = buffers.as_raw();
        let mut written = capacity;
        // SAFETY: The context lives, and the buffers are valid.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_sign_fn(self.raw, output, &mut written, capacity, input, len)
            )
        }?)?;
        Ok(written)
    }

    pub(crate) fn verify(&mut self, signature: &[u8], data: &[u8]) -> Result<()> {
        let (_, id) = self.ids(Operation::Verify)?;
        let (signature, signature_len) = (signature.as_ptr(), signature.len());
        // SAFETY: The context lives, and the buffers are valid.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_verify_fn(
                    self.raw,
                    signature,
                    signature_len,
                    data.as_ptr(),
                    data.len()
                )
            )
        }?)
    }

    /// The numbers of the functions that begin and perform `operation`.
    fn ids(&self, operation: Operation) -> Result<(c_int, c_int)> {
        Ok(match (self.family.signs, operation) {
            (true, Operation::Sign) => (
                sys::OSSL_FUNC_SIGNATURE_SIGN_INIT,
                sys::OSSL_FUNC_SIGNATURE_SIGN,
            ),
            (true, Operation::Verify) => (
                sys::OSSL_FUNC_SIGNATURE_VERIFY_INIT,
                sys::OSSL_FUNC_SIGNATURE_VERIFY,
            ),
            (true, Operation::Recover) => (
                sys::OSSL_FUNC_SIGNATURE_VERIFY_RECOVER_INIT,
                sys::OSSL_FUNC_SIGNATURE_VERIFY_RECOVER,
            ),
            (false, Operation::Encrypt) => (
                sys::OSSL_FUNC_ASYM_CIPHER_ENCRYPT_INIT,
                sys::OSSL_FUNC_ASYM_CIPHER_ENCRYPT,
            ),
            (false, Operation::Decrypt) => (
                sys::OSSL_FUNC_ASYM_CIPHER_DECRYPT_INIT,
                sys::OSSL_FUNC_ASYM_CIPHER_DECRYPT,
            ),
            _ => return Err(Error::Usage("the context is for another operation")),
        })
    }
}

impl Answers for BuiltinContext {
    unsafe fn get(&self, request: *mut OSSL_PARAM) -> Result<()> {
        let id = self.family.pick(
            sys::OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS,
            sys::OSSL_FUNC_ASYM_CIPHER_GET_CTX_PARAMS,
        );
        // SAFETY: The context lives, and the caller vouches for the request.
        check(unsafe {
            call!(
                self.functions,
                id,
                OSSL_FUNC_signature_get_ctx_params_fn(self.raw, request)
            )
        }?)
    }
}

impl Drop for BuiltinContext {
    fn drop(&mut self) {
        let id = self.family.pick(
            sys::OSSL_FUNC_SIGNATURE_FREECTX,
            sys::OSSL_FUNC_ASYM_CIPHER_FREECTX,
        );
        // SAFETY: We own the context.
        let _ = unsafe { call!(self.functions, id, OSSL_FUNC_signature_freectx_fn(self.raw)) };
    }
}
