//! Launchers of the bitsliced AES kernels.
//!
//! Each one lays its work out in a stage, queues the launch, and returns the regions for the
//! caller's payload. Padding is zeroed here.

mod blocks;
mod ctr;
mod field;
mod generated;
mod keys;
mod known_answers;
mod launchers;
mod passes;
mod script;
mod short;
mod short_script;
mod streams;
mod xts;

pub(crate) use blocks::{cbc_decrypt, cfb_decrypt, ecb, encrypt_and_xor};
pub(crate) use ctr::ctr;
pub(crate) use keys::RoundKeys;
pub(crate) use streams::{
    CbcCiphertext, CbcStream, MAX_CBC_STREAMS, cbc_encrypt, cbc_stream_bytes,
};
pub(crate) use xts::xts;

use super::engine::Kernel;
use super::runs;
pub(crate) use super::runs::{BATCH_BYTES, Direction, Io};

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
    &short::ENCRYPT,
    &short::DECRYPT,
    &short::ENCRYPT_XOR,
    &short::DECRYPT_XOR,
    &short::CTR,
];

const BLOCK_BYTES: usize = 16;

type Block = [u8; BLOCK_BYTES];
