//! Every bulk operation behind one interface, beside its reference on the CPU.

use std::sync::OnceLock;

use vc4_crypto::cipher::consts::{U16, U32};
use vc4_crypto::cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt,
    BlockSizeUser, InOutBuf, InnerIvInit, KeyInit, StreamCipher,
};
use vc4_crypto::{
    AesKeySize, Device, Result, Vc4Aes, Vc4AesCbcDec, Vc4AesCbcEnc, Vc4AesCfbDec, Vc4AesCtr,
    Vc4AesXts, XtsKeySize, XtsSectors,
};

use crate::support::{ALL_QPUS, assert_same, failing_after, random_bytes, with_key_size};

/// Continues a message with each call.
pub(crate) type Cipher = Box<dyn FnMut(InOutBuf<'_, '_, u8>) -> Result<()>>;

#[derive(Clone, Debug)]
pub(crate) struct Secrets {
    pub(crate) key: Vec<u8>,
    pub(crate) tweak_key: Vec<u8>,
    /// For XTS, its first 7 bytes are the first sector's number.
    pub(crate) iv: [u8; 16],
}

impl Secrets {
    pub(crate) fn new(key_len: usize, seed: u64) -> Self {
        let bytes = random_bytes(!seed, 80);
        Self {
            key: bytes[..key_len].to_vec(),
            tweak_key: bytes[32..][..key_len].to_vec(),
            iv: bytes[64..].try_into().unwrap(),
        }
    }

    pub(crate) fn aes<K: AesKeySize>(&self, device: &Device) -> Vc4Aes<K> {
        Vc4Aes::with_device(device, self.key[..].try_into().unwrap()).unwrap()
    }

    pub(crate) fn mode<K, M>(&self, device: &Device) -> M
    where
        K: AesKeySize,
        M: InnerIvInit<Inner = Vc4Aes<K>, IvSize = U16>,
    {
        M::inner_iv_init(self.aes(device), &self.iv.into())
    }

    pub(crate) fn xts<K: XtsKeySize>(&self, device: &Device) -> Result<Vc4AesXts<K>> {
        let pair = [&self.key[..], &self.tweak_key].concat();
        Vc4AesXts::with_device(device, pair[..].try_into().unwrap())
    }

    pub(crate) fn first_sector(&self) -> u64 {
        u128::from_le_bytes(self.iv) as u64 & (u64::MAX >> 8)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    EcbEncrypt,
    EcbDecrypt,
    CbcEncrypt,
    CbcDecrypt,
    CfbDecrypt,
    Ctr,
    /// With this sector size.
    XtsEncrypt(usize),
    XtsDecrypt(usize),
}

use Operation::*;

impl Operation {
    /// All but CBC encryption, which takes a pass for each block.
    pub(crate) const PARALLEL: [Self; 9] = [
        EcbEncrypt,
        EcbDecrypt,
        CbcDecrypt,
        CfbDecrypt,
        Ctr,
        XtsEncrypt(4096),
        XtsDecrypt(512),
        XtsEncrypt(520),
        XtsDecrypt(4099),
    ];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::PARALLEL.into_iter().chain([CbcEncrypt])
    }

    /// What a call's length must be a multiple of, if more calls follow.
    pub(crate) fn unit(self) -> usize {
        match self {
            CfbDecrypt | Ctr => 1,
            XtsEncrypt(size) | XtsDecrypt(size) => size,
            _ => 16,
        }
    }

    /// The nearest key size that this operation has.
    pub(crate) fn key_len(self, wanted: usize) -> usize {
        match (self, wanted) {
            (XtsEncrypt(_) | XtsDecrypt(_), 24) => 32,
            _ => wanted,
        }
    }

    pub(crate) fn on(self, device: &Device, secrets: &Secrets) -> Cipher {
        match (self, secrets.key.len()) {
            (XtsEncrypt(_) | XtsDecrypt(_), 16) => self.xts::<U16>(device, secrets),
            (XtsEncrypt(_) | XtsDecrypt(_), _) => self.xts::<U32>(device, secrets),
            (_, len) => with_key_size!(len, |K, _R| self.with_one_key::<K>(device, secrets)),
        }
    }

    fn with_one_key<K: AesKeySize>(self, device: &Device, secrets: &Secrets) -> Cipher {
        let aes = secrets.aes::<K>(device);
        let mut cbc_enc: Vc4AesCbcEnc<K> = secrets.mode(device);
        let mut cbc_dec: Vc4AesCbcDec<K> = secrets.mode(device);
        let mut cfb_dec: Vc4AesCfbDec<K> = secrets.mode(device);
        let mut ctr: Vc4AesCtr<K> = secrets.mode(device);
        Box::new(move |data| match self {
            EcbEncrypt => aes.try_encrypt_blocks_inout(data.into_chunks().0),
            EcbDecrypt => aes.try_decrypt_blocks_inout(data.into_chunks().0),
            CbcEncrypt => cbc_enc.try_encrypt_inout(data),
            CbcDecrypt => cbc_dec.try_decrypt_inout(data),
            CfbDecrypt => cfb_dec.try_decrypt_inout(data),
            Ctr => ctr.try_apply_inout(data),
            XtsEncrypt(_) | XtsDecrypt(_) => unreachable!(),
        })
    }

