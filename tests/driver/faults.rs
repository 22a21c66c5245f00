//! Each fault ends in a right result or a clear error. `Echo::run` checks every result.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use vc4_crypto::v3d::Error;
use vc4_crypto::{Device, Error as DeviceError};
use vc4_emu::{BitFlip, Board, Fault, FlipTarget, Setup};

use crate::jobs::Echo;
use crate::{PATHS, ROOT_PATHS, assert_untouched, pi3};

/// Runs one good job, and then one that `fault` strikes.
fn strike(setup: Setup, fault: Fault) -> (Board, Echo, Result<Duration, Error>) {
    let board = pi3(setup);
    let mut echo = Echo::open(&board).unwrap();
    echo.run(1).unwrap();
    board.inject(fault);
    let outcome = echo.run(2);
    assert_eq!(board.clear_faults(), 0);
    (board, echo, outcome)
}

/// Neither the GPU nor the job's buffer can be used, and closing frees no memory.
#[track_caller]
fn assert_poisoned(board: &Board, mut echo: Echo) {
    assert_eq!(echo.buffer.read(0, &mut [0]), Err(Error::Poisoned));
    assert_eq!(echo.run(3), Err(Error::Poisoned));
    drop(echo);
    // A late job does its work now, and must find its memory as it was.
    board.wait(Duration::from_secs(5));
    assert!(
        board
            .resources()
            .iter()
            .any(|held| held.starts_with("memory"))
    );
    assert_eq!(board.violations(), [""; 0]);
}

#[test]
fn a_job_that_hangs_or_is_late_poisons_the_gpu() {
    for setup in PATHS {
        for fault in [Fault::Hang, Fault::Late] {
            let (board, echo, outcome) = strike(setup, fault);
            assert_eq!(outcome, Err(Error::Timeout(Duration::from_millis(500))));
            assert!(board.elapsed() < Duration::from_millis(600));
            assert_poisoned(&board, echo);
        }
    }
}

#[test]
fn an_early_signal_is_waited_out() {
    for setup in PATHS {
        let (_, mut echo, outcome) = strike(setup, Fault::EarlyCompletion);
        outcome.unwrap();
        echo.run(3).unwrap();
    }
}

#[test]
fn stale_uniforms_leave_a_job_unconfirmed() {
    for setup in PATHS {
        let (board, echo, outcome) = strike(setup, Fault::StaleUniforms);
        assert_eq!(outcome, Err(Error::Unconfirmed));
        assert_poisoned(&board, echo);
    }
}

#[test]
fn power_lost_between_jobs_is_restored_where_registers_show_it() {
    for setup in ROOT_PATHS {
        strike(setup, Fault::PowerLoss).2.unwrap();
    }
    let (board, echo, outcome) = strike(Setup::RootFree, Fault::PowerLoss);
    assert!(matches!(outcome, Err(Error::Timeout(_))));
    assert_poisoned(&board, echo);
}

/// `0xDEADBEEF` reads as 173 completed programs.
#[test]
fn unpowered_registers_do_not_pass_for_completion() {
    for setup in ROOT_PATHS {
        let (board, echo, outcome) = strike(setup, Fault::PowerLossDuringJob);
        assert_eq!(outcome, Err(Error::Unpowered));
        assert_poisoned(&board, echo);
    }
}

#[test]
fn a_launch_that_the_kernel_gives_up_on_poisons_the_gpu() {
    let (board, echo, outcome) = strike(Setup::RootFree, Fault::IoctlFails(ErrorKind::TimedOut));
    assert!(matches!(
        outcome,
        Err(Error::System {
            kind: ErrorKind::TimedOut,
            ..
        })
    ));
    assert_poisoned(&board, echo);
}

#[test]
fn a_launch_that_the_firmware_skips_loses_nothing() {
    let (_, mut echo, outcome) = strike(Setup::RootFree, Fault::TagSkipped);
    assert!(matches!(
        outcome,
        Err(Error::Firmware {
            problem: "skipped",
            ..
        })
    ));
    echo.run(3).unwrap();
}

