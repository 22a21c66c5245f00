//! The AES modes, with the behaviour that EVP_EncryptInit(3) describes.

mod block;
mod ctr;
mod gcm;
mod padding;
mod xts;

use std::sync::Arc;

use vc4_crypto::cipher::Array;
use vc4_crypto::cipher::array::ArraySize;
use vc4_crypto::{AesKeySize, Vc4Aes};

pub(crate) use self::block::{Cbc, Ecb};
pub(crate) use self::ctr::Ctr;
pub(crate) use self::gcm::Gcm;
pub(crate) use self::xts::Xts;
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::params::{self, Params, Request};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::provider::Provider;

const BLOCK: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

/// The context of one algorithm. The methods that take buffers return the length of the output.
pub(crate) trait Cipher: Clone + Send {
    const SHAPE: Shape;
    const GETTABLE: &[OSSL_PARAM] = Common::GETTABLE;
    const SETTABLE: &[OSSL_PARAM];

    fn new(provider: Arc<Provider>) -> Self;

    /// The key and the IV may come in separate calls, in either order, and are kept until replaced.
    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result<()>;

    fn update(&mut self, buffers: Buffers<'_>) -> Result<usize>;

    fn finish(&mut self, _: Buffers<'_>) -> Result<usize> {
        Ok(0)
    }

    /// `EVP_Cipher`, which neither buffers nor pads.
    fn raw(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        self.update(buffers)
    }

    fn get(&mut self, request: &mut Request<'_>) -> Result<()>;

    fn set(&mut self, params: Params<'_>) -> Result<()>;
}

/// What is fixed about an algorithm.
pub(crate) struct Shape {
    mode: usize,
    key_len: usize,
    iv_len: usize,
    block_len: usize,
}

impl Shape {
    pub(crate) const GETTABLE: &[OSSL_PARAM] = &[
        params::number(sys::OSSL_CIPHER_PARAM_MODE),
        params::number(sys::OSSL_CIPHER_PARAM_KEYLEN),
        params::number(sys::OSSL_CIPHER_PARAM_IVLEN),
        params::number(sys::OSSL_CIPHER_PARAM_BLOCK_SIZE),
        params::number(sys::OSSL_CIPHER_PARAM_AEAD),
        params::number(sys::OSSL_CIPHER_PARAM_CUSTOM_IV),
        params::number(sys::OSSL_CIPHER_PARAM_CTS),
        params::number(sys::OSSL_CIPHER_PARAM_TLS1_MULTIBLOCK),
        params::number(sys::OSSL_CIPHER_PARAM_HAS_RAND_KEY),
        params::END,
    ];

    pub(crate) fn get(&self, request: &mut Request<'_>) -> Result<()> {
        let is_aead = self.mode == sys::EVP_CIPH_GCM_MODE;
        let has_custom_iv = is_aead || self.mode == sys::EVP_CIPH_XTS_MODE;
        request.number(sys::OSSL_CIPHER_PARAM_MODE, self.mode)?;
        request.number(sys::OSSL_CIPHER_PARAM_KEYLEN, self.key_len)?;
        request.number(sys::OSSL_CIPHER_PARAM_IVLEN, self.iv_len)?;
        request.number(sys::OSSL_CIPHER_PARAM_BLOCK_SIZE, self.block_len)?;
        request.number(sys::OSSL_CIPHER_PARAM_AEAD, is_aead.into())?;
        request.number(sys::OSSL_CIPHER_PARAM_CUSTOM_IV, has_custom_iv.into())?;
        request.number(sys::OSSL_CIPHER_PARAM_CTS, 0)?;
        request.number(sys::OSSL_CIPHER_PARAM_TLS1_MULTIBLOCK, 0)?;
        request.number(sys::OSSL_CIPHER_PARAM_HAS_RAND_KEY, 0)
    }
}

/// The state that every mode but GCM has.
#[derive(Clone)]
struct Common {
    provider: Arc<Provider>,
    direction: Direction,
    original_iv: [u8; BLOCK],
    /// The chaining value or the next counter block.
    iv: [u8; BLOCK],
    /// How much of its last block of keystream CTR has used, modulo 16.
    used: usize,
    /// Only ECB and CBC act on this, but every mode keeps it.
    pads: bool,
}

impl Common {
    const GETTABLE: &[OSSL_PARAM] = &[
        params::number(sys::OSSL_CIPHER_PARAM_KEYLEN),
        params::number(sys::OSSL_CIPHER_PARAM_IVLEN),
        params::number(sys::OSSL_CIPHER_PARAM_PADDING),
        params::number(sys::OSSL_CIPHER_PARAM_NUM),
        params::octets(sys::OSSL_CIPHER_PARAM_IV),
        params::octets(sys::OSSL_CIPHER_PARAM_UPDATED_IV),
        params::borrowed_octets(sys::OSSL_CIPHER_PARAM_TLS_MAC),
        params::END,
    ];

    fn new(provider: Arc<Provider>) -> Self {
        Self {
            provider,
            direction: Direction::Decrypt,
            original_iv: [0; BLOCK],
            iv: [0; BLOCK],
            used: 0,
            pads: true,
        }
    }

    fn init(&mut self, direction: Direction, iv: Option<&[u8]>) -> Result<()> {
        self.direction = direction;
        self.used = 0;
        if let Some(iv) = iv {
            self.original_iv = iv.try_into().or(Err(Error::IvLength(iv.len())))?;
            self.iv = self.original_iv;
        }
        Ok(())
    }

    fn get(&self, shape: &Shape, request: &mut Request<'_>) -> Result<()> {
        request.number(sys::OSSL_CIPHER_PARAM_KEYLEN, shape.key_len)?;
        request.number(sys::OSSL_CIPHER_PARAM_IVLEN, shape.iv_len)?;
        request.number(sys::OSSL_CIPHER_PARAM_PADDING, self.pads.into())?;
        request.number(sys::OSSL_CIPHER_PARAM_NUM, self.used)?;
        request.octets(sys::OSSL_CIPHER_PARAM_IV, &self.original_iv[..shape.iv_len])?;
        request.octets(sys::OSSL_CIPHER_PARAM_UPDATED_IV, &self.iv[..shape.iv_len])
    }

    fn set(&mut self, params: Params<'_>) -> Result<()> {
        if let Some(padding) = params.number(sys::OSSL_CIPHER_PARAM_PADDING)? {
            self.pads = padding != 0;
        }
        Ok(())
    }
}

fn sized_key<N: ArraySize>(key: &[u8]) -> Result<&Array<u8, N>> {
    key.try_into().or(Err(Error::KeyLength(key.len())))
}

fn new_aes<K: AesKeySize>(provider: &Provider, key: &[u8]) -> Result<Vc4Aes<K>> {
    Ok(Vc4Aes::with_device(
        provider.devices.for_aes()?,
        sized_key(key)?,
    )?)
}
