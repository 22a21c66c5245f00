//! The cost of a launch and the speed of copies, through the driver's own handles.

use std::time::{Duration, Instant};

use vc4_crypto::DeviceKind;
use vc4_crypto::v3d::{Gpu, Job, Options, Program};
use vc4_emu::Board;

use crate::Result;
use crate::report::Report;

const COPY_BYTES: usize = 2 << 20;
const MEMORY: usize = COPY_BYTES + 4096;
const LAUNCHES: u32 = 200;
const EMPTY_PROGRAM: &str = "mov irq, 1\nthrend\nnop\nnop";

pub(crate) fn measure(kind: DeviceKind, twin: &Board, report: &mut Report) -> Result<()> {
    let emulated = Gpu::emulated_on(twin, MEMORY, Options::default())?;
    report.section("driver");
    report.add_figure(
        "modelled_launch_us",
        launch_cost(&emulated)?.as_secs_f64() * 1e6,
    );
    let (gpu, origin) = match kind {
        DeviceKind::Emulator => (emulated, "emulation"),
        _ => {
            let gpu = Gpu::open(MEMORY, Options::default())?;
            report.add_figure("measured_launch_us", launch_cost(&gpu)?.as_secs_f64() * 1e6);
            (gpu, "measured")
        }
    };
    for (direction, time) in ["in", "out"].into_iter().zip(copy_times(&gpu)?) {
        let speed = COPY_BYTES as f64 / 1e6 / time.as_secs_f64();
        report.add_figure(&format!("{origin}_copy_{direction}_mb_per_s"), speed);
    }
    Ok(())
}

#[allow(unsafe_code)]
fn launch_cost(gpu: &Gpu) -> Result<Duration> {
    let mut buffer = gpu.allocate(4096)?;
    for (index, &word) in vc4_qasm::assemble(EMPTY_PROGRAM)?
        .words()
        .iter()
        .enumerate()
    {
        buffer.write(8 * index, &[word as u32, (word >> 32) as u32])?;
    }
    let programs = [Program {
        code: buffer.address(),
        uniforms: buffer.address(),
    }];
    let mut total = Duration::ZERO;
    for _ in 0..LAUNCHES {
        // SAFETY: the program touches no memory and no lock; it raises the interrupt and ends.
        total += unsafe { gpu.run(&Job::new(&programs), &mut [&mut buffer]) }?;
    }
    Ok(total / LAUNCHES)
}

/// How long a copy into GPU memory takes, and one out of it.
fn copy_times(gpu: &Gpu) -> Result<[Duration; 2]> {
    let mut buffer = gpu.allocate(COPY_BYTES)?;
    let words: Vec<u32> = (0..COPY_BYTES as u32 / 4)
        .map(|i| i.wrapping_mul(0x9E37_79B9))
        .collect();
    // Not zeros, which would leave page faults for the timed copy.
    let mut copy = vec![1; words.len()];
    let start = Instant::now();
    buffer.write(0, &words)?;
    let written = start.elapsed();
    buffer.read(0, &mut copy)?;
    let read = start.elapsed() - written;
    if copy != words {
        return Err("GPU memory did not give back what was written to it".into());
    }
    Ok([written, read])
}
