//! The NIST and Crypto++ vector files.

use std::collections::HashMap;

use vc4_crypto::cipher::consts::{U16, U32};
use vc4_crypto::cipher::{InnerIvInit, StreamCipher};
use vc4_crypto::{Device, Error, ModeError, Result, XtsKeySize, XtsSectors};

use crate::operation::{Operation, Secrets};
use crate::support::{LONGEST_SHORT, assert_all_on_gpu, strict, with_key_size};
use crate::vectors;

struct Vector {
    secrets: Secrets,
    encrypt: bool,
    input: Vec<u8>,
    output: Vec<u8>,
}

impl Vector {
    fn new(key: Vec<u8>, iv: Vec<u8>, encrypt: bool, [plain, cipher]: [Vec<u8>; 2]) -> Self {
        let (input, output) = if encrypt {
            (plain, cipher)
        } else {
            (cipher, plain)
        };
        let secrets = Secrets {
            tweak_key: key.clone(),
            key,
            iv: iv.try_into().unwrap(),
        };
        Self {
            secrets,
            encrypt,
            input,
            output,
        }
    }

    /// Checks that `process` gives the output, and that it launches something to get it.
    fn check(&self, device: &Device, process: impl FnOnce(&mut [u8])) {
        let (mut data, launches) = (self.input.clone(), device.stats().launches);
        process(&mut data);
        assert_eq!(data, self.output, "{:02x?}", self.secrets);
        assert!(device.stats().launches > launches);
    }

    /// Alone, and at the start of a call that is long enough for the wide layout.
    fn check_bulk(&self, device: &Device, operation: Operation) {
        let has_two_layouts = operation != Operation::CbcEncrypt;
        for filler in [0]
            .into_iter()
            .chain(has_two_layouts.then_some(LONGEST_SHORT))
        {
            self.check(device, |data| {
                let mut call = [data, &vec![0; filler][..]].concat();
                operation.on(device, &self.secrets)(call.as_mut_slice().into()).unwrap();
                data.copy_from_slice(&call[..data.len()]);
            });
        }
    }

    /// Through the stock mode crate and through this crate's own type.
    fn check_both(&self, device: &Device, operation: Operation) {
        self.check_bulk(device, operation);
        with_key_size!(self.secrets.key.len(), |K, _R| self.check(device, |data| {
            let aes = self.secrets.aes::<K>(device);
            operation.with_stock_mode([aes.clone(), aes], &self.secrets, data);
        }));
    }

    /// Takes the key as a pair, and the IV as the tweak.
    fn check_xts(&self, device: &Device, sectors: XtsSectors) -> Result<()> {
        let mut secrets = self.secrets.clone();
        secrets.tweak_key = secrets.key.split_off(secrets.key.len() / 2);
        match secrets.key.len() {
            16 => self.check_xts_with::<U16>(device, &secrets, sectors),
            _ => self.check_xts_with::<U32>(device, &secrets, sectors),
        }
    }

    fn check_xts_with<K: XtsKeySize>(
        &self,
        device: &Device,
        secrets: &Secrets,
        sectors: XtsSectors,
    ) -> Result<()> {
        let xts = secrets.xts::<K>(device)?;
        self.check(device, |data| match self.encrypt {
            true => xts.try_encrypt(sectors, data).unwrap(),
            false => xts.try_decrypt(sectors, data).unwrap(),
        });
        Ok(())
    }
}

/// Runs `check` on all of NIST's known-answer and multi-block cases for a mode.
fn for_nist_vectors(mode: &str, check: impl Fn(&Device, &Vector)) {
    let known_answers = ["GFSbox", "KeySbox", "VarKey", "VarTxt"]
        .into_iter()
        .flat_map(|kind| {
            [128, 192, 256].map(|bits| format!("aes/nist-kat/{mode}{kind}{bits}.rsp"))
        });
    let messages = [128, 256].map(|bits| format!("aes/nist-mmt/{mode}MMT{bits}.rsp"));
    let files = known_answers
        .chain(messages)
        .map(|name| vectors::read(&name));
    let Some(files) = files.collect::<Option<Vec<_>>>() else {
        return;
    };
    let cases: Vec<_> = files.iter().flat_map(|text| vectors::cases(text)).collect();
    assert_eq!(cases.len(), 2078 + 40);
    let device = strict();
    for case in cases {
        let iv = if mode == "ECB" {
            vec![0; 16]
        } else {
            case.bytes("IV")
        };
        let texts = [case.bytes("PLAINTEXT"), case.bytes("CIPHERTEXT")];
        let vector = Vector::new(case.bytes("KEY"), iv, case.section == "ENCRYPT", texts);
        check(&device, &vector);
    }
    assert_eq!(device.stats().cpu_bytes, 0);
}

