//! The types as the `cipher` traits present them.

use std::env;
use std::fmt::Debug;
use std::process::Command;

use vc4_crypto::cipher::block_padding::Pkcs7;
use vc4_crypto::cipher::consts::{U16, U24, U32};
use vc4_crypto::cipher::zeroize::ZeroizeOnDrop;
use vc4_crypto::cipher::{
    AlgorithmName, Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt,
    BlockModeEncrypt, IvState, KeyInit, KeyIvInit, SetIvState,
};
use vc4_crypto::*;

use crate::operation::{Case, Operation, Secrets};
use crate::support::*;

fn blocks(bytes: &[u8]) -> Vec<Array<u8, U16>> {
    Array::slice_as_chunks(bytes).0.to_vec()
}

/// Sends a case through a trait's single-block method and its three slice methods. Each slice is
/// longer than the 32 KiB at which the provided methods would cut it.
macro_rules! check_methods {
    ($operation:ident, $new:expr, $slice:expr, $one:ident, $many:ident, $inout:ident, $b2b:ident) => {{
        let (device, slice) = (strict(), $slice);
        let case = Case::new(Operation::$operation, 16, 16 * (1 + 3 * slice), 1);
        let (input, mut data) = (blocks(&case.input), blocks(&case.input));
        let cipher = &mut $new(&case.secrets, &device);
        cipher.$one(&mut data[0]);
        cipher.$many(&mut data[1..][..slice]);
        cipher.$inout((&mut data[1 + slice..][..slice]).into());
        let last = 1 + 2 * slice;
        data[last..].fill(Array::default());
        assert!(cipher.$b2b(&input, &mut data[last..]).is_err());
        cipher.$b2b(&input[last..], &mut data[last..]).unwrap();
        case.assert_output(Array::slice_as_flattened(&data));
        assert_eq!(device.stats().launches, 4);
    }};
    (encrypt $operation:ident, $new:expr, $slice:expr) => {
        check_methods! {
            $operation, $new, $slice,
            encrypt_block, encrypt_blocks, encrypt_blocks_inout, encrypt_blocks_b2b
        }
    };
    (decrypt $operation:ident, $new:expr, $slice:expr) => {
        check_methods! {
            $operation, $new, $slice,
            decrypt_block, decrypt_blocks, decrypt_blocks_inout, decrypt_blocks_b2b
        }
    };
}

#[test]
fn each_block_method_is_one_launch() {
    check_methods!(encrypt EcbEncrypt, Secrets::aes::<U16>, 2100);
    check_methods!(decrypt EcbDecrypt, Secrets::aes::<U16>, 2100);
    check_methods!(decrypt CbcDecrypt, Secrets::mode::<_, Vc4Aes128CbcDec>, 2100);
    check_methods!(decrypt CfbDecrypt, Secrets::mode::<_, Vc4Aes128CfbDec>, 2100);
    check_methods!(encrypt CbcEncrypt, Secrets::mode::<_, Vc4Aes128CbcEnc>, 5);
}

#[test]
fn cbc_refuses_a_partial_block_and_keeps_its_state() {
    let (device, secrets) = (strict(), Secrets::new(16, 2));
    let mut encryptor: Vc4Aes128CbcEnc = secrets.mode(&device);
    let mut decryptor: Vc4Aes128CbcDec = secrets.mode(&device);
    let (mut data, refused) = ([3; 33], Err(ModeError::PartialBlock { len: 33 }.into()));
    assert_eq!(encryptor.try_encrypt(&mut data), refused);
    assert_eq!(decryptor.try_decrypt(&mut data), refused);
    assert_eq!(data, [3; 33]);
    assert_eq!(
        [encryptor.iv_state(), decryptor.iv_state()],
        [secrets.iv; 2]
    );
    assert_all_on_gpu(&device, 0);
}

#[test]
fn a_clone_continues_mid_block_on_its_own() {
    let case = Case::new(Operation::CfbDecrypt, 16, 70, 3);
    let mut original: Vc4Aes128CfbDec = case.secrets.mode(&strict());
    let mut data = case.input.clone();
    original.try_decrypt(&mut data[..37]).unwrap();
    assert_eq!(original.iv_state()[..], case.input[16..32]);
    let mut clone = original.clone();
    original.try_decrypt(&mut [0; 40]).unwrap();
    drop(original);
    clone.try_decrypt(&mut data[37..]).unwrap();
    case.assert_output(&data);
}

