//! Threads, forks, other library contexts and memory errors.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Barrier;
use std::time::Duration;
use std::{fs, thread};

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};
use openssl::cipher::Cipher;
use openssl::cipher_ctx::CipherCtx;
use openssl::lib_ctx::LibCtx;
use openssl::provider::Provider;

use super::context::{Context, DECRYPT, ENCRYPT};
use super::rsa::{generate, sign};
use super::{assert_queued, isolated, isolated_under, measure, same_on_gpu, stats, stock};
use crate::setup::{Stats, data};

const THREADS: usize = 12;
/// Enough to gain on either path.
const LONG: usize = 128 << 10;

/// Calls `work` with each thread's number, in all threads at once.
fn in_threads<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; THREADS] {
    let (work, start) = (&work, &Barrier::new(THREADS));
    thread::scope(|scope| {
        let threads = std::array::from_fn(|index| {
            scope.spawn(move || {
                start.wait();
                work(index)
            })
        });
        threads.map(|thread| thread.join().unwrap())
    })
}

fn in_forked_child(work: impl FnOnce()) {
    // SAFETY: The only other thread is the test harness's, which is waiting for this one.
    match unsafe { fork() }.unwrap() {
        ForkResult::Parent { child } => {
            assert_eq!(waitpid(child, None), Ok(WaitStatus::Exited(child, 0)));
        }
        ForkResult::Child => {
            let failed = panic::catch_unwind(AssertUnwindSafe(work)).is_err();
            // SAFETY: The child must not return into the harness.
            unsafe { nix::libc::_exit(failed.into()) }
        }
    }
}

/// Uses one mode, chosen by `index`, and a copy of its context.
fn use_a_cipher(index: usize) -> [Vec<u8>; 2] {
    let mode = ["ECB", "CBC", "CTR", "GCM", "XTS"][index % 5];
    let mut context = Context::new(&format!("AES-128-{mode}"), DECRYPT);
    let first = context.update(&data(100 + index)).unwrap();
    [first, context.copy().update(&data(50)).unwrap()]
}

#[test]
fn threads_share_the_gpu() {
    isolated("emulator", || {
        same_on_gpu(|| in_threads(use_a_cipher));
    });
}

#[test]
fn threads_with_one_key_share_launches() {
    isolated("emulator", || {
        let key = generate();
        let (_, alone) = measure(|| sign(&key, b"").unwrap());
        let work = || in_threads(|index| sign(&key, &data(index)).unwrap());
        let expected = stock(work);
        // The scheduler may run the threads of a round one after another.
        assert!((0..20).any(|_| {
            let (signatures, together) = measure(work);
            assert_eq!(signatures, expected);
            together.assert_gpu_only();
            together.launches < THREADS as u64 * alone.launches
        }));
    });
}

/// Both before the parent has a device and after, with a key and a context that it has used.
fn fork_twice() {
    let key = generate();
    let mut context = Context::new("AES-128-CTR", ENCRYPT);
    let work = |context: &mut Context| (context.update(&data(LONG)), sign(&key, b"").ok());
    let expected = stock(|| {
        let mut context = Context::new("AES-128-CTR", ENCRYPT);
        [(); 2].map(|()| work(&mut context))
    });
    for expected in &expected {
        in_forked_child(|| {
            assert_eq!(stats(), Stats::default());
            assert_eq!(&work(&mut context), expected);
            stats().assert_gpu_only();
            assert_eq!(stats().gpu_bytes, LONG as u64 + 128);
        });
        let (result, added) = measure(|| work(&mut context));
        assert_eq!(&result, expected);
        added.assert_gpu_only();
    }
}

#[test]
fn a_forked_child_opens_a_device_of_its_own_under_auto() {
    isolated("emulator-auto", fork_twice);
}

#[test]
fn a_forked_child_opens_a_strict_device_of_its_own() {
    isolated("emulator", fork_twice);
}

/// Each instance would print its own line of statistics.
fn another_context() -> LibCtx {
    // SAFETY: No other thread reads the environment.
    unsafe { std::env::remove_var("VC4_CRYPTO_STATS") };
    LibCtx::new().unwrap()
}

/// Whether the library's worker thread comes to be there, or gone. Linux lists a thread's name a
/// little after its start, and until a little after its end.
fn worker_settles(is_there: bool) -> bool {
    let is_worker = |task: fs::DirEntry| {
        fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name == "vc4-worker\n")
    };
    (0..1000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        let tasks = fs::read_dir("/proc/self/task").unwrap();
        tasks.flatten().any(is_worker) == is_there
    })
}

#[test]
fn unloading_ends_the_worker_thread() {
    isolated("emulator", || {
        let library = another_context();
        let provider = Provider::load(Some(&library), "vc4").unwrap();
        let cipher = Cipher::fetch(Some(&library), "AES-128-CTR", None).unwrap();
        let mut context = CipherCtx::new().unwrap();
        context
            .encrypt_init(Some(&cipher), Some(&[1; 16]), Some(&[2; 16]))
            .unwrap();
        context
            .cipher_update_vec(&data(1 << 20), &mut Vec::new())
            .unwrap();
        assert!(worker_settles(true));
        drop((context, cipher, provider, library));
        assert!(worker_settles(false));
    });
}

fn load_into_another_context() {
    let library = another_context();
    for _ in 0..2 {
        let provider = Provider::load(Some(&library), "vc4").unwrap();
        Cipher::fetch(Some(&library), "AES-128-CTR", None).unwrap();
        drop(provider);
        assert!(Cipher::fetch(Some(&library), "AES-128-CTR", None).is_err());
    }
}

#[test]
fn valgrind_finds_nothing() {
    let valgrind = [
        "valgrind",
        "--quiet",
        "--error-exitcode=99",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite,indirect",
    ];
    isolated_under(&valgrind, "emulator", || {
        let key = generate();
        same_on_gpu(|| ([0, 1, 2, 3, 4].map(use_a_cipher), sign(&key, b"").unwrap()));
        assert!(Context::new("AES-128-CBC", DECRYPT).finish().is_none());
        assert_queued("wrong final block length");
        load_into_another_context();
    });
}
