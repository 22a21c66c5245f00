//! No key or script stays in freed memory. All of the ciphers keep theirs in the same types.

use std::hint::black_box;

use vc4_crypto::{Vc4Hight, Vc4Present128};

use crate::freed::{dropping_leaves, leaves};
use crate::support::devices;

const KEY: [u8; 16] = *b"not to be found!";

/// Four key planes of a 64-bit cipher. Each is one of four words, so these come about once in every
/// 256 words of a script, whatever its order.
const PLANES: [u32; 4] = [0x0000_ffff, 0xffff_0000, 0xffff_0000, 0x0000_ffff];

#[test]
fn keys_and_scripts_are_wiped() {
    let planes = PLANES.map(u32::to_ne_bytes);
    for secret in [KEY, planes.as_flattened().try_into().unwrap()] {
        assert!(dropping_leaves(black_box(secret.to_vec()), secret));
        for device in devices() {
            let use_and_drop = || {
                let blocks = &mut [[0; 8].into(); 4];
                let hight = Vc4Hight::with_device(&device, &KEY.into()).unwrap();
                hight.try_encrypt_blocks(blocks).unwrap();
                hight.try_decrypt_blocks(blocks).unwrap();
                let present = Vc4Present128::with_device(&device, &KEY.into()).unwrap();
                present.try_encrypt_blocks(blocks).unwrap();
                present.try_decrypt_blocks(blocks).unwrap();
            };
            // The self-tests of a first use have public keys.
            use_and_drop();
            assert!(!leaves(secret, use_and_drop), "{:?}", device.kind());
        }
    }
}