#[test]
fn the_padded_methods_match_the_cbc_crate() {
    let (device, secrets) = (strict(), Secrets::new(16, 6));
    let encryptor: Vc4Aes128CbcEnc = secrets.mode(&device);
    let decryptor: Vc4Aes128CbcDec = secrets.mode(&device);
    for len in [0, 15, 16, 37] {
        let (message, mut ours, mut theirs) = (random_bytes(6, len), [0; 48], [0; 48]);
        let reference = cbc::Encryptor::<aes::Aes128>::new_from_slices(&secrets.key, &secrets.iv);
        let (encryptor, reference) = (encryptor.clone(), reference.unwrap());
        let sealed = encryptor.encrypt_padded_b2b::<Pkcs7>(&message, &mut ours);
        let expected = reference.encrypt_padded_b2b::<Pkcs7>(&message, &mut theirs);
        let mut sealed = sealed.unwrap().to_vec();
        assert_eq!(sealed, expected.unwrap());
        let opened = decryptor.clone().decrypt_padded::<Pkcs7>(&mut sealed);
        assert_eq!(opened.unwrap(), message);
    }
    assert_all_on_gpu(&device, 2 * (16 + 16 + 32 + 48));
}

#[test]
fn a_new_iv_starts_afresh_and_peeking_keeps_a_partial_block() {
    let case = Case::new(Operation::CfbDecrypt, 16, 70, 7);
    let mut cipher: Vc4Aes128CfbDec = case.secrets.mode(&strict());
    cipher.try_decrypt(&mut [0; 21]).unwrap();
    cipher.set_iv(&case.secrets.iv.into());
    let mut data = case.input.clone();
    cipher.try_decrypt(&mut data[..37]).unwrap();
    cipher.peek(|ahead| ahead.try_decrypt(&mut [0; 40]).unwrap());
    cipher.try_decrypt(&mut data[37..]).unwrap();
    case.assert_output(&data);
}

#[test]
fn debug_shows_the_name_alone() {
    fn shown(cipher: impl Debug + Clone + Send + Sync + AlgorithmName + ZeroizeOnDrop) -> String {
        format!("{cipher:#?}")
    }
    let device = &strict();
    let [short, medium, long] = KEY_LENS.map(|len| Secrets::new(len, 4));
    for (text, name) in [
        (shown(medium.aes::<U24>(device)), "Vc4Aes192"),
        (
            shown(short.mode::<_, Vc4Aes128Ctr>(device)),
            "Vc4Aes128Ctr128BE",
        ),
        (
            shown(long.mode::<_, Vc4AesCtr<U32, Ctr32BE>>(device)),
            "Vc4Aes256Ctr32BE",
        ),
        (
            shown(medium.mode::<_, Vc4Aes192CbcEnc>(device)),
            "Vc4Aes192CbcEnc",
        ),
        (
            shown(long.mode::<_, Vc4Aes256CbcDec>(device)),
            "Vc4Aes256CbcDec",
        ),
        (
            shown(short.mode::<_, Vc4Aes128CfbDec>(device)),
            "Vc4Aes128CfbDec",
        ),
        (shown(long.xts::<U32>(device).unwrap()), "Vc4Aes256Xts"),
    ] {
        assert_eq!(text, format!("{name} {{ .. }}"));
    }
}

/// Runs in a process of its own, because the environment chooses the shared device.
#[test]
fn ciphers_made_from_a_key_use_the_shared_device() {
    const VARIABLE: &str = "VC4_CRYPTO_DEVICE";
    if !env::var(VARIABLE).is_ok_and(|kind| kind == "emulator") {
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("use_the_shared_device").env(VARIABLE, "emulator");
        let output = child.output().ok();
        // A binary for another architecture, run through an emulator, cannot start itself.
        let Some(output) = output.filter(|o| !matches!(o.status.code(), Some(126 | 127))) else {
            return crate::vectors::skip("the test binary cannot be started");
        };
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let Secrets { key, tweak_key, iv } = Secrets::new(16, 5);
    let mut data = [0; 16];
    let aes = Vc4Aes128::new_from_slice(&key).unwrap();
    aes.encrypt_block((&mut data).into());
    let mut ctr = Vc4Aes128Ctr::new_from_slices(&key, &iv).unwrap();
    ctr.try_apply(&mut data).unwrap();
    let xts = Vc4Aes128Xts::new_from_slice(&[&key[..], &tweak_key].concat()).unwrap();
    xts.try_encrypt(XtsSectors::single(iv), &mut data).unwrap();
    for device in [&Device::shared().unwrap(), ctr.device(), xts.device()] {
        assert_all_on_gpu(device, 3 * 16);
    }

    assert!(Vc4Aes128::new_from_slice(&[0; 24]).is_err());
    assert!(Vc4Aes128Xts::new_from_slice(&key.repeat(2)).is_err());
}
