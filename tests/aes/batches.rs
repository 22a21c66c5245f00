//! Many streams in one call, each with its own key and IV.

use proptest::prelude::*;
use vc4_crypto::cipher::consts::{U16, U32};
use vc4_crypto::cipher::{InnerIvInit, StreamCipherSeek};
use vc4_crypto::{
    AesKeySize, Ctr32BE, Device, ModeError, Result, Vc4Aes128CbcEnc, Vc4Aes128Ctr, Vc4AesCbcEnc,
    Vc4AesCtr,
};

use crate::operation::Operation::{CbcEncrypt, Ctr};
use crate::operation::{Case, Operation, Secrets, launch_bytes};
use crate::support::*;

/// Messages with the ciphers that are working through them.
pub(crate) struct Streams<K: AesKeySize> {
    pub(crate) cases: Vec<Case>,
    pub(crate) buffers: Vec<Vec<u8>>,
    ctr: Vec<Vc4AesCtr<K>>,
    cbc: Vec<Vc4AesCbcEnc<K>>,
}

impl<K: AesKeySize> Streams<K> {
    pub(crate) fn new(operation: Operation, device: &Device, lens: &[usize], seed: u64) -> Self {
        let case = |(n, &len)| Case::new(operation, K::USIZE, len, seed << 20 | n);
        let cases: Vec<_> = (0..).zip(lens).map(case).collect();
        Self {
            buffers: cases.iter().map(|case| case.input.clone()).collect(),
            ctr: cases.iter().map(|case| case.secrets.mode(device)).collect(),
            cbc: cases.iter().map(|case| case.secrets.mode(device)).collect(),
            cases,
        }
    }

    /// One batch over the part of each buffer that `part` picks by index.
    pub(crate) fn run_on(
        &mut self,
        part: impl Fn(usize, &mut [u8]) -> &mut [u8],
    ) -> Vec<Result<()>> {
        let buffers = self.buffers.iter_mut().enumerate();
        let parts = buffers.map(|(index, buffer)| part(index, buffer));
        match self.cases[0].operation {
            Ctr => Vc4AesCtr::apply_batch(self.ctr.iter_mut().zip(parts)),
            _ => Vc4AesCbcEnc::encrypt_batch(self.cbc.iter_mut().zip(parts)),
        }
    }

    pub(crate) fn run(&mut self) -> Vec<Result<()>> {
        self.run_on(|_, buffer| buffer)
    }

    /// Checks the last batch's results and all output, and returns the total length.
    #[track_caller]
    pub(crate) fn assert_finished(&self, results: Vec<Result<()>>) -> usize {
        assert_eq!(results, vec![Ok(()); self.cases.len()]);
        for (case, buffer) in self.cases.iter().zip(&self.buffers) {
            case.assert_output(buffer);
        }
        self.buffers.iter().map(Vec::len).sum()
    }

    #[track_caller]
    pub(crate) fn check(mut self) -> usize {
        let results = self.run();
        self.assert_finished(results)
    }
}

#[test]
fn streams_share_a_launch() {
    // The GPU expands so many CTR keys itself, in a launch before.
    for (operation, len, launches) in [(Ctr, 1500, 2), (CbcEncrypt, 48, 1)] {
        let device = strict();
        let total = Streams::<U16>::new(operation, &device, &[len; 100], 1).check();
        assert_all_on_gpu(&device, total);
        assert_eq!(device.stats().launches, launches, "{operation:?}");
    }
}

#[test]
fn ctr_with_more_keys_than_a_launch_holds() {
    let device = strict();
    let mut lens: Vec<_> = (0..launch_bytes() / PASS + 30).map(|n| n % 50).collect();
    lens[200] = launch_bytes() / 2 + 1;
    let total = Streams::<U16>::new(Ctr, &device, &lens, 2).check();
    assert_all_on_gpu(&device, total);
}

#[test]
fn cbc_stream_counts_around_lanes_qpus_and_launches() {
    let (device, mut total) = (strict(), 0);
    for count in [1, 7, 8, 9, 127, 128, 129, 1535, 1536, 1537, 3100] {
        let lens: Vec<_> = (0..count).map(|n| 16 + 16 * (n % 3)).collect();
        total += Streams::<U16>::new(CbcEncrypt, &device, &lens, 3).check();
    }
    assert_all_on_gpu(&device, total);
}

