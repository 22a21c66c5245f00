//! XTS, where each update is one data unit and the IV is its tweak.

use std::marker::PhantomData;

use ctutils::CtEq;
use derive_where::derive_where;
use vc4_crypto::{Device, Vc4AesXts, XtsKeySize, XtsSectors};

use super::core::{Core, run, sized_key};
use super::{BLOCK, Mode, name_for};
use crate::error::Result;
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{Call, Direction};

/// The limit of IEEE 1619.
const MAX_DATA_UNIT: usize = BLOCK << 20;

#[derive_where(Clone, Default)]
pub(crate) struct Xts<K>(PhantomData<K>);

impl<K: XtsKeySize> Mode for Xts<K> {
    const NAME: &str = name_for(K::USIZE, ["AES-128-XTS", "", "AES-256-XTS"]);
    type Cipher = Vc4AesXts<K>;

    fn cipher(device: &Device, key: &[u8]) -> Result<Self::Cipher> {
        Ok(Vc4AesXts::with_device(device, sized_key(key)?)?)
    }

    /// OpenSSL lets old data be decrypted under a key with equal halves.
    fn accepts(key: &[u8]) -> bool {
        let (first, second) = key.split_at(key.len() / 2);
        !first.ct_eq(second).to_bool()
    }

    #[inline]
    fn process(
        &mut self,
        core: &mut Core<Self>,
        call: Call,
        mut buffers: Buffers<'_>,
    ) -> Result<usize> {
        let len = buffers.input().len();
        if let Some(xts) = core.take(|gains| len >= gains.xts)?
            && (BLOCK..=MAX_DATA_UNIT).contains(&len)
            && buffers.has_room()
            && !core.has_turned()
        {
            return process_unit(&xts, core, call, buffers).and(Ok(len));
        }
        core.forward(call, &mut buffers)
    }
}

#[inline(never)]
fn process_unit<K: XtsKeySize>(
    xts: &Vc4AesXts<K>,
    core: &mut Core<Xts<K>>,
    call: Call,
    buffers: Buffers<'_>,
) -> Result<()> {
    // It is refused if no tweak has been set.
    core.feed(call, &[0; BLOCK])?;
    let unit = XtsSectors::single(*core.iv_block()?);
    match core.direction {
        Direction::Encrypt => run(
            xts,
            buffers.paired()?,
            |xts, data| xts.try_encrypt_inout(unit, data),
            |xts, data| xts.start_encrypt(unit, data),
        ),
        Direction::Decrypt => run(
            xts,
            buffers.paired()?,
            |xts, data| xts.try_decrypt_inout(unit, data),
            |xts, data| xts.start_decrypt(unit, data),
        ),
    }
}
