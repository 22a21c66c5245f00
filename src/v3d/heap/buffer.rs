//! A buffer that the host uses as ordinary memory, and lends to jobs.
//!
//! A sync walks the whole buffer, so each is put off until the other side needs it. The sync that
//! ends a read is left out: the CMA heap keeps no account of brackets, and would only walk again.

use std::ops::Range;
use std::sync::{Arc, Weak};
use std::{mem, ptr};

use super::{Heap, Import};
use crate::process::Origin;
use crate::v3d::host::report;
use crate::v3d::sys::bindings::{SYNC_END, SYNC_READ, SYNC_WRITE};
use crate::v3d::sys::{CachedMapping, insisting};
use crate::v3d::{BusAddress, Error, Result};

/// How the ARM's caches stand to DRAM.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caches {
    Clean,
    /// The host has written since the last cleaning.
    Dirty,
    /// A job has written since the last invalidation.
    Stale,
}

/// Whether a job may be using the buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Borrower {
    None,
    Reader,
    Writer,
}

/// Whole pages of cached memory, which are wiped on drop. It may outlive its GPU.
///
/// If a job that borrowed it is not known to have ended, it is never freed. The job's input stays
/// the host's to read, write and wipe, but its output is lost. A forked child has no mapping, so
/// it gets `Forked`, and no borrow of the bytes may span a fork.
pub(crate) struct CachedBuffer {
    /// `None` only during the drop.
    pages: Option<Pages>,
    heap: Weak<Heap>,
    origin: Origin,
    address: BusAddress,
    size: usize,
    /// All bytes from here on are zero.
    used: usize,
    caches: Caches,
    borrower: Borrower,
}

struct Pages {
    mapping: Box<dyn CachedMapping>,
    /// Without it, a sync succeeds and does nothing.
    import: Import,
}

/// A cached buffer as a job has it.
pub(crate) enum Loan<'a> {
    /// The job only reads it. It must hold data alone, since the host may change it after a hang.
    Input(&'a mut CachedBuffer),
    /// The job may read all of it, and write this many bytes from its start.
    Output(&'a mut CachedBuffer, usize),
}

impl CachedBuffer {
    pub(super) fn new(
        heap: &Arc<Heap>,
        address: BusAddress,
        size: usize,
        mapping: Box<dyn CachedMapping>,
        import: Import,
    ) -> Self {
        Self {
            pages: Some(Pages { mapping, import }),
            heap: Arc::downgrade(heap),
            origin: Origin::here(),
            address,
            size,
            used: 0,
            // Mapping it has touched each page.
            caches: Caches::Dirty,
            borrower: Borrower::None,
        }
    }

    pub(crate) fn address(&self) -> BusAddress {
        self.address
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Only the GPU of that heap can borrow it.
    pub(crate) fn is_from(&self, heap: &Heap) -> bool {
        ptr::eq(self.heap.as_ptr(), heap)
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.borrower == Borrower::Writer
    }

    pub(crate) fn is_wiped(&self) -> bool {
        self.used == 0
    }

    /// Lends the bytes. After a job has written them, [`fetch`](Self::fetch) must come first.
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        self.check()?;
        if self.caches == Caches::Stale {
            return Err(Error::InvalidUse(
                "a job's output was read before it was fetched",
            ));
        }
        Ok(self.mapping().bytes())
    }

    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        self.begin_writing()?;
        self.used = self.size;
        Ok(self.mapping_mut().bytes_mut())
    }

    /// Lets the host see what jobs have written. It costs nothing if they have not.
    pub(crate) fn fetch(&mut self) -> Result<()> {
        self.check()?;
        if self.caches == Caches::Stale {
            self.sync(SYNC_READ)?;
            self.caches = Caches::Clean;
        }
        Ok(())
    }

    /// Lets jobs see what the host has written. A launch would do it, but with the GPU idle.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.check()?;
        if self.caches == Caches::Dirty {
            self.sync(SYNC_END | SYNC_WRITE)?;
            self.caches = Caches::Clean;
        }
        Ok(())
    }

    /// Zeroes what has been used, in DRAM too.
    pub(crate) fn wipe(&mut self) -> Result<()> {
        if self.used > 0 {
            let used = 0..self.used;
            self.begin_writing()?;
            self.mapping_mut().zero(used);
            self.flush()?;
            self.used = 0;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        if self.origin.is_forked() {
            Err(Error::Forked)
        } else if self.is_lost() {
            Err(Error::Poisoned)
        } else {
            Ok(())
        }
    }

    fn sync(&mut self, flags: u32) -> Result<()> {
        insisting(|| self.mapping_mut().sync(flags)).map_err(Error::during("sync cached memory"))
    }

    fn mapping(&self) -> &dyn CachedMapping {
        &*self
            .pages
            .as_ref()
            .expect("pages last until the drop")
            .mapping
    }

    fn mapping_mut(&mut self) -> &mut dyn CachedMapping {
        &mut *self
            .pages
            .as_mut()
            .expect("pages last until the drop")
            .mapping
    }
}

