//! MISTY1, against a plain model of RFC 2994.

#[path = "../../src/iso/misty1/tables.rs"]
mod tables;

use vc4_crypto::Vc4Misty1;

use self::tables::{S7, S9};
use crate::case::Encryptor;
use crate::harness::conformance;
use crate::published::Mode;

conformance!(misty1_128: Vc4Misty1 {
    key_lens: &[16],
    reference,
    vectors: &[
        ("misty1/rfc2994-ecb.txt", Mode::Ecb, 1),
        ("misty1/rfc2994-cbc.txt", Mode::Cbc, 1),
        ("misty1/misty.vec", Mode::Ecb, 16),
    ],
});

type ExpandedKey = [u16; 16];

fn reference(key: &[u8]) -> Encryptor {
    let mut ek = [0; 16];
    for i in 0..8 {
        ek[i] = u16::from_be_bytes([key[2 * i], key[2 * i + 1]]);
    }
    for i in 0..8 {
        ek[i + 8] = fi(ek[i], ek[(i + 1) % 8]);
    }
    Box::new(move |block| {
        let plaintext = u64::from_be_bytes(block.try_into().unwrap());
        let (mut d0, mut d1) = ((plaintext >> 32) as u32, plaintext as u32);
        for k in [0, 2, 4, 6] {
            (d0, d1) = (fl(&ek, d0, k), fl(&ek, d1, k + 1));
            d1 ^= fo(&ek, d0, k);
            d0 ^= fo(&ek, d1, k + 1);
        }
        block[..4].copy_from_slice(&fl(&ek, d1, 9).to_be_bytes());
        block[4..].copy_from_slice(&fl(&ek, d0, 8).to_be_bytes());
    })
}

fn fo(ek: &ExpandedKey, input: u32, k: usize) -> u32 {
    let (mut t0, mut t1) = ((input >> 16) as u16, input as u16);
    t0 = fi(t0 ^ ek[k], ek[(k + 5) % 8 + 8]) ^ t1;
    t1 = fi(t1 ^ ek[(k + 2) % 8], ek[(k + 1) % 8 + 8]) ^ t0;
    t0 = fi(t0 ^ ek[(k + 7) % 8], ek[(k + 3) % 8 + 8]) ^ t1;
    u32::from(t1 ^ ek[(k + 4) % 8]) << 16 | u32::from(t0)
}

fn fi(input: u16, key: u16) -> u16 {
    let (d9, d7) = (input >> 7, input & 0x7f);
    let d9 = S9[usize::from(d9)] ^ d7;
    let d7 = (S7[usize::from(d7)] ^ d9) & 0x7f ^ key >> 9;
    let d9 = S9[usize::from(d9 ^ key & 0x1ff)] ^ d7;
    d7 << 9 | d9
}

fn fl(ek: &ExpandedKey, input: u32, k: usize) -> u32 {
    let (mut d0, mut d1) = ((input >> 16) as u16, input as u16);
    if k.is_multiple_of(2) {
        d1 ^= d0 & ek[k / 2];
        d0 ^= d1 | ek[(k / 2 + 6) % 8 + 8];
    } else {
        d1 ^= d0 & ek[((k - 1) / 2 + 2) % 8 + 8];
        d0 ^= d1 | ek[((k - 1) / 2 + 4) % 8];
    }
    u32::from(d0) << 16 | u32::from(d1)
}
