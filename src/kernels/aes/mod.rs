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
mod passes;
mod script;
mod short;
mod short_script;
mod streams;
mod xts;

pub(crate) use blocks::{cbc_decrypt, cfb_decrypt, ecb, encrypt_and_xor};
pub(crate) use ctr::{CounterRun, ctr};
pub(crate) use keys::RoundKeys;
pub(crate) use streams::{
    CbcCiphertext, CbcStream, MAX_CBC_STREAMS, cbc_encrypt, cbc_stream_bytes,
};
pub(crate) use xts::{XtsRun, xts};

use super::engine::{Kernel, QPUS, Region};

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

/// The most payload for one stage. Small enough that a few megabytes already overlap copying with
/// computing, and large enough that starting and ending a launch take only about 5% of its time.
pub(crate) const BATCH_BYTES: usize = 29 * QPUS * passes::PASS_BYTES;

const BLOCK_BYTES: usize = 16;

type Block = [u8; BLOCK_BYTES];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

/// Where the caller puts a payload, and where it finds the result.
#[derive(Clone, Copy)]
pub(crate) struct Io {
    pub(crate) input: Region,
    pub(crate) output: Region,
}