/// For many copies in a row. The caller has ruled out a fork. A copy panics if it lies outside the
/// buffer, if a load comes before `fetch`, or if a store comes before `begin_writing`.
impl CachedBuffer {
    pub(crate) fn begin_writing(&mut self) -> Result<()> {
        self.check()?;
        match self.caches {
            Caches::Dirty => {}
            Caches::Clean => self.sync(SYNC_WRITE)?,
            Caches::Stale => self.sync(SYNC_READ | SYNC_WRITE)?,
        }
        self.caches = Caches::Dirty;
        Ok(())
    }

    pub(crate) fn load(&self, offset: usize, bytes: &mut [u8]) {
        assert!(
            self.caches != Caches::Stale,
            "cached memory was not fetched"
        );
        self.mapping().load(offset, bytes);
    }

    pub(crate) fn store(&mut self, offset: usize, bytes: &[u8]) {
        self.writable(offset + bytes.len()).store(offset, bytes);
    }

    pub(crate) fn zero(&mut self, range: Range<usize>) {
        self.writable(range.end).zero(range);
    }

    fn writable(&mut self, end: usize) -> &mut dyn CachedMapping {
        assert!(
            self.caches == Caches::Dirty && end <= self.size,
            "invalid access to cached memory"
        );
        self.used = self.used.max(end);
        self.mapping_mut()
    }
}

impl Drop for CachedBuffer {
    fn drop(&mut self) {
        if self.check().is_ok() {
            report("wipe cached memory", self.wipe());
        }
        // A child may have something else at the address. And a job may still reach the pages.
        if self.origin.is_forked() || self.borrower != Borrower::None {
            mem::forget(self.pages.take());
        }
    }
}

impl Loan<'_> {
    /// Its handle, if a render node has imported it.
    pub(in crate::v3d) fn handle(&self) -> Option<u32> {
        let (Self::Input(buffer) | Self::Output(buffer, _)) = self;
        match &buffer.pages.as_ref()?.import {
            Import::Drm(handle) => Some(handle.number()),
            Import::Vcsm { .. } => None,
        }
    }

    /// Readies the buffer for a job on the GPU of `heap`.
    pub(in crate::v3d) fn prepare(&mut self, heap: Option<&Heap>) -> Result<()> {
        let (buffer, written) = match self {
            Self::Input(buffer) => (buffer, 0),
            Self::Output(buffer, written) => (buffer, *written),
        };
        if !heap.is_some_and(|heap| buffer.is_from(heap)) || written > buffer.size {
            return Err(Error::InvalidUse(
                "a cached buffer is too short or belongs to another GPU",
            ));
        }
        // An output too, or the eviction of a dirty line would overwrite the job's result.
        buffer.flush()
    }

    pub(in crate::v3d) fn set_outstanding(&mut self, outstanding: bool) {
        match self {
            Self::Input(buffer) | Self::Output(buffer, _) if !outstanding => {
                buffer.borrower = Borrower::None;
            }
            Self::Input(buffer) => buffer.borrower = Borrower::Reader,
            Self::Output(buffer, written) => {
                buffer.borrower = Borrower::Writer;
                buffer.caches = Caches::Stale;
                buffer.used = buffer.used.max(*written);
            }
        }
    }
}
