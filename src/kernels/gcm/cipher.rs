//! The keystream of a batch, by the AES kernels.

use std::ptr;

use super::{BLOCK, Part};
use crate::error::Result;
use crate::kernels::aes;
use crate::kernels::engine::{Region, Stage};
use crate::kernels::runs::Io;

/// Where a part's ciphered bytes lie. Nothing outside this file takes the two for neighbours.
#[derive(Clone, Copy, Default)]
pub(super) struct Ciphered {
    /// The encrypted J0.
    pub(super) mask: Option<Region>,
    pub(super) payload: Option<Io>,
}

impl Ciphered {
    /// Writes a part's input for the keystream in `io`.
    fn write(stage: &mut Stage, part: &Part<'_>, io: Io) -> Self {
        let (mask, payload) = (0..part.mask_len(), part.mask_len()..part.keystream_len());
        let payload = Io {
            input: io.input.slice(payload.clone()),
            output: io.output.slice(payload),
        };
        stage.zero(io.input.slice(mask.clone()));
        stage.write_bytes(payload.input, part.ciphered());
        Self {
            mask: part.masks.then(|| io.output.slice(mask)),
            payload: (!part.ciphered().is_empty()).then_some(payload),
        }
    }
}

pub(super) fn queue(stage: &mut Stage, parts: &[Part<'_>]) -> Result<Vec<Ciphered>> {
    let mut ciphered = vec![Ciphered::default(); parts.len()];
    let (mut public, mut runs, mut secret) = (Vec::new(), Vec::new(), Vec::new());
    for (part, ciphered) in parts.iter().zip(&mut ciphered) {
        if let Some(run) = part.public_run() {
            public.push((part, ciphered));
            runs.push(run);
        } else if part.keystream_len() > 0 {
            secret.push((part, ciphered));
        }
    }
    if !runs.is_empty() {
        for ((part, ciphered), io) in public.into_iter().zip(aes::ctr(stage, &runs)?) {
            *ciphered = Ciphered::write(stage, part, io);
        }
    }
    for same_key in secret.chunk_by_mut(|a, b| ptr::eq(a.0.keys, b.0.keys)) {
        queue_secret_counters(stage, same_key)?;
    }
    Ok(ciphered)
}

/// The CTR kernel lays data out by the counter's value, so these go in as blocks.
fn queue_secret_counters(
    stage: &mut Stage,
    parts: &mut [(&Part<'_>, &mut Ciphered)],
) -> Result<()> {
    let padded_len = |part: &Part<'_>| part.keystream_len().next_multiple_of(BLOCK);
    let total = parts.iter().map(|(part, _)| padded_len(part)).sum();
    let (keys, len) = (parts[0].0.keys.round_keys(), total);
    let (counters, io) = aes::encrypt_and_xor(stage, &[aes::BlockRun { keys, len }])?[0];
    let mut start = 0;
    for (part, ciphered) in parts {
        let end = start + padded_len(part);
        stage.produce(counters.slice(start..end), |offset, piece| {
            for (index, block) in (offset / BLOCK..).zip(piece.as_chunks_mut().0) {
                *block = part.counter_plus(index as u32);
            }
        });
        stage.zero(io.input.slice(end - BLOCK..end));
        let own = Io {
            input: io.input.slice(start..end),
            output: io.output.slice(start..end),
        };
        **ciphered = Ciphered::write(stage, part, own);
        start = end;
    }
    Ok(())
}
