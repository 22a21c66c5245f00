//! RSA calls that the `openssl` command does not make.

use std::ffi::c_int;
use std::ptr;

use foreign_types::ForeignType;
use openssl::error::ErrorStack;
use openssl::md::Md;
use openssl::md_ctx::MdCtx;
use openssl::pkey::{Id, PKey, Private};
use openssl::pkey_ctx::PkeyCtx;
use openssl::rsa::{Padding, Rsa, RsaPrivateKeyBuilder};
use openssl_sys::{EVP_PKEY, EVP_PKEY_CTX, OSSL_PARAM};

use super::{isolated, measure, queued_codes, same, same_on_gpu, stock};
use crate::setup::data;

type Key = PKey<Private>;

unsafe extern "C" {
    fn EVP_PKEY_dup(key: *mut EVP_PKEY) -> *mut EVP_PKEY;
    fn EVP_PKEY_encapsulate_init(context: *mut EVP_PKEY_CTX, params: *const OSSL_PARAM) -> c_int;
    fn EVP_PKEY_CTX_set_kem_op(context: *mut EVP_PKEY_CTX, name: *const std::ffi::c_char) -> c_int;
    fn EVP_PKEY_encapsulate(
        context: *mut EVP_PKEY_CTX,
        wrapped: *mut u8,
        wrapped_len: *mut usize,
        secret: *mut u8,
        secret_len: *mut usize,
    ) -> c_int;
}

/// A key that our key manager holds.
pub(super) fn generate() -> Key {
    let mut context = PkeyCtx::new_id(Id::RSA).unwrap();
    context.keygen_init().unwrap();
    context.set_rsa_keygen_bits(1024).unwrap();
    context.keygen().unwrap()
}

pub(super) fn sign(key: &Key, message: &[u8]) -> Result<Vec<u8>, ErrorStack> {
    let (mut context, mut signature) = (MdCtx::new()?, Vec::new());
    context.digest_sign_init(Some(Md::sha256()), key)?;
    context.digest_sign_to_vec(message, &mut signature)?;
    Ok(signature)
}

fn decrypt(key: &Key, padding: Padding, ciphertext: &[u8]) -> Option<Vec<u8>> {
    let (mut context, mut plaintext) = (PkeyCtx::new(key).unwrap(), Vec::new());
    context.decrypt_init().unwrap();
    context.set_rsa_padding(padding).unwrap();
    context.decrypt_to_vec(ciphertext, &mut plaintext).ok()?;
    Some(plaintext)
}

#[test]
fn keys_from_every_source_reach_the_gpu() {
    isolated("emulator", || {
        let generated = generate();
        let decoded = PKey::private_key_from_pem(&generated.private_key_to_pem_pkcs8().unwrap());
        let legacy = PKey::from_rsa(generated.rsa().unwrap());
        // SAFETY: The key lives, and we own its copy.
        let copied = unsafe { Key::from_ptr(EVP_PKEY_dup(generated.as_ptr())) };
        let expected = same_on_gpu(|| sign(&generated, b"text").unwrap());
        for key in [decoded.unwrap(), legacy.unwrap(), copied] {
            assert!(key.public_eq(&generated) && !key.public_eq(&generate()));
            assert_eq!(
                (key.bits(), key.size(), key.security_bits()),
                (1024, 128, 80)
            );
            assert_eq!(same_on_gpu(|| sign(&key, b"text").unwrap()), expected);
            assert!(ErrorStack::get().errors().is_empty());
        }
    });
}

#[test]
fn a_key_without_its_primes_goes_to_openssl() {
    isolated("emulator", || {
        let whole = Rsa::generate(1024).unwrap();
        let [n, e, d] = [whole.n(), whole.e(), whole.d()].map(|part| part.to_owned().unwrap());
        let key = PKey::from_rsa(RsaPrivateKeyBuilder::new(n, e, d).unwrap().build()).unwrap();
        same(|| sign(&key, b"text").unwrap()).1.assert_cpu_only();
        assert!(ErrorStack::get().errors().is_empty());
    });
}