#[test]
fn cbc_streams_longer_than_a_launch() {
    let device = strict();
    let lens: Vec<_> = (0..1600)
        .map(|n| [16, 0, 80, 1200][n % 4] + n / 1599 * 9008)
        .collect();
    let total = Streams::<U16>::new(CbcEncrypt, &device, &lens, 4).check();
    assert_all_on_gpu(&device, total);
}

/// Checks one batch of CTR streams, given as a key's seed, a counter and a length. Neighbours with
/// one seed share a key schedule. Returns the number of launches.
fn check_ctr_batch<K: AesKeySize>(streams: &[(u64, u128, usize)]) -> u64 {
    let device = strict();
    let (mut ciphers, mut expected) = (Vec::<Vc4AesCtr<K>>::new(), Vec::new());
    for same_key in streams.chunk_by(|a, b| a.0 == b.0) {
        let mut secrets = Secrets::new(K::USIZE, same_key[0].0);
        let aes = secrets.aes::<K>(&device);
        for &(_, counter, len) in same_key {
            secrets.iv = counter.to_be_bytes();
            ciphers.push(Vc4AesCtr::inner_iv_init(aes.clone(), &secrets.iv.into()));
            expected.push(Ctr.expected(&secrets, &vec![0; len]));
        }
    }
    let mut buffers: Vec<_> = streams.iter().map(|stream| vec![0; stream.2]).collect();
    let parts = buffers.iter_mut().map(Vec::as_mut_slice);
    let results = Vc4AesCtr::apply_batch(ciphers.iter_mut().zip(parts));
    assert_eq!(results, vec![Ok(()); streams.len()]);
    for ((buffer, expected), stream) in buffers.iter().zip(&expected).zip(streams) {
        assert_same(buffer, expected, stream);
    }
    device.stats().launches
}

/// In the short layout, each stream starts a pass.
#[test]
fn a_few_ctr_streams_of_uneven_length() {
    for count in 2..=13 {
        for longest in [1, 3, 5, 20].map(|passes| passes * SHORT_PASS) {
            let stream = |n: u64| (n / 2, u128::from(n) * 0x1fd, longest / (n as usize % 3 + 1));
            let streams: Vec<_> = (0..count).map(stream).collect();
            assert_eq!(check_ctr_batch::<U32>(&streams), 1);
        }
    }
}

#[test]
fn ctr_streams_may_share_a_key() {
    let streams: Vec<_> = (0..500).map(|n| (5, (n << 64) + n, 70)).collect();
    assert_eq!(check_ctr_batch::<U16>(&streams), 1);
}

/// These lengths take fewer lanes where a lane may start at any counter.
#[test]
fn a_ctr_carry_of_any_length_at_any_place_in_a_lane() {
    let mut streams = Vec::new();
    for bits in (3..=17).chain([32, 128]) {
        let ones = u128::MAX >> (128 - bits);
        for before in 0..17 {
            let counter = (0x5a << 64 | ones).wrapping_sub(before);
            streams.extend([2 * LANE, 16 * (before as usize + 1)].map(|len| (6, counter, len)));
        }
    }
    check_ctr_batch::<U16>(&streams);
}

#[test]
fn the_most_wasteful_ctr_batches_fit_a_stage() {
    // Each key spills one lane into a second pass.
    let keys = 0..(launch_bytes() / PASS) as u64;
    let spilling: Vec<_> = keys
        .flat_map(|key| [(key, 0, PASS), (key, 999, 1)])
        .collect();
    // Two batches, each with its key schedules.
    assert_eq!(check_ctr_batch::<U32>(&spilling), 4);
    // Each stream is two runs of one block, either side of a carry.
    let counters = (0..(launch_bytes() / LANE) as u128).map(|n| n << 32 | 0xffff_ffff);
    let split: Vec<_> = counters.map(|counter| (7, counter, 17)).collect();
    check_ctr_batch::<U32>(&split);
}

#[test]
fn the_fullest_cbc_batches_fit_a_stage() {
    for (streams, len) in [(1536, 1100), (384, 4200)] {
        Streams::<U32>::new(CbcEncrypt, &strict(), &vec![len; streams], 9).check();
    }
}

