//! Ways to bring threads to a known point without relying on their speed.

use std::fs;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use vc4_crypto::Device;
use vc4_emu::Board;

pub(crate) use self::alone::in_own_process;
use crate::calls::{Output, ctr_call};

#[path = "../common/alone.rs"]
mod alone;

/// Only a test that has failed waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Runs `work`, while every thread that touches the board sleeps.
pub(crate) fn with_board_stopped<T>(board: &Board, work: impl FnOnce() -> T) -> T {
    board.with_gpu(|_| work())
}

/// Returns once the new thread is blocked.
pub(crate) fn spawn_until_asleep<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> ScopedJoinHandle<'s, T> {
    let (sender, receiver) = mpsc::channel();
    let thread = scope.spawn(move || {
        let folder = fs::canonicalize("/proc/thread-self").unwrap();
        sender.send(folder.join("status")).unwrap();
        work()
    });
    let status = receiver.recv().unwrap();
    eventually(|| fs::read_to_string(&status).unwrap().contains("State:\tS"));
    thread
}

struct Action<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send> Wake for Action<F> {
    fn wake(self: Arc<Self>) {
        let action = self.0.lock().unwrap().take();
        action.into_iter().for_each(|action| action());
    }
}

/// Starts a call whose waker does `action`. Dropping the result withdraws it.
pub(crate) fn on_wake(
    (board, device): (&Board, &Device),
    action: impl FnOnce() + Send + 'static,
) -> Output {
    let waker = Arc::new(Action(Mutex::new(Some(action)))).into();
    with_board_stopped(board, || {
        let mut future = ctr_call(0).start(device).future();
        let poll = future.as_mut().poll(&mut Context::from_waker(&waker));
        assert!(poll.is_pending());
        future
    })
}

/// Keeps the worker in a waker until the result is dropped. Non-blocking calls then stay in the
/// queue until a caller waits. This itself takes one launch.
pub(crate) fn hold_worker(board: &Board, device: &Device) -> impl Sized + use<> {
    let ((arrive, arrived), (hold, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let _call = on_wake((board, device), move || {
        arrive.send(()).unwrap();
        _ = released.recv();
    });
    arrived.recv_timeout(PATIENCE).unwrap();
    hold
}
