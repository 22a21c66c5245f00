//! The algorithms on offer. Each wraps one of the default provider's, and has its names.

use std::ffi::{CStr, c_int};
use std::ptr;

use once_cell::race::OnceBox;

use super::builtin::{Algorithm, Library};
use super::sys::{self, OSSL_ALGORITHM, OSSL_DISPATCH};
use super::{END_OF_FUNCTIONS, cipher, key, operation, relay};
use crate::error::Result;

const END_OF_ALGORITHMS: OSSL_ALGORITHM = OSSL_ALGORITHM {
    algorithm_names: ptr::null(),
    property_definition: ptr::null(),
    implementation: ptr::null(),
    algorithm_description: ptr::null(),
};

const PROPERTIES: &CStr = c"provider=vc4";

const OPERATIONS: [c_int; 5] = [
    sys::OSSL_OP_CIPHER,
    sys::OSSL_OP_KEYMGMT,
    sys::OSSL_OP_SIGNATURE,
    sys::OSSL_OP_ASYM_CIPHER,
    relay::OSSL_OP_SKEYMGMT,
];

/// The same for every instance of the provider.
static OFFERS: [OnceBox<Offer>; OPERATIONS.len()] = [const { OnceBox::new() }; OPERATIONS.len()];

struct Offer {
    algorithms: Vec<OSSL_ALGORITHM>,
    /// What those point to.
    _functions: Vec<Vec<OSSL_DISPATCH>>,
}

// SAFETY: Its pointers lead to its own tables and to static strings, and none of those changes.
unsafe impl Send for Offer {}
// SAFETY: As above.
unsafe impl Sync for Offer {}

/// A terminated array that lives for ever, or null.
pub(super) fn algorithms(library: &Library, operation: c_int) -> Result<*const OSSL_ALGORITHM> {
    let Some(index) = OPERATIONS.iter().position(|&known| known == operation) else {
        return Ok(ptr::null());
    };
    library.default_provider()?;
    let offer = OFFERS[index].get_or_try_init(|| offer(library, operation).map(Box::new))?;
    Ok(offer.algorithms.as_ptr())
}

fn offer(library: &Library, operation: c_int) -> Result<Offer> {
    let has_secret_keys = library.algorithms(relay::OSSL_OP_SKEYMGMT)?.len() > 0;
    let (mut algorithms, mut tables) = (Vec::new(), Vec::new());
    for builtin in library.algorithms(operation)? {
        let mut functions = match own_functions(operation, builtin) {
            Some(functions) => functions,
            None if has_secret_keys && is_relayed(operation) => {
                relay::functions(operation, builtin)?
            }
            None => continue,
        };
        functions.push(END_OF_FUNCTIONS);
        algorithms.push(OSSL_ALGORITHM {
            property_definition: PROPERTIES.as_ptr(),
            implementation: functions.as_ptr(),
            ..builtin.entry()
        });
        tables.push(functions);
    }
    algorithms.push(END_OF_ALGORITHMS);
    Ok(Offer {
        algorithms,
        _functions: tables,
    })
}

fn is_relayed(operation: c_int) -> bool {
    matches!(operation, sys::OSSL_OP_CIPHER | relay::OSSL_OP_SKEYMGMT)
}

fn own_functions(operation: c_int, builtin: Algorithm) -> Option<Vec<OSSL_DISPATCH>> {
    let ours = match (operation, builtin.name()) {
        (sys::OSSL_OP_CIPHER, _) => return cipher::functions(builtin),
        (sys::OSSL_OP_KEYMGMT, "RSA") => key::functions::<false>(),
        // From 3.4 on, a program can fetch our signature and then give it such a key.
        // SAFETY: It takes no arguments.
        (sys::OSSL_OP_KEYMGMT, "RSA-PSS") if unsafe { sys::OPENSSL_version_minor() } >= 4 => {
            key::functions::<true>()
        }
        (sys::OSSL_OP_SIGNATURE, "RSA") => operation::SIGNATURE_FUNCTIONS,
        (sys::OSSL_OP_ASYM_CIPHER, "RSA") => operation::CIPHER_FUNCTIONS,
        _ => return None,
    };
    // OpenSSL tells what an algorithm can do by the functions that it has.
    let is_wrapped = |entry: &&OSSL_DISPATCH| builtin.functions().find(entry.function_id).is_some();
    Some(ours.iter().filter(is_wrapped).copied().collect())
}
