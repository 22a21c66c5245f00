//! Each row through this crate's public API.

use vc4_crypto::cipher::consts::{U16, U24, U32};
use vc4_crypto::cipher::{Array, Block, InnerIvInit, KeySizeUser};
use vc4_crypto::{
    AesKeySize, Device, GcmMessage, Pkcs1v15, Result, Vc4Aes, Vc4AesCbcEnc, Vc4AesCfbDec,
    Vc4AesCtr, Vc4AesGcm, Vc4BlockCipher, Vc4CbcDec, Vc4Ctr, Vc4Rsa, Vc4Xts, XtsCipher, XtsSectors,
};

use super::rows::Operation::{self, *};
use super::rows::{self, Call, GCM_MESSAGE, GCM_TAG, Row, SECTOR, STREAM, array, without_tags};

impl Row {
    /// Sets the row's key up on a device, and returns the call to measure.
    pub fn call(self, device: &Device) -> Result<Call> {
        #[cfg(feature = "iso-ciphers")]
        if let Some(cipher) = self.iso {
            return super::iso::call(cipher, self.operation, device);
        }
        match (self.operation, self.bits) {
            _ if self.is_rsa() => rsa(self, device),
            (XtsEncrypt | XtsDecrypt, 128) => xts::<Vc4Aes<U16>>(self.operation, device),
            (XtsEncrypt | XtsDecrypt, _) => xts::<Vc4Aes<U32>>(self.operation, device),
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
        Ctr | CbcDecrypt => stream(operation, aes),
        CfbDecrypt => {
            Box::new(move |data| Vc4AesCfbDec::inner_iv_init(aes.clone(), &iv).try_decrypt(data))
        }
        GcmEncrypt | GcmDecrypt => gcm(operation, Vc4AesGcm::from(aes)),
        _ => many_keys::<K>(operation, device.clone()),
    })
}

/// CTR, or CBC decryption.
pub(super) fn stream<C: Vc4BlockCipher>(operation: Operation, cipher: C) -> Call {
    let iv = Block::<C>::from_fn(|n| rows::iv(0)[n]);
    Box::new(move |data| match operation {
        Ctr => Vc4Ctr::<C>::inner_iv_init(cipher.clone(), &iv).try_apply(data),
        _ => Vc4CbcDec::inner_iv_init(cipher.clone(), &iv).try_decrypt(data),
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

pub(super) fn xts<C: XtsCipher>(operation: Operation, device: &Device) -> Result<Call> {
    let len = Vc4Xts::<C>::key_size();
    let xts = Vc4Xts::<C>::with_device(device, array(rows::key(0, len)))?;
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
