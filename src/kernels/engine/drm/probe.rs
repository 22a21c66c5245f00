//! The test of the DRM path, which runs when a device is opened.
//!
//! No source shows multisample output being used as data. So each word of the answer depends on
//! where it is meant to lie: on its tile, its quad, its lane and its sample.

use std::array;
use std::ops::Range;

use super::{Draw, Shader};
use crate::error::Result;
use crate::kernels::engine::{Engine, QUAD, Region, Stage, TILE};

pub(crate) static DRM_PROBE: Shader = fragment_shader!("probe", self_test);

pub(super) const SLOTS: u32 = 150;

/// One quad alone; then a whole tile's worth that starts and ends within rows.
const PARTS: [Range<usize>; 2] = [0..QUAD, QUAD..TILE + 19 * QUAD];
const LEN: usize = PARTS[1].end;

/// What the shader makes of whole quads.
pub(super) fn answer(input: &[u32], key: u32) -> Vec<u32> {
    let sample = |words: &[u32; 4]| -> [u32; 4] {
        array::from_fn(|lane| (words[lane] ^ key).wrapping_add(words[(lane + 3) % 4]))
    };
    input.as_chunks().0.iter().flat_map(sample).collect()
}

pub(super) fn pattern(len: usize, seed: u32) -> Vec<u32> {
    (1..=len as u32 / 4).map(|i| seed.wrapping_mul(i)).collect()
}

/// Each part has a key of its own.
fn queue(stage: &mut Stage, input: Region, keys: [u32; 2]) -> Result<Region> {
    let target = stage.alloc_target(LEN)?;
    let draw = |(part, key)| Draw::new(&DRM_PROBE, target.slice(part), &[input], &[key], SLOTS);
    stage.render(target, PARTS.into_iter().zip(keys).map(draw))?;
    Ok(target)
}

/// The second round reuses the first one's addresses, so caches that are not cleared fail it.
fn self_test(engine: &Engine) -> Result<bool> {
    for seed in [0x9E37_79B9, 0x7F4A_7C15] {
        let (words, keys) = (pattern(LEN, seed), [seed, !seed]);
        let fill = |stage: &mut Stage| {
            let input = stage.alloc_input(LEN, QUAD)?;
            stage.write_words(input, &words);
            queue(stage, input, keys)
        };
        let is_right = |stage: &Stage, target| {
            let mut found = vec![0; words.len()];
            stage.read_words(target, &mut found);
            Ok(PARTS.into_iter().zip(keys).all(|(part, key)| {
                let part = part.start / 4..part.end / 4;
                found[part.clone()] == answer(&words[part], key)
            }))
        };
        if !engine.run_once(fill, is_right)? {
            return Ok(false);
        }
    }
    Ok(true)
}
