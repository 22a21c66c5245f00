//! Reads the published vectors of the ciphers, in the formats of NIST, Botan and Crypto++.

use std::collections::HashMap;

use crate::case::{Case, xor};
use crate::subject::Operation;
use crate::vectors;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Ecb,
    Cbc,
    Cfb,
    Ofb,
    Ctr,
}

pub(crate) struct Vector {
    mode: Mode,
    pub(crate) key: Vec<u8>,
    iv: Vec<u8>,
    plaintext: Vec<u8>,
    ciphertext: Vec<u8>,
}

/// The vectors of one mode in a file of the folder `ciphers`.
pub(crate) fn read(file: &str, mode: Mode) -> Option<Vec<Vector>> {
    let text = vectors::read(&format!("ciphers/{file}"))?;
    let paragraphs = match text.starts_with("AlgorithmType") {
        true => crypto_plus_plus(&text, mode),
        false => Vec::from_iter(vectors::cases(&text).into_iter().map(|case| case.fields)),
    };
    let vectors = paragraphs.into_iter().map(|fields| {
        // All the fields of these names, joined: Triple DES has three for its key.
        let bytes = |names: &[&str]| {
            let named = |wanted| {
                fields
                    .iter()
                    .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            };
            let values = names.iter().copied().filter_map(named);
            hex::decode(String::from_iter(
                values.map(|(_, hex)| hex.replace(' ', "")),
            ))
            .unwrap()
        };
        Vector {
            mode,
            key: bytes(&["key", "keys", "key1", "key2", "key3"]),
            iv: bytes(&["iv", "nonce"]),
            plaintext: bytes(&["plaintext", "in"]),
            ciphertext: bytes(&["ciphertext", "out"]),
        }
    });
    Some(vectors.collect())
}

/// A field keeps its value until it is set again, and `Test` ends a case.
fn crypto_plus_plus(text: &str, mode: Mode) -> Vec<HashMap<String, String>> {
    let suffix = format!("/{mode:?}").to_uppercase();
    let (mut cases, mut fields) = (Vec::new(), HashMap::new());
    for (name, value) in text.lines().filter_map(|line| line.split_once(':')) {
        fields.insert(name.trim().to_owned(), value.trim().to_owned());
        if name == "Test" && fields["Name"].ends_with(&suffix) {
            cases.push(fields.clone());
        }
    }
    cases
}

impl Vector {
    /// What the vector says about our operations. Where we lack its mode, it still tells what went
    /// into the block cipher and what came out.
    pub(crate) fn cases(&self, block_len: usize) -> Vec<Case> {
        assert!(!self.plaintext.is_empty());
        // Botan pads a short IV with zeros.
        let mut iv = self.iv.clone();
        iv.resize(block_len, 0);
        let case = |operation, plaintext: &[u8], ciphertext: &[u8]| {
            let secrets = (self.key.clone(), iv.clone());
            Case::known(operation, secrets, plaintext.into(), ciphertext.into())
        };
        let blocks = |input: &[u8], output: &[u8]| {
            [Operation::Encrypt, Operation::Decrypt].map(|operation| case(operation, input, output))
        };
        let after_iv = |data: &[u8]| [&iv, &data[..data.len() - block_len]].concat();
        let mut keystream = self.plaintext.clone();
        xor(&mut keystream, &self.ciphertext);
        let whole = |operation| vec![case(operation, &self.plaintext, &self.ciphertext)];
        match self.mode {
            Mode::Ecb => blocks(&self.plaintext, &self.ciphertext).into(),
            Mode::Cbc => whole(Operation::CbcDecrypt),
            Mode::Cfb => blocks(&after_iv(&self.ciphertext), &keystream).into(),
            Mode::Ofb => blocks(&after_iv(&keystream), &keystream).into(),
            Mode::Ctr => whole(Operation::Ctr),
        }
    }
}
