//! Runs the vertex and coordinate shaders, and checks that a triangle covers its clip window.
//!
//! They run on a GPU of their own, so they cost no time and leave nothing in registers.

use std::collections::HashMap;

use super::arguments::{Served, assume, unmodelled};
use super::control_list::Triangle;
use super::records::{Record, VertexStage};
use crate::gpu::Vector;
use crate::{Config, Gpu, Program, Stop};

/// The clip coordinates, which only a coordinate shader writes.
const CLIP_ROWS: usize = 4;
/// X and Y on the screen, the depth, and 1/W.
const SCREEN_ROWS: usize = 3;
const SUBPIXELS: i64 = 16;
const SLOT_BUDGET: u64 = 100_000;
const KEPT_RESULTS: usize = 256;

/// The words of a triangle's three vertices.
pub(super) type Vertices = [Vec<u32>; 3];

/// Code, uniforms, attributes and the number of outputs.
type Inputs = (Vec<u64>, Vec<u32>, Vertices, usize);

#[derive(Default)]
pub(super) struct VertexShading {
    gpu: Option<Box<Gpu>>,
    /// Most draws repeat the last one's triangle.
    results: HashMap<Inputs, Vertices>,
}

impl VertexShading {
    pub(super) fn check_coverage(
        &mut self,
        triangle: &Triangle,
        record: &Record,
        attributes: &Vertices,
    ) -> Served {
        let binned = self.shade(&record.coordinate, attributes, CLIP_ROWS + SCREEN_ROWS)?;
        let rendered = self.shade(&record.vertex, attributes, SCREEN_ROWS)?;
        let one = 1f32.to_bits();
        for (binned, rendered) in binned.iter().zip(&rendered) {
            let agree = binned[CLIP_ROWS..] == rendered[..];
            assume(agree, "vertex and coordinate shaders that disagree")?;
            // Floats from 0 to 1 are in the order of their bits.
            let is_flat = binned[CLIP_ROWS - 1] == one && rendered[1] <= one && rendered[2] == one;
            assume(is_flat, "a vertex with perspective or out of depth")?;
        }
        let corners = rendered.map(|vertex| {
            let position = [vertex[0] as i16, (vertex[0] >> 16) as i16];
            [0, 1].map(|axis| i64::from(position[axis]) + i64::from(triangle.offset[axis]))
        });
        let is_covered = covers(corners, triangle.window);
        assume(is_covered, "a triangle that leaves part of its window out")
    }

    fn shade(
        &mut self,
        stage: &VertexStage,
        attributes: &Vertices,
        outputs: usize,
    ) -> Served<Vertices> {
        let (code, uniforms) = (stage.shader.code.clone(), stage.uniforms.clone());
        let inputs = (code, uniforms, attributes.clone(), outputs);
        if let Some(result) = self.results.get(&inputs) {
            return Ok(result.clone());
        }
        let config = Config::default().slot_budget(SLOT_BUDGET);
        let mut gpu = (self.gpu.take()).unwrap_or_else(|| Box::new(Gpu::new(config)));
        let result = run(&mut gpu, &inputs)
            .map_err(|stop| unmodelled(format!("a vertex or coordinate shader: {stop}")))?;
        self.gpu = Some(gpu);
        if self.results.len() == KEPT_RESULTS {
            self.results.clear();
        }
        self.results.insert(inputs, result.clone());
        Ok(result)
    }
}

fn run(gpu: &mut Gpu, (code, uniforms, attributes, outputs): &Inputs) -> Result<Vertices, Stop> {
    let memory = gpu.memory_mut();
    let program = Program {
        code: memory.load_code(code).expect("a shader is not empty"),
        uniforms: memory.load(uniforms).unwrap_or(0),
    };
    // Each element has one vertex, and those beyond the third have none.
    let word = |row: usize, element| {
        attributes
            .get(element)
            .map_or(!0, |words: &Vec<_>| words[row])
    };
    let row = |row| std::array::from_fn(|element| word(row, element));
    let rows: Vec<Vector> = (0..attributes[0].len()).map(row).collect();
    let rows = gpu.shade_vertices(program, &rows, *outputs)?;
    let result = [0, 1, 2].map(|element| rows.iter().map(|row| row[element]).collect());
    for address in [program.code, program.uniforms] {
        // There may be no uniforms to free.
        gpu.memory_mut().free(address).ok();
    }
    Ok(result)
}

/// Whether no corner of the window lies outside the triangle. Then every sample lies inside.
fn covers([a, b, c]: [[i64; 2]; 3], window: [u16; 4]) -> bool {
    let side = |from: [i64; 2], to: [i64; 2], point: [i64; 2]| {
        ((to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0]))
            .signum()
    };
    let [x, y, width, height] = window.map(|pixels| i64::from(pixels) * SUBPIXELS);
    let corners = [
        [x, y],
        [x + width, y],
        [x, y + height],
        [x + width, y + height],
    ];
    let outside = -side(a, b, c);
    let is_inside = |&corner: &[i64; 2]| {
        [(a, b), (b, c), (c, a)].map(|(from, to)| side(from, to, corner) != outside) == [true; 3]
    };
    outside != 0 && corners.iter().all(is_inside)
}
