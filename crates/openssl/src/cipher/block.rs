//! ECB and CBC: whole blocks out of updates of any length, and TLS records.

use std::marker::PhantomData;

use derive_where::derive_where;
use vc4_crypto::cipher::{InOutBuf, InnerIvInit, IvState};
use vc4_crypto::{AesKeySize, Device, Vc4Aes, Vc4AesCbcDec, Vc4AesCbcEnc};
use zeroize::Zeroizing;

use super::core::{Core, run, run_aside, sized_key};
use super::{BLOCK, Mode, name_for, padding};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{Call, Direction};
use crate::ffi::params::{Answers, Params, Request};
use crate::ffi::sys;

pub(crate) type Ecb<K> = BlockMode<K, false>;
pub(crate) type Cbc<K> = BlockMode<K, true>;

#[derive_where(Clone, Default)]
pub(crate) struct BlockMode<K, const CHAINS: bool> {
    /// The last block's worth of input. It ends in the `held` bytes that wait to be processed.
    recent: Zeroizing<[u8; BLOCK]>,
    held: usize,
    /// After a failure, only the default provider knows what it holds.
    is_lost: bool,
    /// Unless this is zero, each update is one record of this version of TLS.
    tls_version: usize,
    tls_mac_len: usize,
    /// The MAC of the last record, if we cut it.
    tls_mac: Option<Vec<u8>>,
    key_size: PhantomData<K>,
}

/// The work of one call.
struct Work<'a, K: AesKeySize, const CHAINS: bool> {
    aes: Vc4Aes<K>,
    core: &'a mut Core<BlockMode<K, CHAINS>>,
    pads: bool,
}

impl<K: AesKeySize, const CHAINS: bool> Work<'_, K, CHAINS> {
    fn unpads(&self) -> bool {
        self.pads && self.core.direction == Direction::Decrypt
    }

    /// Takes whole blocks.
    fn apply(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        let Some(&last_input) = data.get_in().last_chunk() else {
            return Ok(());
        };
        match (CHAINS, self.core.direction) {
            (false, Direction::Encrypt) => run(
                &self.aes,
                data,
                |aes, data| aes.try_encrypt_blocks_inout(data.into_chunks().0),
                Vc4Aes::start_encrypt_blocks,
            ),
            (false, Direction::Decrypt) => run(
                &self.aes,
                data,
                |aes, data| aes.try_decrypt_blocks_inout(data.into_chunks().0),
                Vc4Aes::start_decrypt_blocks,
            ),
            (true, Direction::Encrypt) => {
                let iv = *self.core.iv_block()?;
                let mut cbc = Vc4AesCbcEnc::inner_iv_init(self.aes.clone(), &iv.into());
                run_aside(data, |data| cbc.try_encrypt_inout(data.into()))?;
                *self.core.iv_block()? = cbc.iv_state().into();
                Ok(())
            }
            (true, Direction::Decrypt) => {
                let iv = *self.core.iv_block()?;
                let mut cbc = Vc4AesCbcDec::inner_iv_init(self.aes.clone(), &iv.into());
                let start = Vc4AesCbcDec::start_decrypt;
                run(&mut cbc, data, Vc4AesCbcDec::try_decrypt_inout, start)?;
                *self.core.iv_block()? = last_input;
                Ok(())
            }
        }
    }

    /// Makes the default provider hold these bytes, and no others.
    fn hand_back(&mut self, held: &[u8]) -> Result<()> {
        let core = &mut *self.core;
        let iv = CHAINS.then(|| core.iv_block().copied()).transpose()?;
        // This empties its buffer, but also goes back to the first IV.
        core.builtin.init(core.direction, None, None)?;
        if let Some(iv) = iv {
            *core.iv_block()? = iv;
        }
        let blank = &[0; BLOCK][..held.len()];
        core.feed(Call::Update, if core.has_decoy { blank } else { held })
    }
}

impl<K: AesKeySize, const CHAINS: bool> BlockMode<K, CHAINS> {
    fn held(&self) -> &[u8] {
        &self.recent[BLOCK - self.held..]
    }

