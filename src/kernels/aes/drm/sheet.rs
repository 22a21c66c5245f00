//! Where runs lie in a target, and the draws that cover them.

use std::ops::Range;
use std::{iter, ptr};

use super::script::{self, MIX_BYTES};
use crate::error::Result;
use crate::kernels::aes::{Direction, Io, RoundKeys};
use crate::kernels::engine::{Draw, QUAD, Region, Shader, Stage};

/// A target, and the draws so far.
pub(super) struct Sheet<'a> {
    pub(super) target: Region,
    direction: Direction,
    draws: Vec<Draw>,
    last_script: Option<(&'a RoundKeys, Region)>,
}

/// What a draw needs beside its place and its key.
pub(super) struct Mode<'a> {
    pub(super) shader: &'static Shader,
    /// The inputs after the script, and the value after those of rounds.qinc.
    pub(super) inputs: &'a [Region],
    pub(super) value: u32,
    /// How many rounds the host has all but done.
    pub(super) rounds_done: usize,
    /// What an invocation takes beside its rounds, stalls included.
    pub(super) slots: u32,
}

/// Gives each run its bytes in a target, from how far into a quad it starts and its length. Each is
/// followed by `gap` bytes that no other has.
pub(super) fn place(runs: impl Iterator<Item = (usize, usize)>, gap: usize) -> Vec<Range<usize>> {
    let mut free = 0;
    let place = |(lead, len)| {
        let start = free + lead;
        free = usize::next_multiple_of(start + len + gap, QUAD);
        start..start + len
    };
    runs.map(place).collect()
}

/// The quads from the first of these places to the last.
pub(super) fn quads(places: &[Range<usize>]) -> Range<usize> {
    let start = places.first().map_or(0, |first| first.start / QUAD * QUAD);
    start
        ..places
            .last()
            .map_or(0, |last| last.end.next_multiple_of(QUAD))
}

/// Splits runs and their places into neighbours for which `same` holds.
pub(super) fn groups<'a, R>(
    runs: &'a [R],
    mut places: &'a [Range<usize>],
    same: impl FnMut(&R, &R) -> bool,
) -> impl Iterator<Item = (&'a [R], &'a [Range<usize>])> {
    runs.chunk_by(same).map(move |group| {
        let own = places.split_off(..group.len());
        (group, own.expect("each run has a place"))
    })
}

/// Each run's part of the regions.
pub(super) fn lay_out(whole: Io, places: &[Range<usize>]) -> Vec<Io> {
    let part = |place: &Range<usize>| Io {
        input: whole.input.slice(place.clone()),
        output: whole.output.slice(place.clone()),
    };
    places.iter().map(part).collect()
}

impl<'a> Sheet<'a> {
    pub(super) fn new(target: Region, direction: Direction) -> Self {
        Self {
            target,
            direction,
            draws: Vec::new(),
            last_script: None,
        }
    }

    /// Covers some quads, which follow those of the last draw.
    pub(super) fn draw(
        &mut self,
        stage: &mut Stage,
        quads: Range<usize>,
        keys: &'a RoundKeys,
        mode: Mode<'_>,
    ) -> Result<()> {
        if quads.is_empty() {
            return Ok(());
        }
        let script = match self.last_script {
            Some((last, script)) if ptr::eq(last, keys) => script,
            _ => stage.push_words(&script::for_keys(keys, self.direction))?,
        };
        self.last_script = Some((keys, script));
        let rounds = keys.rounds() - mode.rounds_done;
        let mixes = rounds - usize::from(mode.rounds_done == 0);
        let [first_quad, first_key] = [quads.start / QUAD, (mixes - 1) * MIX_BYTES];
        let round_slots = match self.direction {
            Direction::Encrypt => 160,
            Direction::Decrypt => 190,
        };
        self.draws.push(Draw::new(
            mode.shader,
            self.target.slice(quads),
            &Vec::from_iter(iter::once(script).chain(mode.inputs.iter().copied())),
            &[first_quad as u32, first_key as u32, mode.value],
            rounds as u32 * round_slots + mode.slots,
        ));
        Ok(())
    }

    pub(super) fn render(self, stage: &mut Stage) -> Result<()> {
        stage.render(self.target, self.draws)
    }
}
