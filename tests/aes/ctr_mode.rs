//! CTR: counter widths, carries, seeks, the end of the keystream, and keystream computed ahead.

use aes::Aes128;
use proptest::prelude::*;
use vc4_crypto::cipher::consts::U16;
use vc4_crypto::cipher::{IvState, KeyIvInit, StreamCipher, StreamCipherSeek};
use vc4_crypto::{Ctr32BE, Ctr64BE, Ctr128BE, CtrFlavor, Device, Error, ModeError, Vc4AesCtr};

use crate::operation::{Case, Operation, launch_bytes};
use crate::support::*;

const KEY: [u8; 16] = *b"a key for counts";

/// Our cipher and the `ctr` crate's, moved in step.
struct Pair<F: CtrFlavor, R> {
    ours: Vc4AesCtr<U16, F>,
    reference: R,
}

impl<F: CtrFlavor, R: KeyIvInit + StreamCipher + StreamCipherSeek> Pair<F, R> {
    fn new(device: &Device, iv: u128) -> Self {
        let iv = iv.to_be_bytes();
        Self {
            ours: Vc4AesCtr::with_device(device, &KEY.into(), &iv.into()).unwrap(),
            reference: R::new_from_slices(&KEY, &iv).unwrap(),
        }
    }

    /// Tells whether the keystream was long enough.
    #[track_caller]
    fn apply(&mut self, len: usize) -> bool {
        let mut actual = random_bytes(len as u64, len);
        let mut expected = actual.clone();
        let fits = self.reference.try_apply_keystream(&mut expected).is_ok();
        assert_eq!(self.ours.try_apply_keystream(&mut actual).is_ok(), fits);
        assert_same(&actual, &expected, self.ours.iv_state());
        self.assert_same_position();
        fits
    }

    #[track_caller]
    fn seek(&mut self, offset: u128) -> bool {
        let inside = self.reference.try_seek(offset).is_ok();
        assert_eq!(self.ours.try_seek(offset).is_ok(), inside);
        self.assert_same_position();
        inside
    }

    #[track_caller]
    fn assert_same_position(&self) {
        let (ours, reference) = (&self.ours, &self.reference);
        assert_eq!(
            ours.try_current_pos::<u128>().ok(),
            reference.try_current_pos().ok()
        );
        assert_eq!(
            ours.try_current_pos::<u32>().ok(),
            reference.try_current_pos().ok()
        );
    }
}

type Pair32 = Pair<Ctr32BE, ctr::Ctr32BE<Aes128>>;
type Pair64 = Pair<Ctr64BE, ctr::Ctr64BE<Aes128>>;
type Pair128 = Pair<Ctr128BE, ctr::Ctr128BE<Aes128>>;

macro_rules! for_each_width {
    ($device:expr, $iv:expr, |$pair:ident| $body:expr) => {{
        let mut $pair = Pair32::new($device, $iv);
        $body;
        let mut $pair = Pair64::new($device, $iv);
        $body;
        let mut $pair = Pair128::new($device, $iv);
        $body;
    }};
}

/// A counter block whose low `bits` bits overflow after this many blocks.
fn carrying(bits: u32, blocks: usize) -> u128 {
    let low = u128::MAX >> (128 - bits);
    (0x0123_4567_89ab_cdee_1122_3344_5566_7788 | low).wrapping_sub(blocks as u128 - 1)
}

