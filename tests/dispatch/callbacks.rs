//! The caller's generator, digest, logger and closures may use the device, be slow, or fork.

use std::cell::RefCell;
use std::convert::Infallible;
use std::sync::mpsc;
use std::thread;

use digest::{FixedOutput, HashMarker, Output, OutputSizeUser, Update};
use nix::libc;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};
use rand_core::{TryCryptoRng, TryRng};
use sha2::{Digest, Sha256};
use vc4_crypto::{Device, Pss, Vc4Rsa};

use crate::calls::{Call, Kind, RSA_KEYS, ctr_call};
use crate::operation::Operation::Ctr;
use crate::rig::*;
use crate::support::strict;

/// More than one batch holds, so that callbacks run while the GPU has work.
const MESSAGES: usize = 30;

thread_local! {
    static HOOK: RefCell<Option<Box<dyn FnMut()>>> = RefCell::default();
}

/// The hook does not run within itself.
fn run_hook() {
    if let Some(mut hook) = HOOK.take() {
        hook();
        HOOK.set(Some(hook));
    }
}

struct HookedGenerator;

impl TryRng for HookedGenerator {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.try_next_u64()? as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(getrandom::u64().unwrap())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        run_hook();
        getrandom::fill(bytes).unwrap();
        Ok(())
    }
}

impl TryCryptoRng for HookedGenerator {}

/// SHA-256, which runs the hook for each message.
#[derive(Clone, Default)]
struct HookedDigest(Sha256);

const MESSAGE: &[u8] = b"the message";

impl HashMarker for HookedDigest {}

impl OutputSizeUser for HookedDigest {
    type OutputSize = <Sha256 as OutputSizeUser>::OutputSize;
}

impl Update for HookedDigest {
    fn update(&mut self, data: &[u8]) {
        if data == MESSAGE {
            run_hook();
        }
        Update::update(&mut self.0, data);
    }
}

impl FixedOutput for HookedDigest {
    fn finalize_into(self, output: &mut Output<Self>) {
        FixedOutput::finalize_into(self.0, output);
    }
}

type Signer = fn(&Vc4Rsa) -> Vec<vc4_crypto::Result<Vec<u8>>>;

const SIGNERS: [Signer; 2] = [
    |key| {
        let digests = [Sha256::digest(MESSAGE); MESSAGES];
        key.sign_prehash_batch_with_rng(&mut HookedGenerator, &Pss::new::<Sha256>(), &digests)
    },
    |key| key.sign_batch(&Pss::new::<HookedDigest>(), &[MESSAGE; MESSAGES]),
];

/// Signs with `hook` in the callback of the last message, and checks the signatures.
fn sign_with_hook(device: &Device, signer: Signer, hook: impl FnOnce() + 'static) {
    let (mut hook, mut calls) = (Some(hook), 0);
    let (has_run, ran) = mpsc::channel();
    HOOK.set(Some(Box::new(move || {
        calls += 1;
        if let Some(hook) = hook.take_if(|_| calls == MESSAGES) {
            hook();
            has_run.send(()).unwrap();
        }
    })));
    let results = signer(&Vc4Rsa::with_device(device, RSA_KEYS[0].clone()).unwrap());
    HOOK.take();
    ran.try_recv().unwrap();
    let (key, digest) = (RSA_KEYS[0].as_public_key(), Sha256::digest(MESSAGE));
    for signature in results {
        let scheme = rsa::Pss::<Sha256>::new();
        key.verify(scheme, &digest, &signature.unwrap()).unwrap();
    }
}

/// A short call, a slow one and one that borrows stages.
fn use_in_every_way(device: &Device) {
    for (kind, len) in [
        (Kind::Seal, 9000),
        (Kind::Sign, 1),
        (Kind::Mode(Ctr), 1 << 19),
    ] {
        Call::new(kind, len, 1).check(device);
    }
}

/// Goes on in both processes, the child first.
fn fork_and_go_on() {
    // SAFETY: glibc keeps its allocator usable after a fork, and the child needs no other lock.
    if let ForkResult::Parent { child } = unsafe { fork() }.unwrap() {
        assert_eq!(waitpid(child, None), Ok(WaitStatus::Exited(child, 0)));
    }
}

