//! AES and RSA on the board, beside the same work on its twin and on the CPU.

use std::time::{Duration, Instant};

use crypto_bigint::BoxedUint;
use sha2::Sha256;
use vc4_crypto::cipher::{Array, InnerIvInit};
use vc4_crypto::rsa::PrivateKey;
use vc4_crypto::v3d::Counter;
use vc4_crypto::{
    Device, DeviceKind, GcmMessage, Pkcs1v15, Vc4Aes128, Vc4Aes128CbcDec, Vc4Aes128CbcEnc,
    Vc4Aes128CfbDec, Vc4Aes128Ctr, Vc4Aes128Gcm, Vc4Aes128Xts, Vc4Rsa, XtsSectors,
};

use crate::doctor::Result;
use crate::doctor::report::{Report, figure};
use crate::doctor::subject::Subject;
use crate::doctor::timings::Pair;

const KEY: [u8; 16] = *b"vc4-crypto check";
const IV: [u8; 16] = *b"the doctor's own";
const SIGNATURE_BYTES: usize = 256;

/// Transforms the data, and returns how long the call under test took.
type Transform = fn(&Device, &mut [u8]) -> Result<Duration>;

#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub(crate) name: &'static str,
    transform: Transform,
    pub(crate) bytes: usize,
    unit: &'static str,
    bytes_a_unit: f64,
    /// Whether the DRM path can do it.
    pub(crate) has_shaders: bool,
}

impl Work {
    pub(crate) const fn direct_only(mut self) -> Self {
        self.has_shaders = false;
        self
    }
}

pub(crate) const fn bulk(name: &'static str, transform: Transform, bytes: usize) -> Work {
    Work {
        name,
        transform,
        bytes,
        unit: "mb_per_s",
        bytes_a_unit: 1e6,
        has_shaders: true,
    }
}

/// These get a section each, with the performance counters. Like the rest, they keep every QPU
/// busy, and are small enough for a Pi to emulate.
pub(crate) const HEADLINES: [Work; 2] = [
    bulk("aes128_ecb_encrypt", ecb_encrypt, 2 << 20),
    Work {
        unit: "per_s",
        bytes_a_unit: SIGNATURE_BYTES as f64,
        ..bulk("rsa2048_sign_batch_of_6", sign, 6 * SIGNATURE_BYTES)
    },
];

pub(crate) const MODES: [Work; 8] = [
    bulk("ecb_decrypt", ecb_decrypt, 1 << 20),
    bulk("ctr", ctr, 1 << 20),
    bulk("cbc_encrypt_1536_streams", cbc_encrypt, 1536 * CBC_STREAM).direct_only(),
    bulk("cbc_decrypt", cbc_decrypt, 1 << 20),
    bulk("cfb_decrypt", cfb_decrypt, 1 << 20),
    bulk("xts_encrypt", xts::<true>, 1 << 20),
    bulk("xts_decrypt", xts::<false>, 1 << 20),
    bulk("gcm_encrypt", gcm, 1 << 20),
];

/// The sweep shows from which size on the GPU beats the CPU.
pub(crate) fn sizes() -> impl Iterator<Item = Work> {
    let sweep = |name, transform| (4..10).map(move |n| bulk(name, transform, 1 << (2 * n)));
    sweep("ctr", ctr as Transform).chain(sweep("gcm_encrypt", gcm))
}

/// The quickest of some runs.
struct Outcome {
    output: Vec<u8>,
    /// In the GPU's launches.
    gpu: Duration,
    whole: Duration,
}

impl Work {
    fn run(&self, device: &Device, repeats: u32) -> Result<Outcome> {
        let mut best = self.run_once(device)?;
        for _ in 0..repeats {
            let next = self.run_once(device)?;
            if next.output != best.output {
                return Err("two runs gave different results".into());
            }
            (best.gpu, best.whole) = (best.gpu.min(next.gpu), best.whole.min(next.whole));
        }
        Ok(best)
    }

    fn run_once(&self, device: &Device) -> Result<Outcome> {
        let mut output: Vec<_> = (0..self.bytes).map(|n| (n % 251) as u8).collect();
        let before = device.stats().gpu_time;
        let whole = (self.transform)(device, &mut output)?;
        let gpu = device.stats().gpu_time - before;
        Ok(Outcome { output, gpu, whole })
    }

    fn rate(&self, label: &str, time: Duration) -> (String, serde_json::Value) {
        let rate = self.bytes as f64 / self.bytes_a_unit / time.as_secs_f64();
        (format!("{label}_{}", self.unit), figure(rate))
    }

