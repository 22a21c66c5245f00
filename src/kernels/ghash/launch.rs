//! One launch of shaders/ghash.qasm: cuts strings into jobs, so that the QPUs end together.

use std::ops::Range;

use super::folds::{FOLD_SLOTS, Fold, Shares};
use super::powers::RADIX;
use super::{BLOCK, Block, GHASH, Tables, field};
use crate::error::Result;
use crate::kernels::engine::{Address, QPUS, Region, Stage, Uniforms, uniforms};

// Roughly what the kernel's parts take. They balance the QPUs and set the host's sleep.
pub(crate) const BLOCK_SLOTS: usize = 24;
/// With the half of a step that a span leaves unused.
const SPAN_SLOTS: usize = 170;
const PAGE_SLOTS: usize = SPAN_SLOTS + 2 * FOLD_SLOTS;
/// What it adds to cut a job in two.
const CUT_SLOTS: usize = PAGE_SLOTS / 2 + FOLD_SLOTS;
const LAUNCH_SLOTS: usize = 800;

/// Consecutive blocks of a message.
pub(crate) struct Term {
    /// The caller's number for the message.
    pub(crate) message: usize,
    /// They must reach as far as a [`Demand`](super::Demand) with this term asks.
    pub(crate) tables: Tables,
    /// Each starts on a word, and counts as padded with zeros to whole blocks. The rest of its last
    /// word must have been written.
    pub(crate) strings: [Option<Region>; 2],
    /// One more block.
    pub(crate) trailer: Option<Block>,
    /// How many blocks of the message come after these, in this stage or not.
    pub(crate) following: u64,
}

uniforms! {
    struct Span {
        len: u32,
        start: Address,
        end_of_last_pair: u32,
        last_factor: Address,
    }
}

const NO_MORE_SPANS: u32 = 0;
const ANOTHER_JOB: u32 = 1;
const NO_MORE_JOBS: u32 = 0;

impl Term {
    fn blocks(&self) -> usize {
        let strings = self.strings.iter().flatten();
        let blocks: usize = strings.map(|string| string.len().div_ceil(BLOCK)).sum();
        blocks + usize::from(self.trailer.is_some())
    }

    fn page_blocks(&self) -> usize {
        2 * self.tables.reach().pairs
    }

    /// For a job with so many of its blocks.
    fn slots(&self, blocks: usize) -> usize {
        let has_two_strings = self.strings.iter().all(Option::is_some);
        blocks * BLOCK_SLOTS
            + blocks.div_ceil(self.page_blocks()) * PAGE_SLOTS
            + usize::from(has_two_strings) * SPAN_SLOTS
    }

    /// Appends all but the last folds of a job. Pages are counted from its end.
    fn append_pages(&self, list: &mut Uniforms, job: Range<usize>, trailer: Option<Address>) {
        let mut start = job.start;
        let mut end = start + (job.len() - 1) % self.page_blocks() + 1;
        loop {
            self.append_spans(list, start..end);
            let trailer = trailer.filter(|_| end == job.end);
            list.push(&(NO_MORE_SPANS, Fold::joining_pairs(self.tables, trailer)));
            if end == job.end {
                break;
            }
            list.push(&(NO_MORE_SPANS, Fold::into_next_page(self.tables)));
            (start, end) = (end, end + self.page_blocks());
        }
    }

    fn append_spans(&self, list: &mut Uniforms, page: Range<usize>) {
        let mut first = 0;
        for string in self.strings.iter().flatten() {
            let after = first + string.len().div_ceil(BLOCK);
            let (start, end) = (page.start.max(first), page.end.min(after));
            if start < end {
                let bytes = (start - first) * BLOCK..string.len().min((end - first) * BLOCK);
                let later_blocks = page.end - end;
                list.push(&Span {
                    len: bytes.len() as u32,
                    start: string.address_at(bytes.start),
                    end_of_last_pair: ((end - start + later_blocks % 2) * BLOCK) as u32,
                    last_factor: self.tables.odd_power(later_blocks + 1),
                });
            }
            first = after;
        }
    }
}

