//! What every handle on one GPU needs in order to give its resource back.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::mailbox::Mailbox;
use super::sys::{Node, System};
use super::{Error, Result};
use crate::logging::note;

const MAILBOX: &str = "/dev/vcio";

/// The system and the mailbox, held exclusively.
pub(super) struct Host {
    pub(super) system: Box<dyn System>,
    pub(super) mailbox: Mailbox,
    job_outstanding: AtomicBool,
}

impl Host {
    pub(super) fn claim(system: Box<dyn System>) -> Result<Self> {
        let node = open_mailbox(&*system)?;
        // Every access path opens this node, so a lock on it binds root and other users alike.
        if !node
            .try_lock()
            .map_err(Error::during(format!("lock {MAILBOX}")))?
        {
            return Err(Error::Busy);
        }
        Ok(Self {
            system,
            mailbox: Mailbox(node),
            job_outstanding: AtomicBool::new(false),
        })
    }

    /// Whether a QPU may be running. While one may, its memory and its power must stay.
    pub(super) fn job_outstanding(&self) -> bool {
        self.job_outstanding.load(Ordering::SeqCst)
    }

    pub(super) fn set_job_outstanding(&self, outstanding: bool) {
        self.job_outstanding.store(outstanding, Ordering::SeqCst);
    }

    /// Polls until `done` or until `timeout` has passed, and says which.
    pub(super) fn wait_for(
        &self,
        timeout: Duration,
        mut done: impl FnMut() -> Result<bool>,
    ) -> Result<bool> {
        let start = self.system.now();
        self.wait_since(start, Duration::ZERO, timeout, &mut done)
    }

    /// Like `wait_for`, for something that began at `start` and should take `expected`.
    pub(super) fn wait_since(
        &self,
        start: Duration,
        expected: Duration,
        timeout: Duration,
        mut done: impl FnMut() -> Result<bool>,
    ) -> Result<bool> {
        /// Linux cannot wake a sleeper much sooner than this.
        const SPIN: Duration = Duration::from_micros(200);
        /// Waking costs CPU time, so a shorter sleep would save none.
        const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
        loop {
            // The clock is read first, so that a thread that was held up looks once more.
            let elapsed = self.system.now().saturating_sub(start);
            if done()? {
                return Ok(true);
            }
            if elapsed > timeout {
                return Ok(false);
            }
            if elapsed > SPIN {
                let halfway = expected.saturating_sub(elapsed) / 2;
                self.system
                    .sleep(SHORTEST_SLEEP.max(elapsed / 64).max(halfway));
            }
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // Closing may not be enough: a child shares the lock until it has closed its copy.
        report("unlock the GPU", self.mailbox.0.unlock());
    }
}

pub(super) fn open_mailbox(system: &dyn System) -> Result<Box<dyn Node>> {
    system.open(MAILBOX).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::NoMailbox,
        io::ErrorKind::PermissionDenied => Error::PermissionDenied {
            tried: format!("{MAILBOX}: {error}"),
            remedy: "run as root. Current Trixie gives it to no other user; earlier systems \
                         give it to the group `video`",
        },
        _ => Error::during(format!("open {MAILBOX}"))(error),
    })
}

/// Logs a failure during clean-up, where no caller can be told.
pub(super) fn report<E: std::fmt::Display>(action: &str, outcome: std::result::Result<(), E>) {
    if let Err(error) = outcome {
        note!(Warn, "cannot {action}: {error}");
    }
}
