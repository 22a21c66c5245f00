//! GCM: who has the message, and the parameters that start one.
//!
//! Nothing can move OpenSSL's hash. So once we have taken a message over, its context only gets a
//! byte for each update, by which it checks the order of the calls, and at the end our tag.

mod message;
mod record;
mod tag;

use std::marker::PhantomData;

use derive_where::derive_where;
use vc4_crypto::{AesKeySize, Device, Vc4Aes, Vc4AesGcm};

use self::message::{Log, Message};
use self::record::Header;
use super::core::{Core, sized_key};
use super::{Mode, name_for};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{Call, Direction};
use crate::ffi::params::{Params, Request};
use crate::ffi::sys;

#[derive_where(Clone, Default)]
pub(crate) struct Gcm<K> {
    state: State,
    log: Log,
    /// Makes the next update a whole TLS record.
    record: Option<Header>,
    /// Whether the IV may have a fixed field, without which none can be generated.
    may_generate: bool,
    key_size: PhantomData<K>,
}

#[derive(Clone, Default)]
enum State {
    /// The default provider has not begun a message.
    #[default]
    Fresh,
    /// It has the message, and the log lets us take over.
    Logged,
    Ours(Box<Message>),
    /// It has the message for good, or that is over.
    Theirs,
}

impl<K: AesKeySize> Gcm<K> {
    /// Follows a call with which the default provider may have begun a message.
    #[inline]
    fn note_begun(&mut self, core: &mut Core<Self>) -> Result<()> {
        if let State::Fresh = self.state {
            self.log.restart(core.builtin.iv()?);
            self.state = State::Logged;
        }
        Ok(())
    }

    /// Leaves an update to the default provider.
    #[inline]
    fn forward(
        &mut self,
        core: &mut Core<Self>,
        call: Call,
        buffers: &mut Buffers<'_>,
    ) -> Result<usize> {
        if let State::Theirs = self.state {
            return core.forward(call, buffers);
        }
        if let State::Fresh = self.state {
            self.log.clear();
        }
        let (state, log) = (&mut self.state, &mut self.log);
        if !log.has_room(buffers.input().len()) {
            *state = State::Theirs;
            return core.forward(call, buffers);
        }
        let len = log.follow(core.direction, buffers, |buffers| {
            core.forward(call, buffers)
        })?;
        if let State::Fresh = state {
            log.set_nonce(core.builtin.iv()?);
            *state = State::Logged;
        }
        Ok(len)
    }

    /// The message, once the default provider has agreed to go on with it.
    fn take_over(&mut self, gcm: &Vc4AesGcm<K>, core: &mut Core<Self>) -> Result<&mut Message> {
        self.note_begun(core)?;
        if let State::Logged = self.state {
            let message = Message::new(gcm, core.has_decoy, &mut self.log);
            let message = message.inspect_err(|_| self.abandon(core))?;
            self.state = State::Ours(Box::new(message));
        }
        self.message()
    }

    fn message(&mut self) -> Result<&mut Message> {
        match &mut self.state {
            State::Ours(message) => Ok(message),
            _ => Err(Error::Usage("each GCM message needs a new IV")),
        }
    }

    /// Makes every call fail until there is a new IV, as the context's hash is not the message's.
    fn abandon(&mut self, core: &mut Core<Self>) {
        self.state = State::Theirs;
        tag::end_quietly(core);
    }

    /// An update of a message that is ours, or that `gcm` is to take over.
    #[inline(never)]
    fn update(
        &mut self,
        gcm: Option<Vc4AesGcm<K>>,
        core: &mut Core<Self>,
        call: Call,
        buffers: Buffers<'_>,
    ) -> Result<()> {
        let is_payload = buffers.has_output();
        if is_payload {
            core.feed(call, &[0])?;
        } else {
            (core.builtin).process(call, &mut Buffers::without_output(&[0]))?;
        }
        let message = match &gcm {
            Some(gcm) => self.take_over(gcm, core)?,
            None => self.message()?,
        };
        let outcome = match gcm {
            _ if !is_payload => message.associate(buffers.input()),
            Some(_) => message.process(core.direction, buffers),
            None => message.process_short(core, buffers),
        };
        outcome.inspect_err(|_| self.abandon(core))
    }

    #[inline(never)]
    fn finish(&mut self, core: &mut Core<Self>) -> Result<()> {
        if let State::Fresh | State::Logged = self.state {
            // Only with a decoy. This begins the message, and like an end it fails without a word.
            (core.builtin).process(Call::Raw, &mut Buffers::without_output(&[0]))?;
            let gcm = core.take(|_| true)?.ok_or(Error::NoKey)?;
            self.take_over(&gcm, core)?;
        }
        let expected = match core.direction {
            Direction::Encrypt => None,
            Direction::Decrypt => Some(tag::expected(core)?),
        };
        let outcome = (self.message()?.tag()).and_then(|ours| tag::end(core, &ours, expected));
        self.state = State::Theirs;
        outcome.inspect_err(|_| tag::end_quietly(core))
    }
}

