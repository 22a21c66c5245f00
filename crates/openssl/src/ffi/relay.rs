//! The default provider's other ciphers, and its secret keys, offered as ours.
//!
//! From 3.5 on, `EVP_CipherInit_SKEY` wants the key and the cipher from one provider. So if our
//! AES is to take keys that are fetched by name, we must have every cipher that does.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

use super::builtin::Algorithm;
use super::entry::provider;
use super::guard;
use super::sys::{self, OSSL_DISPATCH, OSSL_PARAM};
use crate::error::{Error, Result};

// These came with 3.5, and so are not in the bindings.
pub(super) const OSSL_OP_SKEYMGMT: c_int = 15;
const OSSL_FUNC_SKEYMGMT_IMPORT: c_int = 2;
const OSSL_FUNC_SKEYMGMT_GENERATE: c_int = 4;

type Function = unsafe extern "C" fn();
type New = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
type Import = unsafe extern "C" fn(*mut c_void, c_int, *const OSSL_PARAM) -> *mut c_void;
type Generate = unsafe extern "C" fn(*mut c_void, *const OSSL_PARAM) -> *mut c_void;

const ROWS: usize = 16;
const ROW: usize = 16;

/// The functions that make an object are the only ones that read the provider's context. C has no
/// closures, so each of them gets a place here, and a stand-in of its own that swaps the context.
static ORIGINALS: [[OnceLock<Function>; ROW]; ROWS] =
    [const { [const { OnceLock::new() }; ROW] }; ROWS];

/// The stand-ins for one place.
#[derive(Clone, Copy)]
struct StandIns(New, Import, Generate);

/// `$item` for each `$index` below 16.
macro_rules! sixteen {
    ($index:ident => $item:expr) => {
        sixteen!($index => $item; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident => $item:expr; $($value:literal)*) => {
        [$({ const $index: usize = $value; $item }),*]
    };
}

const fn row<const R: usize>() -> [StandIns; ROW] {
    sixteen!(C => StandIns(new::<R, C>, import::<R, C>, generate::<R, C>))
}

static STAND_INS: [[StandIns; ROW]; ROWS] = sixteen!(R => row::<R>());

/// The table that offers one of the default provider's ciphers or secret-key managers.
pub(super) fn functions(operation: c_int, algorithm: Algorithm) -> Result<Vec<OSSL_DISPATCH>> {
    let relay = |mut entry: OSSL_DISPATCH| {
        let stand_ins = || entry.function.and_then(place).ok_or(FULL);
        // SAFETY: OpenSSL casts each back to the type that belongs to its number.
        entry.function = unsafe {
            match (operation, entry.function_id) {
                (sys::OSSL_OP_CIPHER, sys::OSSL_FUNC_CIPHER_NEWCTX) => {
                    Some(transmute::<New, Function>(stand_ins()?.0))
                }
                (OSSL_OP_SKEYMGMT, OSSL_FUNC_SKEYMGMT_IMPORT) => {
                    Some(transmute::<Import, Function>(stand_ins()?.1))
                }
                (OSSL_OP_SKEYMGMT, OSSL_FUNC_SKEYMGMT_GENERATE) => {
                    Some(transmute::<Generate, Function>(stand_ins()?.2))
                }
                _ => entry.function,
            }
        };
        Ok(entry)
    };
    algorithm.functions().entries().map(relay).collect()
}

const FULL: Error = Error::Usage("the default provider has too many ciphers");

fn place(original: Function) -> Option<StandIns> {
    let mut places = ORIGINALS
        .as_flattened()
        .iter()
        .zip(STAND_INS.as_flattened());
    let is_its =
        |place: &OnceLock<_>| std::ptr::fn_addr_eq(*place.get_or_init(|| original), original);
    places.find_map(|(place, &stand_ins)| is_its(place).then_some(stand_ins))
}

/// The function at a place, and the context to give it.
///
/// # Safety
/// `owner` is our provider's context.
#[inline(never)]
unsafe fn original(
    owner: *mut c_void,
    row: usize,
    column: usize,
) -> Option<(Function, *mut c_void)> {
    guard(|| {
        // SAFETY: As the caller promises.
        let default = unsafe { provider(owner) }?.library.default_provider()?;
        Ok(ORIGINALS[row][column]
            .get()
            .map(|&function| (function, default)))
    })
}

/// Defines a stand-in for functions of the type `$type`.
macro_rules! stand_in {
    ($name:ident, $type:ty, $($argument:ident: $kind:ty),*) => {
        unsafe extern "C" fn $name<const R: usize, const C: usize>(
            owner: *mut c_void,
            $($argument: $kind),*
        ) -> *mut c_void {
            // SAFETY: `functions` chose this stand-in for an original of the same type.
            unsafe {
                original(owner, R, C).map_or(std::ptr::null_mut(), |(function, default)| {
                    transmute::<Function, $type>(function)(default, $($argument),*)
                })
            }
        }
    };
}

stand_in!(new, New,);
stand_in!(import, Import, selection: c_int, params: *const OSSL_PARAM);
stand_in!(generate, Generate, params: *const OSSL_PARAM);
