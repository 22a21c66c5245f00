//! The next start clears up after a process that was killed or poisoned.

use std::time::Duration;

use vc4_crypto::Device;
use vc4_crypto::v3d::Error;
use vc4_emu::{Board, Fault, Setup};

use crate::jobs::Echo;
use crate::{ROOT_PATHS, assert_untouched, pi3};

/// Leaves a job's data and its memory on the board.
fn abandon(board: &Board, fault: Fault) {
    let mut echo = Echo::open(board).unwrap();
    board.inject(fault);
    assert!(echo.run_after(1000, 0x5EC2E7).is_err());
    drop(echo);
    assert!(
        board
            .residue()
            .iter()
            .any(|place| place.starts_with("memory"))
    );
}

#[test]
fn the_next_start_wipes_and_frees_what_was_left() {
    for setup in ROOT_PATHS {
        for fault in [
            Fault::Kill,
            Fault::Hang,
            Fault::Late,
            Fault::PowerLossDuringJob,
        ] {
            let board = pi3(setup);
            abandon(&board, fault);
            Device::emulated_on(&board).unwrap();
            assert_untouched(&board);
        }
    }
}

#[test]
fn the_power_setting_survives_several_kills() {
    let board = pi3(Setup::Stock);
    for _ in 0..3 {
        let _device = Device::emulated_on(&board).unwrap();
        board.kill_processes();
    }
    Device::emulated_on(&board).unwrap();
    assert_untouched(&board);
}

#[test]
fn a_pin_that_was_there_before_stays() {
    const CONTROL: &str = "/sys/bus/platform/drivers/vc4_v3d/3fc00000.v3d/power/control";
    let board = pi3(Setup::Stock);
    let administrator = board.start_process();
    administrator.write(CONTROL, b"on").unwrap();
    Device::emulated_on(&board).unwrap();
    assert_eq!(administrator.read(CONTROL).unwrap(), b"on\n");
    assert_eq!(board.resources(), ["power"]);
}

#[test]
fn a_hung_job_keeps_its_memory_until_a_power_cycle_is_proven() {
    for setup in ROOT_PATHS {
        let board = pi3(setup).without_power_down();
        abandon(&board, Fault::Hang);
        let held = board.resources();
        assert_eq!(Echo::open(&board).err(), Some(Error::Stuck));
        assert_eq!((board.resources(), board.violations()), (held, vec![]));
    }
}

#[test]
fn a_late_job_needs_no_power_cycle_once_it_has_ended() {
    let board = pi3(Setup::Stock).without_power_down();
    abandon(&board, Fault::Late);
    board.wait(Duration::from_secs(5));
    Device::emulated_on(&board).unwrap();
    assert_untouched(&board);
}

#[test]
fn another_programs_job_is_not_stopped() {
    let board = pi3(Setup::FirmwareOwned);
    abandon(&board, Fault::Hang);
    board
        .start_process()
        .remove("/run/vc4-crypto.memory")
        .unwrap();
    assert_eq!(Echo::open(&board).err(), Some(Error::Stuck));
    assert!(board.resources().contains(&"a running job".into()));
}

#[test]
fn a_record_from_before_a_reboot_is_ignored() {
    for setup in ROOT_PATHS {
        let board = pi3(setup);
        abandon(&board, Fault::Kill);
        board.reboot();
        assert!(
            board
                .resources()
                .iter()
                .any(|held| held.starts_with("file"))
        );
        Device::emulated_on(&board).unwrap();
        assert_untouched(&board);
    }
}

#[test]
fn a_record_that_was_cut_short_is_ignored() {
    const RECORD: &str = "/run/vc4-crypto.memory";
    let board = pi3(Setup::Stock);
    abandon(&board, Fault::Kill);
    let process = board.start_process();
    let text = process.read(RECORD).unwrap();
    process.write(RECORD, &text[..text.len() - 6]).unwrap();
    Echo::open(&board).unwrap().run(1).unwrap();
    assert_eq!(board.violations(), [""; 0]);
}

#[test]
fn without_root_a_kill_returns_the_memory_to_linux() {
    let board = pi3(Setup::RootFree);
    let _echo = Echo::open(&board).unwrap();
    board.kill_processes();
    assert_eq!(board.resources(), ["power"]);
    Device::emulated_on(&board).unwrap();
    assert_eq!(board.resources(), [""; 0]);
}
