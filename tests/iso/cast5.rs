//! CAST5, against the `cast5` crate and OpenSSL.

use vc4_crypto::Vc4Cast5;
use vc4_crypto::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};

use crate::alone::in_own_process;
use crate::case::stock;
use crate::harness::conformance;
use crate::published::Mode;
use crate::support::{assert_all_on_gpu, random_bytes};

conformance!(cast128: Vc4Cast5 {
    key_lens: &[5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
    reference: stock::<::cast5::Cast5>,
    vectors: &[
        ("cast5/cast5-ecb.txt", Mode::Ecb, 3),
        ("cast5/cast5-cbc.txt", Mode::Cbc, 20),
        ("cast5/cast5-cfb.txt", Mode::Cfb, 20),
        ("cast5/cast5-ofb.txt", Mode::Ofb, 20),
        ("cast5/cast5-ctr.txt", Mode::Ctr, 3),
    ],
});

#[test]
fn agrees_with_openssl() {
    cast128::CIPHER.agrees_with_openssl("cast5");
}

#[test]
fn the_traits_take_every_key_length() {
    in_own_process(|| {
        for len in 0..=17 {
            let key = random_bytes(1, len);
            let ours = Vc4Cast5::new_from_slice(&key);
            assert_eq!(ours.is_ok(), (5..=16).contains(&len), "{len} bytes");
            let Ok(ours) = ours else { continue };
            let (mut block, mut expected) = ([7; 8].into(), [7; 8]);
            stock::<::cast5::Cast5>(&key)(&mut expected);
            ours.encrypt_block(&mut block);
            assert_eq!(block, expected);
            ours.decrypt_block(&mut block);
            assert_eq!(block, [7; 8]);
            assert_all_on_gpu(ours.device(), 16 * (len - 4));
        }
    });
}
