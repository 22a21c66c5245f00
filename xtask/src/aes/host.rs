//! The Rust that the launcher needs to agree with the generated kernels.

use std::array;
use std::fmt::Write;

use anyhow::Result;

use super::rounds::SHIFT_ROW_WORDS;
use super::short::MOVES;
use vc4_kernelgen::{Block, Plan};

const WORD_BYTES: usize = 8;

/// The offsets that a script jumps by: to the column mix, and out of the rounds.
pub(super) fn steps(substitute: &Plan, mix: &Plan) -> [usize; 2] {
    let to_mix = SHIFT_ROW_WORDS + substitute.words;
    [to_mix, to_mix + mix.words].map(|words| words * WORD_BYTES)
}

/// A `Rounds` constant: where the row step expects each uniform, and its jumps.
pub(super) fn rounds(name: &str, block: &Block, plan: &Plan, mix: &Plan) -> Result<String> {
    let at = |name| uniform_at(block, plan, name);
    let keys = key_planes_at(block, plan);
    let [to_mix, to_end] = steps(plan, mix);

    let mut text = format!("pub(super) const {name}: Rounds = Rounds {{\n");
    writeln!(text, "    key_planes_at: {keys:?},")?;
    writeln!(text, "    rotation_at: {},", at("rotation"))?;
    writeln!(text, "    step_at: {},", at("step"))?;
    writeln!(text, "    step_to_mix: {to_mix},")?;
    writeln!(text, "    step_to_end: {to_end},\n}};")?;
    Ok(text)
}

/// A `Mix` constant: where the short layout's mix expects each uniform.
pub(super) fn short_mix(name: &str, block: &Block, plan: &Plan) -> String {
    let keys = key_planes_at(block, plan);
    let moves = MOVES.map(|names| names.map(|name| uniform_at(block, plan, name)));
    format!(
        "pub(super) const {name}: Mix = Mix {{\n    key_planes_at: {keys:?},\n    \
         moves_at: {moves:?},\n}};\n"
    )
}

pub(super) fn uniform_at(block: &Block, plan: &Plan, name: &str) -> usize {
    let uniforms = plan.uniforms(block);
    uniforms.iter().take_while(|&&other| other != name).count()
}

fn key_planes_at(block: &Block, plan: &Plan) -> [usize; 8] {
    array::from_fn(|bit| uniform_at(block, plan, &format!("key{bit}")))
}
