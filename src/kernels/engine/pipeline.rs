//! The order in which batches are filled, launched and drained.

use std::sync::mpsc;
use std::{mem, panic, thread};

use super::{Stage, Workload};
use crate::error::Result;

type Launch<'a> = &'a (dyn Fn(&mut Stage) -> Result<()> + Sync);

/// While one stage runs, the batch before it is drained from the other, and the next one filled.
/// If there is no next one, the other is wiped.
pub(super) fn overlapped<W: Workload>(
    work: &mut W,
    [mut running, mut spare]: [&mut Stage; 2],
    launch: Launch<'_>,
) -> Result<()> {
    let drain = |work: &mut W, stage: &Stage, batch: Option<W::Batch>| match batch {
        Some(batch) => stage.drain_with(|stage| work.drain(stage, batch)),
        None => Ok(()),
    };
    let mut next = running.fill_with(|stage| work.fill(stage));
    let mut finished = None;
    while let Some(batch) = next.as_mut().ok().and_then(Option::take) {
        let more = work.has_more();
        if more || finished.is_some() {
            let (launched, drained) = side_by_side(&mut || launch(running), &mut || {
                drain(work, spare, finished.take())?;
                if more {
                    next = spare.fill_with(|stage| work.fill(stage));
                } else {
                    spare.wipe();
                }
                Ok(())
            });
            drained.and(launched)?;
        } else {
            launch(running)?;
        }
        finished = Some(batch);
        mem::swap(&mut running, &mut spare);
    }
    // A fill that failed does not undo the batch before it.
    drain(work, spare, finished)?;
    next.map(drop)
}

/// Runs `gpu` on a thread of its own and `host` on this one; without a thread, one after the other.
fn side_by_side(
    gpu: &mut (dyn FnMut() -> Result<()> + Send),
    host: &mut dyn FnMut() -> Result<()>,
) -> (Result<()>, Result<()>) {
    let (announce, started) = mpsc::sync_channel(1);
    let outcomes = thread::scope(|scope| {
        let builder = thread::Builder::new().name("vc4-launch".into());
        let launch = || {
            _ = announce.send(());
            gpu()
        };
        let launcher = builder.spawn_scoped(scope, launch).ok()?;
        // On one core the new thread would wait out this one's time slice, with the GPU idle.
        _ = started.recv();
        let hosted = host();
        Some((
            launcher
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic)),
            hosted,
        ))
    });
    outcomes.unwrap_or_else(|| (gpu(), host()))
}