    #[inline]
    fn remember(&mut self, input: &[u8]) {
        match input.last_chunk() {
            Some(last) => *self.recent = *last,
            None => {
                self.recent.copy_within(input.len().., 0);
                self.recent[BLOCK - input.len()..].copy_from_slice(input);
            }
        }
    }

    /// Leaves a call to the default provider, and follows what it holds.
    #[inline]
    fn forward(
        &mut self,
        core: &mut Core<Self>,
        call: Call,
        mut buffers: Buffers<'_>,
    ) -> Result<usize> {
        let len = buffers.input().len();
        if call == Call::Raw || self.tls_version != 0 {
            if call == Call::Update {
                self.tls_mac = None;
            }
            return core.forward(call, &mut buffers);
        }
        self.remember(buffers.input());
        let outcome = core.forward(call, &mut buffers);
        match (call, &outcome) {
            (Call::Update, Ok(written)) => self.held = self.held + len - written,
            (_, Ok(_)) => self.held = 0,
            // With a decoy, only an end that changes nothing gets here.
            (Call::Finish, Err(_)) if core.has_decoy => {}
            (_, Err(_)) => self.is_lost = true,
        }
        outcome
    }

    #[inline(never)]
    fn take(
        &mut self,
        aes: Vc4Aes<K>,
        core: &mut Core<Self>,
        call: Call,
        buffers: Buffers<'_>,
    ) -> Result<usize> {
        let pads = core.builtin.integer(sys::OSSL_CIPHER_PARAM_PADDING)? != 0;
        let encrypts = core.direction == Direction::Encrypt;
        let (len, is_tls) = (buffers.input().len(), self.tls_version != 0);
        let whole = len - len % BLOCK;
        let is_record = is_tls && pads && buffers.is_in_place() && buffers.has_room();
        let mut work = Work { aes, core, pads };
        match call {
            // ECB leaves a partial block alone. What CBC does with one depends on the processor.
            Call::Raw if buffers.has_room() && (!CHAINS || whole == len) => {
                work.apply(buffers.split(0, 0..whole)?.1).and(Ok(len))
            }
            Call::Update if is_record && encrypts => Self::seal_record(work, buffers),
            Call::Update if is_record && whole == len => self.open_record(work, buffers),
            Call::Update if !is_tls && buffers.has_room() => self.update(work, buffers),
            Call::Finish if !is_tls && (self.held == BLOCK || (encrypts && pads)) => {
                self.finish(work, buffers)
            }
            _ => self.forward(work.core, call, buffers),
        }
    }

    fn update(&mut self, mut work: Work<'_, K, CHAINS>, buffers: Buffers<'_>) -> Result<usize> {
        let input = buffers.input();
        let total = self.held + input.len();
        // A last block that may be padding waits whole.
        let hold = match total % BLOCK {
            0 if work.unpads() => total.min(BLOCK),
            partial => partial,
        };
        if hold == total {
            return self.forward(work.core, Call::Update, buffers);
        }

        // The input completes the held block, then has whole blocks, then the next bytes to hold.
        let lead = self.held.next_multiple_of(BLOCK);
        let body = lead - self.held..input.len() - hold;
        let mut first = Zeroizing::new([0; BLOCK]);
        first[..self.held].copy_from_slice(self.held());
        first[self.held..lead].copy_from_slice(&input[..body.start]);
        self.remember(input);

        self.is_lost = true;
        let (first_output, body) = buffers.split(lead, body)?;
        work.apply((&mut first[..lead]).into())?;
        first_output.copy_from_slice(&first[..lead]);
        work.apply(body)?;
        self.held = hold;
        work.hand_back(self.held())?;
        self.is_lost = false;
        Ok(total - hold)
    }

    fn finish(&mut self, mut work: Work<'_, K, CHAINS>, buffers: Buffers<'_>) -> Result<usize> {
        let mut block = Zeroizing::new([(BLOCK - self.held) as u8; BLOCK]);
        block[..self.held].copy_from_slice(self.held());
        work.apply((&mut block[..]).into())?;
        let output = match work.unpads() {
            // OpenSSL goes on holding the block, which it has decrypted in place.
            true => padding::cut_pkcs7(&block).inspect_err(|_| *self.recent = *block)?,
            false => &*block,
        };
        self.held = 0;
        work.hand_back(&[])?;
        buffers.write(output)
    }

