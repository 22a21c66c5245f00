//! The AES kernels, as the modes see them.

use super::placement::Extent;
use super::{RoundKeys, blocks, ctr, drm, xts, zero_copy};
use crate::error::Result;
use crate::kernels::engine::{Path, Stage};
use crate::kernels::runs::{
    Block128, BlockRun, ChainRun, CounterRun, Direction, FeedbackLaunchers, Io, Launchers,
    XtsLaunchers, XtsRun, ZeroCopyCtr, ZeroCopyXts,
};

impl Launchers for RoundKeys {
    type Block = Block128;

    const HAS_SHADERS: bool = true;

    const ZERO_COPY_CTR: Option<ZeroCopyCtr<Self>> = Some(zero_copy::ctr_in_place);

    fn blocks_footprint(&self, len: usize, previous: Option<&Self>) -> usize {
        Extent::new(self, len).footprint(previous)
    }

    fn ecb(
        stage: &mut Stage,
        direction: Direction,
        runs: &[BlockRun<'_, Self>],
    ) -> Result<Vec<Io>> {
        match stage.path() {
            Path::Direct => blocks::ecb(stage, direction, runs),
            Path::Drm => drm::ecb(stage, direction, runs),
        }
    }

    fn cbc_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        match stage.path() {
            Path::Direct => blocks::cbc_decrypt(stage, runs),
            Path::Drm => drm::cbc_decrypt(stage, runs),
        }
    }

    #[inline]
    fn ctr_footprint(run: &CounterRun<'_, Self>, previous: Option<&Self>) -> usize {
        run.footprint(previous)
    }

    fn ctr(stage: &mut Stage, runs: &[CounterRun<'_, Self>]) -> Result<Vec<Io>> {
        match stage.path() {
            Path::Direct => ctr::ctr(stage, runs),
            Path::Drm => drm::ctr(stage, runs),
        }
    }
}

impl XtsLaunchers for RoundKeys {
    const ZERO_COPY_XTS: Option<ZeroCopyXts<Self>> = Some(zero_copy::xts_in_place);

    fn xts_footprint(run: &XtsRun<'_, Self>, previous: Option<&Self>) -> usize {
        run.extent().footprint_with_extras(previous)
    }

    fn xts(stage: &mut Stage, direction: Direction, runs: &[XtsRun<'_, Self>]) -> Result<Vec<Io>> {
        match stage.path() {
            Path::Direct => xts::xts(stage, direction, runs),
            Path::Drm => drm::xts(stage, direction, runs),
        }
    }
}

impl FeedbackLaunchers for RoundKeys {
    fn cfb_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        match stage.path() {
            Path::Direct => blocks::cfb_decrypt(stage, runs),
            Path::Drm => drm::cfb_decrypt(stage, runs),
        }
    }
}
