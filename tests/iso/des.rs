//! DES and Triple DES, against NIST's vectors, the `des` crate and OpenSSL.

use ::des::{Des, TdesEde2, TdesEde3};
use vc4_crypto::{Vc4Des, Vc4TdesEde2, Vc4TdesEde3};

use crate::case::{Case, stock};
use crate::harness::conformance;
use crate::published::Mode;
use crate::subject::Operation::{Decrypt, Encrypt};
use crate::support::random_bytes;

conformance!(one_key: Vc4Des {
    key_lens: &[8],
    reference: stock::<Des>,
    vectors: &[
        ("des/TECBinvperm.rsp", Mode::Ecb, 128),
        ("des/TECBpermop.rsp", Mode::Ecb, 64),
        ("des/TECBsubtab.rsp", Mode::Ecb, 38),
        ("des/TECBvarkey.rsp", Mode::Ecb, 112),
        ("des/TECBvartext.rsp", Mode::Ecb, 128),
        ("des/ctr.vec", Mode::Ctr, 7),
    ],
});

conformance!(two_keys: Vc4TdesEde2 {
    key_lens: &[16],
    reference: stock::<TdesEde2>,
    vectors: &[
        ("des/TECBMMT2.rsp", Mode::Ecb, 20),
        ("des/TCBCMMT2.rsp", Mode::Cbc, 20),
        ("des/TCFB64MMT2.rsp", Mode::Cfb, 20),
        ("des/TOFBMMT2.rsp", Mode::Ofb, 20),
    ],
});

conformance!(three_keys: Vc4TdesEde3 {
    key_lens: &[24],
    reference: stock::<TdesEde3>,
    vectors: &[
        ("des/TECBMMT3.rsp", Mode::Ecb, 20),
        ("des/TCBCMMT3.rsp", Mode::Cbc, 20),
        ("des/TCFB64MMT3.rsp", Mode::Cfb, 20),
        ("des/TOFBMMT3.rsp", Mode::Ofb, 20),
        ("des/ctr.vec", Mode::Ctr, 24),
    ],
});

#[test]
fn agrees_with_openssl() {
    one_key::CIPHER.agrees_with_openssl("des");
    two_keys::CIPHER.agrees_with_openssl("des-ede");
    three_keys::CIPHER.agrees_with_openssl("des-ede3");
}

/// A weak key undoes itself, and the parity bits change nothing.
#[test]
fn weak_keys_are_accepted_with_any_parity() {
    let weak_keys: [u64; 4] = [
        0x0101_0101_0101_0101,
        0xfefe_fefe_fefe_fefe,
        0xe0e0_e0e0_f1f1_f1f1,
        0x1f1f_1f1f_0e0e_0e0e,
    ];
    let (plaintext, iv) = (random_bytes(0, 24), vec![0; 8]);
    // Triple DES with equal keys is DES.
    for cipher in [one_key::CIPHER, two_keys::CIPHER, three_keys::CIPHER] {
        let mut cases = Vec::new();
        for weak in weak_keys {
            let mut ciphertext = plaintext.clone();
            (ciphertext.chunks_mut(8)).for_each(stock::<Des>(&weak.to_be_bytes()));
            for (operation, parity) in [(Encrypt, 0), (Decrypt, 0x0100_0101_0000_0101)] {
                let key = (weak ^ parity).to_be_bytes().repeat(cipher.key_lens[0] / 8);
                let (secrets, plaintext) = ((key, iv.clone()), plaintext.clone());
                cases.push(Case::known(
                    operation,
                    secrets,
                    ciphertext.clone(),
                    plaintext,
                ));
            }
        }
        cipher.check(&cases);
    }
}