#[test]
fn a_launch_that_linux_has_no_memory_for_loses_nothing() {
    let (board, mut echo, outcome) =
        strike(Setup::RootFree, Fault::IoctlFails(ErrorKind::OutOfMemory));
    assert!(matches!(
        outcome,
        Err(Error::System {
            kind: ErrorKind::OutOfMemory,
            ..
        })
    ));
    echo.run(3).unwrap();
    drop(echo);
    assert_eq!([board.resources(), board.violations()].concat(), [""; 0]);
}

#[test]
fn a_panic_waits_for_its_job_so_that_everything_can_be_wiped() {
    for setup in PATHS {
        let board = pi3(setup);
        let mut echo = Echo::open(&board).unwrap();
        board.inject(Fault::Panic);
        assert!(catch_unwind(AssertUnwindSafe(|| echo.run_after(10_000, 0x5EC2E7))).is_err());
        assert!(!board.resources().contains(&"a running job".into()));
        assert!(!board.residue().contains(&"the caches".into()));
        echo.run(3).unwrap();
        drop(echo);
        assert!(!board.residue().iter().any(|place| place.contains("memory")));
        assert_eq!([board.resources(), board.violations()].concat(), [""; 0]);
    }
}

#[test]
fn a_wrong_answer_at_opening_is_an_error() {
    let board = pi3(Setup::Stock);
    // The result of the probe's first QPU waits in the last row, until its store.
    for slot in (20..200).step_by(2) {
        let target = FlipTarget::Vpm { row: 63, column: 5 };
        board.inject_in_self_test(Fault::BitFlip(BitFlip {
            slot,
            target,
            bit: 7,
        }));
        match Device::emulated_on(&board) {
            Ok(_) => continue,
            Err(error) => assert!(matches!(
                error,
                DeviceError::SelfTest {
                    kernel: "probe",
                    ..
                }
            )),
        }
        return assert_untouched(&board);
    }
    panic!("no flip was noticed");
}

/// Opens and closes a device with `fault` at each of its occasions in turn, and shows `check` the
/// board and the outcome. A fault during the close cannot be reported, so that comes separately.
fn at_each_step(
    setup: Setup,
    fault: &Fault,
    check: impl Fn(&Board, Result<(), DeviceError>, bool),
) {
    for spared in 0.. {
        let board = pi3(setup);
        board.inject_after(spared, fault.clone());
        let device = Device::emulated_on(&board);
        if board.clear_faults() != 0 {
            assert!(spared > 0);
            break;
        }
        check(&board, device.map(drop), true);
    }
    for spared in 0.. {
        let board = pi3(setup);
        let device = Device::emulated_on(&board).unwrap();
        board.inject_after(spared, fault.clone());
        drop(device);
        if board.clear_faults() != 0 {
            break;
        }
        check(&board, Ok(()), false);
    }
}

#[test]
fn an_interrupted_ioctl_is_repeated() {
    for setup in PATHS {
        at_each_step(
            setup,
            &Fault::IoctlFails(ErrorKind::Interrupted),
            |board, outcome, _| {
                outcome.unwrap();
                assert_untouched(board);
            },
        );
    }
}

#[test]
fn each_step_of_opening_and_closing_may_fail() {
    let faults = [
        Fault::CallFails(ErrorKind::OutOfMemory),
        Fault::IoctlFails(ErrorKind::TimedOut),
        Fault::TagSkipped,
        Fault::TagRefused,
    ];
    for (setup, fault) in PATHS
        .into_iter()
        .flat_map(|setup| faults.iter().map(move |f| (setup, f)))
    {
        at_each_step(setup, fault, |board, outcome, struck_opening| {
            assert_eq!(board.violations(), [""; 0], "{setup:?} {fault:?}");
            // After a failed launch nobody knows whether the job runs, so its memory stays.
            let launch_failed = match outcome {
                Err(DeviceError::Gpu(Error::Timeout(_))) => true,
                Err(DeviceError::Gpu(Error::System { action, kind, .. })) => {
                    action.ends_with("a job") && kind != ErrorKind::OutOfMemory
                }
                _ => false,
            };
            if struck_opening && !launch_failed {
                assert_untouched(board);
            } else if !launch_failed {
                assert_eq!(board.residue(), [""; 0]);
            }
            Device::emulated_on(board).unwrap();
        });
    }
}
