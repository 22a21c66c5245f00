//! ECB and CBC: whole blocks out of updates of any length, and TLS records.

use std::sync::Arc;

use vc4_crypto::cipher::{InOutBuf, InnerIvInit, IvState};
use vc4_crypto::{AesKeySize, ModeError, Vc4Aes, Vc4AesCbcDec, Vc4AesCbcEnc};
use zeroize::Zeroizing;

use super::{BLOCK, Cipher, Common, Direction, Shape, new_aes, padding};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::params::{self, Params, Request};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::provider::Provider;

pub(crate) type Ecb<K> = BlockMode<K, false>;
pub(crate) type Cbc<K> = BlockMode<K, true>;

#[derive(Clone)]
pub(crate) struct BlockMode<K: AesKeySize, const CHAINS: bool> {
    common: Common,
    aes: Option<Vc4Aes<K>>,
    /// Input that has not been processed: the first `held` bytes.
    block: Zeroizing<[u8; BLOCK]>,
    held: usize,
    /// Unless this is zero, each update is one record of this version of TLS.
    tls_version: usize,
    /// The MAC that was cut from the last record.
    tls_mac: Vec<u8>,
}

impl<K: AesKeySize, const CHAINS: bool> BlockMode<K, CHAINS> {
    fn apply(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        let aes = self.aes.as_ref().ok_or(Error::NoKey)?;
        let len = data.len();
        if !len.is_multiple_of(BLOCK) {
            return Err(ModeError::PartialBlock { len }.into());
        }
        let iv = &mut self.common.iv;
        match (CHAINS, self.common.direction) {
            _ if len == 0 => {}
            (false, Direction::Encrypt) => aes.try_encrypt_blocks_inout(data.into_chunks().0)?,
            (false, Direction::Decrypt) => aes.try_decrypt_blocks_inout(data.into_chunks().0)?,
            (true, Direction::Encrypt) => {
                let mut cbc = Vc4AesCbcEnc::inner_iv_init(aes.clone(), &(*iv).into());
                cbc.try_encrypt_inout(data)?;
                *iv = cbc.iv_state().into();
            }
            (true, Direction::Decrypt) => {
                let mut cbc = Vc4AesCbcDec::inner_iv_init(aes.clone(), &(*iv).into());
                cbc.try_decrypt_inout(data)?;
                *iv = cbc.iv_state().into();
            }
        }
        Ok(())
    }

    /// How much of `total` bytes has to wait. A last block that may be padding waits whole.
    fn must_hold(&self, total: usize) -> usize {
        let unpads = self.common.pads && self.common.direction == Direction::Decrypt;
        match total % BLOCK {
            0 if unpads => total.min(BLOCK),
            partial => partial,
        }
    }

    fn update_stream(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let input = buffers.input();
        let total = self.held + input.len();
        let hold = self.must_hold(total);
        if hold == total {
            self.block[self.held..total].copy_from_slice(input);
            self.held = total;
            return Ok(0);
        }

        // The input completes the held block, then has whole blocks, then the next bytes to hold.
        let lead = self.held.next_multiple_of(BLOCK);
        let body = lead - self.held..input.len() - hold;
        let mut first = self.block.clone();
        first[self.held..lead].copy_from_slice(&input[..body.start]);
        let mut last = Zeroizing::new([0; BLOCK]);
        last[..hold].copy_from_slice(&input[body.end..]);

        let (first_output, body) = buffers.split(lead, body)?;
        (self.block, self.held) = (last, hold);
        self.apply((&mut first[..lead]).into())?;
        first_output.copy_from_slice(&first[..lead]);
        self.apply(body)?;
        Ok(total - hold)
    }

    fn seal_record(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let len = buffers.input().len();
        let extra = BLOCK - len % BLOCK;
        buffers.in_output(extra, |record| {
            record[len..].fill(extra as u8 - 1);
            self.apply(record.into())
        })?;
        Ok(len + extra)
    }

