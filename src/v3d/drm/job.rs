//! A job, and the control list, shader records and uniforms that Linux takes for it.
//!
//! The frame is one tile wide and has four samples a pixel, which are stored as they are. So its
//! memory is linear: the *quad* of 2x2 pixels at (x, y) has the 64 bytes from 512 y + 32 x on.
//! Each draw paints one triangle that is larger than any frame, through a clip window.

use std::ops::Range;

use super::{Client, Object, ShaderObject};
use crate::v3d::heap::Loan;
use crate::v3d::sys::bindings::{Vc4Submission, Vc4Surface};
use crate::v3d::{Error, Result};

/// The bytes of a quad.
pub(crate) const QUAD: usize = 64;
/// The bytes of a row of quads.
const ROW: usize = 16 * QUAD;
/// The bytes of a tile, which is what the GPU stores at once.
pub(crate) const TILE: usize = 16 * ROW;
/// As many as the triangle covers.
pub(crate) const MOST_TILES: usize = 57;
const TILE_PIXELS: u16 = 32;

/// In pixels. Coordinates have 12 bits and a sign.
const CORNERS: [[u32; 2]; 3] = [[0, 0], [512, 0], [0, 2032]];
/// Xc, Yc, Zc and Wc, which only clipping would use; then X and Y in 12.4 bits, Z and 1/Wc.
const VERTEX_WORDS: usize = 7;

// The packets of a binning list, as Broadcom's guide numbers them.
const FLUSH: u8 = 4;
const START_BINNING: u8 = 6;
const INCREMENT_SEMAPHORE: u8 = 7;
const VERTEX_ARRAY_PRIMITIVES: u8 = 33;
const PRIMITIVE_LIST_FORMAT: u8 = 56;
const GL_SHADER_STATE: u8 = 64;
const CONFIGURATION_BITS: u8 = 96;
const CLIP_WINDOW: u8 = 102;
const VIEWPORT_OFFSET: u8 = 103;
const BINNING_CONFIGURATION: u8 = 112;

const MULTISAMPLED: u8 = 1;
const TRIANGLES_WITH_SHORT_INDICES: u8 = 0x12;
/// Both faces, four samples, and a depth test that always passes.
const RASTERISER: [u8; 3] = [0x43, 0x70, 0];
const TRIANGLES: u8 = 4;
/// The colour surface is absent, but its bits set the mode: multisampled, 32 bits, decimated.
const RENDERING_MODE: u16 = 0x15;
/// Clear the tile buffer first, and take the tiles in a fixed order, from the top down.
const CLEARED_AND_IN_ORDER: u32 = 0xF;

/// A shader record with one attribute array. Linux fills in the addresses.
const RECORD: [u8; 44] = {
    const BYTES: u8 = 4 * VERTEX_WORDS as u8;
    let mut record = [0; 44];
    // The fragment shader is single-threaded, and nothing is clipped.
    record[0] = 1;
    // The vertex shader and the coordinate shader each take that array.
    (record[14], record[15], record[26], record[27]) = (1, BYTES, 1, BYTES);
    // Its size less one, and its stride.
    (record[40], record[41]) = (BYTES - 1, BYTES);
    record
};

/// The vertices of every draw, and the shaders that pass them on.
pub(crate) struct Triangle {
    vertex_shader: ShaderObject,
    coordinate_shader: ShaderObject,
    vertices: Object,
}

impl Triangle {
    pub(crate) fn new(client: &Client, vertex: &[u64], coordinate: &[u64]) -> Result<Self> {
        let vertex_words = |[x, y]: [u32; 2]| -> [u32; VERTEX_WORDS] {
            let [xc, yc] = [x, y].map(|pixels| (pixels as f32 / 2048.0).to_bits());
            let [half, one] = [0.5, 1.0].map(f32::to_bits);
            [xc, yc, 0, one, x << 4 | y << 20, half, one]
        };
        let words = CORNERS.map(vertex_words);
        let vertices = client.allocate(size_of_val(&words))?;
        vertices.mapping().store(0, words.as_flattened());
        vertices.system().barrier();
        Ok(Self {
            vertex_shader: client.load(vertex)?,
            coordinate_shader: client.load(coordinate)?,
            vertices,
        })
    }
}

