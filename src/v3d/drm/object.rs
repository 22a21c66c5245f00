//! Buffer objects: memory that the host maps, and shaders that Linux has checked.

use std::mem;
use std::sync::Arc;

use super::{Connection, Handle};
use crate::v3d::sys::{Mapping, System};
use crate::v3d::{PAGE, Result};

/// Whole pages of write-combined memory. Its owner wipes it, since Linux frees it as it is.
pub(crate) struct Object {
    /// `None` only during the drop.
    mapping: Option<Box<dyn Mapping>>,
    handle: Handle,
    size: usize,
}

pub(crate) struct ShaderObject(pub(super) Handle);

impl Object {
    pub(super) fn new(connection: &Arc<Connection>, len: usize) -> Result<Self> {
        let size = len.next_multiple_of(PAGE);
        let handle = connection.create(size as u32)?;
        Ok(Self {
            mapping: Some(handle.map(size)?),
            handle,
            size,
        })
    }

    pub(in crate::v3d) fn size(&self) -> usize {
        self.size
    }

    pub(in crate::v3d) fn handle(&self) -> u32 {
        self.handle.number()
    }

    pub(in crate::v3d) fn system(&self) -> &dyn System {
        self.handle.connection().system()
    }

    pub(in crate::v3d) fn mapping(&self) -> &dyn Mapping {
        (self.mapping.as_deref()).expect("an object is mapped until it is dropped")
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // A child may have something else at the address.
        if self.handle.connection().is_forked() {
            mem::forget(self.mapping.take());
        }
    }
}
