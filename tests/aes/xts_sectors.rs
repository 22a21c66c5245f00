//! XTS: sector sizes, stealing, numbering, and what it refuses.

use aes::Aes128;
use proptest::prelude::*;
use vc4_crypto::cipher::KeyInit;
use vc4_crypto::cipher::consts::{U16, U32};
use vc4_crypto::{Error, ModeError, XtsSectors};
use xts_mode::Xts128;

use crate::operation::Operation::{XtsDecrypt, XtsEncrypt};
use crate::operation::{Case, Secrets, launch_bytes};
use crate::support::*;

const LONGEST_SECTOR: usize = 16 << 20;

#[test]
fn every_short_sector_size() {
    let (device, mut total) = (strict(), 0);
    for size in (16..50).chain(LANE - 1..LANE + 18) {
        for operation in [XtsEncrypt(size), XtsDecrypt(size)] {
            total += Case::new(operation, 16, 3 * size, size as u64).check(&device);
        }
    }
    assert_all_on_gpu(&device, total);
}

#[test]
fn more_tiny_sectors_than_a_launch_holds() {
    let sectors = launch_bytes() / LANE + 9;
    for operation in [XtsEncrypt(16), XtsDecrypt(17)] {
        let device = strict();
        Case::new(operation, 16, sectors * operation.unit(), 1).check(&device);
        assert!(device.stats().launches < 40, "{:?}", device.stats());
    }
}

#[test]
fn sectors_longer_than_a_launch() {
    let launch = launch_bytes();
    for (operation, len) in [
        (XtsEncrypt(launch + 21), launch + 21),
        (XtsDecrypt(launch + 5), launch + 5 + 33),
        (XtsEncrypt(LONGEST_SECTOR), 2 * launch + PASS + 7),
    ] {
        let device = strict();
        assert_all_on_gpu(&device, Case::new(operation, 16, len, 2).check(&device));
    }
}

#[test]
fn the_longest_sector() {
    let len = LONGEST_SECTOR - 3;
    Case::new(XtsDecrypt(LONGEST_SECTOR), 16, len, 3).check(&strict());
}

#[test]
fn raw_tweaks_steps_and_the_last_sector_number() {
    let secrets = Secrets::new(16, 4);
    let xts = secrets.xts::<U16>(&strict()).unwrap();
    let [data_aes, tweak_aes] =
        [&secrets.key, &secrets.tweak_key].map(|key| Aes128::new_from_slice(key).unwrap());
    let reference = Xts128::new(data_aes, tweak_aes);

    let last = u128::from(u64::MAX);
    for (sectors, tweaks) in [
        (XtsSectors::single([0xff; 16]), &[u128::MAX][..]),
        (XtsSectors::plain64(100, 24).with_step(8), &[24, 32, 40]),
        (XtsSectors::plain64(100, u64::MAX - 1), &[last - 1, last]),
        (
            XtsSectors::plain64(100, 0xffff_ffff),
            &[0xffff_ffff, 1 << 32],
        ),
    ] {
        let mut actual = random_bytes(5, 100 * tweaks.len());
        let mut expected = actual.clone();
        xts.try_encrypt(sectors, &mut actual).unwrap();
        for (sector, tweak) in expected.chunks_mut(100).zip(tweaks) {
            reference.encrypt_sector(sector, tweak.to_le_bytes().into());
        }
        assert_same(&actual, &expected, sectors);
    }
}

#[test]
fn bad_sectors_are_refused_untouched() {
    let device = strict();
    let xts = Secrets::new(32, 6).xts::<U32>(&device).unwrap();
    let size = |len| ModeError::SectorSize { len };
    let too_long = LONGEST_SECTOR + 1;
    for (sectors, len, error) in [
        (XtsSectors::plain64(0, 0), 32, size(0)),
        (XtsSectors::plain64(15, 0), 30, size(15)),
        (XtsSectors::plain64(too_long, 0), 32, size(too_long)),
        (XtsSectors::plain64(512, 0), 1024 + 15, size(15)),
        (XtsSectors::single([0; 16]), 0, size(0)),
        (XtsSectors::single([0; 16]), 15, size(15)),
        (XtsSectors::single([0; 16]), too_long, size(too_long)),
        (
            XtsSectors::plain64(16, u64::MAX),
            32,
            ModeError::SectorNumbers,
        ),
        (
            XtsSectors::plain64(16, 1).with_step(u64::MAX),
            32,
            ModeError::SectorNumbers,
        ),
        (
            XtsSectors::plain64(16, 0).with_step(0),
            32,
            ModeError::SectorNumbers,
        ),
    ] {
        let mut data = vec![9; len];
        assert_eq!(xts.try_encrypt(sectors, &mut data), Err(error.into()));
        assert_eq!(xts.try_decrypt(sectors, &mut data), Err(error.into()));
        assert_same(&data, &vec![9; len], sectors);
    }
    assert_all_on_gpu(&device, 0);
}

#[test]
fn only_equal_key_halves_are_refused() {
    let (device, mut secrets) = (strict(), Secrets::new(32, 7));
    secrets.tweak_key = secrets.key.clone();
    let error = secrets.xts::<U32>(&device).unwrap_err();
    assert_eq!(error, Error::Mode(ModeError::EqualKeyHalves));
    for byte in 0..32 {
        secrets.tweak_key[byte] ^= 0x80;
        secrets.xts::<U32>(&device).unwrap();
        secrets.tweak_key[byte] ^= 0x80;
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_sector_size_and_any_last_sector(
        size in awkward_len().prop_map(|len| len.max(16)),
        (sectors, last) in (0..3usize, 0..5000usize),
        (encrypt, long_key, seed) in any::<(bool, bool, u64)>(),
    ) {
        let operation = if encrypt { XtsEncrypt(size) } else { XtsDecrypt(size) };
        let key_len = if long_key { 32 } else { 16 };
        let case = Case::new(operation, key_len, sectors * size + last % size, seed);
        let device = strict();
        assert_all_on_gpu(&device, case.check(&device));
        #[cfg(feature = "cpu-fallback")]
        case.check(&vc4_crypto::Device::cpu());
    }
}
