//! What is left of a key on the heap after it has been freed.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::process::Command;

use openssl::bn::BigNumRef;
use openssl::pkey::PKey;
use zeroize::Zeroizing;

use super::context::{Context, DECRYPT};
use super::rsa::sign;
use super::{isolated_under, measure};
use crate::setup::data;

/// Makes glibc take all small allocations from the one heap that /proc names, and keep it.
const ONE_HEAP: [&str; 3] = [
    "env",
    "MALLOC_ARENA_MAX=1",
    "MALLOC_TRIM_THRESHOLD_=1000000000",
];

/// Sixteen bytes of a secret, inverted so that they do not find themselves.
struct Trace([u8; 16]);

impl Trace {
    fn new(secret: &[u8]) -> Self {
        Self(std::array::from_fn(|index| !secret[index]))
    }

    /// From the middle of a number in memory, since `free` overwrites the start.
    fn of_number(number: &BigNumRef) -> Self {
        let mut bytes = Zeroizing::new(number.to_vec());
        bytes.reverse();
        Self::new(&bytes[32..])
    }

    fn is_on_heap(&self) -> bool {
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let memory = File::open("/proc/self/mem").unwrap();
        maps.lines()
            .filter(|line| line.ends_with("[heap]"))
            .any(|line| {
                let mut bounds = line
                    .split(['-', ' '])
                    .map(|hex| u64::from_str_radix(hex, 16));
                let [start, end] = [(); 2].map(|()| bounds.next().unwrap().unwrap());
                let mut heap = Zeroizing::new(vec![0; (end - start) as usize]);
                memory.read_exact_at(&mut heap, start).unwrap();
                heap.windows(16).any(|bytes| {
                    bytes
                        .iter()
                        .zip(self.0)
                        .all(|(byte, trace)| *byte == !trace)
                })
            })
    }
}

#[test]
fn aes_keys_are_wiped() {
    isolated_under(&ONE_HEAP, "emulator", || {
        for mode in ["ECB", "CBC", "CTR", "GCM", "XTS"] {
            let mut context = Context::bare(&format!("AES-256-{mode}"), DECRYPT);
            let key = Zeroizing::new(data(context.0.key_length()));
            let trace = Trace::new(&key[16..]);
            assert!(context.init(DECRYPT, Some(&key), Some(&data(context.0.iv_length()))));
            context.copy().update(&data(100)).unwrap();
            assert!(trace.is_on_heap());
            drop((context, key));
            assert!(!trace.is_on_heap(), "{mode}");
        }
    });
}

#[test]
fn rsa_keys_are_wiped() {
    isolated_under(&ONE_HEAP, "emulator", || {
        // In another process, since OpenSSL 3.5 leaves parts of a key behind when it generates one.
        let generated = Command::new("openssl").args(["genrsa", "1024"]).output();
        let key = PKey::private_key_from_pem(&generated.unwrap().stdout).unwrap();
        let parts = key.rsa().unwrap();
        let secrets = [
            Some(parts.d()),
            parts.p(),
            parts.q(),
            parts.dmp1(),
            parts.iqmp(),
        ];
        let traces = secrets.map(|secret| Trace::of_number(secret.unwrap()));
        measure(|| sign(&key, b"").unwrap()).1.assert_gpu_only();
        assert!(traces.iter().all(Trace::is_on_heap));
        drop((key, parts));
        assert_eq!(traces.each_ref().map(Trace::is_on_heap), [false; 5]);
    });
}
