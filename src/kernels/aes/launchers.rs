//! The AES kernels, as the modes see them.

use std::ptr;

use super::{RoundKeys, blocks, ctr, xts};
use crate::error::Result;
use crate::kernels::engine::Stage;
use crate::kernels::runs::{
    Block128, BlockRun, ChainRun, CounterRun, Direction, FeedbackLaunchers, Io, Launchers,
    XtsLaunchers, XtsRun,
};

/// What a run with another key adds for its script and its padding.
const NEW_KEY_BYTES: usize = 32 << 10;

impl Launchers for RoundKeys {
    type Block = Block128;

    fn blocks_footprint(&self, len: usize, previous: Option<&Self>) -> usize {
        len + previous.map_or(0, |_| NEW_KEY_BYTES)
    }

    fn ecb(
        stage: &mut Stage,
        direction: Direction,
        runs: &[BlockRun<'_, Self>],
    ) -> Result<Vec<Io>> {
        let each = |run: &BlockRun<'_, Self>| blocks::ecb(stage, run.keys, direction, run.len);
        runs.iter().map(each).collect()
    }

    fn cbc_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        let each =
            |run: &ChainRun<'_, Self>| blocks::cbc_decrypt(stage, run.keys, &run.iv, run.len);
        runs.iter().map(each).collect()
    }

    fn ctr_footprint(run: &CounterRun<'_, Self>, previous: Option<&Self>) -> usize {
        run.footprint(previous)
    }

    fn ctr(stage: &mut Stage, runs: &[CounterRun<'_, Self>]) -> Result<Vec<Io>> {
        ctr::ctr(stage, runs)
    }
}

impl XtsLaunchers for RoundKeys {
    fn xts_footprint(run: &XtsRun<'_, Self>, previous: Option<&Self>) -> usize {
        let is_new_key = previous.is_some_and(|previous| !ptr::eq(previous, run.data_keys));
        run.footprint() + usize::from(is_new_key) * NEW_KEY_BYTES
    }

    fn xts(stage: &mut Stage, direction: Direction, runs: &[XtsRun<'_, Self>]) -> Result<Vec<Io>> {
        let mut each = Vec::with_capacity(runs.len());
        for same_key in runs.chunk_by(|a, b| ptr::eq(a.data_keys, b.data_keys)) {
            each.extend(xts::xts(stage, direction, same_key)?);
        }
        Ok(each)
    }
}

impl FeedbackLaunchers for RoundKeys {
    fn cfb_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        let each =
            |run: &ChainRun<'_, Self>| blocks::cfb_decrypt(stage, run.keys, &run.iv, run.len);
        runs.iter().map(each).collect()
    }
}
