//! Requests that own their data, and what a leader does with those of many callers.

use std::any::{Any, TypeId};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::backend::Backend;
use super::conclusion::{self, is_worth_a_launch};
use super::data::Owned;
use super::plan::Backlog;
use super::queue::{Leader, Next};
use super::request::{Request, Variant, Work};
use crate::error::{Error, Result};
use crate::kernels::engine::{Engine, Stage};
use crate::kernels::runs::BATCH_BYTES;
use crate::v3d::{Activity, Path};

/// About 3.5 ms at 250 MHz. A turn has one launch, and any further ones that fit in this.
const TURN_SLOTS: u64 = 220_000;

pub(super) type Requests<W> = Vec<Request<W, Owned>>;

/// Why a batch gave no results.
#[derive(Clone)]
pub(super) enum Failure {
    Fault(Error),
    /// A bug of ours, after which the requests may be in any state.
    Panic,
}

impl Failure {
    /// Passes a panic on to each caller that it concerns, whichever thread it struck.
    pub(super) fn into_fault(self) -> Error {
        match self {
            Self::Fault(fault) => fault,
            Self::Panic => panic!("vc4-crypto: a launch that this call was part of panicked"),
        }
    }
}

/// The requests of one caller, whatever their type.
pub(super) struct Call {
    requests: Box<dyn AnyRequests>,
    kind: (TypeId, Variant),
    is_strict: bool,
    /// The work as it began, during an attempt at zero copy. Such a call shares no launch.
    before_attempt: Option<Box<dyn Any + Send>>,
    failure: Option<Failure>,
}

/// Hands a batch's results to the calls that it was filled from.
type Drain = Box<dyn FnOnce(&Stage, &mut [Call]) + Send>;

/// A stage's share of some calls.
pub(super) struct Filled {
    /// How many of the calls, from the first, had their turn.
    served: usize,
    drain: Result<Drain, Failure>,
}

trait AnyRequests: Any + Send {
    /// The function that stages calls of this type.
    fn filler(&self) -> fn(&mut Stage, &mut [Call]) -> Filled;
    fn is_for_gpu(&self, is_strict: bool, path: Path) -> bool;
    fn finish_on_cpu(&mut self, backend: &Backend);
}

impl<W: Work> AnyRequests for Requests<W> {
    fn filler(&self) -> fn(&mut Stage, &mut [Call]) -> Filled {
        fill::<W>
    }

    fn is_for_gpu(&self, is_strict: bool, path: Path) -> bool {
        is_worth_a_launch(self.iter(), is_strict, path)
    }

    fn finish_on_cpu(&mut self, backend: &Backend) {
        conclusion::finish_on_cpu(backend, self);
    }
}

impl Call {
    /// There is at least one request, and all have one variant.
    pub(super) fn new<W: Work>(requests: Requests<W>, is_strict: bool) -> Self {
        Self {
            kind: (TypeId::of::<W>(), requests[0].work.variant()),
            requests: Box::new(requests),
            is_strict,
            before_attempt: None,
            failure: None,
        }
    }

    pub(super) fn for_gpu<W: Work>(
        mut requests: Requests<W>,
        is_strict: bool,
        engine: Option<&Engine>,
    ) -> Self {
        let before = match (&mut requests[..], engine) {
            ([request], Some(engine)) => request.begin_attempt(engine),
            _ => None,
        };
        Self {
            before_attempt: before.map(|before| Box::new(before) as _),
            ..Self::new(requests, is_strict)
        }
    }

    /// The requests, and the fault that stopped the GPU's work on them.
    pub(super) fn open<W: Work>(self) -> (Requests<W>, Option<Error>) {
        let fault = self.failure.map(Failure::into_fault);
        let requests: Box<dyn Any> = self.requests;
        let mut requests: Requests<W> = *requests.downcast().expect(SAME_TYPE);
        if let Some(before) = self.before_attempt {
            requests[0].end_attempt(before.downcast_ref().expect(SAME_TYPE));
        }
        (requests, fault)
    }

    fn is_zero_copy(&self) -> bool {
        self.before_attempt.is_some()
    }

    fn requests<W: Work>(&mut self) -> &mut Requests<W> {
        let requests: &mut dyn Any = &mut *self.requests;
        requests.downcast_mut().expect("the calls are of one kind")
    }
}

