//! The two environment variables.

use std::path::Path;

use super::enc;
use crate::setup::{Folder, Stats, assert_success};

/// An encryption and a signature.
fn commands() -> [String; 2] {
    [
        format!("{} -in message", enc(128, "ctr")),
        "dgst -sign key.pem message".into(),
    ]
}

#[test]
fn the_cpu_does_the_work_without_a_gpu() {
    let folder = Folder::with_rsa(1024);
    let may_have_gpu = Path::new("/dev/vcio").exists();
    for command in commands() {
        folder.same_on("cpu", &command).assert_cpu_only();
        if !may_have_gpu {
            folder.same_on("auto", &command).assert_cpu_only();
            folder.fails_on("gpu", &command, "operation fail:vc4:0:");
        }
    }
}

#[test]
fn an_unknown_device_is_an_error() {
    let folder = Folder::with_rsa(1024);
    for command in commands() {
        assert_eq!(
            folder.fails_on("abacus", &command, "abacus"),
            Stats::default()
        );
    }
}

#[test]
fn nothing_is_launched_or_printed_unasked() {
    let folder = Folder::new();
    assert_eq!(folder.run("rand 16"), Stats::default());

    let mut list = folder.openssl(
        Some("emulator"),
        "list -providers -verbose -cipher-algorithms",
    );
    let output = list.env_remove("VC4_CRYPTO_STATS").output().unwrap();
    assert_success(&output);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("VideoCore IV GPU provider"));
    let ours = printed.lines().filter(|line| line.contains("@ vc4"));
    // From 3.5 on, the default provider's other ciphers are offered too.
    let others = printed.matches("@ default").count();
    assert!([14, others].contains(&ours.count()));
}

#[test]
fn the_random_generator_keeps_to_its_own_aes() {
    let folder = Folder::new();
    let options = "-provider vc4 -provider default -propquery ?provider=vc4";
    assert_eq!(folder.run("rand 100000"), Stats::default());
    let output = folder.output(None, &format!("rand {options} 100000"));
    assert_success(&output);
    assert_eq!(Stats::printed(&output), Stats::default());

    let choice = "openssl_conf = a\n[a]\nrandom = b\n[b]\nrandom = HMAC-DRBG\ndigest = SHA256\n";
    folder.write("plain.cnf", choice);
    let listed = folder.stock(&format!("list {options} -random-instances"));
    assert!(String::from_utf8_lossy(&listed).contains("HMAC-DRBG"));
}

#[test]
fn jobs_of_one_thread_share_launches() {
    let folder = Folder::new();
    let shows_sharing = |seconds| {
        let speed = format!("speed -mr -seconds {seconds} -elapsed -async_jobs 24 rsa1024");
        let (_, stats) = folder.run_on("emulator-auto", &speed);
        println!("{stats:?}");
        // Alone, a signature takes more than one.
        stats.gpu_bytes / 128 > stats.launches
    };
    // Each job first signs once alone. A busy machine needs longer to outweigh that.
    assert!([1, 4, 16, 64].into_iter().any(shows_sharing));
}