#[test]
fn ctr_batches_mix_with_single_calls() {
    let (device, case) = (strict(), Case::new(Ctr, 16, 90, 6));
    let (mut cipher, mut data) = (case.secrets.mode(&device), case.input.clone());
    Vc4Aes128Ctr::try_apply(&mut cipher, &mut data[..21]).unwrap();
    assert_eq!(
        Vc4AesCtr::apply_batch([(&mut cipher, &mut data[21..50])]),
        [Ok(())]
    );
    cipher.try_apply(&mut data[50..]).unwrap();
    case.assert_output(&data);
}

#[test]
fn each_stream_runs_on_its_own_device() {
    let devices = [strict(), strict()];
    let cases = [10, 200, 3000, 40].map(|len| Case::new(Ctr, 16, len, len as u64));
    let mut buffers = cases.each_ref().map(|case| case.input.clone());
    let mut ciphers: Vec<Vc4Aes128Ctr> = (cases.iter().zip([0, 1, 1, 0]))
        .map(|(case, device)| case.secrets.mode(&devices[device]))
        .collect();
    let parts = buffers.iter_mut().map(Vec::as_mut_slice);
    assert_eq!(
        Vc4AesCtr::apply_batch(ciphers.iter_mut().zip(parts)),
        vec![Ok(()); 4]
    );
    (cases.iter().zip(&buffers)).for_each(|(case, buffer)| case.assert_output(buffer));
    assert_all_on_gpu(&devices[0], 50);
    assert_all_on_gpu(&devices[1], 3200);
}

#[test]
fn a_partial_block_fails_its_own_stream_only() {
    let mut streams = Streams::<U16>::new(CbcEncrypt, &strict(), &[32; 3], 7);
    let results = streams.run_on(|index, buffer| &mut buffer[..[32, 31, 32][index]]);
    let refused = Err(ModeError::PartialBlock { len: 31 }.into());
    assert_eq!(results, [Ok(()), refused, Ok(())]);
    let results = streams.run_on(|index, buffer| &mut buffer[..[0, 32, 0][index]]);
    streams.assert_finished(results);
}

#[test]
fn the_end_of_a_keystream_fails_its_own_stream_only() {
    let (device, secrets) = (strict(), Secrets::new(16, 8));
    let mut ciphers: [Vc4AesCtr<U16, Ctr32BE>; 2] = [(); 2].map(|()| secrets.mode(&device));
    ciphers[0].seek(16 * u64::from(u32::MAX) - 9);
    let mut data = [0; 20];
    let results = Vc4AesCtr::apply_batch(ciphers.iter_mut().zip(data.chunks_mut(10)));
    assert_eq!(results, [Err(ModeError::EndOfKeystream.into()), Ok(())]);
    assert_eq!(data[..10], [0; 10]);
    assert_eq!(data[10..], Ctr.expected(&secrets, &[0; 10]));
}

#[test]
fn an_empty_batch_has_no_results() {
    assert_eq!(Vc4Aes128Ctr::apply_batch([]), []);
    assert_eq!(Vc4Aes128CbcEnc::encrypt_batch([]), []);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_second_batch_continues_any_streams(
        (operation, most) in prop::sample::select(&[(Ctr, 3 * PASS), (CbcEncrypt, 200)][..]),
        key_len in prop::sample::select(&KEY_LENS[..]),
        lens in prop::collection::vec(0..3 * PASS, 1..20),
        seed in 0..1000u64,
    ) {
        let (device, unit) = (strict(), operation.unit());
        let lens: Vec<_> = lens.iter().map(|len| len % most).collect();
        let cut = |index: usize| lens[index] / 3 / unit * unit;
        let total = with_key_size!(key_len, |K, _R| {
            let mut streams = Streams::<K>::new(operation, &device, &lens, seed);
            let first = streams.run_on(|index, buffer| &mut buffer[..cut(index)]);
            assert!(first.iter().all(Result::is_ok));
            let second = streams.run_on(|index, buffer| &mut buffer[cut(index)..]);
            streams.assert_finished(second)
        });
        assert_all_on_gpu(&device, total);
    }
}
