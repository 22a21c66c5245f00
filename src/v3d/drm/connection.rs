//! An open render node, its ioctls, and the handles that it gives out.

use std::sync::Arc;
use std::time::Duration;
use std::{io, mem, slice};

use bytemuck::{cast_slice, cast_slice_mut};

use super::job::Lists;
use crate::process::Origin;
use crate::v3d::arena::allocation_error;
use crate::v3d::host::report;
use crate::v3d::sys::bindings::{
    DrmClosing, DrmImport, DrmRequest, Vc4Creation, Vc4MapOffset, Vc4Parameter, Vc4ShaderCreation,
    Vc4Submission, Vc4Wait,
};
use crate::v3d::sys::{Mapping, Node, System, insisting};
use crate::v3d::{Error, PAGE, Result};

const IDENT0: u32 = 0;
const SUPPORTS_BRANCHES: u32 = 3;
/// "V3D", and version 2.
const IDENTITY: u64 = 0x0244_3356;
/// Linux's error number for a wait that ran out.
const ETIME: i32 = 62;

pub(in crate::v3d) struct Connection {
    origin: Origin,
    /// `None` only during the drop.
    parts: Option<(Box<dyn Node>, Box<dyn System>)>,
}

/// A buffer object, which Linux frees once this is dropped and no mapping or job has it.
pub(in crate::v3d) struct Handle {
    connection: Arc<Connection>,
    number: u32,
}

impl Connection {
    pub(super) fn new(system: Box<dyn System>, node: Box<dyn Node>) -> Result<Arc<Self>> {
        if !(node.try_lock_shared()).map_err(Error::during("lock the render node"))? {
            return Err(Error::Busy);
        }
        Ok(Arc::new(Self {
            origin: Origin::here(),
            parts: Some((node, system)),
        }))
    }

    fn node(&self) -> &dyn Node {
        &*self.parts.as_ref().expect("they last until the drop").0
    }

    pub(super) fn system(&self) -> &dyn System {
        &*self.parts.as_ref().expect("they last until the drop").1
    }

    /// In a forked child the descriptor is closed, and its number may be another file's.
    pub(super) fn is_forked(&self) -> bool {
        self.origin.is_forked()
    }

    /// # Safety
    /// Each pointer of the request, with the length that the request gives for it, must be one of
    /// the `pointees`.
    unsafe fn call_with<R: DrmRequest>(&self, mut request: R, pointees: &[&[u8]]) -> io::Result<R> {
        if self.is_forked() {
            return Err(io::Error::other(Error::Forked));
        }
        let argument = cast_slice_mut(slice::from_mut(&mut request));
        // SAFETY: the number holds the size of `R`, the caller answers for its pointers, and none
        // of our ioctls writes through one.
        insisting(|| unsafe { self.node().drm(R::NUMBER, argument, pointees) })?;
        Ok(request)
    }

    fn call<R: Pointerless>(&self, request: R) -> io::Result<R> {
        // SAFETY: the request has no pointer.
        unsafe { self.call_with(request, &[]) }
    }

    pub(super) fn check_abilities(&self) -> Result<()> {
        let ask = |parameter| {
            let answer = self.call(Vc4Parameter {
                parameter,
                ..Default::default()
            });
            Ok((answer.map_err(Error::during("ask the vc4 driver about the GPU"))?).value)
        };
        match (ask(IDENT0)?, ask(SUPPORTS_BRANCHES)?) {
            (IDENTITY, 1..) => Ok(()),
            (identity, branches) => Err(Error::Unexpected(format!(
                "the vc4 driver gives {identity:#x} for IDENT0 and {branches} for branches"
            ))),
        }
    }

    fn own(self: &Arc<Self>, number: u32) -> Handle {
        let connection = Arc::clone(self);
        Handle { connection, number }
    }

    /// Write-combined memory that holds zeros.
    pub(super) fn create(self: &Arc<Self>, len: u32) -> Result<Handle> {
        let created = self.call(Vc4Creation {
            size: len,
            ..Default::default()
        });
        Ok(self.own(created.map_err(allocation_error(len as usize))?.handle))
    }

