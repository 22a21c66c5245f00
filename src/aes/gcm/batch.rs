//! Many messages in one call.

use std::fmt;

use super::task::Task;
use crate::device::Device;
use crate::dispatch::{Request, WithHeader};
use crate::error::Result;

/// One message of a batch, to be encrypted or decrypted in place.
pub struct GcmMessage<'a> {
    /// At least one byte, and never used for two encryptions under one key. 12 bytes is fastest.
    pub nonce: &'a [u8],
    /// Authenticated, but not encrypted.
    pub associated_data: &'a [u8],
    /// The plaintext or the ciphertext, without the tag.
    pub buffer: &'a mut [u8],
}

impl fmt::Debug for GcmMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcmMessage")
            .field("len", &self.buffer.len())
            .finish_non_exhaustive()
    }
}

impl<'a> GcmMessage<'a> {
    pub(super) fn lens(&self) -> (usize, usize) {
        (self.associated_data.len(), self.buffer.len())
    }

    pub(super) fn into_data(self) -> WithHeader<'a> {
        WithHeader {
            header: self.associated_data,
            payload: self.buffer,
        }
    }
}

/// Runs the messages that `task` accepts, and merges their results with the errors of the others.
pub(super) fn run<'a, X, T>(
    device: &Device,
    messages: impl Iterator<Item = (GcmMessage<'a>, X)>,
    task: impl Fn(&GcmMessage<'a>, X) -> Result<Task>,
    finish: fn(&Task) -> Result<T>,
) -> Vec<Result<T>> {
    // Tasks have no secrets before they run, so this vector may grow.
    let mut requests = Vec::with_capacity(messages.size_hint().0);
    let accept = |(message, extra): (GcmMessage<'a>, X)| {
        requests.push(Request::new(task(&message, extra)?, message.into_data()));
        Ok(requests.len() - 1)
    };
    let places: Vec<Result<usize>> = messages.map(accept).collect();
    device.dispatcher().run(&mut requests);
    let result = |place: Result<usize>| {
        let request = &requests[place?];
        request.outcome().and_then(|()| finish(&request.work))
    };
    places.into_iter().map(result).collect()
}
