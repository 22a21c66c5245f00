//! The launchers against the reference crates, with runs whose keys differ.

use std::collections::HashSet;
use std::iter;

use ::aes::{Aes128, Aes256};
use cipher::consts::U16;
use cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockSizeUser, InnerIvInit,
    KeyInit, StreamCipher,
};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_emu::{Board, Report};

use self::Mode::*;
use super::layout::{LANE_BYTES, PASS_BYTES};
use super::*;
use crate::error::Result;
use crate::kernels::engine::{Engine, Stage};
use crate::kernels::runs::BATCH_BYTES;
use crate::kernels::runs::Direction::{Decrypt, Encrypt};
use crate::kernels::runs::{Launchers, XtsLaunchers};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Ecb(Direction),
    Cbc,
    Cfb,
    Ctr,
    /// The blocks for the cipher are copies of the IV.
    EncryptAndXor,
    Xts(Direction),
}

const MODES: [Mode; 8] = [
    Ecb(Encrypt),
    Ecb(Decrypt),
    Cbc,
    Cfb,
    Ctr,
    EncryptAndXor,
    Xts(Encrypt),
    Xts(Decrypt),
];

/// What is public of a run: the number of its key, where in a sector or a count it starts, its length.
#[derive(Clone, Copy)]
struct Shape(usize, usize, usize);

struct Run {
    key: usize,
    first_block: usize,
    iv: Block,
    data: Vec<u8>,
}

struct Work {
    mode: Mode,
    /// A run's tweak key is the one after its own.
    keys: Vec<Vec<u8>>,
    expanded: Vec<RoundKeys>,
    runs: Vec<Run>,
}

impl Work {
    /// The seed decides all secrets.
    fn new(mode: Mode, key_len: usize, shapes: &[Shape], seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut bytes = |len| {
            let mut bytes = vec![0; len];
            random.fill_bytes(&mut bytes);
            bytes
        };
        let last_key = shapes.iter().map(|shape| shape.0).max().unwrap();
        let keys: Vec<_> = (0..last_key + 2).map(|_| bytes(key_len)).collect();
        let run = |&Shape(key, first_block, len): &Shape| {
            let mut iv: Block = bytes(BLOCK_BYTES).try_into().unwrap();
            if mode == Ctr {
                iv[12..].copy_from_slice(&(first_block as u32).to_be_bytes());
            }
            let takes_parts = matches!(mode, Cfb | Ctr | EncryptAndXor);
            let unit = if takes_parts { 1 } else { BLOCK_BYTES };
            Run {
                key,
                first_block,
                iv,
                data: bytes(len.next_multiple_of(unit)),
            }
        };
        Self {
            mode,
            runs: shapes.iter().map(run).collect(),
            expanded: keys.iter().map(|key| RoundKeys::new(key)).collect(),
            keys,
        }
    }

