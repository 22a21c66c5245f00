//! The host's half of `job_exit`; shaders/job.qinc describes the protocol.
//!
//! The exit record shares a cache line with QPU 0's job word. That line is the last thing that a
//! job reads and the first that the next one does. So if the caches were not cleared in between,
//! this word is stale, whatever else is, and the job fails to confirm its work.

use super::QPUS;
use crate::v3d::{Buffer, BusAddress};

/// The buffer holds the record, QPU 0's job word and uniforms, and the completion words.
pub(super) const MEMORY: usize = 252 << 10;
const JOB_WORD: usize = 60;
const UNIFORMS: usize = JOB_WORD + 4;
const COMPLETION: usize = MEMORY - 64;
/// The longest list of uniforms, in bytes. It leaves room for the QPU to fetch ahead.
pub(super) const MAX_UNIFORMS: usize = COMPLETION - UNIFORMS - 64;

/// `dma_store_rows(0, 0, 0, 1)` of shaders/vpm.qinc: the first word of each row.
const STORE_FIRST_WORDS: u32 = 0x8001_4000;
const STORE_ROWS_SHIFT: u32 = 23;

/// What one launch has in the exit buffer. It is erased on drop, unless the job may still run.
pub(super) struct Exit<'a> {
    pub(super) buffer: &'a mut Buffer,
    start: BusAddress,
    number: u32,
    qpus: usize,
    used: usize,
}

impl<'a> Exit<'a> {
    pub(super) fn write(
        buffer: &'a mut Buffer,
        number: u32,
        qpus: usize,
        first_uniforms: &[u32],
    ) -> Self {
        let used = UNIFORMS + size_of_val(first_uniforms);
        let exit = Self {
            start: buffer.address(),
            buffer,
            number,
            qpus,
            used,
        };
        let store = STORE_FIRST_WORDS | (qpus as u32) << STORE_ROWS_SHIFT;
        let completion = exit.completion_address().get();
        let job_word = exit.job_word(0);
        exit.buffer
            .store(0, &[qpus as u32, number, store, completion, 0]);
        exit.buffer.store(JOB_WORD, &[job_word]);
        exit.buffer.store(UNIFORMS, first_uniforms);
        exit
    }

    /// Where QPU 0's uniforms start.
    pub(super) fn first_uniforms(&self) -> BusAddress {
        self.start.offset(JOB_WORD)
    }

    /// A QPU's first uniform.
    pub(super) fn job_word(&self, qpu: usize) -> u32 {
        self.start.get() | (self.number & 0xFF) << 4 | qpu as u32
    }

    pub(super) fn completion_address(&self) -> BusAddress {
        self.start.offset(COMPLETION)
    }

    pub(super) fn completion_words(&self) -> Vec<u32> {
        (0..self.qpus)
            .map(|qpu| self.number.wrapping_add(self.job_word(qpu)))
            .collect()
    }
}

impl Drop for Exit<'_> {
    fn drop(&mut self) {
        if !self.buffer.is_lost() {
            self.buffer.wipe(0..self.used);
            self.buffer.wipe(COMPLETION..COMPLETION + 4 * QPUS);
            self.buffer.barrier();
        }
    }
}
