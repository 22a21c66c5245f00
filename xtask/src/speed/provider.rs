//! `cargo xtask provider`: what the OpenSSL provider adds to calls that it leaves to OpenSSL, and
//! what ASYNC jobs gain.

use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::boards::{CODES, Code};
use super::count::{Target, build_plugin, folder, output};
use super::table::{Table, figure, size};

/// Beside a GPU, longer calls would go there.
const LONGEST_LEFT: usize = 4 << 10;
const LONGEST: usize = 1 << 20;
const JOBS: f64 = 24.0;
/// The bit of `OPENSSL_armcap` for NEON. qemu's Cortex-A53 has AES instructions, and a Pi's has none.
const NEON: &str = "1";

const CONFIGURATION: &str = "openssl_conf = a
[a]
providers = b
alg_section = c
[b]
default = on
vc4 = on
[on]
activate = 1
[c]
default_properties = ?provider=vc4
";

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// A folder with the `cargo` and `rustc` that build for ARM, if not those on the PATH.
    #[arg(long, value_name = "FOLDER")]
    toolchain: Option<PathBuf>,
    /// The folder with `openssl-armel` and `openssl-arm64` that .ci/cross-tools fills. With it,
    /// ARM instructions are counted too.
    #[arg(long, value_name = "FOLDER")]
    arm_openssl: Option<PathBuf>,
}

/// A call, with its cost through the default provider and through ours.
struct Comparison {
    name: String,
    costs: [f64; 2],
}

pub(super) fn run(options: &Options) -> Result<()> {
    let build = [
        "build",
        "--release",
        "--package=vc4-openssl",
        "--features=emulator",
    ];
    output(
        Command::new("cargo")
            .args(build)
            .arg("--target-dir")
            .arg(folder()),
    )?;
    let modules = with_module(folder().join("release"))?;
    output(compiler("cc", &modules).arg("-lcrypto"))?;
    let mut native = Command::new(modules.join("evp"));
    let mut columns = vec![(
        "This machine, ns".to_owned(),
        compare(&mut native, &modules, "time", "auto")?,
    )];
    if let Some(libraries) = &options.arm_openssl {
        build_plugin()?;
        for code in CODES {
            columns.extend(count_on(code, libraries, options.toolchain.as_deref())?);
        }
    }

    let titles = columns.iter().map(|(title, _)| title.as_str());
    let mut table = Table::new(["Call"].into_iter().chain(titles));
    for Comparison { name, .. } in &columns[0].1 {
        let cell = |(_, calls): &(_, Vec<Comparison>)| {
            let call = calls.iter().find(|call| call.name == *name);
            call.map_or_else(
                String::new,
                |&Comparison {
                     costs: [theirs, ours],
                     ..
                 }| {
                    let share = 100.0 * (ours / theirs - 1.0);
                    format!("{} {:+.0} ({share:+.1}%)", figure(theirs), ours - theirs)
                },
            )
        };
        table.row(name, columns.iter().map(cell));
    }
    println!("{table}");
    for path in ["direct", "drm"] {
        let rate = figure(signatures_in_jobs(&modules, path)?);
        println!("{JOBS} jobs, {path}: {rate} RSA-2048 signatures a second of modelled GPU time");
    }
    Ok(())
}

/// Gives the built module the name that OpenSSL looks for.
fn with_module(folder: PathBuf) -> Result<PathBuf> {
    if !folder.join("vc4.so").exists() {
        symlink("libvc4.so", folder.join("vc4.so"))?;
    }
    Ok(folder)
}

fn compiler(program: &str, folder: &Path) -> Command {
    let mut compiler = Command::new(program);
    compiler.args(["-O2", "xtask/workloads/evp.c", "-o"]);
    compiler.arg(folder.join("evp"));
    compiler
}

