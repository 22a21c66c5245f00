//! The RustCrypto mode crates over `Vc4Aes`.

use aes::Aes256;
use aes_gcm::AesGcm;
use aes_gcm::aead::Aead;
use cmac::digest::common::InnerInit;
use cmac::{Cmac, Mac};
use vc4_crypto::cipher::consts::{U12, U16, U32};
use vc4_crypto::cipher::{BlockCipherEncrypt, BlockSizeUser, InnerIvInit, KeyInit, StreamCipher};
use vc4_crypto::{Device, Vc4Aes256};

use crate::operation::{Case, Operation, Secrets};
use crate::support::{assert_same, random_bytes, strict};

/// Eight parallel calls of the backend, and a few single blocks.
const LONG: usize = 8 * 160 * 16 + 53;
const SHORT: usize = 213;

fn ciphers(device: &Device) -> (Vc4Aes256, Aes256) {
    let secrets = Secrets::new(32, 1);
    let reference = Aes256::new_from_slice(&secrets.key).unwrap();
    (secrets.aes(device), reference)
}

#[track_caller]
fn assert_used_the_gpu_only(device: &Device) {
    let stats = device.stats();
    assert!(stats.launches > 0 && stats.gpu_bytes > 0 && stats.cpu_bytes == 0);
}

#[test]
fn ctr_cbc_cfb_and_xts() {
    for (operation, len) in [
        (Operation::Ctr, LONG),
        (Operation::CbcDecrypt, LONG),
        (Operation::CfbDecrypt, LONG),
        (Operation::CbcEncrypt, SHORT),
        (Operation::XtsEncrypt(70), SHORT),
        (Operation::XtsDecrypt(70), SHORT),
    ] {
        let (device, case) = (strict(), Case::new(operation, 32, len, 1));
        let ciphers = [&case.secrets.key, &case.secrets.tweak_key]
            .map(|key| Vc4Aes256::with_device(&device, key[..].try_into().unwrap()).unwrap());
        let mut data = case.input.clone();
        operation.with_stock_mode(ciphers, &case.secrets, &mut data);
        case.assert_output(&data);
        assert_used_the_gpu_only(&device);
        assert!(device.stats().launches < 25, "{operation:?}");
    }
}

#[test]
fn a_reference_to_the_cipher_reaches_the_backend_with_its_tail() {
    let (device, case) = (strict(), Case::new(Operation::EcbDecrypt, 32, LONG, 2));
    let aes = case.secrets.aes::<U32>(&device);
    let mut data = case.input.clone();
    (case.operation).with_stock_mode([&aes, &aes], &case.secrets, &mut data);
    case.assert_output(&data);
    assert_eq!(device.stats().launches, 8 + 1);
}

#[test]
fn ofb_and_cfb_encryption() {
    fn encrypt<C>(aes: C) -> Vec<u8>
    where
        C: BlockCipherEncrypt + BlockSizeUser<BlockSize = U16>,
    {
        let (mut data, iv) = (random_bytes(3, SHORT), [9; 16].into());
        ofb::Ofb::from_core(ofb::OfbCore::inner_iv_init(&aes, &iv)).apply_keystream(&mut data);
        cfb_mode::Encryptor::inner_iv_init(&aes, &iv).encrypt(&mut data);
        data
    }
    let device = strict();
    let (ours, reference) = ciphers(&device);
    assert_eq!(encrypt(ours), encrypt(reference));
    assert_used_the_gpu_only(&device);
}

#[test]
fn gcm() {
    let device = strict();
    let (ours, reference) = ciphers(&device);
    let (ours, reference) = (
        AesGcm::<_, U12>::from(ours),
        AesGcm::<_, U12>::from(reference),
    );
    let (message, nonce) = (random_bytes(4, LONG), [5; 12].into());
    let sealed = ours.encrypt(&nonce, &message[..]).unwrap();
    assert_same(
        &sealed,
        &reference.encrypt(&nonce, &message[..]).unwrap(),
        "sealed",
    );
    assert_same(
        &ours.decrypt(&nonce, &sealed[..]).unwrap(),
        &message,
        "opened",
    );
    assert_used_the_gpu_only(&device);
}

#[test]
fn cmac() {
    let (device, message) = (strict(), random_bytes(6, SHORT));
    let (ours, reference) = ciphers(&device);
    assert_eq!(
        Cmac::inner_init(ours)
            .chain_update(&message)
            .finalize()
            .into_bytes(),
        Cmac::inner_init(reference)
            .chain_update(&message)
            .finalize()
            .into_bytes(),
    );
    assert_used_the_gpu_only(&device);
}
