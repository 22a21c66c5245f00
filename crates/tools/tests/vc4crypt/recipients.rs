//! Files for public keys. `bob.crt` is Bob's certificate, and `ca.crt` has issued it.

use std::fs;

use crate::common::{assert_same, random_bytes};
use crate::harness::{CHUNK, MISUSE, PREAMBLE, REJECTED, Scratch, assert_ran_on_gpu, assert_says};
use crate::reader;

const FOR_ALICE: &str = "vc4crypt encrypt plain --recipient alice.pub";
/// A header with one key of 2048 bits.
const HEADER: usize = 16 + 32 + 4 + 256;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("plain", "hello\n");
    scratch
}

/// Copies one of the library's test keys to `other.key`, with its public half in `other.pub`.
fn add_other_key(scratch: &Scratch, name: &str) {
    let keys = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/rsa/keys");
    scratch.write("other.key", fs::read(format!("{keys}/{name}.pem")).unwrap());
    scratch.succeeds("openssl pkey -in other.key -pubout -out other.pub");
}

#[test]
fn each_recipient_opens_the_file_here_and_with_openssl() {
    let scratch = scratch();
    for len in [0, CHUNK, 3 * CHUNK + 5] {
        let plain = random_bytes(3, len);
        scratch.write("plain", &plain);
        let said = scratch.succeeds(&format!(
            "{FOR_ALICE} -r bob.crt --device emulator > sealed"
        ));
        assert_ran_on_gpu(&said, len);
        for key in ["alice.key", "bob.key"] {
            scratch.succeeds(&format!(
                "vc4crypt decrypt -i {key} < sealed > back && cmp plain back"
            ));
            let opened = reader::open(&scratch.read("sealed"), &scratch.read(key));
            assert_same(&opened, &plain, key);
        }
    }
}

#[test]
fn every_file_gets_a_fresh_key() {
    let scratch = scratch();
    let [first, second] = [(); 2].map(|()| {
        scratch.succeeds(&format!("{FOR_ALICE} > sealed"));
        reader::unwrap_key(&scratch.read("sealed"), &scratch.read("alice.key")).0
    });
    assert_ne!(first, second);
}

#[test]
fn a_key_that_is_too_large_for_the_gpu_works_on_it() {
    let scratch = scratch();
    add_other_key(&scratch, "4104");
    for arguments in [
        "encrypt plain -r other.pub -o sealed",
        "decrypt sealed -i other.key -o back",
    ] {
        assert_ran_on_gpu(
            &scratch.succeeds(&format!("vc4crypt {arguments} --device emulator")),
            6,
        );
    }
    scratch.succeeds("cmp plain back");
}

#[test]
fn a_recipient_is_read_however_it_was_saved() {
    let scratch = scratch();
    for save in [
        "openssl pkey -in bob.key -pubout",
        "openssl pkey -in bob.key -pubout -outform DER",
        "openssl rsa -in bob.key -RSAPublicKey_out",
        "openssl x509 -in bob.crt -outform DER",
        "openssl x509 -in bob.crt -text -pubkey",
        "openssl x509 -in bob.crt -addtrust emailProtection",
        "cat bob.crt ca.crt",
        "cat ca.crt bob.crt",
        "cat bob.key bob.crt bob.crt ca.crt",
        r"printf '\357\273\277'; sed 's/^/  /; s/$/\r/' bob.crt",
        "iconv -t UTF-16 bob.crt",
    ] {
        scratch.succeeds(&format!(
            "{{ {save}; }} > saved && vc4crypt encrypt plain -r saved > sealed \
             && vc4crypt decrypt sealed -i bob.key | cmp - plain"
        ));
    }
}

#[test]
fn an_identity_is_read_however_it_was_saved() {
    let scratch = scratch();
    for save in [
        "openssl rsa -in bob.key -traditional",
        "openssl pkey -in bob.key -outform DER",
        r"cat ca.crt bob.crt bob.key | sed 's/$/\r/'",
    ] {
        scratch.succeeds(&format!("{save} | vc4crypt decrypt recipients-v1.enc -i -"));
    }
}

