//! What the user is told on standard error: progress, and what ran where.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use nix::poll::PollFlags;
use vc4_crypto::{Device, DeviceKind, Stats};

use crate::args::DeviceChoice;
use crate::input::{Input, is_ready, unbuffered};
use crate::output::Output;

/// Below this, the fixed cost of a launch dominates the speed.
const SMALL_FILE: u64 = 256 * 1024;

/// Unlike `eprintln`, this survives a closed standard error.
pub(crate) fn say(message: fmt::Arguments<'_>) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// For the program's last moment, which must not wait for a pipe that nobody reads.
pub(crate) fn say_if_free(message: fmt::Arguments<'_>) {
    if let Ok(mut stderr) = unbuffered(io::stderr())
        && is_ready(&stderr, PollFlags::POLLOUT, Duration::ZERO).unwrap_or(false)
    {
        // The cursor may stand after a prompt, a progress bar or "^C".
        let new_line = if stderr.is_terminal() { "\n" } else { "" };
        let _ = stderr.write_all(format!("{new_line}{message}\n").as_bytes());
    }
}

pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!(
        "{} {}",
        HumanCount(count),
        if count == 1 { one } else { many }
    )
}

/// A bar for `len` bytes of the input, which shows only on a terminal, and not where it would mix with the data.
pub(crate) fn progress(
    input: &Input,
    len: Option<u64>,
    output: &Output,
    quiet: bool,
) -> ProgressBar {
    if input.is_terminal() && !quiet {
        say(format_args!(
            "type the text to encrypt, then Ctrl-D on a new line"
        ));
    }
    if quiet || input.is_terminal() || output.may_reach_the_screen() {
        return ProgressBar::hidden();
    }
    let (bar, template) = if let Some(len) = len {
        let template = "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left {msg}";
        (ProgressBar::new(len), template)
    } else {
        (
            ProgressBar::no_length(),
            "{spinner} {decimal_bytes} in {elapsed} {msg}",
        )
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

/// The closing line, after its verb.
pub(crate) struct Summary {
    bytes: u64,
    elapsed: Duration,
    kind: DeviceKind,
    stats: Stats,
    why_cpu: Option<String>,
}

impl Summary {
    pub(crate) fn new(
        device: &Device,
        choice: DeviceChoice,
        bytes: u64,
        elapsed: Duration,
    ) -> Self {
        let stats = device.stats();
        let why_cpu = match device.cpu_reason() {
            Some(reason) => Some(reason.to_string()),
            None if choice.kind == DeviceKind::Cpu => {
                Some(format!("{} asks for it", choice.origin))
            }
            None if stats.cpu_bytes > 0 || stats.launches == 0 => {
                Some("a launch is not worth it for so little data".to_owned())
            }
            None => None,
        };
        Self {
            bytes,
            elapsed,
            kind: device.kind(),
            stats,
            why_cpu,
        }
    }

    fn processor(&self) -> &'static str {
        match self.kind {
            DeviceKind::Emulator if self.stats.cpu_bytes == 0 => "the emulated GPU",
            _ if self.stats.launches == 0 => "the CPU",
            DeviceKind::Emulator => "the emulated GPU and the CPU",
            _ if self.stats.cpu_bytes == 0 => "the GPU",
            _ => "the GPU and the CPU",
        }
    }

    /// The emulator's wall-clock time says nothing about a Pi, so it is left out.
    fn speed(&self) -> String {
        let gpu = rate(self.stats.gpu_bytes, self.stats.gpu_time);
        let overall = rate(self.bytes, self.elapsed);
        match self.kind {
            _ if self.stats.launches == 0 => format!("{overall} measured"),
            DeviceKind::Emulator if self.bytes < SMALL_FILE => {
                format!("{gpu} modelled (large files go faster)")
            }
            DeviceKind::Emulator => format!("{gpu} modelled"),
            _ => format!("{overall} measured, {gpu} in the GPU alone"),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} on {}: {}, {} on the GPU, {} on the CPU",
            counted(self.bytes, "byte", "bytes"),
            self.processor(),
            counted(self.stats.launches, "launch", "launches"),
            counted(self.stats.gpu_bytes, "byte", "bytes"),
            HumanCount(self.stats.cpu_bytes),
        )?;
        if self.bytes > 0 {
            write!(f, ", {}", self.speed())?;
        }
        match &self.why_cpu {
            Some(reason) => write!(f, "; used the CPU because {reason}"),
            None => Ok(()),
        }
    }
}

fn rate(bytes: u64, time: Duration) -> String {
    let rate = bytes as f64 / 1e6 / time.as_secs_f64().max(1e-9);
    let decimals = if rate < 1.0 { 3 } else { 1 };
    format!("{rate:.decimals$} MB/s")
}
