//! The two ends of every call: whether it goes to the GPU, and what follows the GPU's part.

use std::ptr;

use super::backend::Backend;
use super::break_even::{BreakEven, Least};
use super::data::Data;
use super::request::{Processor, Request, Work};
use crate::error::{Error, gpu};
use crate::v3d::Path;

impl BreakEven {
    #[inline]
    pub(super) fn on(self, path: Path) -> Least {
        match path {
            Path::Direct => self.direct,
            Path::Drm => self.drm,
        }
    }
}

/// Whether there is work here that the path can do, and enough of it unless the device is strict.
#[inline(always)]
pub(super) fn is_worth_a_launch<'r, W: Work, D: Data + 'r>(
    requests: impl Iterator<Item = &'r Request<W, D>>,
    is_strict: bool,
    path: Path,
) -> bool {
    let mut open = requests.filter(|request| request.wants_launch()).peekable();
    let Some(&first) = open.peek().filter(|first| first.work.runs_on(path)) else {
        return false;
    };
    // An attempt at zero copy is lost unless the GPU does all of it.
    let (is_attempt, break_even) = (first.data.guest().is_some(), first.work.break_even());
    is_strict
        || is_attempt
        || break_even
            .on(path)
            .is_reached(open.map(|request| request.work.cost()))
}

/// Checks and counts the GPU's results, and gives the rest to the CPU or an error.
pub(super) fn conclude<W: Work, D: Data>(
    backend: &Backend,
    is_strict: bool,
    requests: &mut [Request<W, D>],
    fault: Option<Error>,
) {
    for request in requests.iter_mut() {
        if request.course.error.is_none() && request.course.finisher == Processor::Gpu {
            let verdict = request.work.check();
            request.note(verdict);
        }
        if request.course.finisher == Processor::Gpu && !request.course.is_uncounted {
            backend.count(Processor::Gpu, request.work.processed());
        }
    }
    // A strict device's callers would panic, or take good messages for forgeries, all because
    // another thread has ended the process.
    let is_exiting = fault == Some(gpu::Error::Closed.into());
    if is_exiting && !cfg!(feature = "cpu-fallback") {
        backend.await_exit();
    }
    if is_strict && !(is_exiting && cfg!(feature = "cpu-fallback")) {
        for request in requests.iter_mut().filter(|r| !r.work.is_finished()) {
            request.course.error = request.course.error.take().or_else(|| fault.clone());
        }
        return;
    }
    if let Some(fault) = fault {
        backend.note_fault(fault);
    }
    finish_on_cpu(backend, requests);
    blame_kernels(backend, requests);
}

#[inline(always)]
pub(super) fn finish_on_cpu<W: Work, D: Data>(backend: &Backend, requests: &mut [Request<W, D>]) {
    for Request { work, data, course } in requests {
        if !work.is_finished() && course.finisher == Processor::Gpu {
            let before = work.processed();
            course.error = work.finish_on_cpu(data).err();
            course.finisher = Processor::Cpu;
            if !course.is_uncounted {
                backend.count(Processor::Cpu, work.processed() - before);
            }
        }
    }
}

/// A result that the CPU cannot get right either is the key's fault. One glitch can spoil several
/// results, so a call counts once.
fn blame_kernels<W, D>(backend: &Backend, requests: &[Request<W, D>]) {
    let mut courses = requests.iter().map(|request| &request.course);
    if let Some(course) = courses.find(|course| course.is_wrong && course.error.is_none()) {
        let [first, last] = course.kernels;
        let last = last.filter(|&last| !first.is_some_and(|first| ptr::eq(first, last)));
        (first.into_iter().chain(last)).for_each(|kernel| backend.blame(kernel));
    }
}
