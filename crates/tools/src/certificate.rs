//! Finds whose public keys a file holds. No certificate's signature, dates or usage are checked.

use base64ct::{Base64, Encoding};
use vc4_crypto::rsa::pkcs8::der::{self, AnyRef, Decode, Encode, Tag, Tagged};
use zeroize::Zeroizing;

#[derive(Debug, thiserror::Error)]
#[error("a certificate or a public key in the file is damaged")]
pub(crate) struct Damaged;

/// Some of a certificate's fields, in DER.
struct Certificate {
    issuer: Vec<u8>,
    subject: Vec<u8>,
    key_info: Vec<u8>,
}

/// In DER, the bare public keys of a PEM file, and the keys of the certificates that have issued none
/// of the others. Chains are saved in either order.
pub(crate) fn owners_keys(file: &[u8]) -> Result<Vec<Vec<u8>>, Damaged> {
    let chain = certificates(file)?;
    let has_issued = |this: &Certificate| {
        let mut others = chain.iter().filter(|other| other.key_info != this.key_info);
        others.any(|other| other.issuer == this.subject)
    };
    let mut keys = pem_blocks(file, "PUBLIC KEY")?;
    // Certificates that have all issued each other have no one owner.
    let is_ring = chain.iter().all(has_issued);
    let owners = chain.iter().filter(|this| is_ring || !has_issued(this));
    keys.extend(owners.map(|owner| owner.key_info.clone()));
    Ok(keys)
}

fn certificates(file: &[u8]) -> Result<Vec<Certificate>, Damaged> {
    if let Some(certificate) = parse(file) {
        return Ok(vec![certificate]);
    }
    let blocks = pem_blocks(file, "CERTIFICATE")?;
    blocks.iter().map(|der| parse(der).ok_or(Damaged)).collect()
}

/// By RFC 5280, section 4.1. OpenSSL's trust settings may follow the certificate.
fn parse(der: &[u8]) -> Option<Certificate> {
    let (certificate, _) = AnyRef::from_der_partial(der).ok()?;
    let signed = fields(*fields(certificate).ok()?.first()?).ok()?;
    let has_version = signed.first()?.tag() != Tag::Integer;
    let [_serial, _algorithm, issuer, _validity, subject, key_info] =
        signed[has_version.into()..].first_chunk()?;
    Some(Certificate {
        issuer: issuer.to_der().ok()?,
        subject: subject.to_der().ok()?,
        key_info: key_info.to_der().ok()?,
    })
}

fn fields(sequence: AnyRef<'_>) -> der::Result<Vec<AnyRef<'_>>> {
    sequence.decode_as()
}

/// The contents of the blocks whose labels end in `kind`.
fn pem_blocks(file: &[u8], kind: &str) -> Result<Vec<Vec<u8>>, Damaged> {
    // Dropping all else reads UTF-16 too. A private key may be in the file, so the copy is wiped.
    let mut text = Zeroizing::new(String::with_capacity(file.len()));
    let visible = file.iter().filter(|byte| matches!(byte, b'!'..0x80));
    text.extend(visible.copied().map(char::from));

    let kind = kind.replace(' ', "");
    let blocks = text.split("-----BEGIN").skip(1);
    let labelled = blocks.filter_map(|block| block.split_once("-----"));
    let wanted = labelled.filter(|(label, _)| label.ends_with(&kind));
    let decode = |rest: &str| Base64::decode_vec(rest.split_once("-----END")?.0).ok();
    wanted
        .map(|(_, rest)| decode(rest).ok_or(Damaged))
        .collect()
}
