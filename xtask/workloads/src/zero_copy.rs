//! The rows that can work on a `Vc4Buffer`.

use vc4_crypto::cipher::KeySizeUser;
use vc4_crypto::cipher::consts::{U16, U24, U32};
use vc4_crypto::{
    AesKeySize, Device, GcmRecord, Result, Vc4AesCtr, Vc4AesGcm, Vc4AesXts, Vc4Buffer, XtsKeySize,
    XtsSectors,
};

use super::rows::Operation::{self, *};
use super::rows::{self, GCM_MESSAGE, GCM_TAG, Row, SECTOR, array, without_tags};

/// A row's data: the payload, and GCM's tags.
pub(super) struct Buffered {
    payload: Vc4Buffer,
    tags: Vec<u8>,
}

/// Transforms a row's input into its output.
pub(super) type BufferCall = Box<dyn FnMut(&mut Buffered) -> Result<()>>;

impl Buffered {
    pub(super) fn new(row: Row, device: &Device, input: &[u8]) -> Self {
        let (bytes, tags) = input.split_at(match row.operation {
            GcmDecrypt => without_tags(input.len()),
            _ => input.len(),
        });
        let (mut payload, tags) = (Vc4Buffer::new(device, bytes.len()), tags.to_vec());
        payload.copy_from_slice(bytes);
        Self { payload, tags }
    }

    pub(super) fn to_vec(&self) -> Vec<u8> {
        [&self.payload, &self.tags[..]].concat()
    }
}

impl Row {
    /// Whether it can work without a copy.
    pub fn has_zero_copy(self) -> bool {
        self.iso.is_none()
            && matches!(
                self.operation,
                Ctr | XtsEncrypt | XtsDecrypt | GcmEncrypt | GcmDecrypt
            )
    }

    /// Sets the row's key up on a device, and returns the call to measure.
    pub(super) fn buffer_call(self, device: &Device) -> Result<BufferCall> {
        match (self.operation, self.bits) {
            (XtsEncrypt | XtsDecrypt, 128) => xts::<U16>(self.operation, device),
            (XtsEncrypt | XtsDecrypt, _) => xts::<U32>(self.operation, device),
            (_, 128) => counting::<U16>(self.operation, device),
            (_, 192) => counting::<U24>(self.operation, device),
            _ => counting::<U32>(self.operation, device),
        }
    }
}

fn counting<K: AesKeySize>(operation: Operation, device: &Device) -> Result<BufferCall> {
    let key = array(rows::key(0, K::USIZE));
    if operation == Ctr {
        let ctr = Vc4AesCtr::<K>::with_device(device, key, array(rows::iv(0)))?;
        return Ok(Box::new(move |data| {
            ctr.clone().try_apply_buffer(&mut data.payload)
        }));
    }
    let gcm = Vc4AesGcm::<K>::with_device(device, key)?;
    Ok(Box::new(move |Buffered { payload, tags }| {
        let len = payload.len();
        let records = (0..len.div_ceil(GCM_MESSAGE)).map(|index| GcmRecord {
            nonce: rows::nonce(index),
            associated_data: &[],
            len: GCM_MESSAGE.min(len - index * GCM_MESSAGE),
        });
        if operation == GcmDecrypt {
            let verdicts = gcm.decrypt_records(payload, records.zip(tags.chunks(GCM_TAG)));
            tags.clear();
            return verdicts.into_iter().collect();
        }
        for tag in gcm.encrypt_records(payload, records) {
            tags.extend_from_slice(&tag?);
        }
        Ok(())
    }))
}

fn xts<K: XtsKeySize>(operation: Operation, device: &Device) -> Result<BufferCall> {
    let key = array(rows::key(0, Vc4AesXts::<K>::key_size()));
    let (xts, sectors) = (
        Vc4AesXts::<K>::with_device(device, key)?,
        XtsSectors::plain64(SECTOR, 0),
    );
    Ok(Box::new(move |data| match operation {
        XtsEncrypt => xts.try_encrypt_buffer(sectors, &mut data.payload),
        _ => xts.try_decrypt_buffer(sectors, &mut data.payload),
    }))
}
