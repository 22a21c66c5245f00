//! What a graphics job draws, and where its tiles go.

use std::ops::Range;

use super::Program;
use super::tile::{Quad, Surprise, TILE_BYTES, TILE_SIDE};

/// A fragment shader that runs for every pixel of a rectangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The shader, and the uniforms that each of its invocations gets.
    pub program: Program,
    /// The rectangle's x, y, width and height in pixels, all even.
    pub window: [u16; 4],
}

impl Draw {
    /// The quads that it covers in a tile.
    pub(super) fn quads_in(&self, tile: [u8; 2]) -> Vec<Quad> {
        let [columns, rows] = [0, 1].map(|axis| {
            let start = u32::from(self.window[axis]);
            let end = start + u32::from(self.window[axis + 2]);
            let edge = u32::from(tile[axis]) * TILE_SIDE;
            start.max(edge)..end.min(edge + TILE_SIDE)
        });
        let row = |y| columns.clone().step_by(2).map(move |x| Quad { x, y });
        rows.step_by(2).flat_map(row).collect()
    }
}

/// One job's draws, with four samples a pixel.
pub(crate) struct Frame {
    /// The bus address of tile (0, 0).
    pub(crate) output: u32,
    /// Tiles in a row of the output.
    pub(crate) across: u8,
    /// The column and row of each tile that is rendered, in order.
    pub(crate) tiles: Vec<[u8; 2]>,
    /// What the samples that no draw covers get. Without it they get garbage.
    pub(crate) clear_colour: Option<u32>,
    pub(crate) draws: Vec<Draw>,
    pub(crate) surprise: Option<Surprise>,
}

impl Frame {
    /// The bus addresses at which a tile is stored.
    pub(crate) fn place_of(&self, [x, y]: [u8; 2]) -> Range<u32> {
        let index = u32::from(y) * u32::from(self.across) + u32::from(x);
        let start = self.output.saturating_add(index * TILE_BYTES);
        start..start.saturating_add(TILE_BYTES)
    }

    pub(super) fn problem(&self) -> Option<&'static str> {
        let mut edges = self.draws.iter().flat_map(|draw| draw.window);
        if !self.output.is_multiple_of(16) {
            Some("the output must be aligned to 16 bytes")
        } else if edges.any(|edge| !edge.is_multiple_of(2)) {
            Some("a draw must cover whole quads")
        } else {
            None
        }
    }
}
