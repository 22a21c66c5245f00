//! Sequences of calls on one cipher context.

use std::ffi::c_int;

use super::Script;
use crate::evp::context::{Context, DECRYPT, ENCRYPT};
use crate::evp::gcm::{IV_GEN, SET_IV_FIXED, TLS1_AAD, expect_tag, tag};

const SET_IV_INV: c_int = 0x18;

/// Who has the real key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keys {
    /// OpenSSL too, so even its results that depend on the processor must be the same.
    Shared,
    Ours,
}

struct Run<'a> {
    script: &'a mut Script,
    keys: Keys,
    name: String,
    context: Context,
    direction: c_int,
    key: Vec<u8>,
}

pub(super) fn sequence(script: &mut Script, keys: Keys) {
    let mode = script.pick(&[
        "ECB", "CBC", "CBC", "CTR", "CTR", "XTS", "GCM", "GCM", "GCM",
    ]);
    let bits = script.pick(&[128, 256, if mode == "XTS" { 128 } else { 192 }]);
    let (name, direction) = (
        format!("AES-{bits}-{mode}"),
        script.pick(&[ENCRYPT, DECRYPT]),
    );
    script.note(&name, direction);
    let mut run = Run {
        context: Context::bare(&name, direction),
        script,
        keys,
        name,
        direction,
        key: Vec::new(),
    };
    if run.script.one_in(8) {
        run.finish();
    }
    run.init(true, true);
    for _ in 0..25 {
        match (run.script.below(10), mode) {
            (0..=3, _) => run.update(),
            (4, _) => run.look(),
            (5, _) if run.script.one_in(2) => run.context = run.context.copy(),
            (5, _) => run.finish(),
            (_, "GCM") => run.gcm_step(),
            _ => run.plain_step(mode),
        }
    }
    run.finish();
}

