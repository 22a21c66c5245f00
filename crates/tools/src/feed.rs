//! Takes the input a chunk at a time, and notices when it pauses.

use std::io::{self, ErrorKind, Read};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use zeroize::Zeroizing;

use crate::chunked::SEALED_LEN;

/// How long a whole chunk waits for others to share its launch.
const PATIENCE: Duration = Duration::from_millis(100);

/// What a [`Feed`] needs of its input.
pub(crate) trait Source: Read {
    /// Whether a read would return within this time.
    fn is_ready_within(&self, wait: Duration) -> io::Result<bool>;

    /// How much is left to read. Only a source that knows this can skip.
    fn remaining(&self) -> Option<u64>;

    fn skip(&mut self, len: u64) -> io::Result<()>;
}

pub(crate) enum Filled {
    Whole,
    /// The input ended after this many bytes.
    Last(usize),
    /// What has come so far is kept for the next call.
    Paused,
}

pub(crate) struct Feed<S> {
    source: S,
    progress: ProgressBar,
    /// The start of the chunk that a pause or an error has interrupted.
    unfinished: Zeroizing<Vec<u8>>,
    /// When the batch in hand has waited long enough. `None` while it is empty.
    deadline: Option<Instant>,
}

impl<S: Source> Feed<S> {
    pub(crate) fn new(source: S, progress: ProgressBar) -> Self {
        Self {
            source,
            progress,
            unfinished: Zeroizing::new(Vec::with_capacity(SEALED_LEN)),
            deadline: None,
        }
    }

    /// The first chunk of a batch may take any time.
    pub(crate) fn begin_batch(&mut self) {
        self.deadline = None;
    }

    /// Reads a chunk into `data` and then `tag`.
    pub(crate) fn fill(&mut self, data: &mut [u8], tag: &mut [u8]) -> io::Result<Filled> {
        let mut filled = (&self.unfinished[..]).read(data)?;
        filled += (&self.unfinished[filled..]).read(tag)?;
        self.unfinished.clear();

        while filled < data.len() + tag.len() {
            let rest = match filled.checked_sub(data.len()) {
                None => &mut data[filled..],
                Some(in_tag) => &mut tag[in_tag..],
            };
            match self.read_in_time(rest) {
                Ok(Some(0)) => return Ok(Filled::Last(filled)),
                Ok(Some(len)) => filled += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                interruption => {
                    self.unfinished
                        .extend(data.iter().chain(&*tag).take(filled));
                    return interruption.map(|_| Filled::Paused);
                }
            }
        }
        self.deadline
            .get_or_insert_with(|| Instant::now() + PATIENCE);
        Ok(Filled::Whole)
    }

    /// Passes over whole sealed chunks unread, up to `wanted` and if the source can. Tells how many.
    pub(crate) fn skip_chunks(&mut self, wanted: u64) -> io::Result<u64> {
        let present = self.source.remaining().unwrap_or(0) / SEALED_LEN as u64;
        let count = wanted.min(present);
        if count > 0 {
            self.source.skip(count * SEALED_LEN as u64)?;
        }
        Ok(count)
    }

    /// Goes on after the sealed chunk whose reading has just failed with `error`, if the source can.
    pub(crate) fn skip_unreadable(&mut self, error: io::Error) -> io::Result<Filled> {
        let Some(remaining) = self.source.remaining() else {
            return Err(error);
        };
        let rest = remaining.min((SEALED_LEN - self.unfinished.len()) as u64);
        self.source.skip(rest)?;
        self.progress.inc(rest);
        Ok(match self.unfinished.drain(..).len() + rest as usize {
            SEALED_LEN => Filled::Whole,
            len => Filled::Last(len),
        })
    }

    fn read_in_time(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        if let Some(deadline) = self.deadline {
            let wait = deadline.saturating_duration_since(Instant::now());
            if !self.source.is_ready_within(wait)? {
                return Ok(None);
            }
        }
        let len = self.source.read(buffer)?;
        self.progress.inc(len as u64);
        Ok(Some(len))
    }
}
