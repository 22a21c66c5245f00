//! Lists what `--salvage` could not recover.

use std::ops::Range;

use indicatif::ProgressBar;

use crate::failure::{Failure, Result};
use crate::report::{self, counted};

/// Ranges are told as they become known, so that no amount of damage costs memory.
pub(crate) struct Losses {
    progress: ProgressBar,
    /// The latest range, which the next chunk may lengthen.
    untold: Range<u64>,
    total: u64,
    about_the_end: Option<String>,
}

impl Losses {
    pub(crate) fn new(progress: ProgressBar) -> Self {
        Self {
            progress,
            untold: 0..0,
            total: 0,
            about_the_end: None,
        }
    }

    /// Takes positions in the whole contents, in rising order.
    pub(crate) fn add(&mut self, lost: Range<u64>) {
        self.total += lost.end - lost.start;
        if lost.start != self.untold.end {
            self.tell();
            self.untold.start = lost.start;
        }
        self.untold.end = lost.end;
    }

    pub(crate) fn doubt_the_end(&mut self) {
        let remark = "the last chunk is bad, so the file may be cut short or extended";
        self.about_the_end = Some(remark.to_owned());
    }

    pub(crate) fn cut_at(&mut self, position: u64) {
        self.about_the_end = Some(format!(
            "the file is cut short: anything from byte {position} on is missing"
        ));
    }

    /// Tells the last range, and fails unless nothing was lost.
    pub(crate) fn verdict(self) -> Result<()> {
        self.tell();
        let zeros = format!(
            "the file is damaged: zeros stand for {} that could not be recovered",
            counted(self.total, "byte", "bytes")
        );
        let failure = match (self.total, self.about_the_end) {
            (0, None) => return Ok(()),
            (0, Some(remark)) => Failure::rejected(remark),
            (_, None) => Failure::rejected(zeros),
            (_, Some(remark)) => Failure::rejected(zeros).with_note(remark),
        };
        Err(failure.with_note("the output is kept, and the rest of it is authentic"))
    }

    fn tell(&self) {
        let Range { start, end } = self.untold;
        if start < end {
            let say = || report::say(format_args!("lost: bytes {start} to {}", end - 1));
            self.progress.suspend(say);
        }
    }
}
