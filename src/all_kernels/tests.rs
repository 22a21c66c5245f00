//! Every kernel in the list runs in constant time.
//!
//! Each workload runs with several sets of secrets, and must leave one trace. A new kernel fails
//! this test until a workload launches it.

#[cfg(feature = "iso-ciphers")]
mod iso;

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use cipher::Array;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BoxedUint, PrivateKey, PublicKey};
use vc4_emu::{Board, Model, Setup, Trace, WordProfile};

use super::{DRM_PROBE, PROBE, Path, kernels};
use crate::aes::{
    Vc4Aes128, Vc4Aes128CbcDec, Vc4Aes128CbcEnc, Vc4Aes128CfbDec, Vc4Aes128Ctr, Vc4Aes128Gcm,
    Vc4Aes128Xts,
};
use crate::device::Device;
use crate::error::Result;
use crate::gpu_rsa::{Vc4Rsa, Vc4RsaPublic};
use crate::modes::xts::XtsSectors;

/// Random bytes, or one byte again and again.
enum Secrets {
    Random(Box<ChaCha8Rng>),
    Equal(u8),
}

impl Secrets {
    fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        match self {
            Self::Random(rng) => rng.fill_bytes(&mut bytes),
            Self::Equal(byte) => bytes.fill(*byte),
        }
        bytes
    }

    fn array<A: for<'a> TryFrom<&'a [u8]>>(&mut self) -> A {
        A::try_from(&self.bytes(size_of::<A>())).ok().unwrap()
    }
}

type Workload = fn(&Device, &mut Secrets) -> Result<()>;

const WORKLOADS: [(&str, Workload); 6] = [
    ("the modes", modes),
    ("many keys", many_keys),
    ("XTS", xts),
    ("GCM", gcm),
    ("private RSA", private_rsa),
    ("public RSA", public_rsa),
];

/// One for each layout.
const LENS: [usize; 2] = [1024, 80 << 10];

fn modes(device: &Device, secrets: &mut Secrets) -> Result<()> {
    for len in LENS {
        let (key, iv, mut data) = (secrets.array(), secrets.array(), secrets.bytes(len));
        let aes = Vc4Aes128::with_device(device, &key)?;
        aes.try_encrypt_blocks(Array::slice_as_chunks_mut(&mut data).0)?;
        aes.try_decrypt_blocks(Array::slice_as_chunks_mut(&mut data).0)?;
        Vc4Aes128CbcDec::with_device(device, &key, &iv)?.try_decrypt(&mut data)?;
        Vc4Aes128CfbDec::with_device(device, &key, &iv)?.try_decrypt(&mut data)?;
        for count in [0, 7] {
            ctr(device, secrets, count)?.try_apply(&mut data)?;
        }
    }
    Ok(())
}

/// The counter's last four bytes are public.
fn ctr(device: &Device, secrets: &mut Secrets, count: u32) -> Result<Vc4Aes128Ctr> {
    let mut iv: [u8; 16] = secrets.array();
    iv[12..].copy_from_slice(&count.to_be_bytes());
    Vc4Aes128Ctr::with_device(device, &secrets.array(), &iv.into())
}

fn many_keys(device: &Device, secrets: &mut Secrets) -> Result<()> {
    let mut data = secrets.bytes(60 * 2048);
    let streams = (0..60).map(|count| ctr(device, secrets, count));
    let mut streams = streams.collect::<Result<Vec<_>>>()?;
    let results = Vc4Aes128Ctr::apply_batch(streams.iter_mut().zip(data.chunks_mut(2048)));
    results.into_iter().collect()
}

fn cbc_encryption(device: &Device, secrets: &mut Secrets) -> Result<()> {
    let mut data = secrets.bytes(60 * 48);
    let cbc = |_| Vc4Aes128CbcEnc::with_device(device, &secrets.array(), &secrets.array());
    let mut messages = (0..60).map(cbc).collect::<Result<Vec<_>>>()?;
    let messages = messages.iter_mut().zip(data.chunks_mut(48));
    Vc4Aes128CbcEnc::encrypt_batch(messages)
        .into_iter()
        .collect()
}

fn xts(device: &Device, secrets: &mut Secrets) -> Result<()> {
    let mut key: [u8; 32] = secrets.array();
    key[0] = !key[16];
    let xts = Vc4Aes128Xts::with_device(device, &key.into())?;
    for len in LENS {
        for sectors in [
            XtsSectors::plain64(512, 3),
            XtsSectors::single(secrets.array()),
        ] {
            xts.try_encrypt(sectors, &mut secrets.bytes(len))?;
            xts.try_decrypt(sectors, &mut secrets.bytes(len))?;
        }
    }
    Ok(())
}

fn gcm(device: &Device, secrets: &mut Secrets) -> Result<()> {
    let gcm = Vc4Aes128Gcm::with_device(device, &secrets.array())?;
    for (len, nonce) in LENS.into_iter().flat_map(|len| [(len, 12), (len, 17)]) {
        let (nonce, header, mut data) = (vec![1; nonce], secrets.bytes(21), secrets.bytes(len));
        let tag = gcm.try_encrypt(&nonce, &header, &mut data)?;
        gcm.try_decrypt(&nonce, &header, &mut data, &tag)?;
    }
    Ok(())
}

