//! A set-associative cache of 64-byte lines that evicts the least recently used.

use super::boxed_array;
use super::memory::LINE_BYTES;

/// No line number is this large.
const EMPTY: u32 = u32::MAX;

/// A cached line.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry<T> {
    pub(super) content: T,
    /// The tick at which it arrives. Until then a hit waits too.
    pub(super) ready: u64,
    used: u64,
}

pub(super) struct Cache<T, const SETS: usize, const WAYS: usize> {
    tags: Box<[[u32; WAYS]; SETS]>,
    /// Empty until the first fill, which keeps a new GPU cheap.
    entries: Vec<Entry<T>>,
}

impl<T: Copy + Default, const SETS: usize, const WAYS: usize> Cache<T, SETS, WAYS> {
    pub(super) fn new() -> Self {
        Self {
            tags: boxed_array(|_| [EMPTY; WAYS]),
            entries: Vec::new(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.tags.fill([EMPTY; WAYS]);
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = &T> {
        let lines = self.tags.as_flattened().iter().zip(&self.entries);
        lines
            .filter(|&(&tag, _)| tag != EMPTY)
            .map(|(_, entry)| &entry.content)
    }

    /// Where the line around `address` is, if it is cached.
    #[inline]
    pub(super) fn find(&self, address: u32) -> Option<usize> {
        let tag = address / LINE_BYTES;
        let set = tag as usize % SETS;
        let way = self.tags[set].iter().position(|&held| held == tag)?;
        Some(set * WAYS + way)
    }

    /// Uses a line that `find` or `fill` returned.
    #[inline]
    pub(super) fn touch(&mut self, place: usize, now: u64) -> &Entry<T> {
        let entry = &mut self.entries[place];
        entry.used = entry.used.max(now);
        entry
    }

    /// Whether a fill for `address` would push another line out.
    pub(super) fn is_set_full(&self, address: u32) -> bool {
        !self.tags[(address / LINE_BYTES) as usize % SETS].contains(&EMPTY)
    }

    pub(super) fn fill(&mut self, address: u32, content: T, ready: u64) -> usize {
        self.entries.resize(SETS * WAYS, Entry::default());
        let tag = address / LINE_BYTES;
        let set = tag as usize % SETS;
        let age = |&way: &usize| {
            (self.tags[set][way] != EMPTY).then(|| self.entries[set * WAYS + way].used)
        };
        let way = (0..WAYS).min_by_key(age).unwrap_or(0);
        self.tags[set][way] = tag;
        self.entries[set * WAYS + way] = Entry {
            content,
            ready,
            used: 0,
        };
        set * WAYS + way
    }
}
