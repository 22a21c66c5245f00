//! Keeps the library's log for the report.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};

struct Lines(Mutex<Vec<(Level, String)>>);

static LINES: Lines = Lines(Mutex::new(Vec::new()));

impl Lines {
    fn lock(&self) -> MutexGuard<'_, Vec<(Level, String)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Log for Lines {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        let line = (record.level(), record.args().to_string());
        self.lock().push(line);
    }

    fn flush(&self) {}
}

pub(crate) fn install() {
    if log::set_logger(&LINES).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

/// The lines since the last call that are at least as grave as `least`.
pub(crate) fn take(least: Level) -> Vec<String> {
    let lines = mem::take(&mut *LINES.lock()).into_iter();
    let wanted = lines.filter(|(level, _)| *level <= least);
    wanted
        .map(|(level, text)| format!("{level} {text}"))
        .collect()
}
