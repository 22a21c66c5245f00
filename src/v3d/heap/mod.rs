//! Linux's CMA heap: the only memory that the ARM can cache and the QPUs can reach.
//!
//! Linux takes its pages back the moment that a process dies, whatever the QPUs are doing. So it
//! is used by default only where a kill cannot cut a job short.
//!
//! A buffer is imported into `/dev/vcsm-cma`, which gives its bus address, or into the render node.
//! Only that makes its syncs take effect, as `dma-buf.c` and `heaps/cma_heap.c` of Linux 6.12 show.

mod buffer;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

pub(crate) use self::buffer::{CachedBuffer, Loan};
use super::arena::{CONTIGUOUS_ALLOCATOR, allocation_error, linux_address, resource_name};
use super::drm::{Connection, Handle};
use super::sys::bindings::{HeapAllocation, READ_WRITE_CLOSE_ON_EXEC, VcsmImport};
use super::sys::{Node, System, retrying};
use super::{AccessPath, BusAddress, Error, MAX_MEMORY, PAGE, Result};
use crate::logging::note;
use crate::process::Origin;

/// The usual name, the one since Linux 6.17, and the one if the command line has `cma=`.
const NAMES: [&str; 3] = ["linux,cma", "default_cma_region", "reserved"];

/// When bulk data goes through cached memory, which is quicker to copy. If the system has none to
/// give, uncached memory is used whatever this says.
///
/// Only a batch's input and output of 64 KiB or more lie there, in at most 12 MiB for a device.
/// Uncached memory also takes over if the probe fails on cached buffers, or once a sync has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CachedMemory {
    /// Where killing the process is safe, which is on [`AccessPath::RootFree`] and
    /// [`AccessPath::Drm`].
    #[default]
    WhereSafe,
    /// On every path. **As root, a kill can then corrupt other programs' memory and the file
    /// cache**: Linux reuses the pages at once, while the QPUs write to them for some milliseconds
    /// more. An unhandled Ctrl-C is such a kill, and so are a crash and the out-of-memory killer.
    /// A hung job can do the same once the process has ended.
    Always,
    /// On no path.
    Never,
}

impl CachedMemory {
    pub(super) fn applies_to(self, path: AccessPath) -> bool {
        match self {
            // The execute call cannot be interrupted, and a DRM job holds its buffers.
            Self::WhereSafe => matches!(path, AccessPath::RootFree | AccessPath::Drm),
            Self::Always => true,
            Self::Never => false,
        }
    }
}

/// Where a GPU's cached buffers come from. It takes no lock, and does not keep the GPU open.
pub(crate) struct Heap {
    origin: Origin,
    heap: Box<dyn Node>,
    importer: Importer,
    /// Why no more buffers are given out.
    fault: OnceLock<Error>,
}

/// Who lets the GPU reach a buffer.
enum Importer {
    Vcsm(Box<dyn Node>),
    Drm(Arc<Connection>),
}

/// What an importer has of one buffer.
enum Import {
    Vcsm { _descriptor: Box<dyn Node> },
    Drm(Handle),
}

impl Heap {
    /// The heap, if the choice and the system allow one. `drm` is the render node on that path.
    pub(super) fn if_chosen(
        choice: CachedMemory,
        path: AccessPath,
        system: &dyn System,
        drm: Option<&Arc<Connection>>,
    ) -> Option<Arc<Self>> {
        let heap = choice.applies_to(path).then(|| Self::open(system, drm))?;
        heap.inspect_err(|error| note!(Info, "no cached memory: {error}"))
            .ok()
    }

    /// Opens the nodes now, so that a program can give up its privileges afterwards.
    fn open(system: &dyn System, drm: Option<&Arc<Connection>>) -> Result<Arc<Self>> {
        let open = |path: &str| {
            system
                .open(path)
                .map_err(Error::during(format!("open {path}")))
        };
        let [usual, others @ ..] = NAMES.map(|name| format!("/dev/dma_heap/{name}"));
        let heap = open(&usual)
            .or_else(|error| others.iter().find_map(|path| open(path).ok()).ok_or(error))?;
        Ok(Arc::new(Self {
            origin: Origin::here(),
            heap,
            importer: match drm {
                Some(connection) => Importer::Drm(Arc::clone(connection)),
                None => Importer::Vcsm(open(CONTIGUOUS_ALLOCATOR)?),
            },
            fault: OnceLock::new(),
        }))
    }

    /// A buffer of `len` zeros, rounded up to pages. After any error, use uncached memory.
    pub(crate) fn allocate(self: &Arc<Self>, len: usize) -> Result<CachedBuffer> {
        if self.origin.is_forked() {
            return Err(Error::Forked);
        }
        if let Some(fault) = self.fault.get() {
            return Err(fault.clone());
        }
        if !(1..=MAX_MEMORY).contains(&len) {
            return Err(Error::InvalidUse("a cached buffer has 1 byte to 1 GiB"));
        }
        let len = len.next_multiple_of(PAGE);
        let buffer = retrying(|| {
            self.heap.allocate_from_heap(&mut HeapAllocation {
                len: len as u64,
                descriptor_flags: READ_WRITE_CLOSE_ON_EXEC,
                ..Default::default()
            })
        })
        .map_err(allocation_error(len))?;

        let (import, address) = self.importer.import(&*buffer, len)?;
        let mapping = buffer
            .map_cached(len)
            .map_err(Error::during("map cached memory"))?;
        Ok(CachedBuffer::new(self, address, len, mapping, import))
    }

    /// Gives out no more buffers, because one has misbehaved.
    pub(crate) fn give_up(&self, reason: &Error) {
        if !self.origin.is_forked() && self.fault.set(reason.clone()).is_ok() {
            note!(Warn, "using uncached memory from now on: {reason}");
        }
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.fault.get().is_none()
    }
}

impl Importer {
    fn import(&self, buffer: &dyn Node, len: usize) -> Result<(Import, BusAddress)> {
        let importer = match self {
            Self::Vcsm(importer) => importer,
            Self::Drm(connection) => {
                return Ok((Import::Drm(connection.import(buffer)?), BusAddress::HIDDEN));
            }
        };
        let mut request = VcsmImport {
            source: buffer.descriptor(),
            name: resource_name(),
            ..Default::default()
        };
        let import = retrying(|| importer.import(&mut request))
            .map_err(Error::during("import cached memory"))?;
        if request.size as usize != len {
            let problem = format!("vcsm-cma imported {} of {len} bytes", request.size);
            return Err(Error::Unexpected(problem));
        }
        let address = linux_address(request.bus_address, request.size)?;
        Ok((
            Import::Vcsm {
                _descriptor: import,
            },
            address,
        ))
    }
}
