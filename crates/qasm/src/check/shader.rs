//! The restrictions on shaders for the DRM driver: its own, and ours on top of them.

use super::effects::Effects;
use super::{Hints, Rule, Violation, broken, residue};
use crate::drm::{self, Lookup, Stage, uniforms};
use crate::isa::{Word, address};

pub(crate) fn check_shader(words: &[u64], hints: &Hints, stage: Stage) -> Vec<Violation> {
    let code: Vec<_> = words.iter().map(|&word| Effects::of(Word(word))).collect();
    let mut found = super::check_with(words, hints);
    let mut report = |index, restriction, message: &str| {
        found.push(Violation {
            index,
            restriction,
            cause: None,
            message: message.into(),
        });
    };
    match drm::validate(words) {
        Err(refusal) => report(refusal.index, 32, refusal.reason),
        Ok(layout) => {
            let last = layout.words - 1;
            if layout.words < words.len() {
                report(
                    last + 1,
                    33,
                    "words follow the end, where Linux checks none",
                );
            }
            if layout.lookups.contains(&Lookup::Texture) {
                report(last, 33, "the shader samples a texture");
            }
            if let Some((index, problem)) = uniforms::mismatch(&hints.uniforms, &layout) {
                report(index, 36, &problem);
            }
            if stage == Stage::Fragment {
                if code[last].signal != "sbdone" {
                    report(last, 35, "the last word does not signal sbdone");
                }
                if let Some(left) = residue::left_by(&code[..=last]) {
                    report(last, 37, &format!("the shader ends without wiping {left}"));
                }
            }
        }
    }
    let mut has_waited = false;
    for (index, word) in code.iter().enumerate() {
        has_waited |= word.signal == "sbwait";
        for (restriction, message) in within(word, index + 1 == code.len(), stage, has_waited) {
            report(index, restriction, message);
        }
    }
    found.sort();
    found
}

#[rustfmt::skip]
fn within(word: &Effects, is_last: bool, stage: Stage, has_waited: bool) -> impl Iterator<Item = Rule> {
    let is_fragment = stage == Stage::Fragment;
    let uses_tile = word.writes_in(address::TILE_BUFFER) > 0 || word.loads_tile();
    let uses_pixel = word.reads(address::COORDINATES) || word.reads(address::MS_MASK) || word.reads(address::VARYING);
    broken([
        (word.is_semaphore() || word.reads(address::MUTEX), 33, "a semaphore or the mutex is used, which other clients share"),
        (word.writes_in(address::COORDINATES..=address::MS_MASK) > 0, 33, "a coordinate, ms_mask or rev_flag is written"),
        (matches!(word.signal, "thrsw" | "lthrsw"), 33, "the shader switches threads"),
        (is_fragment && word.vpm_accesses() > 0, 34, "a fragment shader uses the VPM"),
        (!is_fragment && (uses_tile || uses_pixel || matches!(word.signal, "sbwait" | "sbdone")), 34, "only a fragment shader has a pixel, the tile buffer and the scoreboard"),
        (is_fragment && uses_tile && !has_waited, 35, "the tile buffer is used before sbwait"),
        (is_fragment && word.signal == "sbdone" && !is_last, 35, "sbdone comes before the last word"),
    ])
}
