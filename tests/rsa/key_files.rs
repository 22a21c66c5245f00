//! Key files as people have them, beside what the `openssl` command makes of them.

use std::process::{Command, Output};
use std::{fs, io};

use num_bigint::BigUint;
use proptest::prelude::*;
use rsa::pkcs1::{
    DecodeRsaPrivateKey, DecodeRsaPublicKey, OtherPrimeInfo, RsaPrivateKeyRef, UintRef,
};
use rsa::pkcs8::der::Encode;
use rsa::pkcs8::der::asn1::OctetStringRef;
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey, PrivateKeyInfoRef};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use vc4_crypto::{Device, Vc4Rsa, Vc4RsaPublic, read_rsa_private_key, read_rsa_public_key};

use crate::common::{key, key_path};

/// Runs a script in a folder that has `contents` in the file `key`.
fn shell(script: &str, contents: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("key"), contents).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(&folder);
    shell.output().unwrap()
}

fn stored(name: &str) -> Vec<u8> {
    fs::read(key_path(name)).unwrap()
}

/// What a script prints, given the 1024-bit key.
fn made_by(script: &str) -> Vec<u8> {
    let output = shell(script, &stored("1024"));
    assert!(output.status.success(), "{script}: {output:?}");
    output.stdout
}

#[track_caller]
fn assert_says<T>(outcome: vc4_crypto::Result<T>, expected: &str) {
    let said = outcome.err().expect(expected).to_string();
    assert!(said.contains(expected), "expected {expected:?} in {said:?}");
}

const CERTIFICATE: &str = "openssl req -x509 -key key -subj /CN=test";

#[test]
fn what_openssl_reads_gives_the_same_key() {
    for script in [
        "openssl rsa -in key -traditional",
        "openssl rsa -in key -traditional -outform DER",
        "openssl pkcs8 -in key -topk8 -nocrypt -outform DER; echo",
        "openssl pkey -in key -text",
        "openssl rsa -in key -text",
        &format!("{CERTIFICATE}; cat key; {CERTIFICATE}"),
        "openssl pkey -in key -pubout; cat key; openssl genpkey -algorithm ed25519",
        "echo; cat key; echo; echo",
        "sed 's/$/  /' key",
        "sed 's/$/\\r/' key",
        "sed '/^-/!s/^/\\t/' key",
        "printf '\\357\\273\\277'; cat key",
        "printf 'Bag Attributes\\n  friendlyName: caf\\351\\n'; cat key",
        "head -c -1 key",
        "head -1 key; grep -v - key | tr -d '\\n' | fold -w 76; echo; tail -1 key",
    ] {
        let file = made_by(script);
        let theirs = shell("openssl pkey -in key", &file);
        assert_eq!(theirs.stdout, made_by("openssl pkey -in key"), "{script}");
        assert_eq!(read_rsa_private_key(&file[..]), Ok(key("1024")), "{script}");
    }
}

#[test]
fn other_layouts_give_the_same_key() {
    for script in [
        "sed 's/^/    /' key",
        "sed G key",
        "tr '\\n' '\\r' < key",
        "iconv -t UTF-16 key",
        &format!("{CERTIFICATE} | head -3; printf '\\357\\273\\277'; cat key"),
    ] {
        let read = read_rsa_private_key(&made_by(script)[..]);
        assert_eq!(read, Ok(key("1024")), "{script}");
    }
}

#[test]
fn public_keys_are_read_in_every_form() {
    for script in [
        "openssl pkey -in key -pubout -text_pub",
        "openssl pkey -in key -pubout -outform DER",
        "openssl rsa -in key -RSAPublicKey_out -outform DER",
        &format!("{CERTIFICATE}; cat key; openssl rsa -in key -RSAPublicKey_out"),
    ] {
        let read = read_rsa_public_key(&made_by(script)[..]);
        assert_eq!(read, Ok(key("1024").to_public_key()), "{script}");
    }
    for (script, cause) in [
        ("cat key", "holds a private key"),
        (CERTIFICATE, "holds a certificate"),
        ("openssl genrsa 512 | openssl pkey -pubout", "has 512 bits"),
    ] {
        assert_says(read_rsa_public_key(&made_by(script)[..]), cause);
    }
}

#[test]
fn refusals_name_their_cause() {
    let encrypt = "-in key -passout pass:word";
    let generate = "openssl genpkey -pkeyopt rsa_keygen_bits:1024 -algorithm";
    for (script, cause) in [
        (&*format!("openssl pkey {encrypt} -aes128"), "is encrypted"),
        (
            &format!("openssl rsa {encrypt} -aes128 -traditional"),
            "is encrypted",
        ),
        (
            &format!("openssl pkcs8 {encrypt} -topk8 -outform DER"),
            "is encrypted",
        ),
        (
            "openssl pkcs12 -export -nocerts -inkey key -passout pass:",
            "PKCS#12",
        ),
        ("openssl pkey -in key -pubout", "holds a public key"),
        (
            "openssl rsa -in key -RSAPublicKey_out -outform DER",
            "holds a public key",
        ),
        (CERTIFICATE, "holds a certificate"),
        (
            &format!("{CERTIFICATE} -outform DER"),
            "holds a certificate",
        ),
        ("openssl genpkey -algorithm ed25519", "another algorithm"),
        (
            "openssl ecparam -genkey -name prime256v1",
            "another algorithm",
        ),
        ("sed 's/PRIVATE/OPENSSH &/' key", "OpenSSH"),
        (
            &format!("{generate} RSA-PSS -pkeyopt rsa_pss_keygen_md:sha256"),
            "restricted",
        ),
        (
            &format!("{generate} RSA -pkeyopt rsa_keygen_pubexp:0xffffffffffffffc5"),
            "exponent has 64 bits",
        ),
        ("head -9 key", "-----END line is missing"),
        ("sed 5d key", "not what its label says"),
        ("sed '5s/./*/' key", "Base64"),
        (
            "sed '3y/ABCDEFGHIJKLM/NOPQRSTUVWXYZ/' key",
            "do not fit together",
        ),
        ("grep -v - key", "holds no key"),
        ("true", "holds no key"),
    ] {
        assert_says(read_rsa_private_key(&made_by(script)[..]), cause);
    }
    assert_says(
        read_rsa_private_key(io::repeat(0)),
        "more than 1048576 bytes",
    );
    let folder = fs::File::open(env!("CARGO_MANIFEST_DIR")).unwrap();
    assert_says(read_rsa_private_key(folder), "cannot read the key");
}

