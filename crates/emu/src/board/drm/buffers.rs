//! Buffer objects. Each lasts while a handle, a mapping or a job refers to it.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use vc4_qasm::drm::{Layout, validate};

use super::Drm;
use super::arguments::{Fields, Served, invalid, long, require};
use crate::board::machine::{Machine, Object};
use crate::board::memory::{ALIAS_BITS, PAGE};

/// What Linux sets aside for the binner while any client has made a buffer.
const BINNER_BYTES: u32 = 16 << 20;

/// Code that the validator has accepted.
pub(super) struct Shader {
    pub(super) code: Vec<u64>,
    pub(super) layout: Layout,
}

#[derive(Clone)]
pub(super) struct BufferObject {
    /// Bus addresses, in whole pages.
    pub(super) range: Range<u32>,
    pub(super) shader: Option<Arc<Shader>>,
}

impl BufferObject {
    /// As on a 64-bit kernel, it does not fit 32 bits.
    pub(super) fn mapping_offset(&self) -> u64 {
        long(self.range.start & !ALIAS_BITS, 1)
    }

    /// Its addresses, for any use but as a shader.
    pub(super) fn data(&self) -> Served<Range<u32>> {
        require(self.shader.is_none(), "a shader's buffer used as data")?;
        Ok(self.range.clone())
    }
}

impl Drm {
    pub(super) fn buffer(&self, client: u32, handle: u32) -> Served<&BufferObject> {
        let buffer = self.clients[&client].buffers.get(&handle);
        buffer.ok_or_else(|| invalid(format!("the handle {handle}, which names no buffer")))
    }

    pub(in crate::board) fn binner_bytes(&self) -> u32 {
        let is_held = self.clients.values().any(|client| client.uses_binner);
        if is_held { BINNER_BYTES } else { 0 }
    }
}

impl Machine {
    pub(super) fn reserve_binner(&mut self, client: u32) -> io::Result<()> {
        self.require_cma(BINNER_BYTES - self.drm.binner_bytes())?;
        self.drm.client(client).uses_binner = true;
        Ok(())
    }

    pub(super) fn create_buffer(&mut self, client: u32, size: u32) -> Served<u32> {
        require(size > 0, "an empty buffer")?;
        self.reserve_binner(client)?;
        let range = self.place_in_linux(size)?;
        for page in range.clone().step_by(PAGE as usize) {
            self.write_for_linux(page, &[0; PAGE as usize / 4]);
        }
        Ok(self.add_handle(client, Object::DrmBuffer(range.start), range))
    }

    pub(super) fn create_shader(&mut self, client: u32, bytes: &[u8]) -> Served<u32> {
        require(bytes.len().is_multiple_of(8), "a part of an instruction")?;
        let halves = bytes.words();
        let code = Vec::from_iter(halves.chunks(2).map(|pair| long(pair[0], pair[1])));
        let layout = validate(&code).map_err(|why| invalid(format!("a shader: {why}")))?;
        let handle = self.create_buffer(client, bytes.len() as u32)?;
        let buffer = self.drm.client(client).buffers.get_mut(&handle);
        let buffer = buffer.expect("it has just been made");
        buffer.shader = Some(Arc::new(Shader { code, layout }));
        let range = buffer.range.clone();
        self.write_for_linux(range.start, &halves);
        self.drm.public.push(range);
        Ok(handle)
    }

    /// A client that imports a buffer twice gets the same handle.
    pub(super) fn import_buffer(&mut self, client: u32, descriptor: u32) -> Served<u32> {
        let range = self.attach(descriptor)?;
        let mut buffers = self.drm.clients[&client].buffers.iter();
        Ok(match buffers.find(|(_, buffer)| buffer.range == range) {
            Some((&handle, _)) => handle,
            None => self.add_handle(client, Object::Import(range.start), range),
        })
    }

    pub(super) fn close_buffer(&mut self, client: u32, handle: u32) -> Served {
        self.drm.buffer(client, handle)?;
        self.drm.client(client).buffers.remove(&handle);
        self.close_object(handle);
        Ok(())
    }

    /// What a mapping of the node would show.
    pub(in crate::board) fn map_buffer(
        &mut self,
        client: u32,
        offset: u64,
        len: usize,
    ) -> io::Result<Object> {
        let mut buffers = self.drm.clients[&client].buffers.values();
        let buffer = buffers.find(|buffer| buffer.mapping_offset() == offset);
        let buffer = buffer.filter(|buffer| (1..=buffer.range.len()).contains(&len));
        let buffer = buffer.ok_or(ErrorKind::InvalidInput)?;
        if buffer.shader.is_some() || self.heap_buffers.contains_key(&buffer.range.start) {
            return Err(self.violate("a mapping of a shader or of an imported buffer"));
        }
        Ok(Object::MappedMemory(buffer.range.start))
    }

    fn add_handle(&mut self, client: u32, object: Object, range: Range<u32>) -> u32 {
        let (handle, shader) = (self.open_object(object), None);
        let buffers = &mut self.drm.client(client).buffers;
        buffers.insert(handle, BufferObject { range, shader });
        handle
    }

    pub(super) fn write_for_linux(&mut self, address: u32, words: &[u32]) {
        let outcome = self.gpu.memory_mut().write(address, words);
        outcome.expect("Linux writes what it has allocated");
    }
}
