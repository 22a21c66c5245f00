//! The entry points of provider-cipher(7), for any [`Cipher`].

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use vc4_crypto::cipher::consts::{U16, U24, U32};

use super::buffers::Buffers;
use super::entry::provider;
use super::params::{Params, Request};
use super::sys::{OSSL_ALGORITHM, OSSL_PARAM};
use super::{
    END_OF_ALGORITHMS, END_OF_FUNCTIONS, algorithm, boxed, bytes, context, free, respond, status,
};
use crate::cipher::{Cbc, Cipher, Ctr, Direction, Ecb, Gcm, Shape, Xts};

/// The names and OIDs are those of OSSL_PROVIDER-default(7).
pub(super) const ALGORITHMS: &[OSSL_ALGORITHM] = &[
    cipher::<Ecb<U16>>(c"AES-128-ECB:2.16.840.1.101.3.4.1.1"),
    cipher::<Ecb<U24>>(c"AES-192-ECB:2.16.840.1.101.3.4.1.21"),
    cipher::<Ecb<U32>>(c"AES-256-ECB:2.16.840.1.101.3.4.1.41"),
    cipher::<Cbc<U16>>(c"AES-128-CBC:AES128:2.16.840.1.101.3.4.1.2"),
    cipher::<Cbc<U24>>(c"AES-192-CBC:AES192:2.16.840.1.101.3.4.1.22"),
    cipher::<Cbc<U32>>(c"AES-256-CBC:AES256:2.16.840.1.101.3.4.1.42"),
    cipher::<Ctr<U16>>(c"AES-128-CTR"),
    cipher::<Ctr<U24>>(c"AES-192-CTR"),
    cipher::<Ctr<U32>>(c"AES-256-CTR"),
    cipher::<Gcm<U16>>(c"AES-128-GCM:id-aes128-GCM:2.16.840.1.101.3.4.1.6"),
    cipher::<Gcm<U24>>(c"AES-192-GCM:id-aes192-GCM:2.16.840.1.101.3.4.1.26"),
    cipher::<Gcm<U32>>(c"AES-256-GCM:id-aes256-GCM:2.16.840.1.101.3.4.1.46"),
    cipher::<Xts<U16>>(c"AES-128-XTS:1.3.111.2.1619.0.1.1"),
    cipher::<Xts<U32>>(c"AES-256-XTS:1.3.111.2.1619.0.1.2"),
    END_OF_ALGORITHMS,
];

#[rustfmt::skip]
const fn cipher<C: Cipher>(names: &'static CStr) -> OSSL_ALGORITHM {
    algorithm(names, const { &[
        entry!(OSSL_FUNC_CIPHER_NEWCTX, OSSL_FUNC_cipher_newctx_fn, new::<C>),
        entry!(OSSL_FUNC_CIPHER_FREECTX, OSSL_FUNC_cipher_freectx_fn, free::<C>),
        entry!(OSSL_FUNC_CIPHER_DUPCTX, OSSL_FUNC_cipher_dupctx_fn, duplicate::<C>),
        entry!(OSSL_FUNC_CIPHER_ENCRYPT_INIT, OSSL_FUNC_cipher_encrypt_init_fn, init::<C, true>),
        entry!(OSSL_FUNC_CIPHER_DECRYPT_INIT, OSSL_FUNC_cipher_decrypt_init_fn, init::<C, false>),
        entry!(OSSL_FUNC_CIPHER_UPDATE, OSSL_FUNC_cipher_update_fn, process::<C, false>),
        entry!(OSSL_FUNC_CIPHER_CIPHER, OSSL_FUNC_cipher_cipher_fn, process::<C, true>),
        entry!(OSSL_FUNC_CIPHER_FINAL, OSSL_FUNC_cipher_final_fn, finish::<C>),
        entry!(OSSL_FUNC_CIPHER_GET_PARAMS, OSSL_FUNC_cipher_get_params_fn, get_shape::<C>),
        entry!(OSSL_FUNC_CIPHER_GET_CTX_PARAMS, OSSL_FUNC_cipher_get_ctx_params_fn, get::<C>),
        entry!(OSSL_FUNC_CIPHER_SET_CTX_PARAMS, OSSL_FUNC_cipher_set_ctx_params_fn, set::<C>),
        entry!(OSSL_FUNC_CIPHER_GETTABLE_PARAMS, OSSL_FUNC_cipher_gettable_params_fn, gettable_shape),
        entry!(OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS, OSSL_FUNC_cipher_gettable_ctx_params_fn, gettable::<C>),
        entry!(OSSL_FUNC_CIPHER_SETTABLE_CTX_PARAMS, OSSL_FUNC_cipher_settable_ctx_params_fn, settable::<C>),
        END_OF_FUNCTIONS,
    ] })
}

