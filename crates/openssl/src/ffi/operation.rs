//! The entry points of provider-signature(7) and provider-asym_cipher(7).

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use super::buffers::Buffers;
use super::builtin::{BuiltinContext, Family, call};
use super::entry::provider;
use super::params::{Answers, Params};
use super::sys::{self, OSSL_DISPATCH, OSSL_PARAM};
use super::{boxed, bytes, check, context, free, guard, respond, shared, status};
use crate::rsa::{Context, Operation};

/// The function that begins an operation.
macro_rules! init {
    ($operation:ident) => {{
        unsafe extern "C" fn init(
            rsa: *mut c_void,
            key: *mut c_void,
            params: *const OSSL_PARAM,
        ) -> c_int {
            // SAFETY: Our context, our key or null, and a parameter array.
            status(|| unsafe {
                context::<Context>(rsa)?.init(
                    Operation::$operation,
                    shared(key),
                    Params::new(params),
                )
            })
        }
        init
    }};
}

#[rustfmt::skip]
pub(super) const SIGNATURE_FUNCTIONS: &[OSSL_DISPATCH] = &[
    entry!(OSSL_FUNC_SIGNATURE_NEWCTX, OSSL_FUNC_signature_newctx_fn, new_signature),
    entry!(OSSL_FUNC_SIGNATURE_FREECTX, OSSL_FUNC_signature_freectx_fn, free::<Context>),
    entry!(OSSL_FUNC_SIGNATURE_DUPCTX, OSSL_FUNC_signature_dupctx_fn, duplicate),
    entry!(OSSL_FUNC_SIGNATURE_SIGN_INIT, OSSL_FUNC_signature_sign_init_fn, init!(Sign)),
    entry!(OSSL_FUNC_SIGNATURE_SIGN, OSSL_FUNC_signature_sign_fn, transform),
    entry!(OSSL_FUNC_SIGNATURE_VERIFY_INIT, OSSL_FUNC_signature_verify_init_fn, init!(Verify)),
    entry!(OSSL_FUNC_SIGNATURE_VERIFY, OSSL_FUNC_signature_verify_fn, verify),
    entry!(OSSL_FUNC_SIGNATURE_VERIFY_RECOVER_INIT, OSSL_FUNC_signature_verify_recover_init_fn, init!(Recover)),
    entry!(OSSL_FUNC_SIGNATURE_VERIFY_RECOVER, OSSL_FUNC_signature_verify_recover_fn, transform),
    entry!(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT, OSSL_FUNC_signature_digest_sign_init_fn, begin_message::<true>),
    entry!(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_UPDATE, OSSL_FUNC_signature_digest_sign_update_fn, update_message),
    entry!(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_FINAL, OSSL_FUNC_signature_digest_sign_final_fn, sign_message),
    entry!(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT, OSSL_FUNC_signature_digest_verify_init_fn, begin_message::<false>),
    entry!(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_UPDATE, OSSL_FUNC_signature_digest_verify_update_fn, update_message),
    entry!(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_FINAL, OSSL_FUNC_signature_digest_verify_final_fn, verify_message),
    entry!(OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS, OSSL_FUNC_signature_get_ctx_params_fn, get),
    entry!(OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS, OSSL_FUNC_signature_set_ctx_params_fn, set),
    entry!(OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS, OSSL_FUNC_signature_gettable_ctx_params_fn, describe::<true, false>),
    entry!(OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS, OSSL_FUNC_signature_settable_ctx_params_fn, describe::<true, true>),
    entry!(OSSL_FUNC_SIGNATURE_GET_CTX_MD_PARAMS, OSSL_FUNC_signature_get_ctx_md_params_fn, get_of_digest),
    entry!(OSSL_FUNC_SIGNATURE_SET_CTX_MD_PARAMS, OSSL_FUNC_signature_set_ctx_md_params_fn, set_of_digest),
    entry!(OSSL_FUNC_SIGNATURE_GETTABLE_CTX_MD_PARAMS, OSSL_FUNC_signature_gettable_ctx_md_params_fn, describe_digest::<false>),
    entry!(OSSL_FUNC_SIGNATURE_SETTABLE_CTX_MD_PARAMS, OSSL_FUNC_signature_settable_ctx_md_params_fn, describe_digest::<true>),
];