    fn block_run(&self, run: &Run) -> BlockRun<'_> {
        BlockRun {
            keys: &self.expanded[run.key],
            len: run.data.len(),
        }
    }

    fn chain_run(&self, run: &Run) -> ChainRun<'_> {
        let (BlockRun { keys, len }, iv) = (self.block_run(run), run.iv);
        ChainRun { keys, iv, len }
    }

    fn counter_run(&self, run: &Run) -> CounterRun<'_> {
        let (BlockRun { keys, len }, counter) = (self.block_run(run), run.iv);
        CounterRun { keys, counter, len }
    }

    fn xts_run(&self, run: &Run) -> XtsRun<'_> {
        XtsRun {
            data_keys: &self.expanded[run.key],
            tweak_keys: &self.expanded[run.key + 1],
            tweak: run.iv,
            first_block: run.first_block,
            len: run.data.len(),
        }
    }

    fn list<T>(&self, of_run: impl Fn(&Run) -> T) -> Vec<T> {
        self.runs.iter().map(of_run).collect()
    }

    /// Drops the runs that a batch has no room for.
    fn cut_to_a_batch(&mut self) {
        let (mut previous, mut used) = (None, 0);
        let fits = |run: &&Run| {
            let keys = &self.expanded[run.key];
            used += match self.mode {
                Ecb(_) | Cbc | Cfb => keys.blocks_footprint(run.data.len(), previous),
                Ctr => self.counter_run(run).footprint(previous),
                EncryptAndXor => {
                    let extent = placement::Extent::new(keys, run.data.len());
                    extent.footprint_with_extras(previous) + previous.map_or(0, |_| LANE_BYTES)
                }
                Xts(_) => RoundKeys::xts_footprint(&self.xts_run(run), previous),
            };
            previous = Some(keys);
            used <= BATCH_BYTES
        };
        let count = self.runs.iter().take_while(fits).count();
        self.runs.truncate(count);
    }

    fn stage(&self, stage: &mut Stage) -> Result<Vec<Io>> {
        let each = match self.mode {
            Ecb(direction) => ecb(stage, direction, &self.list(|run| self.block_run(run)))?,
            Cbc => blocks::cbc_decrypt(stage, &self.list(|run| self.chain_run(run)))?,
            Cfb => blocks::cfb_decrypt(stage, &self.list(|run| self.chain_run(run)))?,
            Ctr => ctr(stage, &self.list(|run| self.counter_run(run)))?,
            Xts(direction) => xts::xts(stage, direction, &self.list(|run| self.xts_run(run)))?,
            EncryptAndXor => {
                let each = encrypt_and_xor(stage, &self.list(|run| self.block_run(run)))?;
                for (&(blocks, _), run) in each.iter().zip(&self.runs) {
                    stage.write_bytes(blocks, &run.iv.repeat(blocks.len() / BLOCK_BYTES));
                }
                each.into_iter().map(|(_, io)| io).collect()
            }
        };
        for (io, run) in each.iter().zip(&self.runs) {
            stage.write_bytes(io.input, &run.data);
        }
        Ok(each)
    }

    fn expected<C>(&self, run: &Run) -> Vec<u8>
    where
        C: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16> + KeyInit,
    {
        let [aes, tweak_aes] = [0, 1].map(|n| C::new_from_slice(&self.keys[run.key + n]).unwrap());
        let (mut data, mut iv) = (run.data.clone(), Array(run.iv));
        let blocks = Array::slice_as_chunks_mut(&mut data).0;
        match self.mode {
            Ecb(Encrypt) => aes.encrypt_blocks(blocks),
            Ecb(Decrypt) => aes.decrypt_blocks(blocks),
            Cbc => cbc::Decryptor::inner_iv_init(aes, &iv).decrypt_blocks(blocks),
            Cfb => cfb_mode::BufDecryptor::inner_iv_init(aes, &iv).decrypt(&mut data),
            Ctr => {
                let core = ::ctr::CtrCore::inner_iv_init(aes, &iv);
                ::ctr::Ctr32BE::from_core(core).apply_keystream(&mut data);
            }
            EncryptAndXor => {
                aes.encrypt_block(&mut iv);
                iter::zip(&mut data, iv.iter().cycle()).for_each(|(byte, key)| *byte ^= key);
            }
            Xts(direction) => {
                let (xts, start) = (
                    xts_mode::Xts128::new(aes, tweak_aes),
                    run.first_block * BLOCK_BYTES,
                );
                let mut sector = [vec![0; start], data].concat();
                match direction {
                    Encrypt => xts.encrypt_sector(&mut sector, iv),
                    Decrypt => xts.decrypt_sector(&mut sector, iv),
                }
                data = sector.split_off(start);
            }
        }
        data
    }

    /// Returns the reports of its launches.
    fn check(&self, board: &Board, engine: &Engine) -> Vec<Report> {
        let before = engine.launches();
        let drain = |stage: &Stage, each: Vec<Io>| {
            assert_eq!(each.len(), self.runs.len());
            for (n, (io, run)) in each.iter().zip(&self.runs).enumerate() {
                let mut output = vec![0; io.output.len()];
                stage.read_bytes(io.output, &mut output);
                let expected = match self.keys[0].len() {
                    16 => self.expected::<Aes128>(run),
                    _ => self.expected::<Aes256>(run),
                };
                assert!(output == expected, "{:?}, run {n}", self.mode);
            }
            Ok(())
        };
        engine.run_once(|stage| self.stage(stage), drain).unwrap();
        let launches = engine.launches() - before;
        if self.keys.len() < scripts::MANY_KEYS {
            let expected = if let Xts(_) = self.mode { 2 } else { 1 };
            assert_eq!(launches, expected, "{:?}", self.mode);
        }
        let mut jobs = board.take_jobs();
        jobs.split_off(jobs.len() - launches as usize)
    }
}

/// Lengths up to `longest`. Keys repeat in a row and come back, and QPUs change them between passes.
fn mixed_shapes(longest: usize) -> Vec<Shape> {
    let shape = |n: usize| Shape(n * 2 / 3 % 5, n * n * 7, 1 + n * 2731 % longest);
    let exact = [PASS_BYTES, LANE_BYTES, PASS_BYTES - LANE_BYTES].map(|len| Shape(5, 0, len));
    (0..18).map(shape).chain(exact).collect()
}

/// For the short layout and for the wide one.
const LONGEST: [usize; 2] = [700, 12_000];

fn board_and_engine() -> (Board, Engine) {
    let board = Board::default();
    let engine = Engine::emulated_on(&board);
    (board, engine)
}

