//! The tile buffer with four samples a pixel, in the order in which a full-resolution store
//! leaves them in memory.

use super::{Vector, garbage};

pub(crate) const TILE_SIDE: u32 = 32;
pub(crate) const TILE_BYTES: u32 = TILE_SIDE * TILE_SIDE * 16;
const QUADS_ACROSS: usize = TILE_SIDE as usize / 2;
const QUADS: usize = QUADS_ACROSS * QUADS_ACROSS;

/// A way in which a board might differ from what is assumed about multisample output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Surprise {
    /// Successive writes set a pixel's samples from the last to the first.
    SampleOrder,
    /// Every write sets all four samples.
    OneSample,
    /// The elements of a quad go down its columns, not along its rows.
    LaneOrder,
    /// A pixel's samples are stored next to each other.
    PixelLayout,
    /// A tile's quads are stored by columns.
    TileLayout,
}

/// Two by two pixels, named by the first.
#[derive(Clone, Copy)]
pub(super) struct Quad {
    pub(super) x: u32,
    pub(super) y: u32,
}

pub(super) struct TileBuffer {
    quads: Vec<Vector>,
    /// The last draw that wrote each quad. The scoreboard keeps draws in order.
    writers: Vec<usize>,
    surprise: Option<Surprise>,
}

impl TileBuffer {
    pub(super) fn new(clear_colour: Option<u32>, surprise: Option<Surprise>) -> Self {
        let sample = |index| clear_colour.unwrap_or_else(|| garbage(index as u32));
        let quad = |quad| std::array::from_fn(|word| sample(16 * quad + word));
        Self {
            quads: (0..QUADS).map(quad).collect(),
            writers: vec![0; QUADS],
            surprise,
        }
    }

    /// The column and row within its quad of the pixel that an element shades.
    pub(super) fn pixel_of(&self, element: usize) -> [u32; 2] {
        let (low, high) = (element as u32 & 1, element as u32 >> 1 & 1);
        match self.surprise {
            Some(Surprise::LaneOrder) => [high, low],
            _ => [low, high],
        }
    }

    /// Takes the four writes of an invocation, which has four elements for each of its quads.
    pub(super) fn write(&mut self, draw: usize, quads: &[Quad], writes: &[Vector]) {
        for (position, quad) in quads.iter().enumerate() {
            let [column, row] = [quad.x, quad.y].map(|at| (at % TILE_SIDE / 2) as usize);
            let index = match self.surprise {
                Some(Surprise::TileLayout) => column * QUADS_ACROSS + row,
                _ => row * QUADS_ACROSS + column,
            };
            if draw < self.writers[index] {
                continue;
            }
            self.writers[index] = draw;
            for (sample, lane) in (0..16).map(|word| (word / 4, word % 4)) {
                let [x, y] = self.pixel_of(lane);
                let pixel = (2 * y + x) as usize;
                let (word, write) = match self.surprise {
                    Some(Surprise::SampleOrder) => (4 * sample + pixel, 3 - sample),
                    Some(Surprise::OneSample) => (4 * sample + pixel, 3),
                    Some(Surprise::PixelLayout) => (4 * pixel + sample, sample),
                    _ => (4 * sample + pixel, sample),
                };
                self.quads[index][word] = writes[write][4 * position + lane];
            }
        }
    }

    pub(super) fn words(&self) -> &[u32] {
        self.quads.as_flattened()
    }
}
