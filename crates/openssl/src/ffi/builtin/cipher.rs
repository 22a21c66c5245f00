//! The default provider's AES contexts.

use std::ffi::{CStr, c_int, c_void};
use std::mem::transmute;
use std::ptr::{self, NonNull};
use std::slice;

use super::{Functions, Library, call};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::params::{self, Answers, Params};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::ffi::{check, created, quietly};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

/// The three ways to pass data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Update,
    /// `EVP_Cipher`, which neither buffers nor pads.
    Raw,
    Finish,
}

type Process =
    unsafe extern "C" fn(*mut c_void, *mut u8, *mut usize, usize, *const u8, usize) -> c_int;
type Init = unsafe extern "C" fn(
    *mut c_void,
    *const u8,
    usize,
    *const u8,
    usize,
    *const OSSL_PARAM,
) -> c_int;

/// One cipher's functions. Those that each message needs have been looked up.
#[derive(Clone, Copy)]
pub(crate) struct CipherFunctions {
    all: Functions,
    pub(in crate::ffi) encrypt_init: Init,
    pub(in crate::ffi) decrypt_init: Init,
    pub(in crate::ffi) update: Process,
    pub(in crate::ffi) raw: Process,
    pub(in crate::ffi) finish:
        unsafe extern "C" fn(*mut c_void, *mut u8, *mut usize, usize) -> c_int,
    pub(in crate::ffi) get: unsafe extern "C" fn(*mut c_void, *mut OSSL_PARAM) -> c_int,
    pub(in crate::ffi) set: unsafe extern "C" fn(*mut c_void, *const OSSL_PARAM) -> c_int,
}

impl CipherFunctions {
    pub(super) fn new(all: Functions) -> Option<Self> {
        macro_rules! find {
            ($id:ident, $type:ident) => {
                // SAFETY: That is the type which belongs to the number.
                unsafe {
                    transmute::<Option<unsafe extern "C" fn()>, sys::$type>(all.find(sys::$id))?
                }
            };
        }
        Some(Self {
            all,
            encrypt_init: find!(
                OSSL_FUNC_CIPHER_ENCRYPT_INIT,
                OSSL_FUNC_cipher_encrypt_init_fn
            ),
            decrypt_init: find!(
                OSSL_FUNC_CIPHER_DECRYPT_INIT,
                OSSL_FUNC_cipher_decrypt_init_fn
            ),
            update: find!(OSSL_FUNC_CIPHER_UPDATE, OSSL_FUNC_cipher_update_fn),
            raw: find!(OSSL_FUNC_CIPHER_CIPHER, OSSL_FUNC_cipher_cipher_fn),
            finish: find!(OSSL_FUNC_CIPHER_FINAL, OSSL_FUNC_cipher_final_fn),
            get: find!(
                OSSL_FUNC_CIPHER_GET_CTX_PARAMS,
                OSSL_FUNC_cipher_get_ctx_params_fn
            ),
            set: find!(
                OSSL_FUNC_CIPHER_SET_CTX_PARAMS,
                OSSL_FUNC_cipher_set_ctx_params_fn
            ),
        })
    }
}

pub(crate) struct BuiltinCipher {
    pub(in crate::ffi) raw: *mut c_void,
    pub(in crate::ffi) functions: CipherFunctions,
    /// Where the context keeps its running IV, once that has been asked.
    iv: Option<(NonNull<u8>, usize)>,
}

impl BuiltinCipher {
    /// `name` is the first of the cipher's names.
    pub(crate) fn new(library: &Library, name: &str) -> Result<Self> {
        let owner = library.default_provider()?;
        let mut ciphers = super::tables()?.aes.iter();
        let found = ciphers.find(|(known, _)| *known == name);
        let (_, functions) = found.ok_or(Error::Usage("the default provider lacks the cipher"))?;
        // SAFETY: `owner` is the default provider's context.
        Self::adopt(*functions, unsafe {
            call!(
                functions.all,
                sys::OSSL_FUNC_CIPHER_NEWCTX,
                OSSL_FUNC_cipher_newctx_fn(owner)
            )
        }?)
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        // SAFETY: The context lives.
        Self::adopt(self.functions, unsafe {
            call!(
                self.functions.all,
                sys::OSSL_FUNC_CIPHER_DUPCTX,
                OSSL_FUNC_cipher_dupctx_fn(self.raw)
            )
        }?)
    }

