//! nginx with two workers, on a socket in the test's folder.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::setup::{Folder, assert_success};

const WORKERS: usize = 2;

const CONFIGURATION: &str = "
daemon off;
worker_processes 2;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    fastcgi_temp_path fastcgi;
    proxy_temp_path proxy;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {
        listen unix:SOCKET ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate a.pem;
        ssl_certificate_key key.pem;
        root .;
        add_header Worker $pid;
    }
}
";

struct Master(Child);

impl Master {
    fn signal(&self, signal: Signal) -> nix::Result<()> {
        kill(Pid::from_raw(self.0.id() as i32), signal)
    }
}

/// Ends the server if a test fails.
impl Drop for Master {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            let _ = self.signal(Signal::SIGTERM);
            let _ = self.0.wait();
        }
    }
}

/// Fetches the page, and returns the process that served it.
fn fetch(folder: &Folder, version: &str) -> u32 {
    let connect =
        format!("s_client -unix socket -quiet {version} -CAfile a.pem -verify_return_error");
    let request = fs::File::open(folder.path("request")).unwrap();
    let output = folder
        .openssl(None, &connect)
        .stdin(request)
        .output()
        .unwrap();
    assert_success(&output);
    assert!(output.stdout.ends_with(&folder.read("page")));
    let reply = String::from_utf8_lossy(&output.stdout);
    let worker = reply.lines().find_map(|line| line.strip_prefix("Worker: "));
    worker.unwrap().parse().unwrap()
}

/// Fetches by both versions at once, until so many workers have served.
fn fetch_until(folder: &Folder, served: &mut BTreeSet<u32>, count: usize) {
    for _ in 0..100 {
        served.extend(thread::scope(|scope| {
            let clients = ["-tls1_2", "-tls1_3", "-tls1_2", "-tls1_3"];
            let clients = clients.map(|version| scope.spawn(|| fetch(folder, version)));
            clients.map(|client| client.join().unwrap())
        }));
        if served.len() == count {
            return;
        }
    }
    panic!("only {served:?} have served");
}

#[test]
fn each_worker_launches_across_a_reload() {
    let folder = Folder::with_page(100_000);
    let socket = folder.path("socket");
    folder.write(
        "nginx.conf",
        CONFIGURATION.replace("SOCKET", socket.to_str().unwrap()),
    );
    // Under root, the workers become another user.
    fs::set_permissions(folder.path(""), fs::Permissions::from_mode(0o755)).unwrap();

    let mut command = folder.command("/usr/sbin/nginx", Some("emulator-auto"));
    command
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(folder.path(""));
    command.env("VC4_CRYPTO_STATS", "2").stdin(Stdio::null());
    command.stderr(fs::File::create(folder.path("log")).unwrap());
    let mut master = Master(command.spawn().expect("nginx is not installed"));
    let log = || String::from_utf8_lossy(&folder.read("log")).into_owned();
    let has_started = (0..1000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        folder.path("nginx.pid").exists()
    });
    assert!(has_started, "{}", log());

    let mut served = BTreeSet::new();
    fetch_until(&folder, &mut served, WORKERS);
    master.signal(Signal::SIGHUP).unwrap();
    fetch_until(&folder, &mut served, 2 * WORKERS);
    master.signal(Signal::SIGQUIT).unwrap();
    assert!(master.0.wait().unwrap().success());

    let log = log();
    println!("{log}");
    let has_launched = |process: u32| {
        let line = log
            .lines()
            .find(|line| line.ends_with(&format!(" pid={process}")));
        !line
            .expect("each process prints its totals")
            .contains("launches=0 ")
    };
    assert!(served.into_iter().all(has_launched));
    assert!(!has_launched(master.0.id()));
}
