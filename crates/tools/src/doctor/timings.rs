//! Launches, copies and the calibration programs, on the board and on its twin.

use std::time::Instant;

use vc4_emu::Model;

use crate::doctor::calibration::{Bench, Point};
use crate::doctor::copy_speeds::{self, CopySpeeds};
use crate::doctor::report::{Report, figure};
use crate::doctor::rig::Rig;
use crate::doctor::subject::Subject;
use crate::doctor::{Result, facts};

const COPY_BYTES: u32 = 2 << 20;

/// The same thing on the board and on its twin.
pub(crate) struct Pair<T> {
    pub(crate) board: T,
    pub(crate) twin: T,
}

pub(crate) fn launches(rigs: &mut Pair<Rig>, subject: &Subject, report: &mut Report) -> Result<()> {
    let (modelled, pace) = (rigs.twin.pace()?, rigs.board.pace()?);
    let origin = subject.origin();
    for (origin, pace) in [(origin, pace), ("modelled", modelled)] {
        let microseconds = pace.launch.as_secs_f64() * 1e6;
        report.add(&format!("{origin}_launch_us"), figure(microseconds));
    }
    let clock = pace.measured_clock_hz.map(facts::megahertz);
    report.add(&format!("{origin}_clock_under_load_mhz"), clock);
    Ok(())
}

/// The copy out of the GPU's memory is an uncached read.
pub(crate) fn copies(
    rig: &mut Rig,
    subject: &Subject,
    model: Model,
    report: &mut Report,
) -> Result<()> {
    rig.reset(false);
    let address = rig.allocate(COPY_BYTES)?;
    let words: Vec<_> = (0..COPY_BYTES / 4)
        .map(|n| n.wrapping_mul(0x9E37_79B9))
        .collect();
    // Not zeros, which would leave page faults for the timed copy.
    let mut copy = vec![1; words.len()];
    let (mut into_gpu, mut out_of_gpu) = (0_f64, 0_f64);
    let speed = |start: Instant| f64::from(COPY_BYTES) / 1e6 / start.elapsed().as_secs_f64();
    for _ in 0..=subject.repeats() {
        let start = Instant::now();
        rig.write(address, &words)?;
        into_gpu = into_gpu.max(speed(start));
        let start = Instant::now();
        rig.read(address, &mut copy)?;
        out_of_gpu = out_of_gpu.max(speed(start));
    }
    if copy != words {
        return Err("GPU memory did not give back what was written to it".into());
    }
    // An emulated board's copies take the time of the emulation, which says nothing of a Pi.
    let origin = if subject.is_emulated() {
        "emulation"
    } else {
        "measured"
    };
    let modelled = modelled_copies(model);
    for (origin, direction, speed) in [
        (origin, "in", into_gpu),
        ("modelled", "in", modelled.into_gpu),
        (origin, "out", out_of_gpu),
        ("modelled", "out", modelled.out_of_gpu),
    ] {
        report.add(
            &format!("{origin}_copy_{direction}_mb_per_s"),
            figure(speed),
        );
    }
    Ok(())
}

fn modelled_copies(model: Model) -> CopySpeeds {
    match model {
        Model::Pi1 => copy_speeds::PI_1,
        Model::Zero => copy_speeds::ZERO,
        Model::Pi2 => copy_speeds::PI_2,
        Model::Zero2 => copy_speeds::ZERO_2,
        _ => copy_speeds::PI_3,
    }
}

/// A board that is slower or quicker than the model has not failed.
pub(crate) fn calibrate(
    rigs: &mut Pair<Rig>,
    subject: &Subject,
    Point { number, measure }: Point,
    report: &mut Report,
) -> Result<()> {
    let modelled = measure(&mut rigs.twin)?;
    for (row, modelled) in measure(&mut rigs.board)?.into_iter().zip(modelled) {
        let cells = [
            (subject.origin(), figure(row.figure)),
            ("modelled", figure(modelled.figure)),
            ("published", row.published.to_string().into()),
        ];
        report.add_row(&format!("{number:02} {}", row.what), &cells);
    }
    Ok(())
}
