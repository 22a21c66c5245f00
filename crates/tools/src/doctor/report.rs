//! Findings in sections, as text and as JSON. Both go out as they come, so a crash leaves a report.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

pub(crate) struct Report {
    text: Box<dyn Write>,
    json_file: Option<PathBuf>,
    findings: Value,
    section: &'static str,
}

/// A measurement to three significant digits, or null if there is none.
pub(crate) fn figure(value: f64) -> Value {
    let rounded = format!("{value:.2e}").parse::<f64>();
    rounded.map_or(Value::Null, Value::from)
}

impl Report {
    pub(crate) fn new(text: Box<dyn Write>, json_file: Option<PathBuf>) -> Self {
        Self {
            text,
            json_file,
            findings: json!({ "ok": false, "failures": [], "log": [] }),
            section: "",
        }
    }

    pub(crate) fn section(&mut self, name: &'static str) {
        if self.section != name {
            self.section = name;
            self.print(name);
        }
    }

    /// Adds a finding under a name that is made an identifier.
    pub(crate) fn add(&mut self, name: &str, value: impl Into<Value>) {
        let (name, value) = (name.replace([' ', '-'], "_").to_lowercase(), value.into());
        self.print(format_args!("  {name:<34} {}", shown(&value)));
        self.findings[self.section][name] = value;
    }

    /// Adds findings that belong side by side.
    pub(crate) fn add_row(&mut self, name: &str, cells: &[(impl AsRef<str>, Value)]) {
        let mut line = format!("  {name:<34}");
        for (label, value) in cells {
            line += &format!(" {} {:<7}", label.as_ref(), shown(value));
            self.findings[self.section][name][label.as_ref()] = value.clone();
        }
        self.print(line.trim_end());
    }

    pub(crate) fn log(&mut self, line: String) {
        self.print(format_args!("  log: {line}"));
        self.append("log", line);
    }

    /// Notes a failure for the verdict.
    pub(crate) fn fail(&mut self, failure: impl Display) {
        self.append("failures", failure.to_string());
    }

    /// Notes what is about to run, so that the file names it if the board freezes.
    pub(crate) fn begin(&mut self, test: &str) {
        self.findings["running"] = test.into();
        self.save();
    }

    /// Prints the verdict, and returns the findings.
    pub(crate) fn finish(mut self) -> Value {
        if let Some(findings) = self.findings.as_object_mut() {
            findings.remove("running");
        }
        self.findings["ok"] = (self.findings["failures"] == json!([])).into();
        self.save();
        let failures = self.findings["failures"].clone();
        for failure in failures.as_array().into_iter().flatten() {
            self.print(format_args!("FAILED: {}", shown(failure)));
        }
        if self.findings["ok"] == true {
            self.print("All checks passed.");
        }
        self.findings
    }

    fn append(&mut self, list: &str, line: String) {
        if let Some(lines) = self.findings[list].as_array_mut() {
            lines.push(line.into());
        }
    }

    fn save(&mut self) {
        let Some(path) = self.json_file.take() else {
            return;
        };
        let saved = File::create(&path).and_then(|mut file| {
            file.write_all(format!("{:#}\n", self.findings).as_bytes())?;
            // A pipe or a terminal cannot be synced.
            file.metadata()?
                .is_file()
                .then(|| file.sync_all())
                .transpose()
        });
        match saved {
            Ok(_) => self.json_file = Some(path),
            // The path may hold the user's name.
            Err(error) => {
                self.fail(format_args!("cannot write the JSON file: {error}"));
                self.findings["ok"] = false.into();
            }
        }
    }

    fn print(&mut self, line: impl Display) {
        // A closed pipe is no reason to abandon the GPU half-way.
        let _ = writeln!(self.text, "{line}");
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "unknown".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
