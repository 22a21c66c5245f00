//! The backends that the `cipher` crate's block traits call, made from a function.

use std::marker::PhantomData;

use cipher::array::{Array, ArraySize};
use cipher::consts::U160;
use cipher::{
    BlockCipherDecBackend, BlockCipherEncBackend, BlockModeDecBackend, BlockModeEncBackend,
    BlockSizeUser, InOut, InOutBuf, ParBlocks, ParBlocksSizeUser,
};

use super::calls::or_panic;
use crate::error::Result;

pub(crate) type Blocks<'i, 'o, N> = InOutBuf<'i, 'o, Array<u8, N>>;

/// Processes blocks of `N` bytes with `F`.
pub(crate) struct Backend<N, F>(F, PhantomData<N>);

impl<N: ArraySize, F: FnMut(Blocks<'_, '_, N>) -> Result<()>> Backend<N, F> {
    pub(crate) fn of_mode(process: F) -> Self {
        Self(process, PhantomData)
    }
}

impl<N: ArraySize, F: Fn(Blocks<'_, '_, N>) -> Result<()>> Backend<N, F> {
    pub(crate) fn of_cipher(process: F) -> Self {
        Self(process, PhantomData)
    }
}

impl<N: ArraySize, F> BlockSizeUser for Backend<N, F> {
    type BlockSize = N;
}

impl<N: ArraySize, F> ParBlocksSizeUser for Backend<N, F> {
    // The mode crates keep several arrays of this many blocks on the stack. Unoptimised, they and
    // our call must fit 64 KiB, and this is the most whole short passes that do.
    type ParBlocksSize = U160;
}

/// Safe code cannot turn an `InOut` into an `InOutBuf` of one, so this goes through a copy.
fn alone<N: ArraySize>(
    mut block: InOut<'_, '_, Array<u8, N>>,
    process: impl FnOnce(Blocks<'_, '_, N>) -> Result<()>,
) {
    let mut copy = block.clone_in();
    or_panic(process(InOutBuf::from_mut(&mut copy)));
    *block.get_out() = copy;
}

impl<N: ArraySize, F: Fn(Blocks<'_, '_, N>) -> Result<()>> BlockCipherEncBackend for Backend<N, F> {
    fn encrypt_block(&self, block: InOut<'_, '_, Array<u8, N>>) {
        alone(block, &self.0);
    }

    fn encrypt_par_blocks(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        or_panic(self.0(blocks.into_buf()));
    }

    fn encrypt_tail_blocks(&self, blocks: Blocks<'_, '_, N>) {
        or_panic(self.0(blocks));
    }
}

impl<N: ArraySize, F: Fn(Blocks<'_, '_, N>) -> Result<()>> BlockCipherDecBackend for Backend<N, F> {
    fn decrypt_block(&self, block: InOut<'_, '_, Array<u8, N>>) {
        alone(block, &self.0);
    }

    fn decrypt_par_blocks(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        or_panic(self.0(blocks.into_buf()));
    }

    fn decrypt_tail_blocks(&self, blocks: Blocks<'_, '_, N>) {
        or_panic(self.0(blocks));
    }
}

impl<N: ArraySize, F> BlockModeEncBackend for Backend<N, F>
where
    F: FnMut(Blocks<'_, '_, N>) -> Result<()>,
{
    fn encrypt_block(&mut self, block: InOut<'_, '_, Array<u8, N>>) {
        alone(block, &mut self.0);
    }

    fn encrypt_par_blocks(&mut self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        or_panic(self.0(blocks.into_buf()));
    }

    fn encrypt_tail_blocks(&mut self, blocks: Blocks<'_, '_, N>) {
        or_panic(self.0(blocks));
    }
}

impl<N: ArraySize, F> BlockModeDecBackend for Backend<N, F>
where
    F: FnMut(Blocks<'_, '_, N>) -> Result<()>,
{
    fn decrypt_block(&mut self, block: InOut<'_, '_, Array<u8, N>>) {
        alone(block, &mut self.0);
    }

    fn decrypt_par_blocks(&mut self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        or_panic(self.0(blocks.into_buf()));
    }

    fn decrypt_tail_blocks(&mut self, blocks: Blocks<'_, '_, N>) {
        or_panic(self.0(blocks));
    }
}
