//! Shader records and their uniforms, with handles replaced by addresses.

use std::ops::Range;
use std::sync::Arc;

use vc4_qasm::drm::Lookup;

use super::arguments::{Fields, Served, assume, invalid, require, unmodelled};
use super::buffers::{BufferObject, Shader};
use crate::Program;

/// Those of the three shaders and the one attribute.
const HANDLE_BYTES: usize = 16;
const RECORD_BYTES: usize = 44;
const SINGLE_THREADED: u16 = 1;

// Where a record describes its parts.
const FRAGMENT: usize = 0;
const VERTEX: usize = 12;
const COORDINATE: usize = 24;
const ATTRIBUTE: usize = 36;

/// A vertex or coordinate shader with its uniforms.
pub(super) struct VertexStage {
    pub(super) shader: Arc<Shader>,
    pub(super) uniforms: Vec<u32>,
}

pub(super) struct Record {
    pub(super) fragment: Program,
    pub(super) vertex: VertexStage,
    pub(super) coordinate: VertexStage,
    /// From the first vertex to the end of its buffer.
    vertices: Range<u32>,
    vertex_bytes: u32,
    stride: u32,
}

impl Record {
    /// The bus addresses of a vertex's attribute.
    pub(super) fn vertex(&self, index: u64) -> Served<Range<u32>> {
        let end = index * u64::from(self.stride) + u64::from(self.vertex_bytes);
        let fits = end <= self.vertices.len() as u64;
        require(fits, "a vertex outside its buffer")?;
        let end = self.vertices.start + end as u32;
        Ok(end - self.vertex_bytes..end)
    }
}

/// Works through a job's records and uniforms.
pub(super) struct Relocator<'a> {
    pub(super) buffers: &'a [BufferObject],
    pub(super) records: &'a [u8],
    pub(super) uniforms: &'a [u8],
    /// Where Linux keeps its copy of the uniforms.
    pub(super) copy_address: u32,
    pub(super) copy: Vec<u32>,
}

fn take<'a>(bytes: &mut &'a [u8], len: usize, what: &str) -> Served<&'a [u8]> {
    (bytes.split_off(..len)).ok_or_else(|| invalid(format!("a job with too few {what}")))
}

pub(super) fn buffer_at(buffers: &[BufferObject], index: u32) -> Served<&BufferObject> {
    (buffers.get(index as usize)).ok_or_else(|| invalid("an index beyond the job's handles"))
}

impl Relocator<'_> {
    pub(super) fn next_record(&mut self) -> Served<Record> {
        let handles = take(&mut self.records, HANDLE_BYTES, "records")?.words();
        let record = take(&mut self.records, RECORD_BYTES, "records")?;
        let is_threaded = record.half(0) & SINGLE_THREADED == 0;
        let (_, fragment) = self.shader(handles[0], &record[FRAGMENT..], is_threaded)?;
        let vertex = self.vertex_stage(handles[1], &record[VERTEX..])?;
        let coordinate = self.vertex_stage(handles[2], &record[COORDINATE..])?;

        let buffer = buffer_at(self.buffers, handles[3])?.data()?;
        let (offset, attribute) = (record.word(ATTRIBUTE), &record[ATTRIBUTE + 4..]);
        let vertex_bytes = u32::from(attribute[0]) + 1;
        let fits = u64::from(offset) + u64::from(vertex_bytes) <= buffer.len() as u64;
        require(fits, "a vertex outside its buffer")?;
        let stride = u32::from(attribute[1]);

        let is_plain = record.half(0) == SINGLE_THREADED && record[3] == 0;
        assume(is_plain, "threads, point sizes, clipping or varyings")?;
        let is_aligned = (offset | vertex_bytes | stride).is_multiple_of(4);
        assume(is_aligned, "an attribute that is not whole words")?;
        let gets_all = |at: usize| record[at + 2] == 1 && u32::from(record[at + 3]) == vertex_bytes;
        let is_whole = gets_all(VERTEX) && gets_all(COORDINATE) && attribute[2..] == [0, 0];
        assume(is_whole, "a shader that does not get just the attribute")?;
        Ok(Record {
            fragment,
            vertex,
            coordinate,
            vertices: buffer.start + offset..buffer.end,
            vertex_bytes,
            stride,
        })
    }

    fn vertex_stage(&mut self, index: u32, part: &[u8]) -> Served<VertexStage> {
        let first = self.copy.len();
        let (shader, _) = self.shader(index, part, false)?;
        let is_plain = shader.layout.lookups.is_empty() && shader.layout.address_slots.is_empty();
        assume(is_plain, "a vertex shader that reads memory")?;
        let uniforms = self.copy[first..].to_vec();
        Ok(VertexStage { shader, uniforms })
    }

    /// Checks a shader's part of a record, and copies its uniforms.
    fn shader(
        &mut self,
        index: u32,
        part: &[u8],
        is_threaded: bool,
    ) -> Served<(Arc<Shader>, Program)> {
        let buffer = buffer_at(self.buffers, index)?;
        let shader = (buffer.shader.clone()).ok_or_else(|| invalid("data used as a shader"))?;
        let layout = &shader.layout;
        require(part.word(4) == 0, "an offset into a shader")?;
        let matches = layout.threaded == is_threaded;
        require(matches, "a record whose threading is not its shader's")?;

        let handles = take(&mut self.uniforms, 4 * layout.lookups.len(), "uniforms")?.words();
        let mut words = take(&mut self.uniforms, 4 * layout.uniform_words, "uniforms")?.words();
        let submitted = words.clone();
        for (lookup, index) in layout.lookups.iter().zip(handles) {
            let target = buffer_at(self.buffers, index)?.data()?;
            let &Lookup::Direct { base, limit } = lookup else {
                return Err(unmodelled("a texture"));
            };
            let (offset, limit) = (submitted[base], submitted[limit]);
            let fits = u64::from(offset) + u64::from(limit) + 4 <= target.len() as u64;
            require(fits, "a lookup that can leave its buffer")?;
            words[base] = target.start + offset;
        }
        let program = Program {
            code: buffer.range.start,
            uniforms: self.copy_address + 4 * self.copy.len() as u32,
        };
        for &slot in &layout.address_slots {
            words[slot] = program.uniforms;
        }
        self.copy.extend(words);
        Ok((shader, program))
    }
}
