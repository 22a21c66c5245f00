//! Micro-tests and timings of the DRM path, whose jobs draw with fragment shaders.
//!
//! docs/hardware.md names a test for every assumption of that path. Each builds on those before it.

use std::ops::Range;
use std::time::Duration;

use vc4_crypto::{Sketchpad, Stroke};
use vc4_qasm::drm::Uniform;

use crate::doctor::Result;
use crate::doctor::behaviours::repeat;
use crate::doctor::report::{Report, figure};
use crate::doctor::subject::Subject;
use crate::doctor::timings::Pair;

const PRELUDE: &str = include_str!("fragment.qinc");
const CONSTANTS: &str = include_str!("constants.qasm");
const QUAD: usize = 64;
const TILE: usize = 256 * QUAD;
const INPUT_WORDS: usize = 16;

/// Where a word of the output lies.
#[derive(Clone, Copy)]
struct Place {
    quad: u32,
    sample: u32,
    lane: u32,
}

pub(crate) struct DrawingTest {
    pub(crate) name: &'static str,
    source: &'static str,
    /// The bytes that it draws. The rest of their tiles must be cleared.
    bytes: Range<usize>,
    /// A word of the output, given value 0. The input's words are that value's first 16 multiples.
    expected: fn(u32, Place) -> u32,
}

const fn test(
    name: &'static str,
    source: &'static str,
    expected: fn(u32, Place) -> u32,
) -> DrawingTest {
    DrawingTest {
        name,
        source,
        bytes: 0..TILE,
        expected,
    }
}

pub(crate) const DRAWING_TESTS: [DrawingTest; 9] = [
    test("triangle_covers_a_tile", CONSTANTS, |value, _| value),
    test(
        "samples_keep_their_order",
        include_str!("samples.qasm"),
        |value, at| value.wrapping_add(at.sample),
    ),
    test(
        "lanes_follow_pixels",
        include_str!("lanes.qasm"),
        |value, at| value.wrapping_add(5 * at.lane),
    ),
    DrawingTest {
        bytes: 54 * TILE..57 * TILE,
        ..test(
            "quads_lie_in_rows",
            include_str!("quads.qasm"),
            |value, at| value.wrapping_add(at.quad),
        )
    },
    DrawingTest {
        bytes: 21 * QUAD..TILE + 35 * QUAD,
        ..test("windows_clip_to_quads", CONSTANTS, |value, _| value)
    },
    test(
        "quads_rotate",
        include_str!("rotations.qasm"),
        |value, at| value.wrapping_add((at.lane + at.sample) % 4),
    ),
    test(
        "shaders_have_all_registers",
        include_str!("registers.qasm"),
        |value, _| value.wrapping_mul(64).wrapping_add((0..64).sum()),
    ),
    test("loops_look_up", include_str!("loop.qasm"), sum_of_input),
    DrawingTest {
        bytes: 0..QUAD,
        ..test(
            "idle_lanes_work",
            include_str!("idle_lanes.qasm"),
            sum_of_input,
        )
    },
];

fn sum_of_input(value: u32, _: Place) -> u32 {
    input(value).into_iter().fold(0, u32::wrapping_add)
}

fn input(value: u32) -> [u32; INPUT_WORDS] {
    std::array::from_fn(|n| value.wrapping_mul(n as u32 + 1))
}

struct Shader(vc4_qasm::Program);

impl Shader {
    fn new(source: &str) -> Result<Self> {
        Ok(Self(vc4_qasm::assemble(&format!("{PRELUDE}{source}"))?))
    }

    /// Draws each range of bytes, and stores the tiles.
    fn draw(
        &self,
        pad: &mut Sketchpad,
        value: u32,
        tiles: Range<usize>,
        ranges: impl IntoIterator<Item = Range<usize>>,
    ) -> Result<(Vec<u32>, Duration)> {
        let declared = self.0.uniforms()?;
        let word = |uniform: &Uniform| match *uniform {
            Uniform::Value(_) => value,
            Uniform::Limit { span, .. } => 4 * INPUT_WORDS as u32 - span,
            Uniform::Base { offset, .. } => offset,
            Uniform::Address => 0,
        };
        let uniforms = Vec::from_iter(declared.iter().map(word));
        let is_lookup = |uniform: &&Uniform| matches!(uniform, Uniform::Base { .. });
        let stroke = |bytes| Stroke {
            code: self.0.words(),
            lookups: declared.iter().filter(is_lookup).count(),
            uniforms: &uniforms,
            bytes,
        };
        let strokes = Vec::from_iter(ranges.into_iter().map(stroke));
        Ok(pad.draw(&input(value), tiles, &strokes)?)
    }
}

impl DrawingTest {
    pub(crate) fn run(&self, pad: &mut Sketchpad, rounds: u32) -> Result<()> {
        let shader = Shader::new(self.source)?;
        let tiles = self.bytes.start / TILE..self.bytes.end.div_ceil(TILE);
        repeat(rounds, |round| {
            let value = (round + 1).wrapping_mul(0x9E37_79B9);
            let (frame, _) = shader.draw(pad, value, tiles.clone(), [self.bytes.clone()])?;
            let mut words = (0..).zip(frame).map(|(n, found)| {
                let (quad, sample, lane) = (n / 16, n / 4 % 4, n % 4);
                let is_drawn = self.bytes.contains(&(4 * n as usize));
                let expected = (self.expected)(value, Place { quad, sample, lane });
                (n, found, if is_drawn { expected } else { 0 })
            });
            let wrong = words.find(|(_, found, expected)| found != expected);
            Ok(wrong.map(|(n, found, expected)| {
                format!("word {n} is {found:#010x}, not {expected:#010x}")
            }))
        })
    }
}

/// What a job, a tile and a draw cost. The model has a source for the first alone.
pub(crate) fn time(
    pads: &mut Pair<Sketchpad>,
    subject: &Subject,
    report: &mut Report,
) -> Result<()> {
    const MORE: usize = 48;
    let shader = Shader::new(CONSTANTS)?;
    let costs = |pad: &mut Sketchpad, repeats: u32| {
        let mut quickest = |tiles: usize, draws: usize| {
            let mut best = Duration::MAX;
            for _ in 0..=repeats {
                let quads = (0..draws).map(|n| n * QUAD..(n + 1) * QUAD);
                best = best.min(shader.draw(pad, 1, 0..tiles, quads)?.1);
            }
            Result::Ok(best.as_secs_f64() * 1e6)
        };
        let job = quickest(1, 1)?;
        let each = |time: f64| (time - job) / MORE as f64;
        Result::Ok([
            job,
            each(quickest(1 + MORE, 1)?),
            each(quickest(1, 1 + MORE)?),
        ])
    };
    let (board, twin) = (
        costs(&mut pads.board, 10 * subject.repeats())?,
        costs(&mut pads.twin, 0)?,
    );
    for (n, name) in ["job_us", "empty_tile_us", "draw_us"]
        .into_iter()
        .enumerate()
    {
        report.add_row(
            name,
            &[
                (subject.origin(), figure(board[n])),
                ("modelled", figure(twin[n])),
            ],
        );
    }
    Ok(())
}
