//! Runs small programs that others timed on real boards, and shows the model beside their figures.
//!
//! It fails if the model is off by more than 15% on points 1 to 6, or 25% on the rest. Point 8 is a
//! floor, and points 14 and 15 wait for a board to time them. The constants were fitted to these
//! points, so they only show that one set of costs meets them all.
//!
//! | Points | Measured by | Board |
//! | --- | --- | --- |
//! | 1 | Sugizaki, `imrc.noip.me/blog/vc4/`, QI10 (2016) | Pi 3 B, 400 MHz |
//! | 2, 3, 4, 5 | The same, QV52, QU3 to QU6, QI3 and QT31 | Pi 2 |
//! | 6 | Stadelmann, `doc/thesis.pdf` in doe300/VC4C, section 5.3.2, quoting Sugizaki | Not stated; 250 MHz assumed |
//! | 7 | Rixen, *SIMD processing of AES on the Raspberry Pi's GPU* (2019), table 7.1 | Pi 2; 250 MHz assumed |
//! | 8, 9 | VC4C, commit 91917ec and `doc/Hardware.md`; no method is given for 9 | Not stated |
//! | 10 | GPU_FFT's `gpu_fft.txt`; clpeak in the README of shazz/coral-dev-opencl | Pi 1; Pi 3 |
//! | 11, 12, 13 | foxboxxx/PIton: `perf/README.md`; in `perf/results/`, `row_sum` of `pi-2026-11-02-before.json` and `tune-2026-11-03-mandel_32x16-UNROLL.json` | Zero W, 250 MHz |
//!
//! The originals are known only from descriptions, so their loop overhead is not. Points 2 and 6
//! charge all of the time to the hardware, and point 3 assumes a loop that rereads the same
//! uniforms. The originals of points 12 and 13 are compiled kernels, a row sum and a Mandelbrot
//! loop. In point 13 a slice's four QPUs fall into step behind the one that misses, as the measured
//! miss rate of one in four lines suggests.
//!
//! # Outside programs
//!
//! These are the independent check: no constant but the launch costs was fitted to their times.
//! They are not in this repository, and ran in the lenient setting.
//!
//! The published binaries of Andrew Holme's GPU_FFT 3.0 (`hello_fft` in raspberrypi/userland) ran
//! unchanged on 8 QPUs, with cold caches and the launch that GPU_FFT would choose. The transforms
//! have the published accuracy. They break H22 by reading the VPM right after its set-up, and H26
//! by counting on eviction, but nothing else. The model's times differ from those of a Pi 1 by:
//!
//! | Points | 2^8 | 2^9 | 2^10 | 2^11 | 2^12 | 2^13 | 2^14 | 2^15 |
//! | --- | --- | --- | --- | --- | --- | --- | --- | --- |
//! | One transform | +40% | +28% | +18% | +6% | -5% | -11% | -16% | -44% |
//! | A batch of 10 | -4% | -8% | -11% | -9% | -22% | -22% | -18% | -44% |
//!
//! The launch cost was derived from the shortest transform, so it already holds the cold misses
//! that the model then charges again. The longest ones wait for scattered reads, which the model
//! serves as quickly as a stream; the pessimistic setting covers only half of that gap.
//!
//! nineties/py-videocore passes its own tests, but for `test_v3d.py`, which needs the registers and
//! was not run, and its three sgemm examples agree with NumPy to within 0.001. Ten programs of
//! mn416/QPULib print what they print on its own emulator, and Rot3D agrees with scalar code. These
//! times are from their READMEs. HeatMap's are for 5% more cells than its source has.
//!
//! | Program | Published | Model | Off by |
//! | --- | --- | --- | --- |
//! | sgemm, 12 QPUs, GFLOPS | 8 | 8.4 | +5% |
//! | Rot3D of 192,000 vertices, blocking, 1 QPU, ms | 40 | 45.0 | +13% |
//! | The same with prefetching, 1 QPU | 18 | 17.0 | -6% |
//! | The same with prefetching, 2 QPUs | 16 | 15.3 | -4% |
//! | HeatMap, 1 QPU, ms a step | 24.7 | 24.6 | 0% |
//! | HeatMap, 2 QPUs | 12.5 | 12.4 | -1% |
//! | HeatMap, 4 QPUs | 10.2 | 10.0 | -2% |

#[path = "../../crates/tools/src/doctor/calibration/mod.rs"]
mod calibration;

use std::collections::HashMap;

use anyhow::{Error, Result, ensure};
use vc4_emu::{Config, Gpu, Launch, Program, timing_constants};

use self::calibration::{Bench, POINTS, Point, Published, Row, Thread, Timing};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use the pessimistic costs. That leaves the measurements on purpose, so nothing fails.
    #[arg(long)]
    pessimistic: bool,
    /// Print the model's constants instead.
    #[arg(long)]
    constants: bool,
}

