//! The one way from a cipher to a processor.
//!
//! A cipher describes its work as [`Request`]s. The dispatch picks the processor, lets requests of
//! one kind share launches whatever their threads and keys, finishes on the CPU after a fault, and
//! counts the bytes.

mod backend;
mod break_even;
mod buffer;
mod call;
mod conclusion;
mod data;
mod gains;
mod health;
mod lifetime;
mod pending;
mod pipeline;
mod plan;
mod queue;
mod request;
mod submission;
mod taper;
mod zero_copy;

use std::slice;
use std::sync::atomic::Ordering;
use std::sync::{self, Arc, Weak};

use self::backend::Backend;
pub(crate) use self::backend::Opener;
pub(crate) use self::break_even::{BreakEven, BreakEvens};
pub(crate) use self::buffer::Convert;
pub use self::buffer::{OwnedBytes, Vc4Buffer};
use self::call::{Call, Requests};
use self::conclusion::{conclude, is_worth_a_launch};
pub(crate) use self::data::{Data, Owned, WithHeader, wipe};
pub use self::gains::Gains;
use self::lifetime::Lifetime;
pub use self::pending::Pending;
pub(crate) use self::plan::Plan;
pub(crate) use self::request::{Processor, Request, Taken, Variant, Work, Wrong};
pub(crate) use self::submission::Submission;
use crate::error::{Error, Result, gpu};
use crate::kernels::engine::{Engine, Path};
use crate::logging::Deferral;

/// Up to this many bytes, a blocking call that finds the GPU in use is copied, so that it can share
/// a launch. A longer one pays for a launch of its own.
const LONGEST_COPIED: usize = 96 << 10;
/// What a request counts for beside its bytes, there.
const REQUEST_BYTES: usize = 64;

/// A handle on a backend. A strict one sends all work to the GPU, and reports its faults.
#[derive(Clone)]
pub(crate) struct Dispatcher {
    lifetime: Arc<Lifetime>,
    is_strict: bool,
}

/// Running requests. Those of one call have one [`Variant`].
impl Dispatcher {
    /// Returns when each request is finished or has an error.
    #[inline(always)]
    pub(crate) fn run<W: Work, D: Data>(&self, requests: &mut [Request<W, D>]) {
        if self.is_for_gpu(requests) {
            self.run_on_gpu(requests);
        } else if self.is_strict && requests.iter().any(Request::wants_launch) {
            self.refuse(requests);
        } else {
            conclusion::finish_on_cpu(self.backend(), requests);
        }
    }

    /// Like [`run`](Self::run), but without a copy if the request's buffer allows that.
    pub(crate) fn run_owned<W: Work>(&self, request: &mut Request<W, Owned>) {
        let requests = slice::from_mut(request);
        let can_launch = self.is_for_gpu(requests) && !self.backend().origin.is_forked();
        let engine = self.engine().filter(|_| can_launch);
        let Some(before) = engine.and_then(|engine| requests[0].begin_attempt(engine)) else {
            return self.run(requests);
        };
        // The logger could fork, which must wait until the buffer is its caller's again.
        let deferral = Deferral::new();
        let fault = self.run_in_pipeline(requests);
        requests[0].end_attempt(&before);
        drop(deferral);
        self.go_on(requests, fault);
    }

    /// Returns at once, except for work that is too short to be worth a thread.
    pub(crate) fn start<W: Work>(&self, mut requests: Requests<W>) -> Submission<W> {
        let backend = self.backend();
        // The CPU's work is worth a thread from the same size on, whatever the path.
        let path = if self.is_strict {
            backend.path()
        } else {
            Path::Direct
        };
        let is_long = is_worth_a_launch(requests.iter(), self.is_strict, path);
        // This can log, and the logger can fork.
        let is_for_gpu = self.is_for_gpu(&requests);
        if !is_long || backend.origin.is_forked() || !self.lifetime.has_worker() {
            self.run(&mut requests);
            return Submission::concluded(self, requests);
        }
        let submission = if is_for_gpu {
            W::prepare(requests.iter_mut().map(|request| &mut request.work));
            self.submit(requests)
        } else {
            Submission::queue(self, Call::new(requests, false), Processor::Cpu)
        };
        backend.queue.call_worker();
        submission
    }

