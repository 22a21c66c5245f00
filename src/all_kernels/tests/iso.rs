//! A workload for the first type of each cipher in the list, and what only all of them together show.

use std::iter;

use cipher::{Array, Block, InnerIvInit, Key};
use vc4_emu::Board;

use super::{Secrets, Workload};
use crate::device::Device;
use crate::error::Result;
use crate::iso::types::{self, KERNELS};
use crate::kernels::engine::{Engine, Launcher, Stage};
use crate::kernels::iso::{self, Keys};
use crate::kernels::runs::{
    BATCH_BYTES, ChainRun, CounterRun, Direction, Io, Launchers, XtsLaunchers, XtsRun,
};
use crate::modes::chained::Vc4CbcDec;
use crate::modes::cipher::Vc4BlockCipher;
use crate::modes::ctr::Vc4Ctr;
use crate::modes::xts::{Vc4Xts, XtsCipher, XtsSectors};
use crate::v3d::Gpu;

const LEN: usize = 1024;

macro_rules! ciphers {
    ($($folder:ident::$cipher:ident in $slicing:ident {
        $(#[$docs:meta])* $name:ident $properties:tt $($others:tt)*
    })*) => {
        pub(super) const WORKLOADS: &[(&str, Workload)] = &[$((stringify!($name), |device, secrets| {
            let (key, mut data) = (secrets.array(), secrets.bytes(LEN));
            let cipher = types::$name::with_device(device, &key)?;
            cipher.try_encrypt_blocks(Array::slice_as_chunks_mut(&mut data).0)?;
            cipher.try_decrypt_blocks(Array::slice_as_chunks_mut(&mut data).0)?;
            xts!($slicing, types::$name, device, secrets);
            streams(cipher, secrets)
        })),*];
    };
}

macro_rules! xts {
    (Columns, $cipher:ty, $device:ident, $secrets:ident) => {
        xts::<$cipher>($device, $secrets)?
    };
    ($($other:tt)*) => {};
}

include!("../../iso/list.rs");

fn streams<C: Vc4BlockCipher>(cipher: C, secrets: &mut Secrets) -> Result<()> {
    let (mut iv, mut data): (Block<C>, _) = (secrets.array(), secrets.bytes(LEN));
    Vc4CbcDec::inner_iv_init(cipher.clone(), &iv).try_decrypt(&mut data)?;
    // The counter's last four bytes are public.
    iv[C::block_size() - 4..].fill(7);
    Vc4Ctr::<C>::inner_iv_init(cipher, &iv).try_apply(&mut data)
}

fn xts<C: XtsCipher>(device: &Device, secrets: &mut Secrets) -> Result<()> {
    let mut key: Key<Vc4Xts<C>> = secrets.array();
    key[0] = !key[C::key_size()];
    let xts = Vc4Xts::<C>::with_device(device, &key)?;
    let sectors = XtsSectors::single(secrets.array());
    xts.try_encrypt(sectors, &mut secrets.bytes(LEN))?;
    xts.try_decrypt(sectors, &mut secrets.bytes(LEN))
}

#[test]
fn kernels_that_made_way_for_others_are_loaded_again() {
    let board = Board::default();
    let engine = Engine::emulated_on(&board);
    let code_bytes: usize = iso::all(KERNELS).map(|k| size_of_val(k.code)).sum();
    assert!(code_bytes > Launcher::CODE_MEMORY);
    let last_two = iso::all(&KERNELS[KERNELS.len() - 2..]);
    for kernel in iso::all(KERNELS).chain(last_two) {
        assert_eq!(engine.test(kernel), Ok(()), "{}", kernel.name);
    }
    assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
}

/// Stages as many runs as a batch takes, with the two keys in turn or with only one.
fn fill<'a, K, R>(
    stage: &mut Stage,
    keys: &'a [K; 2],
    run: impl Fn(&'a K) -> R,
    footprint: impl Fn(&R, Option<&K>) -> usize,
    launch: impl Fn(&mut Stage, &[R]) -> Result<Vec<Io>>,
) {
    for used in [&keys[..1], keys] {
        let (mut room, mut previous) = (BATCH_BYTES, None);
        let runs = Vec::from_iter(used.iter().cycle().map_while(|keys| {
            let run = run(keys);
            room = room.checked_sub(footprint(&run, previous.replace(keys)))?;
            Some(run)
        }));
        let ios = stage.fill_with(|stage| launch(stage, &runs)).unwrap();
        assert!(runs.len() > 1 && ios.len() == runs.len());
    }
}

fn fill_with_streams<K: Launchers>(stage: &mut Stage, keys: &[K; 2], len: usize) {
    let iv = K::Block::default();
    let chain = |keys| ChainRun { keys, iv, len };
    let footprint =
        |run: &ChainRun<'_, K>, previous: Option<&K>| run.keys.blocks_footprint(run.len, previous);
    fill(stage, keys, chain, footprint, K::cbc_decrypt);
    let mut counter = iv;
    counter.as_mut().fill(15);
    let stream = |keys| CounterRun { keys, counter, len };
    fill(stage, keys, stream, K::ctr_footprint, K::ctr);
}

#[test]
fn the_most_wasteful_batches_fit_a_stage() {
    let gpu = Gpu::emulated_on(&Board::default(), Engine::MEMORY, Default::default());
    let (_engine, mut stages) = Engine::new(crate::v3d::Opened::Direct(gpu.unwrap())).unwrap();
    let mut stage = stages.remove(0);
    for (&kernels, len) in (KERNELS.iter()).flat_map(|k| iter::repeat(k).zip([16, 128, 2064])) {
        let key = kernels.known_answer.key;
        if kernels.xts.is_none() {
            let keys = [(); 2].map(|()| Keys::<8>::new(kernels, key));
            fill_with_streams(&mut stage, &keys, len);
            continue;
        }
        let keys = [(); 2].map(|()| Keys::<16>::new(kernels, key));
        fill_with_streams(&mut stage, &keys, len);
        let sector = |keys| XtsRun {
            data_keys: keys,
            tweak_keys: keys,
            tweak: [0; 16],
            first_block: (1 << 19) - 8,
            len,
        };
        let launch = |stage: &mut Stage, runs: &[_]| Keys::xts(stage, Direction::Decrypt, runs);
        fill(&mut stage, &keys, sector, Keys::xts_footprint, launch);
    }
}
