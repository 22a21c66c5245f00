//! Whole messages: the steps of NIST SP 800-38D, section 7, for many at once.

use std::{fmt, mem};

use cipher::array::{Array, ArraySize};

use super::gpu;
use super::key::GcmKey;
use super::task::{Action, PreCounter, Task, length_block};
use crate::{ModeError, Result};

/// The nonce length that needs no hashing.
const PLAIN_NONCE: usize = 12;

/// 2^39 - 256 bits.
const MAX_PAYLOAD: u64 = (1 << 36) - 32;

/// 2^64 - 1 bits.
const MAX_ASSOCIATED_DATA: u64 = (1 << 61) - 1;

/// One message of a batch, to be encrypted or decrypted in place.
pub struct GcmMessage<'a> {
    /// At least one byte, and never used for two encryptions under one key. 12 bytes is fastest.
    pub nonce: &'a [u8],
    /// Authenticated, but not encrypted.
    pub associated_data: &'a [u8],
    /// The plaintext or the ciphertext, without the tag.
    pub buffer: &'a mut [u8],
}

impl fmt::Debug for GcmMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcmMessage")
            .field("len", &self.buffer.len())
            .finish_non_exhaustive()
    }
}

pub(super) fn check_nonce(nonce: &[u8]) -> Result<()> {
    match nonce {
        [] => Err(ModeError::EmptyNonce.into()),
        _ => Ok(()),
    }
}

pub(super) fn check_lengths(associated_data: u64, payload: u64) -> Result<()> {
    if associated_data > MAX_ASSOCIATED_DATA || payload > MAX_PAYLOAD {
        return Err(ModeError::MessageTooLong.into());
    }
    Ok(())
}

/// J0 for each nonce.
pub(super) fn pre_counters(key: &GcmKey, nonces: &[&[u8]]) -> Result<Vec<PreCounter>> {
    // Sized beforehand, since a vector that grows leaves unwiped copies behind.
    let others = nonces.iter().filter(|nonce| nonce.len() != PLAIN_NONCE);
    let mut tasks = Vec::with_capacity(others.clone().count());
    tasks.extend(others.map(|nonce| Task {
        header: nonce,
        trailer: Some(length_block(0, nonce.len() as u64)),
        ..Task::default()
    }));
    key.run(&mut tasks)?;

    let mut hashes = tasks.iter().map(|task| &task.progress.sum);
    let mut pre_counters = vec![PreCounter::default(); nonces.len()];
    for (pre_counter, nonce) in pre_counters.iter_mut().zip(nonces) {
        pre_counter.is_secret = nonce.len() != PLAIN_NONCE;
        if pre_counter.is_secret {
            *pre_counter.block = *hashes.next().expect("each such nonce has a task");
        } else {
            pre_counter.block[..PLAIN_NONCE].copy_from_slice(nonce);
            pre_counter.block[15] = 1;
        }
    }
    Ok(pre_counters)
}

/// Encrypts, and gives the first `T` bytes of each message's tag.
pub(super) fn encrypt<'a, T: ArraySize>(
    key: &GcmKey,
    messages: impl Iterator<Item = GcmMessage<'a>>,
) -> Vec<Result<Array<u8, T>>> {
    process(key, messages.map(|message| Ok((message, None))), |tasks| {
        let outcome = key.run(tasks);
        let tag = |task: &Task<'_>| Array::from_fn(|index| task.progress.sum[index]);
        let report = |task| conclude(key, task, &outcome).map(|()| tag(task));
        tasks.iter().map(report).collect()
    })
}

/// Decrypts the messages whose tags are right and `tag_len` long.
pub(super) fn decrypt<'a>(
    key: &GcmKey,
    messages: impl Iterator<Item = (GcmMessage<'a>, &'a [u8])>,
    tag_len: usize,
) -> Vec<Result<()>> {
    let messages = messages.map(|(message, tag)| match tag.len() {
        len if len == tag_len => Ok((message, Some(tag))),
        len => Err(ModeError::TagLength { len }.into()),
    });
    process(key, messages, |tasks| verify_then_decrypt(key, tasks))
}

/// A message that is longer than a stage is only hashed at first, and deciphered in a second pass.
fn verify_then_decrypt(key: &GcmKey, tasks: &mut [Task<'_>]) -> Vec<Result<()>> {
    for task in tasks.iter_mut() {
        task.action = if gpu::fits_one_stage(task) {
            Action::Decrypt
        } else {
            Action::Hash
        };
    }
    let mut outcome = key.run(tasks);
    let report = |task: &mut Task<'_>| {
        if task.action == Action::Decrypt || task.progress.is_forged {
            return conclude(key, task, &outcome);
        }
        // A strict device that has failed gets no more work from this call.
        outcome.clone()?;
        let mut second_pass = [Task {
            payload: mem::take(&mut task.payload),
            action: Action::Cipher,
            pre_counter: task.pre_counter.clone(),
            ..Task::default()
        }];
        outcome = key.run(&mut second_pass);
        conclude(key, &second_pass[0], &outcome)
    };
    tasks.iter_mut().map(report).collect()
}

/// Counts a task's payload, and tells what became of it in a run that had this outcome.
fn conclude(key: &GcmKey, task: &Task<'_>, outcome: &Result<()>) -> Result<()> {
    key.count(task);
    if task.progress.is_forged {
        Err(ModeError::Authentication.into())
    } else if task.progress.is_finished {
        Ok(())
    } else {
        outcome
            .clone()
            .map_err(|fault| fault.after(task.processed()))
    }
}

/// Hands the valid messages to `work` as tasks that encrypt, and merges its results with the
/// errors of the others.
fn process<'a, T>(
    key: &GcmKey,
    messages: impl Iterator<Item = Result<(GcmMessage<'a>, Option<&'a [u8]>)>>,
    work: impl FnOnce(&mut [Task<'a>]) -> Vec<Result<T>>,
) -> Vec<Result<T>> {
    let (mut nonces, mut tasks) = (Vec::new(), Vec::new());
    let accept = |item: Result<(GcmMessage<'a>, _)>| {
        let (message, expected_tag) = item?;
        let lens = (
            message.associated_data.len() as u64,
            message.buffer.len() as u64,
        );
        check_nonce(message.nonce)?;
        check_lengths(lens.0, lens.1)?;
        nonces.push(message.nonce);
        tasks.push(Task {
            header: message.associated_data,
            payload: message.buffer,
            trailer: Some(length_block(lens.0, lens.1)),
            action: Action::Encrypt,
            is_tag: true,
            expected_tag,
            ..Task::default()
        });
        Ok(())
    };
    let checks: Vec<Result<()>> = messages.map(accept).collect();

    let results = match pre_counters(key, &nonces) {
        Ok(pre_counters) => {
            for (task, pre_counter) in tasks.iter_mut().zip(&pre_counters) {
                task.pre_counter.clone_from(pre_counter);
            }
            work(&mut tasks)
        }
        Err(fault) => tasks.iter().map(|_| Err(fault.clone())).collect(),
    };
    let mut results = results.into_iter();
    let mut next_result = || results.next().expect("each task has a result");
    checks
        .into_iter()
        .map(|check| check.and_then(|()| next_result()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_limits_are_the_standards() {
        let too_long = Err(ModeError::MessageTooLong.into());
        assert_eq!(check_lengths(u64::MAX / 8, ((1 << 39) - 256) / 8), Ok(()));
        assert_eq!(check_lengths(u64::MAX / 8 + 1, 0), too_long);
        assert_eq!(check_lengths(0, ((1 << 39) - 256) / 8 + 1), too_long);
    }
}
