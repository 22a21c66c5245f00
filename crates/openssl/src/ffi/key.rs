//! The entry points of provider-keymgmt(7). Each hands its call on to the default provider.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use super::builtin::{BuiltinKey, call, tables};
use super::entry::provider;
use super::sys::{self, OSSL_ALGORITHM, OSSL_CALLBACK, OSSL_DISPATCH, OSSL_PARAM};
use super::{
    END_OF_ALGORITHMS, END_OF_FUNCTIONS, RSA_NAMES, algorithm, boxed, context, created, free,
    guard, shared, status,
};
use crate::error::{Error, Result};
use crate::provider::Provider;
use crate::rsa::Key;

pub(super) const ALGORITHMS: &[OSSL_ALGORITHM] =
    &[algorithm(RSA_NAMES, FUNCTIONS), END_OF_ALGORITHMS];

/// Calls a function of the default provider's key manager. Needs `unsafe`.
macro_rules! builtin {
    ($id:ident, $type:ident $arguments:tt) => {
        call!(tables()?.keys, sys::$id, $type $arguments)
    };
}

/// A table entry that only replaces our keys and contexts with those of the default provider.
macro_rules! forward {
    ($id:ident, $type:ident, |$($name:ident: $kind:ty),*| -> $result:ty, $arguments:tt) => {{
        unsafe extern "C" fn forward($($name: $kind),*) -> $result {
            // SAFETY: The arguments are valid for us, and so for the function of the same number.
            guard(|| unsafe { builtin!($id, $type $arguments) })
        }
        entry!($id, $type, forward)
    }};
}

#[rustfmt::skip]
const FUNCTIONS: &[OSSL_DISPATCH] = &[
    entry!(OSSL_FUNC_KEYMGMT_NEW, OSSL_FUNC_keymgmt_new_fn, new),
    entry!(OSSL_FUNC_KEYMGMT_FREE, OSSL_FUNC_keymgmt_free_fn, release),
    entry!(OSSL_FUNC_KEYMGMT_DUP, OSSL_FUNC_keymgmt_dup_fn, duplicate),
    entry!(OSSL_FUNC_KEYMGMT_IMPORT, OSSL_FUNC_keymgmt_import_fn, import),
    entry!(OSSL_FUNC_KEYMGMT_GEN_INIT, OSSL_FUNC_keymgmt_gen_init_fn, new_generator),
    entry!(OSSL_FUNC_KEYMGMT_GEN, OSSL_FUNC_keymgmt_gen_fn, generate),
    entry!(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, OSSL_FUNC_keymgmt_gen_cleanup_fn, free::<Generator>),
    forward!(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, OSSL_FUNC_keymgmt_gen_set_params_fn,
        |generator: *mut c_void, params: *const OSSL_PARAM| -> c_int,
        (inner_generator(generator), params)),
    forward!(OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS, OSSL_FUNC_keymgmt_gen_settable_params_fn,
        |generator: *mut c_void, owner: *mut c_void| -> *const OSSL_PARAM,
        (inner_generator(generator), provider(owner)?.library.default_provider()?)),
    forward!(OSSL_FUNC_KEYMGMT_HAS, OSSL_FUNC_keymgmt_has_fn,
        |key: *const c_void, selection: c_int| -> c_int,
        (inner(key), selection)),
    forward!(OSSL_FUNC_KEYMGMT_MATCH, OSSL_FUNC_keymgmt_match_fn,
        |key: *const c_void, other: *const c_void, selection: c_int| -> c_int,
        (inner(key), inner(other), selection)),
    forward!(OSSL_FUNC_KEYMGMT_VALIDATE, OSSL_FUNC_keymgmt_validate_fn,
        |key: *const c_void, selection: c_int, depth: c_int| -> c_int,
        (inner(key), selection, depth)),
    forward!(OSSL_FUNC_KEYMGMT_GET_PARAMS, OSSL_FUNC_keymgmt_get_params_fn,
        |key: *mut c_void, params: *mut OSSL_PARAM| -> c_int,
        (inner(key), params)),
    forward!(OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS, OSSL_FUNC_keymgmt_gettable_params_fn,
        |owner: *mut c_void| -> *const OSSL_PARAM,
        (provider(owner)?.library.default_provider()?)),
    forward!(OSSL_FUNC_KEYMGMT_EXPORT, OSSL_FUNC_keymgmt_export_fn,
        |key: *mut c_void, selection: c_int, callback: OSSL_CALLBACK, data: *mut c_void| -> c_int,
        (inner(key), selection, callback, data)),
    forward!(OSSL_FUNC_KEYMGMT_IMPORT_TYPES, OSSL_FUNC_keymgmt_import_types_fn,
        |selection: c_int| -> *const OSSL_PARAM,
        (selection)),
    forward!(OSSL_FUNC_KEYMGMT_EXPORT_TYPES, OSSL_FUNC_keymgmt_export_types_fn,
        |selection: c_int| -> *const OSSL_PARAM,
        (selection)),
    END_OF_FUNCTIONS,
];

