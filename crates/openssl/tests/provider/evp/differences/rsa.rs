//! Sequences of calls with one RSA key.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use foreign_types::ForeignType;
use openssl::md::Md;
use openssl::md_ctx::MdCtx;
use openssl::pkey::{Id, PKey, Private};
use openssl::pkey_ctx::PkeyCtx;
use openssl::rsa::Padding;
use openssl::sha::sha256;
use openssl_sys::{self as sys, EVP_MD_CTX, EVP_PKEY_CTX, OSSL_PARAM};

use super::Script;
use crate::evp::rsa::{generate, sign};

const SSL3_MASTER_SECRET: c_int = 0x1d;
const MESSAGE: &[u8] = b"message";

type Init = unsafe extern "C" fn(*mut EVP_PKEY_CTX) -> c_int;
type Transform =
    unsafe extern "C" fn(*mut EVP_PKEY_CTX, *mut u8, *mut usize, *const u8, usize) -> c_int;

unsafe extern "C" {
    fn EVP_PKEY_CTX_ctrl_str(
        context: *mut EVP_PKEY_CTX,
        name: *const c_char,
        value: *const c_char,
    ) -> c_int;
    fn EVP_MD_CTX_ctrl(
        context: *mut EVP_MD_CTX,
        command: c_int,
        len: c_int,
        data: *mut c_void,
    ) -> c_int;
    fn EVP_PKEY_CTX_get_params(context: *mut EVP_PKEY_CTX, params: *mut OSSL_PARAM) -> c_int;
    fn OSSL_PARAM_construct_int(name: *const c_char, value: *mut c_int) -> OSSL_PARAM;
    fn EVP_DigestSignUpdate(context: *mut EVP_MD_CTX, data: *const u8, len: usize) -> c_int;
    fn EVP_DigestVerifyUpdate(context: *mut EVP_MD_CTX, data: *const u8, len: usize) -> c_int;
}

const OPTIONS: &[(&CStr, &CStr)] = &[
    (c"rsa_padding_mode", c"pkcs1"),
    (c"rsa_padding_mode", c"pss"),
    (c"rsa_padding_mode", c"pss"),
    (c"rsa_padding_mode", c"oaep"),
    (c"rsa_padding_mode", c"oaep"),
    (c"rsa_padding_mode", c"none"),
    (c"rsa_padding_mode", c"x931"),
    (c"digest", c"sha256"),
    (c"digest", c"sha256"),
    (c"digest", c"sha1"),
    (c"digest", c"md5"),
    (c"rsa_mgf1_md", c"sha384"),
    (c"rsa_oaep_md", c"sha512"),
    (c"rsa_oaep_label", c"0102"),
    (c"rsa_pss_saltlen", c"digest"),
    (c"rsa_pss_saltlen", c"200"),
];

/// Two keys as PEM, and data that suits some of the calls with the first.
pub(super) struct Inputs {
    keys: [Vec<u8>; 2],
    data: Vec<Vec<u8>>,
}

impl Inputs {
    pub(super) fn new() -> Self {
        let key = generate();
        let hash = sha256(MESSAGE).to_vec();
        let mut data = vec![sign(&key, MESSAGE).unwrap(), hash.clone(), hash.clone()];
        for padding in [Padding::PKCS1, Padding::PKCS1_OAEP, Padding::PKCS1_PSS] {
            let (mut context, mut output) = (PkeyCtx::new(&key).unwrap(), Vec::new());
            if padding == Padding::PKCS1_PSS {
                context.sign_init().unwrap();
                context.set_rsa_padding(padding).unwrap();
                context.set_signature_md(Md::sha256()).unwrap();
                context.sign_to_vec(&hash, &mut output).unwrap();
            } else {
                context.encrypt_init().unwrap();
                context.set_rsa_padding(padding).unwrap();
                context.encrypt_to_vec(&hash, &mut output).unwrap();
            }
            data.push(output);
        }
        data.extend(
            [(0, 0), (1, 20), (1, 127), (1, 128), (255, 128), (1, 129)]
                .map(|(byte, len)| vec![byte; len]),
        );

        let mut context = PkeyCtx::new_id(Id::RSA_PSS).unwrap();
        context.keygen_init().unwrap();
        context.set_rsa_keygen_bits(1024).unwrap();
        let keys = [key, context.keygen().unwrap()];
        let keys = keys.map(|key| key.private_key_to_pem_pkcs8().unwrap());
        Self { keys, data }
    }
}

pub(super) fn sequence(script: &mut Script, inputs: &Inputs) {
    let pem = &inputs.keys[usize::from(script.one_in(6))];
    let key = PKey::private_key_from_pem(pem).unwrap();
    for _ in 0..2 {
        // SAFETY: The contexts and the key live, and each length is that of its buffer.
        unsafe {
            with_digests(script, &key, inputs);
            with_data(script, &key, inputs);
        }
    }
}

