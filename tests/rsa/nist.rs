//! NIST's CAVP files on a strict device. `cargo test --test rsa nist -- --ignored` runs every case.

use std::convert::Infallible;

use num_bigint::BigUint;
use rand_core::{Rng, TryCryptoRng, TryRng};
use rsa::{PrivateKey, PublicKey};
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use vc4_crypto::{Device, Pkcs1v15, Pss, RsaError, SignatureScheme, Vc4Rsa, Vc4RsaPublic};

use crate::common::*;
use crate::vectors::{self, Case};

struct File {
    name: &'static str,
    /// A field that every case has, and no other paragraph.
    marker: &'static str,
    cases: usize,
    sample: usize,
    check: fn(&Device, &[Case]),
}

const fn file(
    name: &'static str,
    marker: &'static str,
    [cases, sample]: [usize; 2],
    check: fn(&Device, &[Case]),
) -> File {
    File {
        name,
        marker,
        cases,
        sample,
        check,
    }
}

const FILES: [File; 6] = [
    file("SigGen15_186-2.txt", "S", [250, 4], generate),
    file("SigGenPSS_186-2.txt", "S", [250, 4], generate),
    file("SigVer15_186-3.rsp", "S", [270, 60], verify),
    file("SigVerPSS_186-3.rsp", "S", [270, 60], verify),
    file(
        "RSADPComponent800_56B.txt",
        "c",
        [60, 5],
        |device, cases| raw(device, cases, "c", "k"),
    ),
    file("RSASP1.fax", "EM", [30, 5], |device, cases| {
        raw(device, cases, "EM", "S")
    }),
];

#[test]
fn a_sample_of_each_file() {
    run(|file, mut cases| {
        let mut rng = rng(1);
        let pick = |_| cases.remove(rng.next_u32() as usize % cases.len());
        (0..file.sample).map(pick).collect()
    });
}

#[test]
#[ignore = "takes minutes"]
fn every_case() {
    run(|_, cases| cases);
}

fn run(choose: fn(&File, Vec<Case>) -> Vec<Case>) {
    for file in &FILES {
        let Some(text) = vectors::read(&format!("rsa/nist/{}", file.name)) else {
            continue;
        };
        let cases = with_inherited_keys(vectors::cases(&text), file.marker);
        assert_eq!(cases.len(), file.cases, "{}", file.name);
        let device = Device::emulated().unwrap();
        (file.check)(&device, &choose(file, cases));
        assert_gpu_did_the_work(&device);
    }
}

/// A key's parts stand in paragraphs of their own, before the cases that use them.
fn with_inherited_keys(paragraphs: Vec<Case>, marker: &str) -> Vec<Case> {
    let mut key = Case::default();
    let mut cases = Vec::new();
    for mut paragraph in paragraphs {
        for name in ["n", "e", "d"] {
            if let Some(value) = paragraph.fields.remove(name) {
                key.fields.insert(name.into(), value);
            }
        }
        if paragraph.fields.contains_key(marker) {
            paragraph.fields.extend(key.fields.clone());
            cases.push(paragraph);
        }
    }
    cases
}

fn number(case: &Case, name: &str) -> BigUint {
    BigUint::from_bytes_be(&case.bytes(name))
}

/// Finds a square root of 1 other than 1 and n - 1 (NIST SP 800-56B, appendix C.1).
fn recover_prime(n: &BigUint, e: &BigUint, d: &BigUint) -> BigUint {
    let order = e * d - 1u8;
    let twos = order.trailing_zeros().unwrap();
    let one = BigUint::from(1u8);
    let root = (2..100u8).find_map(|base| {
        let first = BigUint::from(base).modpow(&(&order >> twos), n);
        let squares = std::iter::successors(Some(first), |x| Some(x * x % n));
        let last = squares.take(twos as usize).take_while(|x| *x != one).last();
        last.filter(|root| root + 1u8 != *n)
    });
    let (mut a, mut b) = (n.clone(), root.unwrap() - 1u8);
    while b != BigUint::ZERO {
        (a, b) = (b.clone(), a % b);
    }
    a
}

fn private_key(device: &Device, case: &Case) -> Vc4Rsa {
    let [n, e, d] = ["n", "e", "d"].map(|name| number(case, name));
    let p = recover_prime(&n, &e, &d);
    let primes = vec![boxed(&(&n / &p)), boxed(&p)];
    let [n, e, d] = [&n, &e, &d].map(boxed);
    let key = PrivateKey::from_components_with_large_exponent(n, e, d, primes).unwrap();
    Vc4Rsa::with_device(device, key).unwrap()
}

