//! A GPU fault at each launch: nothing is processed twice, or half.

use vc4_crypto::cipher::consts::U16;
use vc4_crypto::cipher::{BlockCipherEncrypt, InOutBuf, IvState, StreamCipher, StreamCipherSeek};
use vc4_crypto::{Device, Error, Vc4Aes128CbcDec, Vc4Aes128Ctr};
use vc4_emu::Fault;

use crate::batches::Streams;
use crate::operation::{Case, Operation, Secrets, launch_bytes};
use crate::support::*;

/// How many launches `work` makes, which is at least two.
fn launches_of<T>(work: impl FnOnce(&Device) -> T) -> u64 {
    let device = strict();
    work(&device);
    assert!(device.stats().launches > 1);
    device.stats().launches
}

/// Checks that output ends where the error says, and that the input from there on is intact.
#[track_caller]
fn assert_stopped(case: &Case, data: &[u8], error: &Error) {
    assert!(matches!(error.cause(), Error::Gpu(_)), "{error}");
    let (done, what) = (error.processed(), (case.operation, error));
    assert_same(&data[..done], &case.expected[..done], what);
    assert_same(&data[done..], &case.input[done..], what);
}

/// Checks that a device whose GPU failed after `gpu_bytes` left the rest to the CPU.
#[cfg(feature = "cpu-fallback")]
#[track_caller]
fn assert_fell_back(device: &Device, gpu_bytes: usize, total: usize) {
    let stats = device.stats();
    assert_eq!(stats.gpu_bytes, gpu_bytes as u64);
    assert_eq!(stats.cpu_bytes, (total - gpu_bytes) as u64);
    assert!(matches!(device.cpu_reason(), Some(Error::Gpu(_))));
}

fn fail_each_launch(operation: Operation, len: usize) {
    let case = Case::new(operation, 16, len, 1);
    let mut furthest = 0;
    for good in 0..launches_of(|device| case.check(device)) {
        let (device, mut data) = (failing_after(good), case.input.clone());
        let error = case.cipher(&device)(data.as_mut_slice().into()).unwrap_err();
        assert_stopped(&case, &data, &error);
        assert_eq!(device.stats().gpu_bytes, error.processed() as u64);
        if operation.unit() <= 512 * 1024 {
            assert_eq!(error.processed() % operation.unit(), 0);
        }
        furthest = error.processed();

        #[cfg(feature = "cpu-fallback")]
        {
            let device = failing_after(good).with_cpu_fallback();
            assert_fell_back(&device, furthest, case.check(&device));
        }
    }
    assert!(furthest > 0);
}

#[test]
fn ecb() {
    fail_each_launch(Operation::EcbEncrypt, 2 * launch_bytes() + PASS);
    fail_each_launch(Operation::EcbDecrypt, launch_bytes() + 16);
}

