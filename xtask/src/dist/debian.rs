//! Makes a Debian package of a prefix.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::build::Binaries;
use super::{Arch, PROGRAM, output_of, version};

const DESCRIPTION: &str = "\
file encryption on the GPU of the Raspberry Pi 0 to 3
 Encrypts files and backups with AES-GCM, under a key, a passphrase or RSA
 public keys. It uses the VideoCore IV GPU where it can, and else the CPU.";

const ABOUT_THE_PROVIDER: &str = "
 .
 The package also holds the OpenSSL 3 provider \"vc4\", and does not enable it.";

/// Moves the prefix away.
pub(super) fn pack(prefix: &Path, arch: Arch, binaries: &Binaries, package: &Path) -> Result<()> {
    let root = prefix.with_file_name("debian");
    for folder in [&root, &root.join("DEBIAN")] {
        fs::create_dir(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
    }
    fs::write(
        root.join("DEBIAN/control"),
        control(prefix, arch, binaries)?,
    )?;
    fs::rename(prefix, root.join("usr"))?;
    let mut dpkg = Command::new("dpkg-deb");
    output_of(
        dpkg.args(["--root-owner-group", "-Zgzip", "--build"])
            .args([&root, package]),
    )?;
    Ok(())
}

fn control(prefix: &Path, arch: Arch, binaries: &Binaries) -> Result<String> {
    let usage = output_of(
        Command::new("du")
            .args(["-sk", "--apparent-size"])
            .arg(prefix),
    )?;
    let kibibytes = usage.split('\t').next().unwrap_or_default();
    // Only libcrypto loads the provider, so the package need not depend on that.
    let depends = match oldest_glibc(binaries)? {
        Some(minor) => format!("Depends: libc6 (>= 2.{minor}), libgcc-s1\n"),
        None => String::new(),
    };
    let provider = binaries
        .provider
        .as_ref()
        .map_or("", |_| ABOUT_THE_PROVIDER);
    Ok(format!(
        "Package: {PROGRAM}\n\
         Version: {}\n\
         Architecture: {}\n\
         Maintainer: The vc4-crypto maintainers\n\
         Installed-Size: {kibibytes}\n\
         {depends}\
         Section: utils\n\
         Priority: optional\n\
         Description: {DESCRIPTION}{provider}\n",
        version(),
        arch.name(),
    ))
}

/// The minor version that the binaries need, or `None` if they are static.
fn oldest_glibc(binaries: &Binaries) -> Result<Option<u32>> {
    let mut readelf = Command::new("readelf");
    readelf
        .arg("--version-info")
        .arg(&binaries.program)
        .args(&binaries.provider);
    let listing = output_of(&mut readelf)?;
    let minor = |word: &str| word.strip_prefix("GLIBC_2.")?.parse().ok();
    Ok(listing.split_whitespace().filter_map(minor).max())
}
