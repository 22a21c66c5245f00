//! Ending a message of ours in the default provider's context, which keeps the tag.
//!
//! That context takes a tag only while it decrypts, and gives one only while it encrypts, so these
//! functions turn it round for a moment. Its own tag is for other data under the same nonce, and
//! with ours would give the hash key away, so it is always replaced.

use ctutils::CtEq;
use zeroize::Zeroizing;

use crate::cipher::core::Core;
use crate::cipher::{BLOCK, Mode};
use crate::error::{Error, Result};
use crate::ffi::builtin::{Call, Direction};
use crate::ffi::params::Answers;
use crate::ffi::{quietly, sys};

/// How the default provider refuses a message: with nothing in the error queue.
pub(super) const REFUSED: Error = Error::Status(0);

fn turned<M: Mode, T>(
    core: &mut Core<M>,
    direction: Direction,
    work: impl FnOnce(&mut Core<M>) -> Result<T>,
) -> Result<T> {
    core.builtin.init(direction, None, None)?;
    let outcome = work(core);
    core.builtin.init(core.direction, None, None)?;
    outcome
}

fn held<M: Mode>(core: &mut Core<M>) -> Option<Vec<u8>> {
    let read = |core: &mut Core<M>| {
        let len = core.builtin.integer(sys::OSSL_CIPHER_PARAM_AEAD_TAGLEN)?;
        let mut tag = vec![0; len as usize];
        (core.builtin).octets(sys::OSSL_CIPHER_PARAM_AEAD_TAG, &mut tag)?;
        Ok(tag)
    };
    quietly(|| turned(core, Direction::Encrypt, read).ok())
}

/// The tag that decryption has been given.
pub(super) fn expected<M: Mode>(core: &mut Core<M>) -> Result<Vec<u8>> {
    // Without one it refuses to end, in its own words.
    held(core).ok_or_else(|| core.feed(Call::Finish, &[]).err().unwrap_or(REFUSED))
}

pub(super) fn end<M: Mode>(
    core: &mut Core<M>,
    ours: &Zeroizing<[u8; BLOCK]>,
    expected: Option<Vec<u8>>,
) -> Result<()> {
    match expected {
        None => end_with(core, &**ours),
        Some(tag) if ours[..tag.len()].ct_eq(&tag[..]).to_bool() => end_with(core, &tag),
        Some(_) => Err(REFUSED),
    }
}

/// Ends whatever message there is, and leaves the tag as it was.
pub(super) fn end_quietly<M: Mode>(core: &mut Core<M>) {
    let tag = held(core).unwrap_or_else(|| vec![0; BLOCK]);
    // It fails if the message is over already.
    let _ = quietly(|| end_with(core, &tag));
}

fn end_with<M: Mode>(core: &mut Core<M>, tag: &[u8]) -> Result<()> {
    turned(core, Direction::Encrypt, |core| {
        core.feed(Call::Finish, &[])
    })?;
    turned(core, Direction::Decrypt, |core| {
        (core.builtin).set_octets(sys::OSSL_CIPHER_PARAM_AEAD_TAG, tag)
    })
}
