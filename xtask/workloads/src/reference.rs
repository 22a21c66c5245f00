//! Each row through the RustCrypto crates, on the CPU.

use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use aes_gcm::aead::AeadInOut;
use getrandom::SysRng;
use vc4_crypto::Device;
use vc4_crypto::cipher::consts::{U12, U16};
use vc4_crypto::cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyInit, StreamCipher,
};
use vc4_crypto::rsa::traits::PublicKeyParts;
use vc4_crypto::rsa::{BoxedUint, Pkcs1v15Sign, PrivateKey, hazmat};
use xts_mode::{Xts128, get_tweak_default};

use super::rows::Operation::{self, *};
use super::rows::{self, Call, GCM_MESSAGE, GCM_TAG, Row, SECTOR, STREAM, array, without_tags};

trait Aes:
    BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt + KeyInit + Clone + 'static
{
}

impl Aes for Aes128 {}
impl Aes for Aes192 {}
impl Aes for Aes256 {}

impl Row {
    /// What [`Row::call`] must agree with. It panics on input that is not the row's.
    ///
    /// Few of the further ciphers have a crate, so theirs is our CPU twin, which tests/iso checks.
    pub fn reference(self) -> Call {
        if self.iso.is_some() {
            return self.call(&Device::cpu()).expect("the key fits");
        }
        match self.bits {
            128 => aes::<Aes128>(self.operation),
            192 => aes::<Aes192>(self.operation),
            256 => aes::<Aes256>(self.operation),
            _ => {
                let key = self.rsa_key();
                infallible(move |data| {
                    let inputs = data.chunks(key.size());
                    *data = inputs.flat_map(|x| rsa(self.operation, &key, x)).collect();
                })
            }
        }
    }
}

fn infallible(mut call: impl FnMut(&mut Vec<u8>) + 'static) -> Call {
    Box::new(move |data| {
        call(data);
        Ok(())
    })
}

fn aes<C: Aes>(operation: Operation) -> Call {
    let (key, tweak_key) = rows::key(0, 2 * C::key_size()).split_at(C::key_size());
    let aes = C::new(array(key));
    let xts = Xts128::new(aes.clone(), C::new(array(tweak_key)));
    let gcm = AesGcm::from(aes.clone());
    infallible(move |data| match operation {
        XtsEncrypt => xts.encrypt_area(data, SECTOR, 0, get_tweak_default),
        XtsDecrypt => xts.decrypt_area(data, SECTOR, 0, get_tweak_default),
        GcmEncrypt => seal(&gcm, data),
        GcmDecrypt => open(&gcm, data),
        CtrManyKeys | CbcEncryptManyKeys => {
            for (index, buffer) in data.chunks_mut(STREAM).enumerate() {
                let aes = C::new(array(rows::key(index, C::key_size())));
                stream(operation, &aes, rows::iv(index), buffer);
            }
        }
        _ => stream(operation, &aes, rows::iv(0), data),
    })
}

fn stream<C: Aes>(operation: Operation, aes: &C, iv: &[u8], data: &mut [u8]) {
    let (blocks, iv) = (Array::slice_as_chunks_mut(data).0, array(iv));
    match operation {
        EcbEncrypt => aes.encrypt_blocks(blocks),
        EcbDecrypt => aes.decrypt_blocks(blocks),
        CbcEncryptManyKeys => cbc::Encryptor::inner_iv_init(aes, iv).encrypt_blocks(blocks),
        CbcDecrypt => cbc::Decryptor::inner_iv_init(aes, iv).decrypt_blocks(blocks),
        CfbDecrypt => cfb_mode::Decryptor::inner_iv_init(aes, iv).decrypt(data),
        _ => ctr::Ctr128BE::from_core(ctr::CtrCore::inner_iv_init(aes, iv)).apply_keystream(data),
    }
}

fn seal<C: Aes>(gcm: &AesGcm<C, U12>, data: &mut Vec<u8>) {
    let mut tags = Vec::new();
    for (index, message) in data.chunks_mut(GCM_MESSAGE).enumerate() {
        let tag = gcm.encrypt_inout_detached(array(rows::nonce(index)), &[], message.into());
        tags.extend(tag.expect("the message is short enough"));
    }
    data.extend(tags);
}

fn open<C: Aes>(gcm: &AesGcm<C, U12>, data: &mut Vec<u8>) {
    let tags = data.split_off(without_tags(data.len()));
    let messages = data.chunks_mut(GCM_MESSAGE).zip(tags.chunks(GCM_TAG));
    for (index, (message, tag)) in messages.enumerate() {
        gcm.decrypt_inout_detached(array(rows::nonce(index)), &[], message.into(), array(tag))
            .expect("the tag is right");
    }
}

fn rsa(operation: Operation, key: &PrivateKey, input: &[u8]) -> Vec<u8> {
    let number = BoxedUint::from_be_slice(input, key.n_bits_precision()).expect("the input fits");
    let bytes = |number: BoxedUint| number.to_be_bytes().into_vec();
    match operation {
        RsaPrivate => hazmat::rsa_decrypt_and_check(key, Some(&mut SysRng), &number).map(bytes),
        RsaPublic => hazmat::rsa_encrypt(key.as_public_key(), &number).map(bytes),
        _ => key.sign(Pkcs1v15Sign::new_unprefixed(), input),
    }
    .expect("the input is below the modulus")
}