impl<K: AesKeySize> Mode for Gcm<K> {
    const NAME: &str = name_for(K::USIZE, ["AES-128-GCM", "AES-192-GCM", "AES-256-GCM"]);
    type Cipher = Vc4AesGcm<K>;

    fn cipher(device: &Device, key: &[u8]) -> Result<Self::Cipher> {
        Ok(Vc4Aes::with_device(device, sized_key(key)?)?.into())
    }

    #[inline]
    fn restart(&mut self, core: &mut Core<Self>, has_key: bool, has_iv: bool) {
        if has_iv {
            self.state = State::Fresh;
        } else if has_key && !matches!(self.state, State::Fresh) {
            self.lose_track(core);
        }
    }

    #[cold]
    fn lose_track(&mut self, core: &mut Core<Self>) {
        core.builtin.forget_iv();
        if core.has_decoy || matches!(self.state, State::Ours(_)) {
            self.abandon(core);
        }
        (self.state, self.record) = (State::Theirs, None);
    }

    /// Input without an output is associated data, and `EVP_Cipher` without input ends the message.
    #[inline]
    fn process(
        &mut self,
        core: &mut Core<Self>,
        call: Call,
        mut buffers: Buffers<'_>,
    ) -> Result<usize> {
        let (len, is_ours) = (buffers.input().len(), matches!(self.state, State::Ours(_)));
        let is_short_of_room = buffers.has_output() && !buffers.has_room();
        if (call == Call::Update && len == 0) || is_short_of_room {
            return core.forward(call, &mut buffers);
        }
        if let Some(header) = self.record.take() {
            self.state = State::Theirs;
            return record::process(core, &header, call, buffers);
        }
        if let State::Theirs = self.state {
            return core.forward(call, &mut buffers);
        }
        if !buffers.has_input() {
            if is_ours || core.has_decoy {
                return self.finish(core).and(Ok(0));
            }
            let outcome = core.forward(call, &mut buffers);
            // Without a key, nothing has begun.
            if core.key().is_some() {
                self.state = State::Theirs;
            }
            return outcome;
        }
        let gcm = core.take(|gains| len >= gains.gcm && buffers.has_output())?;
        match gcm {
            _ if len == 0 && (is_ours || core.has_decoy) => core.forward(call, &mut buffers),
            None if !is_ours => self.forward(core, call, &mut buffers),
            _ => self.update(gcm, core, call, buffers).and(Ok(len)),
        }
    }

    #[inline]
    fn get(&mut self, core: &mut Core<Self>, request: &mut Request<'_>) -> Result<()> {
        let outcome = request.pass_to(&core.builtin);
        let params = request.as_params();
        if self.may_generate && params.has(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN) {
            if outcome.is_ok() {
                self.log.restart(&record::last_generated(core)?);
                self.state = State::Logged;
            } else if params.len() > 1 {
                self.lose_track(core);
            }
        }
        outcome
    }

    #[inline]
    fn set(&mut self, core: &mut Core<Self>, params: Params<'_>) -> Result<()> {
        let outcome = core.builtin.set(params);
        // The usual call needs no following.
        if !params.is_only(sys::OSSL_CIPHER_PARAM_AEAD_TAG) {
            self.follow(core, params, outcome.is_ok())?;
        }
        outcome
    }
}

impl<K: AesKeySize> Gcm<K> {
    /// Follows the parameters that start a message or a record.
    fn follow(&mut self, core: &mut Core<Self>, params: Params<'_>, is_taken: bool) -> Result<()> {
        let header = sys::OSSL_CIPHER_PARAM_AEAD_TLS1_AAD;
        let has_header = params.has(header);
        let has_fixed = params.has(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED);
        let has_invocation = params.has(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV);
        if params.has(sys::OSSL_CIPHER_PARAM_IVLEN) {
            core.builtin.forget_iv();
        }
        self.may_generate |= has_fixed;
        // It may have taken some if it refuses one, and versions take them in different orders.
        let is_unknown = match is_taken {
            true => has_invocation && params.len() > 1,
            false => has_header || ((has_fixed || has_invocation) && params.len() > 1),
        };
        if is_unknown {
            self.lose_track(core);
        } else if is_taken {
            if has_header {
                self.record = record::header(params.octets(header)?, core.direction);
            }
            if has_fixed || has_invocation {
                self.state = State::Fresh;
            }
            if has_invocation {
                self.note_begun(core)?;
            }
        }
        Ok(())
    }
}
