//! Feeds the items of a call to the dispatch, a batch at a time.
//!
//! The caller's digest and generator run here, between submissions, so that they hold up no other
//! thread and overlap the GPU's work on the batch before.

use std::mem;

use super::Bytes;
use super::work::{Operation, RsaWork};
use crate::device::Device;
use crate::dispatch::{Dispatcher, Owned, Pending, Request, Submission};
use crate::error::{Result, RsaError};
use crate::kernels::rsa as kernel;

/// Bounds a batch whose keys are all for the CPU.
const MOST_OPERATIONS: usize = 256;

type RsaRequest<O> = Request<RsaWork<O>, Owned>;

fn request<O: Operation>(operation: O) -> RsaRequest<O> {
    Request::new(RsaWork::new(operation), Owned::default())
}

fn output<O: Operation>(request: &RsaRequest<O>) -> Result<Bytes> {
    request.outcome()?;
    Ok(request.work.output()?)
}

/// The `finish` that hands an output to the caller as it is.
pub(super) fn release(mut output: Bytes) -> Result<Vec<u8>, RsaError> {
    Ok(mem::take(&mut output))
}

/// The result of a batch of one.
pub(super) fn only<T>(mut results: Vec<Result<T>>) -> Result<T> {
    results.swap_remove(0)
}

/// Starts one operation. `finish` turns its output into its result.
pub(super) fn start<O: Operation, T: 'static>(
    device: &Device,
    operation: Result<O, RsaError>,
    finish: impl FnOnce(Bytes) -> Result<T, RsaError> + Send + Sync + 'static,
) -> Pending<Result<T>> {
    match operation {
        Ok(operation) => {
            let submission = device.dispatcher().start(vec![request(operation)]);
            Pending::new(submission, |requests| Ok(finish(output(&requests?[0])?)?))
        }
        Err(error) => Pending::known(|| Err(error.into())),
    }
}

/// Gives one result for each of `operations`, which is consumed as the GPU gets to it.
///
/// `finish` turns the index and the output of an operation into its result.
pub(super) fn run<O: Operation, T>(
    device: &Device,
    mut operations: impl ExactSizeIterator<Item = Result<O, RsaError>>,
    mut finish: impl FnMut(usize, Bytes) -> Result<T, RsaError>,
) -> Vec<Result<T>> {
    let dispatcher = device.dispatcher();
    let mut results = Vec::with_capacity(operations.len());
    let mut under_way: Option<(Batch<O>, Submission<_>)> = None;
    let mut complete = |results: &mut Vec<_>, batch: Batch<O>, requests: Vec<RsaRequest<O>>| {
        for (index, request) in batch.indices.into_iter().zip(&requests) {
            results[index] = output(request).and_then(|bytes| Ok(finish(index, bytes)?));
        }
    };
    while operations.len() > 0 || under_way.is_some() {
        let batch = Batch::take(&mut operations, &mut results);
        if operations.len() == 0 && under_way.is_none() {
            let requests = batch.run(dispatcher);
            complete(&mut results, batch, requests);
            break;
        }
        let next = (!batch.indices.is_empty()).then(|| dispatcher.overlap(batch.requests()));
        if let Some((batch, mut submission)) =
            mem::replace(&mut under_way, next.map(|s| (batch, s)))
        {
            // If the caller's code has forked, the submission has stayed with the parent.
            let requests = submission.wait().unwrap_or_else(|_| batch.run(dispatcher));
            under_way.iter().for_each(|(_, next)| next.hand_over());
            complete(&mut results, batch, requests);
        }
    }
    results
}

/// Well-formed operations, with their places in the call.
struct Batch<O> {
    indices: Vec<usize>,
    operations: Vec<O>,
}

impl<O: Operation> Batch<O> {
    /// Takes as many as fill the GPU. Each gets a result, which is an error until it is completed.
    fn take<T>(
        operations: &mut impl Iterator<Item = Result<O, RsaError>>,
        results: &mut Vec<Result<T>>,
    ) -> Self {
        let mut batch = Self {
            indices: Vec::new(),
            operations: Vec::new(),
        };
        let mut powers = Vec::new();
        while batch.indices.len() < MOST_OPERATIONS
            && !kernel::is_full(&powers)
            && let Some(operation) = operations.next()
        {
            let error = operation.map(|operation| {
                powers.extend_from_slice(operation.powers());
                batch.indices.push(results.len());
                batch.operations.push(operation);
            });
            results.push(Err(error.err().unwrap_or(RsaError::Fault).into()));
        }
        batch
    }

    fn requests(&self) -> Vec<RsaRequest<O>> {
        self.operations.iter().cloned().map(request).collect()
    }

    fn run(&self, dispatcher: &Dispatcher) -> Vec<RsaRequest<O>> {
        let mut requests = self.requests();
        dispatcher.run(&mut requests);
        requests
    }
}
