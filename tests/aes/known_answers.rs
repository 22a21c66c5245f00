//! Answers from the standards, which need no folder of vectors.

use crate::operation::{Operation, Secrets};
use crate::support::{LONGEST_SHORT, assert_all_on_gpu, strict};

fn check(operation: Operation, key: &str, iv: &str, input: &str, output: &str) {
    let secrets = Secrets {
        key: hex::decode(key).unwrap(),
        tweak_key: vec![0x22; 16],
        iv: u128::from_str_radix(iv, 16).unwrap().to_be_bytes(),
    };
    let (device, mut data) = (strict(), hex::decode(input).unwrap());
    operation.on(&device, &secrets)(data.as_mut_slice().into()).unwrap();
    assert_eq!(hex::encode(&data), output, "{operation:?}");
    assert_all_on_gpu(&device, data.len());

    if operation != Operation::CbcEncrypt {
        let mut long = [hex::decode(input).unwrap(), vec![0; LONGEST_SHORT]].concat();
        operation.on(&device, &secrets)(long.as_mut_slice().into()).unwrap();
        assert_eq!(long[..data.len()], data, "{operation:?}, wide layout");
    }
}

#[test]
fn fips_197_appendix_c() {
    let key = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
    let plaintext = "00112233445566778899aabbccddeeff";
    for (key_len, ciphertext) in [
        (16, "69c4e0d86a7b0430d8cdb78070b4c55a"),
        (24, "dda97ca4864cdfe06eaf70a0ec0d7191"),
        (32, "8ea2b7ca516745bfeafc49904b496089"),
    ] {
        let key = &key[..2 * key_len];
        check(Operation::EcbEncrypt, key, "0", plaintext, ciphertext);
        check(Operation::EcbDecrypt, key, "0", ciphertext, plaintext);
    }
}

#[test]
fn sp_800_38a_appendix_f() {
    let key = "2b7e151628aed2a6abf7158809cf4f3c";
    let iv = "000102030405060708090a0b0c0d0e0f";
    let counter = "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff";
    let plaintext = "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51";
    let cbc = "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2";
    let cfb = "3b3fd92eb72dad20333449f8e83cfb4ac8a64537a0b3a93fcde3cdad9f1ce58b";
    let ctr = "874d6191b620e3261bef6864990db6ce9806f66b7970fdff8617187bb9fffdff";
    check(Operation::CbcEncrypt, key, iv, plaintext, cbc);
    check(Operation::CbcDecrypt, key, iv, cbc, plaintext);
    check(Operation::CfbDecrypt, key, iv, cfb, plaintext);
    check(Operation::Ctr, key, counter, plaintext, ctr);
}

#[test]
fn ieee_1619_vector_2() {
    let (key, plaintext) = (&"11".repeat(16), &"44".repeat(32));
    let sector = "33333333330000000000000000000000";
    let ciphertext = "c454185e6a16936e39334038acef838bfb186fff7480adc4289382ecd6d394f0";
    check(
        Operation::XtsEncrypt(32),
        key,
        sector,
        plaintext,
        ciphertext,
    );
    check(
        Operation::XtsDecrypt(32),
        key,
        sector,
        ciphertext,
        plaintext,
    );
}