impl Run<'_> {
    /// Now and then long enough for the GPU under `auto`.
    fn input(&mut self) -> Vec<u8> {
        let len = match self.script.below(8) {
            0 => 16 * self.script.below(4),
            1 => 12 * 1024 + 16 * self.script.below(4),
            2 => 12 * 1024 + self.script.below(50),
            _ => self.script.below(50),
        };
        self.script.bytes(len)
    }

    fn init(&mut self, has_key: bool, has_iv: bool) {
        let iv = self.script.bytes(self.context.0.iv_length());
        if has_key {
            self.key = self.script.bytes(self.context.0.key_length());
        }
        let (key, iv) = (has_key.then_some(&self.key[..]), has_iv.then_some(&iv[..]));
        let status = self.context.init(self.direction, key, iv);
        (self.script).note(("init", self.direction, has_key, has_iv), status);
    }

    fn update(&mut self) {
        let input = self.input();
        let offset = self.script.pick(&[0, input.len() + 32]);
        // In place, OpenSSL's output runs over input that it has yet to read if it holds any.
        let has_blocks = self.context.0.block_size() > 1;
        let output =
            (self.context).update_at(&input, if has_blocks { input.len() + 32 } else { offset });
        self.script.note(("update", input.len()), output);
    }

    fn finish(&mut self) {
        let output = self.context.finish();
        let has_failed = self.script.note("finish", output).is_none();
        // A refused tag leaves OpenSSL with a hash that means nothing, and us with no message.
        if has_failed && self.name.ends_with("GCM") && !self.key.is_empty() {
            self.init(false, true);
        }
    }

    fn look(&mut self) {
        let numbers = [
            c"num",
            c"padding",
            c"ivlen",
            c"keylen",
            c"taglen",
            c"tlsaadpad",
            c"iv-generated",
        ];
        for name in numbers {
            self.script.note(name, self.context.get(name, true));
        }
        for name in [c"iv", c"updated-iv"] {
            self.script.note(name, self.context.get(name, false));
        }
    }

    fn plain_step(&mut self, mode: &str) {
        match self.script.below(8) {
            0 => {
                let (has_key, has_iv) = (self.script.one_in(2), self.script.one_in(2));
                if has_key || mode == "CTR" || self.keys == Keys::Shared {
                    self.direction = self.script.pick(&[ENCRYPT, DECRYPT]);
                }
                self.init(has_key, has_iv);
            }
            1 => self.context.0.set_padding(self.script.one_in(2)),
            2 => {
                let iv = self.script.bytes(self.context.0.iv_length());
                self.script.note("write IV", self.context.overwrite_iv(&iv));
            }
            3 => {
                let mut input = self.input();
                if mode == "CBC" {
                    input.truncate(input.len() / 16 * 16);
                }
                let output = self.context.raw(Some(&input));
                self.script.note(("raw", input.len()), output);
            }
            4 if mode == "CTR" && self.keys == Keys::Shared => {
                let used = self.script.below(16) as u32;
                self.script
                    .note(("num", used), self.context.set(c"num", used));
            }
            _ => self.round_trip(),
        }
    }

    /// Decrypts, in pieces, a message that is valid or nearly so.
    fn round_trip(&mut self) {
        let is_gcm = self.name.ends_with("GCM");
        let (plaintext, associated) = ([self.input(), self.input()].concat(), self.input());
        let iv = self.script.bytes(self.context.0.iv_length());
        let mut sealer = Context::bare(&self.name, ENCRYPT);
        if is_gcm {
            sealer.0.set_iv_length(iv.len()).unwrap();
        }
        assert!(sealer.init(ENCRYPT, Some(&self.key), Some(&iv)));
        assert!(!is_gcm || sealer.associate(&associated));
        let sealed = [sealer.update(&plaintext), sealer.finish()];
        let sealed = self.script.note("seal", sealed).into_iter().flatten();
        let sealed: Vec<u8> = sealed.flatten().collect();

        self.direction = DECRYPT;
        assert!(self.context.init(DECRYPT, Some(&self.key), Some(&iv)));
        if is_gcm {
            let mut tag = tag(&mut sealer, self.script.pick(&[16, 16, 12, 1])).unwrap();
            tag[0] ^= u8::from(self.script.one_in(4));
            let taken = [
                self.context.associate(&associated),
                expect_tag(&mut self.context, &tag),
            ];
            self.script.note("expect", taken);
        }
        let mut rest = &sealed[..];
        while !rest.is_empty() {
            let len = self.input().len().clamp(1, rest.len());
            let output = self.context.update(rest.split_off(..len).unwrap());
            self.script.note(("open", len), output);
        }
        self.finish();
    }

    fn control(&mut self, command: c_int, argument: c_int, data: &[u8]) -> bool {
        let answer = self.context.control(command, argument, data);
        self.script.note((command, argument), answer).is_some()
    }

    fn gcm_step(&mut self) {
        let (bytes, iv_len) = (self.script.bytes(20), self.context.0.iv_length());
        match self.script.below(13) {
            0 | 1 => {
                self.direction = self.script.pick(&[ENCRYPT, DECRYPT]);
                // Under a new key, OpenSSL would go on with no IV at all.
                let has_iv = !self.script.one_in(4);
                let has_key = has_iv && self.script.one_in(2);
                self.init(has_key, has_iv);
            }
            2 => {
                let input = self.input();
                let status = self.context.associate(&input);
                self.script.note(("associate", input.len()), status);
            }
            3 => {
                self.finish();
                let len = self.script.pick(&[16, 16, 4, 17]);
                self.script.note("tag", tag(&mut self.context, len));
            }
            4 => {
                let tag = &bytes[..self.script.pick(&[16, 8, 17])];
                self.script
                    .note("set tag", expect_tag(&mut self.context, tag));
            }
            5 => {
                let len = self.script.pick(&[12, 12, 16, 8]);
                self.script.note(
                    ("IV length", len),
                    self.context.0.set_iv_length(len).is_ok(),
                );
                self.init(false, true);
            }
            6 => drop(self.control(SET_IV_FIXED, -1, &bytes[..iv_len])),
            7 => drop(self.control(IV_GEN, 8, &bytes)),
            8 => drop(self.control(SET_IV_INV, 8, &bytes)),
            9 => {
                let input = self.input();
                let output = self.context.raw(Some(&input));
                self.script.note(("raw", input.len()), output);
            }
            10 => self.record(&bytes[..iv_len]),
            _ => self.round_trip(),
        }
    }

    /// Seals a TLS 1.2 record and opens it.
    fn record(&mut self, iv: &[u8]) {
        let mut record = [&[0; 8], &self.input()[..], &[0; 16]].concat();
        for (direction, hidden) in [(ENCRYPT, 16), (DECRYPT, 0)] {
            self.direction = direction;
            self.init(false, false);
            if !self.script.one_in(8) {
                self.control(SET_IV_FIXED, -1, iv);
            }
            let len = (record.len() - hidden) as u16;
            self.control(TLS1_AAD, 13, &[&[9; 11], &len.to_be_bytes()[..]].concat());
            let offset = if self.script.one_in(8) {
                record.len()
            } else {
                0
            };
            let output = self.context.update_buffer(&record, offset);
            let (output, _) = self.script.note(("record", len, offset), output);
            record = output[..record.len()].to_vec();
            record[9] ^= u8::from(self.script.one_in(4));
        }
    }
}