unsafe extern "C" fn new<C: Cipher>(owner: *mut c_void) -> *mut c_void {
    // SAFETY: The provider's context.
    boxed(|| unsafe { provider(owner) }.map(C::new))
}

unsafe extern "C" fn duplicate<C: Cipher>(cipher: *mut c_void) -> *mut c_void {
    // SAFETY: Our context. It is only read, as threads may copy one context at the same time.
    boxed(|| Ok(unsafe { &*cipher.cast::<C>() }.clone()))
}

unsafe extern "C" fn init<C: Cipher, const ENCRYPTS: bool>(
    cipher: *mut c_void,
    key: *const u8,
    key_len: usize,
    iv: *const u8,
    iv_len: usize,
    params: *const OSSL_PARAM,
) -> c_int {
    let direction = if ENCRYPTS {
        Direction::Encrypt
    } else {
        Direction::Decrypt
    };
    // SAFETY: Our context, two buffers and a parameter array. The IV is copied first, since it may
    // be the one in the context.
    status(|| unsafe {
        let iv = bytes(iv, iv_len).map(<[u8]>::to_vec);
        let cipher = context::<C>(cipher)?;
        cipher.init(direction, bytes(key, key_len), iv.as_deref())?;
        cipher.set(Params::new(params))
    })
}

unsafe extern "C" fn process<C: Cipher, const RAW: bool>(
    cipher: *mut c_void,
    output: *mut u8,
    written: *mut usize,
    capacity: usize,
    input: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: Our context, two buffers and a place for the length.
    unsafe {
        let buffers = Buffers::new(input, len, output, capacity);
        respond(
            cipher,
            if RAW { C::raw } else { C::update },
            buffers,
            written,
        )
    }
}

unsafe extern "C" fn finish<C: Cipher>(
    cipher: *mut c_void,
    output: *mut u8,
    written: *mut usize,
    capacity: usize,
) -> c_int {
    // SAFETY: Our context, a buffer and a place for the length.
    unsafe {
        let buffers = Buffers::new(ptr::null(), 0, output, capacity);
        respond(cipher, C::finish, buffers, written)
    }
}

unsafe extern "C" fn get_shape<C: Cipher>(params: *mut OSSL_PARAM) -> c_int {
    // SAFETY: A parameter array.
    status(|| C::SHAPE.get(&mut unsafe { Request::new(params) }))
}

unsafe extern "C" fn get<C: Cipher>(cipher: *mut c_void, params: *mut OSSL_PARAM) -> c_int {
    // SAFETY: Our context and a parameter array.
    status(|| unsafe { context::<C>(cipher)?.get(&mut Request::new(params)) })
}

unsafe extern "C" fn set<C: Cipher>(cipher: *mut c_void, params: *const OSSL_PARAM) -> c_int {
    // SAFETY: Our context and a parameter array.
    status(|| unsafe { context::<C>(cipher)?.set(Params::new(params)) })
}

extern "C" fn gettable_shape(_: *mut c_void) -> *const OSSL_PARAM {
    Shape::GETTABLE.as_ptr()
}

extern "C" fn gettable<C: Cipher>(_: *mut c_void, _: *mut c_void) -> *const OSSL_PARAM {
    C::GETTABLE.as_ptr()
}

extern "C" fn settable<C: Cipher>(_: *mut c_void, _: *mut c_void) -> *const OSSL_PARAM {
    C::SETTABLE.as_ptr()
}
