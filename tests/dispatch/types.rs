//! What the public types promise beside their results.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::thread;

use vc4_crypto::aead::AeadInOut;
use vc4_crypto::cipher::InOutBuf;
use vc4_crypto::cipher::consts::U16;
use vc4_crypto::*;

use crate::operation::Operation::{CbcDecrypt, CbcEncrypt, Ctr};
use crate::operation::{Case, Secrets};
use crate::rig::in_own_process;
use crate::support::{failing_after, strict};

const _AUTO_TRAITS: fn() = || {
    fn crosses_threads<T: Send + Sync + Unpin>() {}
    fn crosses_threads_and_panics<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    macro_rules! each {
        ($check:ident: $($type:ty),*) => { $($check::<$type>();)* };
    }
    type Digest = sha2::Sha256;

    each!(crosses_threads_and_panics:
        Device, DeviceKind, Stats, Error, v3d::Options, Vc4Aes128,
        Vc4Aes128Ctr, Vc4Aes128CbcEnc, Vc4Aes128CbcDec, Vc4Aes128CfbDec, Vc4Aes128Xts, Vc4Aes128Gcm,
        GcmStream, Vc4Rsa, Vc4RsaPublic, Pkcs1v15, Pss, Oaep, Vc4SigningKey<Pss, Digest>,
        Vc4VerifyingKey<Pss, Digest>, Vc4DecryptingKey, Vc4EncryptingKey
    );
    each!(crosses_threads: v3d::Gpu, v3d::Buffer, Pending<(Vec<u8>, Result<()>)>);
};

#[test]
fn a_failed_encryption_leaves_no_plaintext_in_a_separate_output() {
    let plaintext = vec![0x5a; 1 << 20];
    for good_launches in 0..5 {
        let device = failing_after(good_launches);
        let gcm = Vc4Aes128Gcm::from(Secrets::new(16, 1).aes(&device));
        let mut output = vec![1; plaintext.len()];
        let buffers = InOutBuf::new(&plaintext, &mut output).unwrap();
        if (gcm.encrypt_inout_detached(&[0; 12].into(), &[], buffers)).is_ok() {
            return assert!(good_launches > 1);
        }
        assert!(output.iter().all(|&byte| byte == 0));
    }
}

#[test]
fn the_stock_modes_fit_a_small_stack() {
    // An overflow ends the process.
    in_own_process(|| {
        for (operation, len) in [(Ctr, 20_000), (CbcDecrypt, 20_000), (CbcEncrypt, 48)] {
            let (device, case) = (strict(), Case::new(operation, 16, len, 1));
            let (aes, mut data) = (case.secrets.aes::<U16>(&device), case.input.clone());
            let work = || operation.with_stock_mode([aes.clone(), aes], &case.secrets, &mut data);
            let small = thread::Builder::new().stack_size(64 << 10);
            thread::scope(|scope| _ = small.spawn_scoped(scope, work).unwrap());
            case.assert_output(&data);
            assert!(device.stats().launches > 0);
        }
    });
}

mod with_no_trait_in_scope {
    pub(super) fn is_accepted(key: &[u8]) -> bool {
        vc4_crypto::Vc4Aes128Xts::new_from_slice(key).is_ok()
    }
}

mod with_key_init_in_scope {
    use vc4_crypto::cipher::KeyInit;
    use vc4_crypto::{Vc4Aes128, Vc4Aes128Xts};

    pub(super) fn is_accepted(key: &[u8]) -> bool {
        Vc4Aes128Xts::new_from_slice(key).is_ok() && Vc4Aes128::new_from_slice(&key[..16]).is_ok()
    }
}

#[test]
fn xts_takes_a_slice_whatever_is_in_scope() {
    in_own_process(|| {
        let key = Vec::from_iter(0..32);
        for is_accepted in [
            with_no_trait_in_scope::is_accepted,
            with_key_init_in_scope::is_accepted,
        ] {
            assert!(is_accepted(&key) && !is_accepted(&key[1..]) && !is_accepted(&[7; 32]));
        }
    });
}
