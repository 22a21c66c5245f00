//! Draws any fragment shader, for the doctor, which must work where the probe fails.

use std::ops::Range;
use std::time::Duration;

use super::renderer::triangle;
use crate::v3d::drm::{Client, Draw, Job, MOST_TILES, TILE, Triangle};
use crate::v3d::{Error, Opened, Options, PathChoice, Uncached};

/// The DRM path without a probe and without proofs. It is no part of the stable interface.
pub struct Sketchpad {
    client: Client,
    triangle: Triangle,
}

/// One draw of a [`Sketchpad`].
#[derive(Clone, Debug)]
pub struct Stroke<'a> {
    /// The fragment shader.
    pub code: &'a [u64],
    /// How many lookups its text has. The base of each is an offset into the input.
    pub lookups: usize,
    /// Its uniforms.
    pub uniforms: &'a [u32],
    /// The whole quads of the frame that it covers, in bytes.
    pub bytes: Range<usize>,
}

impl Sketchpad {
    /// Opens this board's render node.
    pub fn open() -> Result<Self, Error> {
        Self::new(Opened::native(0, options())?)
    }

    /// Like [`Sketchpad::open`], as a new process on an emulated board.
    #[cfg(feature = "emulator")]
    pub fn emulated_on(board: &vc4_emu::Board) -> Result<Self, Error> {
        Self::new(Opened::emulated(board, 0, options())?)
    }

    fn new(opened: Opened) -> Result<Self, Error> {
        let Opened::Drm(client) = opened else {
            unreachable!("the options name the path")
        };
        let triangle = triangle(&client)?;
        Ok(Self { client, triangle })
    }

    /// Runs one job that stores `tiles`. Returns the frame up to their end, and the job's time.
    pub fn draw(
        &mut self,
        input: &[u32],
        tiles: Range<usize>,
        strokes: &[Stroke<'_>],
    ) -> Result<(Vec<u32>, Duration), Error> {
        let start = size_of_val(input).next_multiple_of(TILE);
        let len = tiles.end.min(MOST_TILES) * TILE;
        let mut memory = Uncached::Drm(self.client.allocate(start + len)?);
        memory.store(0, input);
        let outcome = self.run(&memory, start, tiles, strokes).map(|time| {
            let mut frame = vec![0; len / 4];
            memory.load(start, &mut frame);
            (frame, time)
        });
        if !self.client.is_poisoned() {
            memory.wipe(0..start + len);
            memory.barrier();
        }
        outcome
    }

    fn run(
        &mut self,
        memory: &Uncached,
        start: usize,
        tiles: Range<usize>,
        strokes: &[Stroke<'_>],
    ) -> Result<Duration, Error> {
        let Uncached::Drm(object) = memory else {
            unreachable!("the client made it")
        };
        let shaders = strokes.iter().map(|stroke| self.client.load(stroke.code));
        let shaders = shaders.collect::<Result<Vec<_>, _>>()?;
        let sources = vec![None; strokes.iter().map(|stroke| stroke.lookups).sum()];
        let draws = strokes.iter().zip(&shaders).map(|(stroke, shader)| Draw {
            shader,
            bytes: stroke.bytes.clone(),
            lookups: &sources[..stroke.lookups],
            uniforms: stroke.uniforms,
        });
        let job = Job {
            triangle: &self.triangle,
            object,
            frame: (None, start),
            tiles,
            draws: &Vec::from_iter(draws),
            is_self_test: false,
        };
        self.client.run(&job, &mut [], &|| {})
    }
}

fn options() -> Options {
    Options {
        path: PathChoice::Drm,
        ..Options::default()
    }
}
