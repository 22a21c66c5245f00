//! What a cipher hands to the dispatch.

use std::ops::Range;

use super::break_even::BreakEven;
use super::data::Data;
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::kernels::engine::{Kernel, Path, Stage};

/// What is to be done with one message or one number, with its keys, and how far that has got.
///
/// The GPU takes it a *piece* at a time. Pieces are collected in the order in which they were
/// taken, and after a fault the rest are dropped, so the CPU goes on from the last one collected.
pub(crate) trait Work: Clone + Send + 'static {
    /// The share of a request that one batch holds.
    type Piece: Send;
    /// Where a batch leaves its results in a stage.
    type Staged: Send;
    /// The result of one piece.
    type Output;

    /// Into how many batches a blocking call of a few megabytes is cut. More of them hide more of
    /// the copying, and cost more launches.
    const BATCHES: usize = 4;

    /// Whether a call of many short requests is cut into batches that shrink instead.
    const SHRINKS_BATCHES: bool = false;

    /// Requests of one type share launches if these are equal.
    fn variant(&self) -> Variant;

    /// Whether a path has kernels for it. Requests of one variant agree.
    fn runs_on(&self, path: Path) -> bool {
        path == Path::Direct
    }

    fn break_even(&self) -> BreakEven;

    /// Bytes that have no result yet, as [`BreakEven`] counts them.
    fn cost(&self) -> usize;

    /// Whether the GPU has work left here, taken or not.
    fn wants_launch(&self) -> bool {
        self.cost() > 0
    }

    /// Whether it is known that [`take`](Self::take) will never give another piece, which spares
    /// later batches the question.
    fn is_all_taken(&self) -> bool {
        false
    }

    /// Whether nothing is left for the CPU either.
    fn is_finished(&self) -> bool {
        !self.wants_launch()
    }

    /// How many bytes of the payload have their output.
    fn processed(&self) -> usize;

    /// No byte from here on has changed.
    fn output_end(&self) -> usize {
        self.processed()
    }

    /// Whether all of it can be done at a [`Data::place`], by batches that it has to itself.
    fn allows_zero_copy(&self) -> bool {
        false
    }

    /// The parts of finished work whose output must be their input.
    fn left_as_input(&self) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// The host's work before the GPU's. It runs on the caller's thread.
    fn prepare<'w>(_works: impl Iterator<Item = &'w mut Self>) {}

    /// The next piece, unless there is no room for it or it needs results that are still to come.
    fn take(&mut self, data: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Self::Piece>;

    /// Writes the pieces' input, and queues the launches that they share.
    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Self::Staged>;

    /// One output for each piece, once all launches are confirmed.
    fn read(stage: &Stage, staged: Self::Staged) -> Vec<Self::Output>;

    fn collect(
        &mut self,
        data: &mut dyn Data,
        piece: &Self::Piece,
        output: &mut Self::Output,
        stage: &Stage,
    ) -> Result<(), Wrong>;

    /// The host's work after the GPU's. It runs on the caller's thread.
    fn check(&mut self) -> Result<(), Wrong> {
        Ok(())
    }

    /// Does all that is left. An error is the fault of the request, not of a processor.
    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()>;
}

/// A check has shown that a result of the GPU is wrong. It holds the error for a strict device.
pub(crate) struct Wrong(pub(crate) Error);

/// What, beside their type, requests must have in common to share launches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Variant {
    /// Tells apart keys that cannot share a launch, such as those of different sizes.
    family: usize,
    /// Tells apart the things that one type does, such as the two directions.
    operation: u8,
    /// Whether a batch takes far longer than a turn.
    pub(super) is_slow: bool,
}

impl Variant {
    pub(crate) fn quick(family: usize, operation: u8) -> Self {
        Self {
            family,
            operation,
            is_slow: false,
        }
    }

    pub(crate) fn slow(family: usize) -> Self {
        Self {
            is_slow: true,
            ..Self::quick(family, 0)
        }
    }
}

/// A piece with the request that it came from.
pub(crate) struct Taken<'a, W: Work> {
    pub(crate) work: &'a W,
    pub(crate) data: &'a dyn Data,
    pub(crate) piece: &'a W::Piece,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Processor {
    #[default]
    Gpu,
    Cpu,
}

/// Work with its data.
pub(crate) struct Request<W, D> {
    pub(crate) work: W,
    pub(crate) data: D,
    pub(super) course: Course,
}

/// What the dispatch has noted about a request.
#[derive(Clone, Default)]
pub(super) struct Course {
    /// Whether the output is something other than the caller's payload.
    pub(super) is_uncounted: bool,
    pub(super) finisher: Processor,
    /// The kernels of its last batch, which a wrong result counts against.
    pub(super) kernels: [Option<&'static Kernel>; 2],
    pub(super) is_wrong: bool,
    pub(super) error: Option<Error>,
}

impl<W: Work, D: Data> Request<W, D> {
    #[inline]
    pub(crate) fn new(work: W, data: D) -> Self {
        let course = Course::default();
        Self { work, data, course }
    }

    /// For output that is kept for later, and counted when it is used.
    pub(crate) fn uncounted(mut self) -> Self {
        self.course.is_uncounted = true;
        self
    }

    /// Whether all of it was done, or else why not and how much.
    #[inline]
    pub(crate) fn outcome(&self) -> Result<()> {
        match self.error() {
            None => Ok(()),
            Some(error) => Err(error.clone().after(self.work.processed())),
        }
    }

    /// Why some of it was not done.
    #[inline]
    pub(crate) fn error(&self) -> Option<&Error> {
        self.course.error.as_ref()
    }

    /// The processor that did the end of it.
    pub(crate) fn finisher(&self) -> Processor {
        self.course.finisher
    }

    pub(super) fn wants_launch(&self) -> bool {
        !self.course.is_wrong && self.course.finisher == Processor::Gpu && self.work.wants_launch()
    }

    pub(super) fn note(&mut self, verdict: Result<(), Wrong>) {
        if let Err(Wrong(error)) = verdict {
            self.course.is_wrong = true;
            self.course.error = Some(error);
        }
    }
}
