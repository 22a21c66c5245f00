//! Finds the objects in a PEM or DER file, and says what each is without decoding it.

use base64ct::{Base64, Encoding};
use rsa::pkcs8::der::{AnyRef, Decode, Reader, SliceReader, Tag, Tagged};
use zeroize::Zeroizing;

use crate::error::KeyFileError;

type Bytes = Zeroizing<Vec<u8>>;

/// What an object claims to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Pkcs1Private,
    Pkcs8Private,
    EncryptedPrivate,
    OpenSshPrivate,
    /// A private key of another algorithm.
    OtherPrivate,
    Pkcs12,
    Pkcs1Public,
    SubjectPublicKeyInfo,
    Certificate,
}

pub(super) struct Object {
    pub(super) kind: Kind,
    /// A damaged object matters only if it is the one that is wanted.
    pub(super) der: Result<Bytes, KeyFileError>,
}

/// The objects of known kinds, in the file's order.
pub(super) fn objects(file: &[u8]) -> Vec<Object> {
    match der_object(file) {
        Some(object) => vec![object],
        None => pem_objects(file),
    }
}

/// DER has no label, but the tags of the first two fields tell the kinds apart.
fn der_object(file: &[u8]) -> Option<Object> {
    let (outer, rest) = AnyRef::from_der_partial(file).ok()?;
    outer.tag().assert_eq(Tag::Sequence).ok()?;
    let mut fields = SliceReader::new(outer.value()).ok()?;
    let [first, second] = [(); 2].map(|()| AnyRef::decode(&mut fields).ok());
    let (first, second) = (first?, second?);
    let kind = match (first.tag(), second.tag()) {
        (Tag::Integer, Tag::Integer) if fields.is_finished() => Kind::Pkcs1Public,
        (Tag::Integer, Tag::Integer) => Kind::Pkcs1Private,
        (Tag::Integer, Tag::Sequence) if first.value() == [3] => Kind::Pkcs12,
        (Tag::Integer, Tag::Sequence) => Kind::Pkcs8Private,
        (Tag::Integer, Tag::OctetString) => Kind::OtherPrivate,
        (Tag::Sequence, Tag::OctetString) => Kind::EncryptedPrivate,
        (Tag::Sequence, Tag::BitString) => Kind::SubjectPublicKeyInfo,
        (Tag::Sequence, Tag::Sequence) => Kind::Certificate,
        _ => return None,
    };
    let der = Ok(file[..file.len() - rest.len()].to_vec().into());
    Some(Object { kind, der })
}

/// `pem-rfc7468` takes one strict block alone, and the lenient crates decode in variable time.
fn pem_objects(file: &[u8]) -> Vec<Object> {
    // PEM is ASCII. Dropping the rest removes byte-order marks and reads UTF-16 as well.
    let text = keep(file, |byte| matches!(byte, 1..0x80));
    let text = str::from_utf8(&text).expect("only ASCII is left");
    let mut lines = text.split(['\n', '\r']).map(str::trim_ascii).peekable();
    let mut objects = Vec::new();
    while let Some(line) = lines.next() {
        let Some(mut kind) = label(line, "-----BEGIN ").and_then(kind_of_label) else {
            continue;
        };
        let body: Vec<_> =
            std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("-----"))).collect();
        // RFC 1421's header is how OpenSSL marks an encrypted PKCS#1 key.
        if (body.iter()).any(|line| line.starts_with("Proc-Type:") && line.ends_with("ENCRYPTED")) {
            kind = Kind::EncryptedPrivate;
        }
        let end = lines.peek().and_then(|line| label(line, "-----END "));
        let der = if end == label(line, "-----BEGIN ") {
            decode_base64(&body)
        } else {
            Err(KeyFileError::Damaged(
                "its -----END line is missing or differs",
            ))
        };
        objects.push(Object { kind, der });
    }
    objects
}

fn label<'a>(line: &'a str, opening: &str) -> Option<&'a str> {
    let (label, _) = line.strip_prefix(opening)?.split_once("-----")?;
    Some(label)
}

fn kind_of_label(label: &str) -> Option<Kind> {
    Some(match label {
        "RSA PRIVATE KEY" => Kind::Pkcs1Private,
        "PRIVATE KEY" => Kind::Pkcs8Private,
        "ENCRYPTED PRIVATE KEY" => Kind::EncryptedPrivate,
        "OPENSSH PRIVATE KEY" => Kind::OpenSshPrivate,
        "RSA PUBLIC KEY" => Kind::Pkcs1Public,
        "PUBLIC KEY" => Kind::SubjectPublicKeyInfo,
        _ if label.ends_with(" PRIVATE KEY") => Kind::OtherPrivate,
        _ if label.ends_with("CERTIFICATE") => Kind::Certificate,
        _ => return None,
    })
}

fn decode_base64(lines: &[&str]) -> Result<Bytes, KeyFileError> {
    let joined = Zeroizing::new(lines.concat());
    let mut bytes = keep(joined.as_bytes(), |byte| byte > b' ');
    let decoded = Base64::decode_in_place(&mut bytes).map(<[u8]>::len);
    bytes.truncate(decoded.map_err(|_| KeyFileError::Damaged("its Base64 is not valid"))?);
    Ok(bytes)
}

/// A filtered copy that never grows, which would leave secrets behind. `wanted` must treat all
/// Base64 digits alike.
fn keep(bytes: &[u8], wanted: impl Fn(u8) -> bool) -> Bytes {
    let mut kept = Zeroizing::new(Vec::with_capacity(bytes.len()));
    kept.extend(bytes.iter().copied().filter(|&byte| wanted(byte)));
    kept
}
