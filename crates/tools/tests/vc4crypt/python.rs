//! Exchanges files with Python's `cryptography.cobblestone`, an independent implementation.

use std::env;

use crate::common::random_bytes;
use crate::harness::{BATCH, CHUNK, Scratch, assert_ran_on_gpu};
use crate::skip::skip;

const VARIABLE: &str = "VC4_CRYPTO_PYTHON";

fn has_python() -> bool {
    let is_set = env::var_os(VARIABLE).is_some();
    if !is_set {
        skip(&format!("the exchange needs {VARIABLE}, which is not set"));
    }
    is_set
}

/// A command that runs `setup`, and passes standard input `i` through the `cipher` to the output.
fn python(setup: &str, cipher: &str) -> String {
    format!(
        "\"${VARIABLE}\" -c 'import sys; from cryptography.cobblestone import *; \
         i = sys.stdin.buffer; {setup}; c = {cipher}; \
         sys.stdout.buffer.write(c.update(i.read()) + c.finalize())'"
    )
}

fn exchange(bits: u32, len: usize, device: &str) -> [String; 2] {
    let scratch = Scratch::new();
    scratch.write("plain", random_bytes(bits.into(), len));
    let key = format!("k = bytes.fromhex(open(\"{bits}.key\").read())");
    let [encrypt, decrypt] = ["Encryptor", "Decryptor"]
        .map(|role| python(&key, &format!("Cobblestone{bits}{role}(k, b\"\")")));
    [
        format!("vc4crypt encrypt plain -k {bits}.key {device} > a && {decrypt} < a > b"),
        format!("{encrypt} < plain > a && vc4crypt decrypt a -k {bits}.key {device} > b"),
    ]
    .map(|script| scratch.succeeds(&format!("{script} && cmp plain b")))
}

#[test]
fn lengths_around_a_chunk_on_the_gpu() {
    if !has_python() {
        return;
    }
    for bits in [128, 256] {
        for len in [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 3 * CHUNK, 100_001] {
            for said in exchange(bits, len, "--device emulator") {
                assert_ran_on_gpu(&said, len);
            }
        }
    }
}

/// Here the chunk number also outgrows its first byte.
#[test]
fn lengths_around_a_batch() {
    if !has_python() {
        return;
    }
    for (bits, len) in [(128, BATCH - 1), (256, BATCH), (128, BATCH + CHUNK + 1)] {
        exchange(bits, len, "");
    }
}

#[test]
fn a_passphrase_file_opens_by_its_specification() {
    if !has_python() {
        return;
    }
    let setup = "import struct; from cryptography.hazmat.primitives.kdf.argon2 import Argon2id; \
        h = i.read(40); m, t, p, s = struct.unpack(\">12x3I16s\", h); \
        k = Argon2id(salt=s, length=16, iterations=t, lanes=p, memory_cost=m).derive(b\"a b\")";
    let decrypt = python(setup, "Cobblestone128Decryptor(k, h)");
    Scratch::with_file(CHUNK + 1).succeeds(&format!(
        "echo a b | vc4crypt encrypt plain --passphrase-file - > a && {decrypt} < a > b \
         && cmp plain b"
    ));
}
