//! The forms that a call takes: blocking, in a batch, non-blocking, and behind a trait.

use std::{mem, slice};

use crate::device::Device;
use crate::dispatch::{Data, Owned, OwnedBytes, Pending, Request, Vc4Buffer, Work};
use crate::error::{Error, ModeError, Result};
use crate::logging::note;

/// Processes all of `data`, or says in the error how much of it. The work comes back as it ended.
#[inline]
pub(crate) fn run<W: Work>(device: &Device, work: W, data: impl Data) -> (W, Result<()>) {
    let mut request = Request::new(work, data);
    let outcome = run_request(device, &mut request);
    (request.work, outcome)
}

/// [`run`] without moving the work, which takes a good part of a short call's time.
#[inline(always)]
pub(crate) fn run_request(
    device: &Device,
    request: &mut Request<impl Work, impl Data>,
) -> Result<()> {
    device.dispatcher().run(slice::from_mut(request));
    request.outcome()
}

/// [`run`] on a buffer that may spare it the copies. The request comes back without its data.
pub(crate) fn run_on_buffer<W: Work>(
    device: &Device,
    work: W,
    buffer: &mut Vc4Buffer,
) -> Request<W, Owned> {
    let mut request = Request::new(work, Owned::new(&[], mem::take(buffer)));
    device.dispatcher().run_owned(&mut request);
    *buffer = request.data.take_payload();
    request
}

/// A mode whose calls continue one stream.
pub(super) trait Stream {
    type Work: Work;

    fn device(&self) -> &Device;

    /// The work for the next `len` bytes.
    fn begin(&mut self, len: usize) -> Result<Self::Work>;

    /// Moves on to where the work's output ends.
    fn end(&mut self, work: &Self::Work);
}

#[inline]
pub(super) fn run_stream(stream: &mut impl Stream, data: impl Data) -> Result<()> {
    let work = stream.begin(data.input().len())?;
    let mut request = Request::new(work, data);
    let outcome = run_request(stream.device(), &mut request);
    stream.end(&request.work);
    outcome
}

/// Gives one result for each stream. Neighbours on one device share launches.
pub(super) fn run_streams<'a, S: Stream + 'a>(
    items: impl IntoIterator<Item = (&'a mut S, &'a mut [u8])>,
) -> Vec<Result<()>> {
    let items = items.into_iter();
    let mut streams = Vec::with_capacity(items.size_hint().0);
    let mut requests = Vec::with_capacity(streams.capacity());
    let accept = |(stream, data): (&'a mut S, &'a mut [u8])| {
        requests.push(Request::new(stream.begin(data.len())?, data));
        streams.push(stream);
        Ok(())
    };
    let mut results: Vec<_> = items.map(accept).collect();

    let mut first = 0;
    for group in streams.chunk_by(|a, b| a.device().dispatcher().is_same(b.device().dispatcher())) {
        (group[0].device().dispatcher()).run(&mut requests[first..][..group.len()]);
        first += group.len();
    }
    let accepted = results.iter_mut().filter(|result| result.is_ok());
    for ((stream, request), result) in streams.into_iter().zip(&requests).zip(accepted) {
        stream.end(&request.work);
        *result = request.outcome();
    }
    results
}

/// Starts work on a buffer, which comes back with whatever `finish` makes of the ended work.
pub(crate) fn start<W: Work + Sync, B: OwnedBytes, T: Send + Sync + 'static>(
    device: &Device,
    work: Result<W>,
    (header, buffer): (&[u8], B),
    finish: fn(&W) -> Result<T>,
) -> Pending<(B, Result<T>)> {
    match work {
        Ok(work) => start_request(device, work, (header, buffer), move |request| {
            let request = request?;
            request.outcome().and_then(|()| finish(&request.work))
        }),
        Err(error) => {
            // In this form it is wiped if the handle is dropped.
            let buffer = buffer.into_buffer();
            Pending::known(move || (B::from_buffer(buffer), Err(error)))
        }
    }
}

/// `finish` gets an error only if a fork has left the request with the parent.
pub(crate) fn start_request<W: Work + Sync, B: OwnedBytes, T>(
    device: &Device,
    work: W,
    (header, buffer): (&[u8], B),
    finish: impl FnOnce(Result<&Request<W, Owned>>) -> T + Send + Sync + 'static,
) -> Pending<(B, T)> {
    let request = Request::new(work, Owned::new(header, buffer.into_buffer()));
    Pending::new(device.dispatcher().start(vec![request]), |requests| {
        let (buffer, result) = match requests {
            Ok(mut requests) => (requests[0].data.take_payload(), finish(Ok(&requests[0]))),
            Err(error) => (Vc4Buffer::default(), finish(Err(error))),
        };
        (B::from_buffer(buffer), result)
    })
}

/// Refuses data that ends in a partial block.
pub(crate) fn check_whole_blocks(len: usize, block_bytes: usize) -> Result<()> {
    match len % block_bytes {
        0 => Ok(()),
        _ => Err(ModeError::PartialBlock { len }.into()),
    }
}

/// Ends a trait method that has no way to return an error.
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("vc4-crypto: {error}"),
    }
}

/// Ends a trait method whose error carries nothing, so that a fault's cause goes to the log.
pub(crate) fn without_cause<T, E>(result: Result<T>, opaque: E) -> Result<T, E> {
    result.map_err(|error| {
        if !matches!(error, Error::Mode(_)) {
            note!(Error, "a call failed: {error}");
        }
        opaque
    })
}
