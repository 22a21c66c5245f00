//! The order in which batches are filled, launched and drained.

use std::{mem, panic, thread};

use super::{Stage, Workload};
use crate::Result;

type Launch<'a> = &'a (dyn Fn(&mut Stage) -> Result<()> + Sync);

/// One batch after the other, on one stage.
pub(super) fn serial(
    work: &mut impl Workload,
    stage: &mut Stage,
    launch: Launch<'_>,
) -> Result<()> {
    while let Some(batch) = stage.fill_with(|stage| work.fill(stage))? {
        let more = work.has_more();
        launch(stage)?;
        stage.drain_with(|stage| work.drain(stage, batch))?;
        if !more {
            break;
        }
    }
    Ok(())
}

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
    let outcomes = thread::scope(|scope| {
        let builder = thread::Builder::new().name("vc4-launch".into());
        let launcher = builder.spawn_scoped(scope, &mut *gpu).ok()?;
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