    fn seal_record(mut work: Work<'_, K, CHAINS>, buffers: Buffers<'_>) -> Result<usize> {
        let len = buffers.input().len();
        let extra = BLOCK - len % BLOCK;
        buffers.in_output(extra, |record| {
            record[len..].fill(extra as u8 - 1);
            work.apply(record.into())
        })?;
        Ok(len + extra)
    }

    /// The explicit IV of TLS 1.1 and later stays in the buffer, but is not counted.
    fn open_record(
        &mut self,
        mut work: Work<'_, K, CHAINS>,
        buffers: Buffers<'_>,
    ) -> Result<usize> {
        if self.tls_mac_len > sys::EVP_MAX_MD_SIZE {
            return Err(Error::BadParameter(sys::OSSL_CIPHER_PARAM_TLS_MAC_SIZE));
        }
        let is_ssl3 = self.tls_version == sys::SSL3_VERSION;
        let has_iv = !is_ssl3 && self.tls_version != sys::TLS1_VERSION;
        let mac = self.tls_mac.insert(vec![0; self.tls_mac_len]);
        buffers.in_output(0, |record| {
            work.apply(record.into())?;
            let record = record.get(if has_iv { BLOCK } else { 0 }..);
            padding::cut_tls(record.unwrap_or_default(), is_ssl3, mac)
        })
    }
}

impl<K: AesKeySize, const CHAINS: bool> Mode for BlockMode<K, CHAINS> {
    const NAME: &str = match CHAINS {
        true => name_for(K::USIZE, ["AES-128-CBC", "AES-192-CBC", "AES-256-CBC"]),
        false => name_for(K::USIZE, ["AES-128-ECB", "AES-192-ECB", "AES-256-ECB"]),
    };
    type Cipher = Vc4Aes<K>;

    fn cipher(device: &Device, key: &[u8]) -> Result<Self::Cipher> {
        Ok(Vc4Aes::with_device(device, sized_key(key)?)?)
    }

    #[inline]
    fn restart(&mut self, _: &mut Core<Self>, _: bool, _: bool) {
        (self.held, self.is_lost) = (0, false);
    }

    fn lose_track(&mut self, _: &mut Core<Self>) {
        self.is_lost = true;
    }

    #[inline]
    fn process(
        &mut self,
        core: &mut Core<Self>,
        call: Call,
        buffers: Buffers<'_>,
    ) -> Result<usize> {
        let len = buffers.input().len();
        // Each block of a CBC encryption waits for the last.
        let is_serial = CHAINS && core.direction == Direction::Encrypt;
        if let Some(aes) = core.take(|gains| len >= gains.blocks && !is_serial)?
            && !self.is_lost
            && !core.has_turned()
        {
            return self.take(aes, core, call, buffers);
        }
        if self.is_lost && core.has_decoy {
            return Err(Error::Usage("an earlier call has failed"));
        }
        self.forward(core, call, buffers)
    }

    fn get(&mut self, core: &mut Core<Self>, request: &mut Request<'_>) -> Result<()> {
        request.pass_to(&core.builtin)?;
        let answer = |mac| request.borrowed_octets(sys::OSSL_CIPHER_PARAM_TLS_MAC, mac);
        self.tls_mac.as_deref().map_or(Ok(()), answer)
    }

    fn set(&mut self, core: &mut Core<Self>, params: Params<'_>) -> Result<()> {
        // It may have taken some of them, if it refuses one.
        (core.builtin.set(params)).inspect_err(|_| self.is_lost |= params.len() > 1)?;
        if let Some(version) = params.number(sys::OSSL_CIPHER_PARAM_TLS_VERSION)? {
            self.tls_version = version;
        }
        if let Some(len) = params.number(sys::OSSL_CIPHER_PARAM_TLS_MAC_SIZE)? {
            self.tls_mac_len = len;
        }
        Ok(())
    }
}