/// Runs `work`, and ends any child that returns from it.
fn ending_children(work: impl FnOnce()) {
    let parent = std::process::id();
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    if std::process::id() != parent {
        // SAFETY: ends the child before it returns into the test harness.
        unsafe { libc::_exit(outcome.is_err().into()) }
    }
    outcome.unwrap();
}

#[test]
fn a_generator_or_a_digest_may_use_the_device() {
    for signer in SIGNERS {
        let device = strict();
        let same = device.clone();
        sign_with_hook(&device, signer, move || use_in_every_way(&same));
        assert_eq!(device.stats().cpu_bytes, 0);
    }
}

#[test]
fn a_slow_generator_or_digest_holds_up_no_other_thread() {
    for signer in SIGNERS {
        let device = strict();
        let same = device.clone();
        sign_with_hook(&device, signer, move || {
            // The batch before runs meanwhile.
            eventually(|| same.stats().launches > 0);
            thread::spawn(move || use_in_every_way(&same))
                .join()
                .unwrap();
        });
    }
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn a_generator_or_a_digest_may_fork() {
    for signer in SIGNERS {
        let device = strict().with_cpu_fallback();
        ending_children(|| sign_with_hook(&device, signer, fork_and_go_on));
        assert_eq!((device.stats().cpu_bytes, device.cpu_reason()), (0, None));
    }
}

/// Makes the driver log in the middle of a launch, with `hook` as the logger of this thread.
fn log_during_a_call(hook: fn(&Device)) {
    struct HookedLogger;

    impl log::Log for HookedLogger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, _: &log::Record<'_>) {
            run_hook();
        }

        fn flush(&self) {}
    }

    log::set_logger(&HookedLogger).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    // One call stages its own data, and the other is copied.
    for call in [ctr_call(1), Call::new(Kind::Sign, 1, 1)] {
        let board = vc4_emu::Board::new(vc4_emu::Model::Pi3, vc4_emu::Setup::FirmwareOwned);
        let device = Device::emulated_on(&board).unwrap();
        let (same, (has_run, ran)) = (device.clone(), mpsc::channel());
        HOOK.set(Some(Box::new(move || {
            hook(&same);
            has_run.send(()).unwrap();
        })));
        board.inject(vc4_emu::Fault::PowerLoss);
        ending_children(|| call.check(&device));
        HOOK.take();
        ran.try_recv().unwrap();
    }
}

#[test]
fn the_logger_may_use_the_device() {
    in_own_process(|| log_during_a_call(use_in_every_way));
}

#[test]
fn a_slow_logger_holds_up_no_other_thread() {
    in_own_process(|| {
        log_during_a_call(|device| thread::scope(|s| _ = s.spawn(|| use_in_every_way(device))));
    });
}

#[test]
fn the_logger_may_fork() {
    in_own_process(|| log_during_a_call(|_| fork_and_go_on()));
}

#[test]
fn a_fork_in_a_waker_leaves_the_child_no_worker() {
    // The child's only thread is the worker's copy, so the child ends when that does.
    in_own_process(|| {
        let (board, device) = crate::support::board_and_device();
        let (has_forked, forked) = mpsc::channel();
        let _call = on_wake((&board, &device), move || {
            let parent = std::process::id();
            fork_and_go_on();
            if std::process::id() == parent {
                has_forked.send(()).unwrap();
            }
            std::mem::forget(has_forked);
        });
        forked.recv_timeout(PATIENCE).unwrap();
        use_in_every_way(&device);
    });
}

#[test]
fn counting_nests() {
    let (device, call) = (strict(), ctr_call(1));
    // The kernel's self-test would count too.
    call.check(&device);
    let count = |work: &dyn Fn()| device.with_counters(work).unwrap().1;
    let inner = RefCell::default();
    let outer = count(&|| {
        call.check(&device);
        *inner.borrow_mut() = count(&|| call.check(&device));
        assert_eq!(count(&|| {}), []);
        call.check(&device);
    });
    let largest = |counters: &[vc4_crypto::v3d::Counter]| counters.iter().map(|c| c.count).max();
    let (inner, outer) = (largest(&inner.take()).unwrap(), largest(&outer).unwrap());
    assert!(
        inner > 0 && outer.abs_diff(3 * inner) < inner / 10,
        "{inner}, {outer}"
    );
}
