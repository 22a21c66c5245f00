//! CTR and XTS, and what every cipher says of itself.

use foreign_types::ForeignTypeRef;
use openssl::cipher::Cipher;

use super::context::{Context, DECRYPT, ENCRYPT};
use super::{assert_queued, isolated, queued_codes, same, same_on_gpu, stock};
use crate::setup::data;

unsafe extern "C" {
    fn EVP_CIPHER_get_flags(cipher: *const openssl_sys::EVP_CIPHER) -> std::ffi::c_ulong;
}

#[test]
fn ciphers_describe_themselves_alike() {
    isolated("emulator", || {
        for mode in ["ECB", "CBC", "CTR", "GCM", "XTS"] {
            for bits in [128, 192, 256]
                .into_iter()
                .filter(|&bits| (bits, mode) != (192, "XTS"))
            {
                let name = format!("AES-{bits}-{mode}");
                let [ours, theirs] = ["provider=vc4", "provider=default"].map(|query| {
                    let cipher = Cipher::fetch(None, &name, Some(query)).unwrap();
                    // SAFETY: The cipher lives.
                    let flags = unsafe { EVP_CIPHER_get_flags(cipher.as_ptr()) };
                    (
                        cipher.nid(),
                        cipher.key_length(),
                        cipher.iv_length(),
                        cipher.block_size(),
                        flags,
                    )
                });
                assert_eq!(ours, theirs, "{name}");
            }
        }
    });
}

#[test]
fn ctr_matches_across_carries_copies_and_restarts() {
    isolated("emulator", || {
        for counter in [
            5,
            u128::from(u32::MAX) - 2,
            u128::from(u64::MAX) - 2,
            u128::MAX - 2,
        ] {
            same_on_gpu(|| {
                let mut context = Context::bare("AES-128-CTR", ENCRYPT);
                assert!(context.init(ENCRYPT, None, Some(&counter.to_be_bytes())));
                assert!(context.init(ENCRYPT, Some(&data(16)), None));
                [1, 0, 15, 21, 5000, 3, 64].map(|len| {
                    let outputs = [
                        context.copy().update(&data(len)),
                        context.update_at(&data(len), 0),
                    ];
                    let state = (context.ivs(), context.0.num());
                    match len {
                        21 => assert!(context.init(DECRYPT, None, None)),
                        3 => assert!(context.init(ENCRYPT, Some(&[7; 16]), None)),
                        _ => {}
                    }
                    (outputs, state)
                })
            });
        }
    });
}

#[test]
fn xts_matches() {
    isolated("emulator", || {
        for name in ["AES-128-XTS", "AES-256-XTS"] {
            for direction in [ENCRYPT, DECRYPT] {
                same_on_gpu(|| {
                    let mut context = Context::new(name, direction);
                    [16, 17, 47, 512, 4099].map(|len| {
                        let apart = context.update(&data(len)).unwrap();
                        assert!(context.init(direction, None, Some(&[len as u8; 16])));
                        (
                            apart,
                            context.copy().update_at(&data(len), 0).unwrap(),
                            context.finish(),
                        )
                    })
                });
            }
        }
    });
}

#[test]
fn xts_refuses_what_openssl_refuses() {
    isolated("emulator", || {
        for len in [15, (16 << 20) + 1] {
            let update = || Context::new("AES-128-XTS", ENCRYPT).update(&vec![0; len]);
            let ((output, codes), _) = same(|| (update(), queued_codes()));
            assert!(output.is_none() && !codes.is_empty());
        }
        let with_key = |direction, key: &[u8]| {
            let mut context = Context::bare("AES-128-XTS", direction);
            context.init(direction, Some(key), None).then_some(context)
        };
        assert_eq!(
            same(|| with_key(ENCRYPT, &data(32)).unwrap().update(&data(16))).0,
            None
        );
        assert_queued("cipher operation failed");
        assert!(stock(|| with_key(ENCRYPT, &[1; 32]).is_none()));
        assert!(with_key(ENCRYPT, &[1; 32]).is_none());
        assert_queued("xts duplicated keys");

        let (plaintext, stats) = same(|| {
            let mut context = with_key(DECRYPT, &[1; 32]).unwrap();
            context.init(DECRYPT, None, Some(&data(16)));
            context.update(&data(50))
        });
        assert!(plaintext.is_some());
        stats.assert_cpu_only();
    });
}