#[test]
fn cbc_and_cfb_decryption() {
    fail_each_launch(Operation::CbcDecrypt, 2 * launch_bytes() + PASS);
    fail_each_launch(Operation::CfbDecrypt, launch_bytes() + 5);
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn cfb_blocks_that_follow_a_partial_block() {
    use vc4_crypto::cipher::{Array, BlockModeDecrypt};

    let case = Case::new(Operation::CfbDecrypt, 16, 5 + launch_bytes() + PASS, 9);
    for in_place in [true, false] {
        let device = failing_after(1).with_cpu_fallback();
        let mut cipher: vc4_crypto::Vc4Aes128CfbDec = case.secrets.mode(&device);
        let mut data = case.input.clone();
        let (head, rest) = data.split_at_mut(5);
        cipher.try_decrypt(head).unwrap();
        let blocks = Array::slice_as_chunks_mut(rest).0;
        if in_place {
            cipher.decrypt_blocks(blocks);
        } else {
            blocks.fill(Array::default());
            let input = Array::slice_as_chunks(&case.input[5..]).0;
            cipher.decrypt_blocks_b2b(input, blocks).unwrap();
        }
        case.assert_output(&data);
        assert_fell_back(&device, launch_bytes() - 5, data.len());
    }
}

#[test]
fn ctr() {
    fail_each_launch(Operation::Ctr, 2 * launch_bytes() + 5);
}

#[test]
fn xts() {
    fail_each_launch(Operation::XtsEncrypt(4096), launch_bytes() + 4096);
    fail_each_launch(Operation::XtsDecrypt(4099), launch_bytes() + 4099);
}

#[test]
fn xts_with_more_stealing_than_one_round_prepares() {
    fail_each_launch(
        Operation::XtsEncrypt(17),
        17 * (launch_bytes() / LANE + 2000),
    );
}

#[test]
fn other_kinds_of_fault_give_no_wrong_output() {
    let case = Case::new(Operation::Ctr, 16, launch_bytes() + ALL_QPUS, 8);
    for fault in [
        Fault::Late,
        Fault::EarlyCompletion,
        Fault::StaleUniforms,
        Fault::PowerLossDuringJob,
    ] {
        let ((board, device), mut data) = (board_and_device(), case.input.clone());
        board.inject_after(1, fault);
        match case.cipher(&device)(data.as_mut_slice().into()) {
            Ok(()) => case.assert_output(&data),
            Err(error) => assert_stopped(&case, &data, &error),
        }
    }
}

#[test]
fn xts_within_a_sector_longer_than_a_launch() {
    let size = launch_bytes() + PASS + 5;
    fail_each_launch(Operation::XtsEncrypt(size), size + 40);
}

#[test]
fn batches_of_streams() {
    let ctr_lens = [100, launch_bytes(), 0, 5000];
    let cbc_lens: Vec<_> = (0..1700)
        .map(|n| [32, 0, 16, 48][n % 4] * (1 + n % 2 * 12))
        .collect();
    let cbc_lens = [&cbc_lens[..], &[16; 400]].concat();
    for (operation, lens) in [
        (Operation::Ctr, &ctr_lens[..]),
        (Operation::CbcEncrypt, &cbc_lens),
        (Operation::CbcEncrypt, &[4200; 256]),
    ] {
        let streams = |device: &Device| Streams::<U16>::new(operation, device, lens, 2);
        for good in 0..launches_of(|device| streams(device).check()) {
            let device = failing_after(good);
            let mut failed = streams(&device);
            let results = failed.run();
            assert!(results.iter().any(Result::is_err));
            let mut done = 0;
            for ((case, data), result) in failed.cases.iter().zip(&failed.buffers).zip(results) {
                match &result {
                    Ok(()) => case.assert_output(data),
                    Err(error) => assert_stopped(case, data, error),
                }
                done += result.map_or_else(|error| error.processed(), |()| data.len());
            }
            assert_eq!(device.stats().gpu_bytes, done as u64);

            #[cfg(feature = "cpu-fallback")]
            {
                let device = failing_after(good).with_cpu_fallback();
                assert_fell_back(&device, done, streams(&device).check());
            }
        }
    }
}

#[test]
fn a_separate_output_is_untouched_beyond_the_fault() {
    let case = Case::new(Operation::CbcDecrypt, 16, launch_bytes() + PASS, 3);
    let mut output = vec![0; case.input.len()];
    let data = InOutBuf::new(&case.input, &mut output).unwrap();
    let done = case.cipher(&failing_after(1))(data)
        .unwrap_err()
        .processed();
    assert_same(&output[..done], &case.expected[..done], "output");
    assert_eq!(output[done..], [0; PASS]);
}

#[test]
fn the_state_stands_where_the_output_ends() {
    let case = Case::new(Operation::CbcDecrypt, 16, launch_bytes() + PASS, 4);
    let mut cipher: Vc4Aes128CbcDec = case.secrets.mode(&failing_after(1));
    let done = cipher
        .try_decrypt(&mut case.input.clone())
        .unwrap_err()
        .processed();
    assert_eq!(cipher.iv_state()[..], case.input[done - 16..done]);
}

#[test]
fn ctr_counts_bytes_served_from_stored_keystream() {
    let case = Case::new(Operation::Ctr, 16, PASS + 50, 5);
    let mut cipher: Vc4Aes128Ctr = case.secrets.mode(&failing_after(1));
    let mut data = case.input.clone();
    cipher.try_apply(&mut data[..100]).unwrap();
    let done = 100 + cipher.try_apply(&mut data[100..]).unwrap_err().processed();
    assert_eq!((done, cipher.current_pos()), (PASS, PASS));
    assert_same(&data[..done], &case.expected[..done], "served");
    assert_same(&data[done..], &case.input[done..], "not served");
}

#[test]
fn a_failed_refill_leaves_no_false_keystream() {
    let mut cipher: Vc4Aes128Ctr = Secrets::new(16, 6).mode(&failing_after(0));
    let mut data = [1; 10];
    assert!(cipher.try_apply_keystream(&mut data).is_err());
    // Whether or not the device recovers, zeros must not pass for keystream.
    let retried = cipher.try_apply(&mut data);
    assert_eq!(retried.is_err(), data == [1; 10]);
}

#[test]
fn infallible_methods_panic_with_the_cause() {
    let secrets = Secrets::new(16, 7);
    let aes = secrets.aes::<U16>(&failing_after(0));
    let cause = aes.try_encrypt_blocks(&mut [[0; 16].into()]).unwrap_err();
    let calls: [&dyn Fn(&Device); 3] = [
        &|device| {
            secrets
                .aes::<U16>(device)
                .encrypt_block(&mut [0; 16].into())
        },
        &|device| {
            secrets
                .aes::<U16>(device)
                .encrypt_blocks(&mut [[0; 16].into()])
        },
        &|device| {
            secrets
                .mode::<_, Vc4Aes128Ctr>(device)
                .apply_keystream(&mut [0])
        },
    ];
    for call in calls {
        let call = std::panic::AssertUnwindSafe(|| call(&failing_after(0)));
        let panic = std::panic::catch_unwind(call).unwrap_err();
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(message.contains(&cause.to_string()), "{message}");
    }
}
