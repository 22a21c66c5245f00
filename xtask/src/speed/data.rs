//! Which calls are measured, and the committed files that hold the measurements.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vc4_emu::{Activity, Config};
use workloads::Operation::*;
use workloads::{Point, Route, Row, STREAM};

use super::boards::Code;
use super::measure::Run;
use super::steps::Step;
use crate::generated::{File, workspace_root};

const GPU_FILE: &str = "docs/performance/gpu.csv";
const HOST_FILE: &str = "docs/performance/host.csv";

/// The rows that are measured up to 16 MiB.
pub(super) const SWEPT: [Row; 2] = [aes128(Ctr), aes128(GcmEncrypt)];
pub(super) const LARGEST_CALL: usize = 16 << 20;
/// The rows that are also modelled on the root-free path.
pub(super) const ROOT_FREE: [Row; 3] = [aes128(Ctr), aes128(XtsEncrypt), aes128(GcmEncrypt)];

/// The rows of the DRM path whose slots CI checks.
pub(super) const CHECKED_ON_DRM: [Row; 4] = [
    aes128(Ctr),
    aes128(XtsEncrypt),
    aes128(GcmEncrypt),
    Row::new(RsaPrivate, 2048),
];

/// Short calls whose time is quoted, in microseconds.
pub(super) fn timed_calls() -> [(&'static str, Point); 3] {
    let (gcm, operation, bits) = (aes128(GcmEncrypt), XtsEncrypt, 256);
    let xts = Row::new(operation, bits);
    [
        ("aes128-gcm-record-us", Point::later(gcm, 16 << 10)),
        ("aes128-gcm-record-new-key-us", Point::first(gcm, 16 << 10)),
        ("aes256-xts-sector-us", Point::later(xts, 4 << 10)),
    ]
}

pub(super) const fn aes128(operation: workloads::Operation) -> Row {
    let bits = 128;
    Row::new(operation, bits)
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
pub(super) fn counted_twin(row: Row, route: Route) -> Row {
    let operation = match row.operation {
        RsaSignOne => RsaPrivate,
        other => other,
    };
    let twins = end_to_end_rows().into_iter();
    twins
        .filter(|twin| twin.operation == operation && routes(*twin).contains(&route))
        .min_by_key(|twin| (twin.bits < row.bits, twin.bits.abs_diff(row.bits)))
        .unwrap_or(row)
}

/// The routes on which a row is modelled end to end.
pub(super) fn routes(row: Row) -> Vec<Route> {
    let mut routes = Route::ALL.to_vec();
    routes.retain(|route| match route {
        Route::Registers => true,
        Route::RootFree => ROOT_FREE.contains(&row),
        Route::ZeroCopy => row.has_zero_copy() && row.bits == 128,
        Route::Drm => row.has_shaders(),
    });
    routes
}

/// The amounts at which the GPU and the fallback are compared.
pub(super) fn compared_amounts(row: Row, route: Route) -> Vec<usize> {
    let (least, most): (usize, usize) = match row.operation {
        RsaPrivate => (1, 2),
        RsaPublic => (1, 8),
        CtrManyKeys | CbcEncryptManyKeys => (4 * STREAM, 64 * STREAM),
        _ if route == Route::Drm => (1 << 10, 64 << 10),
        _ => (256, 16 << 10),
    };
    let shortest = (SWEPT.contains(&row) && route != Route::Drm).then_some([16, 64]);
    let doubling = (least.ilog2()..=most.ilog2()).map(|log| 1 << log);
    shortest.into_iter().flatten().chain(doubling).collect()
}

/// The amounts at which the host's instructions are counted. Larger ones are extrapolated.
pub(super) fn counted_amounts(row: Row, route: Route, by: Processor) -> Vec<usize> {
    let mut amounts = match route {
        Route::Registers | Route::Drm => compared_amounts(row, route),
        Route::RootFree | Route::ZeroCopy => vec![128 << 10],
    };
    if by == Processor::Gpu && !row.is_rsa() {
        // Long enough for two batches, and so for the worker.
        amounts.push(640 << 10);
    }
    if by == Processor::Gpu && row.is_rsa() && !is_slow_to_emulate(row) {
        // A batch of RSA-2048, whose layout on the GPU is not that of one or two operations.
        amounts.push(24);
    }
    amounts
}

fn is_slow_to_emulate(row: Row) -> bool {
    row.operation == RsaPrivate && row.bits > 2048
}

/// The amounts at which the GPU is measured with a key that has been used before.
pub(super) fn measured_amounts(row: Row) -> Vec<usize> {
    let mut amounts = compared_amounts(row, Route::Registers);
    if SWEPT.contains(&row) {
        amounts.extend([64 << 10, 256 << 10, 1 << 20, 4 << 20, LARGEST_CALL]);
    }
    amounts
}

/// Whether a call is also measured with the pessimistic costs. Long RSA keys take minutes to
/// emulate, and hardly depend on those costs.
pub(super) fn has_pessimistic(point: Point) -> bool {
    let is_quoted = point.amount == point.row.amount() && point.new_key;
    (is_quoted && !is_slow_to_emulate(point.row))
        || timed_calls().iter().any(|timed| timed.1 == point)
}

/// The call that shows what a new key costs: one whole GCM message. Loading an RSA key is left out.
pub(super) fn set_up_point(row: Row) -> Option<Point> {
    (!row.is_rsa()).then(|| Point::first(row, 16 << 10))
}

/// A line of gpu.csv: a call on the emulator.
#[derive(Serialize, Deserialize)]
pub(super) struct GpuRecord {
    call: String,
    pub(super) pessimistic: bool,
    pub(super) slots: u64,
    pub(super) launches: u32,
    pub(super) gpu_ns: u64,
    pub(super) waited_ns: u64,
    pub(super) asleep_ns: u64,
    steps: String,
}

impl GpuRecord {
    pub(super) fn measure(point: Point, pessimistic: bool) -> Result<Self> {
        let run = Run::new(point, Config::default().pessimistic(pessimistic))?;
        Ok(Self {
            call: point.to_string(),
            pessimistic,
            slots: run.slots(),
            launches: run.jobs.len() as u32,
            gpu_ns: run.gpu_time.as_nanos() as u64,
            waited_ns: run.waited.as_nanos() as u64,
            asleep_ns: run.asleep.as_nanos() as u64,
            steps: Vec::from_iter(run.steps.iter().map(Step::to_string)).join(" "),
        })
    }

    pub(super) fn gpu_seconds(&self) -> f64 {
        self.gpu_ns as f64 / 1e9
    }

    pub(super) fn steps(&self) -> Result<Vec<Step>> {
        Step::list(&self.steps)
    }

    pub(super) fn batches(&self) -> Result<usize> {
        let is_fill = |step: &&Step| step.activity == Activity::Fill;
        Ok(self.steps()?.iter().filter(is_fill).count())
    }
}

/// What does the cipher's work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Processor {
    Gpu,
    Cpu,
}

/// A line of host.csv: a call under qemu, with the instructions of all threads in each phase.
#[derive(Serialize, Deserialize)]
pub(super) struct HostRecord {
    pub(super) call: String,
    pub(super) code: Code,
    pub(super) processor: Processor,
    /// Up to the first fill: all of them if there is none.
    pub(super) before: u64,
    pub(super) fill: u64,
    pub(super) launch: u64,
    pub(super) drain: u64,
    /// From the first fill on, outside the three phases above.
    pub(super) after: u64,
    pub(super) system_calls: u64,
    pub(super) batches: u64,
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
        replace(&mut self.gpu, gpu, |record| &record.call);
        replace(&mut self.host, host, |record| &record.call);
    }

    pub(super) fn files(&self) -> Result<Vec<File>> {
        Ok(vec![
            file(GPU_FILE, &self.gpu)?,
            file(HOST_FILE, &self.host)?,
        ])
    }

    pub(super) fn gpu(&self, point: Point, pessimistic: bool) -> Result<&GpuRecord> {
        let call = point.to_string();
        let is_wanted = |r: &&GpuRecord| r.call == call && r.pessimistic == pessimistic;
        (self.gpu.iter().find(is_wanted)).with_context(|| lacks(GPU_FILE, point))
    }

    pub(super) fn host(&self, point: Point, code: Code, by: Processor) -> Result<&HostRecord> {
        let call = point.to_string();
        let is_wanted = |r: &&HostRecord| r.call == call && (r.code, r.processor) == (code, by);
        (self.host.iter().find(is_wanted)).with_context(|| lacks(HOST_FILE, point))
    }
}

