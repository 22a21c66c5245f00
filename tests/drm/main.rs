//! The DRM path, as a stock user beside a desktop.

#[allow(dead_code)]
#[path = "../gcm/case.rs"]
mod gcm_case;
#[allow(dead_code)]
#[path = "../aes/operation.rs"]
mod operation;
#[allow(dead_code)]
#[path = "../rsa/common.rs"]
mod rsa_keys;
#[allow(dead_code)]
#[path = "../common/ciphers.rs"]
mod support;

mod choice;
mod results;
mod sharing;

use std::time::Duration;

use vc4_crypto::Device;
use vc4_crypto::v3d::AccessPath;
use vc4_emu::{Board, Launch, Model, Setup};

fn desktop(model: Model) -> Board {
    let board = Board::new(model, Setup::StockUser);
    board.set_desktop(true);
    board
}

fn path_of(device: &Device) -> AccessPath {
    device.describe().unwrap().unwrap().access_path
}

fn open(board: &Board) -> Device {
    let device = Device::emulated_on(board).unwrap();
    assert_eq!(path_of(&device), AccessPath::Drm);
    device
}

/// No buffer, lock or data is left, and no rule was broken.
#[track_caller]
fn assert_untouched(board: &Board) {
    assert_eq!(
        [board.resources(), board.residue(), board.violations()].concat(),
        [""; 0]
    );
}

/// Runs `work` on a strict device. Its jobs must be short, and must leave nothing.
#[track_caller]
fn on_drm(work: impl FnOnce(&Device)) {
    let board = desktop(Model::Pi3);
    let device = open(&board);
    work(&device);
    assert_eq!(device.stats().cpu_bytes, 0);
    let submission = board.with_gpu(|gpu| gpu.config().launch_time(Launch::Drm));
    let longest = board.take_jobs().iter().map(|job| job.time()).max();
    let longest = longest.expect("there was a job") + submission;
    assert!(longest <= Duration::from_millis(5), "{longest:?}");
    assert_eq!(board.residue(), [""; 0]);
    drop(device);
    assert_untouched(&board);
}
