//! The entry points of provider-keymgmt(7). Each hands its call on to the default provider.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use super::builtin::{BuiltinKey, call, tables};
use super::entry::provider;
use super::sys::{self, OSSL_CALLBACK, OSSL_DISPATCH, OSSL_PARAM};
use super::{boxed, context, created, free, guard, shared, status};
use crate::error::{Error, Result};
use crate::provider::Provider;
use crate::rsa::Key;

/// Calls a function of the default provider's key manager for RSA, or if `PSS` for RSA-PSS.
/// Needs `unsafe`.
macro_rules! builtin {
    ($id:ident, $type:ident $arguments:tt) => {
        call!(tables()?.keys[usize::from(PSS)], sys::$id, $type $arguments)
    };
}

/// A table entry that only replaces our keys and contexts with those of the default provider.
macro_rules! forward {
    ($id:ident, $type:ident, |$($name:ident: $kind:ty),*| -> $result:ty, $arguments:tt) => {{
        unsafe extern "C" fn forward<const PSS: bool>($($name: $kind),*) -> $result {
            // SAFETY: The arguments are valid for us, and so for the function of the same number.
            guard(|| unsafe { builtin!($id, $type $arguments) })
        }
        entry!($id, $type, forward::<PSS>)
    }};
}

#[rustfmt::skip]
pub(super) const fn functions<const PSS: bool>() -> &'static [OSSL_DISPATCH] { const { &[
    entry!(OSSL_FUNC_KEYMGMT_NEW, OSSL_FUNC_keymgmt_new_fn, new::<PSS>),
    entry!(OSSL_FUNC_KEYMGMT_FREE, OSSL_FUNC_keymgmt_free_fn, release),
    entry!(OSSL_FUNC_KEYMGMT_DUP, OSSL_FUNC_keymgmt_dup_fn, duplicate::<PSS>),
    entry!(OSSL_FUNC_KEYMGMT_IMPORT, OSSL_FUNC_keymgmt_import_fn, import::<PSS>),
    entry!(OSSL_FUNC_KEYMGMT_GEN_INIT, OSSL_FUNC_keymgmt_gen_init_fn, new_generator::<PSS>),
    entry!(OSSL_FUNC_KEYMGMT_GEN, OSSL_FUNC_keymgmt_gen_fn, generate::<PSS>),
    entry!(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, OSSL_FUNC_keymgmt_gen_cleanup_fn, free::<Generator<PSS>>),
    forward!(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, OSSL_FUNC_keymgmt_gen_set_params_fn,
        |generator: *mut c_void, params: *const OSSL_PARAM| -> c_int,
        (inner_generator::<PSS>(generator), params)),
    forward!(OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS, OSSL_FUNC_keymgmt_gen_settable_params_fn,
        |generator: *mut c_void, owner: *mut c_void| -> *const OSSL_PARAM,
        (inner_generator::<PSS>(generator), provider(owner)?.library.default_provider()?)),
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
    forward!(OSSL_FUNC_KEYMGMT_QUERY_OPERATION_NAME, OSSL_FUNC_keymgmt_query_operation_name_fn,
        |operation: c_int| -> *const c_char,
        (operation)),
] } }

/// The default provider's context for generating keys.
struct Generator<const PSS: bool> {
    raw: *mut c_void,
    provider: Arc<Provider>,
}

impl<const PSS: bool> Drop for Generator<PSS> {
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
unsafe fn inner_generator<const PSS: bool>(generator: *mut c_void) -> *mut c_void {
    // SAFETY: As the caller promises.
    unsafe { context::<Generator<PSS>>(generator) }
        .map_or(ptr::null_mut(), |generator| generator.raw)
}

/// # Safety
/// `key` is null, or a key that the default provider has just returned.
unsafe fn wrap<const PSS: bool>(key: *mut c_void, provider: Arc<Provider>) -> Result<*mut c_void> {
    // SAFETY: As the caller promises.
    let builtin = unsafe { BuiltinKey::new(key, PSS) }?;
    Ok(Arc::into_raw(Arc::new(Key { builtin, provider }))
        .cast_mut()
        .cast())
}

unsafe extern "C" fn new<const PSS: bool>(owner: *mut c_void) -> *mut c_void {
    // SAFETY: The provider's context.
    guard(|| unsafe {
        let provider = provider(owner)?;
        let default = provider.library.default_provider()?;
        wrap::<PSS>(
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

unsafe extern "C" fn duplicate<const PSS: bool>(
    key: *const c_void,
    selection: c_int,
) -> *mut c_void {
    // SAFETY: Our key.
    guard(|| unsafe {
        let key = shared::<Key>(key).ok_or(Error::NoKey)?;
        let copy = builtin!(
            OSSL_FUNC_KEYMGMT_DUP,
            OSSL_FUNC_keymgmt_dup_fn(key.builtin.as_ptr(), selection)
        )?;
        wrap::<PSS>(copy, Arc::clone(&key.provider))
    })
}

unsafe extern "C" fn import<const PSS: bool>(
    key: *mut c_void,
    selection: c_int,
    params: *const OSSL_PARAM,
) -> c_int {
    // SAFETY: Our key and a parameter array.
    guard(|| unsafe {
        shared::<Key>(key).ok_or(Error::NoKey)?.forget_gpu_forms();
        builtin!(
            OSSL_FUNC_KEYMGMT_IMPORT,
            OSSL_FUNC_keymgmt_import_fn(inner(key), selection, params)
        )
    })
}

unsafe extern "C" fn new_generator<const PSS: bool>(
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
        Ok(Generator::<PSS> { raw, provider })
    })
}

unsafe extern "C" fn generate<const PSS: bool>(
    generator: *mut c_void,
    progress: OSSL_CALLBACK,
    data: *mut c_void,
) -> *mut c_void {
    // SAFETY: Our generator, and a callback with its argument.
    guard(|| unsafe {
        let generator = context::<Generator<PSS>>(generator)?;
        let key = builtin!(
            OSSL_FUNC_KEYMGMT_GEN,
            OSSL_FUNC_keymgmt_gen_fn(generator.raw, progress, data)
        )?;
        wrap::<PSS>(key, Arc::clone(&generator.provider))
    })
}