    /// For a blocking call that has more of its own to do: returns once the GPU is at work on the
    /// requests, or the CPU has done them.
    pub(crate) fn overlap<W: Work>(&self, mut requests: Requests<W>) -> Submission<W> {
        if !self.is_for_gpu(&requests) || self.backend().origin.is_forked() {
            self.run(&mut requests);
            return Submission::concluded(self, requests);
        }
        W::prepare(requests.iter_mut().map(|request| &mut request.work));
        let submission = self.submit(requests);
        submission.hand_over();
        submission
    }

    /// For a caller that has work under way, and is about to do more of its own.
    fn hand_over(&self) {
        if self.lifetime.has_worker() {
            self.backend().queue.hand_over();
        }
    }

    /// Whether a request of so many bytes would go to the GPU.
    #[inline]
    pub(crate) fn would_launch(&self, break_even: BreakEven, bytes: usize) -> bool {
        let is_reached = break_even
            .on(self.backend().path())
            .is_reached([bytes].into_iter());
        self.is_strict || (is_reached && self.backend().is_available())
    }

    /// Counts the output of an uncounted request as it is used.
    #[inline]
    pub(crate) fn count(&self, finisher: Processor, bytes: usize) {
        self.backend().count(finisher, bytes);
    }

    #[inline(always)]
    fn is_for_gpu<W: Work, D: Data>(&self, requests: &[Request<W, D>]) -> bool {
        let backend = self.backend();
        let is_worth = |path| is_worth_a_launch(requests.iter(), self.is_strict, path);
        let path = backend.path();
        // Asking can open the GPU, by either path.
        let is_available =
            || backend.is_available() && (backend.path() == path || is_worth(backend.path()));
        is_worth(path) && (self.is_strict || is_available())
    }

    /// For work that a strict device's path has no kernel for.
    #[cold]
    fn refuse<W: Work, D: Data>(&self, requests: &mut [Request<W, D>]) {
        let fault = gpu::Error::DirectPathOnly.into();
        conclude(self.backend(), true, requests, Some(fault));
    }

    #[inline(never)]
    fn run_on_gpu<W: Work, D: Data>(&self, requests: &mut [Request<W, D>]) {
        let backend = self.backend();
        if backend.origin.is_forked() {
            let fault = gpu::Error::Forked.into();
            return conclude(backend, self.is_strict, requests, Some(fault));
        }
        W::prepare(requests.iter_mut().map(|request| &mut request.work));
        let bytes = |Request { data, .. }: &Request<W, D>| {
            REQUEST_BYTES + data.header().len() + data.input().len()
        };
        let bytes = requests.iter().map(bytes).fold(0, usize::saturating_add);
        // The queue runs slow batches one after the other, so that each gathers many calls.
        let is_slow = requests[0].work.variant().is_slow;
        if bytes <= LONGEST_COPIED && (is_slow || !backend.queue.is_idle()) {
            return self.run_copies(requests);
        }
        let fault = self.run_in_pipeline(requests);
        conclude(backend, self.is_strict, requests, fault);
    }

    fn run_in_pipeline<W: Work, D: Data>(&self, requests: &mut [Request<W, D>]) -> Option<Error> {
        let _deferral = Deferral::new();
        pipeline::run(self, requests).err()
    }

    /// Concludes requests that the GPU has had, unless an attempt at zero copy has been undone
    /// through no fault of the GPU's.
    fn go_on<W: Work>(&self, requests: &mut [Request<W, Owned>], fault: Option<Error>) {
        let path = self.backend().path();
        if fault.is_none() && is_worth_a_launch(requests.iter(), self.is_strict, path) {
            self.run_on_gpu(requests);
        } else {
            conclude(self.backend(), self.is_strict, requests, fault);
        }
    }

    fn run_copies<W: Work, D: Data>(&self, requests: &mut [Request<W, D>]) {
        let copies = requests.iter().map(|request| Request {
            work: request.work.clone(),
            data: Owned::copy_of(&request.data),
            course: request.course.clone(),
        });
        let copies = match self.submit(copies.collect()).wait() {
            Ok(copies) => copies,
            Err(fault) => return conclude(self.backend(), self.is_strict, requests, Some(fault)),
        };
        for (request, copy) in requests.iter_mut().zip(&copies) {
            let output = copy.data.input();
            let done = &output[..copy.work.output_end().min(output.len())];
            request.data.output()[..done.len()].copy_from_slice(done);
            request.work.clone_from(&copy.work);
            request.course.clone_from(&copy.course);
        }
    }

