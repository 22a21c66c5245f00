//! Every kernel against the reference crates.

use proptest::prelude::*;
use vc4_crypto::{Vc4Aes128Ctr, Vc4Buffer, Vc4Rsa};
use vc4_emu::Model;

use crate::gcm_case::{self, FORGED, LONG, NONCE_LENS, check_batch, cipher, cipher_with};
use crate::operation::{Case, Operation};
use crate::rsa_keys::{all, inputs, key, private_reference, public_reference};
use crate::support::*;
use crate::{assert_untouched, desktop, on_drm, open};

const QUAD: usize = 64;
const ROW: usize = 16 * QUAD;
const TILE: usize = 16 * ROW;

#[test]
fn every_shader_passes_its_self_test_however_quads_are_grouped() {
    for (model, seed) in [(Model::Zero, 1), (Model::Pi3, 2)] {
        let board = desktop(model);
        board.with_gpu(|gpu| gpu.set_config(gpu.config().shuffle(seed).ragged(true)));
        let outcomes = open(&board).test_kernels();
        assert_eq!(outcomes.len(), 16);
        assert!(
            outcomes.iter().all(|(_, outcome)| outcome.is_ok()),
            "{outcomes:?}"
        );
        assert_untouched(&board);
    }
}

#[test]
fn lengths_around_quads_rows_and_tiles() {
    for operation in Operation::PARALLEL {
        on_drm(|device| {
            for (index, edge) in [QUAD, ROW, 4096, TILE, 2 * TILE + ROW]
                .into_iter()
                .enumerate()
            {
                for (seed, offset) in (0..).zip([-16, -1, 0, 1, 16]) {
                    let key_len = KEY_LENS[(index + seed as usize) % 3];
                    Case::new(operation, key_len, edge.saturating_add_signed(offset), seed)
                        .check(device);
                }
            }
        });
    }
}

