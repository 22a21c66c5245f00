//! Cross-compiles with what `.ci/cross-tools` has installed.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Arch, PROGRAM, output_of, workspace};

pub(super) struct Binaries {
    pub(super) program: PathBuf,
    pub(super) provider: Option<PathBuf>,
}

struct Tools {
    rust: PathBuf,
    zig: PathBuf,
    libcrypto: PathBuf,
}

impl Tools {
    fn find() -> Result<Self> {
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = cache.context("there is no home folder")?.join("vc4-crypto");
        let rust = variable("VC4_CI_RUST").unwrap_or_else(|| cache.join("rust-1.89"));
        let tools = Self {
            rust: rust.join("bin"),
            zig: cache.join("zig/bin"),
            libcrypto: cache.join("openssl-arm64/usr/lib/aarch64-linux-gnu"),
        };
        for folder in [&tools.rust, &tools.zig, &tools.libcrypto] {
            ensure!(
                folder.is_dir(),
                "{} is missing; run .ci/cross-tools",
                folder.display()
            );
        }
        Ok(tools)
    }
}

pub(super) fn binaries(arch: Arch) -> Result<Binaries> {
    let tools = Tools::find()?;
    let (mut cargo, target) = match arch {
        // Debian's C library and start files for armhf are ARMv7. Zig builds musl for ARMv6.
        Arch::Armhf => {
            let mut cargo = Command::new(tools.zig.join("cargo-zigbuild"));
            cargo.args(["zigbuild", "-Zbuild-std=std"]);
            cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Clink-self-contained=no");
            (cargo, "arm-unknown-linux-musleabihf")
        }
        Arch::Arm64 => {
            let mut cargo = Command::new(tools.rust.join("cargo"));
            cargo.args(["build", "--package=vc4-openssl"]);
            cargo.env(
                "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
                "aarch64-linux-gnu-gcc",
            );
            cargo.env(
                "CARGO_ENCODED_RUSTFLAGS",
                format!("-Lnative={}", tools.libcrypto.display()),
            );
            (cargo, "aarch64-unknown-linux-gnu")
        }
    };

    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = [tools.rust.clone(), tools.zig]
        .into_iter()
        .chain(env::split_paths(&inherited));
    let builds = env::var_os("CARGO_TARGET_DIR").map_or(workspace().join("target"), PathBuf::from);
    let builds = std::path::absolute(builds.join("dist"))?;
    cargo
        .args([
            "--package=vc4-tools",
            "--locked",
            "--target",
            target,
            "--release",
        ])
        .current_dir(workspace())
        .env("PATH", env::join_paths(path)?)
        .env("CARGO", tools.rust.join("cargo"))
        // For -Zbuild-std. Were it set for one target only, each would rebuild the macros.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", &builds)
        .env("CARGO_PROFILE_RELEASE_STRIP", "true");
    output_of(&mut cargo)?;

    let folder = builds.join(target).join("release");
    Ok(Binaries {
        program: folder.join(PROGRAM),
        provider: (arch == Arch::Arm64).then(|| folder.join("libvc4.so")),
    })
}
