//! Every board opens by the right path, and everything else is refused with a remedy.

use std::time::Duration;

use vc4_crypto::v3d::{self, AccessPath, Gpu, Options, Soc};
use vc4_crypto::{Device, Error};
use vc4_emu::{Board, EnableTag, Fault, Model, Setup};

use crate::jobs::Echo;
use crate::{PATHS, assert_untouched, pi3};

const BOARDS: [(Model, Soc); 5] = [
    (Model::Pi1, Soc::Bcm2835),
    (Model::Zero, Soc::Bcm2835),
    (Model::Pi2, Soc::Bcm2836),
    (Model::Pi3, Soc::Bcm2837),
    (Model::Zero2, Soc::Bcm2837),
];

#[test]
fn every_board_opens_by_every_path_and_closes_clean() {
    let paths = [AccessPath::Kms, AccessPath::Firmware, AccessPath::RootFree];
    for (model, soc) in BOARDS {
        for (setup, path) in PATHS.into_iter().zip(paths) {
            let widest = if soc == Soc::Bcm2837 { 64 } else { 32 };
            let narrow = Board::new(model, setup).with_32_bit_system();
            for (board, bits) in [(Board::new(model, setup), widest), (narrow, 32)] {
                let device = Device::emulated_on(&board).unwrap();
                let found = device.describe().unwrap().unwrap();
                assert_eq!(
                    (found.soc, found.access_path, found.pointer_bits),
                    (soc, path, bits)
                );
                assert_eq!(found.clock_hz, Some(250_000_000));
                drop(device);
                assert_untouched(&board);
            }
        }
    }
}

/// A cipher's first use opens the device, on whatever thread that happens.
#[test]
fn opening_needs_little_stack() {
    let thread = std::thread::Builder::new().stack_size(16 << 10);
    let opening = thread.spawn(|| Device::emulated().map(drop)).unwrap();
    assert_eq!(opening.join().unwrap(), Ok(()));
}

#[test]
fn every_kernel_passes_its_self_test_on_every_path_uncounted() {
    for setup in PATHS {
        let board = Board::new(Model::Zero, setup);
        let device = Device::emulated_on(&board).unwrap();
        let (outcomes, counters) = device.with_counters(|| device.test_kernels()).unwrap();
        assert!(!outcomes.is_empty());
        for (kernel, outcome) in outcomes {
            assert_eq!(outcome, Ok(()), "{kernel}");
        }
        let busy = counters
            .iter()
            .any(|c| c.name == "executing cycles" && c.count > 0);
        assert_eq!(busy, setup != Setup::RootFree);
        assert_eq!(device.stats(), Default::default());
        drop(device);
        assert_untouched(&board);
    }
}

#[test]
fn the_arena_has_the_alias_that_each_board_needs() {
    let expected = [
        (Model::Pi1, Setup::Stock, 0x4),
        (Model::Pi1, Setup::RootFree, 0x8),
        (Model::Zero2, Setup::Stock, 0xC),
        (Model::Zero2, Setup::RootFree, 0xC),
    ];
    for (model, setup, alias) in expected {
        let echo = Echo::open(&Board::new(model, setup)).unwrap();
        assert_eq!(
            echo.buffer.address().get() >> 28 & 0xC,
            alias,
            "{model:?} {setup:?}"
        );
    }
}

/// The error, once it is shown to name `remedy` and to have left nothing behind.
#[track_caller]
fn refusal(board: &Board, remedy: &str) -> v3d::Error {
    let mut options = Options::default();
    options.path = v3d::PathChoice::Direct;
    let Err(Error::Gpu(error)) = Device::emulated_with(board, options) else {
        panic!("the driver did not refuse");
    };
    assert!(error.to_string().contains(remedy), "{error}");
    assert_untouched(board);
    error
}

#[test]
fn other_computers_are_refused_before_any_device_is_opened() {
    let board = |model| Board::new(model, Setup::Stock);
    assert!(matches!(
        refusal(&board(Model::Pc), "`cpu`"),
        v3d::Error::NotRaspberryPi { .. }
    ));
    assert!(matches!(
        refusal(&board(Model::Pi4), "BCM2711"),
        v3d::Error::UnsupportedBoard { .. }
    ));
    assert!(matches!(
        refusal(&board(Model::Pi5), "BCM2712"),
        v3d::Error::UnsupportedBoard { .. }
    ));
}

#[test]
fn missing_permissions_and_drivers_are_named() {
    for (setup, tried) in [
        (Setup::StockUser, "/dev/mem"),
        (Setup::Unprivileged, "/dev/vcio"),
        (Setup::TrixieUser, "/dev/vcio"),
        (
            Setup::TrixieUserWithoutKms,
            "Trixie gives it to no other user",
        ),
    ] {
        let error = refusal(&pi3(setup), "run as root");
        assert!(matches!(error, v3d::Error::PermissionDenied { .. }));
        assert!(error.to_string().contains(tried), "{error}");
    }
    assert_eq!(
        refusal(&pi3(Setup::DriverMissing), "modprobe vc4"),
        v3d::Error::NoDriver
    );
    assert_eq!(
        refusal(&pi3(Setup::Mainline), "own kernel"),
        v3d::Error::NoMailbox
    );
}