/// Sets a few options.
unsafe fn configure(script: &mut Script, context: *mut EVP_PKEY_CTX) {
    for _ in 0..script.below(4) {
        let (name, value) = script.pick(OPTIONS);
        // SAFETY: The caller's context lives.
        let status = unsafe { EVP_PKEY_CTX_ctrl_str(context, name.as_ptr(), value.as_ptr()) };
        script.note((name, value), status);
    }
}

/// Records what `call` writes into a buffer of some size. Of salted output only the length counts.
unsafe fn write(
    script: &mut Script,
    (context, encrypts): (*mut EVP_PKEY_CTX, bool),
    call: impl FnOnce(*mut u8, &mut usize) -> c_int,
) {
    let (mut output, mut len) = ([0; 200], script.pick(&[200, 200, 200, 128, 128, 127, 0]));
    let status = call(
        if len == 0 {
            ptr::null_mut()
        } else {
            output.as_mut_ptr()
        },
        &mut len,
    );
    script.note("status", (status, (status > 0).then_some(len)));
    let mut padding = 0;
    // SAFETY: The caller's context lives, and the array is terminated.
    unsafe {
        let mode = OSSL_PARAM_construct_int(c"pad-mode".as_ptr(), &mut padding);
        EVP_PKEY_CTX_get_params(
            context,
            [mode, sys::OSSL_PARAM_construct_end()].as_mut_ptr(),
        );
    }
    let is_salted =
        padding == sys::RSA_PKCS1_PSS_PADDING || (encrypts && padding != sys::RSA_NO_PADDING);
    script.note(padding, (status > 0 && !is_salted).then(|| &output[..len]));
}

unsafe fn with_data(script: &mut Script, key: &PKey<Private>, inputs: &Inputs) {
    let operations: [(&str, Init, Option<Transform>); 5] = [
        ("sign", sys::EVP_PKEY_sign_init, Some(sys::EVP_PKEY_sign)),
        ("verify", sys::EVP_PKEY_verify_init, None),
        (
            "recover",
            sys::EVP_PKEY_verify_recover_init,
            Some(sys::EVP_PKEY_verify_recover),
        ),
        (
            "encrypt",
            sys::EVP_PKEY_encrypt_init,
            Some(sys::EVP_PKEY_encrypt),
        ),
        (
            "decrypt",
            sys::EVP_PKEY_decrypt_init,
            Some(sys::EVP_PKEY_decrypt),
        ),
    ];
    let owner = PkeyCtx::new(key).unwrap();
    let (context, (name, init, transform)) = (owner.as_ptr(), script.pick(&operations));
    // SAFETY: The context lives, and each length is that of its buffer.
    unsafe {
        if script.note(name, init(context)) <= 0 {
            return;
        }
        for _ in 0..3 {
            configure(script, context);
            let (input, hash) = (script.pick(&inputs.data), sha256(MESSAGE));
            let (data, len) = (input.as_ptr(), script.note("input", input.len()));
            match transform {
                Some(transform) => write(script, (context, name == "encrypt"), |output, room| {
                    transform(context, output, room, data, len)
                }),
                None => {
                    script.note(
                        "verdict",
                        sys::EVP_PKEY_verify(context, data, len, hash.as_ptr(), 32),
                    );
                }
            }
        }
    }
}

unsafe fn with_digests(script: &mut Script, key: &PKey<Private>, inputs: &Inputs) {
    let (owner, signs) = (MdCtx::new().unwrap(), script.one_in(2));
    let (message, mut context) = (owner.as_ptr(), ptr::null_mut());
    let init = if signs {
        sys::EVP_DigestSignInit
    } else {
        sys::EVP_DigestVerifyInit
    };
    let update = if signs {
        EVP_DigestSignUpdate
    } else {
        EVP_DigestVerifyUpdate
    };
    // SAFETY: The contexts and the key live, and each length is that of its buffer.
    unsafe {
        // The second time keeps the key.
        for key in [key.as_ptr(), ptr::null_mut()] {
            let digest = script.pick(&[
                Md::sha256(),
                Md::sha256(),
                Md::sha1(),
                Md::md5(),
                Md::sha512(),
            ]);
            let digest = foreign_types::ForeignTypeRef::as_ptr(digest);
            let status = init(message, &mut context, digest, ptr::null_mut(), key);
            if script.note(("begin", signs, sys::EVP_MD_get_type(digest)), status) <= 0 {
                return;
            }
            configure(script, context);
            script.note("update", update(message, MESSAGE.as_ptr(), MESSAGE.len()));
            if script.one_in(6) {
                let secret = &mut [3u8; 48];
                let status =
                    EVP_MD_CTX_ctrl(message, SSL3_MASTER_SECRET, 48, secret.as_mut_ptr().cast());
                script.note("master secret", status);
            }
            if signs {
                write(script, (context, false), |output, room| {
                    sys::EVP_DigestSignFinal(message, output, room)
                });
            } else {
                let signature = script.pick(&inputs.data[..6]);
                let status =
                    sys::EVP_DigestVerifyFinal(message, signature.as_ptr(), signature.len());
                script.note("verdict", status);
            }
        }
    }
}