/// One of a job's buffers: the loan of this number, or else its object.
pub(crate) type Source = Option<usize>;

/// One fragment shader over some quads.
pub(crate) struct Draw<'a> {
    pub(crate) shader: &'a ShaderObject,
    /// In the frame. Both ends are multiples of [`QUAD`].
    pub(crate) bytes: Range<usize>,
    /// One for each lookup in the shader's text.
    pub(crate) lookups: &'a [Source],
    /// Linux copies them to memory that nobody wipes, so they must hold no secret.
    pub(crate) uniforms: &'a [u32],
}

pub(crate) struct Job<'a> {
    pub(crate) triangle: &'a Triangle,
    pub(crate) object: &'a Object,
    /// The buffer that holds the frame, and the frame's offset in it.
    pub(crate) frame: (Source, usize),
    /// The frame's tiles that are stored, whole and in ascending order.
    pub(crate) tiles: Range<usize>,
    pub(crate) draws: &'a [Draw<'a>],
    pub(crate) is_self_test: bool,
}

/// A job as Linux takes it.
pub(super) struct Lists {
    pub(super) binning: Vec<u8>,
    pub(super) records: Vec<u8>,
    pub(super) uniforms: Vec<u32>,
    pub(super) handles: Vec<u32>,
    /// All but the pointers and their lengths.
    pub(super) frame: Vc4Submission,
}

impl Job<'_> {
    pub(super) fn lists(&self, loans: &[Loan<'_>]) -> Result<Lists> {
        self.validate(loans)?;
        let mut handles = Vec::new();
        let mut index_of = |handle: u32| {
            let known = handles.iter().position(|&other| other == handle);
            known.unwrap_or_else(|| {
                handles.push(handle);
                handles.len() - 1
            }) as u32
        };
        let handle_of = |source: Source| match source {
            None => Ok(self.object.handle()),
            Some(number) => (loans.get(number).and_then(Loan::handle))
                .ok_or(Error::InvalidUse("a job names a buffer that it lacks")),
        };
        let mut frame = self.frame(index_of(handle_of(self.frame.0)?));
        let Triangle {
            vertex_shader,
            coordinate_shader,
            vertices,
        } = self.triangle;
        let shared = [
            vertex_shader.0.number(),
            coordinate_shader.0.number(),
            vertices.handle(),
        ];
        let shared = shared.map(&mut index_of).map(u32::to_le_bytes);

        let (mut binning, mut records, mut uniforms) = (self.preamble(), Vec::new(), Vec::new());
        for draw in self.draws {
            for rectangle in rectangles(draw.bytes.clone()) {
                binning.push(CLIP_WINDOW);
                binning.extend(window(rectangle).map(u16::to_le_bytes).as_flattened());
                // One attribute array; then three vertices, from the first on.
                binning.extend([GL_SHADER_STATE, 1, 0, 0, 0]);
                binning.extend([VERTEX_ARRAY_PRIMITIVES, TRIANGLES, 3, 0, 0, 0, 0, 0, 0, 0]);
                records.extend(index_of(draw.shader.0.number()).to_le_bytes());
                records.extend(shared.as_flattened());
                records.extend(RECORD);
                frame.record_count += 1;
                for &source in draw.lookups {
                    uniforms.push(index_of(handle_of(source)?));
                }
                uniforms.extend(draw.uniforms);
            }
        }
        binning.extend([INCREMENT_SEMAPHORE, FLUSH]);
        Ok(Lists {
            binning,
            records,
            uniforms,
            handles,
            frame,
        })
    }

    /// Linux's own check of the frame's size leaves out its last tile.
    fn validate(&self, loans: &[Loan<'_>]) -> Result<()> {
        let room = match self.frame.0.map(|number| loans.get(number)) {
            None => self.object.size(),
            Some(Some(Loan::Output(_, written))) => *written,
            Some(_) => 0,
        };
        let stored = self.tiles.start * TILE..self.tiles.end * TILE;
        let is_inside = |Draw { bytes, .. }: &Draw<'_>| {
            (bytes.start | bytes.end).is_multiple_of(QUAD)
                && stored.start <= bytes.start
                && bytes.end <= stored.end
        };
        let is_valid = !self.tiles.is_empty()
            && self.tiles.end <= MOST_TILES
            && self.frame.1.is_multiple_of(QUAD)
            && self.frame.1 + stored.end <= room
            && self.draws.iter().all(is_inside);
        (is_valid.then_some(())).ok_or(Error::InvalidUse("a job draws outside its buffer"))
    }

    fn frame(&self, index: u32) -> Vc4Submission {
        let absent = Vc4Surface {
            index: !0,
            ..Default::default()
        };
        Vc4Submission {
            width: TILE_PIXELS,
            height: TILE_PIXELS * self.tiles.end as u16,
            first_row: self.tiles.start as u8,
            last_row: self.tiles.end as u8 - 1,
            colour_read: absent,
            colour_write: Vc4Surface {
                bits: RENDERING_MODE,
                ..absent
            },
            depth_read: absent,
            depth_write: absent,
            sample_write: Vc4Surface {
                index,
                offset: self.frame.1 as u32,
                ..absent
            },
            depth_sample_write: absent,
            flags: CLEARED_AND_IN_ORDER,
            ..Default::default()
        }
    }

    fn preamble(&self) -> Vec<u8> {
        // Linux fills in where the binner's memory is.
        let packets: [&[u8]; 7] = [
            &[BINNING_CONFIGURATION],
            &[0; 12],
            &[1, self.tiles.end as u8, MULTISAMPLED],
            &[
                START_BINNING,
                PRIMITIVE_LIST_FORMAT,
                TRIANGLES_WITH_SHORT_INDICES,
            ],
            &[CONFIGURATION_BITS],
            &RASTERISER,
            &[VIEWPORT_OFFSET, 0, 0, 0, 0],
        ];
        packets.concat()
    }
}

