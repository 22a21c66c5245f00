//! Calls with their right answers, from plain models of the modes over a reference cipher.

use std::fmt;

use vc4_crypto::Device;
use vc4_crypto::cipher::consts::{U1, U16};
use vc4_crypto::cipher::{
    Block, BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InOut,
    KeyInit, ParBlocksSizeUser,
};
use xts_mode::{Xts128, get_tweak_default};

use crate::subject::{Call, FIRST_SECTOR, Operation, Outcome};
use crate::support::assert_same;

/// Takes a key, and gives the encryption of one block in place. The models need no decryption.
pub(crate) type Reference = fn(&[u8]) -> Encryptor;
pub(crate) type Encryptor = Box<dyn Fn(&mut [u8])>;

/// The [`Reference`] for a cipher of the RustCrypto project.
pub(crate) fn stock<C: KeyInit + BlockCipherEncrypt + 'static>(key: &[u8]) -> Encryptor {
    let cipher = C::new_from_slice(key).unwrap();
    Box::new(move |block| cipher.encrypt_block(block.try_into().unwrap()))
}

pub(crate) struct Case {
    pub(crate) call: Call,
    pub(crate) expected: Vec<u8>,
}

impl Case {
    /// The case that has this plaintext, as its input or its answer. `iv` is always one block.
    pub(crate) fn modelled(
        reference: Reference,
        operation: Operation,
        (key, iv): (Vec<u8>, Vec<u8>),
        plaintext: Vec<u8>,
    ) -> Self {
        let mut ciphertext = plaintext.clone();
        match operation {
            Operation::Encrypt | Operation::Decrypt => {
                ciphertext.chunks_mut(iv.len()).for_each(reference(&key));
            }
            Operation::Ctr => ctr(reference(&key), iv.clone(), &mut ciphertext),
            Operation::CbcDecrypt => cbc(reference(&key), &iv, &mut ciphertext),
            Operation::XtsEncrypt(size) | Operation::XtsDecrypt(size) => {
                let (data, tweak) = key.split_at(key.len() / 2);
                let xts = Xts128::new(Wide(reference(data)), Wide(reference(tweak)));
                let first = FIRST_SECTOR.into();
                xts.encrypt_area(&mut ciphertext, size, first, get_tweak_default);
            }
        }
        Self::known(operation, (key, iv), plaintext, ciphertext)
    }

    pub(crate) fn known(
        operation: Operation,
        (key, iv): (Vec<u8>, Vec<u8>),
        plaintext: Vec<u8>,
        ciphertext: Vec<u8>,
    ) -> Self {
        let (input, expected) = match operation {
            Operation::Encrypt | Operation::Ctr | Operation::XtsEncrypt(_) => {
                (plaintext, ciphertext)
            }
            _ => (ciphertext, plaintext),
        };
        let call = Call {
            operation,
            key,
            iv,
            input,
        };
        Self { call, expected }
    }

    #[track_caller]
    pub(crate) fn assert_answer(&self, device: &Device, (output, result): Outcome) {
        assert_eq!(result, Ok(()), "{self:?}");
        assert_same(&output, &self.expected, (device.kind(), self));
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [key, iv] = [&self.call.key, &self.call.iv].map(hex::encode);
        write!(f, "{:?}, key {key}, IV {iv}", self.call.operation)
    }
}

pub(crate) fn xor(data: &mut [u8], mask: &[u8]) {
    (data.iter_mut().zip(mask)).for_each(|(byte, mask)| *byte ^= mask);
}

fn ctr(encrypt: Encryptor, mut counter: Vec<u8>, data: &mut [u8]) {
    for block in data.chunks_mut(counter.len()) {
        let mut keystream = counter.clone();
        encrypt(&mut keystream);
        xor(block, &keystream);
        for byte in counter.iter_mut().rev() {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
    }
}

fn cbc(encrypt: Encryptor, iv: &[u8], data: &mut [u8]) {
    let mut previous = iv;
    for block in data.chunks_mut(iv.len()) {
        xor(block, previous);
        encrypt(block);
        previous = block;
    }
}

/// A reference with 128-bit blocks, as the `xts-mode` crate wants it.
struct Wide(Encryptor);

impl BlockSizeUser for Wide {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Wide {
    type ParBlocksSize = U1;
}

impl BlockCipherEncBackend for Wide {
    fn encrypt_block(&self, block: InOut<'_, '_, Block<Self>>) {
        self.0(block.into_out_with_copied_in());
    }
}

impl BlockCipherEncrypt for Wide {
    fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U16>) {
        f.call(self);
    }
}