    fn xts<K: XtsKeySize>(self, device: &Device, secrets: &Secrets) -> Cipher {
        let xts = secrets.xts::<K>(device).unwrap();
        let mut number = secrets.first_sector();
        Box::new(move |data| {
            let (sectors, len) = (XtsSectors::plain64(self.unit(), number), data.len());
            let outcome = match self {
                XtsEncrypt(_) => xts.try_encrypt_inout(sectors, data),
                _ => xts.try_decrypt_inout(sectors, data),
            };
            let done = outcome.as_ref().map_or_else(|e| e.processed(), |()| len);
            number += (done / self.unit()) as u64;
            outcome
        })
    }

    /// What the RustCrypto crates make of `input`.
    pub(crate) fn expected(self, secrets: &Secrets, input: &[u8]) -> Vec<u8> {
        let mut data = input.to_vec();
        with_key_size!(secrets.key.len(), |_K, Reference| {
            let expand = |key| Reference::new_from_slice(key).unwrap();
            let ciphers = [expand(&secrets.key), expand(&secrets.tweak_key)];
            self.with_stock_mode(ciphers, secrets, &mut data);
        });
        data
    }

    /// Runs the RustCrypto mode crate over a cipher for the key and one for the tweak key.
    pub(crate) fn with_stock_mode<C>(self, ciphers: [C; 2], secrets: &Secrets, data: &mut [u8])
    where
        C: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16>,
    {
        let ([aes, tweak_aes], iv) = (ciphers, &secrets.iv.into());
        let (first, tweak) = (secrets.first_sector().into(), xts_mode::get_tweak_default);
        let blocks = Array::slice_as_chunks_mut(data).0;
        match self {
            EcbEncrypt => aes.encrypt_blocks(blocks),
            EcbDecrypt => aes.decrypt_blocks(blocks),
            CbcEncrypt => cbc::Encryptor::inner_iv_init(aes, iv).encrypt_blocks(blocks),
            CbcDecrypt => cbc::Decryptor::inner_iv_init(aes, iv).decrypt_blocks(blocks),
            CfbDecrypt => cfb_mode::Decryptor::inner_iv_init(aes, iv).decrypt(data),
            Ctr => {
                let core = ctr::CtrCore::inner_iv_init(aes, iv);
                ctr::Ctr128BE::from_core(core).apply_keystream(data);
            }
            XtsEncrypt(size) => {
                xts_mode::Xts128::new(aes, tweak_aes).encrypt_area(data, size, first, tweak);
            }
            XtsDecrypt(size) => {
                xts_mode::Xts128::new(aes, tweak_aes).decrypt_area(data, size, first, tweak);
            }
        }
    }
}

/// A random message for an operation, with the right answer.
pub(crate) struct Case {
    pub(crate) operation: Operation,
    pub(crate) secrets: Secrets,
    pub(crate) input: Vec<u8>,
    pub(crate) expected: Vec<u8>,
}

impl Case {
    /// Rounds `len` down to what the operation takes.
    pub(crate) fn new(operation: Operation, key_len: usize, len: usize, seed: u64) -> Self {
        let secrets = Secrets::new(operation.key_len(key_len), seed);
        let rest = len % operation.unit();
        let input = random_bytes(seed, if rest < 16 { len - rest } else { len });
        Self {
            expected: operation.expected(&secrets, &input),
            operation,
            secrets,
            input,
        }
    }

    pub(crate) fn cipher(&self, device: &Device) -> Cipher {
        self.operation.on(device, &self.secrets)
    }

    #[track_caller]
    pub(crate) fn assert_output(&self, output: &[u8]) {
        let what = (self.operation, &self.secrets);
        assert_same(output, &self.expected, what);
    }

    /// Checks one call in place, and returns its length.
    #[track_caller]
    pub(crate) fn check(&self, device: &Device) -> usize {
        let mut data = self.input.clone();
        self.cipher(device)(data.as_mut_slice().into()).unwrap();
        self.assert_output(&data);
        data.len()
    }

    /// Checks calls of about these lengths and then the rest, on buffers `shift` bytes off their
    /// alignment. Every other call goes from one buffer to another.
    #[track_caller]
    pub(crate) fn check_in_calls(&self, device: &Device, lens: &[usize], shift: usize) {
        let mut cipher = self.cipher(device);
        let mut padded = [&vec![0xa5; shift][..], &self.input, &[0xa5; 16]].concat();
        let mut rest = &mut padded[shift..][..self.input.len()];
        for (index, len) in lens.iter().chain([&usize::MAX]).enumerate() {
            let len = rest.len().min(len - len % self.operation.unit());
            let piece = rest.split_off_mut(..len).unwrap();
            if index % 2 == 0 {
                cipher(piece.into()).unwrap();
            } else {
                let input = [&[0][..], piece].concat();
                piece.fill(0);
                cipher(InOutBuf::new(&input[1..], piece).unwrap()).unwrap();
            }
        }
        let (output, after) = padded[shift..].split_at(self.input.len());
        self.assert_output(output);
        assert!(padded[..shift].iter().chain(after).all(|&b| b == 0xa5));
    }
}

/// The bytes of one full launch, found by letting the second one fail.
pub(crate) fn launch_bytes() -> usize {
    static BYTES: OnceLock<usize> = OnceLock::new();
    *BYTES.get_or_init(|| {
        let mut cipher = Operation::EcbEncrypt.on(&failing_after(1), &Secrets::new(16, 0));
        let error = cipher(vec![0; 8 << 20].as_mut_slice().into()).unwrap_err();
        assert!(error.processed() > ALL_QPUS);
        error.processed()
    })
}
