//! The default provider, whose algorithms ours wrap.
//!
//! It is called through its dispatch tables, so parameters pass unchanged and mean whatever the
//! installed OpenSSL makes of them.

mod cipher;
mod context;
mod key;

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;

use self::cipher::CipherFunctions;
pub(crate) use self::cipher::{BuiltinCipher, Call, Direction};
pub(crate) use self::context::{BuiltinContext, Family};
pub(crate) use self::key::BuiltinKey;
use super::created;
use super::sys::{self, OSSL_ALGORITHM, OSSL_DISPATCH};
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
    /// `first` starts a static table.
    pub(super) unsafe fn new(first: *const OSSL_DISPATCH) -> Self {
        // SAFETY: Such a table ends in a null entry.
        Self(unsafe { terminated(first, |entry| entry.function_id == 0) })
    }

    pub(super) fn entries(self) -> impl Iterator<Item = OSSL_DISPATCH> {
        self.0.iter().copied()
    }

    pub(super) fn find(self, id: c_int) -> Option<unsafe extern "C" fn()> {
        self.0
            .iter()
            .find(|entry| entry.function_id == id)?
            .function
    }
}

/// One of the default provider's, all of whose parts are static.
#[derive(Clone, Copy)]
pub(super) struct Algorithm(&'static OSSL_ALGORITHM);

impl Algorithm {
    pub(super) fn entry(self) -> OSSL_ALGORITHM {
        *self.0
    }

    /// The first of its names.
    pub(super) fn name(self) -> &'static str {
        // SAFETY: The string is static.
        let names = unsafe { CStr::from_ptr(self.0.algorithm_names) };
        let names = names.to_str().unwrap_or_default();
        names.split_once(':').map_or(names, |(first, _)| first)
    }

    pub(super) fn functions(self) -> Functions {
        // SAFETY: The table is static.
        unsafe { Functions::new(self.0.implementation) }
    }
}

/// Whether the libcrypto that loads us is the one that we call.
///
/// A process can hold another, such as the static copy in a Python wheel. Its objects would crash
/// the functions in [`TABLES`], and it would not see our errors.
pub(super) fn is_linked(core: Functions) -> bool {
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
    /// For RSA and for RSA-PSS.
    pub(super) keys: [Functions; 2],
    signatures: Functions,
    ciphers: Functions,
    aes: Vec<(&'static str, CipherFunctions)>,
}

impl Tables {
    fn new(library: &Library) -> Result<Self> {
        let find = |operation, name| {
            let found = (library.algorithms(operation)?).find(|builtin| builtin.name() == name);
            let found = found.ok_or(Error::Usage("the default provider has no RSA"));
            found.map(Algorithm::functions)
        };
        let aes = (library.algorithms(sys::OSSL_OP_CIPHER)?)
            .filter(|builtin| super::cipher::is_wrapped(builtin.name()))
            .filter_map(|aes| Some((aes.name(), CipherFunctions::new(aes.functions())?)));
        Ok(Self {
            keys: [
                find(sys::OSSL_OP_KEYMGMT, "RSA")?,
                find(sys::OSSL_OP_KEYMGMT, "RSA-PSS")?,
            ],
            signatures: find(sys::OSSL_OP_SIGNATURE, "RSA")?,
            ciphers: find(sys::OSSL_OP_ASYM_CIPHER, "RSA")?,
            aes: aes.collect(),
        })
    }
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
        let provider = self.load_default()?;
        if TABLES.get().is_none() {
            let found = Tables::new(self)?;
            TABLES.get_or_init(|| found);
        }
        // SAFETY: The provider stays loaded as long as we live.
        Ok(unsafe { sys::OSSL_PROVIDER_get0_provider_ctx(provider) })
    }

    /// What the default provider has for an operation.
    pub(super) fn algorithms(
        &self,
        operation: c_int,
    ) -> Result<impl ExactSizeIterator<Item = Algorithm> + use<>> {
        // SAFETY: Its lists are static, and end in a null entry.
        let all = unsafe {
            let first = sys::OSSL_PROVIDER_query_operation(self.load_default()?, operation, &mut 0);
            terminated(first, |algorithm| algorithm.algorithm_names.is_null())
        };
        Ok(all.iter().map(Algorithm))
    }

    fn load_default(&self) -> Result<*mut sys::OSSL_PROVIDER> {
        // SAFETY: The library context lives.
        let load =
            || created(unsafe { sys::OSSL_PROVIDER_load(self.as_ptr(), c"default".as_ptr()) });
        self.default.get_or_init(load).clone().map(NonNull::as_ptr)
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