fn lacks(file: &str, point: Point) -> String {
    let row = point.row;
    format!("{file} lacks {point}; run `cargo xtask performance {row}`")
}

/// Within a row, records stay in the order in which they were measured.
fn replace<T>(records: &mut Vec<T>, new: Vec<T>, call: impl Fn(&T) -> &String) {
    let row = |record: &T| call(record).split(':').next().map(str::to_owned);
    let measured = BTreeSet::from_iter(new.iter().map(row));
    records.retain(|old| !measured.contains(&row(old)));
    records.extend(new);
    records.sort_by_cached_key(row);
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
    use super::Route::{Registers, ZeroCopy};
    use super::{Row, counted_twin, end_to_end_rows};

    #[test]
    fn every_row_has_a_counted_twin() {
        let counted = end_to_end_rows();
        for row in Row::all() {
            assert!(counted.contains(&counted_twin(row, Registers)), "{row}");
            assert_eq!(
                counted.contains(&row),
                counted_twin(row, Registers) == row,
                "{row}"
            );
        }
        let twin = |name, route| counted_twin(Row::named(name).unwrap(), route).to_string();
        assert_eq!(twin("rsa3072-public", Registers), "rsa4096-public");
        assert_eq!(twin("rsa2048-sign-one", Registers), "rsa2048-private");
        assert_eq!(twin("aes256-gcm-encrypt", ZeroCopy), "aes128-gcm-encrypt");
    }
}
