//! The ioctl that submits a job: checks its arguments, and turns them into a frame.

use std::ops::Range;

use super::arguments::{Fields, Served, UserMemory, assume, invalid, long, require};
use super::buffers::BufferObject;
use super::control_list::{ControlList, Triangle};
use super::geometry::Vertices;
use super::queue::Work;
use super::records::{Record, Relocator, buffer_at};
use crate::Draw;
use crate::board::jobs::keep_latest;
use crate::board::machine::Machine;
use crate::board::memory::PAGE;
use crate::gpu::{Frame, TILE_BYTES, TILE_SIDE};

pub(super) const WORDS: usize = 44;

// Byte offsets in the argument. Each part of the job has a pointer and a length.
const LIST: [usize; 2] = [0, 32];
const RECORDS: [usize; 2] = [8, 36];
const UNIFORMS: [usize; 2] = [16, 44];
const HANDLES: [usize; 2] = [24, 48];
const RECORD_COUNT: usize = 40;
const SIZE: usize = 52;
const TILE_BOUNDS: usize = 56;
const COLOUR_WRITE: usize = 72;
const SAMPLE_WRITE: usize = 108;
const OTHER_SURFACES: [usize; 4] = [60, 84, 96, 120];
const CLEAR_COLOURS: usize = 132;
const FLAGS: usize = 148;
const SEQUENCE_NUMBER: usize = 152;
/// The performance monitor and both sync objects.
const EXTRAS: Range<usize> = 160..172;
const PADDING: usize = 172;

const ABSENT: u32 = u32::MAX;
/// Four samples of 32 bits, and their decimation.
const MULTISAMPLE_MODE: u16 = 0x15;
const USE_CLEAR_COLOUR: u32 = 1;
const FIXED_ORDER: u32 = 2;
const RIGHTWARDS: u32 = 4;
const DOWNWARDS: u32 = 8;
const LARGEST_SIDE: u16 = 2048;
/// Where Linux's copy of the running job's uniforms lies, below the contiguous pool.
const UNIFORM_COPY: u32 = 0x0F00_0000;

impl Machine {
    pub(super) fn submit(&mut self, client: u32, words: &mut [u32], memory: UserMemory) -> Served {
        let arguments = &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()))[..];
        let part = |[pointer, count]: [usize; 2], item_bytes: u32| {
            let pointer = long(arguments.word(pointer), arguments.word(pointer + 4));
            memory.bytes(pointer, arguments.word(count).saturating_mul(item_bytes))
        };
        require(arguments.word(FLAGS) < 16, "unknown flags")?;
        require(arguments.word(PADDING) == 0, "padding that is not zero")?;
        let has_extras = arguments[EXTRAS].iter().any(|&byte| byte != 0);
        assume(!has_extras, "a performance monitor or a sync object")?;
        let handles = part(HANDLES, 4)?.words();
        let buffer = |&handle| self.drm.buffer(client, handle).cloned();
        let buffers = handles.iter().map(buffer).collect::<Served<Vec<_>>>()?;

        let (list, uniforms) = (part(LIST, 1)?, part(UNIFORMS, 1)?);
        if !self.jobs.is_unrecorded {
            keep_latest(&mut self.drm.uniforms, uniforms.words());
        }
        assume(!list.is_empty(), "a job without a control list")?;
        let list = ControlList::parse(list)?;
        let declared = arguments.word(RECORD_COUNT) as usize;
        require(list.records <= declared, "more shader states than records")?;
        // Linux takes a few spare ones, but allocates for each, and fails when they are too many.
        assume(list.records == declared, "more records than shader states")?;
        let mut relocator = Relocator {
            buffers: &buffers,
            records: part(RECORDS, 1)?,
            uniforms,
            copy_address: UNIFORM_COPY | self.linux_alias(),
            copy: Vec::new(),
        };
        let records = (0..list.records).map(|_| relocator.next_record());
        let records = records.collect::<Served<Vec<_>>>()?;
        let mut frame = empty_frame(arguments, &list, &buffers)?;
        frame.surprise = self.drm.surprise;
        for triangle in &list.triangles {
            let draw = self.draw(triangle, &records[triangle.record])?;
            frame.draws.push(draw);
        }

        self.reserve_binner(client)?;
        // Linux copies the job into buffers of its own.
        let copies = [LIST, RECORDS, UNIFORMS].map(|[_, len]| arguments.word(len));
        self.require_cma(copies.iter().sum::<u32>().next_multiple_of(PAGE))?;
        let number = self.enqueue(Work {
            frame,
            uniforms_address: relocator.copy_address,
            uniforms: relocator.copy,
            buffers: buffers.iter().map(|buffer| buffer.range.start).collect(),
        })?;
        words[SEQUENCE_NUMBER / 4..][..2].copy_from_slice(&[number as u32, (number >> 32) as u32]);
        Ok(())
    }

    fn draw(&mut self, triangle: &Triangle, record: &Record) -> Served<Draw> {
        let mut attributes = Vertices::default();
        for (words, index) in attributes.iter_mut().zip(triangle.first_vertex.into()..) {
            let place = record.vertex(index)?;
            words.resize(place.len() / 4, 0);
            let outcome = self.gpu.memory().read(place.start, words);
            outcome.expect("a vertex lies in its buffer");
            if !self.drm.public.contains(&place) {
                self.drm.public.push(place);
            }
        }
        (self.drm.vertex_shading).check_coverage(triangle, record, &attributes)?;
        Ok(Draw {
            program: record.fragment,
            window: triangle.window,
        })
    }
}

