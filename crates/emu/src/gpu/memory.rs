//! Sparse memory behind bus addresses, which knows what was allocated and what was written.

use std::ops::Range;
use std::{fmt, ptr};

use super::{Vector, boxed_array, garbage};

pub(super) const LINE_BYTES: u32 = 64;
const PAGE_BYTES: u32 = 4096;
const PAGE_WORDS: usize = 1024;
const TABLE_PAGES: usize = 512;
/// The top two bits of a bus address choose a cache alias of the same physical memory.
const PHYSICAL: u32 = 0x3fff_ffff;
/// Where [`Memory::allocate`] starts to look.
const FIRST_CHOICE: u32 = 0xc100_0000;

/// A host request that memory cannot serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// The address is not a multiple of 4.
    #[error("address {0:#010x} is not aligned to a word")]
    Misaligned(u32),
    /// The range from this address does not lie within one allocation.
    #[error("the range from {0:#010x} is not within one allocation")]
    Unallocated(u32),
    /// The range from this address overlaps an allocation, through any alias.
    #[error("the range from {0:#010x} overlaps an allocation")]
    Overlap(u32),
    /// The size is zero or does not fit.
    #[error("no room for an allocation of {0} bytes")]
    BadSize(u64),
}

/// A copy of 64 bytes, as a cache holds it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub(super) words: Vector,
    /// One bit for each word that was allocated and written.
    pub(super) written: u16,
}

#[derive(Clone)]
struct Page {
    words: [u32; PAGE_WORDS],
    written: [u16; PAGE_WORDS / 16],
    /// The words that DMA stored in the run numbered `stored_in`.
    stored: [u16; PAGE_WORDS / 16],
    stored_in: u64,
}

/// Pages of nothing but zeros share one of these, since Linux clears far more than a program uses.
static ZEROS: Page = Page::zeros(u16::MAX);
static FREED_ZEROS: Page = Page::zeros(0);

enum Slot {
    Untouched,
    Shared(&'static Page),
    Own(Box<Page>),
}

type Table = [Slot; TABLE_PAGES];

/// The memory that host and GPU share. An allocation costs nothing until it is written.
///
/// An allocation is reachable only through the alias it was made with.
pub struct Memory {
    tables: Vec<Option<Box<Table>>>,
    /// Sorted by bus address.
    allocations: Vec<Range<u32>>,
    run: u64,
}

impl Memory {
    pub(super) fn new() -> Self {
        let tables = (page_number(PHYSICAL) + 1) / TABLE_PAGES;
        Self {
            tables: (0..tables).map(|_| None).collect(),
            allocations: Vec::new(),
            run: 1,
        }
    }

    /// Allocates `bytes`, rounded up to words, at a bus address. They count as unwritten.
    ///
    /// # Errors
    ///
    /// If the range is misaligned, empty, past the end of its alias, or in use.
    pub fn allocate_at(&mut self, address: u32, bytes: u32) -> Result<(), MemoryError> {
        check_alignment(address)?;
        let start = address & PHYSICAL;
        let end = u64::from(start) + u64::from(bytes).next_multiple_of(4);
        if bytes == 0 || end > u64::from(PHYSICAL) {
            return Err(MemoryError::BadSize(bytes.into()));
        }
        let end = end as u32;
        if self
            .allocations()
            .any(|used| used.start & PHYSICAL < end && start < used.end & PHYSICAL)
        {
            return Err(MemoryError::Overlap(address));
        }
        let position = self
            .allocations
            .partition_point(|used| used.start < address);
        self.allocations
            .insert(position, address..address + (end - start));
        Ok(())
    }