/// The default provider's context for generating keys.
struct Generator {
    raw: *mut c_void,
    provider: Arc<Provider>,
}

impl Drop for Generator {
    fn drop(&mut self) {
        // SAFETY: We own the context.
        guard(|| unsafe {
            builtin!(
                OSSL_FUNC_KEYMGMT_GEN_CLEANUP,
                OSSL_FUNC_keymgmt_gen_cleanup_fn(self.raw)
            )
        });
    }
}

/// # Safety
/// `key` is null or ours.
unsafe fn inner(key: *const c_void) -> *mut c_void {
    // SAFETY: As the caller promises.
    unsafe { key.cast::<Key>().as_ref() }.map_or(ptr::null_mut(), |key| key.builtin.as_ptr())
}

/// # Safety
/// `generator` is null or ours.
unsafe fn inner_generator(generator: *mut c_void) -> *mut c_void {
    // SAFETY: As the caller promises.
    unsafe { context::<Generator>(generator) }.map_or(ptr::null_mut(), |generator| generator.raw)
}

/// # Safety
/// `key` is null, or a key that the default provider has just returned.
unsafe fn wrap(key: *mut c_void, provider: Arc<Provider>) -> Result<*mut c_void> {
    // SAFETY: As the caller promises.
    let key = Key::new(unsafe { BuiltinKey::new(key) }?, provider);
    Ok(Arc::into_raw(Arc::new(key)).cast_mut().cast())
}

unsafe extern "C" fn new(owner: *mut c_void) -> *mut c_void {
    // SAFETY: The provider's context.
    guard(|| unsafe {
        let provider = provider(owner)?;
        let default = provider.library.default_provider()?;
        wrap(
            builtin!(OSSL_FUNC_KEYMGMT_NEW, OSSL_FUNC_keymgmt_new_fn(default))?,
            provider,
        )
    })
}

unsafe extern "C" fn release(key: *mut c_void) {
    status(|| {
        if !key.is_null() {
            // SAFETY: OpenSSL gives up the handle that `wrap` made.
            unsafe { Arc::decrement_strong_count(key.cast::<Key>()) };
        }
        Ok(())
    });
}

unsafe extern "C" fn duplicate(key: *const c_void, selection: c_int) -> *mut c_void {
    // SAFETY: Our key.
    guard(|| unsafe {
        let key = shared::<Key>(key).ok_or(Error::NoKey)?;
        let copy = builtin!(
            OSSL_FUNC_KEYMGMT_DUP,
            OSSL_FUNC_keymgmt_dup_fn(key.builtin.as_ptr(), selection)
        )?;
        wrap(copy, Arc::clone(&key.provider))
    })
}

unsafe extern "C" fn import(
    key: *mut c_void,
    selection: c_int,
    params: *const OSSL_PARAM,
) -> c_int {
    // SAFETY: Our key and a parameter array.
    guard(|| unsafe {
        shared::<Key>(key).ok_or(Error::NoKey)?.forget_gpu_form();
        builtin!(
            OSSL_FUNC_KEYMGMT_IMPORT,
            OSSL_FUNC_keymgmt_import_fn(inner(key), selection, params)
        )
    })
}

unsafe extern "C" fn new_generator(
    owner: *mut c_void,
    selection: c_int,
    params: *const OSSL_PARAM,
) -> *mut c_void {
    // SAFETY: The provider's context and a parameter array.
    boxed(|| unsafe {
        let provider = provider(owner)?;
        let default = provider.library.default_provider()?;
        let raw = builtin!(
            OSSL_FUNC_KEYMGMT_GEN_INIT,
            OSSL_FUNC_keymgmt_gen_init_fn(default, selection, params)
        )?;
        let raw = created(raw)?.as_ptr();
        Ok(Generator { raw, provider })
    })
}

unsafe extern "C" fn generate(
    generator: *mut c_void,
    progress: OSSL_CALLBACK,
    data: *mut c_void,
) -> *mut c_void {
    // SAFETY: Our generator, and a callback with its argument.
    guard(|| unsafe {
        let generator = context::<Generator>(generator)?;
        let key = builtin!(
            OSSL_FUNC_KEYMGMT_GEN,
            OSSL_FUNC_keymgmt_gen_fn(generator.raw, progress, data)
        )?;
        wrap(key, Arc::clone(&generator.provider))
    })
}