fn raw(device: &Device, cases: &[Case], input: &str, output: &str) {
    for case in cases {
        let key = private_key(device, case);
        let bytes = |name| padded(&number(case, name), key.public_key().size());
        let results = key.raw_private_batch(&[bytes(input)]);
        if case
            .fields
            .get(output)
            .is_some_and(|value| !value.starts_with("FAIL"))
        {
            assert_eq!(all(results), [bytes(output)], "{case:?}");
            let results = key.public_key().raw_public_batch(&[bytes(output)]);
            assert_eq!(all(results), [bytes(input)], "{case:?}");
        } else {
            assert_eq!(results, [refusal(RsaError::InputOutOfRange)], "{case:?}");
        }
    }
}

/// What a case's hash function and salt call for.
struct Schemes {
    pkcs1v15: Pkcs1v15,
    /// `None` in the files for PKCS#1 v1.5.
    pss: Option<Pss>,
    prehash: Vec<u8>,
}

fn schemes(case: &Case) -> Schemes {
    fn with<D: Digest + digest::const_oid::AssociatedOid>(case: &Case) -> Schemes {
        let is_pss = case.fields.contains_key("SaltVal");
        Schemes {
            pkcs1v15: Pkcs1v15::new::<D>(),
            pss: is_pss.then(|| Pss::new::<D>().with_salt_len(salt(case).len())),
            prehash: D::digest(case.bytes("Msg")).to_vec(),
        }
    }
    match case.fields["SHAAlg"].as_str() {
        "SHA1" => with::<Sha1>(case),
        "SHA224" => with::<Sha224>(case),
        "SHA256" => with::<Sha256>(case),
        "SHA384" => with::<Sha384>(case),
        "SHA512" => with::<Sha512>(case),
        other => panic!("unknown hash function {other}"),
    }
}

/// The files write an empty salt as `00`.
fn salt(case: &Case) -> Vec<u8> {
    match case.fields.get("SaltVal").map(String::as_str) {
        None | Some("00") => Vec::new(),
        Some(_) => case.bytes("SaltVal"),
    }
}

/// Plays back the salts of the cases.
struct Salts(Vec<u8>);

impl TryRng for Salts {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(self.0.drain(..bytes.len()).as_slice());
        Ok(())
    }
}

impl TryCryptoRng for Salts {}

/// Runs of cases that are equal in the given fields.
fn batches<'a>(cases: &'a [Case], fields: &'a [&str]) -> impl Iterator<Item = &'a [Case]> {
    cases.chunk_by(|a, b| {
        fields
            .iter()
            .all(|&name| a.fields.get(name) == b.fields.get(name))
    })
}

fn generate(device: &Device, cases: &[Case]) {
    for batch in batches(cases, &["n", "SHAAlg"]) {
        let key = private_key(device, &batch[0]);
        let prehashes: Vec<_> = batch.iter().map(|case| schemes(case).prehash).collect();
        let mut salts = Salts(batch.iter().flat_map(salt).collect());
        let Schemes { pkcs1v15, pss, .. } = schemes(&batch[0]);
        let results = match pss {
            Some(pss) => key.sign_prehash_batch_with_rng(&mut salts, &pss, &prehashes),
            None => key.sign_prehash_batch(&pkcs1v15, &prehashes),
        };
        let expected: Vec<_> = batch.iter().map(|case| case.bytes("S")).collect();
        assert_eq!(all(results), expected, "{:?}", batch[0]);
    }
}

fn verify(device: &Device, cases: &[Case]) {
    for batch in batches(cases, &["SHAAlg", "SaltVal"]) {
        match schemes(&batch[0]) {
            Schemes { pss: Some(pss), .. } => verify_with(device, &pss, batch),
            Schemes { pkcs1v15, .. } => verify_with(device, &pkcs1v15, batch),
        }
    }
}

fn verify_with(device: &Device, scheme: &impl SignatureScheme, cases: &[Case]) {
    let key = |case| PublicKey::new(boxed(&number(case, "n")), boxed(&number(case, "e"))).unwrap();
    let keys: Vec<_> = cases.iter().map(key).collect();
    let items: Vec<_> = (keys.iter().zip(cases))
        .map(|(key, case)| (key, case.bytes("Msg"), case.bytes("S")))
        .collect();
    for (case, result) in cases
        .iter()
        .zip(Vc4RsaPublic::verify_mixed_batch(device, scheme, &items))
    {
        let passes = case.fields["Result"].starts_with('P');
        let expected = if passes {
            Ok(())
        } else {
            refusal(RsaError::Verification)
        };
        assert_eq!(result, expected, "{case:?}");
    }
}
