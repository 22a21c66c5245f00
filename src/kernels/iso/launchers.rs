//! The frames' kernels, as the modes see them. None exists yet, so only CPU devices work.

use super::Keys;
use crate::error::Result;
use crate::kernels::engine::Stage;
use crate::kernels::runs::{
    BlockRun, ChainRun, CounterRun, Direction, Io, Launchers, XtsLaunchers, XtsRun,
};

fn no_kernel() -> Result<Vec<Io>> {
    Err(crate::v3d::Error::InvalidUse("the cipher has no kernel").into())
}

impl<const BLOCK: usize> Launchers for Keys<BLOCK>
where
    [u8; BLOCK]: Default,
{
    type Block = [u8; BLOCK];

    fn blocks_footprint(&self, len: usize, _: Option<&Self>) -> usize {
        len
    }

    fn ecb(_: &mut Stage, _: Direction, _: &[BlockRun<'_, Self>]) -> Result<Vec<Io>> {
        no_kernel()
    }

    fn cbc_decrypt(_: &mut Stage, _: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        no_kernel()
    }

    fn ctr_footprint(run: &CounterRun<'_, Self>, _: Option<&Self>) -> usize {
        run.len
    }

    fn ctr(_: &mut Stage, _: &[CounterRun<'_, Self>]) -> Result<Vec<Io>> {
        no_kernel()
    }
}

impl XtsLaunchers for Keys<16> {
    fn xts_footprint(run: &XtsRun<'_, Self>, _: Option<&Self>) -> usize {
        run.len
    }

    fn xts(_: &mut Stage, _: Direction, _: &[XtsRun<'_, Self>]) -> Result<Vec<Io>> {
        no_kernel()
    }
}