    /// Allocates `bytes` at the start of a free page, clear of its neighbours, and returns the
    /// bus address.
    ///
    /// # Errors
    ///
    /// If `bytes` is zero or too large.
    pub fn allocate(&mut self, bytes: u32) -> Result<u32, MemoryError> {
        let after = |used: Range<u32>| (used.end | !PHYSICAL).checked_next_multiple_of(PAGE_BYTES);
        let ends = self
            .allocations()
            .filter_map(|used| after(used)?.checked_add(PAGE_BYTES));
        let address = ends.fold(FIRST_CHOICE, u32::max);
        self.allocate_at(address, bytes)?;
        Ok(address)
    }

    /// Allocates room for `words`, writes them and returns their bus address.
    ///
    /// # Errors
    ///
    /// If `words` is empty or too long.
    pub fn load(&mut self, words: &[u32]) -> Result<u32, MemoryError> {
        let bytes = size_of_val(words) as u64;
        let address = self.allocate(bytes.try_into().map_err(|_| MemoryError::BadSize(bytes))?)?;
        self.write(address, words)?;
        Ok(address)
    }

    /// Like [`load`](Self::load), for instruction words.
    ///
    /// # Errors
    ///
    /// If `words` is empty or too long.
    pub fn load_code(&mut self, words: &[u64]) -> Result<u32, MemoryError> {
        let halves = words
            .iter()
            .flat_map(|&word| [word as u32, (word >> 32) as u32]);
        self.load(&halves.collect::<Vec<_>>())
    }

    /// Frees the allocation that starts at `address`. Its contents stay, as on a board.
    ///
    /// # Errors
    ///
    /// If no allocation starts there.
    pub fn free(&mut self, address: u32) -> Result<(), MemoryError> {
        let position = self.allocations().position(|used| used.start == address);
        let freed = self
            .allocations
            .remove(position.ok_or(MemoryError::Unallocated(address))?);
        for (address, part) in pieces(address, freed.len() / 4, PAGE_BYTES) {
            if part.len() == PAGE_WORDS && matches!(self.slot(address), Slot::Shared(_)) {
                *self.slot_mut(address) = Slot::Shared(&FREED_ZEROS);
            } else if self.page(address).is_some() {
                let page = self.page_mut(address);
                for (line, mask) in line_masks(address, part.len()) {
                    page.written[line] &= !mask;
                }
            }
        }
        Ok(())
    }

    /// Writes words from the host.
    ///
    /// # Errors
    ///
    /// If the range is misaligned or not within one allocation.
    pub fn write(&mut self, address: u32, words: &[u32]) -> Result<(), MemoryError> {
        self.check(address, words.len())?;
        for (address, part) in pieces(address, words.len(), PAGE_BYTES) {
            let stays_shared = match self.slot(address) {
                Slot::Own(_) => false,
                Slot::Shared(page) if ptr::eq(*page, &ZEROS) => true,
                _ => part.len() == PAGE_WORDS,
            };
            if stays_shared && words[part.clone()].iter().all(|&word| word == 0) {
                *self.slot_mut(address) = Slot::Shared(&ZEROS);
                continue;
            }
            let page = self.page_mut(address);
            for (line, mask) in line_masks(address, part.len()) {
                page.written[line] |= mask;
            }
            page.words[word_in_page(address)..][..part.len()].copy_from_slice(&words[part]);
        }
        Ok(())
    }

    /// Reads words to the host. Unwritten ones hold garbage, or what was freed there.
    ///
    /// # Errors
    ///
    /// If the range is misaligned or not within one allocation.
    pub fn read(&self, address: u32, words: &mut [u32]) -> Result<(), MemoryError> {
        self.check(address, words.len())?;
        for (address, part) in pieces(address, words.len(), PAGE_BYTES) {
            self.copy_out(address, &mut words[part]);
        }
        Ok(())
    }

    /// Whether the range lies within one allocation and all of it was written since.
    pub fn is_written(&self, address: u32, words: usize) -> bool {
        self.check(address, words).is_ok()
            && pieces(address, words, PAGE_BYTES).all(|(address, part)| {
                self.page(address).is_some_and(|page| {
                    line_masks(address, part.len())
                        .all(|(line, mask)| mask & !page.written[line] == 0)
                })
            })
    }

