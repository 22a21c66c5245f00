//! Algorithms that are fetched by name, and then given a key object. OpenSSL 3.5 has the calls.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{mem, ptr};

use foreign_types::ForeignType;
use openssl::cipher::Cipher;
use openssl::pkey::{Id, PKey};
use openssl::pkey_ctx::PkeyCtx;
use openssl_sys::{EVP_CIPHER, EVP_CIPHER_CTX, EVP_PKEY_CTX};

use super::context::{Context, ENCRYPT};
use super::{isolated, queued_codes, same};
use crate::setup::data;

type Object = *mut c_void;
type Import = unsafe extern "C" fn(Object, *const c_char, *const u8, usize, Object) -> Object;
type Free = unsafe extern "C" fn(Object);
type CipherInit = unsafe extern "C" fn(
    *mut EVP_CIPHER_CTX,
    *mut EVP_CIPHER,
    Object,
    *const u8,
    usize,
    c_int,
    Object,
) -> c_int;
type SignInit = unsafe extern "C" fn(*mut EVP_PKEY_CTX, Object, Object) -> c_int;

unsafe extern "C" {
    fn EVP_SIGNATURE_fetch(library: Object, name: *const c_char, query: Object) -> Object;
    fn EVP_SIGNATURE_free(signature: Object);
}

const NULL: Object = ptr::null_mut();

/// [`isolated`], unless this OpenSSL is too old.
fn from_3_5(body: fn()) {
    if openssl::version::number() < 0x3050_0000 {
        return println!("skipped: this needs OpenSSL 3.5");
    }
    isolated("emulator", body);
}

/// # Safety
/// `F` is the type of libcrypto's function of that name.
unsafe fn function<F>(name: &CStr) -> F {
    // SAFETY: As the caller promises.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        assert!(!address.is_null());
        mem::transmute_copy(&address)
    }
}

fn encrypt(name: &str, key_type: &CStr) -> Option<Vec<u8>> {
    let (mut context, cipher) = (
        Context::bare(name, ENCRYPT),
        Cipher::fetch(None, name, None).unwrap(),
    );
    let (raw, iv) = (data(cipher.key_length()), data(cipher.iv_length()));
    // SAFETY: The types are those of openssl/evp.h, and each length is that of its buffer.
    unsafe {
        let import = function::<Import>(c"EVP_SKEY_import_raw_key");
        let key = import(NULL, key_type.as_ptr(), raw.as_ptr(), raw.len(), NULL);
        let init = function::<CipherInit>(c"EVP_CipherInit_SKEY");
        let status = init(
            context.0.as_ptr(),
            cipher.as_ptr(),
            key,
            iv.as_ptr(),
            iv.len(),
            ENCRYPT,
            NULL,
        );
        function::<Free>(c"EVP_SKEY_free")(key);
        (status == 1).then(|| context.update(&data(64)))?
    }
}

#[test]
fn every_cipher_takes_a_secret_key_object() {
    from_3_5(|| {
        for (name, key_type, is_ours) in [
            ("AES-128-CTR", c"AES", true),
            ("AES-256-GCM", c"GENERIC-SECRET", true),
            ("AES-128-OFB", c"AES", false),
            ("ChaCha20", c"GENERIC-SECRET", false),
        ] {
            let (output, stats) = same(|| encrypt(name, key_type));
            assert!(
                output.is_some() && (stats.launches > 0) == is_ours,
                "{name}"
            );
        }
    });
}

#[test]
fn a_fetched_signature_takes_keys_of_both_rsa_types() {
    from_3_5(|| {
        for id in [Id::RSA, Id::RSA_PSS] {
            let mut generator = PkeyCtx::new_id(id).unwrap();
            generator.keygen_init().unwrap();
            generator.set_rsa_keygen_bits(1024).unwrap();
            let generated = generator.keygen().unwrap();
            let decoded =
                PKey::private_key_from_pem(&generated.private_key_to_pem_pkcs8().unwrap());
            for key in [generated, decoded.unwrap()] {
                let sign = || {
                    let mut context = PkeyCtx::new(&key).unwrap();
                    // SAFETY: The type is that of openssl/evp.h, and the context keeps its own
                    // reference to the algorithm.
                    let status = unsafe {
                        let algorithm = EVP_SIGNATURE_fetch(NULL, c"RSA".as_ptr(), NULL);
                        let init = function::<SignInit>(c"EVP_PKEY_sign_init_ex2");
                        let status = init(context.as_ptr(), algorithm, NULL);
                        EVP_SIGNATURE_free(algorithm);
                        status
                    };
                    context.set_signature_md(openssl::md::Md::sha256()).unwrap();
                    let len = context.sign_to_vec(&data(32), &mut Vec::new()).ok();
                    (status, len, queued_codes())
                };
                assert_eq!(same(sign).0, (1, Some(128), vec![]));
            }
        }
    });
}
