//! Uncached memory of either path, for many small accesses in a row.

use std::ops::Range;

use bytemuck::{cast_slice_mut, pod_align_to, pod_align_to_mut};
use zeroize::Zeroize;

use super::drm::Object;
use super::sys::{Activity, Mapping, System};
use super::{Buffer, BusAddress, arena};

/// Bytes that are not word-aligned on the host go through a buffer of this many words.
const BOUNCE_WORDS: usize = 256;

/// Its owner rules out a fork, places the barriers, and wipes what it has used. An access to lost
/// memory, or outside it, panics.
pub(crate) enum Uncached {
    Direct(Buffer),
    Drm(Object),
}

impl Uncached {
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Direct(buffer) => buffer.size(),
            Self::Drm(object) => object.size(),
        }
    }

    pub(crate) fn address(&self) -> BusAddress {
        match self {
            Self::Direct(buffer) => buffer.address(),
            Self::Drm(_) => BusAddress::HIDDEN,
        }
    }

    /// An object never is: whatever a shader finds in it, Linux keeps the shader in bounds.
    pub(crate) fn is_lost(&self) -> bool {
        matches!(self, Self::Direct(buffer) if buffer.is_lost())
    }

    fn system(&self) -> &dyn System {
        match self {
            Self::Direct(buffer) => &*buffer.gpu.unchecked().host.system,
            Self::Drm(object) => object.system(),
        }
    }

    pub(crate) fn barrier(&self) {
        self.system().barrier();
    }

    pub(crate) fn announce(&self, activity: Activity) {
        let name = match self {
            Self::Direct(buffer) => buffer.address().get(),
            Self::Drm(object) => object.handle(),
        };
        self.system().announce_activity(activity, name);
    }

    /// The mapping, and the place in it of `len` bytes at `offset`.
    fn reach(&self, offset: usize, len: usize) -> (&dyn Mapping, usize) {
        match self {
            Self::Direct(buffer) => buffer.reach(offset, len),
            Self::Drm(object) => (object.mapping(), offset),
        }
    }

    pub(crate) fn load(&self, offset: usize, words: &mut [u32]) {
        let (mapping, start) = self.reach(offset, size_of_val(words));
        mapping.load(start, words);
    }

    pub(crate) fn store(&mut self, offset: usize, words: &[u32]) {
        let (mapping, start) = self.reach(offset, size_of_val(words));
        mapping.store(start, words);
    }

    /// Zeroes a word-aligned range.
    pub(crate) fn wipe(&mut self, range: Range<usize>) {
        let (mapping, start) = self.reach(range.start, range.len());
        arena::wipe(mapping, start..start + range.len());
    }

    /// Copies bytes out, whatever the alignment on either side.
    pub(crate) fn load_bytes(&self, offset: usize, bytes: &mut [u8]) {
        let mut done = 0;
        if let (0, ([], words, _)) = (offset % 4, pod_align_to_mut(bytes)) {
            self.load(offset, words);
            done = size_of_val(words);
        }
        bounce(offset + done..offset + bytes.len(), |at, words, part| {
            self.load(at, words);
            bytes[done..][..part.len()].copy_from_slice(&as_bytes(words)[part.clone()]);
            done += part.len();
        });
    }

    /// Copies bytes in, whatever the alignment on either side. Their neighbours stay as they are.
    pub(crate) fn store_bytes(&mut self, offset: usize, bytes: &[u8]) {
        let mut done = 0;
        if let (0, ([], words, _)) = (offset % 4, pod_align_to(bytes)) {
            self.store(offset, words);
            done = size_of_val(words);
        }
        bounce(offset + done..offset + bytes.len(), |at, words, part| {
            let last = words.len() - 1;
            if part.start != 0 {
                self.load(at, &mut words[..1]);
            }
            if part.end != size_of_val(words) {
                self.load(at + 4 * last, &mut words[last..]);
            }
            as_bytes(words)[part.clone()].copy_from_slice(&bytes[done..][..part.len()]);
            self.store(at, words);
            done += part.len();
        });
    }
}

/// Covers a range of bytes with runs of whole words. `each` gets a run's offset, scratch words of
/// its length, and the bytes of it that belong to the range.
fn bounce(range: Range<usize>, mut each: impl FnMut(usize, &mut [u32], Range<usize>)) {
    if range.is_empty() {
        return;
    }
    let whole = range.start & !3..range.end.next_multiple_of(4);
    let scratch = &mut [0; BOUNCE_WORDS][..BOUNCE_WORDS.min(whole.len() / 4)];
    for at in whole.clone().step_by(4 * BOUNCE_WORDS) {
        let len = size_of_val(scratch).min(whole.end - at);
        each(
            at,
            &mut scratch[..len / 4],
            range.start.saturating_sub(at)..len.min(range.end - at),
        );
    }
    scratch.zeroize();
}

/// Every Raspberry Pi runs little-endian, like its QPUs.
fn as_bytes(words: &mut [u32]) -> &mut [u8] {
    cast_slice_mut(words)
}
