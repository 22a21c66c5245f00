//! Generic code that is written for the `rsa` crate's keys takes ours.

use std::error::Error as _;
use std::fmt::Debug;
use std::process::Command;

use rsa::pkcs1::{
    DecodeRsaPrivateKey, DecodeRsaPublicKey, EncodeRsaPrivateKey, EncodeRsaPublicKey,
};
use rsa::pkcs8::spki::DynSignatureAlgorithmIdentifier;
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use rsa::traits::{
    Decryptor, EncryptingKeypair, PrivateKeyParts, RandomizedDecryptor, RandomizedEncryptor,
};
use sha2::{Digest, Sha256};
use signature::hazmat::{PrehashSigner, PrehashVerifier};
use signature::{
    DigestSigner, DigestVerifier, Keypair, MultipartSigner, MultipartVerifier, RandomizedSigner,
    Signer, Verifier,
};
use vc4_crypto::{
    Device, Error, Oaep, Pkcs1v15, Pss, RsaError, Vc4DecryptingKey, Vc4Rsa, Vc4RsaPublic,
    Vc4SigningKey, Vc4VerifyingKey,
};

use crate::common::*;

const MESSAGE: &[u8] = b"in two parts";
const PARTS: &[&[u8]] = &[b"in two ", b"parts"];

fn feed(digest: &mut Sha256) {
    digest.update(MESSAGE);
}

fn signatures<S, K>(key: &K) -> [S; 5]
where
    K: Signer<S> + MultipartSigner<S> + DigestSigner<Sha256, S>,
    K: PrehashSigner<S> + RandomizedSigner<S>,
{
    [
        key.sign(MESSAGE),
        key.multipart_sign(PARTS),
        key.sign_digest(feed),
        key.sign_prehash(&Sha256::digest(MESSAGE)).unwrap(),
        key.sign_with_rng(&mut rng(1), MESSAGE),
    ]
}

fn accept<S, K>(key: &K, signature: &S)
where
    K: Verifier<S> + MultipartVerifier<S> + DigestVerifier<Sha256, S> + PrehashVerifier<S>,
{
    key.verify(MESSAGE, signature).unwrap();
    key.multipart_verify(PARTS, signature).unwrap();
    let feed = |digest: &mut Sha256| {
        feed(digest);
        Ok(())
    };
    key.verify_digest(feed, signature).unwrap();
    key.verify_prehash(&Sha256::digest(MESSAGE), signature)
        .unwrap();

    let error = key.verify(b"another", signature).unwrap_err();
    let cause = error.source().and_then(|source| source.downcast_ref());
    assert_eq!(cause, Some(&Error::Rsa(RsaError::Verification)));
}

fn assert_same_identity<A, B>(ours: &A, theirs: &B)
where
    A: Keypair<VerifyingKey: EncodePublicKey> + DynSignatureAlgorithmIdentifier + EncodePrivateKey,
    B: Keypair<VerifyingKey: EncodePublicKey> + DynSignatureAlgorithmIdentifier + EncodePrivateKey,
{
    assert_eq!(
        ours.signature_algorithm_identifier(),
        theirs.signature_algorithm_identifier()
    );
    assert_eq!(
        ours.verifying_key().to_public_key_der(),
        theirs.verifying_key().to_public_key_der()
    );
    assert_eq!(
        ours.to_pkcs8_der().unwrap().as_bytes(),
        theirs.to_pkcs8_der().unwrap().as_bytes()
    );
}

/// Compiles only if the digest need not be `Clone`.
fn copy_of_verifier<D: Digest>(key: &Vc4SigningKey<Pss, D>) -> Vc4VerifyingKey<Pss, D> {
    Vc4SigningKey::clone(key).verifying_key()
}

#[test]
fn pkcs1v15() {
    let (device, gpu) = on_gpu(key("1024"));
    let ours = Vc4SigningKey::<Pkcs1v15, Sha256>::new(gpu);
    let theirs = rsa::pkcs1v15::SigningKey::<Sha256>::new(key("1024"));
    assert_eq!(signatures(&ours), signatures(&theirs));
    accept(&ours.verifying_key(), &theirs.sign(MESSAGE));
    assert_same_identity(&ours, &theirs);
    assert_gpu_did_the_work(&device);
}

