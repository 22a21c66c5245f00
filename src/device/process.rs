//! The devices that belong to the whole process: its one hardware device, and its default.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;
use std::{process, thread};

use super::{Device, Shared};
use crate::{Result, v3d};

/// The devices of one process. A forked child appends its own instead of touching its parent's,
/// whose locks the fork may have copied while they were held.
struct Devices {
    process: u32,
    hardware: Mutex<Hardware>,
    default: Mutex<Option<Device>>,
    child: OnceLock<Box<Devices>>,
}

#[derive(Default)]
struct Hardware {
    device: Weak<Shared>,
    held: Weak<()>,
}

static FIRST: OnceLock<Box<Devices>> = OnceLock::new();

impl Devices {
    fn current() -> &'static Self {
        let mut devices = FIRST.get_or_init(|| {
            v3d::at_exit(close_all);
            Self::new()
        });
        while devices.process != process::id() || devices.child.get().is_some() {
            devices = devices.child.get_or_init(Self::new);
        }
        devices
    }

    fn new() -> Box<Self> {
        Box::new(Self {
            process: process::id(),
            hardware: Mutex::default(),
            default: Mutex::default(),
            child: OnceLock::new(),
        })
    }
}

/// The process's hardware device, from `open` unless a handle on it is alive.
pub(super) fn hardware(open: impl FnOnce() -> Result<Device>) -> Result<Device> {
    let mut hardware = lock(&Devices::current().hardware);
    if let Some(shared) = hardware.device.upgrade() {
        return Ok(Device {
            shared,
            strict: true,
        });
    }
    // Another thread may have dropped the last handle and still be closing the GPU.
    while hardware.held.strong_count() > 0 {
        thread::sleep(Duration::from_millis(1));
    }
    let device = open()?;
    hardware.device = Arc::downgrade(&device.shared);
    hardware.held = Arc::downgrade(&device.shared.held);
    Ok(device)
}

/// The process's default device, from `open` unless there is one.
pub(super) fn shared(open: impl FnOnce() -> Result<Device>) -> Result<Device> {
    let mut default = lock(&Devices::current().default);
    match &*default {
        Some(device) => Ok(device.clone()),
        None => Ok(default.insert(open()?).clone()),
    }
}

/// Statics are never dropped, and `exit` drops nothing else either.
extern "C" fn close_all() {
    let devices = Devices::current();
    let default = lock(&devices.default).clone().map(|device| device.shared);
    let hardware = lock(&devices.hardware).device.upgrade();
    for shared in [default, hardware].into_iter().flatten() {
        if let Some(engine) = &shared.engine {
            engine.close();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use vc4_emu::Board;

    use super::{Device, hardware};

    #[test]
    fn a_second_opening_shares_the_first_until_both_are_dropped() {
        let board = Board::default();
        let open = || hardware(|| Device::emulated_on(&board)).unwrap();
        let (first, second) = (open(), open());
        assert!(first.is_same(&second));
        drop((first, second));
        assert_eq!(board.resources(), [""; 0]);
        let _third = open();
        assert!(!board.resources().is_empty());
    }
}
