//! Requests that are under way while their caller does something else.

use std::mem;
use std::task::{Poll, Waker};

use super::Dispatcher;
use super::call::{Call, Requests};
use super::conclusion::conclude;
use super::queue::{Returned, Ticket};
use super::request::{Processor, Work};
use crate::error::{Result, gpu};
use crate::logging::Deferral;

/// Dropping this withdraws the requests, which wipes them.
pub(crate) struct Submission<W: Work> {
    dispatcher: Dispatcher,
    progress: Progress<W>,
}

enum Progress<W> {
    Queued(Ticket),
    Concluded(Requests<W>),
}

impl<W: Work> Submission<W> {
    pub(super) fn concluded(dispatcher: &Dispatcher, requests: Requests<W>) -> Self {
        Self {
            dispatcher: dispatcher.clone(),
            progress: Progress::Concluded(requests),
        }
    }

    pub(super) fn queue(dispatcher: &Dispatcher, call: Call, processor: Processor) -> Self {
        let queue = &dispatcher.backend().queue;
        let answer = match processor {
            Processor::Gpu => queue.submit(call),
            Processor::Cpu => queue.submit_for_cpu(call),
        };
        let progress = match answer {
            Ok(ticket) => Progress::Queued(ticket),
            Err(call) => {
                let (mut requests, _) = call.open();
                let (backend, fault) = (dispatcher.backend(), gpu::Error::Closed.into());
                conclude(backend, dispatcher.is_strict, &mut requests, Some(fault));
                Progress::Concluded(requests)
            }
        };
        let dispatcher = dispatcher.clone();
        Self {
            dispatcher,
            progress,
        }
    }

    /// Whether `wait` would return without waiting.
    pub(crate) fn is_ready(&self) -> bool {
        match self.ticket() {
            Ok(Some(ticket)) => self.dispatcher.backend().queue.is_ready(ticket),
            _ => true,
        }
    }

    /// Returns once the GPU is at work, if the requests are still with the queue.
    pub(crate) fn hand_over(&self) {
        if let Ok(Some(_)) = self.ticket() {
            self.dispatcher.hand_over();
        }
    }

    /// The requests, each with its outcome. An error means that a fork left them with the parent.
    pub(crate) fn wait(&mut self) -> Result<Requests<W>> {
        let backend = self.dispatcher.backend();
        let returned = self.ticket()?.map(|ticket| {
            let _deferral = Deferral::new();
            backend.queue.wait(ticket, backend)
        });
        // The logger may have forked, but the requests are here by then.
        Ok(self.take(returned))
    }

    /// Like `wait`, but has `waker` woken instead of waiting.
    pub(crate) fn poll(&mut self, waker: &Waker) -> Poll<Result<Requests<W>>> {
        let queue = &self.dispatcher.backend().queue;
        match self.ticket()?.map(|ticket| queue.poll(ticket, waker)) {
            Some(None) => Poll::Pending,
            returned => Poll::Ready(Ok(self.take(returned.flatten()))),
        }
    }

    fn ticket(&self) -> Result<Option<Ticket>> {
        match self.progress {
            Progress::Concluded(_) => Ok(None),
            _ if self.dispatcher.backend().origin.is_forked() => Err(gpu::Error::Forked.into()),
            Progress::Queued(ticket) => Ok(Some(ticket)),
        }
    }

    fn take(&mut self, returned: Option<Returned<super::Backend>>) -> Requests<W> {
        let taken = Progress::Concluded(Vec::new());
        match (mem::replace(&mut self.progress, taken), returned) {
            (Progress::Concluded(requests), _) => requests,
            (_, Some(Returned::Call(call))) => {
                let (mut requests, fault) = call.open();
                self.dispatcher.go_on(&mut requests, fault);
                requests
            }
            _ => unreachable!("a call's ticket brings that call back"),
        }
    }
}

impl<W: Work> Drop for Submission<W> {
    fn drop(&mut self) {
        if let Ok(Some(ticket)) = self.ticket() {
            self.dispatcher.backend().queue.abandon(ticket);
        }
    }
}
