//! Keeps OpenSSL's random generator on OpenSSL's own AES.

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use super::{quietly, sys};

/// The first minor version whose generator is known to take its cipher from its own provider.
const KEEPS_TO_ITSELF: u32 = 5;
const NOT_US: &CStr = c"provider!=vc4";

/// Has the generator fetch from anyone but us, unless it is running and so has its cipher.
///
/// OpenSSL can only set the four choices together, and tells none of them. So those of the
/// default configuration file are repeated.
///
/// # Safety
/// `library` is null or the application's library context.
pub(super) unsafe fn keep_from_us(library: *mut sys::OSSL_LIB_CTX) {
    // SAFETY: The context is valid, and the strings outlive the call, which copies them.
    quietly(|| unsafe {
        if sys::OPENSSL_version_minor() >= KEEPS_TO_ITSELF {
            return;
        }
        let is_default = library.is_null() || library == sys::OSSL_LIB_CTX_get0_global_default();
        let [kind, query, cipher, digest] = is_default.then(configured).unwrap_or_default();
        let pointer = |text: &Option<CString>| text.as_deref().map_or(ptr::null(), CStr::as_ptr);
        let query = query.as_deref().unwrap_or(NOT_US).as_ptr();
        let [kind, cipher, digest] = [&kind, &cipher, &digest].map(pointer);
        sys::RAND_set_DRBG_type(library, kind, query, cipher, digest);
    });
}

/// The generator's kind, property query, cipher and digest, as config(5) names them.
fn configured() -> [Option<CString>; 4] {
    // SAFETY: We own the path and the configuration, whose strings are copied before it is freed.
    // Each function takes null for its object, and then fails.
    unsafe {
        let path = sys::CONF_get1_default_config_file();
        let file = sys::NCONF_new_ex(ptr::null_mut(), ptr::null_mut());
        let is_loaded = !path.is_null() && sys::NCONF_load(file, path, &mut 0) > 0;
        let value = |section: *const c_char, name: &CStr| {
            let text = (is_loaded).then(|| sys::NCONF_get_string(file, section, name.as_ptr()))?;
            (!text.is_null()).then(|| CStr::from_ptr(text).to_owned())
        };
        let section = value(ptr::null(), c"openssl_conf");
        let section = section.and_then(|section| value(section.as_ptr(), c"random"));
        let choices = [c"random", c"properties", c"cipher", c"digest"]
            .map(|name| value(section.as_ref()?.as_ptr(), name));
        sys::NCONF_free(file);
        sys::CRYPTO_free(path.cast(), c"vc4".as_ptr(), 0);
        choices
    }
}
