//! Launchers of the fragment shaders in shaders/drm/aes.
//!
//! They have the same contracts as those of the direct path. A run takes whole quads of a target,
//! and neighbours under one key share a draw where the mode allows it.
//!
//! CTR starts after the second round's S-boxes, from tables that the host works out. Runs under 4
//! KiB, and GCM's secret counters, take all rounds from counters that the host writes out. XTS
//! takes a job more, for the tweak of every 128th block.

mod blocks;
mod counters;
mod keystream;
mod script;
mod sheet;
mod xts;

pub(super) use self::blocks::{cbc_decrypt, cfb_decrypt, ecb};
pub(super) use self::keystream::ctr;
pub(crate) use self::keystream::{Keystream, keystream};
pub(super) use self::xts::xts;
use super::known_answers as answers;
use crate::kernels::engine::Shader;

static ENCRYPT: Shader = fragment_shader!("aes_encrypt", |e| answers::SHORT_ECB_ENCRYPT.holds(e));
static DECRYPT: Shader = fragment_shader!("aes_decrypt", |e| answers::SHORT_ECB_DECRYPT.holds(e));
static ENCRYPT_XOR: Shader =
    fragment_shader!("aes_encrypt_xor", |e| answers::SHORT_CFB_DECRYPT.holds(e));
static DECRYPT_XOR: Shader =
    fragment_shader!("aes_decrypt_xor", |e| answers::SHORT_CBC_DECRYPT.holds(e));
static CTR: Shader = fragment_shader!("aes_ctr", |e| answers::SHORT_CTR.holds(e));
static XTS_ENCRYPT: Shader =
    fragment_shader!("aes_xts_encrypt", |e| answers::SHORT_XTS_ENCRYPT.holds(e));
static XTS_DECRYPT: Shader =
    fragment_shader!("aes_xts_decrypt", |e| answers::SHORT_XTS_DECRYPT.holds(e));
static XTS_TWEAKS: Shader = fragment_shader!("aes_xts_tweaks", |e| answers::XTS_TWEAKS.holds(e));

pub(crate) static SHADERS: &[&Shader] = &[
    &ENCRYPT,
    &DECRYPT,
    &ENCRYPT_XOR,
    &DECRYPT_XOR,
    &CTR,
    &XTS_ENCRYPT,
    &XTS_DECRYPT,
    &XTS_TWEAKS,
];