    fn adopt(functions: CipherFunctions, raw: *mut c_void) -> Result<Self> {
        Ok(Self {
            raw: created(raw)?.as_ptr(),
            functions,
            iv: None,
        })
    }

    #[inline]
    pub(crate) fn init(
        &mut self,
        direction: Direction,
        key: Option<&[u8]>,
        iv: Option<&[u8]>,
    ) -> Result<()> {
        if iv.is_some_and(|iv| self.iv.is_some_and(|(_, len)| len != iv.len())) {
            self.iv = None;
        }
        let init = match direction {
            Direction::Encrypt => self.functions.encrypt_init,
            Direction::Decrypt => self.functions.decrypt_init,
        };
        let parts =
            |bytes: Option<&[u8]>| bytes.map_or((ptr::null(), 0), |b| (b.as_ptr(), b.len()));
        let ((key, key_len), (iv, iv_len)) = (parts(key), parts(iv));
        // SAFETY: The context lives, and the buffers are valid.
        check(unsafe { init(self.raw, key, key_len, iv, iv_len, ptr::null()) })
    }

    /// Returns the length of the output.
    #[inline]
    pub(crate) fn process(&mut self, call: Call, buffers: &mut Buffers<'_>) -> Result<usize> {
        let (output, capacity, input, len) = buffers.as_raw();
        let (functions, mut written) = (&self.functions, 0);
        // SAFETY: The context lives, and the buffers are valid.
        check(unsafe {
            match call {
                Call::Update => {
                    (functions.update)(self.raw, output, &mut written, capacity, input, len)
                }
                Call::Raw => (functions.raw)(self.raw, output, &mut written, capacity, input, len),
                Call::Finish => (functions.finish)(self.raw, output, &mut written, capacity),
            }
        })?;
        Ok(written)
    }

    #[inline]
    pub(crate) fn set(&mut self, params: Params<'_>) -> Result<()> {
        // SAFETY: The context lives, and the parameters are valid.
        check(unsafe { (self.functions.set)(self.raw, params.as_ptr()) })
    }

    pub(crate) fn set_octets(&mut self, name: &CStr, value: &[u8]) -> Result<()> {
        params::with_one(name, sys::OSSL_PARAM_OCTET_STRING, value, |params| {
            self.set(params)
        })
    }

    /// The chaining value, the counter, the tweak or the nonce, where the context keeps it.
    /// `EVP_CIPHER_CTX_iv_noconst` lets programs write there too.
    #[inline]
    pub(crate) fn iv(&mut self) -> Result<&mut [u8]> {
        let (start, len) = match self.iv {
            Some(place) => place,
            None => self.find_iv()?,
        };
        // SAFETY: It lies in the context, which nothing else uses while `self` is borrowed.
        Ok(unsafe { slice::from_raw_parts_mut(start.as_ptr(), len) })
    }

    /// For when the IV's length may have changed.
    pub(crate) fn forget_iv(&mut self) {
        self.iv = None;
    }

    #[cold]
    fn find_iv(&mut self) -> Result<(NonNull<u8>, usize)> {
        let place = quietly(|| self.place_of(sys::OSSL_CIPHER_PARAM_UPDATED_IV));
        let place = place.ok().flatten();
        Ok(*self
            .iv
            .insert(place.ok_or(Error::Usage("no IV has been set"))?))
    }
}

impl Answers for BuiltinCipher {
    #[inline]
    unsafe fn get(&self, request: *mut OSSL_PARAM) -> Result<()> {
        // SAFETY: The context lives, and the caller vouches for the request.
        check(unsafe { (self.functions.get)(self.raw, request) })
    }
}

impl Drop for BuiltinCipher {
    fn drop(&mut self) {
        // SAFETY: We own the context. Freeing wipes it.
        let _ = unsafe {
            call!(
                self.functions.all,
                sys::OSSL_FUNC_CIPHER_FREECTX,
                OSSL_FUNC_cipher_freectx_fn(self.raw)
            )
        };
    }
}
