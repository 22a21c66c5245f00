//! RSA in `dgst` and `pkeyutl`.

use crate::setup::{Folder, data};

const VERIFY: &str = "dgst -verify public.pem -signature signature";
const ENCRYPT: &str = "pkeyutl -encrypt -pubin -inkey public.pem -in message -out secret";
const DECRYPT: &str = "pkeyutl -decrypt -inkey key.pem -in secret";
const OAEP: &str = "-pkeyopt rsa_padding_mode:oaep";

#[test]
fn v15_signatures_match() {
    let sha2 = [
        "sha224",
        "sha256",
        "sha384",
        "sha512",
        "sha512-224",
        "sha512-256",
    ];
    let others = ["sha1", "sha3-224", "sha3-256", "sha3-384", "sha3-512"];
    let cases = [
        (1024, &sha2[..]),
        (1030, &others),
        (2048, &["sha256"]),
        (3072, &["sha384"]),
    ];
    for (bits, digests) in cases {
        let folder = Folder::with_rsa(bits);
        for digest in digests {
            folder
                .run(&format!(
                    "dgst -{digest} -sign key.pem -out signature message"
                ))
                .assert_gpu_only();
            assert_eq!(
                folder.read("signature"),
                folder.stock(&format!("dgst -{digest} -sign key.pem message"))
            );
            folder
                .same(&format!("{VERIFY} -{digest} message"))
                .assert_gpu_only();
        }
    }
}

#[test]
fn pss_signatures_are_interchangeable() {
    // With 1025 bits, the encoded message is a byte shorter than the modulus.
    for (bits, options) in [
        (1024, ""),
        (1024, "-sigopt rsa_pss_saltlen:digest -sha384"),
        (1024, "-sigopt rsa_pss_saltlen:auto"),
        (1024, "-sigopt rsa_pss_saltlen:7 -sigopt rsa_mgf1_md:sha1"),
        (1025, "-sigopt rsa_pss_saltlen:max"),
    ] {
        let folder = Folder::with_rsa(bits);
        let options = format!("-sigopt rsa_padding_mode:pss {options} message");
        let sign = format!("dgst -sign key.pem -out signature {options}");
        folder.run(&sign).assert_gpu_only();
        folder.stock(&format!("{VERIFY} {options}"));
        folder.stock(&sign);
        folder
            .same(&format!("{VERIFY} {options}"))
            .assert_gpu_only();
    }
}

/// A certificate states the salt's length, so it must be the one that OpenSSL would choose.
#[test]
fn the_default_salt_is_openssls() {
    let folder = Folder::with_rsa(1024);
    folder
        .run("req -x509 -key key.pem -subj /CN=a -sigopt rsa_padding_mode:pss -out a.pem")
        .assert_gpu_only();
    folder.stock("verify -check_ss_sig -CAfile a.pem a.pem");
}

#[test]
fn wrong_signatures_are_refused() {
    let folder = Folder::with_rsa(1024);
    folder.write("other", data(33));
    let pss = |salt| format!("-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:{salt}");
    for (signed, verified) in [
        ("message".into(), "other".into()),
        ("message".into(), "-sha3-256 message".into()),
        (format!("{} message", pss(8)), format!("{} other", pss(8))),
        (format!("{} message", pss(8)), format!("{} message", pss(9))),
    ] {
        let [signed, verified]: [String; 2] = [signed, verified];
        folder.stock(&format!("dgst -sign key.pem -out signature {signed}"));
        let stats = folder.fails_on("emulator", &format!("{VERIFY} {verified}"), "rsa routines");
        assert!(stats.launches > 0);
    }
    for signature in [vec![0xff; 128], data(127)] {
        folder.write("signature", signature);
        folder.fails_on("emulator", &format!("{VERIFY} message"), "rsa routines");
    }
}

#[test]
fn oaep_is_interchangeable() {
    let folder = Folder::with_rsa(1024);
    for options in [
        "",
        "-pkeyopt rsa_oaep_md:sha256",
        "-pkeyopt rsa_oaep_md:sha224 -pkeyopt rsa_mgf1_md:sha1 -pkeyopt rsa_oaep_label:c0ffee",
    ] {
        let [encrypt, decrypt] =
            [ENCRYPT, DECRYPT].map(|command| format!("{command} {OAEP} {options}"));
        folder.run(&encrypt).assert_gpu_only();
        assert_eq!(folder.stock(&decrypt), folder.read("message"));
        folder.stock(&encrypt);
        folder.same(&decrypt).assert_gpu_only();
    }
    let stats = folder.fails_on(
        "emulator",
        &format!("{DECRYPT} {OAEP}"),
        "oaep decoding error",
    );
    assert!(stats.launches > 0);
    folder.write("message", data(100));
    folder.fails_on("emulator", &format!("{ENCRYPT} {OAEP}"), "data too large");
}

#[test]
fn unpadded_and_unhashed_operations_match() {
    let folder = Folder::with_rsa(1024);
    folder.write("number", [&[0][..], &data(127)].concat());
    for operation in ["encrypt", "decrypt", "verifyrecover"] {
        let options = "-inkey key.pem -in number -pkeyopt rsa_padding_mode:none";
        folder
            .same(&format!("pkeyutl -{operation} {options}"))
            .assert_gpu_only();
    }
    for options in ["", "-pkeyopt digest:sha256"] {
        let options = format!("-inkey key.pem -in message {options}");
        folder
            .same(&format!("pkeyutl -sign {options}"))
            .assert_gpu_only();
        folder.stock(&format!("pkeyutl -sign {options} -out signature"));
        folder
            .same(&format!("pkeyutl -verify {options} -sigfile signature"))
            .assert_gpu_only();
    }
}

#[test]
fn other_paddings_and_digests_go_to_openssl() {
    let folder = Folder::with_rsa(1024);
    folder.run(ENCRYPT).assert_cpu_only();
    folder.same(DECRYPT).assert_cpu_only();
    assert_eq!(folder.stock(DECRYPT), folder.read("message"));

    for options in ["-md5", "-sigopt rsa_padding_mode:x931"] {
        folder
            .run(&format!(
                "dgst -sign key.pem -out signature {options} message"
            ))
            .assert_cpu_only();
        folder
            .same(&format!("{VERIFY} {options} message"))
            .assert_cpu_only();
    }
    folder.stock("pkeyutl -sign -inkey key.pem -in message -out signature");
    folder
        .same("pkeyutl -verifyrecover -inkey key.pem -in signature")
        .assert_cpu_only();
}
