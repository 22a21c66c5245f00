//! The checks that every cipher must pass. [`conformance`] makes tests of them.

use std::fs;
use std::process::Command;

use vc4_crypto::{Device, ModeError};

use crate::case::{Case, Reference};
use crate::published::{self, Mode};
use crate::subject::Operation::{self, *};
use crate::subject::{Call, Outcome, Start};
use crate::support::*;

/// Makes a module of tests for one public type. `xts` follows the type if its blocks have 128 bits.
/// The fields are those of [`Cipher`].
macro_rules! conformance {
    ($module:ident: $type:ty $(, $xts:ident)? { $($fields:tt)* }) => {
        mod $module {
            use super::*;

            pub(super) const CIPHER: $crate::harness::Cipher = $crate::harness::Cipher {
                start: $crate::subject::starter!($type $(, $xts)?),
                block_len: size_of::<vc4_crypto::cipher::Block<$type>>(),
                $($fields)*
            };

            $crate::harness::conformance!(
                agrees_with_published_vectors
                agrees_with_its_reference
                counters_carry_through_the_whole_block
                keys_share_a_launch
                secrets_change_no_trace_and_leave_no_residue
                refuses_bad_lengths
            );
        }
    };
    ($($check:ident)*) => {
        $(#[test]
        fn $check() {
            CIPHER.$check();
        })*
    };
}
pub(crate) use conformance;

pub(crate) struct Cipher {
    pub(crate) start: Start,
    pub(crate) block_len: usize,
    /// Every length that the type takes, the longest last.
    pub(crate) key_lens: &'static [usize],
    pub(crate) reference: Reference,
    /// A file in the folder `ciphers`, a mode, and how many of its vectors have keys for this type.
    pub(crate) vectors: &'static [(&'static str, Mode, usize)],
}

impl Cipher {
    /// The reference is checked too.
    pub(crate) fn agrees_with_published_vectors(&self) {
        let mut cases = Vec::new();
        for &(file, mode, count) in self.vectors {
            let Some(mut vectors) = published::read(file, mode) else {
                return;
            };
            vectors.retain_mut(|vector| self.adopts(&mut vector.key));
            assert_eq!(vectors.len(), count, "{file}, {mode:?}");
            cases.extend(vectors.iter().flat_map(|one| one.cases(self.block_len)));
        }
        for Case { call, expected } in &cases {
            let plaintext = match call.operation {
                Encrypt | Ctr => &call.input,
                _ => expected,
            };
            let secrets = (call.key.clone(), call.iv.clone());
            let model = Case::modelled(self.reference, call.operation, secrets, plaintext.clone());
            let modelled = (&model.call.input, &model.expected);
            assert_eq!(modelled, (&call.input, expected), "reference: {model:?}");
        }
        self.check(&cases);
    }

    /// The longest case gives some QPUs a second pass. It alone has over 1,500 random blocks, which
    /// is enough to reach every entry of every S-box.
    pub(crate) fn agrees_with_its_reference(&self) {
        let block = self.block_len;
        let mut cases = Vec::new();
        for operation in self.operations() {
            for len in [block, LANE + block, PASS, ALL_QPUS + PASS + 3 * block] {
                cases.push(self.random(operation, self.longest_key(), len, cases.len()));
            }
            for &key_len in self.key_lens {
                cases.push(self.random(operation, key_len, PASS - block, cases.len()));
            }
        }
        let mut odd = vec![(Ctr, 1), (Ctr, block + 1), (Ctr, PASS - 1), (Ctr, PASS + 3)];
        if self.has_xts() {
            // Sectors that steal, that end within a lane or a pass, and that take several passes.
            let shapes = [(17, 51), (31, 62), (520, 2100), (4096, 8192), (7001, 9000)];
            for (size, len) in shapes {
                odd.extend([(XtsEncrypt(size), len), (XtsDecrypt(size), len)]);
            }
        }
        for (operation, len) in odd {
            cases.push(self.random(operation, self.longest_key(), len, cases.len()));
        }
        self.check(&cases);
    }

    pub(crate) fn counters_carry_through_the_whole_block(&self) {
        let mut cases = Vec::new();
        for full_bytes in [1, 2, 3, 4, 5, self.block_len / 2, self.block_len] {
            // The carry comes within a lane, and then between two.
            for last_byte in [0xfd, 0x80] {
                let mut iv = random_bytes(full_bytes as u64, self.block_len);
                iv[self.block_len - full_bytes..].fill(0xff);
                iv[self.block_len - 1] = last_byte;
                let secrets = (random_bytes(1, self.longest_key()), iv);
                let plaintext = random_bytes(2, 140 * self.block_len + 5);
                cases.push(Case::modelled(self.reference, Ctr, secrets, plaintext));
            }
        }
        self.check(&cases);
    }

    pub(crate) fn keys_share_a_launch(&self) {
        const CALLS: usize = 14;
        for operation in self.operations() {
            let cases = Vec::from_iter((0..CALLS).map(|n| {
                let key_len = self.key_lens[n % self.key_lens.len()];
                self.random(operation, key_len, 16 + 208 * n, n)
            }));
            let (board, device) = board_and_device();
            self.run(&device, &cases[0].call).1.unwrap();
            let alone = device.stats().launches;
            // The calls gather in the queue while the board stands still.
            let start = |case: &Case| (self.start)(&device, &case.call).unwrap();
            let started = board.with_gpu(|_| Vec::from_iter(cases.iter().map(start)));
            for (case, started) in cases.iter().zip(started) {
                case.assert_answer(&device, started.wait());
            }
            let shared = device.stats().launches - alone;
            assert!(
                2 * shared <= CALLS as u64 * alone,
                "{operation:?}: {shared}"
            );
            assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
        }
    }

