//! The records of TLS 1.2 (RFC 5288): explicit IV, payload and tag, processed in place.

use vc4_crypto::{AesKeySize, ModeError, Vc4AesGcm};
use zeroize::{Zeroize, Zeroizing};

use super::Gcm;
use super::tag::REFUSED;
use crate::cipher::core::{Core, run};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{Call, Direction};
use crate::ffi::sys;

const TAG: usize = sys::EVP_GCM_TLS_TAG_LEN;
/// The end of the IV, which counts, and which each record starts with.
const INVOCATION_FIELD: usize = sys::EVP_GCM_TLS_EXPLICIT_IV_LEN;
const OVERHEAD: usize = INVOCATION_FIELD + TAG;

/// A record's associated data, which ends in the length of the payload.
pub(super) type Header = [u8; sys::EVP_AEAD_TLS1_AAD_LEN];

/// The length in `given` includes the explicit IV, and the tag too if there is one yet.
pub(super) fn header(given: Option<&[u8]>, direction: Direction) -> Option<Header> {
    let mut header = Header::try_from(given?).ok()?;
    let overhead = match direction {
        Direction::Encrypt => INVOCATION_FIELD,
        Direction::Decrypt => OVERHEAD,
    };
    let len = header.last_chunk_mut()?;
    *len = (u16::from_be_bytes(*len).checked_sub(overhead as u16)?).to_be_bytes();
    Some(header)
}

/// The IV that the default provider has just used and counted past.
pub(super) fn last_generated<K: AesKeySize>(core: &mut Core<Gcm<K>>) -> Result<Vec<u8>> {
    let mut iv = core.builtin.iv()?.to_vec();
    if let Some(counter) = iv.last_chunk_mut() {
        *counter = u64::from_be_bytes(*counter).wrapping_sub(1).to_be_bytes();
    }
    Ok(iv)
}

#[inline]
pub(super) fn process<K: AesKeySize>(
    core: &mut Core<Gcm<K>>,
    header: &Header,
    call: Call,
    mut buffers: Buffers<'_>,
) -> Result<usize> {
    let len = buffers.input().len();
    let Some(gcm) = core.take(|gains| len >= gains.gcm)? else {
        return core.forward(call, &mut buffers);
    };
    if len < OVERHEAD || !buffers.is_in_place() {
        return core.forward(call, &mut buffers);
    }
    match (
        call,
        buffers.in_output(0, |record| take(&gcm, core, header, record)),
    ) {
        (Call::Update, Err(Error::Status(_))) => Err(Error::Usage("the TLS record is refused")),
        (Call::Update, Ok(())) if core.direction == Direction::Decrypt => Ok(len - OVERHEAD),
        (_, outcome) => outcome.and(Ok(len)),
    }
}

#[inline(never)]
fn take<K: AesKeySize>(
    gcm: &Vc4AesGcm<K>,
    core: &mut Core<Gcm<K>>,
    header: &Header,
    record: &mut [u8],
) -> Result<()> {
    let (field, rest) = record.split_at_mut(INVOCATION_FIELD);
    let (payload, tag) = rest.split_at_mut(rest.len() - TAG);
    // The default provider gets an empty record in place of this one, for its IV and its state.
    let mut empty = Zeroizing::new([0; OVERHEAD]);
    empty[..INVOCATION_FIELD].copy_from_slice(field);
    let mut pass_empty =
        |core: &mut Core<_>| (core.builtin).process(Call::Raw, &mut Buffers::in_place(&mut *empty));

    if core.direction == Direction::Encrypt {
        pass_empty(core)?;
        field.copy_from_slice(&empty[..INVOCATION_FIELD]);
        let nonce = last_generated(core)?;
        tag.copy_from_slice(&run(
            gcm,
            payload.into(),
            |gcm, data| gcm.try_encrypt(&nonce, header, data.into_out()),
            |gcm, data| gcm.start_encrypt(&nonce, header, data),
        )?);
        return Ok(());
    }
    let has_nonce = (core.builtin).set_octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV, field);
    // Its tag is wrong, of course.
    let _ = pass_empty(core);
    has_nonce?;
    let nonce = core.builtin.iv()?.to_vec();
    let outcome = run(
        gcm,
        (&mut *payload).into(),
        |gcm, data| gcm.try_decrypt(&nonce, header, data.into_out(), tag),
        |gcm, data| gcm.start_decrypt(&nonce, header, data, tag),
    );
    outcome.map_err(|error| {
        payload.zeroize();
        match error {
            Error::Crypto(vc4_crypto::Error::Mode(ModeError::Authentication)) => REFUSED,
            other => other,
        }
    })
}
