//! Forking inside a test.

use std::panic::{AssertUnwindSafe, catch_unwind};

use nix::libc;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};

/// Runs `child` in a forked process, and checks that it did not panic.
pub(crate) fn in_forked_child(child: impl FnOnce()) {
    // SAFETY: glibc keeps its allocator usable after a fork, and the child needs no other lock.
    match unsafe { fork() }.unwrap() {
        ForkResult::Parent { child } => {
            assert_eq!(waitpid(child, None), Ok(WaitStatus::Exited(child, 0)))
        }
        ForkResult::Child => {
            let failed = catch_unwind(AssertUnwindSafe(child)).is_err();
            // SAFETY: ends the child before it returns into the test harness.
            unsafe { libc::_exit(failed.into()) }
        }
    }
}