    pub(crate) fn secrets_change_no_trace_and_leave_no_residue(&self) {
        for operation in self.operations() {
            let random = self
                .random(operation, self.longest_key(), PASS + LANE, 0)
                .call;
            let trace = |call: &Call| trace_of(|device| self.run(device, call).1.unwrap());
            let expected = trace(&random);
            for byte in [0x00, 0xff] {
                let mut call = random.clone();
                call.key.fill(byte);
                call.key[self.longest_key()..].fill(!byte);
                call.input.fill(byte);
                // CTR lays data out by the end of its counter, which is public.
                let public = if operation == Ctr { 4 } else { 0 };
                call.iv[..self.block_len - public].fill(byte);
                assert_eq!(trace(&call), expected, "{operation:?}");
            }
            let mut longer = random;
            longer.input.extend([0; PASS]);
            assert_ne!(trace(&longer), expected, "a trace shows a length");
        }
    }

    pub(crate) fn refuses_bad_lengths(&self) {
        let device = strict();
        let mut call = self.random(Encrypt, self.longest_key(), 0, 0).call;
        for len in (0..=33).filter(|len| !self.key_lens.contains(len)) {
            call.key.resize(len, 1);
            let refusal = (self.start)(&device, &call).err();
            let message = refusal.expect("a bad key is refused").to_string();
            let names_the_cause = message.contains("key") && message.contains(&len.to_string());
            assert!(names_the_cause, "{len} bytes: {message}");
        }
        for operation in [Encrypt, Decrypt, CbcDecrypt] {
            for len in [1, self.block_len - 1, PASS + self.block_len / 2] {
                let mut call = self.random(operation, self.longest_key(), 0, 0).call;
                call.input = random_bytes(0, len);
                let refusal = Err(ModeError::PartialBlock { len }.into());
                assert_eq!(self.run(&device, &call), (call.input, refusal));
            }
        }
        assert_eq!(device.stats().launches, 0);
    }

    /// `name` is the cipher's in OpenSSL, without a mode: `camellia-128`.
    pub(crate) fn agrees_with_openssl(&self, name: &str) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plaintext");
        let plaintext = random_bytes(3, 2 * PASS + self.block_len);
        fs::write(&path, &plaintext).unwrap();
        let key = random_bytes(4, self.longest_key());
        let iv = random_bytes(5, self.block_len);
        let cases = [(Encrypt, "ecb"), (Decrypt, "ecb"), (CbcDecrypt, "cbc")];
        self.check(&cases.map(|(operation, mode)| {
            let mut command = Command::new("openssl");
            command.args(["enc", "-provider", "legacy", "-provider", "default"]);
            command.args([
                &format!("-{name}-{mode}"),
                "-nopad",
                "-K",
                &hex::encode(&key),
            ]);
            if operation == CbcDecrypt {
                command.args(["-iv", &hex::encode(&iv)]);
            }
            let output = command.arg("-in").arg(&path).output();
            let output = output.expect("this test needs the openssl command");
            assert!(output.status.success(), "{command:?}: {output:?}");
            let secrets = (key.clone(), iv.clone());
            Case::known(operation, secrets, plaintext.clone(), output.stdout)
        }));
    }

    /// Runs the cases on the CPU, and then on the emulated GPU.
    pub(crate) fn check(&self, cases: &[Case]) {
        let bytes = cases.iter().map(|case| case.expected.len()).sum();
        assert_ne!(bytes, 0);
        let run_on = |device: &Device| {
            for case in cases {
                case.assert_answer(device, self.run(device, &case.call));
            }
        };
        #[cfg(feature = "cpu-fallback")]
        {
            let cpu = Device::cpu();
            run_on(&cpu);
            assert_eq!(cpu.stats().cpu_bytes, bytes as u64);
        }
        let (board, gpu) = board_and_device();
        run_on(&gpu);
        assert_all_on_gpu(&gpu, bytes);
        assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
    }

    fn run(&self, device: &Device, call: &Call) -> Outcome {
        (self.start)(device, call).unwrap().wait()
    }

    fn random(&self, operation: Operation, key_len: usize, len: usize, seed: usize) -> Case {
        let keys = match operation {
            XtsEncrypt(_) | XtsDecrypt(_) => 2,
            _ => 1,
        };
        let bytes = |n, len| random_bytes(3 * seed as u64 + n, len);
        let secrets = (bytes(0, keys * key_len), bytes(1, self.block_len));
        Case::modelled(self.reference, operation, secrets, bytes(2, len))
    }

    fn operations(&self) -> Vec<Operation> {
        let mut operations = vec![Encrypt, Decrypt, Ctr, CbcDecrypt];
        if self.has_xts() {
            operations.extend([XtsEncrypt(512), XtsDecrypt(512)]);
        }
        operations
    }

    fn has_xts(&self) -> bool {
        self.block_len == 16
    }

    fn longest_key(&self) -> usize {
        *self.key_lens.last().unwrap()
    }

    /// Whether this type takes `key`. NIST writes the two keys of Triple DES as three.
    fn adopts(&self, key: &mut Vec<u8>) -> bool {
        if self.block_len == 8 && self.key_lens == [16] && key.get(16..) == Some(&key[..8]) {
            key.truncate(16);
        }
        self.key_lens.contains(&key.len())
    }
}
