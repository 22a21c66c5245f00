//! Markdown tables that also read well in a terminal.

use std::fmt;

pub(super) struct Table(Vec<Vec<String>>);

impl Table {
    pub(super) fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut table = Self(Vec::new());
        table.push(header);
        table
    }

    pub(super) fn push(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        let cells = cells.into_iter().map(|cell| cell.to_string());
        self.0.push(cells.collect());
    }

    /// Adds a row of a name and its figures.
    pub(super) fn row(&mut self, name: impl ToString, cells: impl IntoIterator<Item = String>) {
        self.push([name.to_string()].into_iter().chain(cells));
    }
}

/// The first column is aligned left, and the others right.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            let cells = self.0.iter().map(|row| row[column].chars().count());
            cells.fold(3, usize::max)
        };
        let widths: Vec<_> = (0..self.0[0].len()).map(width).collect();
        for (index, row) in self.0.iter().enumerate() {
            write!(f, "| {:<1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            if index == 0 {
                write!(f, "\n| {} |", "-".repeat(widths[0]))?;
                for width in &widths[1..] {
                    write!(f, " {:->width$} |", ":")?;
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// A whole number with its thousands marked.
pub(super) fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// At least three significant digits, and no fraction from 100 up.
pub(super) fn figure(value: f64) -> String {
    match value {
        99.95.. => grouped(value.round() as u64),
        9.995.. => format!("{value:.1}"),
        0.9995.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// A number of bytes, to a tenth of its unit.
pub(super) fn size(bytes: f64) -> String {
    let (scale, unit) = match bytes {
        1_048_576.0.. => (1_048_576.0, "MiB"),
        1024.0.. => (1024.0, "KiB"),
        _ => return format!("{bytes:.0} B"),
    };
    format!("{} {unit}", (bytes / scale * 10.0).round() / 10.0)
}
