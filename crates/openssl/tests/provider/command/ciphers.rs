//! AES in `enc`, and in what OpenSSL builds from it.

use super::{enc, hex};
use crate::setup::{Folder, Stats, assert_success, data};

#[test]
fn enc_matches_in_every_mode_and_size() {
    let folder = Folder::new();
    for bits in [128, 192, 256] {
        // Each block of CBC encryption is a pass of its own.
        for (mode, len) in [("ecb", 9001), ("cbc", 333), ("ctr", 9001)] {
            let enc = enc(bits, mode);
            folder.write("plain", data(len));
            folder.same(&format!("{enc} -in plain")).assert_gpu_only();

            folder.write("plain", data(20_000));
            folder.stock(&format!("{enc} -in plain -out secret"));
            folder
                .same(&format!("{enc} -d -in secret"))
                .assert_gpu_only();
        }
    }
}

#[test]
fn ctr_works_ahead_of_small_updates() {
    let folder = Folder::new();
    folder.write("plain", data(1 << 20));
    let stats = folder.same(&format!("{} -in plain", enc(128, "ctr")));
    assert_eq!(stats.gpu_bytes, 1 << 20);
    assert!((1..=16).contains(&stats.launches), "{stats:?}");
}

#[test]
fn bad_input_is_reported_in_openssls_words() {
    let folder = Folder::new();
    let cbc = enc(128, "cbc");
    folder.write("zeros", [0; 32]);
    folder.stock(&format!("{cbc} -nopad -in zeros -out unpadded"));
    let cause = "bad decrypt:vc4:0:the padding is not valid";
    folder.fails_on("emulator", &format!("{cbc} -d -in unpadded"), cause);

    folder.write("short", data(20));
    let cause = "wrong final block length";
    folder.fails_on("emulator", &format!("{cbc} -d -in short"), cause);
}

#[test]
fn speed_runs() {
    let folder = Folder::new();
    for algorithm in [
        "-bytes 16384 -evp aes-128-ctr",
        "-bytes 16384 -evp aes-256-gcm",
        "rsa1024",
    ] {
        let stats = folder.run(&format!("speed -elapsed -seconds 1 {algorithm}"));
        assert!(stats.launches > 1, "{stats:?}");
    }
}

#[test]
fn macs_match() {
    let folder = Folder::new();
    folder.write("message", data(100));
    let input = format!("-macopt hexkey:{} -in message", hex(16));
    folder
        .same(&format!("mac -cipher AES-128-CBC {input} CMAC"))
        .assert_gpu_only();
    let iv = format!("-macopt hexiv:{}", hex(12));
    let stats = folder.same(&format!("mac -cipher AES-128-GCM {iv} {input} GMAC"));
    // Associated data does not count as payload.
    assert!(stats.launches > 0);
}

/// These formats name the cipher by its OID, and hold its IV in ASN.1.
#[test]
fn encrypted_keys_and_messages_are_interchangeable() {
    let folder = Folder::with_key("-algorithm EC -pkeyopt group:P-256");
    let key = hex(32);
    let cms = format!("-secretkey {key} -secretkeyid 01");
    let formats = [
        (
            "key.pem",
            "pkcs8 -topk8 -v2 aes256 -passout pass:word".into(),
            "pkey -passin pass:word".into(),
        ),
        (
            "key.pem",
            "pkey -traditional -aes128 -passout pass:word".into(),
            "pkey -passin pass:word".into(),
        ),
        (
            "message",
            format!("cms -encrypt -binary -aes-192-cbc {cms}"),
            format!("cms -decrypt {cms}"),
        ),
        (
            "message",
            format!("cms -encrypt -binary -aes-256-gcm {cms}"),
            format!("cms -decrypt {cms}"),
        ),
    ];
    for (plain, seal, open) in formats {
        folder
            .run(&format!("{seal} -in {plain} -out sealed"))
            .assert_gpu_only();
        assert_eq!(
            folder.stock(&format!("{open} -in sealed")),
            folder.read(plain)
        );
        folder.same(&format!("{open} -in sealed")).assert_gpu_only();
    }
}

#[test]
fn options_select_the_provider_too() {
    let folder = Folder::with_rsa(1024);
    let with_options = |command: &str, rest: &str| {
        let options = "-provider vc4 -provider default -propquery ?provider=vc4";
        let output = folder.output(None, &format!("{command} {options} {rest}"));
        assert_success(&output);
        (Stats::printed(&output), output.stdout)
    };
    for (command, rest) in [
        (&*enc(256, "ctr"), "-in message"),
        ("dgst -sign key.pem", "message"),
    ] {
        let (stats, printed) = with_options(command, rest);
        assert_eq!(printed, folder.stock(&format!("{command} {rest}")));
        stats.assert_gpu_only();
    }
    // Here nothing keeps OpenSSL's random generator from using our AES.
    assert_ne!(with_options("rand", "32").1, with_options("rand", "32").1);
}