#[test]
fn a_message_goes_on_after_a_signature() {
    isolated("emulator", || {
        let key = generate();
        let [_, second] = same_on_gpu(|| {
            let mut context = MdCtx::new().unwrap();
            let settings = context.digest_sign_init(Some(Md::sha256()), &key).unwrap();
            settings.set_signature_md(Md::sha256()).unwrap();
            assert!(settings.set_signature_md(Md::sha3_256()).is_err());
            [b"one", b"two"].map(|part| {
                let mut signature = Vec::new();
                context.digest_sign_update(part).unwrap();
                context.digest_sign_final_to_vec(&mut signature).unwrap();
                signature
            })
        });
        assert_eq!(second, sign(&key, b"onetwo").unwrap());
    });
}

#[test]
fn odd_sizes_get_openssls_answers() {
    isolated("emulator", || {
        let key = generate();
        let sign = |padding, input: &[u8], room| {
            let (mut context, mut output) = (PkeyCtx::new(&key).unwrap(), vec![0; room]);
            context.sign_init().unwrap();
            context.set_rsa_padding(padding).unwrap();
            let outcome = context.sign(input, Some(&mut output));
            outcome
                .map(|_| output)
                .map_err(|queue| queue.errors()[0].code())
        };
        assert!(same_on_gpu(|| sign(Padding::NONE, &[1; 128], 128)).is_ok());
        assert!(same_on_gpu(|| sign(Padding::PKCS1, &data(117), 200)).is_ok());
        for (padding, input, room) in [
            (Padding::PKCS1, data(118), 128),
            (Padding::PKCS1, data(20), 127),
            (Padding::PKCS1_PSS, data(21), 128),
            (Padding::NONE, data(127), 128),
            (Padding::NONE, vec![0xff; 128], 128),
        ] {
            assert!(same(|| sign(padding, &input, room)).0.is_err());
        }
        assert!(
            same(|| decrypt(&key, Padding::NONE, &data(100)))
                .0
                .is_some()
        );
    });
}

#[test]
fn verification_reports_its_verdict() {
    isolated("emulator", || {
        let key = generate();
        let raw = stock(|| decrypt(&key, Padding::NONE, &[1; 128])).unwrap();
        let verify = |data: &[u8]| {
            let mut context = PkeyCtx::new(&key).unwrap();
            context.verify_init().unwrap();
            context.set_rsa_padding(Padding::NONE).unwrap();
            // SAFETY: The lengths are the buffers'.
            unsafe {
                openssl_sys::EVP_PKEY_verify(
                    context.as_ptr(),
                    raw.as_ptr(),
                    128,
                    data.as_ptr(),
                    data.len(),
                )
            }
        };
        let inputs = [&[1; 128][..], &[2; 128], &[1; 127]];
        let (verdicts, _) = same_on_gpu(|| (inputs.map(verify), queued_codes()));
        assert_eq!(verdicts, [1, 0, 0]);
    });
}

#[test]
fn key_encapsulation_still_works() {
    isolated("emulator", || {
        let key = generate();
        let context = PkeyCtx::new(&key).unwrap();
        let (mut wrapped, mut secret) = ([0; 128], [0; 128]);
        // SAFETY: The lengths are the buffers'.
        unsafe {
            assert_eq!(EVP_PKEY_encapsulate_init(context.as_ptr(), ptr::null()), 1);
            assert_eq!(
                EVP_PKEY_CTX_set_kem_op(context.as_ptr(), c"RSASVE".as_ptr()),
                1
            );
            let (wrapped, secret) = (wrapped.as_mut_ptr(), secret.as_mut_ptr());
            assert_eq!(
                EVP_PKEY_encapsulate(context.as_ptr(), wrapped, &mut 128, secret, &mut 128),
                1
            );
        }
        let (unwrapped, stats) = measure(|| decrypt(&key, Padding::NONE, &wrapped));
        assert_eq!(unwrapped.unwrap(), secret);
        stats.assert_gpu_only();
    });
}
