//! The GPU's performance counters, for any number of callers at once.

use crate::error::gpu::Error;
use crate::v3d::{Counter, Gpu};

/// The driver keeps one set of totals. This keeps them running, and each caller takes a difference.
#[derive(Default)]
pub(super) struct Counting {
    watchers: usize,
    totals: Vec<Counter>,
}

impl Counting {
    /// Returns what `end` needs.
    pub(super) fn begin(&mut self, gpu: &Gpu) -> Result<Vec<Counter>, Error> {
        self.collect(gpu)?;
        gpu.start_counters()?;
        self.watchers += 1;
        Ok(self.totals.clone())
    }

    /// The counts since `begin` returned `start`. There are none if no job has run.
    pub(super) fn end(&mut self, gpu: &Gpu, start: &[Counter]) -> Result<Vec<Counter>, Error> {
        self.watchers -= 1;
        self.collect(gpu)?;
        if self.watchers > 0 {
            gpu.start_counters()?;
        }
        let mut counts = self.totals.clone();
        (counts.iter_mut().zip(start)).for_each(|(count, start)| count.count -= start.count);
        Ok(if self.totals == start {
            Vec::new()
        } else {
            counts
        })
    }

    fn collect(&mut self, gpu: &Gpu) -> Result<(), Error> {
        for (index, counter) in gpu.stop_counters()?.into_iter().enumerate() {
            match self.totals.get_mut(index) {
                Some(total) => total.count += counter.count,
                None => self.totals.push(counter),
            }
        }
        Ok(())
    }
}
