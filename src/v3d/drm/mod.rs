//! The DRM path: jobs of fragment shaders, through a render node of Linux's vc4 driver.
//!
//! Linux checks each shader and each job, orders them among those of other programs, and keeps a
//! job's buffers until it has ended. So no job can harm the system, whatever becomes of us.
//!
//! Linux cannot interrupt a job, and a reset ends one without an error. So each job draws a fresh
//! random number into one more tile, which is stored last, and output reaches the caller only once
//! the numbers of all its jobs have been found. A job that has not ended after 10 s, or cannot be
//! waited for, poisons the device.
//!
//! The ioctls and the validator are in Linux's `vc4_drm.h` and `drivers/gpu/drm/vc4/`. The control
//! lists and the layout of samples follow `vc4_{draw,emit,job,nir_lower_txf_ms}.c` of Mesa 22.3.

mod connection;
mod job;
mod node;
mod object;

use std::sync::Arc;
use std::time::Duration;

pub(super) use self::connection::{Connection, Handle};
pub(crate) use self::job::{Draw, Job, MOST_TILES, QUAD, Source, TILE, Triangle, rectangles};
pub(super) use self::node::{Exclusion, open_node};
pub(crate) use self::object::{Object, ShaderObject};
use super::board::Owner;
use super::heap::{CachedMemory, Heap, Loan};
use super::host::open_mailbox;
use super::mailbox::Mailbox;
use super::sys::System;
use super::{AccessPath, Description, Error, Result, Soc};

/// Other programs' jobs may come first, and Linux resets a hung one within a second.
const TIMEOUT: Duration = Duration::from_secs(10);

/// One of the GPU's clients. The render node is closed when this and all objects are dropped.
pub(crate) struct Client {
    connection: Arc<Connection>,
    heap: Option<Arc<Heap>>,
    pub(super) soc: Soc,
    job_outstanding: bool,
}

impl Client {
    pub(super) fn open(system: Box<dyn System>, cached_memory: CachedMemory) -> Result<Self> {
        let soc = Soc::identify(&*system)?;
        let node = open_node(&*system, &Owner::find(&*system)?)?;
        let connection = Connection::new(system, node)?;
        connection.check_abilities()?;
        let (system, drm) = (connection.system(), Some(&connection));
        Ok(Self {
            heap: Heap::if_chosen(cached_memory, AccessPath::Drm, system, drm),
            connection,
            soc,
            job_outstanding: false,
        })
    }

    /// An object of `len` zeros.
    pub(crate) fn allocate(&self, len: usize) -> Result<Object> {
        Object::new(&self.connection, len)
    }

    /// Hands code to Linux, which checks it and keeps a copy.
    pub(crate) fn load(&self, code: &[u64]) -> Result<ShaderObject> {
        self.connection.create_shader(code).map(ShaderObject)
    }

    pub(super) fn heap(&self) -> Option<Arc<Heap>> {
        self.heap.clone()
    }

    /// The firmware's figures are missing if this user may not ask it.
    pub(crate) fn describe(&self) -> Description {
        let (system, heap) = (self.connection.system(), self.heap.as_deref());
        let mailbox = open_mailbox(system).ok().map(Mailbox);
        Description::of(system, mailbox.as_ref(), heap, self.soc, AccessPath::Drm)
    }

    /// Whether a job was not seen to end. No other is submitted after that.
    pub(crate) fn is_poisoned(&self) -> bool {
        self.job_outstanding
    }

    /// Submits a job, waits until Linux calls it complete, and returns how long that took.
    ///
    /// **A reset completes a job too**, so the caller must find proof in the output.
    /// `on_start` is called once the job is submitted.
    pub(crate) fn run(
        &mut self,
        job: &Job<'_>,
        loans: &mut [Loan<'_>],
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        if self.job_outstanding {
            return Err(Error::Poisoned);
        }
        for loan in &mut *loans {
            loan.prepare(self.heap.as_deref())?;
        }
        let lists = job.lists(loans)?;
        let system = self.connection.system();
        let explain = |outcome: Result<u64>| match system.objection() {
            Some(objection) => Err(Error::Emulator(objection)),
            None => outcome,
        };
        system.announce_job(job.is_self_test);
        system.barrier();
        let start = system.now();
        // A panic from here on leaves the job outstanding.
        let mut set_outstanding = |outstanding| {
            self.job_outstanding = outstanding;
            (loans.iter_mut()).for_each(|loan| loan.set_outstanding(outstanding));
        };
        set_outstanding(true);
        let submitted = self.connection.submit(&lists);
        let number = explain(submitted.inspect_err(|_| set_outstanding(false)))?;
        on_start();
        // Giving up on a job costs the whole device, so a failed call gets a second try.
        let wait = || self.connection.wait(number, TIMEOUT).map(|()| number);
        explain(wait().or_else(|fault| match fault {
            Error::Timeout(_) => Err(fault),
            _ => wait(),
        }))?;
        set_outstanding(false);
        system.barrier();
        let time = system.modelled_job_time();
        Ok(time.unwrap_or_else(|| system.now() - start))
    }
}
