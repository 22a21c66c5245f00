//! The handle that a non-blocking call returns.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::data::Owned;
use super::request::{Request, Work};
use super::submission::Submission;
use crate::error::Result;

/// The result of a call that is under way. Ask [`is_ready`](Self::is_ready), [`wait`](Self::wait)
/// for it, or `.await` it under any executor.
///
/// The methods whose names begin with `start_` return one. The work goes on whether or not the
/// handle is polled, on one thread that the device starts for such calls, and shares launches
/// with the work of other calls. What follows the GPU's part, such as checking an RSA result or
/// finishing on the CPU after a fault, happens on the thread that takes the result. Wakers run on
/// the device's thread, so one that blocks holds up the other non-blocking calls.
///
/// Dropping the handle withdraws the call and wipes its data. Forgetting it leaks the data and
/// keeps the device open, but the GPU's memory is wiped all the same. In a forked child, a call
/// that was under way ends in [`Forked`](crate::v3d::Error::Forked), and its buffer is empty.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128Gcm};
///
/// let device = Device::shared()?;
/// let gcm = Vc4Aes128Gcm::with_device(&device, &[0x2b; 16].into())?;
/// let start = |n| gcm.start_encrypt(&[n; 12], b"header", vec![n; 4096]);
/// let records: Vec<_> = (0..8).map(start).collect();
///
/// for (n, record) in (0..).zip(records) {
///     let (mut buffer, tag) = record.wait();
///     gcm.try_decrypt(&[n; 12], b"header", &mut buffer, &tag?)?;
///     assert_eq!(buffer, [n; 4096]);
/// }
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[must_use = "dropping the handle withdraws the call"]
pub struct Pending<T>(Option<Box<dyn Outcome<T>>>);

/// Requests of any type, and the step that makes a `T` of them.
trait Outcome<T>: Send + Sync {
    fn is_ready(&self) -> bool;
    /// Waits if there is no waker. It is not called again once it has given a value.
    fn take(&mut self, waker: Option<&Waker>) -> Poll<T>;
}

struct Mapped<W: Work, F> {
    submission: Submission<W>,
    finish: Option<F>,
}

impl<W: Work + Sync, T, F> Outcome<T> for Mapped<W, F>
where
    F: FnOnce(Result<Vec<Request<W, Owned>>>) -> T + Send + Sync,
{
    fn is_ready(&self) -> bool {
        self.submission.is_ready()
    }

    fn take(&mut self, waker: Option<&Waker>) -> Poll<T> {
        let requests = match waker {
            Some(waker) => self.submission.poll(waker),
            None => Poll::Ready(self.submission.wait()),
        };
        requests.map(|requests| self.finish.take().expect(TAKEN)(requests))
    }
}

struct Known<F>(Option<F>);

impl<T, F: FnOnce() -> T + Send + Sync> Outcome<T> for Known<F> {
    fn is_ready(&self) -> bool {
        true
    }

    fn take(&mut self, _: Option<&Waker>) -> Poll<T> {
        Poll::Ready(self.0.take().expect(TAKEN)())
    }
}

const TAKEN: &str = "the result of this call has been taken already";

impl<T> Pending<T> {
    /// Whether the result can be taken without waiting.
    pub fn is_ready(&self) -> bool {
        self.0.as_ref().is_none_or(|outcome| outcome.is_ready())
    }

    /// Blocks until the call has ended.
    ///
    /// # Panics
    /// If polling has yielded the result already.
    pub fn wait(mut self) -> T {
        match self.0.take().expect(TAKEN).take(None) {
            Poll::Ready(value) => value,
            Poll::Pending => unreachable!("waiting gives a value"),
        }
    }

    /// `finish` gets an error only if a fork has left the requests with the parent.
    pub(crate) fn new<W: Work + Sync>(
        submission: Submission<W>,
        finish: impl FnOnce(Result<Vec<Request<W, Owned>>>) -> T + Send + Sync + 'static,
    ) -> Self {
        let finish = Some(finish);
        Self(Some(Box::new(Mapped { submission, finish })))
    }

    /// For a call that ended before it needed a processor.
    pub(crate) fn known(value: impl FnOnce() -> T + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(Known(Some(value)))))
    }
}

impl<T> Future for Pending<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let outcome = self.0.as_mut().expect(TAKEN).take(Some(context.waker()));
        self.0.take_if(|_| outcome.is_ready());
        outcome
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
