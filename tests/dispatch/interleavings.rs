//! Threads that do seeded random things to one device at once.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll, Waker};
use std::{mem, thread};

use futures_executor::block_on;
use futures_util::future::join_all;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use vc4_crypto::{Device, Error, Result, v3d};
use vc4_emu::{Board, Fault, Model, Setup};

use crate::calls::{Call, Handle, Kind};
use crate::fork::in_forked_child;
use crate::rig::eventually;

const THREADS: u64 = 5;
const STEPS: usize = 10;

/// One thread's part.
struct Player<'a> {
    board: &'a Board,
    strict: &'a Device,
    faults: &'a [Fault],
    rng: ChaCha8Rng,
    /// The bytes of the calls that it has collected.
    bytes: u64,
}

impl Player<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.next_u32() as usize % limit
    }

    fn call(&mut self, kinds: &[Kind]) -> Call {
        // Some are too long to be copied, and a few take several batches.
        let most = [100, 100, 3000, 3000, 3000, 20_000, 20_000, 150_000, 900_000][self.below(9)];
        let (kind, len) = (kinds[self.below(kinds.len())], most - self.below(most / 2));
        Call::new(kind, len, self.rng.next_u64())
    }

    fn device(&mut self) -> Device {
        #[cfg(feature = "cpu-fallback")]
        if self.below(2) == 0 {
            return self.strict.with_cpu_fallback();
        }
        self.strict.clone()
    }

    /// Only a fault excuses an error, and only on a strict device.
    fn judge(&mut self, call: &Call, device: &Device, result: Result<Vec<u8>>) {
        match result {
            Err(error) if device.is_strict() && !self.faults.is_empty() => {
                assert!(matches!(error.cause(), Error::Gpu(_)), "{error}");
                self.bytes += error.processed() as u64;
            }
            result => {
                call.assert_right(result);
                self.bytes += call.bytes();
            }
        }
    }

    fn started(&mut self, device: &Device) -> (Call, Box<dyn Handle>) {
        let call = self.call(&Kind::non_blocking());
        let handle = call.start(device);
        (call, handle)
    }

    fn step(&mut self) {
        let device = &self.device();
        if !self.faults.is_empty() && self.below(6) == 0 {
            let (fault, spared) = (self.below(self.faults.len()), self.below(4));
            self.board.inject_after(spared, self.faults[fault].clone());
        }
        match self.below(9) {
            0..4 => {
                let call = self.call(&Kind::all());
                self.judge(&call, device, call.run(device));
            }
            4 => {
                let started = [(); 3].map(|()| self.started(device));
                let (calls, handles): (Vec<_>, Vec<_>) = started.into_iter().unzip();
                let results = block_on(join_all(handles.into_iter().map(|h| h.future())));
                (calls.iter().zip(results)).for_each(|(call, r)| self.judge(call, device, r));
            }
            5 => {
                let (call, handle) = self.started(device);
                self.step();
                self.judge(&call, device, handle.wait());
            }
            // On a fallback device, the CPU would do and count a short one at once.
            6 => {
                let (call, handle) = self.started(self.strict);
                let mut context = Context::from_waker(Waker::noop());
                if let Poll::Ready(result) = handle.future().as_mut().poll(&mut context) {
                    self.judge(&call, self.strict, result);
                }
            }
            7 => mem::forget(self.started(self.strict)),
            _ => self.fork(device),
        }
    }

    fn fork(&mut self, device: &Device) {
        let call = self.call(&Kind::all());
        in_forked_child(|| match device.is_strict() {
            true => assert_eq!(call.run(device), Err(v3d::Error::Forked.into())),
            false => call.check(device),
        });
    }

    fn play(mut self) -> u64 {
        for _ in 0..STEPS {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.step())) {
                let is_injected = self.faults.iter().any(|f| matches!(f, Fault::Panic));
                let text = panic.downcast_ref::<&str>();
                assert!(is_injected && text.is_some_and(|text| text.contains("launch")));
            }
        }
        self.bytes
    }
}

/// Returns the board, its device, and the bytes that the threads have collected.
fn play(setup: Setup, faults: &[Fault], seed: u64) -> (Board, Device, u64) {
    let board = Board::new(Model::Pi3, setup);
    let strict = Device::emulated_on(&board).unwrap();
    let bytes = thread::scope(|scope| {
        let spawn = |index| {
            let player = Player {
                board: &board,
                strict: &strict,
                faults,
                rng: ChaCha8Rng::seed_from_u64(seed * THREADS + index),
                bytes: 0,
            };
            scope.spawn(|| player.play())
        };
        let threads = Vec::from_iter((0..THREADS).map(spawn));
        threads.into_iter().map(|t| t.join().unwrap()).sum()
    });
    board.clear_faults();
    (board, strict, bytes)
}

/// Forgotten calls may still be running at first.
fn assert_unharmed(board: &Board, device: &Device) {
    Call::new(Kind::Seal, 200_000, 1).check(device);
    // The code of a kernel whose only launch was refused would count as residue.
    assert!(device.test_kernels().iter().all(|(_, test)| test.is_ok()));
    eventually(|| board.residue().is_empty());
    assert_eq!(board.violations(), [""; 0]);
}

#[test]
fn every_result_is_right_and_every_byte_counted() {
    for (seed, setup) in (0..).zip([Setup::Stock, Setup::RootFree]) {
        let (board, device, bytes) = play(setup, &[], seed);
        let stats = device.stats();
        assert!(stats.gpu_bytes > stats.cpu_bytes);
        assert_eq!(stats.gpu_bytes + stats.cpu_bytes, bytes);
        assert_unharmed(&board, &device);
    }
}

#[test]
fn passing_faults_spoil_no_result_and_no_count() {
    let faults = [
        Fault::IoctlFails(ErrorKind::OutOfMemory),
        Fault::EarlyCompletion,
    ];
    let (board, device, bytes) = play(Setup::RootFree, &faults, 2);
    assert_eq!(device.stats().gpu_bytes + device.stats().cpu_bytes, bytes);
    assert_unharmed(&board, &device);
}

#[test]
fn panics_within_launches_spoil_no_result() {
    let (board, device, _) = play(Setup::Stock, &[Fault::Panic], 3);
    assert_unharmed(&board, &device);
}

#[test]
fn lasting_faults_spoil_no_result_and_no_count() {
    let faults = [Fault::Hang, Fault::StaleUniforms, Fault::PowerLossDuringJob];
    for (seed, fault) in (4..).zip(faults) {
        let (_, device, bytes) = play(Setup::Stock, &[fault], seed);
        assert_eq!(device.stats().gpu_bytes + device.stats().cpu_bytes, bytes);
        let poisoned = Err(v3d::Error::Poisoned.into());
        assert_eq!(Call::new(Kind::Seal, 1, 1).run(&device), poisoned);
    }
}
