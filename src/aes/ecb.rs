//! Independent blocks, as a mode for the pipeline.

use super::AesKey;
use crate::Result;
use crate::kernels::aes::{self, BATCH_BYTES, Direction};
use crate::kernels::engine::{Region, Stage};
use crate::modes::break_even::THRESHOLDS;
use crate::modes::buffer::Buffer;
use crate::modes::pipeline::{Batch, Mode, Stream};

/// Encrypts or decrypts whole blocks, each on its own.
pub(super) fn apply(key: &AesKey, direction: Direction, blocks: Buffer<'_>) -> Result<()> {
    Stream::new(key.device(), Ecb { key, direction }, blocks).run()
}

struct Ecb<'a> {
    key: &'a AesKey,
    direction: Direction,
}

impl Mode for Ecb<'_> {
    type Results = Vec<Region>;

    fn worth_a_launch(_streams: usize, bytes: usize) -> bool {
        bytes >= THRESHOLDS.blocks
    }

    fn launch(stage: &mut Stage, streams: &[&mut Stream<'_, Self>]) -> Result<Batch<Vec<Region>>> {
        let Ecb { key, direction } = streams[0].mode;
        let input = streams[0].waiting(BATCH_BYTES);
        let (keys, len) = (key.round_keys(), input.len());
        let io = aes::ecb(stage, direction, &[aes::BlockRun { keys, len }])?[0];
        stage.write_bytes(io.input, input);
        Ok(Batch::of_one_stream(vec![io.output]))
    }

    fn on_cpu(&mut self, data: &mut [u8]) {
        self.key.cpu().apply(self.direction, data);
    }
}