fn count_on(
    code: Code,
    libraries: &Path,
    toolchain: Option<&Path>,
) -> Result<Vec<(String, Vec<Comparison>)>> {
    let target = Target::of(code);
    let (debian, capabilities) = match code {
        Code::ARMv6 => ("armel", "0"),
        Code::AArch64 => ("arm64", NEON),
    };
    let libraries = libraries.join(format!("openssl-{debian}/usr/lib/{}", target.gcc));
    let mut cargo = target.cargo("vc4-openssl", toolchain)?;
    cargo.args(["--features=emulator", "--crate-type=cdylib", "--", "-L"]);
    output(cargo.arg(&libraries))?;
    let modules = with_module(target.built())?;
    // The calls' declarations are the same for every processor.
    let own_headers = format!("-idirafter/usr/include/{}-linux-gnu", env::consts::ARCH);
    output(
        compiler(&format!("{}-gcc", target.gcc), &modules)
            .args(["-idirafter/usr/include", &own_headers])
            .arg(libraries.join("libcrypto.so.3")),
    )?;
    let count = |(title, device)| {
        let mut qemu = target.qemu();
        qemu.args(["-E", &format!("LD_LIBRARY_PATH={}", libraries.display())]);
        qemu.env("OPENSSL_armcap", capabilities)
            .arg(modules.join("evp"));
        let calls = compare(&mut qemu, &modules, "count", device)?;
        Ok((format!("{code:?} instructions, {title}"), calls))
    };
    let machines = [("no GPU", "auto"), ("GPU", "emulator-auto")];
    machines.into_iter().map(count).collect()
}

fn compare(evp: &mut Command, modules: &Path, how: &str, device: &str) -> Result<Vec<Comparison>> {
    let longest = if device == "auto" {
        LONGEST
    } else {
        LONGEST_LEFT
    };
    evp.args([how, &longest.to_string()]);
    evp.env("OPENSSL_CONF", "/dev/null");
    let printed = output(
        evp.env("OPENSSL_MODULES", modules)
            .env("VC4_CRYPTO_DEVICE", device),
    )?;
    let comparison = |lines: &str| {
        let (name, len) = lines.lines().next()?.split_once(' ')?;
        // Of the plugin's counts, the first has all instructions outside the library's phases.
        let costs = lines
            .lines()
            .rev()
            .map(|lap| lap.split(' ').nth(1)?.parse().ok());
        let [ours, theirs] = costs.take(2).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Comparison {
            name: format!("{name} {}", size(len.parse().ok()?)),
            costs: [theirs, ours],
        })
    };
    let calls: Option<_> = printed.split("call ").skip(1).map(comparison).collect();
    calls.with_context(|| format!("evp printed:\n{printed}"))
}

/// Leaves out the signature that `openssl speed` first makes with each job's key, one at a time.
fn signatures_in_jobs(modules: &Path, path: &str) -> Result<f64> {
    let (lone_count, lone_seconds) = signatures(modules, path, "-seconds 1")?;
    let (count, seconds) = signatures(modules, path, &format!("-seconds 15 -async_jobs {JOBS}"))?;
    Ok((count - JOBS) / (seconds - JOBS * lone_seconds / lone_count))
}

/// Their number and their GPU time. The verifications that follow stay on the CPU.
fn signatures(modules: &Path, path: &str, options: &str) -> Result<(f64, f64)> {
    fs::write(modules.join("vc4.cnf"), CONFIGURATION)?;
    let speed = Command::new("openssl")
        .args(format!("speed -mr -elapsed {options} rsa2048").split(' '))
        .env("OPENSSL_CONF", modules.join("vc4.cnf"))
        .env("OPENSSL_MODULES", modules)
        .envs([
            ("VC4_CRYPTO_DEVICE", "emulator-auto"),
            ("VC4_CRYPTO_STATS", "2"),
        ])
        .env("VC4_CRYPTO_PATH", path)
        .output()?;
    let said = String::from_utf8_lossy(&speed.stderr);
    ensure!(speed.status.success(), "{said}");
    let total = |name| {
        let mut values = said
            .split_whitespace()
            .filter_map(|word| word.strip_prefix(name));
        let total = values.next().and_then(|value| value.parse::<f64>().ok());
        total.with_context(|| format!("no {name} in:\n{said}"))
    };
    Ok((
        total("gpu_bytes=")? / 256.0,
        total("gpu_microseconds=")? / 1e6,
    ))
}
