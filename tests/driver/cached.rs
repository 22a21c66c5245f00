//! Long calls keep their data in cached memory where that is allowed, and do without it otherwise.

use std::io::ErrorKind;
use std::time::Duration;

use vc4_crypto::aead::AeadInOut;
use vc4_crypto::cipher::{Array, BlockModeDecrypt, KeyInit, KeyIvInit, StreamCipher};
use vc4_crypto::v3d::{CachedMemory, Options};
use vc4_crypto::{
    Device, Result, Vc4Aes128CbcDec, Vc4Aes128Ctr, Vc4Aes128Gcm, Vc4Aes128Xts, XtsSectors,
};
use vc4_emu::{Board, Fault, Model, Setup, Traffic};

use crate::fork::in_forked_child;
use crate::{PATHS, ROOT_PATHS, assert_untouched, pi3};

const KEY: [u8; 16] = [0x2b; 16];
const IV: [u8; 16] = [0x11; 16];
/// Long enough for cached memory, and one batch.
const LONG: usize = 72 << 10;

fn open(board: &Board, cached_memory: CachedMemory) -> Device {
    let mut options = Options::default();
    options.cached_memory = cached_memory;
    Device::emulated_with(board, options).unwrap()
}

fn has_cached_memory(device: &Device) -> bool {
    device.describe().unwrap().unwrap().cached_memory
}