#[test]
fn a_remedy_names_both_places_of_the_boot_files() {
    let remedy = "config.txt in /boot/firmware (/boot up to Bullseye)";
    refusal(&pi3(Setup::StockUser), remedy);
    refusal(&pi3(Setup::DriverMissing), remedy);
    refusal(&pi3(Setup::Stock).with_gpu_mem(16), remedy);
}

#[test]
fn power_management_that_cannot_work_is_named_at_once() {
    for (setup, remedy) in [
        (
            Setup::DriverUnbound,
            "`unsupported`; the vc4 driver is loaded but",
        ),
        (Setup::PowerError, "`error`; switching it has failed"),
    ] {
        let board = pi3(setup);
        let error = refusal(&board, remedy);
        assert!(matches!(error, v3d::Error::PowerManagement { .. }));
        assert!(board.elapsed() < Duration::from_millis(10));
    }
}

#[test]
fn a_firmware_that_refuses_power_is_named_and_nothing_is_lost() {
    for setup in [Setup::FirmwareOwned, Setup::RootFree] {
        let board = pi3(setup).with_enable_tag(EnableTag::Refuses);
        refusal(&board, "refused the request to switch the GPU's power");
    }
}

#[test]
fn the_same_answer_from_a_firmware_that_counts_its_callers_is_no_refusal() {
    for setup in [Setup::FirmwareOwned, Setup::RootFree] {
        let board = pi3(setup).with_enable_tag(EnableTag::Counts);
        let _killed = Echo::open(&board).unwrap();
        board.kill_processes();
        let mut echo = Echo::open(&board).unwrap();
        board.inject_after(1, Fault::Hang);
        echo.run(1).unwrap();
        assert!(matches!(echo.run(2), Err(v3d::Error::Timeout(_))));
    }
}

#[test]
fn a_gpu_that_never_powers_down_opens_again_and_again() {
    for setup in PATHS {
        for board in [pi3(setup), pi3(setup).without_power_down()] {
            for _ in 0..2 {
                drop(Device::emulated_on(&board).unwrap());
                board.wait(Duration::from_secs(1));
                assert_untouched(&board);
            }
        }
    }
}

#[test]
fn past_throttling_shows_for_two_seconds_and_asking_does_not_clear_it() {
    let board = pi3(Setup::Stock);
    let gpu = Echo::open(&board).unwrap().gpu;
    let bits = || gpu.describe().unwrap().throttling.unwrap();
    board.set_throttling(0x5);
    assert_eq!(bits(), 0x5_0005);
    board.set_throttling(0);
    assert_eq!([bits(), bits()], [0x5_0000; 2]);
    board.wait(Duration::from_secs(2));
    assert_eq!(bits(), 0);
}

#[test]
fn the_running_clock_is_measured_during_a_long_counted_job() {
    for setup in PATHS {
        let mut echo = Echo::open(&pi3(setup)).unwrap();
        let clock_after = |echo: &mut Echo, turns| {
            echo.run_after(turns, 1).unwrap();
            echo.gpu.describe().unwrap().measured_clock_hz
        };
        assert_eq!(clock_after(&mut echo, 40_000), None);
        echo.gpu.start_counters().unwrap();
        assert_eq!(clock_after(&mut echo, 10), None);
        let expected = (setup != Setup::RootFree).then_some(250_000_000);
        assert_eq!(clock_after(&mut echo, 40_000), expected);
    }
}

#[test]
fn too_little_gpu_mem_is_named() {
    for setup in PATHS {
        let error = refusal(&pi3(setup).with_gpu_mem(16), "gpu_mem=64");
        assert!(
            matches!(
                error,
                v3d::Error::GpuMemory {
                    total: 0x100_0000,
                    ..
                }
            ),
            "{error}"
        );
    }
    let error = Gpu::emulated_on(&pi3(Setup::RootFree), 100 << 20, Options::default()).unwrap_err();
    assert!(matches!(error, v3d::Error::ContiguousMemory { .. }));
}

#[test]
fn a_desktop_is_refused_unless_the_caller_opts_in() {
    let board = pi3(Setup::Stock);
    board.set_desktop(true);
    assert!(matches!(
        refusal(&board, "labwc"),
        v3d::Error::GraphicsInUse { .. }
    ));
    let mut options = Options::default();
    options.beside_graphics = true;
    Gpu::emulated_on(&board, 4096, options).unwrap();

    // systemd and logind still have the display open, and draw nothing.
    board.set_desktop(false);
    Echo::open(&board).unwrap();
}

#[test]
fn a_desktop_that_starts_later_stops_launches_while_it_draws() {
    let board = pi3(Setup::Stock);
    let mut echo = Echo::open(&board).unwrap();
    board.set_desktop(true);
    assert!(matches!(echo.run(1), Err(v3d::Error::GraphicsInUse { .. })));
    board.set_desktop(false);
    echo.run(2).unwrap();
}

#[test]
fn one_process_at_a_time_holds_the_gpu() {
    for setup in PATHS {
        let board = pi3(setup);
        let mut first = Echo::open(&board).unwrap();
        assert_eq!(Echo::open(&board).err(), Some(v3d::Error::Busy));
        first.run(1).unwrap();
        drop(first);
        Echo::open(&board).unwrap().run(2).unwrap();
    }
}