/// Inputs below any modulus of so many bits.
fn numbers(secrets: &mut Secrets, bits: usize, count: usize) -> Vec<Vec<u8>> {
    let number = |_| [vec![0], secrets.bytes(bits / 8 - 1)].concat();
    (0..count).map(number).collect()
}

/// The kernels' own tests vary the secret exponent in every shape, which is too slow with real keys.
fn private_rsa(device: &Device, secrets: &mut Secrets) -> Result<()> {
    let pem = match secrets {
        Secrets::Random(_) => include_str!("../../tests/rsa/keys/1024.pem"),
        Secrets::Equal(_) => include_str!("../../tests/rsa/keys/1024-other.pem"),
    };
    let key = Vc4Rsa::with_device(device, PrivateKey::from_pkcs8_pem(pem).unwrap())?;
    let results = [1, 24].map(|count| key.raw_private_batch(&numbers(secrets, 1024, count)));
    results.into_iter().flatten().try_for_each(|r| r.map(drop))
}

fn public_rsa(device: &Device, secrets: &mut Secrets) -> Result<()> {
    for (bits, count) in [
        (1024, 1),
        (1024, 48),
        (1536, 1),
        (2048, 1),
        (3072, 1),
        (4096, 1),
    ] {
        let mut modulus = secrets.bytes(bits / 8);
        modulus[0] |= 0x80;
        modulus[bits / 8 - 1] |= 1;
        let key = PublicKey::new(BoxedUint::from_be_slice_vartime(&modulus), 65537u32.into());
        let key = Vc4RsaPublic::with_device(device, key.unwrap())?;
        let results = key.raw_public_batch(&numbers(secrets, bits, count));
        results.into_iter().try_for_each(|r| r.map(drop))?;
    }
    Ok(())
}

/// The trace, the length of each launch, and the uniforms that Linux has copied.
type Observed = (Trace, Vec<u64>, Vec<Vec<u32>>);

/// Also gives the words that ran, outside self-tests.
fn observe(path: Path, workload: Workload, mut secrets: Secrets) -> (Observed, Vec<WordProfile>) {
    let board = match path {
        Path::Direct => Board::default(),
        Path::Drm => Board::new(Model::Pi3, Setup::StockUser),
    };
    let device = Device::emulated_on(&board).unwrap();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true).profile(true)));
    workload(&device, &mut secrets).unwrap();
    let slots = board.take_jobs().iter().map(|job| job.slots).collect();
    // A job's last four are its random number.
    let mut uniforms = board.take_uniforms();
    (uniforms.iter_mut()).for_each(|job| job.truncate(job.len() - 4));
    assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
    board.with_gpu(|gpu| ((gpu.take_trace(), slots, uniforms), gpu.take_profile()))
}

/// The names of the kernels whose code ran.
fn identify(path: Path, profile: &[WordProfile]) -> Vec<&'static str> {
    let mut programs = BTreeMap::<_, Vec<_>>::new();
    for word in profile {
        programs.entry(word.program).or_default().push(word);
    }
    let name = |words: &Vec<&WordProfile>| {
        let has_all =
            |code: &[u64]| (words.iter()).all(|w| code.get(w.index as usize) == Some(&w.word));
        let known = kernels(path).into_iter().filter(|k| has_all(k.code));
        let names = Vec::from_iter(known.map(|k| k.name));
        // The shader that draws a job's number sees no secret, and is in no list.
        let is_proof = path == Path::Drm && words.len() < 20;
        assert_eq!(
            names.len(),
            usize::from(!is_proof),
            "the code that ran is that of {names:?}"
        );
        names
    };
    programs.values().flat_map(name).collect()
}

#[test]
fn every_kernel_has_a_trace_that_no_secret_changes() {
    let cbc: (&str, Workload) = ("CBC encryption", cbc_encryption);
    let workloads = WORKLOADS.into_iter().chain([cbc]);
    #[cfg(feature = "iso-ciphers")]
    let workloads = workloads.chain(iso::WORKLOADS.iter().copied());
    compare(Path::Direct, workloads);
}

#[test]
fn every_shader_has_a_trace_and_uniforms_that_no_secret_changes() {
    compare(Path::Drm, WORKLOADS.into_iter());
}

fn compare(path: Path, workloads: impl Iterator<Item = (&'static str, Workload)>) {
    // The probes are self-tests, and never see a secret.
    let is_probe = |kernel| ptr::eq(kernel, &PROBE) || ptr::eq(kernel, &DRM_PROBE.kernel);
    let kernels = kernels(path)
        .into_iter()
        .filter(|&kernel| !is_probe(kernel));
    let mut untraced: BTreeSet<_> = kernels.map(|kernel| kernel.name).collect();
    for (name, workload) in workloads {
        let random = Secrets::Random(Box::new(ChaCha8Rng::seed_from_u64(1)));
        let (first, profile) = observe(path, workload, random);
        assert!(first.0.events > 0, "{name}");
        for byte in [0x00, 0xff] {
            assert!(
                observe(path, workload, Secrets::Equal(byte)).0 == first,
                "{name}"
            );
        }
        (identify(path, &profile).iter()).for_each(|kernel| _ = untraced.remove(kernel));
    }
    assert!(untraced.is_empty(), "no workload launches {untraced:?}");
}