fn plaintext(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

/// Encrypts `len` bytes. They come out right, or the call fails.
fn ctr(device: &Device, len: usize) -> Result<()> {
    let (mut data, mut expected) = (plaintext(len), plaintext(len));
    Vc4Aes128Ctr::with_device(device, &KEY.into(), &IV.into())?.try_apply(&mut data)?;
    ctr::Ctr128BE::<aes::Aes128>::new(&KEY.into(), &IV.into()).apply_keystream(&mut expected);
    assert!(data == expected);
    Ok(())
}

fn traffic_of_ctr(board: &Board, device: &Device, len: usize) -> Traffic {
    board.measure_traffic(|| ctr(device, len).unwrap()).1
}

#[test]
fn the_option_and_the_path_decide_where_a_long_call_keeps_its_data() {
    for setup in PATHS {
        for (choice, is_cached) in [
            (CachedMemory::default(), setup == Setup::RootFree),
            (CachedMemory::Always, true),
            (CachedMemory::Never, false),
        ] {
            let board = Board::new(Model::Zero, setup);
            let device = open(&board, choice);
            assert_eq!(has_cached_memory(&device), is_cached);
            let traffic = traffic_of_ctr(&board, &device, LONG);
            assert_eq!(traffic.cached_read, if is_cached { LONG as u64 } else { 0 });
            assert_eq!(traffic.read >= LONG as u64, !is_cached);
            assert_eq!(board.residue(), [""; 0]);
            drop(device);
            assert_untouched(&board);
        }
    }
}

#[test]
fn only_bulk_data_is_cached_and_each_batch_is_synced_once_each_way() {
    const LEN: usize = 2 << 20;
    let board = pi3(Setup::RootFree);
    let device = Device::emulated_on(&board).unwrap();
    let short = traffic_of_ctr(&board, &device, 16 << 10);
    assert_eq!((short.cached_written, short.synced), (0, 0));

    ctr(&device, LEN).unwrap();
    let held = board.resources();
    let long = traffic_of_ctr(&board, &device, LEN);
    assert_eq!([long.cached_written, long.cached_read], [LEN as u64; 2]);
    assert!(long.written + long.read < LEN as u64 / 10, "{long:?}");
    // Each batch syncs its two buffers, and then the two stages wipe theirs.
    let batches = long.launchers.len() as u64;
    assert!(long.synced <= (2 * batches + 4) * (768 << 10), "{long:?}");
    assert_eq!((board.resources(), board.residue()), (held, vec![]));
}

#[test]
fn every_mode_is_right_through_cached_memory() {
    const LEN: usize = 500 << 10;
    let board = pi3(Setup::RootFree);
    let device = Device::emulated_on(&board).unwrap();
    let compare = |ours: &dyn Fn(&mut [u8]), theirs: &dyn Fn(&mut [u8])| {
        let (mut data, mut expected) = (plaintext(LEN), plaintext(LEN));
        let ((), traffic) = board.measure_traffic(|| ours(&mut data));
        theirs(&mut expected);
        assert!(data == expected);
        assert!(traffic.cached_read >= LEN as u64, "{traffic:?}");
        assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
    };
    let aes = |key: [u8; 16]| aes::Aes128::new(&key.into());

    compare(
        &|data| {
            let mut cbc = Vc4Aes128CbcDec::with_device(&device, &KEY.into(), &IV.into()).unwrap();
            cbc.decrypt_blocks(Array::slice_as_chunks_mut(data).0);
        },
        &|data| {
            let mut cbc = cbc::Decryptor::<aes::Aes128>::new(&KEY.into(), &IV.into());
            cbc.decrypt_blocks(Array::slice_as_chunks_mut(data).0);
        },
    );
    compare(
        &|data| {
            let key = Array::try_from([KEY, IV].as_flattened()).unwrap();
            let xts = Vc4Aes128Xts::with_device(&device, &key).unwrap();
            xts.try_encrypt(XtsSectors::plain64(4096, 7), data).unwrap();
        },
        &|data| {
            let xts = xts_mode::Xts128::new(aes(KEY), aes(IV));
            xts.encrypt_area(data, 4096, 7, xts_mode::get_tweak_default);
        },
    );
    // The header is long, and the payload ends within a block.
    let (nonce, header) = ([3; 12], plaintext(LONG + 1));
    let gcm = Vc4Aes128Gcm::with_device(&device, &KEY.into()).unwrap();
    let reference = aes_gcm::Aes128Gcm::new(&KEY.into());
    let (mut data, mut expected) = (plaintext(LEN + 5), plaintext(LEN + 5));
    let (tag, traffic) =
        board.measure_traffic(|| gcm.try_encrypt(&nonce, &header, &mut data).unwrap());
    let expected_tag =
        reference.encrypt_inout_detached(&nonce.into(), &header, expected.as_mut_slice().into());
    assert!(data == expected && Ok(tag) == expected_tag && traffic.cached_read >= LEN as u64);
    gcm.try_decrypt(&nonce, &header, &mut data, &tag).unwrap();
    assert!(data == plaintext(LEN + 5));
    drop((gcm, device));
    assert_untouched(&board);
}

#[test]
fn without_a_heap_or_room_in_it_a_long_call_uses_uncached_memory() {
    let without = pi3(Setup::RootFree).with_dma_heap(None);
    let device = Device::emulated_on(&without).unwrap();
    assert!(!has_cached_memory(&device));
    assert_eq!(traffic_of_ctr(&without, &device, LONG).cached_read, 0);

    let full = pi3(Setup::RootFree);
    let device = Device::emulated_on(&full).unwrap();
    full.inject(Fault::IoctlFails(ErrorKind::OutOfMemory));
    assert_eq!(traffic_of_ctr(&full, &device, LONG).cached_read, 0);
}

#[test]
fn the_probe_notices_a_sync_that_does_nothing_in_either_round() {
    let mut noticed = 0;
    for spared in 0.. {
        let board = pi3(Setup::RootFree);
        board.inject_after(spared, Fault::SyncLost);
        let device = Device::emulated_on(&board).unwrap();
        if board.clear_faults() != 0 {
            break;
        }
        if !has_cached_memory(&device) {
            noticed += 1;
            assert_eq!(traffic_of_ctr(&board, &device, LONG).cached_read, 0);
        }
    }
    // Each round cleans its input and invalidates its output. The other syncs carry only zeros.
    assert_eq!(noticed, 4);
}

/// With register launches, every system call of a long call serves its cached memory.
#[test]
fn any_system_call_of_a_long_call_may_fail() {
    for spared in 0.. {
        let board = pi3(Setup::FirmwareOwned);
        let device = open(&board, CachedMemory::Always);
        board.inject_after(spared, Fault::CallFails(ErrorKind::PermissionDenied));
        ctr(&device, LONG).unwrap();
        if board.clear_faults() != 0 {
            assert!(spared > 8, "{spared}");
            break;
        }
        assert_eq!(board.residue(), [""; 0]);
        assert_eq!(traffic_of_ctr(&board, &device, 2 * LONG).cached_read, 0);
        drop(device);
        assert_untouched(&board);
    }
}

/// Kills the process during a long call's job, and tells whether Linux took pages from under it.
fn is_a_kill_harmful(setup: Setup, choice: CachedMemory) -> bool {
    let board = pi3(setup);
    let device = open(&board, choice);
    board.inject(Fault::Kill);
    assert!(ctr(&device, LONG).is_err());
    assert_eq!(board.clear_faults(), 0);
    ctr(&open(&board, choice), LONG).unwrap();
    let violations = board.violations();
    assert!(
        violations
            .iter()
            .all(|rule| rule.contains("given back while a job"))
    );
    !violations.is_empty()
}

#[test]
fn a_kill_is_harmless_by_default_and_harmful_only_on_request() {
    for setup in PATHS {
        assert!(!is_a_kill_harmful(setup, CachedMemory::default()));
    }
    for setup in ROOT_PATHS {
        assert!(is_a_kill_harmful(setup, CachedMemory::Always));
    }
}

#[test]
fn a_late_job_finds_its_pages_after_the_device_has_gone() {
    for setup in PATHS {
        let board = pi3(setup);
        let device = open(&board, CachedMemory::Always);
        board.inject(Fault::Late);
        assert!(ctr(&device, LONG).is_err());
        drop(device);
        board.wait(Duration::from_secs(5));
        assert_eq!((board.take_jobs().len(), board.violations()), (1, vec![]));
    }
}

#[test]
fn a_forked_child_leaves_its_parents_buffers_alone() {
    let board = pi3(Setup::RootFree);
    let device = Device::emulated_on(&board).unwrap();
    ctr(&device, LONG).unwrap();
    let held = board.resources();
    in_forked_child(|| {
        assert!(ctr(&device, LONG).is_err());
        drop(device);
        assert_eq!(board.resources(), held);
    });
}
