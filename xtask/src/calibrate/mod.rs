//! Runs small programs that others timed on real boards, and shows the model beside their figures.

mod points;
mod programs;

use anyhow::{Result, ensure};
use vc4_emu::{Config, timing_constants};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use the pessimistic costs. That leaves the measurements on purpose, so nothing fails.
    #[arg(long)]
    pessimistic: bool,
    /// Print the model's constants instead.
    #[arg(long)]
    constants: bool,
}

/// What was measured on a board.
#[derive(Clone, Copy)]
enum Measured {
    About(f64),
    Between(f64, f64),
    AtLeast(f64),
    /// Nobody has timed it. The row shows what the model assumes.
    Nothing,
}

struct Row {
    point: u8,
    what: String,
    measured: Measured,
    model: f64,
}

impl Row {
    /// The relative distance from the nearest value that agrees with the measurement.
    fn error(&self) -> f64 {
        let nearest = match self.measured {
            Measured::About(value) => value,
            Measured::Between(low, high) => self.model.clamp(low, high),
            Measured::AtLeast(floor) => self.model.max(floor),
            Measured::Nothing => self.model,
        };
        self.model / nearest - 1.0
    }

    /// Points 1 to 6 isolate one mechanism each; the evidence for the others is weaker.
    fn tolerance(&self) -> f64 {
        match self.measured {
            Measured::AtLeast(_) => 0.0,
            _ if self.point <= 6 => 0.15,
            _ => 0.25,
        }
    }

    fn holds(&self) -> bool {
        self.error().abs() <= self.tolerance()
    }

    fn print(&self) {
        let Self {
            point, what, model, ..
        } = self;
        let measured = match self.measured {
            Measured::About(value) => value.to_string(),
            Measured::Between(low, high) => format!("{low} to {high}"),
            Measured::AtLeast(floor) => format!("{floor} or more"),
            Measured::Nothing => return println!("| {point} | {what} | never | {model:.2} | |"),
        };
        let (model, percent) = (
            (model * 100.0).round() / 100.0,
            (self.error() * 100.0).round() as i64,
        );
        let verdict = if self.holds() {
            ""
        } else {
            ", out of tolerance"
        };
        println!("| {point} | {what} | {measured} | {model} | {percent:+}%{verdict} |");
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if options.constants {
        print_constants();
        return Ok(());
    }
    let rows = points::all(Config::default().pessimistic(options.pessimistic))?;
    println!("| Point | Program | Measured | Model | Error |\n| --- | --- | --- | --- | --- |");
    rows.iter().for_each(Row::print);
    let misses = rows.iter().filter(|row| !row.holds()).count();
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
    use super::{Measured, Row};

    #[test]
    fn tolerance_depends_on_the_point() {
        let holds = |point, measured, model| {
            Row {
                point,
                what: String::new(),
                measured,
                model,
            }
            .holds()
        };
        assert!(holds(6, Measured::About(100.0), 114.0));
        assert!(!holds(6, Measured::About(100.0), 84.0));
        assert!(holds(7, Measured::About(100.0), 124.0));
        assert!(!holds(10, Measured::Between(18.0, 30.0), 38.0));
        assert!(holds(8, Measured::AtLeast(1.0), 9.0));
        assert!(!holds(8, Measured::AtLeast(1.0), 0.99));
    }
}
