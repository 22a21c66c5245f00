//! The kernel beside a plain model of GHASH.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;

/// Algorithm 1 of NIST SP 800-38D.
fn multiply(x: u128, mut v: u128) -> u128 {
    let mut z = 0;
    for bit in (0..128).rev() {
        z ^= (x >> bit & 1) * v;
        v = (v >> 1) ^ ((v & 1) * (0xe1 << 120));
    }
    z
}

fn power(base: u128, exponent: u64) -> u128 {
    (0..64).rev().fold(1 << 127, |result, bit| {
        let square = multiply(result, result);
        match exponent >> bit & 1 {
            0 => square,
            _ => multiply(square, base),
        }
    })
}

/// Algorithm 2, on `bytes` and then `following` blocks of zeros.
fn model(key: u128, bytes: &[u8], following: u64) -> u128 {
    let hash = bytes.chunks(BLOCK).fold(0, |hash, chunk| {
        let mut block = [0; BLOCK];
        block[..chunk.len()].copy_from_slice(chunk);
        multiply(hash ^ u128::from_be_bytes(block), key)
    });
    multiply(hash, power(key, following))
}

/// Hashes, in one stage, a string for each length and number of following blocks.
fn compare(key: u128, shapes: &[(usize, u64)], mut fill: impl FnMut(&mut [u8])) {
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    let mut strings = Vec::new();
    let mut longest = 0;
    for &(len, following) in shapes {
        // What lies under the padding must not count.
        let mut padded = vec![0; len.next_multiple_of(BLOCK)];
        fill(&mut padded);
        let blocks = following + (padded.len() / BLOCK) as u64;
        longest = longest.max(blocks);
        strings.push(padded);
    }

    let launches = engine.launches();
    let mut hashes = vec![0; shapes.len()];
    let queue = |stage: &mut Stage| {
        let mut terms = Vec::new();
        for (message, &(len, following)) in shapes.iter().enumerate() {
            terms.push(Term {
                message,
                bytes: stage.push_bytes(&strings[message])?.slice(0..len),
                following,
            });
        }
        let key = stage.push_bytes(&key.to_be_bytes())?;
        let tables = Tables::derive(stage, key, longest)?;
        hash(stage, &tables, terms)
    };
    let collect = |stage: &Stage, shares: Shares| {
        shares.read(stage, |i, share| hashes[i] ^= u128::from_be_bytes(*share));
        Ok(())
    };
    engine.run_once(queue, collect).unwrap();
    assert!(engine.launches() > launches);

    for (i, &(len, following)) in shapes.iter().enumerate() {
        let expected = model(key, &strings[i][..len], following);
        assert_eq!(
            hashes[i], expected,
            "key {key:x}, {len} bytes, {following} following"
        );
    }
}

fn compare_random(seed: u64, shapes: &[(usize, u64)]) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let key = u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64());
    compare(key, shapes, |bytes| rng.fill_bytes(bytes));
}

#[test]
fn the_known_answer_is_right() {
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    assert!(self_test(engine).unwrap());
}

#[test]
fn every_short_length_matches_the_model() {
    let shapes: Vec<_> = (1..=200).map(|len| (len, len as u64 % 3)).collect();
    compare_random(1, &shapes);
}

#[test]
fn strings_across_the_pages_of_each_level_match_the_model() {
    let mut shapes = Vec::new();
    for edge in [
        0_u64,
        128,
        128 * 32,
        128 * 33,
        128 * 32 * 32,
        128 * 33 * 32,
        1 << 32,
        1 << 57,
    ] {
        for following in edge.saturating_sub(2)..edge + 2 {
            shapes.extend([1, 32, 2047, 2048, 2049].map(|len| (len, following)));
        }
    }
    shapes.push((140_001, 77));
    compare_random(2, &shapes);
}

#[test]
fn extreme_operands_match_the_model() {
    for key in [0, 1, 1 << 127, u128::MAX] {
        for byte in [0x00, 0x01, 0x80, 0xff] {
            compare(key, &[(16, 0), (100, 1)], |bytes| bytes.fill(byte));
        }
    }
}
