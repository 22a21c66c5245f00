//! Streams the items of a call through the GPU, or the CPU, a bounded number at a time.

use std::collections::VecDeque;
use std::mem;

use crypto_bigint::{BoxedUint, CtLt};
use rsa::traits::PublicKeyParts;
use zeroize::Zeroizing;

use super::{Bytes, RsaError};
use crate::kernels::engine::{Stage, Workload};
use crate::kernels::rsa::{self as kernel, Number, Outputs, Power};
use crate::{Device, Result};

/// One private or public operation on one input.
pub(super) trait Operation {
    fn key(&self) -> &rsa::PublicKey;

    /// The exponentiations that the GPU does. Empty if it cannot use the key.
    fn powers(&self) -> &[Power];

    /// The base of those exponentiations.
    fn begin(&mut self) -> Result<Number, RsaError>;

    /// The result, from one number for each of the powers.
    fn end(&self, powers: Vec<Number>) -> Result<Number, RsaError>;

    fn on_cpu(&self) -> Result<Number, RsaError>;
}

/// OS2IP of RFC 8017, with the checks that every operation needs.
pub(super) fn to_number(key: &rsa::PublicKey, bytes: &[u8]) -> Result<Number, RsaError> {
    let (len, expected) = (bytes.len(), key.size());
    if len != expected {
        return Err(RsaError::InputLength { len, expected });
    }
    BoxedUint::from_be_slice(bytes, key.n_bits_precision())
        .ok()
        .map(Number::new)
        .filter(|number| number.ct_lt(key.n()).to_bool())
        .ok_or(RsaError::InputOutOfRange)
}

/// I2OSP of RFC 8017.
fn to_bytes(key: &rsa::PublicKey, number: &BoxedUint) -> Bytes {
    let padded = Zeroizing::new(number.to_be_bytes());
    Bytes::new(padded[padded.len() - key.size()..].to_vec())
}

/// The `finish` that hands an output to the caller as it is.
pub(super) fn release(_: usize, mut output: Bytes) -> Result<Vec<u8>, RsaError> {
    Ok(mem::take(&mut output))
}

/// Gives one result for each of `operations`, which is consumed as the GPU gets to it.
///
/// `finish` turns the index and the output of an operation into its result.
pub(super) fn run<O: Operation, T>(
    device: &Device,
    worth_a_launch: bool,
    operations: impl ExactSizeIterator<Item = Result<O, RsaError>>,
    finish: impl FnMut(usize, Bytes) -> Result<T, RsaError>,
) -> Vec<Result<T>> {
    let mut stream = Stream {
        device,
        results: Vec::with_capacity(operations.len()),
        operations,
        in_flight: VecDeque::new(),
        finish,
    };
    let mut failure = None;
    if stream.has_more()
        && let Some(engine) = device.engine(worth_a_launch)
        && let Err(fault) = engine.run(&mut stream)
    {
        failure = device.recover(fault).err();
    }
    while let Some((index, operation)) = stream.in_flight.pop_front().or_else(|| stream.next()) {
        match &failure {
            Some(error) => stream.results[index] = Err(error.clone()),
            None => stream.complete(index, &operation, stream.on_cpu(&operation)),
        }
    }
    stream.results
}

struct Stream<'a, I, O, F, T> {
    device: &'a Device,
    operations: I,
    /// Taken from `operations` and not yet completed, with their indices, oldest first.
    in_flight: VecDeque<(usize, O)>,
    finish: F,
    results: Vec<Result<T>>,
}

impl<I, O, F, T> Stream<'_, I, O, F, T>
where
    I: ExactSizeIterator<Item = Result<O, RsaError>>,
    O: Operation,
    F: FnMut(usize, Bytes) -> Result<T, RsaError>,
{
    /// The next well-formed operation. Its result is an error until it is completed.
    fn next(&mut self) -> Option<(usize, O)> {
        loop {
            match self.operations.next()? {
                Ok(operation) => {
                    self.results.push(Err(RsaError::Fault.into()));
                    return Some((self.results.len() - 1, operation));
                }
                Err(error) => self.results.push(Err(error.into())),
            }
        }
    }

    fn complete(&mut self, index: usize, operation: &O, output: Result<Number, RsaError>) {
        self.results[index] = output
            .and_then(|number| (self.finish)(index, to_bytes(operation.key(), &number)))
            .map_err(Into::into);
    }

    fn on_cpu(&self, operation: &O) -> Result<Number, RsaError> {
        let output = operation.on_cpu()?;
        self.device.count_cpu_bytes(operation.key().size());
        Ok(output)
    }

    /// Makes the operation's output of what the GPU returned, or of the CPU's if that was wrong.
    fn accept(&self, operation: &O, powers: Option<Vec<Number>>) -> Result<Number, RsaError> {
        match powers.map_or(Err(RsaError::Fault), |powers| operation.end(powers)) {
            Ok(output) => {
                self.device.count_gpu_bytes(operation.key().size());
                Ok(output)
            }
            Err(error) if self.device.is_strict() => Err(error),
            Err(error) => {
                // If the CPU fails too, then the key is to blame and the GPU stays in use.
                let output = self.on_cpu(operation)?;
                let recovered = self.device.recover(error.clone().into());
                recovered.map(|()| output).map_err(|_| error)
            }
        }
    }
}

impl<I, O, F, T> Workload for Stream<'_, I, O, F, T>
where
    I: ExactSizeIterator<Item = Result<O, RsaError>>,
    O: Operation,
    F: FnMut(usize, Bytes) -> Result<T, RsaError>,
{
    /// The number of operations, and where their powers will be.
    type Batch = (usize, Outputs);

    fn fill(&mut self, stage: &mut Stage) -> Result<Option<Self::Batch>> {
        let mut tasks = Vec::new();
        let mut count = 0;
        while !kernel::is_full(&tasks)
            && let Some((index, mut operation)) = self.next()
        {
            if operation.powers().is_empty() {
                self.complete(index, &operation, self.on_cpu(&operation));
                continue;
            }
            match operation.begin() {
                Ok(base) => {
                    let powers = operation.powers().iter();
                    tasks.extend(powers.map(|power| (power.clone(), base.clone())));
                    self.in_flight.push_back((index, operation));
                    count += 1;
                }
                Err(error) => self.complete(index, &operation, Err(error)),
            }
        }
        if tasks.is_empty() {
            return Ok(None);
        }
        Ok(Some((count, kernel::submit(stage, &tasks)?)))
    }

    fn has_more(&self) -> bool {
        self.operations.len() > 0
    }

    fn drain(&mut self, stage: &Stage, (count, outputs): Self::Batch) -> Result<()> {
        let mut numbers = outputs.read(stage).into_iter();
        for (index, operation) in self.in_flight.drain(..count).collect::<Vec<_>>() {
            let powers: Vec<_> = numbers.by_ref().take(operation.powers().len()).collect();
            let output = self.accept(&operation, powers.into_iter().collect());
            self.complete(index, &operation, output);
        }
        Ok(())
    }
}
