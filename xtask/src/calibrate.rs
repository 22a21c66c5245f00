//! Runs small programs that others timed on real boards, and shows the model beside their figures.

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