/// The QPUs' lists of jobs, which are filled one after the other.
struct Lists {
    lists: Vec<Uniforms>,
    zero: Address,
    /// The work that no list has yet.
    slots_left: usize,
    /// The last list's share of the work, and how much it has.
    quota: usize,
    used: usize,
    most_used: usize,
}

impl Lists {
    fn is_on_last_qpu(&self) -> bool {
        self.lists.len() == QPUS
    }

    /// How many of a term's first `blocks` to put into the next job, counting from their end.
    /// A cut leaves a multiple of the radix to follow, which saves a fold or two.
    fn next_job(&mut self, term: &Term, blocks: usize, following: u64) -> usize {
        let room = |lists: &Self| lists.quota.saturating_sub(lists.used);
        let slots = term.slots(blocks);
        if !self.is_on_last_qpu() && room(self) < slots.min(2 * CUT_SLOTS) / 2 {
            let qpus = QPUS - self.lists.len();
            self.quota = (self.slots_left + (qpus - 1) * CUT_SLOTS) / qpus;
            self.used = 0;
            self.lists.push(Uniforms::of(&self.zero));
        } else if let Some(list) = self.lists.last_mut() {
            list.push(&ANOTHER_JOB);
        }
        let mut taken = blocks;
        if !self.is_on_last_qpu() && slots > room(self) + CUT_SLOTS {
            let fitting =
                room(self).saturating_sub(CUT_SLOTS) as u64 * blocks as u64 / slots as u64;
            let end = (following + fitting + RADIX as u64 / 2).max(following + RADIX as u64);
            taken = blocks.min((end - end % RADIX as u64 - following) as usize);
        }
        let rest = (taken < blocks).then(|| term.slots(blocks - taken));
        self.slots_left = self.slots_left - slots + rest.unwrap_or(0);
        self.used += term.slots(taken) + usize::from(following > 0) * FOLD_SLOTS;
        self.most_used = self.most_used.max(self.used);
        if rest.is_some() {
            self.quota = 0;
        }
        taken
    }
}

/// Queues the launch that hashes one or more terms, of at least one block each.
pub(crate) fn hash(stage: &mut Stage, terms: &[Term]) -> Result<Shares> {
    let trailer = |term: &Term| field::to_words(term.trailer.map_or(0, u128::from_be_bytes));
    let trailers: Vec<_> = terms.iter().map(trailer).collect();
    let trailers = stage.push_words(trailers.as_flattened())?;
    let mut shares = Shares::alloc(stage, terms.len() + QPUS)?;
    let mut lists = Lists {
        lists: Vec::with_capacity(QPUS),
        zero: terms[0].tables.zero(),
        slots_left: terms.iter().map(|term| term.slots(term.blocks())).sum(),
        quota: 0,
        used: 0,
        most_used: 0,
    };
    for (index, term) in terms.iter().enumerate() {
        let mut trailer = term.trailer.map(|_| trailers.address_at(index * BLOCK));
        let (mut end, mut following) = (term.blocks(), term.following);
        while end > 0 {
            let taken = lists.next_job(term, end, following);
            let list = lists.lists.last_mut().expect("`next_job` opens a list");
            term.append_pages(list, end - taken..end, trailer.take());
            for fold in shares.add(Some(term.message), term.tables, following) {
                list.push(&(NO_MORE_SPANS, fold));
            }
            (end, following) = (end - taken, following + taken as u64);
        }
    }
    let slots = (LAUNCH_SLOTS + lists.most_used) as u64;
    let uniforms = lists.lists.into_iter().map(|list| (list, NO_MORE_JOBS));
    stage.launch(&GHASH, uniforms, slots)?;
    Ok(shares)
}