#[test]
fn pss() {
    let (device, gpu) = on_gpu(key("1024"));
    let any_salt = Vc4VerifyingKey::<Pss, Sha256>::new_with_auto_salt_len(gpu.public_key().clone());
    let ours = Vc4SigningKey::<Pss, Sha256>::new_with_salt_len(gpu, 9);
    let theirs = rsa::pss::SigningKey::<Sha256>::new_with_salt_len(key("1024"), 9);
    for signature in signatures(&ours) {
        theirs.verifying_key().verify(MESSAGE, &signature).unwrap();
    }
    accept(&ours.verifying_key(), &theirs.sign(MESSAGE));
    accept(&any_salt, &theirs.sign(MESSAGE));
    assert_same_identity(&ours, &theirs);
    assert_gpu_did_the_work(&device);
}

#[test]
fn oaep() {
    let ours = Vc4DecryptingKey::new(on_gpu(key("1024")).1, Oaep::new::<Sha256>());
    let encrypt = |message| ours.encrypting_key().encrypt_with_rng(&mut rng(1), message);
    let ciphertext = encrypt(MESSAGE).unwrap();
    let theirs = rsa::oaep::DecryptingKey::<Sha256>::new(key("1024"));
    assert_eq!(theirs.decrypt(&ciphertext).unwrap(), MESSAGE);
    assert_eq!(
        ours.decrypt_with_rng(&mut rng(2), &ciphertext).unwrap(),
        MESSAGE
    );
    assert_eq!(ours.decrypt(&ciphertext[1..]), Err(rsa::Error::Decryption));
    assert_eq!(encrypt(&[0; 100]), Err(rsa::Error::MessageTooLong));
}

/// Decoded keys use the process-wide device, so this needs a process of its own.
#[test]
fn decoding() {
    const VARIABLE: &str = "VC4_CRYPTO_DEVICE";
    if std::env::var(VARIABLE).as_deref() != Ok("emulator") {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child
            .args(["--exact", "traits::decoding"])
            .env(VARIABLE, "emulator")
            .output();
        // A binary for another architecture, run through an emulator, cannot start itself.
        match output {
            Ok(output) if !matches!(output.status.code(), Some(126 | 127)) => {
                assert!(output.status.success(), "{output:?}");
            }
            other => crate::vectors::skip(&format!("the test binary cannot be started: {other:?}")),
        }
        return;
    }
    let (private, public) = (key("1024"), key("1024").to_public_key());
    let (pkcs1, spki) = (
        public.to_pkcs1_der().unwrap(),
        public.to_public_key_der().unwrap(),
    );
    let decoded = Vc4Rsa::read_pkcs8_pem_file(key_path("1024")).unwrap();
    assert_eq!(decoded.as_ref(), &private);
    assert_eq!(
        Vc4RsaPublic::from_pkcs1_der(pkcs1.as_bytes())
            .unwrap()
            .as_ref(),
        &public
    );

    let pkcs1 = private.to_pkcs1_der().unwrap();
    let signer = Vc4SigningKey::<Pss, Sha256>::from_pkcs1_der(pkcs1.as_bytes()).unwrap();
    let verifier = Vc4VerifyingKey::<Pss, Sha256>::from_public_key_der(spki.as_bytes()).unwrap();
    accept(&verifier, &signer.sign(MESSAGE));
    accept(&copy_of_verifier(&signer), &signer.sign(MESSAGE));
    assert_gpu_did_the_work(&Device::shared().unwrap());
    assert!(Vc4Rsa::read_pkcs8_pem_file(key_path("4104")).is_err());

    let unbalanced = wide_key(ones(521), ones(607));
    for decoded in [
        Vc4Rsa::from_pkcs1_der(unbalanced.to_pkcs1_der().unwrap().as_bytes()).unwrap(),
        Vc4Rsa::from_pkcs8_der(unbalanced.to_pkcs8_der().unwrap().as_bytes()).unwrap(),
    ] {
        assert_eq!(decoded.as_ref(), &unbalanced);
    }
}

#[test]
fn debug_hides_the_key() {
    fn shown(key: &(impl Debug + Send + Sync + zeroize::ZeroizeOnDrop)) -> String {
        format!("{key:?}").to_lowercase()
    }
    let cpu = key("1024");
    let (_, gpu) = on_gpu(cpu.clone());
    let secrets = [cpu.d(), &cpu.primes()[0], &cpu.primes()[1]].map(|x| format!("{:x}", big(x)));
    for text in [
        shown(&gpu),
        shown(&Vc4SigningKey::<Pss, Sha256>::new(gpu.clone())),
        shown(&Vc4DecryptingKey::new(gpu, Oaep::new::<Sha256>())),
    ] {
        assert!(text.contains("1024"), "{text}");
        assert!(
            secrets.iter().all(|secret| !text.contains(&secret[20..36])),
            "{text}"
        );
    }
}
