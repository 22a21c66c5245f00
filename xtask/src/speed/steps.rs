//! The steps of a call, as the emulated board saw them.
//!
//! Which thread takes a step is a race, but their order is not, once each batch's launches are
//! put straight after its fill.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use vc4_emu::{Activity, Report, Traffic};

const ACTIVITIES: [(Activity, &str); 4] = [
    (Activity::Fill, "fill"),
    (Activity::Launch, "launch"),
    (Activity::Drain, "drain"),
    (Activity::Other, "other"),
];

/// What a step has a number of.
#[derive(Clone, Copy)]
pub(super) enum Count {
    /// Bytes stored to the GPU's memory, or loaded from its cached memory.
    Copied,
    /// Bytes loaded from uncached memory.
    Read,
    Wiped,
    /// Bytes that syncs walked.
    Synced,
    Syncs,
    Jobs,
    Slots,
    Sleeps,
}

const COUNTS: [&str; 8] = [
    "copied", "read", "wiped", "synced", "syncs", "jobs", "slots", "sleeps",
];

/// It prints like `drain/read=4096/syncs=1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Step {
    pub(super) activity: Activity,
    counts: [u64; COUNTS.len()],
}

impl Step {
    pub(super) fn get(&self, count: Count) -> f64 {
        self.counts[count as usize] as f64
    }

    /// `jobs` are those of the whole call.
    pub(super) fn all_of(call: &Traffic, mut jobs: &[Report]) -> Result<Vec<Self>> {
        let mut steps = Vec::<(u32, Self)>::new();
        for seen in &call.steps {
            let (activity, traffic) = (seen.activity, &seen.traffic);
            let own = jobs.split_off(..traffic.launchers.len());
            let own = own.context("a job has no report")?;
            let counts = [
                traffic.written + traffic.cached_written + traffic.cached_read,
                traffic.read,
                traffic.zeroed + traffic.cached_zeroed,
                traffic.synced,
                traffic.syncs,
                own.len() as u64,
                own.iter().map(|job| job.slots).sum(),
                traffic.sleeps,
            ];
            if activity == Activity::Launch {
                let is_own =
                    |step: &&mut (u32, Self)| step.0 == seen.buffer && step.1.activity == activity;
                let launches = steps.iter_mut().rfind(is_own);
                let sums = &mut launches.context("a launch has no fill")?.1.counts;
                (sums.iter_mut().zip(counts)).for_each(|(sum, count)| *sum += count);
                continue;
            }
            ensure!(own.is_empty(), "a job was not part of a batch");
            steps.push((seen.buffer, Self { activity, counts }));
            if activity == Activity::Fill {
                steps.push((seen.buffer, "launch".parse()?));
            }
        }
        Ok(steps.into_iter().map(|(_, step)| step).collect())
    }

    /// Reads steps with spaces between them.
    pub(super) fn list(text: &str) -> Result<Vec<Self>> {
        text.split_whitespace().map(str::parse).collect()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = ACTIVITIES.iter().find(|named| named.0 == self.activity);
        f.write_str(named.ok_or(fmt::Error)?.1)?;
        let mut counts = COUNTS.iter().zip(self.counts).filter(|&(_, n)| n > 0);
        counts.try_for_each(|(name, count)| write!(f, "/{name}={count}"))
    }
}

impl FromStr for Step {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let mut parts = text.split('/');
            let name = parts.next()?;
            let activity = ACTIVITIES.iter().find(|named| named.1 == name)?.0;
            let mut counts = [0; COUNTS.len()];
            for part in parts {
                let (name, count) = part.split_once('=')?;
                counts[COUNTS.iter().position(|&known| known == name)?] = count.parse().ok()?;
            }
            Some(Self { activity, counts })
        };
        parse().with_context(|| format!("`{text}` is no step"))
    }
}

#[cfg(test)]
mod tests {
    use vc4_emu::Activity::*;
    use vc4_emu::Config;
    use workloads::{Operation, Point};

    use super::{Count, Step};
    use crate::speed::data::aes128;
    use crate::speed::measure::Run;

    #[test]
    fn a_long_call_fills_its_second_batch_before_it_drains_the_first() {
        let amount = 704 << 10;
        let point = Point::first(aes128(Operation::Ctr), amount);
        let [run, again] = [(); 2].map(|()| Run::new(point, Config::default()).unwrap());
        assert_eq!(run.steps, again.steps);
        let order = Vec::from_iter(run.steps.iter().map(|step| step.activity));
        assert_eq!(order[..5], [Fill, Launch, Fill, Launch, Drain]);
        let sum = |activity, count| -> f64 {
            let steps = run.steps.iter().filter(|step| step.activity == activity);
            steps.map(|step| step.get(count)).sum()
        };
        assert_eq!(sum(Drain, Count::Read), amount as f64);
        assert_eq!(sum(Launch, Count::Slots), run.slots() as f64);
        for step in &run.steps {
            assert_eq!(Step::list(&step.to_string()).unwrap(), [*step]);
        }
    }
}
