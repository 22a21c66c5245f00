//! Each row through this crate's public API.

use vc4_crypto::cipher::consts::{U16, U24, U32};
use vc4_crypto::cipher::{Array, InnerIvInit, KeySizeUser};
use vc4_crypto::{
    AesKeySize, Device, GcmMessage, Pkcs1v15, Result, Vc4Aes, Vc4AesCbcDec, Vc4AesCbcEnc,
    Vc4AesCfbDec, Vc4AesCtr, Vc4AesGcm, Vc4AesXts, Vc4Rsa, XtsKeySize, XtsSectors,
};

use super::rows::Operation::{self, *};
use super::rows::{self, Call, GCM_MESSAGE, GCM_TAG, Row, SECTOR, STREAM, array, without_tags};

impl Row {
    /// Sets the row's key up on a device, and returns the call to measure.
    pub fn call(self, device: &Device) -> Result<Call> {
        match (self.operation, self.bits) {
            _ if self.is_rsa() => rsa(self, device),
            (XtsEncrypt | XtsDecrypt, 128) => xts::<U16>(self.operation, device),
            (XtsEncrypt | XtsDecrypt, _) => xts::<U32>(self.operation, device),
            (_, 128) => aes::<U16>(self.operation, device),
            (_, 192) => aes::<U24>(self.operation, device),
            _ => aes::<U32>(self.operation, device),
        }
    }
}

fn aes<K: AesKeySize>(operation: Operation, device: &Device) -> Result<Call> {
    let aes = Vc4Aes::<K>::with_device(device, array(rows::key(0, K::USIZE)))?;
    let iv = array(rows::iv(0));
    Ok(match operation {
        EcbEncrypt => {
            Box::new(move |data| aes.try_encrypt_blocks(Array::slice_as_chunks_mut(data).0))
        }
        EcbDecrypt => {
            Box::new(move |data| aes.try_decrypt_blocks(Array::slice_as_chunks_mut(data).0))
        }
        Ctr => {
            Box::new(move |data| Vc4AesCtr::<K>::inner_iv_init(aes.clone(), &iv).try_apply(data))
        }
        CbcDecrypt => {
            Box::new(move |data| Vc4AesCbcDec::inner_iv_init(aes.clone(), &iv).try_decrypt(data))
        }
        CfbDecrypt => {
            Box::new(move |data| Vc4AesCfbDec::inner_iv_init(aes.clone(), &iv).try_decrypt(data))
        }
        GcmEncrypt | GcmDecrypt => gcm(operation, Vc4AesGcm::from(aes)),
        _ => many_keys::<K>(operation, device.clone()),
    })
}

fn gcm<K: AesKeySize>(operation: Operation, gcm: Vc4AesGcm<K>) -> Call {
    Box::new(move |data| {
        if operation == GcmEncrypt {
            for tag in gcm.encrypt_batch(messages(data)) {
                data.extend_from_slice(&tag?);
            }
            return Ok(());
        }
        let tags = data.split_off(without_tags(data.len()));
        let results = gcm.decrypt_batch(messages(data).zip(tags.chunks(GCM_TAG)));
        results.into_iter().collect()
    })
}

fn messages(data: &mut [u8]) -> impl Iterator<Item = GcmMessage<'_>> {
    let buffers = data.chunks_mut(GCM_MESSAGE).enumerate();
    buffers.map(|(index, buffer)| GcmMessage {
        nonce: rows::nonce(index),
        associated_data: &[],
        buffer,
    })
}

fn many_keys<K: AesKeySize>(operation: Operation, device: Device) -> Call {
    Box::new(move |data| {
        let streams = 0..data.len().div_ceil(STREAM);
        let keys = streams.map(|i| (array(rows::key(i, K::USIZE)), array(rows::iv(i))));
        let buffers = data.chunks_mut(STREAM);
        let results = if operation == CtrManyKeys {
            let ciphers = keys.map(|(key, iv)| Vc4AesCtr::<K>::with_device(&device, key, iv));
            let mut ciphers = ciphers.collect::<Result<Vec<_>>>()?;
            Vc4AesCtr::apply_batch(ciphers.iter_mut().zip(buffers))
        } else {
            let ciphers = keys.map(|(key, iv)| Vc4AesCbcEnc::<K>::with_device(&device, key, iv));
            let mut ciphers = ciphers.collect::<Result<Vec<_>>>()?;
            Vc4AesCbcEnc::encrypt_batch(ciphers.iter_mut().zip(buffers))
        };
        results.into_iter().collect()
    })
}

fn xts<K: XtsKeySize>(operation: Operation, device: &Device) -> Result<Call> {
    let len = Vc4AesXts::<K>::key_size();
    let xts = Vc4AesXts::<K>::with_device(device, array(rows::key(0, len)))?;
    let sectors = XtsSectors::plain64(SECTOR, 0);
    Ok(Box::new(move |data| match operation {
        XtsEncrypt => xts.try_encrypt(sectors, data),
        _ => xts.try_decrypt(sectors, data),
    }))
}

fn rsa(row: Row, device: &Device) -> Result<Call> {
    let key = Vc4Rsa::with_device(device, row.rsa_key())?;
    Ok(Box::new(move |data| {
        let inputs: Vec<_> = data.chunks(row.bits / 8).collect();
        let outputs = match row.operation {
            RsaPrivate => key.raw_private_batch(&inputs),
            RsaPublic => key.public_key().raw_public_batch(&inputs),
            _ => key.sign_prehash_batch(&Pkcs1v15::new_unprefixed(), &inputs),
        };
        *data = outputs.into_iter().collect::<Result<Vec<_>>>()?.concat();
        Ok(())
    }))
}
