//! Choosing a device, forking and exiting.

use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use nix::libc;
use vc4_crypto::{Device, DeviceKind, Error, v3d};
use vc4_emu::Setup;

use crate::fork::in_forked_child;
use crate::jobs::Echo;
use crate::pi3;

const VARIABLE: &str = "VC4_CRYPTO_DEVICE";

#[test]
fn kinds_parse_from_their_names_alone() {
    for kind in [
        DeviceKind::Auto,
        DeviceKind::Gpu,
        DeviceKind::Cpu,
        DeviceKind::Emulator,
    ] {
        assert_eq!(kind.to_string().parse(), Ok(kind));
    }
    for name in ["", "GPU", "gpu "] {
        assert!(matches!(
            name.parse::<DeviceKind>(),
            Err(Error::UnknownDevice { .. })
        ));
    }
}

#[test]
fn without_a_board_gpu_fails_and_auto_says_why() {
    if Path::new("/proc/device-tree").exists() {
        return eprintln!("skipped: this machine may be a Raspberry Pi");
    }
    let error = Device::new(DeviceKind::Gpu).unwrap_err();
    assert!(matches!(
        error,
        Error::Gpu(v3d::Error::NotRaspberryPi { .. })
    ));
    let auto = Device::new(DeviceKind::Auto).map(|device| (device.kind(), device.cpu_reason()));
    if cfg!(feature = "cpu-fallback") {
        assert_eq!(auto, Ok((DeviceKind::Cpu, Some(error))));
    } else {
        assert_eq!(auto, Err(error));
    }
}

#[test]
fn a_forked_child_can_neither_use_nor_free_its_parents_gpu() {
    let board = pi3(Setup::Stock);
    let (echo, device) = (Echo::open(&board).unwrap(), Device::emulated().unwrap());
    let held = board.resources();
    in_forked_child(|| {
        let mut echo = echo;
        assert_eq!(echo.run(1), Err(v3d::Error::Forked));
        assert_eq!(echo.gpu.allocate(1).err(), Some(v3d::Error::Forked));
        assert_eq!(device.describe(), Err(v3d::Error::Forked.into()));
        assert_eq!(device.test_kernels()[0].1, Err(v3d::Error::Forked.into()));
        drop(echo);
        assert_eq!(board.resources(), held);
    });
}

/// Runs the test below in a process of its own.
fn exit_code_with(device: &str) -> Option<i32> {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([
        "--exact",
        "process::shared_device_in_its_own_process",
        "--ignored",
    ]);
    command
        .env(VARIABLE, device)
        .output()
        .unwrap()
        .status
        .code()
}

const CLOSED_AT_EXIT: i32 = 40;
const UNKNOWN_DEVICE: i32 = 41;

#[test]
fn the_shared_device_follows_the_environment_and_closes_at_exit() {
    assert_eq!(exit_code_with("emulator"), Some(CLOSED_AT_EXIT));
    assert_eq!(exit_code_with("quantum"), Some(UNKNOWN_DEVICE));
}

#[test]
#[ignore = "the test above runs it"]
fn shared_device_in_its_own_process() {
    static DEVICE: OnceLock<Result<Device, Error>> = OnceLock::new();

    extern "C" fn report() {
        let code = match DEVICE.get().cloned().map(|device| device?.describe()) {
            Some(Err(Error::Gpu(v3d::Error::Closed))) => CLOSED_AT_EXIT,
            Some(Err(Error::UnknownDevice { .. })) => UNKNOWN_DEVICE,
            _ => return,
        };
        // SAFETY: the process is exiting anyway.
        unsafe { libc::_exit(code) }
    }

    if env::var_os(VARIABLE).is_none() {
        return;
    }
    // SAFETY: the hook is part of this program. Being registered first, it runs last.
    unsafe { libc::atexit(report) };
    let device = Device::shared();
    if let Ok(device) = &device {
        assert!(device.is_strict() && device.kind() == DeviceKind::Emulator);
        in_forked_child(|| assert!(Device::shared().unwrap().describe().is_ok()));
    }
    DEVICE.set(device).unwrap();
}
