//! Signs files in one batch, and writes each signature to FILE.sig.
//!
//! ```sh
//! cargo run --release --example sign_files -- key.pem *.tar.gz
//! openssl dgst -sha256 -prverify key.pem -signature a.tar.gz.sig a.tar.gz
//! ```
//!
//! `VC4_CRYPTO_DEVICE` chooses the device.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use sha2::{Digest, Sha256};
use vc4_crypto::{Pkcs1v15, Vc4Rsa, read_rsa_private_key};

/// Signs files with PKCS#1 v1.5 and SHA-256, and writes each signature to FILE.sig.
#[derive(Parser)]
struct Arguments {
    /// An unencrypted RSA private key: PKCS#8 or PKCS#1, in PEM or DER, of at most 1 MiB
    key: PathBuf,
    /// The files to sign
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut status = ExitCode::SUCCESS;
    let mut fail = |path: &Path, error: &dyn Error| {
        eprintln!("{}: {error}", path.display());
        status = ExitCode::FAILURE;
    };
    let key = match load_key(&arguments.key) {
        Ok(key) => key,
        Err(error) => {
            fail(&arguments.key, &*error);
            return status;
        }
    };

    let (paths, digests): (Vec<_>, Vec<_>) = (arguments.files.iter())
        .filter_map(|path| Some((path, hash(path).map_err(|error| fail(path, &error)).ok()?)))
        .unzip();
    let signatures = key.sign_prehash_batch(&Pkcs1v15::new::<Sha256>(), &digests);

    for (path, signature) in paths.into_iter().zip(signatures) {
        let mut target = path.clone();
        target.as_mut_os_string().push(".sig");
        match signature.map(|signature| fs::write(&target, signature)) {
            Ok(Ok(())) => println!("{}", target.display()),
            Ok(Err(error)) => fail(&target, &error),
            Err(error) => fail(path, &error),
        }
    }
    status
}

fn load_key(path: &Path) -> Result<Vc4Rsa, Box<dyn Error>> {
    Ok(Vc4Rsa::new(read_rsa_private_key(File::open(path)?)?)?)
}

fn hash(path: &Path) -> io::Result<[u8; 32]> {
    let mut file = BufReader::new(File::open(path)?);
    let mut digest = Sha256::new();
    while let chunk @ [_, ..] = file.fill_buf()? {
        digest.update(chunk);
        let len = chunk.len();
        file.consume(len);
    }
    Ok(digest.finalize().into())
}
