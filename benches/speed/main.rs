//! Every row of the speed tables, under criterion.
//!
//! On a Pi this measures wall time, beside the RustCrypto crates. Elsewhere it reports the
//! emulator's modelled GPU time, in groups whose names start with `modelled`, and beside nothing:
//! this machine's CPU says nothing of a Pi's. `VC4_CRYPTO_DEVICE` overrides the choice.
//!
//! `--features iso-ciphers` adds the rows of the further ciphers, each beside its CPU twin.
//!
//! The groups `cpu fallback` time this machine's CPU, ours beside RustCrypto's, wherever they run.

#![expect(unreachable_pub, reason = "these modules are also a library")]

#[path = "../../xtask/workloads/src/calls.rs"]
mod calls;
mod fallback;
#[cfg(feature = "iso-ciphers")]
#[path = "../../xtask/workloads/src/iso.rs"]
mod iso;
#[path = "../../xtask/workloads/src/reference.rs"]
mod reference;
#[expect(dead_code, reason = "xtask uses more of it")]
#[path = "../../xtask/workloads/src/rows.rs"]
mod rows;

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use vc4_crypto::{Device, DeviceKind, Result};

use self::rows::{Call, Row};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn main() -> Result<()> {
    let device = match DeviceKind::from_env()? {
        DeviceKind::Auto => Device::open().or_else(|error| {
            eprintln!("Times are modelled, because the GPU did not open: {error}");
            Device::emulated()
        })?,
        kind => Device::new(kind)?,
    };
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for row in [Row::all(), Row::iso()].concat() {
        if device.kind() == DeviceKind::Emulator {
            modelled(&mut criterion, &device, row);
        } else {
            measured(&mut criterion, &device, row)?;
        }
    }
    cpu_fallback(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

fn modelled(criterion: &mut Criterion, device: &Device, row: Row) {
    // The model is exact and the emulator is slow, so one call stands for every iteration.
    let time = LazyCell::new(|| modelled_time(device, row).expect("the call succeeds"));
    let mut group = criterion.benchmark_group(format!("modelled GPU time/{row}"));
    group
        .warm_up_time(Duration::from_millis(1))
        .measurement_time(Duration::from_millis(10))
        .sampling_mode(SamplingMode::Flat)
        .throughput(throughput(row, row.amount()));
    group.bench_function(BenchmarkId::new("emulator", row.amount()), |bencher| {
        let time = *time;
        bencher.iter_custom(|iterations| (0..iterations).map(|_| black_box(time)).sum());
    });
}

fn modelled_time(device: &Device, row: Row) -> Result<Duration> {
    let (mut call, mut data) = (row.call(device)?, row.input(row.amount())?);
    let before = device.stats().gpu_time;
    call(&mut data)?;
    Ok(device.stats().gpu_time - before)
}

fn measured(criterion: &mut Criterion, device: &Device, row: Row) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("wall time/{row}"));
    group.sampling_mode(SamplingMode::Flat);
    let ours = format!("vc4-crypto on {}", device.kind());
    let mut amounts = vec![if row.is_rsa() { 1 } else { 8 << 10 }, row.amount()];
    amounts.dedup();
    for amount in amounts {
        time(&mut group, &ours, row, amount, row.call(device)?);
        // The `rsa` crate gains nothing from a batch, and would need minutes for one on a Pi 1.
        if !row.is_rsa() || amount == 1 {
            let theirs = row.iso.map_or("RustCrypto", |_| "CPU twin");
            time(&mut group, theirs, row, amount, row.reference());
        }
    }
    Ok(())
}

fn time(group: &mut Group<'_>, name: &str, row: Row, amount: usize, mut call: Call) {
    group.throughput(throughput(row, amount));
    group.bench_function(BenchmarkId::new(name, amount), |bencher| {
        bencher.iter_batched_ref(
            || row.input(amount).expect("the CPU makes the input"),
            |data| call(data).expect("the call succeeds"),
            BatchSize::PerIteration,
        );
    });
}

fn cpu_fallback(criterion: &mut Criterion) -> Result<()> {
    for len in fallback::SIZES {
        for (case, ours, theirs) in fallback::cases(len)? {
            let mut group = criterion.benchmark_group(format!("cpu fallback/{case}/{len}"));
            group.throughput(Throughput::BytesDecimal(len as u64));
            for (name, mut call) in [("vc4-crypto", ours), ("RustCrypto", theirs)] {
                let mut data = vec![0; len];
                group.bench_function(name, |bencher| bencher.iter(|| call(black_box(&mut data))));
            }
        }
    }
    Ok(())
}

fn throughput(row: Row, amount: usize) -> Throughput {
    if row.is_rsa() {
        Throughput::Elements(amount as u64)
    } else {
        Throughput::BytesDecimal(amount as u64)
    }
}
