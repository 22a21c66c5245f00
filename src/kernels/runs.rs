//! What a mode asks of a block cipher's kernels. Nothing here names a cipher.
//!
//! A *run* is consecutive data under one key. A launcher takes a list of runs, whose keys may
//! differ but have one size, queues the launches that they share, and returns the regions for each
//! run's data. A run's *footprint* is how much of [`BATCH_BYTES`] it takes, given the key of the
//! run before it.

use super::engine::{Place, QPUS, Region, Stage};
use crate::error::Result;

/// What all QPUs take at a time. A batch of whole rounds leaves none of them idle.
pub(crate) const ROUND_BYTES: usize = QPUS * 2048;

/// The most footprint for one stage, which always fits it. Small enough that a few megabytes
/// already overlap copying with computing, and large enough that starting and ending a launch take
/// only about 5% of its time.
pub(crate) const BATCH_BYTES: usize = 29 * ROUND_BYTES;

/// Runs that lie in a caller's buffer must start at multiples of this, unless they continue an
/// XTS sector.
pub(crate) const ZERO_COPY_GRAIN: usize = 128;

/// The block that XTS and GCM need.
pub(crate) type Block128 = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

/// Where the caller puts a run's data, and where it finds the result.
#[derive(Clone, Copy)]
pub(crate) struct Io {
    pub(crate) input: Region,
    pub(crate) output: Region,
}

/// Whole blocks, each on its own.
pub(crate) struct BlockRun<'a, K> {
    pub(crate) keys: &'a K,
    pub(crate) len: usize,
}

/// Ciphertext in which each block needs the one before it.
pub(crate) struct ChainRun<'a, K: Launchers> {
    pub(crate) keys: &'a K,
    /// Stands before the first block.
    pub(crate) iv: K::Block,
    pub(crate) len: usize,
}

/// Keystream from consecutive counters. Their value decides the layout, so they must be public.
pub(crate) struct CounterRun<'a, K: Launchers> {
    pub(crate) keys: &'a K,
    /// The last four bytes count, big-endian, and must not wrap within the run.
    pub(crate) counter: K::Block,
    pub(crate) len: usize,
}

/// Consecutive whole blocks of one XTS data unit, which has at most 2^20 of them.
pub(crate) struct XtsRun<'a, K> {
    pub(crate) data_keys: &'a K,
    pub(crate) tweak_keys: &'a K,
    /// Not yet encrypted.
    pub(crate) tweak: Block128,
    pub(crate) first_block: usize,
    pub(crate) len: usize,
}

/// Launches runs under one key that follow one another from a place in their caller's buffer.
pub(crate) type ZeroCopyCtr<K> = fn(&mut Stage, &[CounterRun<'_, K>], Place) -> Result<()>;

/// The same for XTS.
pub(crate) type ZeroCopyXts<K> = fn(&mut Stage, Direction, &[XtsRun<'_, K>], Place) -> Result<()>;

/// The launchers that every block cipher has, implemented by the type of its keys.
pub(crate) trait Launchers: Sized + Send + Sync + 'static {
    /// An array of 8 or 16 bytes.
    type Block: AsRef<[u8]> + AsMut<[u8]> + Copy + Default + Send + Sync;

    /// Whether all of its launchers but [`CbcLaunchers`] also take a stage of the DRM path.
    const HAS_SHADERS: bool = false;

    const ZERO_COPY_CTR: Option<ZeroCopyCtr<Self>> = None;

    /// For a [`BlockRun`] or a [`ChainRun`] of `len` bytes.
    fn blocks_footprint(&self, len: usize, previous: Option<&Self>) -> usize;

    fn ecb(stage: &mut Stage, direction: Direction, runs: &[BlockRun<'_, Self>])
    -> Result<Vec<Io>>;

    /// Decrypts whole blocks, and XORs each with the one before.
    fn cbc_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>>;

    fn ctr_footprint(run: &CounterRun<'_, Self>, previous: Option<&Self>) -> usize;

    /// XORs the input of each run with its keystream.
    fn ctr(stage: &mut Stage, runs: &[CounterRun<'_, Self>]) -> Result<Vec<Io>>;
}

/// The launchers of XTS.
pub(crate) trait XtsLaunchers: Launchers<Block = Block128> {
    const ZERO_COPY_XTS: Option<ZeroCopyXts<Self>> = None;

    /// `previous` is the data key of the run before.
    fn xts_footprint(run: &XtsRun<'_, Self>, previous: Option<&Self>) -> usize;

    fn xts(stage: &mut Stage, direction: Direction, runs: &[XtsRun<'_, Self>]) -> Result<Vec<Io>>;
}

/// The launchers of the modes that feed ciphertext into the cipher's forward direction.
pub(crate) trait FeedbackLaunchers: Launchers {
    /// XORs each block with the encryption of the one before. The last may be partial.
    fn cfb_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>>;
}

/// Whole blocks of one CBC stream. The launcher writes them itself, interleaved with the others.
pub(crate) struct CbcRun<'a, K: Launchers> {
    pub(crate) keys: &'a K,
    pub(crate) iv: K::Block,
    pub(crate) plaintext: &'a [u8],
}

/// The launcher of CBC encryption, which advances many streams by one block at a time.
pub(crate) trait CbcLaunchers: Launchers {
    /// Where a launch leaves its blocks.
    type Ciphertext: Send;

    const MOST_RUNS: usize;

    /// The most bytes of a run, such that [`MOST_RUNS`](Self::MOST_RUNS) of them fit a stage.
    fn longest_run() -> usize;

    /// Neighbours of like length waste the least.
    fn cbc_encrypt(stage: &mut Stage, runs: &[CbcRun<'_, Self>]) -> Result<Self::Ciphertext>;

    /// Hands over each block with the index of its run, each run's in order.
    fn read_ciphertext(
        ciphertext: &Self::Ciphertext,
        stage: &Stage,
        each: impl FnMut(usize, &Self::Block),
    );
}
