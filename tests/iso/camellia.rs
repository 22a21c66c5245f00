//! Camellia, against the `camellia` crate.

use camellia::{Camellia128, Camellia192, Camellia256};
use vc4_crypto::{Vc4Camellia128, Vc4Camellia192, Vc4Camellia256};

use crate::case::stock;
use crate::harness::conformance;
use crate::published::Mode;

/// `nessie` is the number of NESSIE's vectors for the key size. The other files treat the sizes alike.
const fn vectors(nessie: usize) -> [(&'static str, Mode, usize); 5] {
    [
        ("camellia/camellia.txt", Mode::Ecb, nessie),
        ("camellia/camellia-cbc.txt", Mode::Cbc, 4),
        ("camellia/camellia-cfb.txt", Mode::Cfb, 4),
        ("camellia/camellia-ofb.txt", Mode::Ofb, 4),
        ("camellia/rfc5528-ctr.txt", Mode::Ctr, 3),
    ]
}

conformance!(camellia128: Vc4Camellia128, xts {
    key_lens: &[16],
    reference: stock::<Camellia128>,
    vectors: &vectors(512),
});
conformance!(camellia192: Vc4Camellia192, xts {
    key_lens: &[24],
    reference: stock::<Camellia192>,
    vectors: &vectors(576),
});
conformance!(camellia256: Vc4Camellia256, xts {
    key_lens: &[32],
    reference: stock::<Camellia256>,
    vectors: &vectors(640),
});

#[test]
fn agrees_with_openssl() {
    camellia128::CIPHER.agrees_with_openssl("camellia-128");
    camellia192::CIPHER.agrees_with_openssl("camellia-192");
    camellia256::CIPHER.agrees_with_openssl("camellia-256");
}
