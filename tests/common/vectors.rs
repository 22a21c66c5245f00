//! Reads published test vectors, which are not part of this repository.
//!
//! `VC4_CRYPTO_VECTORS` names a folder with these files. Those of AES and RSA are from NIST's Cryptographic Algorithm Validation Program, but for `TestVectors/aes.txt` of Crypto++.
//!
//! | Folder | Files |
//! | --- | --- |
//! | `aes/nist-kat/` | `{ECB,CBC,CFB128,OFB}{GFSbox,KeySbox,VarKey,VarTxt}{128,192,256}.rsp` |
//! | `aes/nist-mmt/` | `{ECB,CBC,CFB128,OFB}MMT{128,256}.rsp` |
//! | `aes/nist-xts/` | `tweak-hex/XTSGenAES128.rsp`, `tweak-seqno/XTSGenAES256.rsp` |
//! | `aes/nist-gcm/` | `gcmEncryptExtIV128.rsp`, `gcmDecrypt256.rsp` |
//! | `aes/cryptopp/` | `aes.txt` |
//! | `rsa/nist/` | `SigGen{15,PSS}_186-2.txt`, `SigVer{15,PSS}_186-3.rsp`, `RSADPComponent800_56B.txt`, `RSASP1.fax` |
//! | `ciphers/` | A folder for each further cipher, with the files that its test in tests/iso names |

use std::collections::HashMap;
use std::path::PathBuf;
use std::{env, fs};

pub(crate) use self::skip::skip;

#[path = "skip.rs"]
mod skip;

const FOLDER_VARIABLE: &str = "VC4_CRYPTO_VECTORS";

/// The text of a vector file, or `None` when no folder of vectors was given.
pub(crate) fn read(name: &str) -> Option<String> {
    let Some(folder) = env::var_os(FOLDER_VARIABLE) else {
        skip(&format!("{name} needs {FOLDER_VARIABLE}, which is not set"));
        return None;
    };
    let path = PathBuf::from(folder).join(name);
    let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// One paragraph of a NIST response file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    /// The latest bracketed line, such as `DECRYPT` or `mod = 2048`.
    pub(crate) section: String,
    /// `name = value` lines. A bare word such as `FAIL` has an empty value.
    pub(crate) fields: HashMap<String, String>,
}

impl Case {
    /// A field that holds hex digits.
    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        let digits = &self.fields[name];
        let padding = "0".repeat(digits.len() % 2);
        hex::decode(padding + digits).unwrap()
    }
}

/// Splits a NIST response file into its paragraphs.
pub(crate) fn cases(text: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut case = Case::default();
    for line in text.lines().map(str::trim).chain([""]) {
        if let Some(section) = line.strip_prefix('[') {
            case.section = section.trim_end_matches(']').to_owned();
        } else if line.is_empty() && !case.fields.is_empty() {
            cases.push(case.clone());
            case.fields.clear();
        } else if !line.is_empty() && !line.starts_with('#') {
            let (name, value) = line.split_once('=').unwrap_or((line, ""));
            case.fields.insert(name.trim().into(), value.trim().into());
        }
    }
    cases
}
