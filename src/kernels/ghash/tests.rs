//! The kernel and the host's check beside a plain model of GHASH.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;
use crate::kernels::engine::Stage;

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

/// Algorithm 2, on padded strings and then `following` blocks of zeros.
pub(crate) fn model(key: u128, strings: &[&[u8]], following: u64) -> u128 {
    let blocks = strings.iter().flat_map(|string| string.chunks(BLOCK));
    let hash = blocks.fold(0, |hash, chunk| {
        let mut block = [0; BLOCK];
        block[..chunk.len()].copy_from_slice(chunk);
        multiply(hash ^ u128::from_be_bytes(block), key)
    });
    multiply(hash, power(key, following))
}

/// The lengths of two strings, whether there is a trailer, and how many blocks follow.
type Shape = ([usize; 2], bool, u64);

/// Hashes a term of each shape, in one launch.
fn compare(key: u128, shapes: &[Shape], mut fill: impl FnMut(&mut [u8])) {
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    let (mut demand, mut inputs) = (Demand::default(), Vec::new());
    for &(lens, has_trailer, following) in shapes {
        let blocks = lens.map(|len| len.div_ceil(BLOCK));
        demand.add(blocks[0] + blocks[1] + usize::from(has_trailer), following);
        // What lies after a string must not count.
        let mut bytes = [lens[0] + 3, lens[1] + 3, BLOCK].map(|len| vec![0; len]);
        bytes.iter_mut().for_each(|bytes| fill(bytes));
        inputs.push(bytes);
    }

    let mut hashes = vec![0; shapes.len()];
    let queue = |stage: &mut Stage| {
        let tables = Powers::of(key, demand.reach()).push(stage, demand.reach())?;
        let mut terms = Vec::new();
        for (message, &(lens, has_trailer, following)) in shapes.iter().enumerate() {
            let bytes = &inputs[message];
            let mut string = |n: usize| stage.push_bytes(&bytes[n]).unwrap().slice(0..lens[n]);
            terms.push(Term {
                message,
                tables,
                strings: [0, 1].map(|n| (lens[n] > 0).then(|| string(n))),
                trailer: has_trailer.then(|| bytes[2][..].try_into().unwrap()),
                following,
            });
        }
        hash(stage, &terms)
    };
    let collect = |stage: &Stage, shares: Shares| {
        shares.read(stage, |message, share| hashes[message] ^= share);
        Ok(())
    };
    engine.run_once(queue, collect).unwrap();
    assert_eq!(engine.launches(), 1);

    for ((shape, bytes), hash) in shapes.iter().zip(inputs).zip(hashes) {
        let &(lens, has_trailer, following) = shape;
        let lens = [lens[0], lens[1], usize::from(has_trailer) * BLOCK];
        let strings = [0, 1, 2].map(|n| &bytes[n][..lens[n]]);
        assert_eq!(hash, model(key, &strings, following), "{key:x} {shape:?}");
    }
}

fn random_element(rng: &mut impl Rng) -> u128 {
    u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64())
}

fn compare_random(seed: u64, shapes: &[Shape]) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let key = random_element(&mut rng);
    compare(key, shapes, |bytes| rng.fill_bytes(bytes));
}

#[test]
fn the_known_answer_is_right() {
    let bytes = test_bytes(TEST_STRINGS[1]);
    let strings = [&bytes[..TEST_STRINGS[0]], &bytes, &TEST_TRAILER];
    let expected = model(TEST_KEY, &strings, TEST_FOLLOWING);
    assert_eq!(TEST_HASH, expected, "{expected:#x}");
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    assert!(self_test(engine).unwrap());
}

#[test]
fn every_short_length_matches_the_model() {
    let shape = |len: usize| ([len * 7 % 40, len], len % 5 < 3, len as u64 % 35);
    compare_random(1, &Vec::from_iter((0..=300).map(shape)));
}

#[test]
fn strings_across_pages_of_each_length_match_the_model() {
    for page in [96, 528] {
        let lens = (page - 2..page + 3).chain([2 * page + 1]);
        let shape = |blocks: usize| {
            (
                [blocks % 3 * 13, blocks * BLOCK - blocks % 7],
                blocks % 4 < 2,
                0,
            )
        };
        compare_random(2, &Vec::from_iter(lens.map(shape)));
    }
    compare_random(3, &[([50_003, 140_001], true, 0)]);
}

#[test]
fn exponents_around_each_level_match_the_model() {
    let edges = [32_u64, 32 * 32, 33 * 32, 33 * 32 * 32, 1 << 32, 1 << 57];
    for edge in edges {
        let shape = |following| ([0, 40], false, following);
        compare_random(4, &Vec::from_iter((edge - 3..edge + 2).map(shape)));
    }
}

#[test]
fn extreme_operands_match_the_model() {
    for key in [0, 1, 1 << 127, u128::MAX] {
        for byte in [0x00, 0x01, 0x80, 0xff] {
            let shapes = [([0, 16], false, 0), ([1, 100], true, 2)];
            compare(key, &shapes, |bytes| bytes.fill(byte));
        }
    }
}

#[test]
fn the_host_multiplies_as_the_model_does() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    for _ in 0..100 {
        let [a, b] = [(); 2].map(|()| random_element(&mut rng));
        assert_eq!(field::multiply(a, b), multiply(a, b), "{a:x} {b:x}");
    }
}

#[test]
fn an_error_that_recurs_in_a_series_fails_the_check() {
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    let (pairs, levels) = (16, 1);
    let powers = Powers::of(TEST_KEY, Reach { pairs, levels });
    let base = power(TEST_KEY, RADIX as u64);
    let fill = |stage: &mut Stage| {
        let tables = powers.push(stage, powers.reach())?;
        // Bit n says whether the product that gives term n is wrong.
        let passes = [0_u32, 0b110, 0b1010_1010, !3].map(|wrong_steps| {
            let mut term = 1 << 127;
            for step in 0..RADIX {
                term = multiply(term, base) ^ u128::from(wrong_steps >> step & 1);
                let place = tables.level(1).slice(step * BLOCK..(step + 1) * BLOCK);
                stage.write_words(place, &field::to_words(term));
            }
            tables.read(stage).is_some()
        });
        Ok(passes)
    };
    let passes = engine.run_once(fill, |_, passes| Ok(passes));
    assert_eq!(passes, Ok([true, false, false, false]));
}

#[test]
fn one_wrong_bit_in_any_power_fails_the_check() {
    let engine = &Engine::emulated_on(&vc4_emu::Board::default());
    let (pairs, levels) = (48, 2);
    let powers = Powers::of(TEST_KEY, Reach { pairs, levels });
    let fill = |stage: &mut Stage| {
        let tables = powers.push(stage, powers.reach())?;
        for table in [tables.odd(), tables.level(1), tables.level(2)] {
            for index in 0..table.len() / BLOCK {
                let at = index * BLOCK + index % 4 * 4;
                let (place, mut word) = (table.slice(at..at + 4), [0]);
                stage.read_words(place, &mut word);
                stage.write_words(place, &[word[0] ^ 1 << (index % 32)]);
                assert!(tables.read(stage).is_none(), "{table:?} {index}");
                stage.write_words(place, &word);
            }
        }
        Ok(tables.read(stage).map(|all| all.hash_key()))
    };
    assert_eq!(engine.run_once(fill, |_, key| Ok(key)), Ok(Some(TEST_KEY)));
}
