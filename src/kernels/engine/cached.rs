//! A stage's cached buffers, each of which holds one large region of a batch's data.
//!
//! A sync walks a whole buffer, so there are several sizes. Each is allocated at its first use.

use std::ops::Range;
use std::sync::Arc;

use crate::kernels::runs::BATCH_BYTES;
use crate::logging::note;
use crate::v3d::{BusAddress, CachedBuffer, Error, Heap, Loan};

/// Below this, the syncs would cost much of what the quicker copy saves.
const SMALLEST_REGION: usize = 64 << 10;
/// The most that one stage keeps: an input and an output of each size that a long call needs.
const MOST_KEPT: usize = 4 << 20;

/// Which side writes a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    Output,
}

pub(super) struct CachedPool {
    heap: Option<Arc<Heap>>,
    smallest_region: usize,
    /// Those of this batch, in the order taken, with the length of each one's region.
    taken: Vec<(CachedBuffer, Role, usize)>,
    idle: Vec<CachedBuffer>,
    /// Why Linux gave no more. Asking again would be slow.
    refusal: Option<Error>,
    /// Why a write of this batch was not made.
    fault: Option<Error>,
}

impl CachedPool {
    pub(super) fn new(heap: Option<Arc<Heap>>) -> Self {
        Self {
            heap,
            smallest_region: SMALLEST_REGION,
            taken: Vec::new(),
            idle: Vec::new(),
            refusal: None,
            fault: None,
        }
    }

    /// A pool that takes regions of any size.
    pub(super) fn for_probe(heap: Arc<Heap>) -> Self {
        Self {
            smallest_region: 1,
            ..Self::new(Some(heap))
        }
    }

    pub(super) fn refusal(&self) -> Option<Error> {
        self.refusal.clone()
    }

    /// The number and address of a buffer for `len` bytes. `None` means: use uncached memory.
    pub(super) fn take(&mut self, role: Role, len: usize) -> Option<(usize, BusAddress)> {
        if len < self.smallest_region || len > MOST_KEPT || !self.heap.as_ref()?.is_usable() {
            return None;
        }
        let size = size_for(len);
        // A larger buffer that must be wiped anyway costs less than one more to wipe. Among equals
        // the oldest comes first, so that each keeps its role from batch to batch.
        let fitting = self.idle.iter().enumerate().filter(|(_, buffer)| {
            buffer.size() == size || (buffer.size() > size && !buffer.is_wiped())
        });
        let best = fitting.min_by_key(|(_, buffer)| (buffer.is_wiped(), buffer.size()));
        let mut buffer = match best.map(|(index, _)| index) {
            Some(index) => self.idle.remove(index),
            None => self.grow(size)?,
        };
        if role == Role::Input {
            insist(&self.heap, || buffer.begin_writing()).ok()?;
        }
        let place = (self.taken.len(), buffer.address());
        self.taken.push((buffer, role, len));
        Some(place)
    }

    fn grow(&mut self, size: usize) -> Option<CachedBuffer> {
        let taken = self.taken.iter().map(|(buffer, ..)| buffer.size());
        let room = MOST_KEPT.checked_sub(size + taken.sum::<usize>());
        let room = room.filter(|_| self.refusal.is_none())?;
        while self.idle.iter().map(CachedBuffer::size).sum::<usize>() > room {
            self.idle.remove(0);
        }
        let buffer = self.heap.as_ref()?.allocate(size);
        self.refusal = buffer.as_ref().err().cloned();
        buffer
            .inspect_err(|error| note!(Info, "using uncached memory for some data: {error}"))
            .ok()
    }

    pub(super) fn load(&self, number: usize, offset: usize, bytes: &mut [u8]) {
        self.taken[number].0.load(offset, bytes);
    }

    pub(super) fn store(&mut self, number: usize, offset: usize, bytes: &[u8]) {
        self.write(number, |buffer| buffer.store(offset, bytes));
    }

    pub(super) fn zero(&mut self, number: usize, range: Range<usize>) {
        self.write(number, |buffer| buffer.zero(range));
    }

    fn write(&mut self, number: usize, write: impl FnOnce(&mut CachedBuffer)) {
        let (buffer, role, _) = &mut self.taken[number];
        // An output is seldom written, and readying it would cost a sync.
        if *role == Role::Output
            && let Err(fault) = insist(&self.heap, || buffer.begin_writing())
        {
            self.fault = Some(fault);
        } else {
            write(buffer);
        }
    }

    /// Lets jobs see this batch. A failure comes to light in `lend`.
    pub(super) fn flush(&mut self) {
        for (buffer, ..) in &mut self.taken {
            let outcome = insist(&self.heap, || buffer.flush());
            self.fault = self.fault.take().or(outcome.err());
        }
    }

    pub(super) fn lend(&mut self) -> Result<Vec<Loan<'_>>, Error> {
        let loans = self.taken.iter_mut().map(|(buffer, role, len)| match role {
            Role::Input => Loan::Input(buffer),
            Role::Output => Loan::Output(buffer, *len),
        });
        self.fault.clone().map_or_else(|| Ok(loans.collect()), Err)
    }

    /// Lets the host see this batch's results.
    pub(super) fn fetch(&mut self) -> Result<(), Error> {
        let mut buffers = self.taken.iter_mut().map(|(buffer, ..)| buffer);
        buffers.try_for_each(|buffer| insist(&self.heap, || buffer.fetch()))
    }

    /// Ends the batch, and leaves its data for the next one to overwrite.
    pub(super) fn release(&mut self) {
        self.fault = None;
        self.idle
            .extend(self.taken.drain(..).map(|(buffer, ..)| buffer));
    }

    /// Ends the batch and zeroes what has been used. Buffers that have no future are dropped.
    pub(super) fn wipe(&mut self) {
        self.release();
        let heap = &self.heap;
        self.idle.retain_mut(|buffer| {
            !buffer.is_lost()
                && insist(heap, || buffer.wipe()).is_ok()
                && heap.as_deref().is_some_and(Heap::is_usable)
        });
    }
}

/// Powers of two for short batches. The first batch of a long call already gets the size of a full
/// one, so that the call has few buffers to wipe.
fn size_for(len: usize) -> usize {
    const STEP: usize = 256 << 10;
    const PAGE: usize = 4 << 10;
    if len <= STEP {
        len.next_power_of_two().max(PAGE)
    } else {
        len.max(BATCH_BYTES).next_multiple_of(STEP)
    }
}

/// Makes a sync. A failure ends the use of cached memory, but the data that is there already gets
/// a second try.
pub(super) fn insist(
    heap: &Option<Arc<Heap>>,
    mut sync: impl FnMut() -> Result<(), Error>,
) -> Result<(), Error> {
    sync().or_else(|fault| {
        heap.iter().for_each(|heap| heap.give_up(&fault));
        sync()
    })
}
