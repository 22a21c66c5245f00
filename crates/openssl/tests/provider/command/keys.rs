//! What our key manager captures but does not speed up.

use crate::setup::{Folder, Stats};

#[test]
fn keys_are_generated() {
    let folder = Folder::new();
    let options = "-pkeyopt rsa_keygen_bits:1024 -pkeyopt rsa_keygen_primes:3";
    for (command, expected) in [
        (
            &*format!("genpkey -algorithm RSA {options} -out key.pem"),
            "1024 bit, 3 primes",
        ),
        ("genrsa -3 -out key.pem 1024", "publicExponent: 3 "),
        (
            "genpkey -algorithm RSA-PSS -out key.pem",
            "No PSS parameter restrictions",
        ),
    ] {
        folder.run(command);
        let text = folder.stock("pkey -in key.pem -check -text -noout");
        assert!(String::from_utf8_lossy(&text).contains(expected));
    }
}

#[test]
fn keys_are_printed_converted_and_checked() {
    let folder = Folder::with_rsa(1024);
    for command in [
        "pkey -in key.pem -text",
        "pkey -in key.pem -check -noout",
        "pkey -in key.pem -pubout -outform DER",
        "pkey -in key.pem -traditional",
        "pkey -pubin -in public.pem -text -pubcheck",
        "rsa -in key.pem -check -modulus -RSAPublicKey_out",
        "rsa -in key.pem -outform MSBLOB",
        "pkcs8 -topk8 -nocrypt -in key.pem",
    ] {
        assert_eq!(folder.same(command), Stats::default());
    }
}

#[test]
fn certificates_are_made_and_verified() {
    let folder = Folder::with_rsa(1024);
    let authority = "req -x509 -newkey rsa:2048 -noenc -keyout ca.key -subj /CN=ca -out ca.pem";
    folder
        .run(&format!("{authority} -addext basicConstraints=CA:TRUE"))
        .assert_gpu_only();
    folder
        .same("verify -check_ss_sig -CAfile ca.pem ca.pem")
        .assert_gpu_only();
    folder
        .same("req -new -key key.pem -subj /CN=leaf")
        .assert_gpu_only();

    folder.stock("req -new -key key.pem -subj /CN=leaf -out request.pem");
    let issue = "x509 -req -in request.pem -CA ca.pem -set_serial 1 -out leaf.pem";
    for options in [
        "-sha384",
        "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:20",
    ] {
        folder
            .run(&format!("{issue} -CAkey ca.key {options}"))
            .assert_gpu_only();
        folder
            .same("verify -CAfile ca.pem leaf.pem")
            .assert_gpu_only();
    }
    folder.fails_on(
        "emulator",
        &format!("{issue} -CAkey key.pem -out none"),
        "mismatch",
    );

    let bundle = "pkcs12 -export -inkey key.pem -in leaf.pem -passout pass:word -certpbe NONE";
    folder
        .run(&format!("{bundle} -out bundle"))
        .assert_gpu_only();
    folder
        .same("pkcs12 -in bundle -passin pass:word -noenc")
        .assert_gpu_only();
}

#[test]
fn unusual_keys_go_to_openssl() {
    for options in [
        "rsa_keygen_bits:512",
        "rsa_keygen_bits:4160 -pkeyopt rsa_keygen_primes:4",
        "rsa_keygen_bits:1024 -pkeyopt rsa_keygen_primes:3",
        "rsa_keygen_bits:1024 -pkeyopt rsa_keygen_pubexp:0x100000000000000001",
    ] {
        let folder = Folder::with_key(&format!("-algorithm RSA -pkeyopt {options}"));
        folder.same("dgst -sign key.pem message").assert_cpu_only();
        folder.stock("dgst -sign key.pem -out signature message");
        folder.same("dgst -verify public.pem -signature signature message");
    }
}

#[test]
fn other_kinds_of_key_still_sign() {
    for options in [
        "RSA-PSS -pkeyopt rsa_keygen_bits:1024 -pkeyopt rsa_pss_keygen_md:sha256",
        "EC -pkeyopt group:P-256",
    ] {
        let folder = Folder::with_key(&format!("-algorithm {options}"));
        folder.run("dgst -sign key.pem -out signature message");
        folder.same("dgst -verify public.pem -signature signature message");
    }
}
