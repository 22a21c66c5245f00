//! The module's one symbol, and the functions of the provider as a whole.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use super::builtin::{Functions, Library, call, is_linked};
use super::params::Request;
use super::sys::{self, OSSL_ALGORITHM, OSSL_CORE_HANDLE, OSSL_DISPATCH, OSSL_PARAM};
use super::{END_OF_FUNCTIONS, fork, guard, offer, random, shared, status};
use crate::error::{Error, Result};
use crate::provider::Provider;

#[rustfmt::skip]
const FUNCTIONS: &[OSSL_DISPATCH] = &[
    entry!(OSSL_FUNC_PROVIDER_TEARDOWN, OSSL_FUNC_provider_teardown_fn, teardown),
    entry!(OSSL_FUNC_PROVIDER_GETTABLE_PARAMS, OSSL_FUNC_provider_gettable_params_fn, gettable),
    entry!(OSSL_FUNC_PROVIDER_GET_PARAMS, OSSL_FUNC_provider_get_params_fn, get),
    entry!(OSSL_FUNC_PROVIDER_QUERY_OPERATION, OSSL_FUNC_provider_query_operation_fn, query),
    END_OF_FUNCTIONS,
];

const _: sys::OSSL_provider_init_fn = Some(OSSL_provider_init);

#[unsafe(no_mangle)]
unsafe extern "C" fn OSSL_provider_init(
    handle: *const OSSL_CORE_HANDLE,
    core: *const OSSL_DISPATCH,
    functions: *mut *const OSSL_DISPATCH,
    context: *mut *mut c_void,
) -> c_int {
    // SAFETY: These are the arguments of provider(7).
    status(|| unsafe {
        let core_functions = Functions::new(core);
        if !is_linked(core_functions) {
            // An error would fail the whole configuration.
            context.write(ptr::null_mut());
            functions.write(&END_OF_FUNCTIONS);
            return Ok(());
        }
        let provider = Arc::new(Provider::new(Library::new(handle, core)?));
        // The core is the libcrypto that we call, so this is one of its library contexts.
        let id = sys::OSSL_FUNC_CORE_GET_LIBCTX;
        let library = call!(core_functions, id, OSSL_FUNC_core_get_libctx_fn(handle))?;
        random::keep_from_us(library.cast());
        fork::watch(provider.clone());
        context.write(Arc::into_raw(provider).cast_mut().cast());
        functions.write(FUNCTIONS.as_ptr());
        Ok(())
    })
}

/// # Safety
/// `context` is null or the provider's context.
pub(super) unsafe fn provider(context: *mut c_void) -> Result<Arc<Provider>> {
    // SAFETY: `OSSL_provider_init` made it from an `Arc`.
    unsafe { shared(context) }.ok_or(Error::Usage("the provider's context is null"))
}

unsafe extern "C" fn teardown(context: *mut c_void) {
    status(|| {
        // SAFETY: OpenSSL gives the context up.
        unsafe { Arc::<Provider>::from_raw(context.cast()) }.tear_down();
        Ok(())
    });
}

extern "C" fn gettable(_: *mut c_void) -> *const OSSL_PARAM {
    Provider::GETTABLE.as_ptr()
}

unsafe extern "C" fn get(context: *mut c_void, params: *mut OSSL_PARAM) -> c_int {
    // SAFETY: The provider's context and a parameter array.
    status(|| unsafe { provider(context)?.get(&mut Request::new(params)) })
}

unsafe extern "C" fn query(
    context: *mut c_void,
    operation: c_int,
    no_store: *mut c_int,
) -> *const OSSL_ALGORITHM {
    guard(|| {
        // SAFETY: The provider's context and a place for the flag.
        let provider = unsafe {
            no_store.write(0);
            provider(context)?
        };
        offer::algorithms(&provider.library, operation)
    })
}
