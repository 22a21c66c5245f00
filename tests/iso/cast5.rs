//! CAST5, against the `cast5` crate and OpenSSL.

use vc4_crypto::Vc4Cast5;

use crate::case::stock;
use crate::harness::conformance;
use crate::published::Mode;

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
