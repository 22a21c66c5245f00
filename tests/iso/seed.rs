//! SEED, against a plain reference that follows RFC 4269.

use vc4_crypto::Vc4Seed;

use crate::case::Encryptor;
use crate::harness::conformance;
use crate::published::Mode;

conformance!(seed128: Vc4Seed, xts {
    key_lens: &[16],
    reference,
    vectors: &[
        ("seed/rfc-4269.txt", Mode::Ecb, 4),
        ("seed/rfc-4196.txt", Mode::Cbc, 2),
        ("seed/seed-cfb.txt", Mode::Cfb, 20),
        ("seed/seed-ofb.txt", Mode::Ofb, 20),
    ],
});

#[test]
fn agrees_with_openssl() {
    seed128::CIPHER.agrees_with_openssl("seed");
}

// Appendix A.1.
const S0: &str = "\
    a985d6d3541dac255d43181e51fcca632844209de0e2c817a58f037bbb13d2ee\
    708c3fa832ddf674ec950b575c5bbd01241c739810ccf2d92ce772839bd186c9\
    6050a3eb0db69e4fb75ac678a612afd561c3b441527d8d081f9900190453f7e1\
    fd762f27b08b0eaba26e934d697c090abfeff3c58714fe64de2e4b1a06216b66\
    02f5928a0cb37ed07a4796e52680addfa13037ae36152238f4a7454c81e98497\
    35cbce3c7111c78975fbdaf8945982c4ff493967c0cfd7b80f8e4223916cdba4\
    34f148c26f3d2d40be3ebcc1aaba4e553bdc687f9cd84a5677a0ed46b52b65fa\
    e3b9b19f5ef9e6b231ea6d5fe4f0cd88163a58d462290733e81b0579906a2a9a";
const S1: &str = "\
    38e82da6cfdeb3b8af6055c7446f6b5bc36233b529a0e2a7d39111061cbc364b\
    ef886ca817c416f4c245e1d63f3d8e98284ef63ea5f90ddfd82b667a272ff172\
    42d441c07367ac8bf7ad801fca2caa34d20beee95d9418f857ae08c513cd86b9\
    ff7dc131f58a6ab1d120d7022204687107db9d9961bee659dd5190dc9aa3abd0\
    810f471ae3ec8dbf967b5ca2a163234dc89e9c3a0c2eba6e9f5af292f34978cc\
    15fb70757f351003646dc674d5b4ea097619fe4012e0bd05fa01f02a5ea95643\
    8514899bb0e5487997fc1e82218c1b5f7754b21d254f0046ed5852eb7edac9fd\
    3095653cb6e4bb7c0e5039263284699337e724a4cb530a87d94c838fce3b4ab7";

fn reference(key: &[u8]) -> Encryptor {
    let boxes = [S0, S1].map(|table| hex::decode(table).unwrap());
    let g = move |x: u32| {
        const M: [u8; 4] = [0xfc, 0xf3, 0xcf, 0x3f];
        let mut z = [0; 4];
        for (n, x) in x.to_le_bytes().into_iter().enumerate() {
            for (m, z) in z.iter_mut().enumerate() {
                *z ^= boxes[n % 2][usize::from(x)] & M[(n + m) % 4];
            }
        }
        u32::from_le_bytes(z)
    };

    let (mut first, mut second) = halves(key);
    let round_keys = Vec::from_iter((1..=16).map(|i| {
        let ([key0, key1], [key2, key3]) = (words(first), words(second));
        let kc = 0x9e37_79b9_u32.rotate_left(i - 1);
        match i % 2 {
            1 => first = first.rotate_right(8),
            _ => second = second.rotate_left(8),
        }
        let k0 = g(key0.wrapping_add(key2).wrapping_sub(kc));
        (k0, g(key1.wrapping_sub(key3).wrapping_add(kc)))
    }));

    Box::new(move |block| {
        let (mut l, mut r) = halves(block);
        for &(k0, k1) in &round_keys {
            let [r0, r1] = words(r);
            let inner = g(r0 ^ k0 ^ r1 ^ k1);
            let middle = g(inner.wrapping_add(r0 ^ k0));
            let outer = g(middle.wrapping_add(inner));
            let f = (u64::from(outer.wrapping_add(middle)) << 32) | u64::from(outer);
            (l, r) = (r, l ^ f);
        }
        block.copy_from_slice([r, l].map(u64::to_be_bytes).as_flattened());
    })
}

fn halves(bytes: &[u8]) -> (u64, u64) {
    let whole = u128::from_be_bytes(bytes.try_into().unwrap());
    ((whole >> 64) as u64, whole as u64)
}

fn words(half: u64) -> [u32; 2] {
    [(half >> 32) as u32, half as u32]
}
