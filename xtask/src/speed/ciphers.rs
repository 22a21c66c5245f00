//! `cargo xtask ciphers`.

use anyhow::Result;
use workloads::Operation::*;
use workloads::{Point, Row};

use super::data::GpuRecord;
use super::measure::in_parallel;
use super::report;
use super::table::{Table, figure};
use crate::generated::File;

/// One launch of 16 passes on each QPU. Longer calls are a little faster, and slow to emulate.
pub(super) const ISO_TABLE_BYTES: usize = 384 << 10;

pub(super) fn page() -> Result<File> {
    let columns = [EcbEncrypt, EcbDecrypt, Ctr, CbcDecrypt, XtsEncrypt];
    let mut rows = Row::iso();
    rows.retain(|row| columns.contains(&row.operation));
    let speeds = in_parallel(&rows, |&row| {
        let point = Point::first(row, ISO_TABLE_BYTES);
        let seconds = GpuRecord::measure(point, false)?.gpu_seconds();
        Ok((row, point.speed(seconds)))
    })?;

    let mut table = Table::new([
        "Rows",
        "ECB encryption",
        "ECB decryption",
        "CTR",
        "CBC decryption",
        "XTS",
    ]);
    for of_cipher in speeds.chunk_by(|(a, _), (b, _)| a.iso == b.iso) {
        let cell = |operation| {
            let found = of_cipher.iter().find(|(row, _)| row.operation == operation);
            found.map_or_else(String::new, |&(_, speed)| figure(speed))
        };
        table.row(of_cipher[0].0.iso.unwrap_or_default(), columns.map(cell));
    }
    report::filled("docs/ciphers.md", [("speeds", table)])
}
