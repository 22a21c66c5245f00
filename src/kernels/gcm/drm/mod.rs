//! GCM on the DRM path: one render gives the keystream and each key's H, and the next hashes.

mod hash;

use std::ptr;

pub(super) use self::hash::LaneShares;
use self::hash::{Message, Source};
use super::keys::StagedKeys;
use super::{Action, BLOCK, Part, Placed, Queued, known_answers};
use crate::error::Result;
use crate::kernels::aes::drm::{Keystream, keystream};
use crate::kernels::engine::{Shader, Stage};

static GHASH: Shader = fragment_shader!("ghash", known_answers::record);

pub(crate) static SHADERS: &[&Shader] = &[&GHASH];

pub(super) fn queue(stage: &mut Stage, parts: &[Part<'_>]) -> Result<Queued> {
    let by_key = || parts.chunk_by(|a, b| ptr::eq(a.keys, b.keys));
    let mut runs = Vec::with_capacity(2 * parts.len());
    for group in by_key() {
        let keys = group[0].keys.round_keys();
        runs.push(Keystream {
            keys,
            counter: Default::default(),
            counter_is_secret: false,
            len: BLOCK,
        });
        runs.extend(group.iter().map(|part| Keystream {
            keys,
            counter: part.counter.clone(),
            counter_is_secret: part.counter_is_secret,
            len: part.keystream_len(),
        }));
    }
    let (whole, each) = keystream(stage, &runs)?;

    let mut each = each.into_iter();
    let (mut placed, mut messages) = (Vec::with_capacity(parts.len()), Vec::new());
    for group in by_key() {
        let hash_key = each.next().expect("each key has a run");
        stage.zero(hash_key.input);
        for (part, io) in group.iter().zip(&mut each) {
            let (mask, payload) = (0..part.mask_len(), part.mask_len()..io.input.len());
            let [input, output] = [io.input, io.output].map(|run| run.slice(payload.clone()));
            stage.zero(io.input.slice(mask.clone()));
            stage.write_bytes(input, part.ciphered());
            let (source, payload) = match part.action {
                Action::Encrypt => (Source::Output, output),
                Action::Decrypt => (Source::Input, input),
                Action::Hash | Action::Cipher => (Source::Input, input.slice(0..0)),
            };
            messages.extend((part.hashed_blocks() > 0).then_some(Message {
                number: placed.len(),
                part,
                hash_key: hash_key.output,
                source,
                payload,
            }));
            placed.push(Placed {
                mask: [part.masks.then(|| io.output.slice(mask)), None],
                output: (output.len() > 0).then_some(output),
            });
        }
    }
    Ok(Queued {
        parts: placed,
        shares: None,
        lanes: hash::queue(stage, whole, messages)?,
        keys: StagedKeys::none(parts.len()),
    })
}
