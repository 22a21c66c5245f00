//! The CPU alone, for short work, and after a fault.

use vc4_crypto::Device;

use crate::case::*;
use crate::faults::{first_piece_launches, prepared_to_fail, stage_launches};
use crate::streams::check_in_pieces;
use crate::support::*;

#[test]
fn the_cpu_gives_the_same_answers() {
    let device = Device::cpu();
    crate::known_answers::check_all(&device);
    crate::batches::check_forgeries(&device);
    let shapes = (0..70).map(|n| (NONCE_LENS[n % 5], n * 7 % 50, n * n));
    let mut cases = Case::many(shapes.chain([(12, 1, LONG / 2)]));
    cases.push(Case::of(
        &KEY,
        crate::messages::nonce_for(u128::MAX - 1),
        vec![],
        vec![0; 99],
    ));
    let gcm = cipher(&device);
    check_batch(&gcm, &cases);
    cases
        .iter()
        .for_each(|case| check_in_pieces(&gcm, case, &[3, 13, 16, 40]));
    assert_eq!((device.stats().launches, device.stats().gpu_bytes), (0, 0));
}

/// No nonce size of `aes-gcm` is this long, so the `ghash` crate is the reference.
#[test]
fn a_nonce_may_be_longer_than_a_stage() {
    let nonce = random_bytes(5, LONG / 2);
    let [gpu, cpu] = [strict(), Device::cpu()].map(|device| {
        let mut buffer = [7; 50];
        let tag = cipher(&device).try_encrypt(&nonce, b"header", &mut buffer);
        (tag.unwrap(), buffer)
    });
    assert_eq!(gpu, cpu);
}

#[test]
fn only_short_work_stays_on_the_cpu() {
    let device = strict().with_cpu_fallback();
    let gcm = cipher(&device);
    Case::new((17, 20, 1000), 1).check(&gcm, 0);
    assert_eq!(
        (device.stats().launches, device.stats().cpu_bytes),
        (0, 2000)
    );
    check_batch(&gcm, &Case::many([(17, 20, 1000); 100]));
    assert_eq!(
        (device.stats().gpu_bytes, device.stats().cpu_bytes),
        (200_000, 2000)
    );
    // The CPU makes the keystream for the first block, and the GPU for all others.
    check_in_pieces(&gcm, &Case::new((12, 3, 100_010), 2), &[5, 100_000]);
    assert_eq!(
        (device.stats().gpu_bytes, device.stats().cpu_bytes),
        (399_988, 2032)
    );
}

#[test]
fn the_cpu_goes_on_where_the_gpu_stopped() {
    // The fault strikes in the second stage: within the payload, or within the associated data.
    for shape in [(12, 9, LONG), (12, LONG, 9)] {
        let cases = Case::many([(12, 1, 100), shape, (12, 1, 100)]);
        for check in [check_encryption, check_decryption] {
            let gcm = prepared_to_fail(stage_launches(), Device::with_cpu_fallback);
            check(&gcm, &cases);
            let stats = gcm.device().stats();
            assert!(
                stats.gpu_bytes >= 100 && stats.cpu_bytes >= 100,
                "{stats:?}"
            );
            assert_eq!(
                stats.gpu_bytes + stats.cpu_bytes,
                payload_bytes(&cases) as u64
            );
        }
    }
}

#[test]
fn a_stream_that_decrypts_in_place_does_too() {
    let case = Case::new((12, 0, LONG), 3);
    let launches = first_piece_launches() + stage_launches();
    let gcm = prepared_to_fail(launches, Device::with_cpu_fallback);
    let mut stream = gcm.stream(&case.nonce).unwrap();
    let mut buffer = case.ciphertext.clone();
    let (first, rest) = buffer.split_at_mut(21);
    stream.decrypt(first).unwrap();
    stream.decrypt(rest).unwrap();
    assert_same(&buffer, &case.plaintext, "stream");
    assert_eq!(stream.verify(&case.tag), Ok(()));
    let stats = gcm.device().stats();
    assert!(stats.gpu_bytes > 0 && stats.cpu_bytes > 21, "{stats:?}");
}

#[test]
fn a_fault_while_the_tables_are_made_loses_nothing() {
    let device = failing_after(0).with_cpu_fallback();
    Case::new((12, 0, 100_000), 4).check(&cipher(&device), 0);
    assert_eq!(device.stats().cpu_bytes, 200_000);
    assert!(device.cpu_reason().is_some());
}
