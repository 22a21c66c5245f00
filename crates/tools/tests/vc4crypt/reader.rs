//! A second reader of files for recipients, made from `docs/file-format.md` and OpenSSL alone.

use openssl::md::Md;
use openssl::pkey::{Id, PKey};
use openssl::pkey_ctx::{HkdfMode, PkeyCtx};
use openssl::rsa::Padding;
use openssl::sha::sha256;
use openssl::symm::{Cipher, decrypt_aead};

fn take<'a>(rest: &mut &'a [u8], len: usize) -> &'a [u8] {
    rest.split_off(..len).expect("the file is cut short")
}

fn take_number(rest: &mut &[u8]) -> usize {
    u32::from_be_bytes(take(rest, 4).try_into().unwrap()) as usize
}

/// The file key, and the length of the header.
pub(crate) fn unwrap_key(file: &[u8], private_pem: &[u8]) -> (Vec<u8>, usize) {
    let identity = PKey::private_key_from_pem(private_pem).unwrap();
    let fingerprint = sha256(&identity.public_key_to_der().unwrap());

    let mut rest = file;
    assert_eq!(take(&mut rest, 8), b"vc4-oaep");
    assert_eq!(take_number(&mut rest), 1);
    let mut ours = None;
    for _ in 0..take_number(&mut rest) {
        let is_ours = take(&mut rest, 32) == fingerprint;
        let len = take_number(&mut rest);
        let wrapped = take(&mut rest, len);
        ours = ours.or(is_ours.then_some(wrapped));
    }

    let mut rsa = PkeyCtx::new(&identity).unwrap();
    rsa.decrypt_init().unwrap();
    rsa.set_rsa_padding(Padding::PKCS1_OAEP).unwrap();
    rsa.set_rsa_oaep_md(Md::sha256()).unwrap();
    rsa.set_rsa_mgf1_md(Md::sha256()).unwrap();
    let mut key = Vec::new();
    rsa.decrypt_to_vec(ours.expect("no entry"), &mut key)
        .unwrap();
    assert_eq!(key.len(), 16);
    (key, file.len() - rest.len())
}

pub(crate) fn open(file: &[u8], private_pem: &[u8]) -> Vec<u8> {
    let (file_key, header_len) = unwrap_key(file, private_pem);
    let (header, mut rest) = file.split_at(header_len);
    let label = b"c2sp.org/chunked-encryption@v1+AEAD_AES_128_GCM\0";
    let info = [label, take(&mut rest, 24), &sha256(header)].concat();

    let mut hkdf = PkeyCtx::new_id(Id::HKDF).unwrap();
    hkdf.derive_init().unwrap();
    hkdf.set_hkdf_mode(HkdfMode::EXPAND_ONLY).unwrap();
    hkdf.set_hkdf_md(Md::sha512()).unwrap();
    hkdf.set_hkdf_key(&file_key).unwrap();
    hkdf.add_hkdf_info(&info).unwrap();
    let mut expanded = [0; 60];
    hkdf.derive(Some(&mut expanded)).unwrap();
    let (key, base_nonce, commitment) = (&expanded[..16], &expanded[16..28], &expanded[28..]);
    assert_eq!(take(&mut rest, 32), commitment);

    assert_ne!(rest.len() % 16_400, 0, "there is no final chunk");
    let open_chunk = |(number, chunk): (u128, &[u8])| {
        let counter = &number.to_be_bytes()[4..];
        let nonce = Vec::from_iter(base_nonce.iter().zip(counter).map(|(a, b)| a ^ b));
        let (data, tag) = chunk.split_at(chunk.len() - 16);
        decrypt_aead(Cipher::aes_128_gcm(), key, Some(&nonce), &[], data, tag).unwrap()
    };
    (0..)
        .zip(rest.chunks(16_400))
        .flat_map(open_chunk)
        .collect()
}