#[rustfmt::skip]
pub(super) const CIPHER_FUNCTIONS: &[OSSL_DISPATCH] = &[
    entry!(OSSL_FUNC_ASYM_CIPHER_NEWCTX, OSSL_FUNC_asym_cipher_newctx_fn, new::<false>),
    entry!(OSSL_FUNC_ASYM_CIPHER_FREECTX, OSSL_FUNC_asym_cipher_freectx_fn, free::<Context>),
    entry!(OSSL_FUNC_ASYM_CIPHER_DUPCTX, OSSL_FUNC_asym_cipher_dupctx_fn, duplicate),
    entry!(OSSL_FUNC_ASYM_CIPHER_ENCRYPT_INIT, OSSL_FUNC_asym_cipher_encrypt_init_fn, init!(Encrypt)),
    entry!(OSSL_FUNC_ASYM_CIPHER_ENCRYPT, OSSL_FUNC_asym_cipher_encrypt_fn, transform),
    entry!(OSSL_FUNC_ASYM_CIPHER_DECRYPT_INIT, OSSL_FUNC_asym_cipher_decrypt_init_fn, init!(Decrypt)),
    entry!(OSSL_FUNC_ASYM_CIPHER_DECRYPT, OSSL_FUNC_asym_cipher_decrypt_fn, transform),
    entry!(OSSL_FUNC_ASYM_CIPHER_GET_CTX_PARAMS, OSSL_FUNC_asym_cipher_get_ctx_params_fn, get),
    entry!(OSSL_FUNC_ASYM_CIPHER_SET_CTX_PARAMS, OSSL_FUNC_asym_cipher_set_ctx_params_fn, set),
    entry!(OSSL_FUNC_ASYM_CIPHER_GETTABLE_CTX_PARAMS, OSSL_FUNC_asym_cipher_gettable_ctx_params_fn, describe::<false, false>),
    entry!(OSSL_FUNC_ASYM_CIPHER_SETTABLE_CTX_PARAMS, OSSL_FUNC_asym_cipher_settable_ctx_params_fn, describe::<false, true>),
];

unsafe extern "C" fn new<const SIGNS: bool>(owner: *mut c_void) -> *mut c_void {
    boxed(|| {
        // SAFETY: The provider's context.
        let provider = unsafe { provider(owner) }?;
        BuiltinContext::new(Family { signs: SIGNS }, &provider.library).map(Context::new)
    })
}

unsafe extern "C" fn new_signature(owner: *mut c_void, _query: *const c_char) -> *mut c_void {
    // SAFETY: The provider's context.
    unsafe { new::<true>(owner) }
}

unsafe extern "C" fn duplicate(rsa: *mut c_void) -> *mut c_void {
    // SAFETY: Our context. It is only read, as threads may copy one context at the same time.
    boxed(|| unsafe { &*rsa.cast::<Context>() }.try_clone())
}

unsafe extern "C" fn transform(
    rsa: *mut c_void,
    output: *mut u8,
    written: *mut usize,
    capacity: usize,
    input: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: Our context, two buffers and a place for the length.
    unsafe {
        respond(
            rsa,
            Context::transform,
            Buffers::new(input, len, output, capacity),
            written,
        )
    }
}

unsafe extern "C" fn verify(
    rsa: *mut c_void,
    signature: *const u8,
    signature_len: usize,
    data: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: Our context and two buffers.
    status(|| unsafe {
        let signature = bytes(signature, signature_len).unwrap_or_default();
        context::<Context>(rsa)?.verify(signature, bytes(data, len).unwrap_or_default())
    })
}

unsafe extern "C" fn begin_message<const SIGNS: bool>(
    rsa: *mut c_void,
    digest: *const c_char,
    key: *mut c_void,
    params: *const OSSL_PARAM,
) -> c_int {
    let operation = if SIGNS {
        Operation::Sign
    } else {
        Operation::Verify
    };
    // SAFETY: Our context, a string or null, our key or null, and a parameter array.
    status(|| unsafe {
        let digest = (!digest.is_null()).then(|| CStr::from_ptr(digest));
        context::<Context>(rsa)?.begin_message(operation, digest, shared(key), Params::new(params))
    })
}