#[test]
fn runs_with_different_keys_share_a_launch() {
    let (board, engine) = board_and_engine();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().profile(true)));
    for (mode, seed) in MODES.into_iter().zip(0..) {
        for (longest, key_len) in LONGEST.into_iter().zip([[16, 32], [32, 16]][seed % 2]) {
            Work::new(mode, key_len, &mixed_shapes(longest), seed as u64).check(&board, &engine);
        }
    }
    let profile = board.with_gpu(|gpu| gpu.take_profile());
    let used = HashSet::<_>::from_iter(profile.iter().map(|word| word.program));
    // All but CBC encryption, the key schedule, and one of the wide CTR kernels.
    assert_eq!(used.len(), KERNELS.len() - 3);
}

#[test]
fn the_gpu_expands_many_keys_for_encryption() {
    let (board, engine) = board_and_engine();
    // Some keys have two runs, and some counters need a second seed.
    let shape = |n: usize| Shape(n * 7 / 8, n * 16_380 % 65_536, 1900 + 37 * n);
    let shapes = Vec::from_iter((0..32).map(shape));
    for (mode, launches) in [
        (Ctr, 2),
        (Ecb(Encrypt), 2),
        (Cfb, 2),
        (EncryptAndXor, 2),
        (Xts(Encrypt), 3),
        (Ecb(Decrypt), 1),
    ] {
        for key_len in [16, 32] {
            let jobs = Work::new(mode, key_len, &shapes, 5).check(&board, &engine);
            assert_eq!(jobs.len(), launches, "{mode:?}");
        }
    }
}

#[test]
fn no_secret_changes_the_trace_or_the_time_of_a_shared_launch() {
    for mode in MODES {
        for longest in LONGEST {
            let [first, second] = [1, 2].map(|seed| {
                let (board, engine) = board_and_engine();
                board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
                let jobs = Work::new(mode, 16, &mixed_shapes(longest), seed).check(&board, &engine);
                assert_eq!(board.residue(), Vec::<String>::new());
                let slots: Vec<_> = jobs.iter().map(|job| job.slots).collect();
                (board.with_gpu(|gpu| gpu.take_trace()), slots)
            });
            assert_eq!(first, second, "{mode:?}");
        }
    }
}

#[test]
fn the_end_of_the_longest_data_unit_takes_little_more_than_its_start() {
    let (board, engine) = board_and_engine();
    let len = 48 * PASS_BYTES;
    let [start, end] = [0, (1 << 20) - len / BLOCK_BYTES].map(|first_block| {
        let jobs =
            Work::new(Xts(Encrypt), 16, &[Shape(0, first_block, len)], 3).check(&board, &engine);
        jobs.iter().map(|job| job.slots).sum::<u64>()
    });
    assert!(end < start + start / 20, "{end} slots against {start}");
}

#[test]
fn whatever_the_footprints_allow_fits_a_stage() {
    let (_, engine) = board_and_engine();
    // The lengths of each key's runs, chosen to waste as much as they can.
    let patterns: [&[usize]; 9] = [
        &[BATCH_BYTES],
        &[16],
        &[PASS_BYTES],
        &[PASS_BYTES + 16],
        &[PASS_BYTES, 16],
        &[PASS_BYTES, PASS_BYTES + 16],
        &[PASS_BYTES, 2 * PASS_BYTES + 16],
        &[LANE_BYTES; 17],
        &[32; BATCH_BYTES / LANE_BYTES],
    ];
    for mode in [Ecb(Decrypt), Cbc, Cfb, Ctr, EncryptAndXor, Xts(Decrypt)] {
        for (pattern, first_block) in patterns
            .into_iter()
            .flat_map(|lens| [(lens, 0), (lens, 65_535)])
        {
            let keys = BATCH_BYTES.div_ceil(pattern.iter().sum::<usize>().max(PASS_BYTES));
            let of_key = |key| pattern.iter().map(move |&len| Shape(key, first_block, len));
            let mut work = Work::new(mode, 32, &Vec::from_iter((0..keys).flat_map(of_key)), 4);
            work.cut_to_a_batch();
            assert!(first_block > 0 || !work.runs.is_empty());
            // The error keeps the launches from running.
            let unrun = crate::v3d::Error::Closed;
            let fill =
                |stage: &mut Stage| work.stage(stage).and(Err::<(), _>(unrun.clone().into()));
            let outcome = engine.run_once(fill, |_, ()| Ok(()));
            assert_eq!(
                outcome,
                Err(unrun.into()),
                "{mode:?}, from {:?}",
                &pattern[..pattern.len().min(2)]
            );
        }
    }
}
