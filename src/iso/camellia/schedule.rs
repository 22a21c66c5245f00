//! The key schedule (RFC 3713, section 2.2), and the masks that the steps take in place of its keys.

use zeroize::Zeroizing;

use super::steps::{self, F_INPUT, F_OUTPUT, Step};
use crate::circuit::columns::Pair;
use crate::iso::key_words::{big_endian, gather, push, spread, xor};
use crate::iso::script::Script;
use crate::kernels::runs::Direction;

/// 64 bits, the more significant word first.
type Half = [u32; 2];

const SIGMA: [Half; 6] = [
    [0xa09e_667f, 0x3bcc_908b],
    [0xb67a_e858, 0x4caa_73b2],
    [0xc6ef_372f, 0xe94f_82be],
    [0x54ff_53a5, 0xf1d3_6f1c],
    [0x10e5_27fa, 0xde68_2d1d],
    [0xb056_88c2, 0xb3e6_c1fd],
];

const KL: usize = 0;
const KR: usize = 1;
const KA: usize = 2;
const KB: usize = 3;

/// Each two subkeys, in the order of encryption: the value that they are halves of, and how far it
/// is rotated left.
#[rustfmt::skip]
const SHORT_KEY: &[(usize, u32)] = &[
    (KL, 0),
    (KA, 0), (KL, 15), (KA, 15), (KA, 30),
    (KL, 45), (KA, 45), (KA, 60), (KL, 77),
    (KL, 94), (KA, 94), (KL, 111), (KA, 111),
];
#[rustfmt::skip]
const LONG_KEY: &[(usize, u32)] = &[
    (KL, 0),
    (KB, 0), (KR, 15), (KA, 15), (KR, 30),
    (KB, 30), (KL, 45), (KA, 45), (KL, 60),
    (KR, 60), (KB, 60), (KL, 77), (KA, 77),
    (KR, 94), (KA, 94), (KL, 111), (KB, 111),
];
/// The place of k10, the one subkey of a short key that does not come from its neighbour's value.
const K10: usize = 13;

/// The subkeys come in groups: two for the first whitening or for a layer, then six for rounds. The
/// last whitening follows.
const GROUP: usize = 8;

pub(super) fn script(key: &[u8], direction: Direction) -> Script<Step> {
    let mut subkeys = subkeys(key);
    if direction == Direction::Decrypt {
        let last = subkeys.len() - 1;
        subkeys.reverse();
        subkeys.swap(0, 1);
        subkeys.swap(last - 1, last);
    }
    turn_into_masks(&mut subkeys);

    let both = |keys: &[Half]| [keys[0][0], keys[0][1], keys[1][0], keys[1][1]];
    let mut script = Script::new();
    for (n, group) in subkeys.chunks_exact(GROUP).enumerate() {
        let first = if n == 0 { Step::Enter } else { Step::Layer };
        push(&mut script, first, both(group));
        for &change in &group[2..] {
            push(&mut script, Step::Round, change);
        }
    }
    script
}

/// Works back from the last whitening keys, which are the masks that the output must have. Each round
/// key becomes a change of mask, and the first whitening keys gain the masks of the first two rounds.
fn turn_into_masks(subkeys: &mut [Half]) {
    let (subkeys, last) = subkeys.split_at_mut(subkeys.len() - 2);
    let mut masks = Zeroizing::new([last[0], last[1]]);
    for (n, group) in subkeys.chunks_exact_mut(GROUP).enumerate().rev() {
        for key in group[2..].iter_mut().rev() {
            let read = xor(*key, F_INPUT);
            *key = xor(read, masks[0]);
            *masks = [xor(masks[1], F_OUTPUT), read];
        }
        let [d2, d1] = *masks;
        if n == 0 {
            (group[0], group[1]) = (xor(group[0], d1), xor(group[1], d2));
        } else {
            *masks = [
                linear_part(steps::fl, d2, group[1]),
                linear_part(steps::fl_inverse, d1, group[0]),
            ];
        }
    }
}

/// Under a fixed key, FL and its inverse are affine. So a mask passes through their linear parts.
fn linear_part(function: fn(Pair<u32>, Pair<u32>) -> Pair<u32>, mask: Half, key: Half) -> Half {
    let at = |x: Half| function(x.map(spread), key.map(spread)).map(gather);
    xor(at(mask), at([0; 2]))
}

fn subkeys(key: &[u8]) -> Zeroizing<Vec<Half>> {
    let mut words = big_endian::<8>(key);
    if key.len() == 24 {
        (words[6], words[7]) = (!words[4], !words[5]);
    }
    let mut values = Zeroizing::new([[[0; 2]; 2]; 4]);
    values.as_flattened_mut().as_flattened_mut()[..8].copy_from_slice(&*words);
    let mixed = two_rounds(values[KL], values[KR], &SIGMA[..2]);
    values[KA] = two_rounds(mixed, values[KL], &SIGMA[2..4]);
    values[KB] = two_rounds(values[KA], values[KR], &SIGMA[4..]);

    let rotated = |value: usize, distance: u32| {
        let words = values[value].as_flattened().iter();
        let number = words.fold(0, |number, &word| (number << 32) | u128::from(word));
        [32, 64].map(|further| number.rotate_left(distance + further) as u32)
    };
    let sources = if key.len() == 16 { SHORT_KEY } else { LONG_KEY };
    let mut subkeys = Zeroizing::new(Vec::with_capacity(2 * sources.len()));
    for &(value, distance) in sources {
        subkeys.extend([rotated(value, distance), rotated(value, distance + 64)]);
    }
    if key.len() == 16 {
        subkeys[K10] = rotated(KL, 60 + 64);
    }
    subkeys
}

/// Two rounds on `x ^ y`.
fn two_rounds(x: [Half; 2], y: [Half; 2], sigma: &[Half]) -> [Half; 2] {
    let (d1, d2) = (xor(x[0], y[0]), xor(x[1], y[1]));
    let d2 = xor(d2, f(d1, sigma[0]));
    [xor(d1, f(d2, sigma[1])), d2]
}

fn f(x: Half, key: Half) -> Half {
    let input = xor(x, xor(key, F_INPUT));
    xor(steps::f(input.map(spread)).map(gather), F_OUTPUT)
}