#[test]
fn unusable_keys_are_refused_with_the_cause() {
    let scratch = scratch();
    add_other_key(&scratch, "1339");
    scratch.succeeds(
        "cat alice.pub other.pub > two.pub; cat alice.pub bob.crt > mixed; sed 3d bob.crt > bad.crt; \
         head -c 1048577 /dev/zero > huge; \
         openssl req -x509 -key alice.key -subj /CN=alice | cat - bob.crt > two.crt; \
         openssl req -x509 -key other.key -subj /CN=weak > weak.crt; \
         openssl req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=ed > ed.crt; \
         openssl pkey -in alice.key -aes128 -passout pass:sesame > locked.key",
    );
    for (arguments, reason) in [
        (
            "encrypt plain -r alice.pub -r other.pub",
            "\"other.pub\" cannot be used: the key has 1339 bits",
        ),
        ("encrypt plain -r weak.crt", "at least 2048"),
        ("encrypt plain -r two.pub", "several owners"),
        ("encrypt plain -r two.crt", "several owners"),
        ("encrypt plain -r mixed", "several owners"),
        ("encrypt plain -r bad.crt", "is damaged"),
        ("encrypt plain -r ed.crt", "an RSA key is needed"),
        ("encrypt plain -r alice.key", "holds a private key"),
        ("encrypt plain -r 128.key", "holds no key"),
        ("encrypt plain -r huge", "more than 1048576 bytes"),
        ("encrypt plain -k alice.pub", "goes with --recipient"),
        (
            "encrypt plain -r alice.pub -k 128.key",
            "cannot be used with",
        ),
        ("encrypt plain -r alice.pub -p", "cannot be used with"),
        ("decrypt recipients-v1.enc -i other.key", "at least 2048"),
        (
            "decrypt recipients-v1.enc -i alice.pub",
            "the private key is needed",
        ),
        (
            "decrypt recipients-v1.enc -i locked.key",
            "the key is encrypted",
        ),
        (
            "decrypt recipients-v1.enc",
            "name the private key with --identity",
        ),
    ] {
        scratch.fails(MISUSE, &format!("vc4crypt {arguments} -o out"), reason);
    }
}

#[test]
fn recipients_are_limited_and_listed_once() {
    let scratch = scratch();
    let script = |count: usize| format!("{FOR_ALICE} {} -o out", "-r alice.pub ".repeat(count - 1));
    scratch.fails(MISUSE, &script(65), "at most 64");
    scratch.succeeds(&script(64));
    assert_eq!(scratch.read("out").len(), HEADER + PREAMBLE + 6 + 16);
}

#[test]
fn no_key_file_is_overwritten() {
    let scratch = scratch();
    for script in [
        &format!("{FOR_ALICE} -r bob.crt -f -o bob.crt"),
        "vc4crypt decrypt recipients-v1.enc -i alice.key -f -o alice.key",
    ] {
        scratch.fails(MISUSE, script, "same file");
    }
}

#[test]
fn a_wrong_key_is_called_that() {
    let scratch = scratch();
    scratch.succeeds(&format!("{FOR_ALICE} -o sealed"));
    let said = scratch.fails(
        REJECTED,
        "vc4crypt decrypt sealed -i bob.key -o out",
        "wrong key",
    );
    let digest = scratch.succeeds("openssl pkey -pubin -in alice.pub -outform DER | sha256sum >&2");
    assert_says(&said, &format!("the file is for {}", &digest[..64]));

    for (arguments, reason) in [
        ("sealed -k 128.key", "name the private key with --identity"),
        (
            "sealed --passphrase-file passphrase.txt",
            "name the private key with --identity",
        ),
        ("128.enc -i alice.key", "not encrypted to a public key"),
        (
            "passphrase-v1.enc -i alice.key",
            "encrypted with a passphrase",
        ),
    ] {
        scratch.fails(
            REJECTED,
            &format!("vc4crypt decrypt {arguments} -o out"),
            reason,
        );
    }
}

#[test]
fn every_field_of_the_header_counts() {
    let scratch = scratch();
    let file = scratch.read("recipients-v1.enc");
    let end = HEADER + 32 + 4 + 384;
    let decrypt = "vc4crypt decrypt bad -i alice.key -o out";
    // Every byte near the start of an entry, and a sample of the wrapped keys and the preamble.
    let samples = (60..end + PREAMBLE).step_by(23);
    for offset in (0..60).chain(HEADER - 1..HEADER + 37).chain(samples) {
        let mut flipped = file.clone();
        flipped[offset] ^= 1;
        scratch.write("bad", flipped);
        scratch.fails(REJECTED, decrypt, "damaged");
        scratch.write("bad", &file[..offset]);
        scratch.fails(REJECTED, decrypt, "cut short");
    }

    let without_bob = [&file[..15], &[1], &file[16..HEADER], &file[end..]].concat();
    scratch.write("bad", without_bob);
    scratch.fails(REJECTED, decrypt, "its header was altered");
}

#[test]
fn a_header_beyond_the_limits_is_refused_unread() {
    let scratch = scratch();
    for (offset, value, reason) in [
        (8, 2, "needs a newer vc4crypt"),
        (12, 0, "0 recipients"),
        (12, 65, "65 recipients, outside the limits of 1 to 64"),
        (48, 255, "255 bytes of wrapped key"),
        (48, u32::MAX, "outside the limits of 256 to 2048"),
    ] {
        let start = &scratch.read("recipients-v1.enc")[..offset];
        scratch.write("bad", [start, &value.to_be_bytes()].concat());
        scratch.fails(REJECTED, "vc4crypt decrypt bad -i alice.key", reason);
    }
}
