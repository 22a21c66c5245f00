//! PRESENT, against a plain model of the paper's description (Bogdanov et al., CHES 2007).

use vc4_crypto::{Vc4Present80, Vc4Present128};

use crate::case::Encryptor;
use crate::harness::conformance;
use crate::published::Mode;

conformance!(present80: Vc4Present80 {
    key_lens: &[10],
    reference,
    vectors: &[("present/present80.txt", Mode::Ecb, 5)],
});

conformance!(present128: Vc4Present128 {
    key_lens: &[16],
    reference,
    vectors: &[("present/present128.txt", Mode::Ecb, 5)],
});

const S: [u64; 16] = [12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2];

fn reference(key: &[u8]) -> Encryptor {
    let keys = round_keys(key);
    Box::new(move |block| {
        let mut state = u64::from_be_bytes(block.try_into().unwrap());
        for key in &keys[..31] {
            state = p_layer(s_box_layer(state ^ key));
        }
        block.copy_from_slice(&(state ^ keys[31]).to_be_bytes());
    })
}

fn s_box_layer(state: u64) -> u64 {
    (0..16)
        .map(|n| S[(state >> (4 * n) & 15) as usize] << (4 * n))
        .sum()
}

fn p_layer(state: u64) -> u64 {
    let place = |bit| if bit == 63 { 63 } else { 16 * bit % 63 };
    (0..64).map(|bit| (state >> bit & 1) << place(bit)).sum()
}

fn round_keys(key: &[u8]) -> Vec<u64> {
    // Bit k0 comes first.
    let bits_of = |&byte: &u8| (0..8).map(move |n| u64::from(byte) >> n & 1);
    let mut k = Vec::from_iter(key.iter().rev().flat_map(bits_of));
    let (boxes, counter): (&[usize], _) = match key.len() {
        10 => (&[76], 15),
        _ => (&[124, 120], 62),
    };
    let number = |bits: &[u64]| bits.iter().rev().fold(0, |number, bit| 2 * number + bit);
    let store = |bits: &mut [u64], number: u64| {
        (bits.iter_mut().zip(0..)).for_each(|(bit, n)| *bit = number >> n & 1);
    };
    Vec::from_iter((1..=32).map(|round| {
        let round_key = number(&k[k.len() - 64..]);
        k.rotate_right(61);
        for &place in boxes {
            let nibble = &mut k[place..place + 4];
            store(nibble, S[number(nibble) as usize]);
        }
        let bits = &mut k[counter..counter + 5];
        store(bits, number(bits) ^ round);
        round_key
    }))
}
