//! A process with two copies of libcrypto, which both read the configuration.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{fs, mem, ptr};

use nix::libc::{RTLD_DEEPBIND, RTLD_NOW, dlopen, dlsym};

use super::rsa::{generate, sign};
use super::{isolated, same_on_gpu};

type Fetch = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char) -> *mut c_void;
type IsAvailable = unsafe extern "C" fn(*mut c_void, *const c_char) -> c_int;

/// Loads a copy of this process's libcrypto, and gives a way to find its symbols.
fn load_a_copy() -> impl Fn(&CStr) -> *mut c_void {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mut words = maps.split_whitespace();
    let original = words.find(|word| word.contains("/libcrypto.so")).unwrap();
    let copy = "./libcrypto-copy.so";
    fs::copy(original, copy).unwrap();
    let path = CString::new(copy).unwrap();
    // SAFETY: The path is terminated, and the copy shares no state with the original.
    let library = unsafe { dlopen(path.as_ptr(), RTLD_NOW | RTLD_DEEPBIND) };
    assert!(!library.is_null());
    // SAFETY: The library is never closed.
    move |name| unsafe { dlsym(library, name.as_ptr()) }
}

#[test]
fn only_the_linked_libcrypto_is_served() {
    isolated("emulator", || {
        let (symbol, none) = (load_a_copy(), ptr::null_mut());
        // SAFETY: The functions have these types, and null means the default library context.
        unsafe {
            let is_available: IsAvailable = mem::transmute(symbol(c"OSSL_PROVIDER_available"));
            for (function, name) in [
                (c"EVP_KEYMGMT_fetch", c"RSA"),
                (c"EVP_CIPHER_fetch", c"AES-128-CTR"),
            ] {
                let fetch: Fetch = mem::transmute(symbol(function));
                assert!(!fetch(none, name.as_ptr(), ptr::null()).is_null());
                assert!(fetch(none, name.as_ptr(), c"provider=vc4".as_ptr()).is_null());
            }
            assert_eq!(is_available(none, c"vc4".as_ptr()), 1);
        }
        let key = generate();
        same_on_gpu(|| sign(&key, b"").unwrap());
    });
}
