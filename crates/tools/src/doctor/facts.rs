//! What can be said of the machine without running a job. None of it names a person or one board.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use vc4_crypto::DeviceKind;
use vc4_crypto::v3d::Survey;

use crate::doctor::report::Report;

pub(crate) fn describe_host(device: DeviceKind, report: &mut Report) {
    report.section("host");
    report.add("vc4_crypto", env!("CARGO_PKG_VERSION"));
    let survey = Survey::take();
    report.add("model", survey.model);
    report.add("system", system());
    report.add("kernel", survey.kernel);
    report.add("architecture", std::env::consts::ARCH);
    report.add("optimised", !cfg!(debug_assertions));
    report.add("device", device.to_string());
}

fn system() -> Option<String> {
    let release = fs::read_to_string("/etc/os-release").ok()?;
    let name = (release.lines()).find_map(|line| line.strip_prefix("PRETTY_NAME="))?;
    Some(name.trim_matches('"').to_owned())
}

pub(crate) fn describe_board(board: &Survey, report: &mut Report) {
    let date = |seconds: u32| {
        humantime::format_rfc3339(UNIX_EPOCH + Duration::from_secs(seconds.into())).to_string()
    };
    let path = match &board.access_path {
        Ok(path) => path.to_string(),
        Err(reason) => format!("none: {reason}"),
    };
    report.section("board");
    report.add("model", board.model.clone());
    report.add("soc", board.soc.map(|soc| soc.to_string()));
    report.add("revision", board.revision.map(|code| format!("{code:x}")));
    report.add("kernel", board.kernel.clone());
    report.add("firmware", board.firmware_time.map(date));
    report.add("process_bits", board.pointer_bits);
    report.add("access_path", path);
    let memory = board.firmware_memory;
    report.add("gpu_mem_mib", memory.map(|bytes| bytes >> 20));
    report.add("max_clock_mhz", board.max_clock_hz.map(megahertz));
    describe_state(board, report);
}

pub(crate) fn describe_state(board: &Survey, report: &mut Report) {
    report.add("clock_mhz", board.clock_hz.map(megahertz));
    report.add("core_clock_mhz", board.core_clock_hz.map(megahertz));
    report.add("arm_clock_mhz", board.arm_clock_hz.map(megahertz));
    report.add("temperature_c", board.millidegrees.map(|heat| heat / 1000));
    report.add("throttling", board.throttling.map(throttling));
}

pub(crate) fn megahertz(hertz: u32) -> u32 {
    hertz.saturating_add(500_000) / 1_000_000
}

/// Linux clears the latched bits every two seconds, so they tell only of the recent past.
pub(crate) fn throttling(bits: u32) -> String {
    const CAUSES: [&str; 4] = [
        "under-voltage",
        "ARM clock capped",
        "throttled",
        "soft temperature limit",
    ];
    let causes = (0..).zip(CAUSES);
    let found = causes.filter(|(bit, _)| (bits | bits >> 16) >> bit & 1 != 0);
    let found: Vec<_> = found.map(|(_, cause)| cause).collect();
    if found.is_empty() {
        "none".into()
    } else {
        found.join(", ")
    }
}
