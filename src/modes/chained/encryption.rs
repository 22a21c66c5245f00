//! CBC encryption, which is serial within a stream and parallel across streams.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::Chaining;
use super::chain::Chain;
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::Result;
use crate::kernels::engine::Stage;
use crate::kernels::runs::{CbcLaunchers, CbcRun};
use crate::modes::cipher::{BlockOf, CpuLoop, Schedule, xor};
use crate::modes::cursor::Cursor;

/// Marks CBC encryption.
pub enum CbcEncryption {}

impl<S: Schedule<Keys: CbcLaunchers>> Chaining<S> for CbcEncryption {
    const NAME: &str = "CbcEnc";
    const TAKES_PARTIAL_BLOCKS: bool = false;
    type Work = EncryptionWork<S>;

    fn work(schedule: &Arc<S>, chain: Chain, len: usize) -> Self::Work {
        EncryptionWork {
            schedule: Arc::clone(schedule),
            chain,
            cursor: Cursor::new(len),
        }
    }

    fn chain_after(work: &Self::Work) -> Chain {
        work.chain
    }
}

#[derive_where::derive_where(Clone)]
pub(crate) struct EncryptionWork<S> {
    schedule: Arc<S>,
    chain: Chain,
    cursor: Cursor,
}

impl<S: Schedule<Keys: CbcLaunchers>> Work for EncryptionWork<S> {
    type Piece = Range<usize>;
    /// The ciphertext, and the piece and the length of each of its runs.
    type Staged = (<S::Keys as CbcLaunchers>::Ciphertext, Vec<(usize, usize)>);
    type Output = Vec<u8>;

    fn variant(&self) -> Variant {
        Variant::slow(self.schedule.family())
    }

    fn break_even(&self) -> BreakEven {
        BreakEven::CBC_ENCRYPTION
    }

    fn cost(&self) -> usize {
        self.cursor.left()
    }

    fn processed(&self) -> usize {
        self.cursor.done
    }

    fn take(&mut self, _: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Range<usize>> {
        // The next piece needs the ciphertext of the last.
        let untaken = (self.cursor.untaken()).filter(|_| self.cursor.taken == self.cursor.done)?;
        if plan.pieces().len() == S::Keys::MOST_RUNS {
            return plan.close();
        }
        Some(self.cursor.take(untaken.min(S::Keys::longest_run())))
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Self::Staged> {
        // A QPU runs as long as its longest stream, so streams of like length belong together.
        let lens = pieces.iter().map(|taken| taken.piece.len());
        let mut order = Vec::from_iter(lens.enumerate());
        order.sort_by_key(|&(_, len)| Reverse(len));
        let runs = order.iter().map(|&(index, _)| {
            let Taken { work, data, piece } = pieces[index];
            CbcRun {
                keys: work.schedule.keys(),
                iv: work.chain.last_block(),
                plaintext: &data.input()[piece.clone()],
            }
        });
        Ok((S::Keys::cbc_encrypt(stage, &Vec::from_iter(runs))?, order))
    }

    fn read(stage: &Stage, (ciphertext, order): Self::Staged) -> Vec<Vec<u8>> {
        let mut outputs = vec![Vec::new(); order.len()];
        (order.iter()).for_each(|&(index, len)| outputs[index].reserve_exact(len));
        S::Keys::read_ciphertext(&ciphertext, stage, |run, block| {
            outputs[order[run].0].extend_from_slice(block.as_ref());
        });
        outputs
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        piece: &Range<usize>,
        ciphertext: &mut Vec<u8>,
        _: &Stage,
    ) -> Result<(), Wrong> {
        data.output()[piece.clone()].copy_from_slice(ciphertext);
        self.chain.push(ciphertext);
        self.cursor.done = piece.end;
        Ok(())
    }

    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        let rest = data.in_place_from(self.cursor.finish());
        self.schedule.run_on_cpu(Message::<S> {
            iv: self.chain.last_block(),
            blocks: rest,
        });
        self.chain.push(rest);
        Ok(())
    }
}

struct Message<'a, S: Schedule> {
    iv: BlockOf<S>,
    blocks: &'a mut [u8],
}

impl<S: Schedule> CpuLoop for Message<'_, S> {
    #[inline(always)]
    fn run(self, _: usize, encrypt: impl Fn(&mut [u8])) {
        let mut chained = self.iv;
        let chained = chained.as_mut();
        for block in self.blocks.chunks_exact_mut(S::BLOCK_BYTES) {
            xor(chained, block);
            encrypt(chained);
            block.copy_from_slice(chained);
        }
    }
}