unsafe extern "C" fn update_message(rsa: *mut c_void, data: *const u8, len: usize) -> c_int {
    // SAFETY: Our context and a buffer.
    status(|| unsafe {
        context::<Context>(rsa)?.update_message(bytes(data, len).unwrap_or_default())
    })
}

unsafe extern "C" fn sign_message(
    rsa: *mut c_void,
    output: *mut u8,
    written: *mut usize,
    capacity: usize,
) -> c_int {
    // SAFETY: Our context, a buffer and a place for the length.
    unsafe {
        respond(
            rsa,
            Context::sign_message,
            Buffers::new(ptr::null(), 0, output, capacity),
            written,
        )
    }
}

unsafe extern "C" fn verify_message(rsa: *mut c_void, signature: *const u8, len: usize) -> c_int {
    // SAFETY: Our context and a buffer.
    status(|| unsafe {
        context::<Context>(rsa)?.verify_message(bytes(signature, len).unwrap_or_default())
    })
}

unsafe extern "C" fn get(rsa: *mut c_void, params: *mut OSSL_PARAM) -> c_int {
    // SAFETY: Our context and a parameter array.
    status(|| unsafe { context::<Context>(rsa)?.builtin.get(params) })
}

unsafe extern "C" fn set(rsa: *mut c_void, params: *const OSSL_PARAM) -> c_int {
    // SAFETY: Our context and a parameter array.
    status(|| unsafe { context::<Context>(rsa)?.builtin.set(Params::new(params)) })
}

unsafe extern "C" fn describe<const SIGNS: bool, const SETTABLE: bool>(
    rsa: *mut c_void,
    owner: *mut c_void,
) -> *const OSSL_PARAM {
    // SAFETY: Our context or null, and the provider's context.
    guard(|| unsafe {
        let builtin = rsa.cast::<Context>().as_ref().map(|rsa| &rsa.builtin);
        Family { signs: SIGNS }.describe(SETTABLE, builtin, &provider(owner)?.library)
    })
}

/// Defines an entry point for the parameters of the message's digest, whoever hashes that.
macro_rules! of_digest {
    ($name:ident($params:ty), $ours:ident, $id:ident, $type:ident) => {
        unsafe extern "C" fn $name(rsa: *mut c_void, params: $params) -> c_int {
            // SAFETY: Our context and a parameter array.
            status(|| unsafe {
                let Context {
                    builtin, message, ..
                } = context(rsa)?;
                check(match message {
                    Some(message) => sys::$ours(message.as_ptr(), params),
                    None => call!(builtin.functions, sys::$id, $type(builtin.raw, params))?,
                })
            })
        }
    };
}

of_digest!(
    get_of_digest(*mut OSSL_PARAM),
    EVP_MD_CTX_get_params,
    OSSL_FUNC_SIGNATURE_GET_CTX_MD_PARAMS,
    OSSL_FUNC_signature_get_ctx_md_params_fn
);
of_digest!(
    set_of_digest(*const OSSL_PARAM),
    EVP_MD_CTX_set_params,
    OSSL_FUNC_SIGNATURE_SET_CTX_MD_PARAMS,
    OSSL_FUNC_signature_set_ctx_md_params_fn
);

unsafe extern "C" fn describe_digest<const SETTABLE: bool>(rsa: *mut c_void) -> *const OSSL_PARAM {
    let id = match SETTABLE {
        true => sys::OSSL_FUNC_SIGNATURE_SETTABLE_CTX_MD_PARAMS,
        false => sys::OSSL_FUNC_SIGNATURE_GETTABLE_CTX_MD_PARAMS,
    };
    // SAFETY: Our context.
    guard(|| unsafe {
        let builtin = &context::<Context>(rsa)?.builtin;
        call!(
            builtin.functions,
            id,
            OSSL_FUNC_signature_gettable_ctx_md_params_fn(builtin.raw)
        )
    })
}