#[test]
fn a_strict_device_says_why_it_refuses_a_key_that_was_read() {
    let device = Device::emulated().unwrap();
    for (name, cause) in [
        ("1024-three-primes", "more than two primes"),
        ("4104", "has 4104 bits"),
    ] {
        let key = read_rsa_private_key(&stored(name)[..]).unwrap();
        assert_says(Vc4Rsa::with_device(&device, key), cause);
    }
}

/// A PKCS#1 key with e = 65537, whose other numbers need not fit together.
fn pkcs1(modulus: &BigUint, private_exponent: &BigUint, primes: &[BigUint]) -> Vec<u8> {
    let [modulus, private_exponent] = [modulus, private_exponent].map(BigUint::to_bytes_be);
    let primes: Vec<_> = primes.iter().map(BigUint::to_bytes_be).collect();
    let (number, one) = (|bytes| UintRef::new(bytes).unwrap(), &[1][..]);
    let others = primes[2..].iter().map(|prime| OtherPrimeInfo {
        prime: number(prime),
        exponent: number(one),
        coefficient: number(one),
    });
    let key = RsaPrivateKeyRef {
        modulus: number(&modulus),
        public_exponent: number(&[1, 0, 1]),
        private_exponent: number(&private_exponent),
        prime1: number(&primes[0]),
        prime2: number(&primes[1]),
        exponent1: number(one),
        exponent2: number(one),
        coefficient: number(one),
        other_prime_infos: (primes.len() > 2).then(|| others.collect()),
    };
    key.to_der().unwrap()
}

fn odd(bits: usize) -> BigUint {
    (BigUint::from(1u8) << (bits - 1)) + 1u8
}

#[test]
fn every_decoder_refuses_absurd_keys() {
    let threes = |count| vec![odd(2); count];
    let long = [odd(262_144) + 2u8, odd(262_144)];
    for (modulus, primes, cause) in [
        (odd(24_001), threes(300), "has 300 primes"),
        (odd(1024), threes(3000), "has 3000 primes"),
        (
            odd(1024),
            threes(17),
            "has 17 primes, but may have at most 16",
        ),
        (&long[0] * &long[1], long.to_vec(), "has 524287 bits"),
        (odd(16_385), threes(2), "has 16385 bits"),
        (odd(1024), long.to_vec(), "do not fit together"),
        // The most work that the limits let through.
        (odd(16_384), vec![odd(16_384); 16], "do not fit together"),
    ] {
        let der = pkcs1(&modulus, &odd(2), &primes);
        assert_says(read_rsa_private_key(&der[..]), cause);
        let refusal = Vc4Rsa::from_pkcs1_der(&der).err();
        assert_eq!(refusal, Some(rsa::pkcs1::Error::KeyMalformed));
        let wrapped = OctetStringRef::new(&der).unwrap();
        let info = PrivateKeyInfoRef::new(rsa::pkcs1::ALGORITHM_ID, wrapped);
        assert!(Vc4Rsa::from_pkcs8_der(&info.to_der().unwrap()).is_err());
    }
    let long_key = pkcs1(&odd(16_385), &odd(2), &threes(2));
    let parts = RsaPrivateKeyRef::try_from(&long_key[..]).unwrap();
    let public = parts.public_key().to_der().unwrap();
    assert_says(read_rsa_public_key(&public[..]), "has 16385 bits");
    assert!(Vc4RsaPublic::from_pkcs1_der(&public).is_err());
}

#[test]
fn unusual_keys_within_the_limits_are_read() {
    let mersenne = |exponent: usize| (BigUint::from(1u8) << exponent) - 1u8;
    let sixteen = [
        2, 3, 5, 7, 13, 17, 19, 31, 61, 89, 107, 127, 521, 607, 1279, 2203,
    ];
    // The last has 16,384 bits.
    for exponents in [
        &[127, 521][..],
        &sixteen,
        &[11_213, 4423, 607, 127, 7, 5, 2],
    ] {
        let primes: Vec<_> = exponents.iter().copied().map(mersenne).collect();
        let modulus: BigUint = primes.iter().product();
        let totient = primes.iter().map(|prime| prime - 1u8).product();
        let d = BigUint::from(65_537u32).modinv(&totient).unwrap();
        let key = read_rsa_private_key(&pkcs1(&modulus, &d, &primes)[..]).unwrap();
        assert_eq!(key.size(), modulus.to_bytes_be().len());
        assert_eq!(key.primes().len(), primes.len());
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn a_changed_byte_gives_an_error_or_the_same_key(place: prop::sample::Index, byte: u8) {
        let original = key("1024");
        let mut der = original.to_pkcs8_der().unwrap().as_bytes().to_vec();
        *place.get_mut(&mut der) = byte;
        prop_assert!(read_rsa_private_key(&der[..]).ok().is_none_or(|read| read == original));
    }
}