const SAME_TYPE: &str = "a call keeps its type";

fn all_requests<W: Work>(calls: &mut [Call]) -> Vec<&mut Request<W, Owned>> {
    calls.iter_mut().flat_map(Call::requests).collect()
}

fn fill<W: Work>(stage: &mut Stage, calls: &mut [Call]) -> Filled {
    let mut requests = all_requests::<W>(calls);
    let batch = Backlog::new(requests.len()).plan::<W, Owned>(&mut requests, BATCH_BYTES);
    let batch = batch.expect("a waiting call has a piece to give");
    let (staged, last_owner) = (batch.fill::<Owned>(stage, &requests), batch.last_owner());
    let ends = calls.iter_mut().scan(0, |end, call| {
        *end += call.requests::<W>().len();
        Some(*end)
    });
    let drain = |staged| -> Drain {
        Box::new(|stage, calls| batch.drain::<Owned>(stage, staged, &mut all_requests::<W>(calls)))
    };
    Filled {
        served: 1 + ends.take_while(|&end| end <= last_owner).count(),
        drain: staged.map(drain).map_err(Failure::Fault),
    }
}

fn without_unwinding<T>(action: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(action)).map_err(|_| Failure::Panic)
}

impl Leader for Backend {
    // Boxed, or unoptimised code would keep dozens of copies on the caller's stack.
    type Stage = Box<Stage>;
    type Call = Call;
    type Batch = Filled;
    type Fault = Failure;

    fn is_same_kind(a: &Call, b: &Call) -> bool {
        a.kind == b.kind && a.is_zero_copy() == b.is_zero_copy()
    }

    fn is_slow(call: &Call) -> bool {
        call.kind.1.is_slow
    }

    fn fill(&self, stage: &mut Box<Stage>, calls: &mut [Call]) -> Filled {
        let served = if calls[0].is_zero_copy() {
            1
        } else {
            calls.len()
        };
        let (fill, calls) = (calls[0].requests.filler(), &mut calls[..served]);
        let filled = match self.check_usable(stage) {
            Ok(()) => without_unwinding(|| fill(stage, calls)),
            Err(fault) => Err(Failure::Fault(fault)),
        };
        let filled = filled.unwrap_or_else(|failure| Filled {
            served,
            drain: Err(failure),
        });
        if filled.drain.is_err() {
            stage.wipe();
        }
        filled
    }

    fn launch(
        &self,
        stage: &mut Box<Stage>,
        to_the_end: bool,
        on_start: &dyn Fn(),
    ) -> Option<Result<(), Failure>> {
        let slots = if to_the_end { u64::MAX } else { TURN_SLOTS };
        stage.announce(Activity::Launch);
        let outcome = without_unwinding(|| self.engine()?.launch(stage, slots, on_start));
        stage.announce(Activity::Other);
        match outcome {
            Ok(Ok(())) => (!stage.has_launches_left()).then_some(Ok(())),
            Ok(Err(fault)) => Some(Err(Failure::Fault(fault))),
            Err(panic) => Some(Err(panic)),
        }
    }

    fn drain(
        &self,
        stage: &mut Box<Stage>,
        calls: &mut [Call],
        Filled { served, drain }: Filled,
        outcome: Result<(), Failure>,
    ) -> Vec<Next> {
        let drain = drain.and_then(|drain| outcome.map(|()| drain));
        let drain = drain.and_then(|drain| stage.fetch().map(|()| drain).map_err(Failure::Fault));
        let drained = drain.and_then(|drain| without_unwinding(|| drain(stage, calls)));
        stage.wipe();
        let next = |(index, call): (usize, &mut Call)| {
            if index >= served {
                return Next::Front;
            }
            call.failure = drained.clone().err();
            if call.failure.is_none() && call.requests.is_for_gpu(call.is_strict, self.path()) {
                Next::Back
            } else {
                Next::Return
            }
        };
        calls.iter_mut().enumerate().map(next).collect()
    }

    fn run_on_cpu(&self, call: &mut Call) {
        call.failure = without_unwinding(|| call.requests.finish_on_cpu(self)).err();
    }
}
