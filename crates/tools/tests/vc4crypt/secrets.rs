//! Key and passphrase files as people save them.

use crate::harness::{MISUSE, REJECTED, SYSTEM, Scratch, assert_says};

const PASSPHRASE: &str = "caf\u{e9} au lait, no sugar";
const WITH_KEY: &str = "vc4crypt decrypt 128.enc -k secret";
const WITH_PASSPHRASE: &str = "vc4crypt decrypt passphrase-v1-cheap.enc --passphrase-file secret";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// Each line, with every ending and in every encoding, must open the file.
fn check_accepted(scratch: &Scratch, command: &str, lines: &[String]) {
    for line in lines {
        for ending in ["", "\n", "\r\n", "\r", "\r\n \r\n"] {
            let marked = format!("\u{feff}{line}{ending}");
            for contents in [
                format!("{line}{ending}").into_bytes(),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                marked.into_bytes(),
            ] {
                scratch.write("secret", contents);
                scratch.succeeds(command);
            }
        }
    }
}

fn key_digits(scratch: &Scratch) -> String {
    String::from_utf8(scratch.read("128.key"))
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn keys_in_any_dress() {
    let scratch = Scratch::new();
    let key = key_digits(&scratch);
    let lines = [key.to_uppercase(), format!("\n \t{key}\u{a0} ")];
    check_accepted(&scratch, WITH_KEY, &lines);
}

#[test]
fn passphrases_in_any_dress() {
    let other_spelling = "cafe\u{301}\u{a0}au lait, no sugar";
    let lines = [PASSPHRASE.to_owned(), other_spelling.to_owned()];
    check_accepted(&Scratch::new(), WITH_PASSPHRASE, &lines);
}

#[test]
fn malformed_keys_are_refused_without_being_shown() {
    let scratch = Scratch::new();
    let key = key_digits(&scratch);
    for (contents, reason) in [
        (" \r\n".into(), "is empty"),
        (key[1..].into(), "has 31 hex digits, but a key has 32 or 64"),
        (format!("{key}{}", &key[16..]).into(), "has 48 hex digits"),
        (format!("{key}\n{key}\n").into(), "has 2 lines"),
        (
            format!("{key} {key}").into(),
            "character 33 is no hex digit",
        ),
        (format!("0x{key}").into(), "character 2 is no hex digit"),
        (PASSPHRASE.into(), "use --passphrase-file"),
        (utf16(&key, u16::to_le_bytes), "byte-order mark"),
        (vec![0x9c; 16], "neither UTF-8"),
        (key.repeat(200).into(), "more than 4096 bytes"),
    ] {
        scratch.write("secret", contents);
        let said = scratch.fails(MISUSE, WITH_KEY, reason);
        assert!(!said.contains(&key[8..16]), "{said}");
    }
}

#[test]
fn ambiguous_passphrases_are_refused() {
    let scratch = Scratch::new();
    for (contents, reason) in [
        (&b"\n"[..], "is empty"),
        (b"open sesame \r\n", "ends with white space"),
        (b" open sesame", "begins or ends"),
        (b"open\nsesame\n", "has 2 lines"),
        (b"open\tsesame", "invisible character at position 5"),
        (
            b"\xef\xbb\xbf\xef\xbb\xbfopen",
            "invisible character at position 1",
        ),
        (b"open\0\n", "has NUL bytes"),
        (b"caf\xe9", "save it as UTF-8"),
        (b"\xff\xfea\0b", "neither UTF-8"),
        (b"\xff\xfe\x00\xd8a\0", "neither UTF-8"),
    ] {
        scratch.write("secret", contents);
        scratch.fails(
            MISUSE,
            "vc4crypt encrypt -o out --passphrase-file secret",
            reason,
        );
    }
}

#[test]
fn a_secret_may_come_from_a_pipe_that_is_not_the_input() {
    let scratch = Scratch::new();
    scratch.succeeds("cat 128.key | vc4crypt decrypt 128.enc -k -");
    for arguments in ["-k -", "-k /dev/stdin", "128.key -k 128.key"] {
        let script = format!("cat 128.key | vc4crypt encrypt -o out {arguments}");
        scratch.fails(MISUSE, &script, "is also the input");
    }
    scratch.fails(SYSTEM, WITH_KEY, "cannot open the key file \"secret\"");
}

#[test]
fn invisible_characters_are_pointed_out_and_still_count() {
    let scratch = Scratch::new();
    let remark = "has an invisible character at position 4";
    for invisible in ['\u{200e}', '\u{202a}', '\u{ad}', '\u{fe0f}'] {
        scratch.write(
            "secret",
            PASSPHRASE.replace("caf", &format!("caf{invisible}")),
        );
        scratch.fails(REJECTED, WITH_PASSPHRASE, remark);
    }
    let encrypt = "vc4crypt encrypt 128.key -q -f -o out --passphrase-file";
    assert_eq!(scratch.succeeds(&format!("{encrypt} passphrase.txt")), "");
    assert_says(&scratch.succeeds(&format!("{encrypt} secret")), remark);
    let decrypt = "vc4crypt decrypt out -q --passphrase-file secret | cmp - 128.key";
    assert_eq!(scratch.succeeds(decrypt), "");
}
