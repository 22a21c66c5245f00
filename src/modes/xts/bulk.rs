//! XTS as a mode for the pipeline.
//!
//! The second step of ciphertext stealing needs the result of the first. So a round begins by
//! computing its first steps aside, and a sector's output is still written all at once.

use zeroize::Zeroizing;

use super::cpu::CpuXts;
use super::sectors::{Layout, Sector};
use crate::Result;
use crate::aes::{AesKey, BLOCK};
use crate::kernels::aes::{self, BATCH_BYTES, Direction, Io, XtsRun};
use crate::kernels::engine::{Engine, Region, Stage};
use crate::modes::break_even::THRESHOLDS;
use crate::modes::pipeline::{Batch, Mode, Stream};

/// Bounds the time of a first step's launch, where each lane moves its tweak through a whole sector.
const LONGEST_ROUND: usize = 1 << 30;

pub(super) struct Xts<'a> {
    data_key: &'a AesKey,
    tweak_key: &'a AesKey,
    direction: Direction,
    layout: Layout,
    /// Where the output ends.
    offset: usize,
    aside: Aside,
}

/// The first step of stealing for this round's sectors that steal, which are neighbours.
#[derive(Default)]
struct Aside {
    first_sector: usize,
    blocks: Zeroizing<Vec<[u8; BLOCK]>>,
}

/// What a run processes.
enum Part {
    /// Ordinary blocks, from this offset on.
    Body(usize),
    /// The second step of stealing.
    Stealing(Sector),
}

impl<'a> Xts<'a> {
    pub(super) fn new(keys: [&'a AesKey; 2], direction: Direction, layout: Layout) -> Self {
        Self {
            data_key: keys[0],
            tweak_key: keys[1],
            direction,
            layout,
            offset: 0,
            aside: Aside::default(),
        }
    }

    fn queue(&self, stage: &mut Stage, runs: &[XtsRun]) -> Result<Vec<Io>> {
        aes::xts(stage, self.direction, runs)
    }

    /// The run for step 0 or 1 of a sector's stealing.
    fn stealing_run(&self, sector: &Sector, step: usize) -> XtsRun<'a> {
        XtsRun {
            data_keys: self.data_key.round_keys(),
            tweak_keys: self.tweak_key.round_keys(),
            tweak: sector.tweak,
            first_block: sector.stealing_blocks(self.direction)[step],
            len: BLOCK,
        }
    }

    /// Chooses the sectors of a round that steal, and tells how much of `len` bytes the round covers.
    fn stealing_sectors(&self, len: usize) -> (Vec<Sector>, usize) {
        let (mut sectors, mut footprint) = (Vec::new(), 0);
        let all = self.layout.sectors(self.offset..self.offset + len);
        for sector in all.filter(Sector::steals) {
            let before = sector.start - self.offset;
            footprint += self.stealing_run(&sector, 0).footprint(None);
            if footprint > BATCH_BYTES || before >= LONGEST_ROUND {
                return (sectors, before);
            }
            sectors.push(sector);
        }
        (sectors, len)
    }

    /// Takes the first step for one batch of sectors, and tells how much of `input` that covers.
    fn compute_aside(&self, engine: &Engine, input: &[u8]) -> Result<(Aside, usize)> {
        let (sectors, covered) = self.stealing_sectors(input.len());
        let Some(first_sector) = sectors.first().map(|sector| sector.index) else {
            return Ok((Aside::default(), covered));
        };

        let fill = |stage: &mut Stage| {
            let runs = sectors.iter().map(|sector| self.stealing_run(sector, 0));
            let ios = self.queue(stage, &runs.collect::<Vec<_>>())?;
            for (io, sector) in ios.iter().zip(&sectors) {
                stage.write_bytes(io.input, &input[sector.body_end() - self.offset..][..BLOCK]);
            }
            Ok(ios)
        };
        let drain = |stage: &Stage, ios: Vec<Io>| {
            let mut blocks = Zeroizing::new(vec![[0; BLOCK]; ios.len()]);
            for (io, block) in ios.iter().zip(blocks.iter_mut()) {
                stage.read_bytes(io.output, block);
            }
            Ok(Aside {
                first_sector,
                blocks,
            })
        };
        Ok((engine.run_once(fill, drain)?, covered))
    }

