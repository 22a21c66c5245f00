//! The AES modes, as wrappers around the default provider's.
//!
//! That one's context gets every call but the updates that we take, and keeps the settings and the
//! IV. So statuses, parameters and errors are those of the installed OpenSSL. After an update of
//! ours, a mode puts that context in the state which the update would have left.

mod block;
mod core;
mod ctr;
mod gcm;
mod padding;
mod xts;

use std::sync::Arc;

use vc4_crypto::Device;

pub(crate) use self::block::{Cbc, Ecb};
use self::core::Core;
pub(crate) use self::ctr::Ctr;
pub(crate) use self::gcm::Gcm;
pub(crate) use self::xts::Xts;
use crate::devices::Share;
use crate::error::Result;
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{Call, Direction};
use crate::ffi::params::{Params, Request};
use crate::provider::Provider;

const BLOCK: usize = 16;

/// Of the names of a mode with keys of 128, 192 and 256 bits, the one for a key of so many bytes.
const fn name_for(key_len: usize, names: [&'static str; 3]) -> &'static str {
    names[key_len / 8 - 2]
}

/// What a mode knows beside the default provider's context.
pub(crate) trait Mode: Clone + Default {
    /// The first of the default provider's names for it.
    const NAME: &str;
    /// A key in the form of `vc4-crypto`.
    type Cipher: Clone + Send;

    fn cipher(device: &Device, key: &[u8]) -> Result<Self::Cipher>;

    /// Whether `vc4-crypto` takes such a key.
    fn accepts(_key: &[u8]) -> bool {
        true
    }

    /// Follows an initialisation, which tells whether it brought a key and an IV.
    fn restart(&mut self, _: &mut Core<Self>, _has_key: bool, _has_iv: bool) {}

    /// Follows a failure that has left the default provider's context in an unknown state.
    fn lose_track(&mut self, _: &mut Core<Self>) {}

    /// Returns the length of the output.
    fn process(&mut self, core: &mut Core<Self>, call: Call, buffers: Buffers<'_>)
    -> Result<usize>;

    fn get(&mut self, core: &mut Core<Self>, request: &mut Request<'_>) -> Result<()> {
        request.pass_to(&core.builtin)
    }

    fn set(&mut self, core: &mut Core<Self>, params: Params<'_>) -> Result<()> {
        core.builtin.set(params)
    }
}

pub(crate) struct Context<M: Mode> {
    /// Whether every call goes to the default provider, so that nothing need be followed.
    pub(crate) is_plain: bool,
    pub(crate) core: Core<M>,
    mode: M,
}

impl<M: Mode> Context<M> {
    pub(crate) fn new(provider: Arc<Provider>) -> Result<Self> {
        Ok(Self {
            is_plain: provider.devices.aes == Share::Nothing && !provider.prints_stats(),
            core: Core::new(provider)?,
            mode: M::default(),
        })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            is_plain: self.is_plain,
            core: self.core.try_clone()?,
            mode: self.mode.clone(),
        })
    }

    /// The key and the IV may come in separate calls, in either order, and are kept until replaced.
    #[inline]
    pub(crate) fn init(
        &mut self,
        direction: Direction,
        key: Option<&[u8]>,
        iv: Option<&[u8]>,
    ) -> Result<()> {
        let outcome = self.core.init(direction, key, iv);
        match outcome {
            Ok(()) => (self.mode).restart(&mut self.core, key.is_some(), iv.is_some()),
            Err(_) => self.mode.lose_track(&mut self.core),
        }
        outcome
    }

    #[inline]
    pub(crate) fn process(&mut self, call: Call, buffers: Buffers<'_>) -> Result<usize> {
        self.mode.process(&mut self.core, call, buffers)
    }

    #[inline]
    pub(crate) fn get(&mut self, request: &mut Request<'_>) -> Result<()> {
        self.mode.get(&mut self.core, request)
    }

    #[inline]
    pub(crate) fn set(&mut self, params: Params<'_>) -> Result<()> {
        self.mode.set(&mut self.core, params)
    }
}
