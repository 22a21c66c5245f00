//! The default provider's keys.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::{Tables, call, tables};
use crate::error::Result;
use crate::ffi::params::Answers;
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::ffi::{check, created};

pub(crate) struct BuiltinKey(NonNull<c_void>);

// SAFETY: OpenSSL shares keys between threads, and changes one only while it is not shared.
unsafe impl Send for BuiltinKey {}
// SAFETY: As above.
unsafe impl Sync for BuiltinKey {}

impl BuiltinKey {
    /// # Safety
    /// `key` is null, or a key that the default provider has just returned.
    pub(in crate::ffi) unsafe fn new(key: *mut c_void) -> Result<Self> {
        created(key).map(Self)
    }

    pub(in crate::ffi) fn as_ptr(&self) -> *mut c_void {
        self.0.as_ptr()
    }
}

impl Answers for BuiltinKey {
    unsafe fn get(&self, request: *mut OSSL_PARAM) -> Result<()> {
        let (keys, id) = (tables()?.keys, sys::OSSL_FUNC_KEYMGMT_GET_PARAMS);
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
        if let Ok(Tables { keys, .. }) = tables() {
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
