//! Which calls are measured, and the committed files that hold the measurements.

use std::thread;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vc4_emu::Config;
use workloads::Operation::*;
use workloads::{Row, STREAM};

use super::boards::Code;
use super::measure::{Point, Run};
use crate::generated::{File, workspace_root};

const GPU_FILE: &str = "docs/performance/gpu.csv";
const HOST_FILE: &str = "docs/performance/host.csv";

/// The rows that are measured up to 16 MiB.
pub(super) const SWEPT: [Row; 2] = [aes128(Ctr), aes128(GcmEncrypt)];
pub(super) const LARGEST_CALL: usize = 16 << 20;
/// A call of CTR alone, to show that time grows in step with size.
pub(super) const HUGE_CALL: usize = 10 * LARGEST_CALL;

pub(super) const fn aes128(operation: workloads::Operation) -> Row {
    let bits = 128;
    Row { operation, bits }
}

/// The rows that are modelled end to end. The emulator is slow under qemu, so not all are.
pub(super) fn end_to_end_rows() -> Vec<Row> {
    let mut rows = Row::all();
    rows.retain(|row| match row.bits {
        128 | 1024 | 2048 | 4096 => row.operation != RsaSignOne,
        256 => matches!(row.operation, EcbEncrypt | XtsEncrypt | GcmEncrypt),
        _ => false,
    });
    rows
}

/// The row whose host instructions are charged to `row`: itself if it is counted, and otherwise the
/// same work with the next longer key that is, or with the longest.
pub(super) fn counted_twin(row: Row) -> Row {
    let operation = match row.operation {
        RsaSignOne => RsaPrivate,
        other => other,
    };
    let twins = end_to_end_rows().into_iter();
    twins
        .filter(|twin| twin.operation == operation)
        .min_by_key(|twin| (twin.bits < row.bits, twin.bits.abs_diff(row.bits)))
        .unwrap_or(row)
}

/// The amounts at which the host's instructions are counted. Larger ones are extrapolated.
pub(super) fn counted_amounts(row: Row) -> Vec<usize> {
    let (least, most) = match row.operation {
        RsaPrivate => (1, 2),
        RsaPublic => (1, 16),
        CtrManyKeys | CbcEncryptManyKeys => (STREAM, 512 << 10),
        _ => (16, 512 << 10),
    };
    (least.ilog2()..=usize::ilog2(most))
        .map(|log| 1 << log)
        .collect()
}

/// The amounts at which the GPU is measured with a key that has been used before.
pub(super) fn measured_amounts(row: Row) -> Vec<usize> {
    let mut amounts = counted_amounts(row);
    if SWEPT.contains(&row) {
        amounts.extend([1 << 20, 4 << 20, LARGEST_CALL]);
    }
    if row == aes128(Ctr) {
        amounts.push(HUGE_CALL);
    }
    amounts
}

/// The call that shows what a new key costs: one whole GCM message. Loading an RSA key is left out.
pub(super) fn set_up_point(row: Row) -> Option<Point> {
    (!row.is_rsa()).then(|| Point::first(row, 16 << 10))
}

/// A line of gpu.csv: a call on the emulator.
#[derive(Serialize, Deserialize)]
pub(super) struct GpuRecord {
    row: String,
    pub(super) pessimistic: bool,
    new_key: bool,
    amount: usize,
    pub(super) slots: u64,
    pub(super) launches: u32,
    pub(super) gpu_ns: u64,
    pub(super) waited_ns: u64,
    pub(super) asleep_ns: u64,
    pub(super) bytes_in: u64,
    pub(super) bytes_out: u64,
    pub(super) bytes_wiped: u64,
    /// Those of them that were wiped while the last batch ran.
    pub(super) wiped_early: u64,
    /// The slots of each batch that ran beside the host's work, with spaces between.
    overlapped: String,
}

impl GpuRecord {
    pub(super) fn measure(point: Point, pessimistic: bool) -> Result<Self> {
        let run = Run::new(point, Config::default().pessimistic(pessimistic))?;
        // The engine starts a thread for each batch that it overlaps.
        let jobs: Vec<_> = run.traffic.launchers.iter().zip(&run.jobs).collect();
        let batches = jobs.chunk_by(|a, b| a.0 == b.0);
        let overlapped: Vec<_> = batches
            .filter(|batch| *batch[0].0 != thread::current().id())
            .map(|batch| {
                batch
                    .iter()
                    .map(|(_, job)| job.slots)
                    .sum::<u64>()
                    .to_string()
            })
            .collect();
        Ok(Self {
            row: point.row.to_string(),
            pessimistic,
            new_key: point.new_key,
            amount: point.amount,
            slots: run.slots(),
            launches: run.jobs.len() as u32,
            gpu_ns: run.gpu_time.as_nanos() as u64,
            waited_ns: run.waited.as_nanos() as u64,
            asleep_ns: run.asleep.as_nanos() as u64,
            bytes_in: run.traffic.written,
            bytes_out: run.traffic.read,
            bytes_wiped: run.traffic.zeroed,
            wiped_early: if overlapped.is_empty() {
                0
            } else {
                run.traffic.zeroed_between_loads
            },
            overlapped: overlapped.join(" "),
        })
    }