    /// The explicit IV of TLS 1.1 and later stays in the buffer, but is not counted.
    fn open_record(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let is_ssl3 = self.tls_version == sys::SSL3_VERSION;
        let has_iv = !is_ssl3 && self.tls_version != sys::TLS1_VERSION;
        buffers.in_output(0, |record| {
            self.apply(record.into())?;
            let record = record.get(if has_iv { BLOCK } else { 0 }..);
            padding::cut_tls(record.unwrap_or_default(), is_ssl3, &mut self.tls_mac)
        })
    }
}

impl<K: AesKeySize, const CHAINS: bool> Cipher for BlockMode<K, CHAINS> {
    const SHAPE: Shape = Shape {
        mode: if CHAINS {
            sys::EVP_CIPH_CBC_MODE
        } else {
            sys::EVP_CIPH_ECB_MODE
        },
        key_len: K::USIZE,
        iv_len: if CHAINS { BLOCK } else { 0 },
        block_len: BLOCK,
    };
    const SETTABLE: &[OSSL_PARAM] = &[
        params::number(sys::OSSL_CIPHER_PARAM_PADDING),
        params::number(sys::OSSL_CIPHER_PARAM_TLS_VERSION),
        params::number(sys::OSSL_CIPHER_PARAM_TLS_MAC_SIZE),
        params::END,
    ];

    fn new(provider: Arc<Provider>) -> Self {
        Self {
            common: Common::new(provider),
            aes: None,
            block: Zeroizing::default(),
            held: 0,
            tls_version: 0,
            tls_mac: Vec::new(),
        }
    }

    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result<()> {
        self.held = 0;
        self.common.init(direction, iv.filter(|_| CHAINS))?;
        self.common.iv = self.common.original_iv;
        if let Some(key) = key {
            self.aes = Some(new_aes(&self.common.provider, key)?);
        }
        Ok(())
    }

    fn update(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        match (self.tls_version, self.common.direction) {
            _ if self.aes.is_none() => Err(Error::NoKey),
            (0, _) => self.update_stream(buffers),
            _ if !buffers.is_in_place() || !self.common.pads => Err(Error::Usage(
                "a TLS record is padded, and processed in place",
            )),
            (_, Direction::Encrypt) => self.seal_record(buffers),
            (_, Direction::Decrypt) => self.open_record(buffers),
        }
    }

    fn finish(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let mut block = self.block.clone();
        match (self.common.direction, self.common.pads, self.held) {
            _ if self.aes.is_none() => return Err(Error::NoKey),
            _ if self.tls_version != 0 => return Err(Error::Usage("TLS records have no end")),
            (_, false, 0) => return Ok(0),
            (Direction::Encrypt, true, held) => block[held..].fill((BLOCK - held) as u8),
            (_, _, BLOCK) => {}
            (_, _, held) => return Err(Error::FinalBlock(held)),
        }
        self.apply((&mut block[..]).into())?;
        self.held = 0;
        match (self.common.direction, self.common.pads) {
            (Direction::Decrypt, true) => buffers.write(padding::cut_pkcs7(&block)?),
            _ => buffers.write(&*block),
        }
    }

    fn raw(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let len = buffers.input().len();
        self.apply(buffers.paired()?)?;
        Ok(len)
    }

    fn get(&mut self, request: &mut Request<'_>) -> Result<()> {
        self.common.get(&Self::SHAPE, request)?;
        request.octets(sys::OSSL_CIPHER_PARAM_TLS_MAC, &self.tls_mac)
    }

    fn set(&mut self, params: Params<'_>) -> Result<()> {
        if let Some(version) = params.number(sys::OSSL_CIPHER_PARAM_TLS_VERSION)? {
            self.tls_version = version;
        }
        if let Some(len) = params.number(sys::OSSL_CIPHER_PARAM_TLS_MAC_SIZE)? {
            if len > sys::EVP_MAX_MD_SIZE {
                return Err(Error::BadParameter(sys::OSSL_CIPHER_PARAM_TLS_MAC_SIZE));
            }
            self.tls_mac.resize(len, 0);
        }
        self.common.set(params)
    }
}
