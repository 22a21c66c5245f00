//! CTR with a 128-bit counter.

use std::sync::Arc;

use vc4_crypto::cipher::{InnerIvInit, IvState, StreamCipherSeek};
use vc4_crypto::{AesKeySize, Vc4Aes, Vc4AesCtr};

use super::{BLOCK, Cipher, Common, Direction, Shape, new_aes};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::params::{self, Params, Request};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::provider::Provider;

#[derive(Clone)]
pub(crate) struct Ctr<K: AesKeySize> {
    common: Common,
    aes: Option<Vc4Aes<K>>,
    /// Kept between updates for its keystream, which it computes ahead.
    stream: Option<Vc4AesCtr<K>>,
}

/// A stream at the position that `common` describes.
fn resume<K: AesKeySize>(aes: &Vc4Aes<K>, common: &Common) -> Vc4AesCtr<K> {
    let counter = u128::from_be_bytes(common.iv).wrapping_sub((common.used > 0).into());
    let mut stream = Vc4AesCtr::inner_iv_init(aes.clone(), &counter.to_be_bytes().into());
    stream.seek(common.used);
    stream
}

impl<K: AesKeySize> Cipher for Ctr<K> {
    const SHAPE: Shape = Shape {
        mode: sys::EVP_CIPH_CTR_MODE,
        key_len: K::USIZE,
        iv_len: BLOCK,
        block_len: 1,
    };
    const SETTABLE: &[OSSL_PARAM] = &[
        params::number(sys::OSSL_CIPHER_PARAM_PADDING),
        params::number(sys::OSSL_CIPHER_PARAM_NUM),
        params::END,
    ];

    fn new(provider: Arc<Provider>) -> Self {
        Self {
            common: Common::new(provider),
            aes: None,
            stream: None,
        }
    }

    /// Without an IV, the stream goes on with the next whole block.
    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result<()> {
        self.stream = None;
        self.common.init(direction, iv)?;
        if let Some(key) = key {
            self.aes = Some(new_aes(&self.common.provider, key)?);
        }
        Ok(())
    }

    fn update(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let aes = self.aes.as_ref().ok_or(Error::NoKey)?;
        let stream = self.stream.get_or_insert_with(|| resume(aes, &self.common));
        let len = buffers.input().len();
        let outcome = stream.try_apply_inout(buffers.paired()?);
        let processed = outcome
            .as_ref()
            .map_or_else(|error| error.processed(), |()| len);
        self.common.iv = stream.iv_state().into();
        self.common.used = (self.common.used + processed) % BLOCK;
        outcome?;
        Ok(len)
    }

    fn get(&mut self, request: &mut Request<'_>) -> Result<()> {
        self.common.get(&Self::SHAPE, request)
    }

    fn set(&mut self, params: Params<'_>) -> Result<()> {
        if let Some(used) = params.number(sys::OSSL_CIPHER_PARAM_NUM)? {
            if used >= BLOCK {
                return Err(Error::BadParameter(sys::OSSL_CIPHER_PARAM_NUM));
            }
            (self.common.used, self.stream) = (used, None);
        }
        self.common.set(params)
    }
}