    fn submit<W: Work>(&self, mut requests: Requests<W>) -> Submission<W> {
        // Preparing can end a request.
        if !requests.iter().any(Request::wants_launch) {
            conclude(self.backend(), self.is_strict, &mut requests, None);
            return Submission::concluded(self, requests);
        }
        let call = Call::for_gpu(requests, self.is_strict, self.engine());
        Submission::queue(self, call, Processor::Gpu)
    }

    #[inline]
    fn backend(&self) -> &Backend {
        &self.lifetime.backend
    }
}

/// Opening, closing and asking.
impl Dispatcher {
    /// A strict handle, which must not be given work before [`open`](Self::open) succeeds.
    pub(crate) fn unopened() -> Self {
        Self {
            lifetime: Arc::new(Lifetime::new(Backend::new(true))),
            is_strict: true,
        }
    }

    /// Opens the GPU and tests it, unless it is open.
    pub(crate) fn open(&self, opener: Opener) -> Result<()> {
        self.backend().open(Some(opener))
    }

    #[cfg(feature = "cpu-fallback")]
    pub(crate) fn cpu() -> Self {
        Self {
            lifetime: Arc::new(Lifetime::new(Backend::new(false))),
            is_strict: false,
        }
    }

    #[cfg(feature = "cpu-fallback")]
    pub(crate) fn with_cpu_fallback(&self) -> Self {
        Self {
            is_strict: false,
            ..self.clone()
        }
    }

    /// A handle that uses the CPU because [`open`](Self::open) failed, until the cause has passed.
    #[cfg(feature = "cpu-fallback")]
    pub(crate) fn on_cpu_because(&self, fault: Error) -> Self {
        let dispatcher = match self.backend().class_of(&fault) {
            health::Class::Moment => self.with_cpu_fallback(),
            _ => Self::cpu(),
        };
        dispatcher.backend().note_fault(fault);
        dispatcher
    }

    #[inline]
    pub(crate) fn is_strict(&self) -> bool {
        self.is_strict
    }

    /// Whether two handles are clones of each other.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.lifetime, &other.lifetime) && self.is_strict == other.is_strict
    }

    /// `None` unless the GPU has been opened.
    pub(crate) fn engine(&self) -> Option<&Engine> {
        self.backend().opened()
    }

    pub(crate) fn cpu_reason(&self) -> Option<Error> {
        (!self.is_strict).then(|| self.backend().cpu_reason())?
    }

    pub(crate) fn gains(&self) -> Option<Gains> {
        // Asking can open the GPU.
        let engine = self.backend().is_available().then(|| self.engine())??;
        Some(Gains::on(engine.soc(), engine.path()))
    }

    /// Bytes of payload that a processor has done.
    pub(crate) fn bytes(&self, processor: Processor) -> u64 {
        self.backend().bytes(processor).load(Ordering::Relaxed)
    }

    /// Gives the GPU back although handles remain, as a process must before it exits.
    pub(crate) fn close(&self) {
        self.lifetime.close();
    }

    pub(crate) fn downgrade(&self) -> WeakDispatcher {
        WeakDispatcher {
            lifetime: Arc::downgrade(&self.lifetime),
            held: Arc::downgrade(&self.lifetime.held),
        }
    }
}

/// A handle that does not keep the GPU open.
#[derive(Default)]
pub(crate) struct WeakDispatcher {
    lifetime: Weak<Lifetime>,
    held: Weak<()>,
}

impl WeakDispatcher {
    /// A strict handle, if any handle is left.
    pub(crate) fn upgrade(&self) -> Option<Dispatcher> {
        Some(Dispatcher {
            lifetime: self.lifetime.upgrade()?,
            is_strict: true,
        })
    }

    /// Whether the GPU may be open still. The last handle's drop takes a while.
    pub(crate) fn is_held(&self) -> bool {
        self.held.strong_count() > 0
    }
}