#[test]
fn carries_inside_a_launch() {
    for device in devices() {
        for bits in [8, 16, 24, 32, 64, 96, 128] {
            for blocks in [1, 3, 8, 129] {
                for len in [2 * PASS + 5, LONGEST_SHORT + 5] {
                    for_each_width!(&device, carrying(bits, blocks), |pair| pair.apply(len));
                }
            }
        }
    }
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn carries_in_any_lane_of_the_cpu() {
    let device = Device::cpu();
    for bits in [32, 64, 128] {
        for blocks in 1..140 {
            for_each_width!(&device, carrying(bits, blocks), |pair| {
                assert!(pair.apply(blocks % 16) && pair.seek(blocks as u128 % 19));
                pair.apply(2500)
            });
        }
    }
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn the_cpu_works_ahead_of_short_calls_and_counts_only_those() {
    let device = Device::cpu();
    let mut pair = Pair128::new(&device, carrying(32, 3000));
    assert!((0..1000).all(|_| pair.apply(61)));
    assert_eq!(device.stats().cpu_bytes, 61_000);
}

#[test]
fn carries_around_the_end_of_a_launch() {
    let (device, blocks) = (strict(), launch_bytes() / 16);
    let len = launch_bytes() + PASS;
    Pair32::new(&device, carrying(32, blocks)).apply(len);
    Pair64::new(&device, carrying(64, blocks + 1)).apply(len);
    Pair128::new(&device, carrying(128, blocks - 1)).apply(len);
    Pair128::new(&device, carrying(16, blocks)).apply(len);
    assert_all_on_gpu(&device, 4 * len);
}

#[test]
fn more_than_2_to_the_16_blocks() {
    Pair128::new(&strict(), carrying(24, 11)).apply((16 << 16) + 3 * PASS);
}

#[test]
fn the_keystream_ends_where_the_ctr_crate_ends_it() {
    fn check<F: CtrFlavor, R>(mut pair: Pair<F, R>, bits: u32)
    where
        R: KeyIvInit + StreamCipher + StreamCipherSeek,
    {
        let end = 16 * ((1 << bits) - 1);
        assert!(!pair.seek(end + 1) && !pair.seek(end + 16));
        assert!(pair.seek(end - 100) && !pair.apply(101));
        assert!(pair.apply(7) && pair.apply(92) && !pair.apply(2) && pair.apply(1));
        assert!(pair.apply(0) && !pair.apply(1));

        let mut data = [7; 3];
        let error = pair.ours.try_apply(&mut data).unwrap_err();
        assert!(pair.ours.try_write_keystream(&mut data).is_err());
        assert_eq!(
            (error, data),
            (Error::Mode(ModeError::EndOfKeystream), [7; 3])
        );
        assert!(pair.seek(end) && pair.seek(0) && pair.apply(40));
    }
    for device in devices() {
        check(Pair32::new(&device, carrying(32, 5)), 32);
        check(Pair64::new(&device, carrying(64, 5)), 64);
    }
}

#[test]
fn a_128_bit_counter_runs_on_beyond_the_last_seekable_byte() {
    let mut pair = Pair128::new(&strict(), 77);
    assert!(pair.seek(u128::MAX - 40) && pair.apply(100) && pair.apply(5000));
}

#[test]
fn a_far_seek_from_stored_keystream_does_not_overflow() {
    let mut pair = Pair128::new(&strict(), 0);
    for offset in [u32::MAX.into(), u64::MAX.into(), 1 << 64, 1 << 68] {
        assert!(pair.seek(0) && pair.apply(3) && pair.seek(offset) && pair.apply(20));
    }
}

#[test]
#[should_panic(expected = "past the end of the keystream")]
fn the_infallible_call_panics_at_the_end() {
    let mut cipher = Pair32::new(&strict(), 0).ours;
    cipher.seek(16 * u64::from(u32::MAX));
    cipher.apply_keystream(&mut [0]);
}

#[test]
fn calls_of_4_kib_share_launches() {
    let (device, case) = (strict(), Case::new(Operation::Ctr, 16, 1 << 20, 1));
    case.check_in_calls(&device, &[4096; 256], 0);
    assert_all_on_gpu(&device, 1 << 20);
    assert!(device.stats().launches <= 8, "{:?}", device.stats());
}

#[test]
fn a_one_off_short_call_costs_no_more_than_a_pass() {
    let [short, pass] = [10, PASS].map(|len| {
        let device = strict();
        Pair128::new(&device, 0).apply(len);
        device.stats().gpu_time
    });
    assert!(short <= pass, "{short:?} against {pass:?}");
}

#[test]
fn a_short_seek_forward_keeps_the_stored_keystream() {
    let device = strict();
    let mut pair = Pair128::new(&device, 0);
    assert!(pair.apply(10) && pair.seek(10) && pair.apply(10) && pair.seek(999) && pair.apply(10));
    assert_eq!(device.stats().launches, 1);
}

#[test]
fn the_iv_state_is_the_first_untouched_counter() {
    let mut pair = Pair32::new(&strict(), 0xaa_ffff_fffe);
    for (len, counter) in [
        (0, 0xaa_ffff_fffe),
        (1, 0xaa_ffff_ffff),
        (15, 0xaa_ffff_ffff),
    ] {
        pair.apply(len);
        assert_eq!(pair.ours.iv_state(), u128::to_be_bytes(counter));
    }
    pair.apply(16);
    assert_eq!(pair.ours.iv_state(), u128::to_be_bytes(0xaa_0000_0000));
}

#[test]
fn bare_keystream_overwrites_the_buffer() {
    let mut pair = Pair128::new(&strict(), 5);
    let (mut actual, mut expected) = ([1; 50], [2; 50]);
    pair.ours.write_keystream(&mut actual);
    pair.reference.write_keystream(&mut expected);
    assert_eq!(actual, expected);
}

#[derive(Clone, Debug)]
enum Step {
    Apply(usize),
    SeekTo(u64),
    SeekBy(i16),
    Clone,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..70usize).prop_map(Step::Apply),
        3 => (0..5000usize).prop_map(Step::Apply),
        1 => (0..1u64 << 37).prop_map(Step::SeekTo),
        2 => (-3000..3000i16).prop_map(Step::SeekBy),
        1 => Just(Step::Clone),
    ]
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn any_calls_seeks_and_clones(
        bits in prop::sample::select(&[16, 32, 64, 128][..]),
        blocks in 1..600usize,
        steps in prop::collection::vec(step(), 1..16),
    ) {
        for device in devices() {
            for_each_width!(&device, carrying(bits, blocks), |pair| for step in &steps {
                let here: u128 = pair.reference.current_pos();
                match *step {
                    Step::Apply(len) => _ = pair.apply(len),
                    Step::SeekTo(offset) => _ = pair.seek(offset.into()),
                    Step::SeekBy(by) => _ = pair.seek(here.saturating_add_signed(by.into())),
                    Step::Clone => pair.ours = pair.ours.clone(),
                }
            });
        }
    }
}
