//! Test cases of McGrew and Viega, "The Galois/Counter Mode of Operation (GCM)", appendix B.

use vc4_crypto::Device;

use crate::case::*;
use crate::support::*;

const KEY: &str = "feffe9928665731c6d6a8f9467308308";
const ASSOCIATED_DATA: &str = "feedfacedeadbeeffeedfacedeadbeefabaddad2";
const PLAINTEXT: &str = "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72\
                         1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b39";
const NONCE: &str = "cafebabefacedbaddecaf888";

/// Key length, nonce, ciphertext and tag of cases 4, 5, 6, 10 and 16.
const ANSWERS: [(usize, &str, &str, &str); 5] = [
    (
        16,
        NONCE,
        "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e\
         21d514b25466931c7d8f6a5aac84aa051ba30b396a0aac973d58e091",
        "5bc94fbc3221a5db94fae95ae7121a47",
    ),
    (
        16,
        "cafebabefacedbad",
        "61353b4c2806934a777ff51fa22a4755699b2a714fcdc6f83766e5f97b6c7423\
         73806900e49f24b22b097544d4896b424989b5e1ebac0f07c23f4598",
        "3612d2e79e3b0785561be14aaca2fccb",
    ),
    (
        16,
        "9313225df88406e555909c5aff5269aa6a7a9538534f7da1e4c303d2a318a728\
         c3c0c95156809539fcf0e2429a6b525416aedbf5a0de6a57a637b39b",
        "8ce24998625615b603a033aca13fb894be9112a5c3a211a8ba262a3cca7e2ca7\
         01e4a9a4fba43c90ccdcb281d48c7c6fd62875d2aca417034c34aee5",
        "619cc5aefffe0bfa462af43c1699d050",
    ),
    (
        24,
        NONCE,
        "3980ca0b3c00e841eb06fac4872a2757859e1ceaa6efd984628593b40ca1e19c\
         7d773d00c144c525ac619d18c84a3f4718e2448b2fe324d9ccda2710",
        "2519498e80f1478f37ba55bd6d27618c",
    ),
    (
        32,
        NONCE,
        "522dc1f099567d07f47f37a32a84427d643a8cdcbfe5c0c97598a2bd2555d1aa\
         8cb08e48590dbb3da7b08b1056828838c5f61e6393ba7a0abcc9f662",
        "76fc6ece0f4e1768cddf8853bb2d551b",
    ),
];

pub(crate) fn check_all(device: &Device) {
    let bytes = |digits| hex::decode(digits).unwrap();
    for (key_len, nonce, ciphertext, tag) in ANSWERS {
        let key = &bytes(KEY).repeat(2)[..key_len];
        let case = Case {
            nonce: bytes(nonce),
            associated_data: bytes(ASSOCIATED_DATA),
            plaintext: bytes(PLAINTEXT),
            ciphertext: bytes(ciphertext),
            tag: bytes(tag),
        };
        with_key_size!(key_len, |K, Aes| case
            .check(&cipher_with::<K>(device, key), 0));
    }
}

#[test]
fn the_designers_test_cases_pass() {
    let device = strict();
    check_all(&device);
    assert_all_on_gpu(&device, 2 * 60 * ANSWERS.len());
}

#[test]
fn even_an_empty_message_runs_on_the_gpu() {
    let device = strict();
    let gcm: vc4_crypto::Vc4Aes128Gcm = cipher_with(&device, &[0; 16]);
    let tag = gcm.try_encrypt(&[0; 12], &[], &mut []).unwrap();
    assert_eq!(hex::encode(tag), "58e2fccefa7e3061367f1d57a4e7455a");
    // The powers of the hash key, and the message.
    assert_eq!(device.stats().launches, 2);
}
