//! CTR with a 128-bit counter.

use std::sync::Arc;

use derive_where::derive_where;
use vc4_crypto::cipher::{InOutBuf, InnerIvInit, StreamCipherSeek};
use vc4_crypto::{AesKeySize, Device, Gains, Vc4Aes, Vc4AesCtr};

use super::core::{Core, run, sized_key};
use super::{BLOCK, Mode, name_for};
use crate::devices::Share;
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::Call;
use crate::ffi::job::Job;
use crate::ffi::params::Answers;
use crate::ffi::sys;

type Data<'a> = InOutBuf<'a, 'a, u8>;

#[derive_where(Clone, Default)]
pub(crate) struct Ctr<K: AesKeySize> {
    /// Ours, if it did the last update. It has keystream computed ahead.
    kept: Option<Box<Kept<K>>>,
    /// The bytes of the updates in a row that could have used such keystream.
    streak: usize,
}

#[derive_where(Clone)]
struct Kept<K: AesKeySize> {
    stream: Vc4AesCtr<K>,
    position: Position,
    /// A fork changes the device.
    device: Option<Arc<Device>>,
}

/// As OpenSSL keeps it.
#[derive(Clone, Copy, PartialEq)]
struct Position {
    /// That of the first block of which no keystream has been used.
    counter: u128,
    /// How much of the block before has been used, modulo 16.
    used: usize,
}

impl Position {
    /// The counter of the block that has the next byte.
    fn open_counter(self) -> [u8; BLOCK] {
        (self.counter.wrapping_sub((self.used > 0).into())).to_be_bytes()
    }

    fn plus(self, len: usize) -> Self {
        let end = self.used + len;
        let opened = end.div_ceil(BLOCK) - self.used.div_ceil(BLOCK);
        Self {
            counter: self.counter.wrapping_add(opened as u128),
            used: end % BLOCK,
        }
    }

    fn split_open_block<'a>(self, data: Data<'a>) -> (Data<'a>, Data<'a>) {
        let len = data.len().min((BLOCK - self.used) % BLOCK);
        data.split_at(len)
    }

    fn stream<K: AesKeySize>(self, aes: Vc4Aes<K>) -> Vc4AesCtr<K> {
        let mut stream = Vc4AesCtr::inner_iv_init(aes, &self.open_counter().into());
        stream.seek(self.used);
        stream
    }
}

impl<K: AesKeySize> Kept<K> {
    fn apply(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        self.position = self.position.plus(data.len());
        let start = Vc4AesCtr::start_apply;
        run(&mut self.stream, data, Vc4AesCtr::try_apply_inout, start)
    }
}

impl<K: AesKeySize> Ctr<K> {
    #[inline(never)]
    fn update(
        &mut self,
        aes: Vc4Aes<K>,
        core: &mut Core<Self>,
        buffers: Buffers<'_>,
    ) -> Result<()> {
        let mut position = Position {
            counter: u128::from_be_bytes(*core.iv_block()?),
            used: core.builtin.integer(sys::OSSL_CIPHER_PARAM_NUM)? as usize,
        };
        if position.used >= BLOCK {
            return Err(Error::BadParameter(sys::OSSL_CIPHER_PARAM_NUM));
        }
        let (mut data, device) = (buffers.paired()?, core.device().cloned());
        let is_on_device = |kept: &Kept<K>| {
            kept.device.as_ref().map(Arc::as_ptr) == device.as_ref().map(Arc::as_ptr)
        };
        let kept = self.kept.take().filter(|kept| is_on_device(kept));
        let mut kept = match kept.filter(|kept| kept.position.used == position.used) {
            Some(kept) => kept,
            None => {
                if !core.has_decoy {
                    // The rest of the open block's keystream is with OpenSSL.
                    let (head, rest) = position.split_open_block(data);
                    position = position.plus(head.len());
                    core.forward(Call::Update, &mut head.into())?;
                    data = rest;
                }
                Box::new(Kept {
                    stream: position.stream(aes.clone()),
                    position,
                    device,
                })
            }
        };
        if kept.position != position {
            // A counter that the program has written takes effect after the open block.
            let (head, rest) = position.split_open_block(data);
            position = position.plus(head.len());
            kept.apply(head)?;
            if position.used == 0 {
                (kept.stream, kept.position) = (position.stream(aes), position);
            }
            data = rest;
        }
        position = position.plus(data.len());
        kept.apply(data)?;
        self.kept = Some(kept);
        move_to(core, position)
    }
}

/// Has OpenSSL open the same block, so that it has the rest of that block's keystream.
fn move_to<K: AesKeySize>(core: &mut Core<Ctr<K>>, position: Position) -> Result<()> {
    // This closes the block that it has open.
    core.builtin.init(core.direction, None, None)?;
    *core.iv_block()? = position.open_counter();
    core.feed(Call::Update, &[0; BLOCK][..position.used])
}

impl<K: AesKeySize> Mode for Ctr<K> {
    const NAME: &str = name_for(K::USIZE, ["AES-128-CTR", "AES-192-CTR", "AES-256-CTR"]);
    type Cipher = Vc4Aes<K>;

    fn cipher(device: &Device, key: &[u8]) -> Result<Self::Cipher> {
        Ok(Vc4Aes::with_device(device, sized_key(key)?)?)
    }

    #[inline]
    fn restart(&mut self, _: &mut Core<Self>, _: bool, _: bool) {
        *self = Self::default();
    }

    #[inline]
    fn process(
        &mut self,
        core: &mut Core<Self>,
        call: Call,
        mut buffers: Buffers<'_>,
    ) -> Result<usize> {
        let len = buffers.input().len();
        if len == 0 {
            return core.forward(call, &mut buffers);
        }
        let streak = match &core.provider.devices.aes {
            Share::Gains(best) if len >= best.ctr_stream_call => self.streak.saturating_add(len),
            _ => 0,
        };
        self.streak = streak;
        // The calls that do not block compute nothing ahead.
        let is_streaming = |gains: &Gains| streak >= gains.ctr_stream && Job::current().is_none();
        if let Some(aes) = core.take(|gains| len >= gains.ctr || is_streaming(gains))?
            && buffers.has_room()
        {
            return self.update(aes, core, buffers).and(Ok(len));
        }
        self.kept = None;
        core.forward(call, &mut buffers)
    }
}