    /// Chooses whole sectors from `start..end` for a batch, or part of one that no batch can hold.
    fn plan(&self, start: usize, end: usize) -> (Vec<XtsRun<'a>>, Vec<Part>) {
        let (mut runs, mut parts) = (Vec::new(), Vec::new());
        let mut footprint = 0;
        for sector in self.layout.sectors(start..end) {
            let offset = start.max(sector.start);
            let len = sector.body_end() - offset;
            let body = (len > 0).then(|| XtsRun {
                data_keys: self.data_key.round_keys(),
                tweak_keys: self.tweak_key.round_keys(),
                tweak: sector.tweak,
                first_block: sector.block_at(offset),
                len: len.min(BATCH_BYTES),
            });
            let stealing = sector.steals().then(|| self.stealing_run(&sector, 1));
            footprint +=
                (body.iter().chain(&stealing).map(|run| run.footprint(None))).sum::<usize>();
            let fits = len <= BATCH_BYTES && footprint <= BATCH_BYTES;
            if !fits && !runs.is_empty() {
                break;
            }
            parts.extend(body.as_ref().map(|_| Part::Body(offset)));
            runs.extend(body);
            if !fits {
                break;
            }
            parts.extend(stealing.as_ref().map(|_| Part::Stealing(sector)));
            runs.extend(stealing);
        }
        (runs, parts)
    }
}

impl Mode for Xts<'_> {
    type Results = Vec<Region>;

    fn worth_a_launch(_streams: usize, bytes: usize) -> bool {
        bytes >= THRESHOLDS.xts
    }

    fn begin_round(engine: &Engine, streams: &mut [&mut Stream<'_, Self>]) -> Result<()> {
        for stream in streams {
            let input = stream.waiting(usize::MAX);
            let (aside, covered) = stream.mode.compute_aside(engine, input)?;
            stream.mode.aside = aside;
            stream.limit_round(covered);
        }
        Ok(())
    }

    fn launch(stage: &mut Stage, streams: &[&mut Stream<'_, Self>]) -> Result<Batch<Vec<Region>>> {
        let (xts, input) = (&streams[0].mode, streams[0].waiting(usize::MAX));
        let start = xts.offset + streams[0].in_flight().len();
        let (runs, parts) = xts.plan(start, start + input.len());
        let mut results = Vec::with_capacity(runs.len());
        for (io, part) in xts.queue(stage, &runs)?.into_iter().zip(parts) {
            results.push(io.output);
            match part {
                Part::Body(offset) => {
                    stage.write_bytes(io.input, &input[offset - start..][..io.input.len()]);
                }
                Part::Stealing(sector) => {
                    let aside = &xts.aside.blocks[sector.index - xts.aside.first_sector];
                    let partial = &input[sector.body_end() + BLOCK - start..sector.end - start];
                    stage.write_bytes(io.input, aside);
                    stage.write_bytes(io.input, partial);
                    // Staged only to be written out together with the rest of the sector.
                    results.push(stage.push_bytes(&aside[..partial.len()])?);
                }
            }
        }
        Ok(Batch::of_one_stream(results))
    }

    fn consumed(&mut self, input: &[u8]) {
        self.offset += input.len();
    }

    fn on_cpu(&mut self, data: &mut [u8]) {
        let cpu = CpuXts {
            data_key: self.data_key.cpu(),
            tweak_key: self.tweak_key.cpu(),
            direction: self.direction,
        };
        let start = self.offset;
        self.offset += data.len();
        for sector in self.layout.sectors(start..self.offset) {
            let range = sector.start.saturating_sub(start)..sector.end - start;
            cpu.finish_sector(&sector, &mut data[range]);
        }
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use super::*;
    use crate::{Device, XtsSectors};

    #[test]
    fn a_round_of_huge_sectors_ends_at_the_first_one_past_its_limit() {
        let key = AesKey::new(&Device::emulated().unwrap(), &[0; 16]);
        let size = (16 << 20) - 1;
        let layout = XtsSectors::plain64(size, 0).layout(100 * size).unwrap();
        let xts = Xts::new([&key; 2], Direction::Encrypt, layout);
        let (sectors, covered) = xts.stealing_sectors(100 * size);
        assert_eq!((sectors.len(), covered), (65, 65 * size));
    }
}
