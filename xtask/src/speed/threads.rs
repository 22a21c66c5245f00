//! The rows of many threads on one strict emulated device.
//!
//! Which calls share a launch depends on when the threads run, so these figures vary a little.
//!
//! The host's time is not modelled. The emulator is far slower than a GPU, so a thread is nearly
//! always back within one launch. A wait is how far `Stats::gpu_time` advances during one call, so
//! it includes the call's own launches.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use aes_gcm::Aes128Gcm;
use aes_gcm::aead::{AeadInOut, KeyInit};
use anyhow::{Context, Result, ensure};
use vc4_crypto::{Device, Vc4Aes128Gcm};
use vc4_emu::Config;
use workloads::Route;
use workloads::{Call, Operation, Row};

use super::table::{Table, figure};

const SIGNERS: usize = 24;
const SIGNATURES_EACH: usize = 4;
const SEALERS: usize = 16;
const RECORDS_EACH: usize = 32;
const RECORD: usize = 16 << 10;
const SHORT_RECORD: usize = 8 << 10;

pub(super) struct ThreadRow {
    pub(super) name: &'static str,
    unit: &'static str,
    run: fn(&Device) -> Result<f64>,
}

pub(super) static ROWS: [ThreadRow; 4] = [
    ThreadRow {
        name: "threads-sign",
        unit: "op/s",
        run: signers,
    },
    ThreadRow {
        name: "threads-records",
        unit: "MB/s",
        run: sealers,
    },
    ThreadRow {
        name: "wait-beside-stream",
        unit: "ms",
        run: |device| longest_wait(device, Operation::Ctr, 128, 24 << 20),
    },
    ThreadRow {
        name: "wait-beside-signatures",
        unit: "ms",
        run: |device| longest_wait(device, Operation::RsaPrivate, 2048, 72),
    },
];

pub(super) struct Measured {
    pub(super) row: &'static ThreadRow,
    pub(super) value: f64,
    launches: u64,
}

impl ThreadRow {
    pub(super) fn measure(&'static self, route: Route, pessimistic: bool) -> Result<Measured> {
        let (board, device) = route.open()?;
        board.with_gpu(|gpu| gpu.set_config(Config::default().pessimistic(pessimistic)));
        let value = (self.run)(&device).with_context(|| format!("running {}", self.name))?;
        let stats = device.stats();
        ensure!(
            stats.launches > 0 && stats.cpu_bytes == 0,
            "the GPU did not do the work of {}",
            self.name
        );
        Ok(Measured {
            row: self,
            value,
            launches: stats.launches,
        })
    }
}

pub(super) fn table(results: &[Measured]) -> Table {
    let mut table = Table::new(["Row", "Modelled", "Unit", "Launches"]);
    for result in results {
        let (unit, launches) = (result.row.unit.into(), result.launches.to_string());
        table.row(result.row.name, [figure(result.value), unit, launches]);
    }
    table
}

fn signers(device: &Device) -> Result<f64> {
    let (operation, bits) = (Operation::RsaSignOne, 2048);
    let (row, count) = (Row::new(operation, bits), SIGNERS * SIGNATURES_EACH);
    let input = row.input(count)?;
    let digests: Vec<_> = input.chunks(input.len() / count).collect();
    let start = Barrier::new(SIGNERS);
    let signatures = on_threads(SIGNERS, |index| {
        let sign = row.call(device);
        start.wait();
        let (mut sign, mut signatures) = (sign?, Vec::new());
        for digest in &digests[index * SIGNATURES_EACH..][..SIGNATURES_EACH] {
            let mut data = digest.to_vec();
            sign(&mut data)?;
            signatures.push(data);
        }
        Ok(signatures)
    })?;
    let mut reference = row.reference();
    for (digest, signature) in digests.iter().zip(signatures.concat()) {
        check(&mut reference, digest.to_vec(), &signature)?;
    }
    Ok(count as f64 / device.stats().gpu_time.as_secs_f64())
}

fn sealers(device: &Device) -> Result<f64> {
    let start = Barrier::new(SEALERS);
    let records = on_threads(SEALERS, |key| {
        start.wait();
        let gcm = Vc4Aes128Gcm::with_device(device, &numbered(key).into())?;
        let seal = |nonce| Record::seal(&gcm, key, nonce, RECORD);
        (0..RECORDS_EACH).map(seal).collect::<Result<Vec<_>>>()
    })?;
    records.iter().flatten().try_for_each(Record::check)?;
    let bytes = SEALERS * RECORDS_EACH * RECORD;
    Ok(bytes as f64 / 1e6 / device.stats().gpu_time.as_secs_f64())
}

/// Seals short records, each second one with a new key, for as long as another thread's call lasts.
fn longest_wait(device: &Device, operation: Operation, bits: usize, amount: usize) -> Result<f64> {
    let row = Row::new(operation, bits);
    let input = row.input(amount)?;
    let (mut output, mut records, mut longest) = (input.clone(), Vec::new(), Duration::ZERO);
    thread::scope(|scope| {
        let long_call = scope.spawn(|| row.call(device)?(&mut output));
        while device.stats().launches == 0 && !long_call.is_finished() {
            thread::sleep(Duration::from_millis(1));
        }
        for key in (0..).take_while(|_| !long_call.is_finished()) {
            let gcm = Vc4Aes128Gcm::with_device(device, &numbered(key).into())?;
            for nonce in 0..2 {
                let before = device.stats().gpu_time;
                records.push(Record::seal(&gcm, key, nonce, SHORT_RECORD)?);
                longest = longest.max(device.stats().gpu_time - before);
            }
        }
        anyhow::Ok(long_call.join().expect("no row panics")?)
    })?;
    ensure!(records.len() > 2, "the long call kept the GPU to itself");
    records.iter().try_for_each(Record::check)?;
    check(&mut row.reference(), input, &output)?;
    Ok(longest.as_secs_f64() * 1e3)
}

fn check(reference: &mut Call, mut input: Vec<u8>, output: &[u8]) -> Result<()> {
    reference(&mut input)?;
    ensure!(input == output, "the reference crate has another result");
    Ok(())
}

/// Sealed zeros, under a key and a nonce that are made from numbers.
struct Record {
    key: usize,
    nonce: usize,
    ciphertext: Vec<u8>,
    tag: [u8; 16],
}

impl Record {
    fn seal(gcm: &Vc4Aes128Gcm, key: usize, nonce: usize, len: usize) -> Result<Self> {
        let mut ciphertext = vec![0; len];
        let tag = gcm.try_encrypt(&numbered::<12>(nonce), &[], &mut ciphertext)?;
        Ok(Self {
            key,
            nonce,
            ciphertext,
            tag: tag.into(),
        })
    }

    fn check(&self) -> Result<()> {
        let mut expected = vec![0; self.ciphertext.len()];
        let reference = Aes128Gcm::new(&numbered(self.key).into());
        let nonce = numbered(self.nonce).into();
        let tag = reference.encrypt_inout_detached(&nonce, &[], (&mut expected[..]).into());
        ensure!(
            expected == self.ciphertext && tag == Ok(self.tag.into()),
            "the reference crate has another result"
        );
        Ok(())
    }
}

fn numbered<const N: usize>(number: usize) -> [u8; N] {
    std::array::from_fn(|index| (number as u128).to_le_bytes()[index])
}

fn on_threads<T: Send>(count: usize, each: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let each = &each;
        let threads: Vec<_> = (0..count).map(|n| scope.spawn(move || each(n))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|done| done.expect("no row panics")).collect()
    })
}
