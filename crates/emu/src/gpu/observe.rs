//! Traces and profiles.

use std::collections::BTreeMap;

use super::Stalls;
use super::isa::{CodeId, WORDS_PER_LINE};

/// A digest of all that an observer of timing and addresses could see, and of no data: each
/// program's branches, uniform, TMU and DMA addresses, set-ups, lock operations and stalls, each
/// with its slot.
///
/// Constant-time code leaves equal traces for different secrets. The digest is not cryptographic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The digest.
    pub digest: u64,
    /// How many events went into it. Zero if tracing was off.
    pub events: u64,
}

impl Trace {
    pub(super) fn absorb(&mut self, values: &[u64]) {
        self.events += 1;
        for value in values {
            // Each step is a bijection, so a single difference never cancels.
            self.digest = (self.digest ^ value)
                .wrapping_add(1)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29);
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        self.absorb(&[other.digest]);
        self.events += other.events;
    }
}

/// Where the slots of one instruction word went, summed over all QPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WordProfile {
    /// The bus address at which the program started.
    pub program: u32,
    /// The word's distance from there, in words.
    pub index: i64,
    /// The word itself.
    pub word: u64,
    /// How often it was executed.
    pub executions: u64,
    /// How often it used the add ALU. A load immediate counts for each ALU that writes it.
    pub add_ops: u64,
    /// How often it used the mul ALU.
    pub mul_ops: u64,
    /// Slots stalled before it.
    pub stalls: Stalls,
}

#[derive(Default)]
pub(super) struct Observer {
    pub(super) trace: Trace,
    /// By the program's start, the line's address and its contents.
    lines: BTreeMap<(u32, u32, CodeId), Box<[WordProfile; WORDS_PER_LINE]>>,
}

impl Observer {
    pub(super) fn line(
        &mut self,
        program: u32,
        address: u32,
        code: CodeId,
    ) -> &mut [WordProfile; WORDS_PER_LINE] {
        self.lines.entry((program, address, code)).or_default()
    }

    pub(super) fn is_profiling(&self) -> bool {
        !self.lines.is_empty()
    }

    pub(super) fn take_trace(&mut self) -> Trace {
        std::mem::take(&mut self.trace)
    }

    pub(super) fn take_profile(&mut self) -> Vec<WordProfile> {
        let words = std::mem::take(&mut self.lines)
            .into_values()
            .flat_map(|line| *line);
        let mut profile: Vec<_> = words.filter(|word| word.executions > 0).collect();
        profile.sort_by_key(|word| (word.program, word.index));
        profile
    }
}