    pub(super) fn create_shader(self: &Arc<Self>, code: &[u64]) -> Result<Handle> {
        let code: &[u8] = cast_slice(code);
        let request = Vc4ShaderCreation {
            size: code.len() as u32,
            code: pointer(code),
            ..Default::default()
        };
        // SAFETY: its one pointer and its size are those of `code`.
        let created = unsafe { self.call_with(request, &[code]) };
        Ok(self.own(created.map_err(refusal("load a shader"))?.handle))
    }

    /// Takes a dma-buf of a heap.
    pub(in crate::v3d) fn import(self: &Arc<Self>, buffer: &dyn Node) -> Result<Handle> {
        let imported = self.call(DrmImport {
            descriptor: buffer.descriptor(),
            ..Default::default()
        });
        Ok(self.own((imported.map_err(Error::during("import cached memory"))?).handle))
    }

    /// Returns the job's sequence number. After an error, no job has been queued.
    pub(super) fn submit(&self, lists: &Lists) -> Result<u64> {
        let pointees: [&[u8]; 4] = [
            &lists.binning,
            &lists.records,
            cast_slice(&lists.uniforms),
            cast_slice(&lists.handles),
        ];
        let [list, records, uniforms, handles] = pointees.map(pointer);
        let [list_bytes, record_bytes, uniform_bytes, _] = pointees.map(|bytes| bytes.len() as u32);
        let request = Vc4Submission {
            list,
            records,
            uniforms,
            handles,
            list_bytes,
            record_bytes,
            uniform_bytes,
            handle_count: lists.handles.len() as u32,
            ..lists.frame
        };
        // SAFETY: all four pointers and their lengths have just been taken from the pointees.
        let submitted = unsafe { self.call_with(request, &pointees) };
        Ok(submitted.map_err(refusal("submit a job"))?.sequence_number)
    }

    pub(super) fn wait(&self, sequence_number: u64, timeout: Duration) -> Result<()> {
        let waited = self.call(Vc4Wait {
            sequence_number,
            nanoseconds: timeout.as_nanos() as u64,
        });
        waited
            .map(drop)
            .map_err(|error| match error.raw_os_error() {
                Some(ETIME) => Error::Timeout(timeout),
                _ => Error::during("wait for a job")(error),
            })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_forked() {
            return mem::forget(self.parts.take());
        }
        // A child shares the lock until it has closed its copy.
        report("unlock the render node", self.node().unlock());
    }
}

impl Handle {
    pub(in crate::v3d) fn number(&self) -> u32 {
        self.number
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.connection
    }

    pub(super) fn map(&self, len: usize) -> Result<Box<dyn Mapping>> {
        let place = self.connection.call(Vc4MapOffset {
            handle: self.number,
            ..Default::default()
        });
        (place.and_then(|place| self.connection.node().map(place.offset, len)))
            .map_err(Error::during("map GPU memory"))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.connection.is_forked() {
            let closed = self.connection.call(DrmClosing {
                handle: self.number,
                padding: 0,
            });
            report("free GPU memory", closed.map(drop));
        }
    }
}

/// The requests that hold no pointer.
trait Pointerless: DrmRequest {}

impl Pointerless for DrmClosing {}
impl Pointerless for DrmImport {}
impl Pointerless for Vc4Creation {}
impl Pointerless for Vc4MapOffset {}
impl Pointerless for Vc4Parameter {}
impl Pointerless for Vc4Wait {}

fn pointer(bytes: &[u8]) -> u64 {
    bytes.as_ptr().expose_provenance() as u64
}

/// For `map_err`, on a request that Linux validates and then copies into contiguous memory.
fn refusal(action: &'static str) -> impl FnOnce(io::Error) -> Error {
    move |error| match error.kind() {
        io::ErrorKind::OutOfMemory => Error::ContiguousMemory { needed: PAGE },
        io::ErrorKind::InvalidInput => {
            Error::Unexpected(format!("the vc4 driver refuses to {action} ({error})"))
        }
        _ => Error::during(action)(error),
    }
}
