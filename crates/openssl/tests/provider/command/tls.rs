//! `s_server` and `s_client` on loopback, each against the other without the provider.

use std::io::{BufRead, BufReader};
use std::process::{Child, Output, Stdio};
use std::{fs, thread};

use crate::setup::{Folder, Stats, assert_success};

/// Ends the server if a test fails.
struct Server(Option<Child>);

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(mut server) = self.0.take() {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}

/// Fetches the file `page`, and returns what the server and the client printed.
fn fetch(folder: &Folder, devices: [Option<&str>; 2], options: &str) -> [Output; 2] {
    println!("{devices:?}: {options}");
    let serve = "s_server -accept 127.0.0.1:0 -naccept 1 -WWW -cert a.pem -key key.pem";
    let mut command = folder.openssl(devices[0], &format!("{serve} {options}"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = Server(Some(command.spawn().unwrap()));
    let stdout = server.0.as_mut().unwrap().stdout.take().unwrap();
    let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned()));
    thread::spawn(move || lines.count());

    let connect = format!("s_client -connect {} -quiet {options}", address.unwrap());
    let mut client = folder.openssl(
        devices[1],
        &format!("{connect} -CAfile a.pem -verify_return_error"),
    );
    let client = client
        .stdin(fs::File::open(folder.path("request")).unwrap())
        .output()
        .unwrap();
    assert_success(&client);
    assert!(client.stdout.ends_with(&folder.read("page")));
    [server.0.take().unwrap().wait_with_output().unwrap(), client]
}

/// Returns the statistics of the provider as the server, and as the client.
fn exchange(options: &str, page_len: usize) -> [Stats; 2] {
    let folder = Folder::with_page(page_len);
    let [server, _] = fetch(&folder, [Some("emulator"), None], options);
    let [_, client] = fetch(&folder, [None, Some("emulator")], options);
    [server, client].map(|output| {
        assert_success(&output);
        let stats = Stats::printed(&output);
        assert!(
            stats.launches > 0 && stats.gpu_bytes > page_len as u64,
            "{stats:?}"
        );
        stats
    })
}

#[test]
fn tls_1_3() {
    exchange("-tls1_3 -ciphersuites TLS_AES_256_GCM_SHA384", 40_000)
        .into_iter()
        .for_each(Stats::assert_gpu_only);
}

#[test]
fn a_server_may_work_in_jobs() {
    let folder = Folder::with_page(40_000);
    for version in ["-tls1_2", "-tls1_3"] {
        // `s_server` takes a pause in its last write for a failure, and sends no closing alert.
        let options = format!("{version} -async -ignore_unexpected_eof");
        let [server, _] = fetch(&folder, [Some("emulator"), None], &options);
        assert_success(&server);
        Stats::printed(&server).assert_gpu_only();
    }
}

#[test]
fn tls_1_2_with_gcm() {
    exchange("-tls1_2 -cipher ECDHE-RSA-AES128-GCM-SHA256", 40_000)
        .into_iter()
        .for_each(Stats::assert_gpu_only);
}

#[test]
fn tls_1_2_with_cbc_and_the_mac_outside_or_inside() {
    for order in ["", "-no_etm"] {
        let options = format!("-tls1_2 -cipher ECDHE-RSA-AES256-SHA384 {order}");
        exchange(&options, 2000)
            .into_iter()
            .for_each(Stats::assert_gpu_only);
    }
}

#[test]
fn tls_1_2_with_v15_key_transport() {
    let both = exchange("-tls1_2 -cipher AES128-GCM-SHA256", 2000);
    assert_eq!(both.map(|stats| stats.cpu_bytes), [256, 256]);
}
