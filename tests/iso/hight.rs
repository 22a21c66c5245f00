//! HIGHT, against a plain model of KISA's description (draft-kisa-hight-00, section 3).

use vc4_crypto::Vc4Hight;

use crate::case::Encryptor;
use crate::harness::conformance;
use crate::published::Mode;

conformance!(hight128: Vc4Hight {
    key_lens: &[16],
    reference,
    vectors: &[
        ("hight/hight.txt", Mode::Ecb, 15),
        ("hight/hight.txt", Mode::Cbc, 8),
        ("hight/hight.txt", Mode::Ctr, 52),
    ],
});

fn reference(key: &[u8]) -> Encryptor {
    let (key, sk) = (key.to_vec(), subkeys(key));
    let f0 = |x: u8| x.rotate_left(1) ^ x.rotate_left(2) ^ x.rotate_left(7);
    let f1 = |x: u8| x.rotate_left(3) ^ x.rotate_left(4) ^ x.rotate_left(6);
    Box::new(move |x| {
        whiten(x, &key[12..]);
        for (round, sk) in sk.chunks(4).enumerate() {
            x[1] = x[1].wrapping_add(f1(x[0]) ^ sk[0]);
            x[3] ^= f0(x[2]).wrapping_add(sk[1]);
            x[5] = x[5].wrapping_add(f1(x[4]) ^ sk[2]);
            x[7] ^= f0(x[6]).wrapping_add(sk[3]);
            if round < 31 {
                x.rotate_right(1);
            }
        }
        whiten(x, &key[..4]);
    })
}

fn whiten(x: &mut [u8], wk: &[u8]) {
    x[0] = x[0].wrapping_add(wk[0]);
    x[2] ^= wk[1];
    x[4] = x[4].wrapping_add(wk[2]);
    x[6] ^= wk[3];
}

fn subkeys(key: &[u8]) -> [u8; 128] {
    let mut s = vec![0, 1, 0, 1, 1, 0, 1];
    for i in 1..128 {
        s.push(s[i + 2] ^ s[i - 1]);
    }
    let d = |i: usize| (0..7).map(|bit| s[i + bit] << bit).sum();
    let mut sk = [0; 128];
    for i in 0..8 {
        for j in 0..8 {
            sk[16 * i + j] = key[(8 + j - i) % 8].wrapping_add(d(16 * i + j));
            sk[16 * i + j + 8] = key[(8 + j - i) % 8 + 8].wrapping_add(d(16 * i + j + 8));
        }
    }
    sk
}