/// What the render list that Linux writes would do, without the draws.
fn empty_frame(arguments: &[u8], list: &ControlList, buffers: &[BufferObject]) -> Served<Frame> {
    let [left, top, right, bottom] = arguments.word(TILE_BOUNDS).to_le_bytes();
    require(left <= right && top <= bottom, "an empty range of tiles")?;
    let [across, down] = list.tiles;
    // Linux lets the bounds, and the output, go one tile too far.
    require(right <= across && bottom <= down, "tiles outside the frame")?;
    assume(right < across && bottom < down, "tiles outside the frame")?;
    let size = [SIZE, SIZE + 2].map(|at| arguments.half(at));
    let is_binned =
        size.map(|side| u32::from(side).div_ceil(TILE_SIDE)) == list.tiles.map(u32::from);
    assume(is_binned, "a frame of another size than the binner's")?;
    let is_small = size.iter().all(|&side| side <= LARGEST_SIDE);
    assume(is_small, "a frame of more than 2048 pixels a side")?;
    for &Triangle { window, .. } in &list.triangles {
        let fits = |axis: usize| window[axis].saturating_add(window[axis + 2]) <= size[axis];
        assume(fits(0) && fits(1), "a clip window outside the frame")?;
        let is_even = window.iter().all(|edge| edge.is_multiple_of(2));
        assume(is_even, "a clip window that cuts through quads")?;
    }

    let flags = arguments.word(FLAGS);
    // Unless the order is fixed, Linux may choose any.
    let is_forwards = |direction| flags & (FIXED_ORDER | direction) == FIXED_ORDER | direction;
    let in_order = |first: u8, last: u8, direction| match is_forwards(direction) {
        true => Vec::from_iter(first..=last),
        false => (first..=last).rev().collect(),
    };
    let columns = in_order(left, right, RIGHTWARDS);
    let row = |y| columns.iter().map(move |&x| [x, y]);
    let rows = in_order(top, bottom, DOWNWARDS).into_iter();
    let colours = [CLEAR_COLOURS, CLEAR_COLOURS + 4].map(|at| arguments.word(at));
    let is_cleared = flags & USE_CLEAR_COLOUR != 0 && colours[0] == colours[1];
    let last_tile = u32::from(bottom) * u32::from(across) + u32::from(right);
    Ok(Frame {
        output: output(arguments, buffers, last_tile)?,
        across,
        tiles: rows.flat_map(row).collect(),
        clear_colour: is_cleared.then_some(colours[0]),
        draws: Vec::new(),
        surprise: None,
    })
}

/// Checks the surfaces, and returns the address of the one that takes the samples.
fn output(arguments: &[u8], buffers: &[BufferObject], last_tile: u32) -> Served<u32> {
    let is_absent = |at| arguments.word(at) == ABSENT;
    let is_alone = OTHER_SURFACES.into_iter().all(is_absent) && is_absent(COLOUR_WRITE);
    assume(is_alone, "a surface other than the multisample colour")?;
    let has_options = |at: usize| arguments.word(at + 8) != 0;
    require(arguments.half(COLOUR_WRITE + 10) == 0, "flags on colour")?;
    require(!has_options(SAMPLE_WRITE), "options on a multisample write")?;
    let is_plain = !OTHER_SURFACES.into_iter().any(has_options);
    assume(is_plain, "options on an absent surface")?;
    if is_absent(SAMPLE_WRITE) {
        return Err(invalid("a job that writes no surface"));
    }
    let is_multisampled = arguments.half(COLOUR_WRITE + 8) == MULTISAMPLE_MODE;
    assume(is_multisampled, "a rendering mode other than 0x15")?;

    let buffer = buffer_at(buffers, arguments.word(SAMPLE_WRITE))?.data()?;
    let offset = arguments.word(SAMPLE_WRITE + 4);
    require(offset.is_multiple_of(16), "a misaligned output")?;
    let holds = |tiles| u64::from(offset) + u64::from(tiles * TILE_BYTES) <= buffer.len() as u64;
    require(holds(last_tile), "an output that overruns its buffer")?;
    assume(holds(last_tile + 1), "an output that overruns its buffer")?;
    Ok(buffer.start + offset)
}
