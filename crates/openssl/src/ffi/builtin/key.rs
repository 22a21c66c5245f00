//! The default provider's keys.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::{Functions, call, tables};
use crate::error::Result;
use crate::ffi::params::Answers;
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::ffi::{check, created};

pub(crate) struct BuiltinKey {
    raw: NonNull<c_void>,
    pub(crate) is_pss: bool,
}

// SAFETY: OpenSSL shares keys between threads, and changes one only while it is not shared.
unsafe impl Send for BuiltinKey {}
// SAFETY: As above.
unsafe impl Sync for BuiltinKey {}

impl BuiltinKey {
    /// # Safety
    /// `key` is null, or a key that the default provider has just returned.
    pub(in crate::ffi) unsafe fn new(key: *mut c_void, is_pss: bool) -> Result<Self> {
        created(key).map(|raw| Self { raw, is_pss })
    }

    fn functions(&self) -> Result<Functions> {
        Ok(tables()?.keys[usize::from(self.is_pss)])
    }

    pub(in crate::ffi) fn as_ptr(&self) -> *mut c_void {
        self.raw.as_ptr()
    }
}

impl Answers for BuiltinKey {
    unsafe fn get(&self, request: *mut OSSL_PARAM) -> Result<()> {
        let (keys, id) = (self.functions()?, sys::OSSL_FUNC_KEYMGMT_GET_PARAMS);
        // SAFETY: The key lives, and the caller vouches for the request.
        check(unsafe {
            call!(
                keys,
                id,
                OSSL_FUNC_keymgmt_get_params_fn(self.as_ptr(), request)
            )
        }?)
    }
}

impl Drop for BuiltinKey {
    fn drop(&mut self) {
        if let Ok(keys) = self.functions() {
            // SAFETY: We own the key. Freeing wipes it.
            let _ = unsafe {
                call!(
                    keys,
                    sys::OSSL_FUNC_KEYMGMT_FREE,
                    OSSL_FUNC_keymgmt_free_fn(self.as_ptr())
                )
            };
        }
    }
}
