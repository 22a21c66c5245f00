//! The entry points of provider-cipher(7), for any [`Mode`].
//!
//! On a machine without a GPU, each only hands its call on, in a few instructions.

use std::ffi::{c_int, c_void};
use std::ptr;

use vc4_crypto::cipher::consts::{U16, U24, U32};

use super::buffers::Buffers;
use super::builtin::{Algorithm, Call, Direction};
use super::entry::provider;
use super::params::{Params, Request};
use super::sys::{self, OSSL_DISPATCH, OSSL_PARAM};
use super::{boxed, bytes, free, status};
use crate::cipher::{Cbc, Context, Ctr, Ecb, Gcm, Mode, Xts};

/// These describe the algorithm and read no context, so the default provider's serve as they are.
const DESCRIBING: [c_int; 4] = [
    sys::OSSL_FUNC_CIPHER_GET_PARAMS,
    sys::OSSL_FUNC_CIPHER_GETTABLE_PARAMS,
    sys::OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS,
    sys::OSSL_FUNC_CIPHER_SETTABLE_CTX_PARAMS,
];

const CIPHERS: [(&str, &[OSSL_DISPATCH]); 14] = [
    cipher::<Ecb<U16>>(),
    cipher::<Ecb<U24>>(),
    cipher::<Ecb<U32>>(),
    cipher::<Cbc<U16>>(),
    cipher::<Cbc<U24>>(),
    cipher::<Cbc<U32>>(),
    cipher::<Ctr<U16>>(),
    cipher::<Ctr<U24>>(),
    cipher::<Ctr<U32>>(),
    cipher::<Gcm<U16>>(),
    cipher::<Gcm<U24>>(),
    cipher::<Gcm<U32>>(),
    cipher::<Xts<U16>>(),
    cipher::<Xts<U32>>(),
];

pub(super) fn is_wrapped(name: &str) -> bool {
    CIPHERS.iter().any(|&(known, _)| known == name)
}

/// Our table for one of the default provider's ciphers, if we wrap it.
pub(super) fn functions(builtin: Algorithm) -> Option<Vec<OSSL_DISPATCH>> {
    let (_, ours) = CIPHERS.iter().find(|(name, _)| *name == builtin.name())?;
    let theirs = builtin.functions().entries();
    let theirs = theirs.filter(|entry| DESCRIBING.contains(&entry.function_id));
    Some(ours.iter().copied().chain(theirs).collect())
}

#[rustfmt::skip]
const fn cipher<M: Mode>() -> (&'static str, &'static [OSSL_DISPATCH]) {
    (M::NAME, const { &[
        entry!(OSSL_FUNC_CIPHER_NEWCTX, OSSL_FUNC_cipher_newctx_fn, new::<M>),
        entry!(OSSL_FUNC_CIPHER_FREECTX, OSSL_FUNC_cipher_freectx_fn, free::<Context<M>>),
        entry!(OSSL_FUNC_CIPHER_DUPCTX, OSSL_FUNC_cipher_dupctx_fn, duplicate::<M>),
        entry!(OSSL_FUNC_CIPHER_ENCRYPT_INIT, OSSL_FUNC_cipher_encrypt_init_fn, init::<M, true>),
        entry!(OSSL_FUNC_CIPHER_DECRYPT_INIT, OSSL_FUNC_cipher_decrypt_init_fn, init::<M, false>),
        entry!(OSSL_FUNC_CIPHER_UPDATE, OSSL_FUNC_cipher_update_fn, process::<M, false>),
        entry!(OSSL_FUNC_CIPHER_CIPHER, OSSL_FUNC_cipher_cipher_fn, process::<M, true>),
        entry!(OSSL_FUNC_CIPHER_FINAL, OSSL_FUNC_cipher_final_fn, finish::<M>),
        entry!(OSSL_FUNC_CIPHER_GET_CTX_PARAMS, OSSL_FUNC_cipher_get_ctx_params_fn, get::<M>),
        entry!(OSSL_FUNC_CIPHER_SET_CTX_PARAMS, OSSL_FUNC_cipher_set_ctx_params_fn, set::<M>),
    ] })
}

unsafe extern "C" fn new<M: Mode>(owner: *mut c_void) -> *mut c_void {
    // SAFETY: The provider's context.
    boxed(|| Context::<M>::new(unsafe { provider(owner) }?))
}

unsafe extern "C" fn duplicate<M: Mode>(cipher: *mut c_void) -> *mut c_void {
    // SAFETY: Our context. It is only read, as threads may copy one context at the same time.
    boxed(|| unsafe { &*cipher.cast::<Context<M>>() }.try_clone())
}

/// Defines an entry point that jumps to the default provider's `$builtin` if the context is plain,
/// and otherwise evaluates `$body`. That is a function apart, so that the jump needs no frame.
macro_rules! entry_point {
    (
        $name:ident<$($flag:ident)?>($context:ident $(, $argument:ident: $kind:ty)*),
        |$functions:ident| $builtin:expr,
        $body:expr
    ) => {
        unsafe extern "C" fn $name<M: Mode $(, const $flag: bool)?>(
            cipher: *mut c_void,
            $($argument: $kind),*
        ) -> c_int {
            #[inline(never)]
            unsafe extern "C" fn ours<M: Mode $(, const $flag: bool)?>(
                $context: &mut Context<M>,
                $($argument: $kind),*
            ) -> c_int {
                // SAFETY: The arguments are as provider-cipher(7) describes them.
                status(|| unsafe { $body })
            }
            // SAFETY: Our context. The other arguments suit the function of the same number.
            unsafe {
                let $context = &mut *cipher.cast::<Context<M>>();
                if !$context.is_plain {
                    return ours::<M $(, $flag)?>($context, $($argument),*);
                }
                let $functions = &$context.core.builtin.functions;
                let function = $builtin;
                function($context.core.builtin.raw, $($argument),*)
            }
        }
    };
}

entry_point!(
    init<ENCRYPTS>(
        context,
        key: *const u8,
        key_len: usize,
        iv: *const u8,
        iv_len: usize,
        params: *const OSSL_PARAM
    ),
    |functions| if ENCRYPTS { functions.encrypt_init } else { functions.decrypt_init },
    {
        let direction = if ENCRYPTS { Direction::Encrypt } else { Direction::Decrypt };
        context.init(direction, bytes(key, key_len), bytes(iv, iv_len))?;
        if params.is_null() { Ok(()) } else { context.set(Params::new(params)) }
    }
);

entry_point!(
    process<RAW>(
        context,
        output: *mut u8,
        written: *mut usize,
        capacity: usize,
        input: *const u8,
        len: usize
    ),
    |functions| {
        if !output.is_null() {
            context.core.uncounted += len as u64;
        }
        if RAW { functions.raw } else { functions.update }
    },
    {
        let call = if RAW { Call::Raw } else { Call::Update };
        written.write(context.process(call, Buffers::new(input, len, output, capacity))?);
        Ok(())
    }
);

entry_point!(
    finish<>(context, output: *mut u8, written: *mut usize, capacity: usize),
    |functions| functions.finish,
    {
        let buffers = Buffers::new(ptr::null(), 0, output, capacity);
        written.write(context.process(Call::Finish, buffers)?);
        Ok(())
    }
);

entry_point!(
    get<>(context, params: *mut OSSL_PARAM),
    |functions| functions.get,
    context.get(&mut Request::new(params))
);

entry_point!(
    set<>(context, params: *const OSSL_PARAM),
    |functions| functions.set,
    context.set(Params::new(params))
);
