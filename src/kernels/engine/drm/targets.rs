//! A stage's targets, and the proof that each job ran to its end.
//!
//! Linux completes a job without an error when it resets the GPU, and the target then holds what
//! it held before. So each job draws a fresh number into one more tile, which is stored last.

use std::mem;

use super::DRM_PROBE;
use crate::error::Result;
use crate::kernels::engine::{QUAD, Region, Stage, TILE};
use crate::v3d::Error;
use crate::v3d::drm::MOST_TILES;

/// One word for each sample.
pub(super) type JobNumber = [u32; 4];

#[derive(Default)]
pub(in crate::kernels::engine) struct Targets {
    /// Each target with the rest of its last tile, and one more.
    rooms: Vec<Region>,
    /// The proofs that have not been looked at, since fetching cached memory takes a while.
    proofs: Vec<(Region, JobNumber)>,
}

impl Targets {
    pub(in crate::kernels::engine) fn clear(&mut self) {
        self.rooms.clear();
        self.proofs.clear();
    }

    /// The room from the start of `target` on.
    pub(super) fn frame_of(&self, target: Region) -> Result<Region> {
        let room = self.rooms.iter().find(|room| room.contains(target));
        let frame = room.and_then(|room| {
            let start = target.offset - room.offset;
            (start.is_multiple_of(TILE)).then(|| room.slice(start..room.len()))
        });
        Ok(frame.ok_or(Error::InvalidUse("a render starts at a tile of a target"))?)
    }
}

impl Stage {
    pub(crate) const LARGEST_TARGET: usize = (MOST_TILES - 1) * TILE;

    /// A region to render into and then to read. A large one is cached if it can be.
    pub(crate) fn alloc_target(&mut self, len: usize) -> Result<Region> {
        self.add_target(len, Self::alloc_output)
    }

    /// The same, never cached: for what goes from job to job, and for short results.
    pub(crate) fn alloc_scratch_target(&mut self, len: usize) -> Result<Region> {
        self.add_target(len, Self::alloc)
    }

    fn add_target(
        &mut self,
        len: usize,
        alloc: fn(&mut Self, usize) -> Result<Region>,
    ) -> Result<Region> {
        if len > Self::LARGEST_TARGET {
            return Err(Error::InvalidUse("a target is larger than any frame").into());
        }
        let room = alloc(self, len.next_multiple_of(TILE) + TILE)?;
        self.targets.rooms.push(room);
        Ok(room.slice(0..len))
    }

    /// Must come before a job that overwrites `stored`, where an earlier one's proof may lie.
    pub(super) fn save_proofs_in(&mut self, stored: Region) -> Result<()> {
        if (self.targets.proofs.iter()).any(|&(place, _)| stored.contains(place)) {
            self.pool.fetch()?;
            self.check_proofs()?;
        }
        Ok(())
    }

    /// Notes a job that Linux has called complete.
    pub(super) fn expect_proof(&mut self, place: Region, number: JobNumber) -> Result<()> {
        if place.cached.is_none() {
            return self.check_proof(place, number);
        }
        self.targets.proofs.push((place, number));
        Ok(())
    }

    /// Cached memory must have been fetched.
    pub(in crate::kernels::engine) fn check_proofs(&mut self) -> Result<()> {
        let mut proofs = mem::take(&mut self.targets.proofs).into_iter();
        proofs.try_for_each(|(place, number)| self.check_proof(place, number))
    }

    /// The words may come in any order, so that a surprising layout is the probe's to report. If
    /// only some are there, the job has ended, but the GPU does not store what the shaders expect.
    fn check_proof(&self, place: Region, number: JobNumber) -> Result<()> {
        let mut found = [0; QUAD / 4];
        self.read_words(place, &mut found);
        let kernel = DRM_PROBE.kernel.name;
        match number.iter().filter(|word| found.contains(word)).count() {
            0 => Err(Error::Reset.into()),
            count if count < number.len() => Err(crate::error::Error::SelfTest { kernel }),
            _ => Ok(()),
        }
    }
}
