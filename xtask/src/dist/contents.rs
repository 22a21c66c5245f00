//! The files that get installed, as they lie under a prefix such as `/usr`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap_complete::Shell;

use super::build::Binaries;
use super::{PROGRAM, output_of, workspace};

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/vc4crypt"),
    (Shell::Fish, "share/fish/vendor_completions.d/vc4crypt.fish"),
    (Shell::Zsh, "share/zsh/vendor-completions/_vc4crypt"),
];

/// OpenSSL looks here, but loads the provider only when it is told to.
const PROVIDER: &str = "lib/aarch64-linux-gnu/ossl-modules/vc4.so";

pub(super) fn lay_out(prefix: &Path, binaries: &Binaries) -> Result<()> {
    let write = |path: &str, contents: &[u8]| -> Result<()> {
        let path = prefix.join(path);
        fs::create_dir_all(path.parent().expect("it is under the prefix"))?;
        Ok(fs::write(path, contents)?)
    };
    let read = |path: &Path| {
        fs::read(workspace().join(path)).with_context(|| format!("cannot read {}", path.display()))
    };

    write("bin/vc4crypt", &read(&binaries.program)?)?;
    let mut manuals = vec!["vc4crypt.md", "file-format.md", "setup.md"];
    if let Some(provider) = &binaries.provider {
        write(PROVIDER, &read(provider)?)?;
        manuals.push("openssl.md");
    }
    for name in manuals {
        write(
            &format!("share/doc/vc4crypt/{name}"),
            &read(&Path::new("docs").join(name))?,
        )?;
    }
    let licences = [
        read("LICENSE-MIT".as_ref())?,
        read("LICENSE-APACHE".as_ref())?,
    ];
    let choice = b"vc4crypt is licensed under either of these two licences, at your option.\n";
    write(
        "share/doc/vc4crypt/copyright",
        &[choice, &licences[0][..], &licences[1]].join(&b'\n'),
    )?;

    for (shell, path) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut vc4_tools::command_line(), PROGRAM, &mut script);
        write(path, &script)?;
    }
    write_man_pages(prefix.join("share/man/man1"))?;

    // The builder's umask must not reach the board.
    output_of(
        Command::new("chmod")
            .args(["-R", "u=rwX,go=rX"])
            .arg(prefix),
    )?;
    output_of(
        Command::new("chmod")
            .arg("755")
            .arg(prefix.join("bin/vc4crypt")),
    )?;
    Ok(())
}

fn write_man_pages(folder: PathBuf) -> Result<()> {
    fs::create_dir_all(&folder)?;
    clap_mangen::generate_to(vc4_tools::command_line(), &folder)?;
    output_of(Command::new("gzip").arg("-9nr").arg(folder))?;
    Ok(())
}
