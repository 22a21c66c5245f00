//! XTS, where each update is one data unit and the IV is its tweak.

use std::sync::Arc;

use vc4_crypto::{ModeError, Vc4AesXts, XtsKeySize, XtsSectors};
use zeroize::Zeroizing;

use super::{BLOCK, Cipher, Common, Direction, Shape, sized_key};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::evp;
use crate::ffi::params::{self, Params, Request};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::provider::Provider;

/// The limit of IEEE 1619.
const MAX_DATA_UNIT: usize = BLOCK << 20;

#[derive(Clone)]
pub(crate) struct Xts<K: XtsKeySize> {
    common: Common,
    key: Option<Key<K>>,
    has_tweak: bool,
}

#[derive(Clone)]
enum Key<K: XtsKeySize> {
    Sound(Vc4AesXts<K>),
    /// `vc4-crypto` refuses these, but OpenSSL lets old data be decrypted, so it gets the work.
    EqualHalves(Zeroizing<Vec<u8>>),
}

impl<K: XtsKeySize> Cipher for Xts<K> {
    const SHAPE: Shape = Shape {
        mode: sys::EVP_CIPH_XTS_MODE,
        key_len: 2 * K::USIZE,
        iv_len: BLOCK,
        block_len: 1,
    };
    const SETTABLE: &[OSSL_PARAM] = &[params::number(sys::OSSL_CIPHER_PARAM_KEYLEN), params::END];

    fn new(provider: Arc<Provider>) -> Self {
        Self {
            common: Common::new(provider),
            key: None,
            has_tweak: false,
        }
    }

    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result<()> {
        self.common.init(direction, iv)?;
        self.has_tweak |= iv.is_some();
        if let Some(key) = key {
            let xts =
                Vc4AesXts::with_device(self.common.provider.devices.for_aes()?, sized_key(key)?);
            self.key = Some(match (xts, direction) {
                (Err(vc4_crypto::Error::Mode(ModeError::EqualKeyHalves)), Direction::Decrypt) => {
                    Key::EqualHalves(key.to_vec().into())
                }
                (xts, _) => Key::Sound(xts?),
            });
        }
        Ok(())
    }

    fn update(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let key = self.key.as_ref().ok_or(Error::NoKey)?;
        let len = buffers.input().len();
        match len {
            _ if !self.has_tweak => return Err(Error::Usage("no tweak has been set")),
            ..BLOCK => return Err(ModeError::SectorSize { len }.into()),
            BLOCK..=MAX_DATA_UNIT => {}
            _ => return Err(Error::DataUnitTooLarge),
        }
        let Common { provider, iv, .. } = &self.common;
        let unit = XtsSectors::single(*iv);
        match (key, self.common.direction) {
            (Key::Sound(xts), Direction::Encrypt) => {
                xts.try_encrypt_inout(unit, buffers.paired()?)?
            }
            (Key::Sound(xts), Direction::Decrypt) => {
                xts.try_decrypt_inout(unit, buffers.paired()?)?
            }
            (Key::EqualHalves(_), Direction::Encrypt) => Err(ModeError::EqualKeyHalves)?,
            (Key::EqualHalves(key), Direction::Decrypt) => {
                buffers.in_output(0, |data| evp::decrypt_xts(&provider.library, key, iv, data))?;
                provider.devices.count_builtin_bytes(len);
            }
        }
        Ok(len)
    }

    fn get(&mut self, request: &mut Request<'_>) -> Result<()> {
        self.common.get(&Self::SHAPE, request)
    }

    fn set(&mut self, params: Params<'_>) -> Result<()> {
        match params.number(sys::OSSL_CIPHER_PARAM_KEYLEN)? {
            Some(len) if len != Self::SHAPE.key_len => Err(Error::KeyLength(len)),
            _ => Ok(()),
        }
    }
}
