//! Faults at the first opening of a device that may use the CPU.

use std::io::ErrorKind;
use std::thread;
use std::time::{Duration, Instant};

use vc4_emu::{Board, Fault, Model, Setup};

use super::{Device, DeviceKind, emulated};
use crate::dispatch::Dispatcher;
use crate::error::{Error, gpu};
use crate::v3d::{Options, PathChoice};

fn auto(board: &Board) -> Device {
    let opener = emulated(board, Default::default()).unwrap();
    Device::auto(DeviceKind::Emulator, Dispatcher::unopened(), opener).unwrap()
}

/// `device` was opened in vain, and the cause has gone since.
fn assert_recovers(device: &Device) {
    let start = Instant::now();
    assert_eq!(device.kind(), DeviceKind::Cpu);
    while device.cpu_reason().is_some() {
        assert!(start.elapsed() < Duration::from_secs(60));
        thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(device.kind(), DeviceKind::Emulator);
    assert!(!device.is_strict());
    assert_eq!(device.dispatcher.engine().unwrap().check_ready(), Ok(()));
}

#[test]
fn a_busy_gpu_is_taken_once_it_is_free() {
    let board = Board::default();
    let other_process = Device::emulated_on(&board).unwrap();
    let device = auto(&board);
    // Long enough for a second try.
    thread::sleep(Duration::from_millis(150));
    assert_eq!(device.cpu_reason(), Some(gpu::Error::Busy.into()));
    drop(other_process);
    assert_recovers(&device);
    drop(device);
    assert_eq!(board.resources(), [""; 0]);
}

#[test]
fn a_desktop_or_a_lack_of_memory_passes_too() {
    let board = Board::default();
    board.set_desktop(true);
    let options = Options {
        path: PathChoice::Direct,
        ..Options::default()
    };
    let opener = emulated(&board, options).unwrap();
    let device = Device::auto(DeviceKind::Emulator, Dispatcher::unopened(), opener).unwrap();
    board.set_desktop(false);
    assert_recovers(&device);

    let board = Board::new(Model::Pi3, Setup::RootFree);
    board.inject(Fault::IoctlFails(ErrorKind::OutOfMemory));
    assert_recovers(&auto(&board));
}

#[test]
fn a_hang_of_the_probe_is_final() {
    let board = Board::default();
    board.inject_in_self_test(Fault::Hang);
    let device = auto(&board);
    thread::sleep(Duration::from_millis(150));
    let reason = device.cpu_reason();
    assert!(matches!(reason, Some(Error::Gpu(gpu::Error::Timeout(_)))));
    assert_eq!(device.kind(), DeviceKind::Cpu);
}