#[test]
fn nist_ecb() {
    for_nist_vectors("ECB", |device, vector| match vector.encrypt {
        true => vector.check_both(device, Operation::EcbEncrypt),
        false => vector.check_both(device, Operation::EcbDecrypt),
    });
}

#[test]
fn nist_cbc() {
    for_nist_vectors("CBC", |device, vector| match vector.encrypt {
        true => vector.check_both(device, Operation::CbcEncrypt),
        false => vector.check_both(device, Operation::CbcDecrypt),
    });
}

#[test]
fn nist_cfb() {
    for_nist_vectors("CFB128", |device, vector| match vector.encrypt {
        true => with_key_size!(vector.secrets.key.len(), |K, _R| {
            let cfb = vector.secrets.mode::<K, cfb_mode::Encryptor<_>>(device);
            vector.check(device, |data| cfb.encrypt(data));
        }),
        false => vector.check_both(device, Operation::CfbDecrypt),
    });
}

#[test]
fn nist_ofb() {
    for_nist_vectors("OFB", |device, vector| {
        with_key_size!(vector.secrets.key.len(), |K, _R| {
            let (aes, iv) = (vector.secrets.aes::<K>(device), vector.secrets.iv.into());
            let mut ofb = ofb::Ofb::from_core(ofb::OfbCore::inner_iv_init(aes, &iv));
            vector.check(device, |data| ofb.apply_keystream(data));
        });
    });
}

#[test]
fn nist_xts() {
    let names = ["tweak-hex/XTSGenAES128", "tweak-seqno/XTSGenAES256"];
    let files = names.map(|name| vectors::read(&format!("aes/nist-xts/{name}.rsp")));
    let [Some(raw_tweaks), Some(numbered)] = files else {
        return;
    };
    let mut cases = [vectors::cases(&raw_tweaks), vectors::cases(&numbered)].concat();
    // The others end within a byte.
    cases.retain(|case| case.fields["DataUnitLen"].parse::<u32>().unwrap() % 8 == 0);
    assert_eq!(cases.len(), 1400);

    let (device, mut total) = (strict(), 0);
    for case in cases {
        let texts = [case.bytes("PT"), case.bytes("CT")];
        let sectors = match case.fields.get("DataUnitSeqNumber") {
            Some(number) => XtsSectors::plain64(texts[0].len(), number.parse().unwrap()),
            None => XtsSectors::single(case.bytes("i").try_into().unwrap()),
        };
        let encrypt = case.section == "ENCRYPT";
        let vector = Vector::new(case.bytes("Key"), vec![0; 16], encrypt, texts);
        vector.check_xts(&device, sectors).unwrap();
        total += vector.input.len();
    }
    assert_all_on_gpu(&device, total);
}

/// Both directions of the Crypto++ cases with this name.
fn crypto_pp_vectors(name: &str) -> Option<Vec<Vector>> {
    let text = vectors::read("aes/cryptopp/aes.txt")?.replace('\r', "");
    let text = text.replace("\\\n", "");
    // A field keeps its value until it is set again.
    let mut fields = HashMap::new();
    let mut found = Vec::new();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    for (field, value) in lines.filter_map(|line| line.split_once(':')) {
        fields.insert(field.trim(), value.trim());
        if field == "Test" && fields["Name"] == name {
            let bytes = |field| crypto_pp_bytes(fields[field]);
            found.extend([true, false].map(|encrypt| {
                let texts = [bytes("Plaintext"), bytes("Ciphertext")];
                Vector::new(bytes("Key"), bytes("IV"), encrypt, texts)
            }));
        }
    }
    Some(found)
}

/// Hex digits with spaces, which `r11 ` in front repeats 11 times.
fn crypto_pp_bytes(value: &str) -> Vec<u8> {
    let repeated = value.strip_prefix('r').and_then(|v| v.split_once(' '));
    let (count, digits) = repeated.unwrap_or(("1", value));
    let bytes = hex::decode(digits.replace(char::is_whitespace, "")).unwrap();
    bytes.repeat(count.parse().unwrap())
}

#[test]
fn crypto_pp_ctr() {
    let Some(vectors) = crypto_pp_vectors("AES/CTR") else {
        return;
    };
    assert_eq!(vectors.len(), 2 * 13);
    let device = strict();
    for vector in vectors {
        vector.check_both(&device, Operation::Ctr);
    }
}

#[test]
fn crypto_pp_xts() {
    let Some(vectors) = crypto_pp_vectors("AES/XTS") else {
        return;
    };
    assert_eq!(vectors.len(), 2 * 8);
    let device = strict();
    let check = |vector: &Vector| vector.check_xts(&device, XtsSectors::single(vector.secrets.iv));
    let refused: Vec<_> = vectors.iter().filter_map(|v| check(v).err()).collect();
    // IEEE's first vector has an all-zero key.
    assert_eq!(refused, vec![Error::Mode(ModeError::EqualKeyHalves); 2]);
}
