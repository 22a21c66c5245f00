//! CBC and CFB decryption, where every block needs only the ciphertext before it.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::Chaining;
use super::chain::{Chain, LONGEST_BLOCK};
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong, wipe};
use crate::error::Result;
use crate::kernels::engine::{Path, Region, Stage};
use crate::kernels::runs::{ChainRun, Direction, FeedbackLaunchers, Io, Launchers};
use crate::modes::cipher::{CPU_CHUNK, Schedule, xor};
use crate::modes::cursor::Cursor;

/// Marks decryption in the mode `M`.
pub struct Decryption<M>(PhantomData<M>);

/// Marks CBC.
pub enum Cbc {}

/// Marks CFB.
pub enum Cfb {}

/// What differs between the two.
pub(crate) trait Decrypting<S: Schedule>: 'static {
    const NAME: &str;
    /// CBC decrypts the ciphertext, and CFB encrypts the ciphertext before it.
    const DIRECTION: Direction;

    fn launch(stage: &mut Stage, runs: &[ChainRun<'_, S::Keys>]) -> Result<Vec<Io>>;
}

impl<S: Schedule> Decrypting<S> for Cbc {
    const NAME: &str = "CbcDec";
    const DIRECTION: Direction = Direction::Decrypt;

    fn launch(stage: &mut Stage, runs: &[ChainRun<'_, S::Keys>]) -> Result<Vec<Io>> {
        S::Keys::cbc_decrypt(stage, runs)
    }
}

impl<S: Schedule<Keys: FeedbackLaunchers>> Decrypting<S> for Cfb {
    const NAME: &str = "CfbDec";
    const DIRECTION: Direction = Direction::Encrypt;

    fn launch(stage: &mut Stage, runs: &[ChainRun<'_, S::Keys>]) -> Result<Vec<Io>> {
        S::Keys::cfb_decrypt(stage, runs)
    }
}

impl<S: Schedule, M: Decrypting<S>> Chaining<S> for Decryption<M> {
    const NAME: &str = M::NAME;
    const TAKES_PARTIAL_BLOCKS: bool = matches!(M::DIRECTION, Direction::Encrypt);
    type Work = DecryptionWork<S, M>;

    fn work(schedule: &Arc<S>, chain: Chain, len: usize) -> Self::Work {
        DecryptionWork {
            schedule: Arc::clone(schedule),
            after_done: chain,
            after_taken: chain,
            cursor: Cursor::new(len),
            mode: PhantomData,
        }
    }

    fn chain_after(work: &Self::Work) -> Chain {
        work.after_done
    }
}

#[derive_where::derive_where(Clone)]
pub(crate) struct DecryptionWork<S, M> {
    schedule: Arc<S>,
    after_done: Chain,
    after_taken: Chain,
    cursor: Cursor,
    mode: PhantomData<fn() -> M>,
}

pub(crate) struct Piece {
    before: Chain,
    bytes: Range<usize>,
}

impl<S: Schedule, M: Decrypting<S>> Work for DecryptionWork<S, M> {
    type Piece = Piece;
    type Staged = Vec<Region>;
    type Output = Region;

    fn variant(&self) -> Variant {
        Variant::quick(self.schedule.family(), 0)
    }

    fn runs_on(&self, path: Path) -> bool {
        S::runs_on(path)
    }

    fn break_even(&self) -> BreakEven {
        self.schedule.break_evens().chained_decryption
    }

    fn cost(&self) -> usize {
        self.cursor.left()
    }

    fn processed(&self) -> usize {
        self.cursor.done
    }

    fn take(&mut self, data: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Piece> {
        // A partial block is decrypted again with its new bytes, so no keystream has to be kept.
        let before = self.after_taken;
        let partial = before.partial_block().len();
        let previous = plan.previous(self).map(|work| work.schedule.keys());
        let footprint = |len| self.schedule.keys().blocks_footprint(len, previous);
        let len = plan.claim_part(partial + self.cursor.untaken()?, S::BLOCK_BYTES, footprint)?;
        let bytes = self.cursor.take(len - partial);
        self.after_taken.push(&data.input()[bytes.clone()]);
        Some(Piece { before, bytes })
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Vec<Region>> {
        let runs = pieces.iter().map(|Taken { work, piece, .. }| ChainRun {
            keys: work.schedule.keys(),
            iv: piece.before.last_block(),
            len: piece.before.partial_block().len() + piece.bytes.len(),
        });
        let ios = M::launch(stage, &Vec::from_iter(runs))?;
        let outputs = ios.into_iter().zip(pieces).map(|(io, taken)| {
            let Piece { before, bytes } = taken.piece;
            let partial = before.partial_block();
            let new = partial.len()..partial.len() + bytes.len();
            stage.write_bytes(io.input, partial);
            let input = &taken.data.input()[bytes.clone()];
            stage.write_bytes(io.input.slice(new.clone()), input);
            io.output.slice(new)
        });
        Ok(outputs.collect())
    }

    fn read(_: &Stage, outputs: Vec<Region>) -> Vec<Region> {
        outputs
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        Piece { bytes, .. }: &Piece,
        output: &mut Region,
        stage: &Stage,
    ) -> Result<(), Wrong> {
        self.after_done.push(&data.input()[bytes.clone()]);
        stage.read_bytes(*output, &mut data.output()[bytes.clone()]);
        self.cursor.done = bytes.end;
        Ok(())
    }

    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        let chain = &mut self.after_done;
        let mut feedback = [0; CPU_CHUNK + 2 * LONGEST_BLOCK];
        let rest = data.in_place_from(self.cursor.finish());
        for chunk in rest.chunks_mut(CPU_CHUNK) {
            // The ciphertext, delayed by one block.
            let (carried, skip) = (chain.bytes(), chain.partial_block().len());
            feedback[..carried.len()].copy_from_slice(carried);
            feedback[carried.len()..][..chunk.len()].copy_from_slice(chunk);
            chain.push(chunk);
            let len = (skip + chunk.len()).next_multiple_of(S::BLOCK_BYTES);
            let blocks = match M::DIRECTION {
                Direction::Decrypt => &mut *chunk,
                Direction::Encrypt => &mut feedback[..len],
            };
            self.schedule.apply_on_cpu(M::DIRECTION, blocks);
            xor(chunk, &feedback[skip..]);
        }
        wipe(&mut feedback[..rest.len().min(CPU_CHUNK) + 2 * LONGEST_BLOCK]);
        Ok(())
    }
}