/// The bare emulator, which counts exactly.
struct Emulator {
    config: Config,
    gpu: Gpu,
}

impl Bench for Emulator {
    fn reduction(&self) -> u32 {
        1
    }

    fn reset(&mut self, is_unruly: bool) {
        self.gpu = Gpu::new(self.config.lenient(is_unruly));
    }

    fn allocate(&mut self, bytes: u32) -> calibration::Result<u32> {
        Ok(self.gpu.memory_mut().allocate(bytes)?)
    }

    fn write(&mut self, address: u32, words: &[u32]) -> calibration::Result<()> {
        Ok(self.gpu.memory_mut().write(address, words)?)
    }

    fn read(&self, address: u32, words: &mut [u32]) -> calibration::Result<()> {
        Ok(self.gpu.memory().read(address, words)?)
    }

    fn time(&mut self, threads: &[Thread<'_>]) -> calibration::Result<Timing> {
        let (mut loaded, mut programs) = (HashMap::new(), Vec::new());
        for (source, uniforms) in threads {
            if !loaded.contains_key(source) {
                let program = vc4_qasm::assemble(&format!("{source}\nthrend\nnop\nnop"))?;
                loaded.insert(source, self.gpu.memory_mut().load_code(program.words())?);
            }
            let (code, uniforms) = (loaded[source], self.load(uniforms)?);
            programs.push(Program { code, uniforms });
        }
        let report = self.gpu.run(&programs)?;
        Ok(Timing {
            slots: report.slots as f64,
            instructions: report.instructions as f64,
            instruction_misses: report.counters.instruction_misses as f64,
            tmu_misses: report.counters.tmu_misses as f64,
        })
    }

    fn launch_microseconds(&self, launch: Launch) -> Option<f64> {
        Some(self.config.launch_time(launch).as_secs_f64() * 1e6)
    }
}

/// The relative distance from the nearest value that agrees with the measurement.
fn error(row: &Row) -> f64 {
    let nearest = match row.published {
        Published::About(value) => value,
        Published::Between(low, high) => row.figure.clamp(low, high),
        Published::AtLeast(floor) => row.figure.max(floor),
        Published::Nothing => row.figure,
    };
    row.figure / nearest - 1.0
}

/// Points 1 to 6 isolate one mechanism each; the evidence for the others is weaker.
fn holds(point: u8, row: &Row) -> bool {
    let tolerance = match row.published {
        Published::AtLeast(_) => 0.0,
        _ if point <= 6 => 0.15,
        _ => 0.25,
    };
    error(row).abs() <= tolerance
}

fn print(point: u8, row: &Row) {
    let (what, published) = (&row.what, row.published);
    let model = (row.figure * 100.0).round() / 100.0;
    let percent = (error(row) * 100.0).round() as i64;
    let verdict = match published {
        Published::Nothing => String::new(),
        _ if holds(point, row) => format!(" {percent:+}%"),
        _ => format!(" {percent:+}%, out of tolerance"),
    };
    println!("| {point} | {what} | {published} | {model} |{verdict} |");
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if options.constants {
        print_constants();
        return Ok(());
    }
    let config = Config::default().pessimistic(options.pessimistic);
    let gpu = Gpu::new(config);
    let mut bench = Emulator { config, gpu };
    let (mut points, mut misses) = (POINTS, 0);
    points.sort_by_key(|point| point.number);
    println!("| Point | Program | Measured | Model | Error |\n| --- | --- | --- | --- | --- |");
    for Point { number, measure } in points {
        for row in measure(&mut bench).map_err(Error::from_boxed)? {
            print(number, &row);
            misses += usize::from(!holds(number, &row));
        }
    }
    ensure!(
        misses == 0 || options.pessimistic,
        "the timing model misses {misses} of the measurements"
    );
    Ok(())
}

fn print_constants() {
    println!("| Cost | Slots | Pessimistic | Source |\n| --- | --- | --- | --- |");
    for constant in timing_constants() {
        println!(
            "| {} | {} | {} | {} |",
            constant.meaning,
            constant.slots,
            constant.pessimistic_slots,
            constant.source.unwrap_or("assumed")
        );
    }
}

#[cfg(test)]
mod tests {
    use super::{Published, Row};

    #[test]
    fn tolerance_depends_on_the_point() {
        let holds = |point, published, figure| {
            let what = String::new();
            super::holds(
                point,
                &Row {
                    what,
                    published,
                    figure,
                },
            )
        };
        assert!(holds(6, Published::About(100.0), 114.0));
        assert!(!holds(6, Published::About(100.0), 84.0));
        assert!(holds(7, Published::About(100.0), 124.0));
        assert!(!holds(10, Published::Between(18.0, 30.0), 38.0));
        assert!(holds(8, Published::AtLeast(1.0), 9.0));
        assert!(!holds(8, Published::AtLeast(1.0), 0.99));
    }
}
