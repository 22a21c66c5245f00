//! Tests that call the EVP interface. Each runs in a process of its own.

mod auto;
mod block;
mod context;
mod differences;
mod fetched;
mod gcm;
mod jobs;
mod processes;
mod rsa;
mod second_library;
mod stream;
mod wiping;

use std::env;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use openssl::error::ErrorStack;
use openssl_sys::{OSSL_LIB_CTX, OSSL_PARAM, OSSL_PROVIDER};

use crate::setup::{Folder, Stats, assert_success};

const CHILD: &str = "VC4_OPENSSL_TEST_CHILD";
/// For `env`. Contexts then keep their counts to themselves until they are freed.
const WITHOUT_STATS: &str = "VC4_CRYPTO_STATS=";

unsafe extern "C" {
    fn EVP_set_default_properties(library: *mut OSSL_LIB_CTX, query: *const c_char) -> c_int;
    fn OPENSSL_cleanup();
    fn OSSL_PROVIDER_get_params(provider: *const OSSL_PROVIDER, params: *mut OSSL_PARAM) -> c_int;
    fn OSSL_PARAM_construct_uint64(name: *const c_char, value: *mut u64) -> OSSL_PARAM;
}

/// Runs the calling test again, alone in a process that has the provider, and there calls `body`.
fn isolated(device: &str, body: impl FnOnce()) {
    isolated_under(&[], device, body);
}

/// [`isolated`], with the process started by the command `wrapper`.
fn isolated_under(wrapper: &[&str], device: &str, body: impl FnOnce()) {
    if env::var_os(CHILD).is_some() {
        openssl::init();
        body();
        // SAFETY: Nothing uses OpenSSL after this.
        return unsafe { OPENSSL_cleanup() };
    }
    let thread = std::thread::current();
    let test = thread.name().expect("the harness names a test's thread");
    let program = env::current_exe().unwrap();
    let line = [wrapper, &[program.to_str().unwrap(), "--exact", test]].concat();

    let folder = Folder::new();
    let mut command = folder.command(line[0], Some(device));
    let output = command.args(&line[1..]).env(CHILD, "1").output();
    let output = output.unwrap_or_else(|error| panic!("running {}: {error}", line[0]));
    assert_success(&output);
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    // There is no such line unless the body left no object of the provider's alive.
    if !wrapper.contains(&WITHOUT_STATS) {
        Stats::printed(&output);
    }
}

/// The provider's totals so far.
fn stats() -> Stats {
    Stats {
        launches: counter(c"launches"),
        gpu_bytes: counter(c"gpu_bytes"),
        cpu_bytes: counter(c"cpu_bytes"),
    }
}

fn counter(name: &CStr) -> u64 {
    let mut value = 0;
    // SAFETY: The array is terminated, and points to a number that outlives it.
    unsafe {
        let mut request = [
            OSSL_PARAM_construct_uint64(name.as_ptr(), &mut value),
            openssl_sys::OSSL_PARAM_construct_end(),
        ];
        let provider = openssl_sys::OSSL_PROVIDER_load(ptr::null_mut(), c"vc4".as_ptr());
        assert_eq!(OSSL_PROVIDER_get_params(provider, request.as_mut_ptr()), 1);
        openssl_sys::OSSL_PROVIDER_unload(provider);
    }
    value
}

/// The result of `work`, and what it added to the totals.
fn measure<T>(work: impl FnOnce() -> T) -> (T, Stats) {
    let before = stats();
    let result = work();
    let after = stats();
    let added = Stats {
        launches: after.launches - before.launches,
        gpu_bytes: after.gpu_bytes - before.gpu_bytes,
        cpu_bytes: after.cpu_bytes - before.cpu_bytes,
    };
    (result, added)
}

/// Runs `work` with the default provider alone.
fn stock<T>(work: impl FnOnce() -> T) -> T {
    let prefer = |query: &CStr| {
        // SAFETY: No other thread is using OpenSSL.
        let status = unsafe { EVP_set_default_properties(ptr::null_mut(), query.as_ptr()) };
        assert_eq!(status, 1);
    };
    prefer(c"provider=default");
    let (result, added) = measure(work);
    prefer(c"?provider=vc4");
    assert_eq!(added, Stats::default());
    result
}

/// Checks that `work` gives the same with the provider as without. Returns that, and the cost.
#[track_caller]
fn same<T: PartialEq + std::fmt::Debug>(work: impl Fn() -> T) -> (T, Stats) {
    let (result, added) = measure(&work);
    assert_eq!(result, stock(&work));
    (result, added)
}

/// [`same`], for work that the GPU must do.
#[track_caller]
fn same_on_gpu<T: PartialEq + std::fmt::Debug>(work: impl Fn() -> T) -> T {
    let (result, added) = same(work);
    added.assert_gpu_only();
    result
}

/// Empties the error queue, and checks that it had an entry with this reason.
#[track_caller]
fn assert_queued(reason: &str) {
    let queue = ErrorStack::get();
    let is_it = |error: &openssl::error::Error| error.reason() == Some(reason);
    assert!(queue.errors().iter().any(is_it), "{queue}");
}

/// Empties the error queue.
fn queued_codes() -> Vec<std::ffi::c_ulong> {
    let queue = ErrorStack::get();
    queue.errors().iter().map(|error| error.code()).collect()
}
