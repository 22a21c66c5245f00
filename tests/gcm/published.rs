//! NIST's GCM files.

use vc4_crypto::cipher::consts::{U4, U8, U12, U13, U14, U15, U16, U32};
use vc4_crypto::{AesKeySize, Device, GcmMessage, GcmTagSize, Vc4AesGcm};

use crate::case::FORGED;
use crate::support::*;
use crate::vectors::{self, Case};

fn check<K: AesKeySize, T: GcmTagSize>(device: &Device, case: &Case, encrypt: bool) {
    let [key, nonce, aad, ciphertext, tag] =
        ["Key", "IV", "AAD", "CT", "Tag"].map(|f| case.bytes(f));
    let gcm = Vc4AesGcm::<K, U12, T>::with_device(device, key[..].try_into().unwrap()).unwrap();
    let launches = device.stats().launches;
    if encrypt {
        let mut buffer = case.bytes("PT");
        let our_tag = gcm.try_encrypt(&nonce, &aad, &mut buffer).unwrap();
        assert_eq!((buffer, our_tag.to_vec()), (ciphertext, tag), "{case:?}");
    } else {
        let mut buffer = ciphertext.clone();
        let result = gcm.try_decrypt(&nonce, &aad, &mut buffer, &tag);
        let expected = match case.fields.get("FAIL") {
            Some(_) => (Err(FORGED), ciphertext),
            None => (Ok(()), case.bytes("PT")),
        };
        assert_eq!((result, buffer), expected, "{case:?}");
    }
    assert!(device.stats().launches > launches);
}

/// Puts a long message beside the case, so that their launch takes the wide layout.
fn check_in_a_batch<K: AesKeySize>(device: &Device, case: &Case) {
    let [key, nonce, aad, mut buffer] = ["Key", "IV", "AAD", "PT"].map(|f| case.bytes(f));
    let gcm = Vc4AesGcm::<K>::with_device(device, key[..].try_into().unwrap()).unwrap();
    let buffers = [&mut buffer[..], &mut [0; LONGEST_SHORT]];
    let tags = gcm.encrypt_batch(buffers.map(|buffer| GcmMessage {
        nonce: &nonce,
        associated_data: &aad,
        buffer,
    }));
    let our_tag = tags[0].as_ref().unwrap();
    assert!(our_tag.starts_with(&case.bytes("Tag")), "{case:?}");
    assert_eq!(buffer, case.bytes("CT"), "{case:?}");
}

fn check_file<K: AesKeySize>(name: &str, encrypt: bool) {
    let Some(text) = vectors::read(&format!("aes/nist-gcm/{name}")) else {
        return;
    };
    let cases = vectors::cases(&text);
    assert_eq!(cases.len(), 7875);
    let device = strict();
    for case in &cases {
        let check = match case.bytes("Tag").len() {
            4 => check::<K, U4>,
            8 => check::<K, U8>,
            12 => check::<K, U12>,
            13 => check::<K, U13>,
            14 => check::<K, U14>,
            15 => check::<K, U15>,
            _ => check::<K, U16>,
        };
        check(&device, case, encrypt);
    }
    // The files have 15 cases for each set of lengths.
    let genuine = cases
        .iter()
        .filter(|case| !case.fields.contains_key("FAIL"));
    for case in genuine.step_by(15) {
        check_in_a_batch::<K>(&device, case);
    }
    assert_eq!(device.stats().cpu_bytes, 0);
}

#[test]
fn encryption_with_128_bit_keys() {
    check_file::<U16>("gcmEncryptExtIV128.rsp", true);
}

#[test]
fn decryption_with_256_bit_keys() {
    check_file::<U32>("gcmDecrypt256.rsp", false);
}
