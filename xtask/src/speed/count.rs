//! Counts the host's instructions: builds xtask/workloads for ARM, and runs it under qemu.
//!
//! A plugin counts the instructions and system calls of all threads, by step, and leaves out the
//! emulator's. AES is counted up to 640 KiB, and RSA up to 24 operations (2 for RSA-4096 private).
//!
//! This needs Rust with `rust-src` and the standard library for `aarch64-unknown-linux-gnu`, and
//! Debian 12's `qemu-user`, `gcc-aarch64-linux-gnu`, `libc6-dev-arm64-cross`,
//! `gcc-arm-linux-gnueabi` and `libc6-dev-armel-cross`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use workloads::{Point, Route, Row};

use super::boards::{CODES, Code};
use super::data::{HostRecord, Processor, counted_amounts, routes, set_up_point};
use super::measure::in_parallel;
use crate::generated::workspace_root;

/// No Pi with this GPU has AES instructions, but qemu's Cortex-A53 does.
const RUST_FLAGS: [&str; 3] = [
    "-Csymbol-mangling-version=v0",
    "--cfg=aes_backend=\"soft\"",
    "--cfg=polyval_backend=\"soft\"",
];

pub(super) struct Target {
    rust: &'static str,
    pub(super) gcc: &'static str,
    qemu: [&'static str; 3],
    /// Whether the standard library is built from source, so that it need not be installed.
    build_std: bool,
}

impl Target {
    pub(super) fn of(code: Code) -> Self {
        match code {
            // Soft-float, because Debian's hard-float C library is for ARMv7.
            Code::ARMv6 => Self {
                rust: "arm-unknown-linux-gnueabi",
                gcc: "arm-linux-gnueabi",
                qemu: ["qemu-arm", "-cpu", "arm1176"],
                build_std: true,
            },
            Code::AArch64 => Self {
                rust: "aarch64-unknown-linux-gnu",
                gcc: "aarch64-linux-gnu",
                qemu: ["qemu-aarch64", "-cpu", "cortex-a53"],
                build_std: false,
            },
        }
    }

    /// The command that builds a package into [`built`](Self::built).
    pub(super) fn cargo(&self, package: &str, toolchain: Option<&Path>) -> Result<Command> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = toolchain.map(PathBuf::from).into_iter();
        let variable = self.rust.to_uppercase().replace('-', "_");
        let mut cargo = Command::new("cargo");
        cargo
            .args(["rustc", "--release", "--package", package])
            .args(["--target", self.rust, "--target-dir"])
            .arg(folder())
            .args(self.build_std.then_some("-Zbuild-std=std,panic_unwind"))
            .env(
                "PATH",
                env::join_paths(folders.chain(env::split_paths(&path)))?,
            )
            .env("RUSTC_BOOTSTRAP", "1")
            .env("VC4ASM", "builtin")
            .env("CARGO_ENCODED_RUSTFLAGS", RUST_FLAGS.join("\x1f"))
            .env(
                format!("CARGO_TARGET_{variable}_LINKER"),
                format!("{}-gcc", self.gcc),
            );
        Ok(cargo)
    }

    pub(super) fn built(&self) -> PathBuf {
        folder().join(self.rust).join("release")
    }

    /// With the plugin.
    pub(super) fn qemu(&self) -> Command {
        let mut qemu = Command::new(self.qemu[0]);
        qemu.args(&self.qemu[1..])
            .args(["-L", &format!("/usr/{}", self.gcc), "-plugin"])
            .arg(plugin());
        qemu
    }

    fn run(&self, arguments: impl Iterator<Item = String>) -> Result<String> {
        output(self.qemu().arg(self.built().join("count")).args(arguments))
    }
}

pub(super) fn folder() -> PathBuf {
    workspace_root().join("target/count")
}

fn plugin() -> PathBuf {
    folder().join("count.so")
}

pub(super) fn build_plugin() -> Result<()> {
    let flags = ["-O2", "-shared", "-fPIC", "xtask/workloads/count.c", "-o"];
    output(Command::new("cc").args(flags).arg(plugin())).map(drop)
}

pub(super) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let command = command.current_dir(workspace_root());
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("starting {program}"))?;
    ensure!(
        output.status.success(),
        "{program} failed; xtask/src/speed/count.rs lists what counting needs, and --keep-host skips it"
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// `toolchain` is a folder with another `cargo` and `rustc`.
pub(super) fn count(rows: &[Row], toolchain: Option<&Path>) -> Result<Vec<HostRecord>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    for code in CODES {
        output((Target::of(code).cargo("workloads", toolchain)?).arg("--bin=count"))?;
    }
    build_plugin()?;
    let records = in_parallel(&CODES, |&code| count_on(code, rows))?;
    Ok(records.into_iter().flatten().collect())
}

fn count_on(code: Code, rows: &[Row]) -> Result<Vec<HostRecord>> {
    let mut calls = Vec::new();
    for &row in rows {
        let on_gpu = routes(row).into_iter().map(|route| (Processor::Gpu, route));
        for (by, route) in on_gpu.chain([(Processor::Cpu, Route::Registers)]) {
            let amounts = counted_amounts(row, route, by).into_iter();
            calls.extend(amounts.map(|amount| (by, Point::later(row, amount).by(route))));
        }
        calls.extend(set_up_point(row).map(|point| (Processor::Gpu, point)));
    }
    let laps = Target::of(code).run(calls.iter().map(|(by, point)| match by {
        Processor::Gpu => format!("gpu:{point}"),
        Processor::Cpu => format!("cpu:{point}"),
    }))?;
    ensure!(
        laps.lines().count() == 2 * calls.len(),
        "the plugin did not see every call"
    );

    let record = |(lap, (processor, point)): (&str, (Processor, Point))| {
        let counts = lap.split(' ').skip(1).map(str::parse);
        let counts = counts.collect::<Result<Vec<u64>, _>>()?;
        let [before, fill, launch, drain, after, system_calls, batches] = counts[..] else {
            bail!("the plugin printed `{lap}`");
        };
        ensure!(
            processor == Processor::Cpu || fill.min(launch).min(drain) > 0,
            "the plugin missed a phase of {point}"
        );
        Ok(HostRecord {
            call: point.to_string(),
            code,
            processor,
            before,
            fill,
            launch,
            drain,
            after,
            system_calls,
            batches,
        })
    };
    laps.lines()
        .skip(1)
        .step_by(2)
        .zip(calls)
        .map(record)
        .collect()
}
