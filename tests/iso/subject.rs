//! One interface to every cipher's public types, so that the checks are compiled once.

use vc4_crypto::cipher::InnerIvInit;
use vc4_crypto::{Device, Pending, Result, Vc4BlockCipher, Vc4CbcDec, Vc4Ctr};
use vc4_crypto::{Vc4Xts, XtsCipher, XtsSectors};

/// The number of the first XTS sector. A later one carries into the next word.
pub(crate) const FIRST_SECTOR: u64 = 0xffff_fffe;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operation {
    Encrypt,
    Decrypt,
    Ctr,
    CbcDecrypt,
    /// With sectors of this size.
    XtsEncrypt(usize),
    XtsDecrypt(usize),
}

/// What a user passes. The key of XTS is the data key and then the tweak key.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) operation: Operation,
    pub(crate) key: Vec<u8>,
    pub(crate) iv: Vec<u8>,
    pub(crate) input: Vec<u8>,
}

/// Makes a cipher, and begins a call without blocking.
pub(crate) type Start = fn(&Device, &Call) -> Result<Started>;
pub(crate) type Started = Pending<Outcome>;
pub(crate) type Outcome = (Vec<u8>, Result<()>);

/// The [`Start`] of a type, whose own methods belong to no trait.
macro_rules! starter {
    ($type:ty $(, $xts:ident)?) => {
        |device, call| {
            use $crate::subject::{Operation::*, *};
            let cipher = || <$type>::with_device_from_slice(device, &call.key);
            match call.operation {
                Encrypt => Ok(cipher()?.start_encrypt_blocks(call.input.clone())),
                Decrypt => Ok(cipher()?.start_decrypt_blocks(call.input.clone())),
                Ctr => Ok(start_ctr(cipher()?, call)),
                CbcDecrypt => Ok(start_cbc(cipher()?, call)),
                $(XtsEncrypt(_) | XtsDecrypt(_) => $xts::start::<$type>(device, call),)?
                #[allow(unreachable_patterns)]
                _ => panic!("a cipher with 128-bit blocks must be marked `xts`"),
            }
        }
    };
}
pub(crate) use starter;

pub(crate) fn start_ctr<C: Vc4BlockCipher>(cipher: C, call: &Call) -> Started {
    let mut ctr = Vc4Ctr::<C>::inner_iv_slice_init(cipher, &call.iv).unwrap();
    ctr.start_apply(call.input.clone())
}

pub(crate) fn start_cbc<C: Vc4BlockCipher>(cipher: C, call: &Call) -> Started {
    let mut cbc = Vc4CbcDec::inner_iv_slice_init(cipher, &call.iv).unwrap();
    cbc.start_decrypt(call.input.clone())
}

pub(crate) mod xts {
    use super::*;

    pub(crate) fn start<C: XtsCipher>(device: &Device, call: &Call) -> Result<Started> {
        let xts = Vc4Xts::<C>::with_device(device, call.key[..].try_into().unwrap())?;
        let sectors = |size| XtsSectors::plain64(size, FIRST_SECTOR);
        Ok(match call.operation {
            Operation::XtsEncrypt(size) => xts.start_encrypt(sectors(size), call.input.clone()),
            Operation::XtsDecrypt(size) => xts.start_decrypt(sectors(size), call.input.clone()),
            other => unreachable!("{other:?} is not XTS"),
        })
    }
}
