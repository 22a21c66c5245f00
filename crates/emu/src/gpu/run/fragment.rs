//! What only a fragment shader has: coordinates, the scoreboard and writes to the tile buffer.

use super::Shared;
use super::thread::Thread;
use crate::gpu::Vector;
use crate::gpu::isa::Word;
use crate::gpu::stop::Checked;
use crate::gpu::stop::StopKind::{Restriction, Undefined};
use crate::gpu::tile::Quad;
use crate::gpu::timing::ticks;

const SAMPLES: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Scoreboard {
    #[default]
    Unasked,
    Locked,
    Done,
}

/// The pixels of one invocation. Other programs have no quads.
#[derive(Default)]
pub(super) struct Pixels {
    /// The draw's position in the frame.
    pub(super) draw: usize,
    pub(super) quads: Vec<Quad>,
    /// Each element's column, and its row.
    pub(super) coordinates: [Vector; 2],
    pub(super) writes: Vec<Vector>,
    /// The tick at which the tile buffer has taken the last write.
    pub(super) write_done: u64,
    scoreboard: Scoreboard,
}

impl Thread<'_> {
    fn is_fragment_shader(&self) -> bool {
        !self.pixels.quads.is_empty()
    }

    /// Checks that this kind of program may execute the word.
    #[inline]
    pub(super) fn check_kind(&self, shared: &Shared, word: &Word) -> Checked {
        let problem = match self.is_fragment_shader() {
            true if word.shuns_pixels => {
                "a fragment shader uses the VPM, DMA, a lock, the interrupt or tmu_noswap"
            }
            false if word.needs_pixels => {
                "the word uses a register or signal that is meant for graphics"
            }
            _ => return Ok(()),
        };
        Err(shared.judge.fatal(Undefined, problem))
    }

    pub(super) fn lock_scoreboard(&mut self, shared: &mut Shared) -> Checked {
        let (is_late_enough, judge) = (self.issued >= 2, &mut shared.judge);
        let message = "the scoreboard is awaited in the first 2 words";
        judge.require(is_late_enough, Restriction(29), message)?;
        let before = std::mem::replace(&mut self.pixels.scoreboard, Scoreboard::Locked);
        let message = "the scoreboard is awaited twice";
        judge.require(before == Scoreboard::Unasked, Undefined, message)
    }

    pub(super) fn unlock_scoreboard(&mut self, shared: &mut Shared) -> Checked {
        let before = std::mem::replace(&mut self.pixels.scoreboard, Scoreboard::Done);
        let message = "the scoreboard is unlocked without being locked";
        (shared.judge).require(before == Scoreboard::Locked, Undefined, message)
    }

    pub(super) fn write_sample(&mut self, shared: &mut Shared, values: &Vector) -> Checked {
        let is_locked = self.pixels.scoreboard == Scoreboard::Locked;
        let message = "a sample is written outside sbwait and sbdone";
        shared.judge.require(is_locked, Undefined, message)?;
        if self.pixels.writes.len() == SAMPLES {
            let message = "no source says what a fifth write of a sample does";
            return Err(shared.judge.fatal(Undefined, message));
        }
        self.pixels.writes.push(*values);
        let cost = shared.bus.costs.sample_write;
        self.pixels.write_done = shared.tile_port.book(ticks(self.time), cost) + cost;
        Ok(())
    }

    pub(super) fn check_pixels_done(&self, shared: &mut Shared) -> Checked {
        if !self.is_fragment_shader() {
            return Ok(());
        }
        if self.pixels.writes.len() < SAMPLES {
            let message = "the shader ends before it has written four samples";
            return Err(shared.judge.fatal(Undefined, message));
        }
        let is_done = self.pixels.scoreboard == Scoreboard::Done;
        (shared.judge).require(is_done, Undefined, "the shader ends without sbdone")
    }
}
