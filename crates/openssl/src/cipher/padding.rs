//! Removing the padding of decrypted blocks, in constant time.

use ctutils::{Choice, CtAssign, CtEq};

use super::BLOCK;
use crate::error::{Error, Result};

/// The last block without its padding of n bytes of value n (RFC 5652, 6.3).
pub(super) fn cut_pkcs7(block: &[u8; BLOCK]) -> Result<&[u8]> {
    let last = block[BLOCK - 1];
    let (mut is_run, mut is_valid) = (Choice::TRUE, Choice::FALSE);
    for (count, byte) in (1u8..).zip(block.iter().rev()) {
        is_run &= byte.ct_eq(&last);
        is_valid |= is_run & count.ct_eq(&last);
    }
    if !is_valid.to_bool() {
        return Err(Error::Padding);
    }
    Ok(&block[..BLOCK - usize::from(last)])
}

/// Takes a record of payload, MAC and n + 1 bytes of value n (RFC 5246, 6.2.3.2). Fills `mac` and
/// returns the length of the payload. SSL 3 pads with up to a block of any bytes before the last.
///
/// Whether the padding is valid must not show, so every length of it is tried, and bad padding
/// gives a random MAC, which the caller's check refuses. Without a MAC here the record has been
/// authenticated already, and bad padding is an error.
pub(super) fn cut_tls(record: &[u8], is_ssl3: bool, mac: &mut [u8]) -> Result<usize> {
    let mac_len = mac.len();
    let Some(&last) = record.last().filter(|_| record.len() > mac_len) else {
        return Err(Error::Usage("the TLS record is too short"));
    };
    getrandom::fill(mac)?;

    let mut payload_len = record.len() - mac_len;
    let (mut is_run, mut is_valid) = (Choice::TRUE, Choice::FALSE);
    let longest = if is_ssl3 { BLOCK as u8 - 1 } else { u8::MAX };
    for (count, start) in (0..=longest).zip((0..payload_len).rev()) {
        let (found_mac, padding) = record[start..].split_at(mac_len);
        if !is_ssl3 {
            is_run &= padding[0].ct_eq(&last);
        }
        let fits = is_run & count.ct_eq(&last);
        mac.ct_assign(found_mac, fits);
        payload_len.ct_assign(&start, fits);
        is_valid |= fits;
    }
    if mac_len == 0 && !is_valid.to_bool() {
        return Err(Error::Usage("the padding of the TLS record is not valid"));
    }
    Ok(payload_len)
}
