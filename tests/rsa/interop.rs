//! Both directions with the `openssl` command and the `rsa` crate.

use std::fs;
use std::process::Command;

use rsa::PrivateKey;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384};
use vc4_crypto::{Oaep, Pkcs1v15, Pss, SignatureScheme, Vc4Rsa};

use crate::common::*;

const MESSAGE: &[u8] = b"to be signed";

/// Runs `openssl` in a folder with the key as `key` and the given files, and returns its output.
fn openssl(key: &str, arguments: &str, files: &[(&str, &[u8])]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(key_path(key), folder.path().join("key")).unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let output = Command::new("openssl")
        .args(arguments.split_whitespace())
        .current_dir(&folder)
        .output()
        .expect("these tests need the openssl command");
    assert!(output.status.success(), "openssl {arguments}: {output:?}");
    output.stdout
}

fn exchange_signatures(name: &str, key: &Vc4Rsa, scheme: &impl SignatureScheme, options: &str) {
    let ours = all(key.sign_batch(scheme, &[MESSAGE])).remove(0);
    let files = [("message", MESSAGE), ("ours", &ours)];
    openssl(
        name,
        &format!("dgst -prverify key {options} -signature ours message"),
        &files,
    );
    let theirs = openssl(name, &format!("dgst -sign key {options} message"), &files);
    all(key.public_key().verify_batch(scheme, &[(MESSAGE, theirs)]));
}

/// With 1025 bits, a PSS encoding is a byte shorter than the modulus.
#[test]
fn signatures_with_openssl() {
    for name in ["1025", "1339"] {
        let (device, key) = on_gpu(key(name));
        exchange_signatures(name, &key, &Pkcs1v15::new::<Sha256>(), "-sha256");
        let mixed = Pss::new::<Sha384>().with_mgf::<Sha1>().with_salt_len(0);
        let any_salt = Pss::new::<Sha256>().with_auto_salt_len();
        for (scheme, options) in [
            (
                Pss::new::<Sha256>(),
                "-sha256 -sigopt rsa_pss_saltlen:digest",
            ),
            (
                mixed,
                "-sha384 -sigopt rsa_mgf1_md:sha1 -sigopt rsa_pss_saltlen:0",
            ),
            (any_salt, "-sha256"),
        ] {
            let options = format!("-sigopt rsa_padding_mode:pss {options}");
            exchange_signatures(name, &key, &scheme, &options);
        }
        assert_gpu_did_the_work(&device);
    }
}

#[test]
fn ciphertexts_with_openssl() {
    let (device, key) = on_gpu(key("2048"));
    let mixed = Oaep::new::<Sha256>()
        .with_mgf::<Sha1>()
        .with_label([0, 0xff]);
    let mixed_options =
        "-pkeyopt rsa_oaep_md:sha256 -pkeyopt rsa_mgf1_md:sha1 -pkeyopt rsa_oaep_label:00ff";
    for (scheme, options) in [(Oaep::new::<Sha1>(), ""), (mixed, mixed_options)] {
        let run = |direction, input| {
            let common = "-inkey key -in input -pkeyopt rsa_padding_mode:oaep";
            let arguments = format!("pkeyutl {direction} {common} {options}");
            openssl("2048", &arguments, &[("input", input)])
        };
        let ours = all(key.public_key().encrypt_batch(&scheme, &[MESSAGE]));
        assert_eq!(run("-decrypt", &ours[0]), MESSAGE);
        assert_eq!(
            all(key.decrypt_batch(&scheme, &[run("-encrypt", MESSAGE)])),
            [MESSAGE]
        );
    }
    assert_gpu_did_the_work(&device);
}

#[test]
fn keys_from_openssl_load_in_each_form() {
    let convert = |arguments| openssl("1024", &format!("{arguments} -in key"), &[]);
    let pem = String::from_utf8(convert("rsa -traditional")).unwrap();
    for loaded in [
        PrivateKey::from_pkcs1_pem(&pem).unwrap(),
        PrivateKey::from_pkcs1_der(&convert("rsa -traditional -outform DER")).unwrap(),
        PrivateKey::from_pkcs8_der(&convert("pkcs8 -topk8 -nocrypt -outform DER")).unwrap(),
    ] {
        exchange_signatures("1024", &on_gpu(loaded).1, &Pkcs1v15::new::<Sha1>(), "-sha1");
    }
}

#[test]
fn signatures_with_the_rsa_crate() {
    let cpu = key("1024");
    let (device, gpu) = on_gpu(cpu.clone());
    let digest = Sha256::digest(MESSAGE);
    for (ours, theirs) in [
        (
            Pkcs1v15::new::<Sha256>(),
            rsa::Pkcs1v15Sign::new::<Sha256>(),
        ),
        (
            Pkcs1v15::new_unprefixed(),
            rsa::Pkcs1v15Sign::new_unprefixed(),
        ),
    ] {
        let signature = cpu.sign(theirs, &digest).unwrap();
        all(gpu
            .public_key()
            .verify_prehash_batch(&ours, &[(digest, &signature)]));
        assert_eq!(all(gpu.sign_prehash_batch(&ours, &[digest])), [signature]);
    }

    let (ours, theirs) = (Pss::new::<Sha256>(), rsa::Pss::<Sha256>::new);
    let signature = cpu.sign(theirs(), &digest).unwrap();
    all(gpu
        .public_key()
        .verify_batch(&ours, &[(MESSAGE, signature)]));
    let signatures = all(gpu.sign_batch(&ours, &[MESSAGE; 2]));
    assert_ne!(signatures[0], signatures[1], "the salts are equal");
    for signature in signatures {
        cpu.as_public_key()
            .verify(theirs(), &digest, &signature)
            .unwrap();
    }
    assert_gpu_did_the_work(&device);
}

#[test]
fn ciphertexts_with_the_rsa_crate() {
    let cpu = key("1024");
    let (device, gpu) = on_gpu(cpu.clone());
    let ours = Oaep::new::<Sha256>()
        .with_mgf::<Sha384>()
        .with_label("label");
    let theirs = || rsa::Oaep::<Sha256, Sha384>::new_with_mgf_hash_and_label(&b"label"[..]);
    let messages: [&[u8]; 3] = [b"", &[0; 62], &[1; 62]];
    let ciphertexts = all(gpu.public_key().encrypt_batch(&ours, &messages));
    for (message, ciphertext) in messages.iter().zip(ciphertexts) {
        assert_eq!(cpu.decrypt(theirs(), &ciphertext).unwrap(), *message);
    }
    let encrypt = |message| {
        cpu.as_public_key()
            .encrypt(&mut rng(1), theirs(), message)
            .unwrap()
    };
    assert_eq!(
        all(gpu.decrypt_batch(&ours, &messages.map(encrypt))),
        messages
    );
    assert_gpu_did_the_work(&device);
}
