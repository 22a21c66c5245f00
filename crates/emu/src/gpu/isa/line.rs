//! Decoded cache lines of code.

use std::collections::HashMap;

use super::decode::decode;
use super::lower::lower;
use super::micro::Micro;
use super::registers::RegisterSet;
use super::word::Word;
use crate::gpu::memory::Line;
use crate::gpu::{StopKind, boxed_array};

pub(crate) const WORDS_PER_LINE: usize = 8;
/// About 32 MiB of decoded code.
const STORE_LIMIT: usize = 16384;

/// The plain words from one place in a line on, with no hazard between them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    /// All that they read or write.
    pub(crate) touches: RegisterSet,
    /// Copies from the first word, which keep the inner loop's data together.
    pub(crate) settled: RegisterSet,
    pub(crate) writes: RegisterSet,
    pub(crate) words: usize,
}

pub(crate) struct CodeLine {
    pub(crate) spans: [Span; WORDS_PER_LINE],
    pub(crate) words: Box<[Word; WORDS_PER_LINE]>,
    micros: Vec<Micro>,
    /// Where each word's micro-operations start, and where the last one's end.
    starts: [u8; WORDS_PER_LINE + 1],
}

impl CodeLine {
    fn new(line: &Line) -> Self {
        let words: Box<[Word; WORDS_PER_LINE]> = boxed_array(|index| {
            let mut word = decode(
                u64::from(line.words[2 * index + 1]) << 32 | u64::from(line.words[2 * index]),
            );
            if line.written >> (2 * index) & 3 != 3 {
                word.flaw = None;
                word.reject(
                    StopKind::Unwritten,
                    "the program runs into memory that holds no code",
                );
            }
            word
        });
        let (mut micros, mut starts) = (Vec::new(), [0; WORDS_PER_LINE + 1]);
        for (word, end) in words.iter().zip(&mut starts[1..]) {
            lower(word, &mut micros);
            *end = micros.len() as u8;
        }
        let (mut spans, mut next) = ([Span::default(); WORDS_PER_LINE], Span::default());
        for (word, span) in words.iter().zip(&mut spans).rev() {
            if word.is_plain() {
                let rest = if word.writes & next.settled == 0 {
                    next
                } else {
                    Span::default()
                };
                *span = Span {
                    touches: word.touches | rest.touches,
                    settled: word.settled,
                    writes: word.writes,
                    words: rest.words + 1,
                };
            }
            next = *span;
        }
        Self {
            spans,
            words,
            micros,
            starts,
        }
    }

    /// The micro-operations of `count` words from word `first` on.
    #[inline]
    pub(crate) fn micros(&self, first: usize, count: usize) -> &[Micro] {
        &self.micros[usize::from(self.starts[first])..usize::from(self.starts[first + count])]
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CodeId(u32);

/// Every line decoded so far, by its contents, so that changed or stale code needs no care.
#[derive(Default)]
pub(crate) struct CodeStore {
    ids: HashMap<Line, CodeId>,
    lines: Vec<CodeLine>,
}

impl CodeStore {
    pub(crate) fn decode(&mut self, line: &Line) -> CodeId {
        *self.ids.entry(*line).or_insert_with(|| {
            self.lines.push(CodeLine::new(line));
            CodeId(self.lines.len() as u32 - 1)
        })
    }

    #[inline]
    pub(crate) fn line(&self, id: CodeId) -> &CodeLine {
        &self.lines[id.0 as usize]
    }

    /// Bounds the store. No `CodeId` may be in use.
    pub(crate) fn trim(&mut self) {
        if self.lines.len() > STORE_LIMIT {
            *self = Self::default();
        }
    }
}
