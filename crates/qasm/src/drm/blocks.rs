//! The rules on branches, and the blocks that branches cut a shader into.

use std::collections::BTreeSet;

use super::{Refusal, Verdict, require};
use crate::isa::{self, BRANCH_DELAY_SLOTS, WORD_BYTES, Word, signal};

const BRANCH_WORDS: usize = 1 + BRANCH_DELAY_SLOTS;
const EARLIEST_BRANCH: usize = 2;
/// `thrend` and its delay slots.
const END_WORDS: usize = 3;

/// The words up to the last delay slot of `thrend`. The driver looks at no others.
pub(super) fn text(words: &[u64]) -> Result<&[u64], Refusal> {
    let mut end = None;
    for (index, &word) in words.iter().enumerate() {
        if Word(word).signal() == "thrend" {
            end = Some(index + END_WORDS);
        } else if end == Some(index + 1) {
            return Ok(&words[..=index]);
        }
    }
    Err(Refusal {
        index: words.len().saturating_sub(1),
        reason: "the shader does not end in thrend and two more words",
    })
}

/// The first word of each block that a branch leads or falls into.
pub(super) fn starts(words: &[u64]) -> Result<BTreeSet<usize>, Refusal> {
    let mut starts = BTreeSet::new();
    let mut earliest = EARLIEST_BRANCH;
    for (index, word) in words.iter().map(|&word| Word(word)).enumerate() {
        if word.get(isa::SIGNAL) == signal::BRANCH {
            let found = successors(word, index, earliest, words.len());
            starts.extend(found.map_err(|reason| Refusal { index, reason })?);
            earliest = index + BRANCH_WORDS;
        }
    }
    Ok(starts)
}

#[rustfmt::skip]
fn successors(branch: Word, index: usize, earliest: usize, len: usize) -> Verdict<[usize; 2]> {
    let bytes = i64::from(branch.payload() as i32);
    require(index >= earliest, "a branch is in the first two words or in another's delay slots")?;
    require(!branch.has(isa::BRANCH_USES_REGISTER), "a branch goes through a register")?;
    require(branch.has(isa::BRANCH_RELATIVE), "a branch is absolute")?;
    require(bytes % WORD_BYTES == 0, "a branch leads into the middle of a word")?;
    let next = index + BRANCH_WORDS;
    let target = next.checked_add_signed((bytes / WORD_BYTES) as isize);
    let target = target.filter(|target| next.max(*target) + END_WORDS <= len);
    Ok([next, target.ok_or("a branch leads out of the shader, or past thrend")?])
}