    /// The bus addresses of all allocations, in order.
    pub fn allocations(&self) -> impl Iterator<Item = Range<u32>> {
        self.allocations.iter().cloned()
    }

    /// The physical address and the words of each page that was ever written, freed ones too.
    pub fn pages(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let tables = self.tables.iter().enumerate();
        tables.flat_map(|(high, table)| {
            let pages = table.iter().flat_map(|table| table.iter().enumerate());
            pages.filter_map(move |(low, slot)| {
                let address = (high * TABLE_PAGES + low) as u32 * PAGE_BYTES;
                Some((address, &slot.page()?.words[..]))
            })
        })
    }

    pub(super) fn check(&self, address: u32, words: usize) -> Result<(), MemoryError> {
        check_alignment(address)?;
        let after = self
            .allocations
            .partition_point(|used| used.start <= address);
        let end = u64::from(address) + 4 * words as u64;
        match self.allocations[..after].last() {
            Some(used) if end <= u64::from(used.end) => Ok(()),
            _ => Err(MemoryError::Unallocated(address)),
        }
    }

    /// The cache line around `address`, allocated or not.
    pub(super) fn line(&self, address: u32) -> Line {
        let address = address & !(LINE_BYTES - 1);
        let mut line = Line::default();
        self.copy_out(address, &mut line.words);
        line.written = self
            .page(address)
            .map_or(0, |page| page.written[word_in_page(address) / 16]);
        line
    }

    /// Forgets which words DMA stored.
    pub(super) fn begin_run(&mut self) {
        self.run += 1;
    }

    /// Writes words by DMA.
    pub(super) fn store(&mut self, address: u32, words: &[u32]) -> Result<(), MemoryError> {
        self.write(address, words)?;
        let run = self.run;
        for (address, part) in pieces(address, words.len(), PAGE_BYTES) {
            let page = self.page_mut(address);
            if page.stored_in != run {
                (page.stored_in, page.stored) = (run, [0; PAGE_WORDS / 16]);
            }
            for (line, mask) in line_masks(address, part.len()) {
                page.stored[line] |= mask;
            }
        }
        Ok(())
    }

    /// The words of the line around `address` that DMA stored in this run.
    pub(super) fn stored(&self, address: u32) -> u16 {
        let page = self.page(address).filter(|page| page.stored_in == self.run);
        page.map_or(0, |page| page.stored[word_in_page(address) / 16])
    }

    pub(super) fn flip(&mut self, address: u32, mask: u32) {
        self.page_mut(address).words[word_in_page(address)] ^= mask;
    }

    /// Reads words that lie within one page.
    fn copy_out(&self, address: u32, words: &mut [u32]) {
        match self.page(address) {
            Some(page) => {
                words.copy_from_slice(&page.words[word_in_page(address)..][..words.len()])
            }
            None => fill_with_garbage(address, words),
        }
    }

    fn page(&self, address: u32) -> Option<&Page> {
        self.slot(address).page()
    }

    fn page_mut(&mut self, address: u32) -> &mut Page {
        let slot = self.slot_mut(address);
        match slot {
            Slot::Untouched => *slot = Slot::Own(Page::new(address & !(PAGE_BYTES - 1))),
            Slot::Shared(page) => *slot = Slot::Own(Box::new(page.clone())),
            Slot::Own(_) => {}
        }
        match slot {
            Slot::Own(page) => page,
            _ => unreachable!("the page has just been made"),
        }
    }

    fn slot(&self, address: u32) -> &Slot {
        let number = page_number(address);
        let table = self.tables[number / TABLE_PAGES].as_ref();
        table.map_or(&Slot::Untouched, |table| &table[number % TABLE_PAGES])
    }

