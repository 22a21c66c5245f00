//! A call that stages its own data, while the GPU works on its batch before.

use std::collections::VecDeque;

use super::Dispatcher;
use super::backend::Backend;
use super::call::Failure;
use super::conclusion::is_worth_a_launch;
use super::data::Data;
use super::plan::{Backlog, Batch};
use super::queue::{Returned, Ticket};
use super::request::{Request, Work};
use super::taper::Taper;
use crate::error::{Result, gpu};
use crate::kernels::engine::Stage;
use crate::kernels::runs::BATCH_BYTES;

/// Runs batches for as long as they are worth it. Whatever happens, the stages are wiped before
/// this returns, except one that a failed job may still be using.
pub(super) fn run<W: Work, D: Data>(
    dispatcher: &Dispatcher,
    requests: &mut [Request<W, D>],
) -> Result<()> {
    let backend = dispatcher.backend();
    let path = backend.path();
    let mut backlog = Backlog::new(requests.len());
    let mut taper = Taper::new(
        requests.iter().map(|request| request.work.cost()),
        W::BATCHES,
        W::SHRINKS_BATCHES,
    );
    let mut in_flight = VecDeque::<InFlight<'_, W>>::new();
    let mut drained = None;
    // A fill that fails does not undo the batch before it.
    let mut filling = Ok(());
    loop {
        let kept = drained.take().filter(|_| !backend.queue.is_stage_wanted());
        let open = || backlog.indices().map(|index| &requests[index]);
        let lease = match in_flight.len() {
            0 if filling.is_err() || !is_worth_a_launch(open(), dispatcher.is_strict, path) => {
                return filling;
            }
            0 => Some(kept.map_or_else(|| Lease::wait_for(backend), Ok)?),
            1 if filling.is_ok() => kept.or_else(|| Lease::if_spare(backend)),
            _ => None,
        };
        // Without copies, a batch is written in no time, and only the launches count.
        let size = match requests[0].data.guest() {
            Some(_) => BATCH_BYTES,
            None => taper.size(!in_flight.is_empty()),
        };
        let batch = lease.and_then(|lease| Some((lease, backlog.plan(requests, size)?)));
        if let Some((lease, batch)) = batch {
            // One that is not full ends a step of the work, which the next goes over again.
            taper.advance(if batch.is_full { batch.footprint } else { 0 });
            // A lone batch overlaps nothing, so this thread launches it when it waits.
            let overlaps = batch.is_full || !in_flight.is_empty();
            match InFlight::start(lease, batch, requests) {
                Ok(started) => in_flight.push_back(started),
                Err(fault) => filling = Err(fault),
            }
            if overlaps {
                dispatcher.hand_over();
            }
            continue;
        }
        let oldest = in_flight.pop_front();
        let (mut lease, batch, staged) = oldest.expect("open work has a piece to give").wait()?;
        if !in_flight.is_empty() {
            dispatcher.hand_over();
        }
        let stage = lease.stage.as_mut().expect(HELD);
        stage.fetch()?;
        batch.drain(stage, staged, requests);
        drained = Some(lease);
    }
}

const HELD: &str = "a lease has its stage except during a launch";

/// A borrowed stage, which is wiped and given back on drop.
struct Lease<'a> {
    backend: &'a Backend,
    stage: Option<Box<Stage>>,
    /// Set while the queue has the stage.
    ticket: Option<Ticket>,
}

impl<'a> Lease<'a> {
    fn wait_for(backend: &'a Backend) -> Result<Self> {
        let stage = backend.queue.borrow_stage(backend);
        Ok(Self::new(backend, stage.ok_or(gpu::Error::Closed)?))
    }

    fn if_spare(backend: &'a Backend) -> Option<Self> {
        Some(Self::new(backend, backend.queue.try_borrow_stage()?))
    }

    fn new(backend: &'a Backend, stage: Box<Stage>) -> Self {
        Self {
            backend,
            stage: Some(stage),
            ticket: None,
        }
    }

    /// Waits for the launches, if they are queued.
    fn reclaim(&mut self) -> Result<(), Failure> {
        let wait = |ticket| self.backend.queue.wait(ticket, self.backend);
        let Some(Returned::Stage(stage, outcome)) = self.ticket.take().map(wait) else {
            return Ok(());
        };
        self.stage = Some(stage);
        outcome
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        _ = self.reclaim();
        if let Some(mut stage) = self.stage.take() {
            stage.wipe();
            self.backend.queue.give_back(stage);
        }
    }
}

struct InFlight<'a, W: Work> {
    lease: Lease<'a>,
    batch: Batch<W>,
    staged: W::Staged,
}

impl<'a, W: Work> InFlight<'a, W> {
    fn start<D: Data>(
        mut lease: Lease<'a>,
        batch: Batch<W>,
        requests: &[Request<W, D>],
    ) -> Result<Self> {
        let stage = lease.stage.as_mut().expect(HELD);
        lease.backend.check_usable(stage)?;
        let staged = batch.fill(stage, requests)?;
        lease.ticket = (lease.stage.take()).map(|stage| lease.backend.queue.submit_stage(stage));
        Ok(Self {
            lease,
            batch,
            staged,
        })
    }

    fn wait(mut self) -> Result<(Lease<'a>, Batch<W>, W::Staged)> {
        self.lease.reclaim().map_err(Failure::into_fault)?;
        Ok((self.lease, self.batch, self.staged))
    }
}
