//! Tests that run the `openssl` on the path.

mod ciphers;
mod devices;
mod keys;
mod nginx;
mod rsa;
mod tls;

use std::process::{Command, Output};

use crate::setup::{Folder, Stats, assert_success, data};

impl Folder {
    /// With `key.pem`, its public half `public.pem`, and a `message`.
    fn with_key(options: &str) -> Self {
        let folder = Self::new();
        folder.stock(&format!("genpkey -out key.pem {options}"));
        folder.stock("pkey -in key.pem -pubout -out public.pem");
        folder.write("message", data(32));
        folder
    }

    fn with_rsa(bits: u32) -> Self {
        Self::with_key(&format!("-algorithm RSA -pkeyopt rsa_keygen_bits:{bits}"))
    }

    /// With a server's key, its certificate `a.pem`, a `page` and the `request` for it.
    fn with_page(len: usize) -> Self {
        let folder = Self::with_rsa(2048);
        folder.stock("req -x509 -key key.pem -subj /CN=localhost -out a.pem");
        folder.write("request", "GET /page HTTP/1.0\r\n\r\n");
        folder.write("page", data(len));
        folder
    }

    fn openssl(&self, device: Option<&str>, arguments: &str) -> Command {
        let mut command = self.command("openssl", device);
        command.args(arguments.split_whitespace());
        command
    }

    fn output(&self, device: Option<&str>, arguments: &str) -> Output {
        // Shown if the test fails.
        println!("{device:?}: openssl {arguments}");
        self.openssl(device, arguments)
            .output()
            .expect("openssl is not installed")
    }

    /// What OpenSSL prints without the provider.
    #[track_caller]
    fn stock(&self, arguments: &str) -> Vec<u8> {
        let output = self.output(None, arguments);
        assert_success(&output);
        output.stdout
    }

    #[track_caller]
    fn run_on(&self, device: &str, arguments: &str) -> (Vec<u8>, Stats) {
        let output = self.output(Some(device), arguments);
        assert_success(&output);
        let stats = Stats::printed(&output);
        (output.stdout, stats)
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> Stats {
        self.run_on("emulator", arguments).1
    }

    /// Checks that the provider does not change what is printed.
    #[track_caller]
    fn same_on(&self, device: &str, arguments: &str) -> Stats {
        let (printed, stats) = self.run_on(device, arguments);
        assert!(!printed.is_empty() && printed == self.stock(arguments));
        stats
    }

    #[track_caller]
    fn same(&self, arguments: &str) -> Stats {
        self.same_on("emulator", arguments)
    }

    #[track_caller]
    fn fails_on(&self, device: &str, arguments: &str, cause: &str) -> Stats {
        let output = self.output(Some(device), arguments);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && stderr.contains(cause),
            "{stderr}"
        );
        Stats::printed(&output)
    }
}

fn hex(len: usize) -> String {
    data(len).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The arguments of `enc` for AES.
fn enc(bits: usize, mode: &str) -> String {
    let iv = if mode == "ecb" {
        String::new()
    } else {
        format!("-iv {}", hex(16))
    };
    format!("enc -aes-{bits}-{mode} -K {} {iv}", hex(bits / 8))
}
