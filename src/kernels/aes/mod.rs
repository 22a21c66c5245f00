//! Launchers of the bitsliced AES kernels.
//!
//! Each one lays its work out in a stage, queues the launch, and returns the regions for the
//! caller's payload. Padding is zeroed here.
//!
//! The *wide* layout (shaders/aes/rounds.qinc) takes 128 blocks in a pass, which lasts as long for
//! one block as for all. The *short* layout (shaders/aes/short.qinc) takes 32, at about 40% more
//! for a block, so it serves launches of up to 30 KiB. Lengths alone decide between them.
//!
//! | Kernel | Adds to the rounds |
//! | --- | --- |
//! | `aes_ecb_encrypt`, `aes_ecb_decrypt` | Nothing |
//! | `aes_encrypt_xor`, `aes_decrypt_xor` | A second stream XORed into the output: CFB and CBC decryption, and GCM with a secret counter |
//! | `aes_ctr` | Counters spread straight into planes, with no input transpose. Two rows of the first round are the same for 65,536 blocks, so the host does them once. Each pass has its own key |
//! | `aes_ctr_packed` | The same for lanes that start at any counter, which saves short streams a pass |
//! | `aes_xts_encrypt`, `aes_xts_decrypt` | Each lane moves its sector's tweak on to its own blocks. An ECB launch encrypts the tweaks first. Reaching a block costs 31 slots for each 25 before it, once a launch, so sectors of several MiB are slower |
//! | `aes_cbc_streams` | One block from each of 128 streams, with a key for each, read from memory |

mod blocks;
mod ctr;
pub(super) mod drm;
mod field;
mod generated;
mod key_schedule;
mod keys;
mod known_answers;
mod launchers;
mod layout;
mod placement;
mod recipe;
mod script;
mod scripts;
mod seeds;
mod short_script;
mod streams;
#[cfg(all(test, feature = "emulator"))]
mod tests;
mod xts;
pub(crate) mod zero_copy;

pub(crate) use blocks::{ecb, encrypt_and_xor};
pub(crate) use ctr::ctr;
pub(crate) use drm::SHADERS;
pub(crate) use keys::RoundKeys;
pub(crate) use scripts::short_encryption_script;
use streams::{CbcStream, cbc_encrypt};

use super::engine::Kernel;
use super::runs;
pub(crate) use super::runs::{Direction, Io};

pub(crate) type BlockRun<'a> = runs::BlockRun<'a, RoundKeys>;
pub(crate) type ChainRun<'a> = runs::ChainRun<'a, RoundKeys>;
pub(crate) type CounterRun<'a> = runs::CounterRun<'a, RoundKeys>;
pub(crate) type XtsRun<'a> = runs::XtsRun<'a, RoundKeys>;

pub(crate) static KERNELS: &[&Kernel] = &[
    &blocks::ECB_ENCRYPT,
    &blocks::ECB_DECRYPT,
    &blocks::ENCRYPT_XOR,
    &blocks::DECRYPT_XOR,
    &ctr::CTR,
    &ctr::CTR_PACKED,
    &xts::XTS_ENCRYPT,
    &xts::XTS_DECRYPT,
    &streams::CBC_STREAMS,
    &blocks::SHORT_ENCRYPT,
    &blocks::SHORT_DECRYPT,
    &blocks::SHORT_ENCRYPT_XOR,
    &blocks::SHORT_DECRYPT_XOR,
    &ctr::SHORT_CTR,
    &xts::SHORT_XTS_ENCRYPT,
    &xts::SHORT_XTS_DECRYPT,
    &xts::TWEAKS,
    &key_schedule::KEY_SCHEDULE,
];

const BLOCK_BYTES: usize = 16;

type Block = [u8; BLOCK_BYTES];
