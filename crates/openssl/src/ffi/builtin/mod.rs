//! The default provider's RSA, which ours wraps.
//!
//! It is called through its dispatch tables, so parameters pass unchanged and mean whatever the
//! installed OpenSSL makes of them.

mod context;
mod key;

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;

pub(crate) use self::context::{BuiltinContext, Family};
pub(crate) use self::key::BuiltinKey;
use super::created;
use super::sys::{self, OSSL_DISPATCH};
use crate::error::{Error, Result};

/// Calls the function with the number `$id`, which must be of type `$type`. Needs `unsafe`.
macro_rules! call {
    ($functions:expr, $id:expr, $type:ident($($argument:expr),*)) => {
        match std::mem::transmute::<Option<unsafe extern "C" fn()>, $crate::ffi::sys::$type>($functions.find($id)) {
            Some(function) => Ok(function($($argument),*)),
            None => Err($crate::error::Error::Internal(format!("the default provider lacks function {}", $id))),
        }
    };
}
pub(super) use call;

/// A dispatch table inside libcrypto.
#[derive(Clone, Copy)]
pub(super) struct Functions(&'static [OSSL_DISPATCH]);

impl Functions {
    /// # Safety
    /// `provider` is the default provider, whose tables are static.
    unsafe fn of_rsa(provider: NonNull<sys::OSSL_PROVIDER>, operation: c_int) -> Result<Self> {
        // SAFETY: Both kinds of table end in a null entry.
        unsafe {
            let all = sys::OSSL_PROVIDER_query_operation(provider.as_ptr(), operation, &mut 0);
            let rsa = terminated(all, |algorithm| algorithm.algorithm_names.is_null())
                .iter()
                .find(|algorithm| {
                    CStr::from_ptr(algorithm.algorithm_names)
                        .to_bytes()
                        .starts_with(b"RSA:")
                })
                .ok_or(Error::Usage("the default provider has no RSA"))?;
            Ok(Self(terminated(rsa.implementation, |entry| {
                entry.function_id == 0
            })))
        }
    }

    pub(super) fn find(self, id: c_int) -> Option<unsafe extern "C" fn()> {
        self.0
            .iter()
            .find(|entry| entry.function_id == id)?
            .function
    }
}

/// Whether the libcrypto that loads us is the one that we call.
///
/// A process can hold another, such as the static copy in a Python wheel. Its objects would crash
/// the functions in [`TABLES`], and it would not see our errors.
///
/// # Safety
/// `core` is the table that `OSSL_provider_init` was given.
pub(super) unsafe fn is_linked(core: *const OSSL_DISPATCH) -> bool {
    // SAFETY: The table is static, and ends in a null entry.
    let core = Functions(unsafe { terminated(core, |entry| entry.function_id == 0) });
    core.find(sys::OSSL_FUNC_CRYPTO_SECURE_ALLOCATED)
        .is_some_and(|theirs| theirs as *const () == sys::CRYPTO_secure_allocated as *const ())
}

/// # Safety
/// `first` is null, or starts a static array in which some item `is_end`.
unsafe fn terminated<T>(first: *const T, is_end: fn(&T) -> bool) -> &'static [T] {
    if first.is_null() {
        return &[];
    }
    // SAFETY: Nothing after the end is read.
    unsafe {
        let len = (0..)
            .take_while(|&index| !is_end(&*first.add(index)))
            .count();
        std::slice::from_raw_parts(first, len)
    }
}

/// The same for every instance of the default provider.
pub(super) struct Tables {
    pub(super) keys: Functions,
    signatures: Functions,
    ciphers: Functions,
}

/// A static, because OpenSSL passes no context when it asks which parameters a key has.
static TABLES: OnceLock<Tables> = OnceLock::new();

pub(super) fn tables() -> Result<&'static Tables> {
    TABLES
        .get()
        .ok_or(Error::Usage("the default provider is not loaded"))
}

/// A library context that mirrors the application's, and through which we reach its providers.
pub(crate) struct Library {
    context: NonNull<sys::OSSL_LIB_CTX>,
    /// Loaded late: the application may load it after us, and then we should share that instance.
    default: OnceLock<Result<NonNull<sys::OSSL_PROVIDER>>>,
}

// SAFETY: Library contexts and providers are thread-safe; see openssl-threads(7).
unsafe impl Send for Library {}
// SAFETY: As above.
unsafe impl Sync for Library {}

impl Library {
    /// # Safety
    /// The arguments are those of `OSSL_provider_init`.
    pub(super) unsafe fn new(
        handle: *const sys::OSSL_CORE_HANDLE,
        core: *const OSSL_DISPATCH,
    ) -> Result<Self> {
        Ok(Self {
            // SAFETY: As the caller promises.
            context: created(unsafe { sys::OSSL_LIB_CTX_new_child(handle, core) })?,
            default: OnceLock::new(),
        })
    }

    pub(super) fn as_ptr(&self) -> *mut sys::OSSL_LIB_CTX {
        self.context.as_ptr()
    }

    /// The default provider's context.
    pub(super) fn default_provider(&self) -> Result<*mut c_void> {
        // SAFETY: The library context lives, and the provider stays loaded as long.
        unsafe {
            let load = || created(sys::OSSL_PROVIDER_load(self.as_ptr(), c"default".as_ptr()));
            let provider = self.default.get_or_init(load).clone()?;
            if TABLES.get().is_none() {
                let found = Tables {
                    keys: Functions::of_rsa(provider, sys::OSSL_OP_KEYMGMT)?,
                    signatures: Functions::of_rsa(provider, sys::OSSL_OP_SIGNATURE)?,
                    ciphers: Functions::of_rsa(provider, sys::OSSL_OP_ASYM_CIPHER)?,
                };
                TABLES.get_or_init(|| found);
            }
            Ok(sys::OSSL_PROVIDER_get0_provider_ctx(provider.as_ptr()))
        }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: We own both, and whatever uses them holds our provider, which is going.
        unsafe {
            if let Some(Ok(provider)) = self.default.get() {
                sys::OSSL_PROVIDER_unload(provider.as_ptr());
            }
            sys::OSSL_LIB_CTX_free(self.as_ptr());
        }
    }
}
