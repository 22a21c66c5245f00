//! AES and RSA on the device, beside the same work on the emulator.

use std::time::{Duration, Instant};

use sha2::Sha256;
use vc4_crypto::cipher::{Array, BlockCipherEncrypt, KeyInit};
use vc4_crypto::rsa::PrivateKey;
use vc4_crypto::rsa::pkcs8::DecodePrivateKey;
use vc4_crypto::{Device, DeviceKind, Pkcs1v15, Vc4Aes128, Vc4Rsa};

use crate::Result;
use crate::report::Report;

/// These keep every QPU busy, and are small enough for a Pi to emulate.
const AES_BYTES: usize = 2 << 20;
const SIGNATURES: usize = 6;
/// Published with this crate's tests, so it protects nothing.
const RSA_KEY: &str = include_str!("../../tests/rsa/keys/2048.pem");

/// A piece of work that checks its own result.
struct Work {
    name: &'static str,
    unit: &'static str,
    /// How many units one run does.
    amount: f64,
    /// Returns how long the call under test took.
    run: fn(&Device) -> Result<Duration>,
}

const WORK: [Work; 2] = [
    Work {
        name: "aes128_ecb_encrypt",
        unit: "mb_per_s",
        amount: AES_BYTES as f64 / 1e6,
        run: encrypt,
    },
    Work {
        name: "rsa2048_sign_batch_of_6",
        unit: "per_s",
        amount: SIGNATURES as f64,
        run: sign,
    },
];

impl Work {
    fn report_rate(&self, report: &mut Report, label: &str, time: Duration) {
        report.add_figure(
            &format!("{label}_{}", self.unit),
            self.amount / time.as_secs_f64(),
        );
    }

    /// The GPU's share of one run, and the whole call.
    fn time(&self, device: &Device) -> Result<(Duration, Duration)> {
        let before = device.stats().gpu_time;
        let whole = (self.run)(device)?;
        Ok((device.stats().gpu_time - before, whole))
    }
}

pub(crate) fn measure_cpu(cpu: &Device, report: &mut Report) -> Result<()> {
    for work in &WORK {
        report.section(work.name);
        work.report_rate(report, "measured_cpu", (work.run)(cpu)?);
    }
    Ok(())
}

pub(crate) fn measure_gpu(device: &Device, twin: &Device, report: &mut Report) -> Result<()> {
    for work in &WORK {
        report.section(work.name);
        let (times, counters) = device.with_counters(|| work.time(device))?;
        let (mut gpu_time, whole) = times?;
        if device.kind() == DeviceKind::Gpu {
            work.report_rate(report, "measured_gpu", gpu_time);
            work.report_rate(report, "measured_with_host", whole);
            (gpu_time, _) = work.time(twin)?;
        }
        work.report_rate(report, "modelled_gpu", gpu_time);
        if let Ok(cpu) = Device::new(DeviceKind::Cpu) {
            work.report_rate(report, "measured_cpu", (work.run)(&cpu)?);
        }
        for counter in counters {
            report.add(counter.name, counter.count);
        }
    }
    Ok(())
}

fn encrypt(device: &Device) -> Result<Duration> {
    let key = Array(*b"vc4-crypto check");
    let mut blocks: Vec<_> = (0..AES_BYTES as u128 / 16)
        .map(|i| Array(i.to_le_bytes()))
        .collect();
    let mut expected = blocks.clone();
    aes::Aes128::new(&key).encrypt_blocks(&mut expected);

    let cipher = Vc4Aes128::with_device(device, &key)?;
    let start = Instant::now();
    cipher.try_encrypt_blocks(&mut blocks)?;
    let time = start.elapsed();
    if blocks == expected {
        Ok(time)
    } else {
        Err("AES gave a wrong result".into())
    }
}

/// The library checks every signature before it returns it.
fn sign(device: &Device) -> Result<Duration> {
    let key = Vc4Rsa::with_device(device, PrivateKey::from_pkcs8_pem(RSA_KEY)?)?;
    let messages: Vec<_> = (0..SIGNATURES).map(usize::to_le_bytes).collect();
    let start = Instant::now();
    for signature in key.sign_batch(&Pkcs1v15::new::<Sha256>(), &messages) {
        signature?;
    }
    Ok(start.elapsed())
}