#[test]
fn long_calls_take_several_jobs_and_stages() {
    let unusual = [Operation::XtsDecrypt(16), Operation::XtsEncrypt(1 << 20)];
    for (seed, operation) in (0..).zip(Operation::PARALLEL.into_iter().chain(unusual)) {
        let len = if operation == unusual[0] {
            100_000
        } else {
            1_100_017
        };
        on_drm(|device| {
            _ = Case::new(operation, KEY_LENS[seed as usize % 3], len, seed).check(device)
        });
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_split_into_calls_at_any_alignment(
        operation in prop::sample::select(&Operation::PARALLEL[..]),
        key_len in prop::sample::select(&KEY_LENS[..]),
        lens in prop::collection::vec(awkward_len(), 1..4),
        shift in 0..16usize,
        seed: u64,
    ) {
        let case = Case::new(operation, key_len, 4200 + lens.iter().sum::<usize>(), seed);
        on_drm(|device| case.check_in_calls(device, &lens, shift));
    }

    #[test]
    fn any_message_matches_aes_gcm(
        key_len in prop::sample::select(&KEY_LENS[..]),
        nonce_len in prop::sample::select(&NONCE_LENS[..]),
        associated_len in awkward_len(),
        len in awkward_len(),
        seed: u64,
    ) {
        let key = random_bytes(!seed, key_len);
        let case = gcm_case::Case::with_key(&key, (nonce_len, associated_len, len), seed);
        on_drm(|device| with_key_size!(key_len, |K, Aes| case.check(&cipher_with::<K>(device, &key), 1)));
    }
}

#[test]
fn a_count_carries_into_each_of_its_bytes_and_beyond() {
    on_drm(|device| {
        for count in [0xfffd_u32, 0xff_fe02, 0x7fff_ff07, 0xffff_fe00, 0xffff_0001] {
            let mut case = Case::new(Operation::Ctr, 16, 40_000, count.into());
            case.secrets.iv[12..].copy_from_slice(&count.to_be_bytes());
            case.expected = Operation::Ctr.expected(&case.secrets, &case.input);
            case.check(device);
        }
    });
}

#[test]
fn streams_with_their_own_keys_share_jobs() {
    let lens = [1, 2048, 4096, 5001, 70]
        .into_iter()
        .cycle()
        .take(300)
        .chain([2048; 400]);
    let cases = Vec::from_iter(
        (0..)
            .zip(lens)
            .map(|(n, len)| Case::new(Operation::Ctr, 32, len, n)),
    );
    on_drm(|device| {
        let stream = |case: &Case| case.secrets.mode(device);
        let mut streams: Vec<vc4_crypto::Vc4Aes256Ctr> = cases.iter().map(stream).collect();
        let mut data = Vec::from_iter(cases.iter().map(|case| case.input.clone()));
        let buffers = data.iter_mut().map(Vec::as_mut_slice);
        all(vc4_crypto::Vc4Aes256Ctr::apply_batch(
            streams.iter_mut().zip(buffers),
        ));
        cases
            .iter()
            .zip(&data)
            .for_each(|(case, output)| case.assert_output(output));
        assert!(device.stats().launches < 20);
    });
}

#[test]
fn calls_of_many_threads_and_keys_share_jobs() {
    let gcm = |device: &_, seed| {
        let key = random_bytes(seed, 16);
        let gcm: vc4_crypto::Vc4Aes128Gcm = cipher_with(device, &key);
        (0..4).for_each(|n| {
            gcm_case::Case::with_key(&key, (12, 13, 900 * n + 5), seed).check(&gcm, 0)
        });
    };
    on_drm(|device| {
        std::thread::scope(|scope| {
            for seed in 0..8 {
                scope.spawn(move || {
                    gcm(device, seed);
                    for operation in Operation::PARALLEL {
                        Case::new(operation, 16, 4500, seed).check(device);
                    }
                });
            }
        });
    });
}

#[test]
fn gcm_takes_every_short_length_in_one_batch() {
    let shapes = (0..=130).flat_map(|len| [(12, len % 35, len), (17, len, len % 35)]);
    on_drm(|device| check_batch(&cipher(device), &gcm_case::Case::many(shapes)));
}

#[test]
fn gcm_messages_may_be_longer_than_a_stage_in_any_part() {
    for shape in [(12, 21, LONG / 2), (17, 0, LONG / 3), (12, LONG / 2, 5)] {
        on_drm(|device| gcm_case::Case::new(shape, 3).check(&cipher(device), 1));
    }
}

#[test]
fn the_most_wasteful_gcm_batches_fit_a_stage() {
    let shapes = (0..2100).map(|n| (if n % 2 == 0 { 12 } else { 16 }, 1 + n % 67, 180 + n % 33));
    let mut cases = gcm_case::Case::many(shapes);
    cases.push(gcm_case::Case::new((12, 0, 100_000), 1));
    on_drm(|device| gcm_case::check_encryption(&cipher(device), &cases));
}

#[test]
fn a_forgery_keeps_its_ciphertext() {
    let mut case = gcm_case::Case::new((12, 20, 5000), 1);
    case.ciphertext[4999] ^= 1;
    on_drm(|device| {
        let outcomes = gcm_case::decrypt_all(&cipher(device), &[case.clone()]);
        assert!(outcomes == [(Err(FORGED), case.ciphertext.clone())]);
    });
}

#[test]
fn gcm_streams_continue_their_hash() {
    let case = gcm_case::Case::new((12, 33, 9000), 2);
    on_drm(|device| {
        let (mut stream, mut data) = (
            cipher(device).stream(&case.nonce).unwrap(),
            case.plaintext.clone(),
        );
        stream
            .update_associated_data(&case.associated_data)
            .unwrap();
        data.chunks_mut(4107)
            .for_each(|piece| stream.encrypt(piece).unwrap());
        assert!(data == case.ciphertext && stream.tag().unwrap()[..] == case.tag);
    });
}

#[test]
fn buffers_and_handles_work_as_on_any_device() {
    let ctr = Case::new(Operation::Ctr, 16, 200_000, 1);
    on_drm(|device| {
        let mut buffer = Vc4Buffer::new(device, ctr.input.len());
        buffer.copy_from_slice(&ctr.input);
        let mut stream: Vc4Aes128Ctr = ctr.secrets.mode(device);
        let (buffer, outcome) = stream.start_apply(buffer).wait();
        outcome.unwrap();
        ctr.assert_output(&buffer);
    });
}

#[test]
fn rsa_works_in_every_shape() {
    for (name, count) in [("1024", 14), ("2048", 7), ("3072", 1), ("4096", 1)] {
        let reference = key(name);
        let inputs = inputs(&reference, count, 1);
        on_drm(|device| {
            let key = Vc4Rsa::with_device(device, reference.clone()).unwrap();
            assert!(all(key.raw_private_batch(&inputs)) == private_reference(&reference, &inputs));
            let many = crate::rsa_keys::inputs(&reference, 20, 2);
            assert!(
                all(key.public_key().raw_public_batch(&many))
                    == public_reference(&reference, &many)
            );
        });
    }
}