    fn slot_mut(&mut self, address: u32) -> &mut Slot {
        let number = page_number(address);
        let new = || boxed_array(|_| Slot::Untouched);
        &mut self.tables[number / TABLE_PAGES].get_or_insert_with(new)[number % TABLE_PAGES]
    }
}

impl Slot {
    fn page(&self) -> Option<&Page> {
        match self {
            Self::Untouched => None,
            Self::Shared(page) => Some(page),
            Self::Own(page) => Some(page),
        }
    }
}

impl Page {
    const fn zeros(written: u16) -> Self {
        Self {
            words: [0; PAGE_WORDS],
            written: [written; PAGE_WORDS / 16],
            stored: [0; PAGE_WORDS / 16],
            stored_in: 0,
        }
    }

    #[cold]
    fn new(address: u32) -> Box<Self> {
        let mut page = Box::new(Self::zeros(0));
        fill_with_garbage(address, &mut page.words);
        page
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory")
            .field("allocations", &self.allocations)
            .finish_non_exhaustive()
    }
}

/// Cuts `words` words from `address` at multiples of `boundary` bytes, a power of two. Yields the
/// address of each piece and its place among the words.
pub(super) fn pieces(
    address: u32,
    words: usize,
    boundary: u32,
) -> impl Iterator<Item = (u32, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (start, address) = (done, address.wrapping_add(4 * done as u32));
        let room = (boundary - (address & (boundary - 1))).div_ceil(4);
        done = words.min(start + room as usize);
        (start < words).then_some((address, start..done))
    })
}

pub(super) fn word_in_line(address: u32) -> usize {
    (address % LINE_BYTES / 4) as usize
}

/// For words within one page: each line's number in the page, and the words covered in it.
fn line_masks(address: u32, words: usize) -> impl Iterator<Item = (usize, u16)> {
    pieces(address, words, LINE_BYTES).map(|(address, part)| {
        (
            word_in_page(address) / 16,
            (u16::MAX >> (16 - part.len())) << word_in_line(address),
        )
    })
}

fn fill_with_garbage(address: u32, words: &mut [u32]) {
    for (word, index) in words.iter_mut().zip((address & PHYSICAL) / 4..) {
        *word = garbage(index);
    }
}

fn check_alignment(address: u32) -> Result<(), MemoryError> {
    if address.is_multiple_of(4) {
        Ok(())
    } else {
        Err(MemoryError::Misaligned(address))
    }
}

fn page_number(address: u32) -> usize {
    ((address & PHYSICAL) / PAGE_BYTES) as usize
}

fn word_in_page(address: u32) -> usize {
    (address % PAGE_BYTES / 4) as usize
}

#[cfg(test)]
mod tests {
    use super::{Memory, PAGE_BYTES, PAGE_WORDS};

    #[test]
    fn pages_of_zeros_behave_like_any_others() {
        let mut memory = Memory::new();
        let start = memory.allocate(3 * PAGE_BYTES).unwrap();
        let [second, third] = [1, 2].map(|page| start + page * PAGE_BYTES);
        let mut expected = vec![0; 2 * PAGE_WORDS + 1];
        memory.write(start, &expected).unwrap();
        memory.write(start + 4, &[7]).unwrap();
        expected[1] = 7;
        let contents = |memory: &Memory| {
            let mut words = vec![1; 2 * PAGE_WORDS + 1];
            memory.read(start, &mut words).unwrap();
            words
        };
        assert_eq!(contents(&memory), expected);
        assert!(memory.is_written(start, expected.len()) && !memory.is_written(third, 2));

        memory.free(start).unwrap();
        memory.allocate_at(start, 3 * PAGE_BYTES).unwrap();
        assert_eq!(contents(&memory), expected);
        assert!(!memory.is_written(second, 1));
        memory.write(second, &[0]).unwrap();
        assert!(memory.is_written(second, 1) && !memory.is_written(second, 2));
    }
}
