//! The C boundary, and all of the crate's unsafe code.
//!
//! OpenSSL calls the functions in `entry`, `cipher`, `key` and `operation` as provider-base(7) and
//! its sibling pages describe. Their safety comments rest on that contract:
//!
//! - A context or key is one that we returned and that has not been freed.
//! - A context is used by one thread at a time. A key is shared, but not while it is being changed.
//! - A pointer with a length is null or valid for that length, a string is terminated, and so is a
//!   parameter array.

/// An entry of a dispatch table, whose function must have the type that OpenSSL's headers give.
macro_rules! entry {
    ($id:ident, $type:ident, $function:expr) => {{
        let function: $crate::ffi::sys::$type = Some($function);
        $crate::ffi::sys::OSSL_DISPATCH {
            function_id: $crate::ffi::sys::$id,
            // SAFETY: OpenSSL casts it back to the type that belongs to the number.
            function: unsafe {
                std::mem::transmute::<$crate::ffi::sys::$type, Option<unsafe extern "C" fn()>>(
                    function,
                )
            },
        }
    }};
}

mod allocator;
pub(crate) mod buffers;
pub(crate) mod builtin;
mod cipher;
mod entry;
pub(crate) mod evp;
pub(crate) mod fork;
pub(crate) mod job;
mod key;
mod offer;
mod operation;
pub(crate) mod params;
mod random;
mod relay;
#[allow(
    dead_code,
    non_camel_case_types,
    unreachable_pub,
    clippy::upper_case_acronyms
)]
pub(crate) mod sys;

use std::any::Any;
use std::ffi::{CString, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use self::buffers::Buffers;
use crate::error::{Error, Result};

// By its versioned name, so that building needs no development package.
#[link(name = "libcrypto.so.3", modifiers = "+verbatim")]
unsafe extern "C" {}

const END_OF_FUNCTIONS: sys::OSSL_DISPATCH = sys::OSSL_DISPATCH {
    function_id: 0,
    function: None,
};

/// Runs the body of an entry point. An error or a panic is queued, and gives zero or null.
fn guard<T: Default>(body: impl FnOnce() -> Result<T>) -> T {
    caught(body).unwrap_or_else(|error| {
        raise(error);
        T::default()
    })
}

/// [`guard`] for the entry points that return 1 for success.
#[inline]
fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    caught(body).map_or_else(raise, |()| 1)
}

#[inline]
fn caught<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    // A context that has failed is only freed or initialised again, so its state does not matter.
    panic::catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|panic| Err(Error::Internal(describe(&*panic))))
}

/// Drops what `work` adds to the error queue.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: It takes no arguments.
    unsafe { sys::ERR_set_mark() };
    let value = work();
    // SAFETY: As above.
    unsafe { sys::ERR_pop_to_mark() };
    value
}

/// [`guard`] for the entry points that return a new context.
fn boxed<T>(body: impl FnOnce() -> Result<T>) -> *mut c_void {
    guard(|| Ok(Box::into_raw(Box::new(body()?)).cast()))
}

/// [`guard`] for the entry points that fill a buffer and tell its length.
///
/// # Safety
/// `raw` suits [`context`], and `written` can be written.
unsafe fn respond<T>(
    raw: *mut c_void,
    step: fn(&mut T, Buffers<'_>) -> Result<usize>,
    buffers: Buffers<'_>,
    written: *mut usize,
) -> c_int {
    // SAFETY: As the caller promises.
    status(|| unsafe {
        written.write(step(context(raw)?, buffers)?);
        Ok(())
    })
}

/// Frees what [`boxed`] returned.
unsafe extern "C" fn free<T>(context: *mut c_void) {
    status(|| {
        // SAFETY: OpenSSL gives the context up.
        drop(NonNull::new(context).map(|raw| unsafe { Box::<T>::from_raw(raw.cast().as_ptr()) }));
        Ok(())
    });
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    let message = owned.or_else(|| panic.downcast_ref().copied());
    format!("panic: {}", message.unwrap_or("no message"))
}

/// Queues the error, and returns the status for it.
#[cold]
fn raise(error: Error) -> c_int {
    let Some(reason) = error.reason() else {
        return if let Error::Status(status) = error {
            status
        } else {
            0
        };
    };
    let cause = CString::new(error.to_string().replace('\0', " ")).unwrap_or_default();
    // SAFETY: The strings are terminated and get copied, and the format has one argument.
    unsafe {
        sys::ERR_new();
        sys::ERR_set_debug(c"vc4".as_ptr(), 0, c"vc4".as_ptr());
        sys::ERR_set_error(sys::ERR_LIB_PROV, reason, c"%s".as_ptr(), cause.as_ptr());
    }
    0
}

/// Takes the status of a call into OpenSSL.
#[inline]
fn check(status: c_int) -> Result<()> {
    if status > 0 {
        Ok(())
    } else {
        Err(Error::Status(status))
    }
}

/// Takes the new object from a call into OpenSSL.
fn created<T>(object: *mut T) -> Result<NonNull<T>> {
    NonNull::new(object).ok_or(Error::Status(0))
}

/// # Safety
/// `context` is null, or came from [`boxed`] with this type and is not in use.
unsafe fn context<'a, T>(context: *mut c_void) -> Result<&'a mut T> {
    // SAFETY: As the caller promises.
    unsafe { context.cast::<T>().as_mut() }.ok_or(Error::Usage("the context is null"))
}

/// Another handle on a provider or key.
///
/// # Safety
/// `object` is null, or came from `Arc::<T>::into_raw` and has not been released.
unsafe fn shared<T>(object: *const c_void) -> Option<Arc<T>> {
    // SAFETY: The new handle owns the count that is added for it.
    (!object.is_null()).then(|| unsafe {
        Arc::increment_strong_count(object.cast::<T>());
        Arc::from_raw(object.cast())
    })
}

/// # Safety
/// `data` is null, or `len` bytes that stay unchanged.
unsafe fn bytes<'a>(data: *const u8, len: usize) -> Option<&'a [u8]> {
    // SAFETY: As the caller promises.
    (!data.is_null()).then(|| unsafe { slice::from_raw_parts(data, len) })
}

#[cfg(test)]
mod tests {
    use openssl::error::ErrorStack;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        assert_eq!(status(|| panic!("literal")), 0);
        let number = 7;
        assert!(boxed::<u8>(|| panic!("formatted {number}")).is_null());

        let queue = ErrorStack::get();
        let causes: Vec<_> = queue.errors().iter().map(|error| error.data()).collect();
        assert_eq!(causes, [Some("panic: literal"), Some("panic: formatted 7")]);
    }
}