    pub(super) fn gpu_seconds(&self) -> f64 {
        self.gpu_ns as f64 / 1e9
    }

    pub(super) fn overlapped_slots(&self) -> Vec<f64> {
        let batches = self.overlapped.split_whitespace();
        batches.filter_map(|slots| slots.parse().ok()).collect()
    }
}

/// What does the cipher's work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Processor {
    Gpu,
    Cpu,
}

/// A line of host.csv: a call under qemu.
#[derive(Serialize, Deserialize)]
pub(super) struct HostRecord {
    pub(super) row: String,
    pub(super) code: Code,
    pub(super) processor: Processor,
    pub(super) new_key: bool,
    pub(super) amount: usize,
    /// Instructions before the calling thread's first launch: all of them if it makes none.
    pub(super) before_launch: u64,
    pub(super) after_launch: u64,
    pub(super) system_calls: u64,
}

pub(super) struct Data {
    gpu: Vec<GpuRecord>,
    host: Vec<HostRecord>,
}

impl Data {
    /// The committed measurements.
    pub(super) fn read() -> Result<Self> {
        Ok(Self {
            gpu: read(GPU_FILE)?,
            host: read(HOST_FILE)?,
        })
    }

    /// Replaces all that is known of the rows that these records belong to.
    pub(super) fn update(&mut self, gpu: Vec<GpuRecord>, host: Vec<HostRecord>) {
        self.gpu
            .retain(|old| gpu.iter().all(|new| new.row != old.row));
        self.gpu.extend(gpu);
        self.gpu
            .sort_by_key(|r| (r.row.clone(), r.pessimistic, r.new_key, r.amount));
        self.host
            .retain(|old| host.iter().all(|new| new.row != old.row));
        self.host.extend(host);
        self.host
            .sort_by_key(|r| (r.row.clone(), r.code, r.processor, r.new_key, r.amount));
    }

    pub(super) fn files(&self) -> Result<Vec<File>> {
        Ok(vec![
            file(GPU_FILE, &self.gpu)?,
            file(HOST_FILE, &self.host)?,
        ])
    }

    pub(super) fn gpu(&self, point: Point, pessimistic: bool) -> Result<&GpuRecord> {
        let row = point.row.to_string();
        let wanted = (&row, point.amount, point.new_key, pessimistic);
        let mut records = self.gpu.iter();
        records
            .find(|r| (&r.row, r.amount, r.new_key, r.pessimistic) == wanted)
            .with_context(|| format!("{GPU_FILE} lacks {row}; run `cargo xtask performance {row}`"))
    }

    pub(super) fn host(&self, point: Point, code: Code, by: Processor) -> Result<&HostRecord> {
        let row = point.row.to_string();
        let wanted = (&row, point.amount, point.new_key, code, by);
        let mut records = self.host.iter();
        records
            .find(|r| (&r.row, r.amount, r.new_key, r.code, r.processor) == wanted)
            .with_context(|| {
                format!("{HOST_FILE} lacks {row}; run `cargo xtask performance {row}`")
            })
    }
}

pub(super) fn read<T: DeserializeOwned>(path: &str) -> Result<Vec<T>> {
    csv::Reader::from_path(workspace_root().join(path))
        .and_then(|reader| reader.into_deserialize().collect())
        .with_context(|| format!("reading {path}"))
}

pub(super) fn file(path: &str, records: &[impl Serialize]) -> Result<File> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in records {
        writer.serialize(record)?;
    }
    Ok(File {
        path: path.into(),
        text: String::from_utf8(writer.into_inner()?)?,
    })
}

#[cfg(test)]
mod tests {
    use super::{Row, counted_twin, end_to_end_rows};

    #[test]
    fn every_row_has_a_counted_twin() {
        let counted = end_to_end_rows();
        for row in Row::all() {
            assert!(counted.contains(&counted_twin(row)), "{row}");
            assert_eq!(counted.contains(&row), counted_twin(row) == row, "{row}");
        }
        let twin = |name| counted_twin(Row::named(name).unwrap()).to_string();
        assert_eq!(twin("rsa3072-public"), "rsa4096-public");
        assert_eq!(twin("rsa2048-sign-one"), "rsa2048-private");
    }
}