/// Cuts a range of quads into the end of a row, whole rows, and the start of a row.
pub(crate) fn rectangles(bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let first_row = bytes.start.next_multiple_of(ROW).min(bytes.end);
    let last_row = (bytes.end / ROW * ROW).max(first_row);
    let parts = [
        bytes.start..first_row,
        first_row..last_row,
        last_row..bytes.end,
    ];
    parts.into_iter().filter(|part| !part.is_empty())
}

/// A rectangle's left, top, width and height, in pixels.
fn window(bytes: Range<usize>) -> [u16; 4] {
    let (left, top) = (bytes.start % ROW / QUAD, bytes.start / ROW);
    let (width, height) = (bytes.len().min(ROW) / QUAD, bytes.len().div_ceil(ROW));
    [left, top, width, height].map(|quads| 2 * quads as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_cover_each_quad_of_a_range_once() {
        for (start, end) in (0..40).flat_map(|start| (start..70).map(move |end| (start, end))) {
            let mut covered = Vec::new();
            for [left, top, width, height] in rectangles(start * QUAD..end * QUAD).map(window) {
                assert!(left + width <= TILE_PIXELS);
                for y in (top..top + height).step_by(2) {
                    let row = (left..left + width).step_by(2);
                    covered.extend(row.map(|x| usize::from(8 * y + x / 2)));
                }
            }
            assert_eq!(covered, Vec::from_iter(start..end));
        }
    }

    #[test]
    fn the_triangle_covers_the_largest_frame() {
        let [_, [right, _], [_, bottom]] = CORNERS;
        let (x, y) = (
            u32::from(TILE_PIXELS),
            MOST_TILES as u32 * u32::from(TILE_PIXELS),
        );
        assert!(x * bottom + y * right < right * bottom && bottom < 2048);
    }
}