    /// The board's rates and the others, if the board's result is right.
    pub(crate) fn compare(
        &self,
        devices: &Pair<Device>,
        subject: &Subject,
    ) -> Result<Vec<(String, serde_json::Value)>> {
        let modelled = self.run(&devices.twin, 0)?;
        let cpu = Device::new(DeviceKind::Cpu).ok();
        let cpu = cpu.map(|cpu| self.run(&cpu, 1)).transpose()?;
        let board = self.run(&devices.board, subject.repeats())?;

        let right = &cpu.as_ref().unwrap_or(&modelled).output;
        let pairs = board.output.iter().zip(right);
        let mut wrong = pairs
            .enumerate()
            .filter(|(_, (found, right))| found != right);
        if let Some((first, _)) = wrong.next() {
            let (count, len) = (1 + wrong.count(), right.len());
            return Err(format!("{count} of {len} bytes are wrong, from byte {first} on").into());
        }

        let mut rates = vec![
            self.rate(&format!("{}_gpu", subject.origin()), board.gpu),
            self.rate("modelled_gpu", modelled.gpu),
        ];
        if !subject.is_emulated() {
            rates.push(self.rate("measured_with_host", board.whole));
        }
        rates.extend(cpu.map(|cpu| self.rate("measured_cpu", cpu.whole)));
        Ok(rates)
    }

    /// A run of its own, since counting slows the launches.
    pub(crate) fn count(&self, device: &Device) -> Result<Vec<Counter>> {
        let (outcome, counters) = device.with_counters(|| self.run_once(device))?;
        outcome.map(|_| counters)
    }
}

pub(crate) fn measure_cpu(report: &mut Report) {
    let mut measure = || {
        let cpu = Device::new(DeviceKind::Cpu)?;
        for work in HEADLINES {
            report.section(work.name);
            let (name, rate) = work.rate("measured_cpu", work.run(&cpu, 1)?.whole);
            report.add(&name, rate);
        }
        Result::Ok(())
    };
    measure().unwrap_or_else(|error| report.fail(error));
}

pub(crate) fn timed(call: impl FnOnce() -> vc4_crypto::Result<()>) -> Result<Duration> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed())
}

fn aes(device: &Device) -> vc4_crypto::Result<Vc4Aes128> {
    Vc4Aes128::with_device(device, &KEY.into())
}

fn ecb_encrypt(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let aes = aes(device)?;
    timed(|| aes.try_encrypt_blocks(Array::slice_as_chunks_mut(data).0))
}

fn ecb_decrypt(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let aes = aes(device)?;
    timed(|| aes.try_decrypt_blocks(Array::slice_as_chunks_mut(data).0))
}

fn ctr(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let mut ctr = Vc4Aes128Ctr::with_device(device, &KEY.into(), &IV.into())?;
    timed(|| ctr.try_apply(data))
}

const CBC_STREAM: usize = 256;

fn cbc_encrypt(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let cipher = Vc4Aes128CbcEnc::inner_iv_init(aes(device)?, &IV.into());
    let mut ciphers = vec![cipher; data.len() / CBC_STREAM];
    let streams = ciphers.iter_mut().zip(data.chunks_mut(CBC_STREAM));
    timed(|| {
        Vc4Aes128CbcEnc::encrypt_batch(streams)
            .into_iter()
            .collect()
    })
}

fn cbc_decrypt(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let mut cbc = Vc4Aes128CbcDec::with_device(device, &KEY.into(), &IV.into())?;
    timed(|| cbc.try_decrypt(data))
}

fn cfb_decrypt(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let mut cfb = Vc4Aes128CfbDec::with_device(device, &KEY.into(), &IV.into())?;
    timed(|| cfb.try_decrypt(data))
}

fn xts<const ENCRYPT: bool>(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let xts = Vc4Aes128Xts::with_device(device, [KEY, IV].as_flattened().try_into()?)?;
    let sectors = XtsSectors::plain64(4096, 0);
    timed(|| match ENCRYPT {
        true => xts.try_encrypt(sectors, data),
        false => xts.try_decrypt(sectors, data),
    })
}

/// One message under a new key. Its tag is folded into the first bytes, so that it is compared too.
fn gcm(device: &Device, data: &mut [u8]) -> Result<Duration> {
    let gcm = Vc4Aes128Gcm::with_device(device, &KEY.into())?;
    timed(|| {
        let message = GcmMessage {
            nonce: &IV[..12],
            associated_data: &[],
            buffer: data,
        };
        for tag in gcm.encrypt_batch([message]) {
            (data.iter_mut().zip(tag?)).for_each(|(byte, tag)| *byte ^= tag);
        }
        Ok(())
    })
}

fn sign(device: &Device, data: &mut [u8]) -> Result<Duration> {
    // The two largest primes of 1024 bits. The key protects nothing, and is as slow as any other.
    let [p, q] =
        [104_u32, 178].map(|less| BoxedUint::max(1024).wrapping_sub(BoxedUint::from(less)));
    let key = Vc4Rsa::with_device(device, PrivateKey::from_p_q(p, q, 65_537_u32.into())?)?;
    timed(|| {
        let messages: Vec<_> = data.chunks(SIGNATURE_BYTES).collect();
        let signatures = key.sign_batch(&Pkcs1v15::new::<Sha256>(), &messages);
        for (place, signature) in data.chunks_mut(SIGNATURE_BYTES).zip(signatures) {
            place.copy_from_slice(&signature?);
        }
        Ok(())
    })
}
