//! The host's half of `job_exit`; shaders/job.qinc describes the protocol.

use super::QPUS;
use crate::v3d::{Buffer, BusAddress};

/// The exit record starts the page, and the completion words lie well clear of its prefetch.
const COMPLETION_OFFSET: usize = 256;
const RECORD_WORDS: usize = 5;
/// `dma_store_rows(0, 0, 0, 1)` of shaders/vpm.qinc: the first word of each row.
const STORE_FIRST_WORDS: u32 = 0x8001_4000;
const STORE_ROWS_SHIFT: u32 = 23;

/// One launch's exit record, in a page of its own.
pub(super) struct Exit {
    page: BusAddress,
    number: u32,
    qpus: usize,
}

impl Exit {
    pub(super) fn write(page: &mut Buffer, number: u32, qpus: usize) -> Self {
        let exit = Self {
            page: page.address(),
            number,
            qpus,
        };
        let store = STORE_FIRST_WORDS | (qpus as u32) << STORE_ROWS_SHIFT;
        let record: [u32; RECORD_WORDS] = [
            qpus as u32,
            number,
            store,
            exit.completion_address().get(),
            0,
        ];
        page.store(0, &record);
        exit
    }

    /// Clears the record and the completion words for the next launch.
    pub(super) fn erase(self, page: &mut Buffer) {
        page.wipe(0..4 * RECORD_WORDS);
        page.wipe(COMPLETION_OFFSET..COMPLETION_OFFSET + 4 * QPUS);
        page.barrier();
    }

    /// A QPU's first uniform.
    pub(super) fn job_word(&self, qpu: usize) -> u32 {
        self.page.get() | (self.number & 0xFF) << 4 | qpu as u32
    }

    pub(super) fn completion_address(&self) -> BusAddress {
        self.page.offset(COMPLETION_OFFSET)
    }

    pub(super) fn completion_words(&self) -> Vec<u32> {
        (0..self.qpus)
            .map(|qpu| self.number.wrapping_add(self.job_word(qpu)))
            .collect()
    }
}
