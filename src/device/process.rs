//! The devices that belong to the whole process: its one hardware device, and its default.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use once_cell::race::OnceBox;

use super::Device;
use crate::dispatch::{Dispatcher, WeakDispatcher};
use crate::error::Result;
use crate::logging::Deferral;
use crate::process::{Origin, mark_exiting_thread};
use crate::v3d;

/// The devices of one process. A forked child appends its own instead of touching its parent's,
/// whose locks the fork may have copied while they were held.
struct Devices {
    origin: Origin,
    hardware: Mutex<WeakDispatcher>,
    default: Mutex<Option<Device>>,
    child: OnceBox<Devices>,
}

/// It is set without a lock for the same reason. A race adds a second exit hook, which is harmless.
static FIRST: OnceBox<Devices> = OnceBox::new();

impl Devices {
    fn current() -> &'static Self {
        let mut devices = FIRST.get_or_init(|| {
            v3d::at_exit(close_all);
            Self::new()
        });
        while devices.origin.is_forked() || devices.child.get().is_some() {
            devices = devices.child.get_or_init(Self::new);
        }
        devices
    }

    fn new() -> Box<Self> {
        Box::new(Self {
            origin: Origin::here(),
            hardware: Mutex::default(),
            default: Mutex::default(),
            child: OnceBox::new(),
        })
    }
}

/// The dispatcher of the process's hardware device, which is new unless a handle on it is alive.
pub(super) fn hardware() -> Dispatcher {
    let mut hardware = lock(&Devices::current().hardware);
    hardware.upgrade().unwrap_or_else(|| {
        // Another thread may have dropped the last handle and still be closing the GPU.
        while hardware.is_held() {
            thread::sleep(Duration::from_millis(1));
        }
        let dispatcher = Dispatcher::unopened();
        *hardware = dispatcher.downgrade();
        dispatcher
    })
}

/// The process's default device, from `open` unless there is one.
pub(super) fn shared(open: impl FnOnce() -> Result<Device>) -> Result<Device> {
    let _deferral = Deferral::new();
    let mut default = lock(&Devices::current().default);
    match &*default {
        Some(device) => Ok(device.clone()),
        None => Ok(default.insert(open()?).clone()),
    }
}

/// Statics are never dropped, and `exit` drops nothing else either.
extern "C" fn close_all() {
    mark_exiting_thread();
    let devices = Devices::current();
    let default = lock(&devices.default).clone();
    let hardware = lock(&devices.hardware).upgrade();
    let dispatchers = [default.map(|device| device.dispatcher), hardware];
    dispatchers.iter().flatten().for_each(Dispatcher::close);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use vc4_emu::Board;

    use super::{Device, hardware};
    use crate::device::{DeviceKind, emulated};

    #[test]
    fn a_second_opening_shares_the_first_until_both_are_dropped() {
        let board = Board::default();
        let open = || {
            Device::on_gpu(
                DeviceKind::Emulator,
                hardware(),
                emulated(&board, Default::default()).unwrap(),
            )
            .unwrap()
        };
        let (first, second) = (open(), open());
        assert!(first.dispatcher.is_same(&second.dispatcher));
        drop((first, second));
        assert_eq!(board.resources(), [""; 0]);
        let _third = open();
        assert!(!board.resources().is_empty());
    }
}
