//! What safe code can and cannot do with the `v3d` handles.

use std::mem;
use std::time::Duration;

use vc4_crypto::Device;
use vc4_crypto::v3d::{Buffer, Error, Gpu, Job, Program};
use vc4_emu::{Fault, Setup};

use crate::jobs::Echo;
use crate::{PATHS, pi3};

#[test]
fn every_handle_may_cross_threads() {
    fn shareable<T: Send + Sync>() {}
    let _ = (shareable::<Gpu>, shareable::<Buffer>, shareable::<Device>);
    let Echo { gpu, buffer } = Echo::open(&pi3(Setup::Stock)).unwrap();
    std::thread::spawn(|| Echo { gpu, buffer }.run(1))
        .join()
        .unwrap()
        .unwrap();
}

#[test]
fn a_buffer_keeps_the_gpu_open_and_is_wiped_on_drop() {
    let board = pi3(Setup::Stock);
    let Echo { gpu, mut buffer } = Echo::open(&board).unwrap();
    drop(gpu);
    buffer.write(4092, &[7]).unwrap();
    drop(buffer);
    assert_eq!([board.resources(), board.residue()].concat(), [""; 0]);
}

#[test]
fn a_forgotten_buffer_is_never_freed() {
    let board = pi3(Setup::Stock);
    mem::forget(Echo::open(&board).unwrap().buffer);
    assert!(
        board
            .resources()
            .iter()
            .any(|held| held.starts_with("memory"))
    );
}

#[test]
fn a_hang_spares_the_buffers_that_the_job_could_not_reach() {
    let board = pi3(Setup::Stock);
    let mut echo = Echo::open(&board).unwrap();
    let mut other = echo.gpu.allocate(1).unwrap();
    board.inject(Fault::Hang);
    assert!(echo.run(1).is_err());
    assert_eq!(other.write(0, &[1]), Ok(()));

    let programs = [Program {
        code: other.address(),
        uniforms: other.address(),
    }];
    // SAFETY: a poisoned GPU launches nothing.
    let outcome = unsafe { echo.gpu.run(&Job::new(&programs), &mut [&mut other]) };
    assert_eq!(outcome, Err(Error::Poisoned));
}

#[test]
fn accesses_and_allocations_are_checked() {
    let mut echo = Echo::open(&pi3(Setup::Stock)).unwrap();
    for offset in [2, 4096, usize::MAX - 3] {
        assert!(matches!(
            echo.buffer.write(offset, &[0]),
            Err(Error::InvalidUse(_))
        ));
        assert!(matches!(
            echo.buffer.read(offset, &mut [0]),
            Err(Error::InvalidUse(_))
        ));
    }
    assert!(echo.gpu.allocate(4097).is_err() && echo.gpu.allocate(usize::MAX).is_err());
    drop(echo.gpu.allocate(4096).unwrap());
    assert!(
        echo.gpu.allocate(1).is_err(),
        "an address was given out twice"
    );
}

#[test]
fn a_malformed_job_is_not_launched() {
    let board = pi3(Setup::Stock);
    let mut echo = Echo::open(&board).unwrap();
    let start = echo.buffer.address();
    let program = |code, uniforms| Program {
        code: start.offset(code),
        uniforms: start.offset(uniforms),
    };
    let good = [program(0, 0); 13];
    let bad = [
        [program(4, 0)],
        [program(0, 2)],
        [program(4096, 0)],
        [program(0, 4096)],
    ];
    let mut jobs = vec![
        Job::new(&[]),
        Job::new(&good),
        Job::new(&good[..1]).expecting(Duration::from_secs(1)),
        Job::new(&good[..1]).confirmed_by(start, &[1, 2]),
        Job::new(&good[..1]).confirmed_by(start.offset(4096), &[1]),
    ];
    jobs.extend(bad.iter().map(|programs| Job::new(programs)));
    for job in &jobs {
        // SAFETY: the job is refused, and the emulator would stop it if it were not.
        let outcome = unsafe { echo.gpu.run(job, &mut [&mut echo.buffer]) };
        assert!(matches!(outcome, Err(Error::InvalidUse(_))), "{job:?}");
    }
    let mut foreign = Echo::open(&pi3(Setup::Stock)).unwrap().buffer;
    // SAFETY: as above.
    let outcome = unsafe { echo.gpu.run(&Job::new(&good[..1]), &mut [&mut foreign]) };
    assert!(matches!(outcome, Err(Error::InvalidUse(_))));
    assert!(board.take_jobs().is_empty());
    echo.run(1).unwrap();
}

#[test]
fn the_wait_for_a_long_job_is_slept_and_ends_promptly() {
    for setup in PATHS {
        let board = pi3(setup);
        let mut echo = Echo::open(&board).unwrap();
        let (start, slept) = (board.elapsed(), board.time_asleep());
        let modelled = echo.run_after(150_000, 1).unwrap();
        let (waited, slept) = (board.elapsed() - start, board.time_asleep() - slept);
        assert!(modelled > Duration::from_millis(9));
        assert!(slept > waited * 99 / 100, "slept {slept:?} of {waited:?}");
        assert!(
            waited < modelled * 103 / 100,
            "waited {waited:?} for {modelled:?}"
        );
    }
}

#[test]
fn modelled_time_includes_the_paths_launch_cost() {
    let time = |setup| Echo::open(&pi3(setup)).unwrap().run(1).unwrap();
    assert_eq!(
        time(Setup::RootFree) - time(Setup::Stock),
        Duration::from_micros(100 - 18)
    );
}
