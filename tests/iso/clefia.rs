//! CLEFIA, against a plain reference that follows RFC 6114.

use vc4_crypto::{Vc4Clefia128, Vc4Clefia192, Vc4Clefia256};

use crate::case::Encryptor;
use crate::harness::conformance;
use crate::published::Mode;

const VECTORS: &[(&str, Mode, usize)] = &[("clefia/rfc6114.txt", Mode::Ecb, 1)];

conformance!(clefia128: Vc4Clefia128, xts { key_lens: &[16], reference, vectors: VECTORS });
conformance!(clefia192: Vc4Clefia192, xts { key_lens: &[24], reference, vectors: VECTORS });
conformance!(clefia256: Vc4Clefia256, xts { key_lens: &[32], reference, vectors: VECTORS });

// Tables 1 and 2.
const S0: &str = "\
    5749d1c62f3374fb956d82ea0eb0a81c28d04b925cee85b1c40a763d63f917af\
    bfa11965f77a322006cee4839d5b4cd8425d2ee8d49b0f133c8967c071aab6f5\
    a4befd8c120097da78e1cf6b394355263098ccddeb54b38f4e16fa22a5770961\
    d62a533745c16caeef7008998b1df2b4e9c79f4a3125fe7cd3a2bd561488600b\
    cde234509edc11052bb7a948ff668a73037586f16aa740c2b92cdb1f58943eed\
    fc1ba004b88de6596293357eca21df4715f3ba7fa669c84d873b9c01e0de2452\
    7b0c681e80b25ae7add523f4463f91c96e8472bb0d18d996f05f41ac27c5e33a\
    816f07a379f62d381a445eb5d2eccb909a36e529c34fab6451f810d7bc027d8e";
const S1: &str = "\
    6cdac3e94e9d0a3db836b43813340cd9bf74948fb79ce5dc9e07494f982cb093\
    12ebcdb392e74160e321273be619d20e9111c73f2a8ea1bc2bc8c50f5bf3878b\
    fbf5de20c6a784ced86551c9a4ef4353255d9b31e83e0dd780ff698aba0b735c\
    6e541562f6353052a316d32832faaa5ecfeaed783358097b63c0c1461edfa999\
    5504c486397782ec4018909759dd831f9a370624647ca556480885d06126ca6f\
    7e6ab671a07005d1458c231cf0ee89ad7a4bc22fdb5a4d7667172df4cbb14aa8\
    b522473ad5104c72cc00f9e0fde2feaef85fabf11b4281d6be4429a657b9aff2\
    d47566bb689f5002013c7f8d1a88bdacf7e47996a2fc6db26b03e12e7d14951d";

/// The first rows of M0 and M1. Row j has in column k what the first has in column j ^ k.
const MATRICES: [[u8; 4]; 2] = [[1, 2, 4, 6], [1, 8, 2, 0x0a]];

fn reference(key: &[u8]) -> Encryptor {
    let network = Network {
        boxes: [S0, S1].map(|table| hex::decode(table).unwrap()),
    };
    let (wk, rk) = match key.len() {
        16 => network.schedule_short(words(key)),
        _ => network.schedule_long(words(key)),
    };
    Box::new(move |block| {
        let p = words(block);
        let t = network.gfn(&rk, vec![p[0], p[1] ^ wk[0], p[2], p[3] ^ wk[1]]);
        let c = [t[0], t[1] ^ wk[2], t[2], t[3] ^ wk[3]];
        block.copy_from_slice(c.map(u32::to_be_bytes).as_flattened());
    })
}

struct Network {
    boxes: [Vec<u8>; 2],
}

impl Network {
    /// F0 or F1.
    fn f(&self, which: usize, rk: u32, x: u32) -> u32 {
        let mut y = [0; 4];
        for (k, t) in (rk ^ x).to_be_bytes().into_iter().enumerate() {
            let t = self.boxes[(k + which) % 2][usize::from(t)];
            for (j, y) in y.iter_mut().enumerate() {
                *y ^= multiply(t, MATRICES[which][j ^ k]);
            }
        }
        u32::from_be_bytes(y)
    }

    fn gfn(&self, rk: &[u32], mut t: Vec<u32>) -> Vec<u32> {
        for round in rk.chunks(t.len() / 2) {
            for (n, &rk) in round.iter().enumerate() {
                t[2 * n + 1] ^= self.f(n % 2, rk, t[2 * n]);
            }
            t.rotate_left(1);
        }
        t.rotate_right(1);
        t
    }

    /// Section 6.3: the whitening keys and the round keys.
    fn schedule_short(&self, k: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
        let con = constants(0x428a, 30);
        let mut l = self.gfn(&con[..24], k.clone());
        let mut rk = Vec::new();
        for (i, con) in con[24..].chunks(4).enumerate() {
            let t = xor(&l, con);
            l = sigma(&l);
            rk.extend(if i % 2 == 1 { xor(&t, &k) } else { t });
        }
        (k, rk)
    }

    /// Sections 6.4 and 6.5.
    fn schedule_long(&self, mut k: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
        let con = if k.len() == 6 {
            k.extend([!k[0], !k[1]]);
            constants(0x7137, 42)
        } else {
            constants(0xb5c0, 46)
        };
        let (kl, kr) = k.split_at(4);
        let mut ll = self.gfn(&con[..40], k.clone());
        let mut lr = ll.split_off(4);
        let mut rk = Vec::new();
        for (i, con) in con[40..].chunks(4).enumerate() {
            let (l, k) = if i % 4 < 2 {
                (&mut ll, kr)
            } else {
                (&mut lr, kl)
            };
            let t = xor(l, con);
            *l = sigma(l);
            rk.extend(if i % 2 == 1 { xor(&t, k) } else { t });
        }
        (xor(kl, kr), rk)
    }
}

fn multiply(x: u8, factor: u8) -> u8 {
    let double = |x: u8| (x << 1) ^ ((x >> 7) * 0x1d);
    let bits = (0..4).rev().map(|n| (factor >> n) & 1);
    bits.fold(0, |sum, bit| double(sum) ^ (x * bit))
}

fn sigma(x: &[u32]) -> Vec<u32> {
    let bit = |n: usize| u128::from((x[n / 32] >> (31 - n % 32)) & 1);
    let order = [7..=63, 121..=127, 0..=6, 64..=120].into_iter().flatten();
    words(&order.fold(0, |y, n| (y << 1) | bit(n)).to_be_bytes())
}

/// Section 6.6.
fn constants(iv: u16, repetitions: usize) -> Vec<u32> {
    let (mut t, mut con) = (iv, Vec::new());
    for _ in 0..repetitions {
        let parts = [
            t ^ 0xb7e1,
            (!t).rotate_left(1),
            !t ^ 0x243f,
            t.rotate_left(8),
        ];
        con.extend(words(parts.map(u16::to_be_bytes).as_flattened()));
        let even = u32::from(t) ^ if t % 2 == 1 { 0x1a831 } else { 0 };
        t = (even / 2) as u16;
    }
    con
}

fn words(bytes: &[u8]) -> Vec<u32> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_be_bytes(word)).collect()
}

fn xor(x: &[u32], y: &[u32]) -> Vec<u32> {
    x.iter().zip(y).map(|(x, y)| x ^ y).collect()
}
