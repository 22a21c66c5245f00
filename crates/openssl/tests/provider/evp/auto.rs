//! Who does which work under `auto`.

use super::context::{Context, DECRYPT, ENCRYPT};
use super::gcm::tag;
use super::rsa::{generate, sign};
use super::{isolated, isolated_under, same};
use crate::setup::{Stats, data};

const LONG: usize = 64 << 10;

/// The statistics of one stream with updates of these lengths.
fn stream(mode: &str, direction: i32, lens: &[usize]) -> Stats {
    let work = || {
        let mut context = Context::new(&format!("AES-128-{mode}"), direction);
        context.0.set_padding(false);
        let outputs: Vec<_> = lens
            .iter()
            .map(|&len| context.update(&data(len)).unwrap())
            .collect();
        let end = context.finish().unwrap();
        (outputs, end, (mode == "GCM").then(|| tag(&mut context, 16)))
    };
    same(work).1
}

#[test]
fn short_updates_go_to_openssl_and_long_ones_to_the_gpu() {
    isolated("emulator-auto", || {
        let modes = [
            ("ECB", ENCRYPT),
            ("CBC", DECRYPT),
            ("CTR", ENCRYPT),
            ("XTS", DECRYPT),
            ("GCM", ENCRYPT),
        ];
        for (mode, direction) in modes {
            stream(mode, direction, &[16, 1024, 4096]).assert_cpu_only();
            let stats = stream(mode, direction, &[48, LONG, 1024, 32, LONG, 16]);
            assert!(stats.launches >= 2);
            assert_eq!(
                (stats.gpu_bytes, stats.cpu_bytes),
                (2 * LONG as u64, 1120),
                "{mode}"
            );
        }
        stream("CBC", ENCRYPT, &[LONG]).assert_cpu_only();
        // More short updates than GCM keeps for one hash.
        let stats = stream("GCM", ENCRYPT, &[&[LONG][..], &[4001; 40]].concat());
        assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (LONG as u64, 160_040));
    });
}

#[test]
fn a_long_ctr_stream_of_short_updates_moves_to_the_gpu() {
    isolated("emulator-auto", || {
        let stats = stream("CTR", ENCRYPT, &[4096; 256]);
        assert!(
            stats.gpu_bytes > 800_000 && stats.launches < 16,
            "{stats:?}"
        );
        stream("CTR", ENCRYPT, &[1024; 1024]).assert_cpu_only();
    });
}

#[test]
fn signing_goes_to_the_gpu() {
    isolated("emulator-auto", || {
        let key = generate();
        same(|| sign(&key, b"").unwrap()).1.assert_gpu_only();
    });
}

/// The library launches for less than OpenSSL's code would be given.
#[test]
fn one_setting_keeps_all_aes_ours() {
    isolated_under(
        &["env", "VC4_CRYPTO_CONSTANT_TIME=1"],
        "emulator-auto",
        || {
            stream("ECB", ENCRYPT, &[4096]).assert_gpu_only();
            stream("CBC", ENCRYPT, &[4096]).assert_cpu_only();
        },
    );
}
