//! Findings in sections. Text is printed as it comes, so a crash still leaves a report.

use std::fmt::Display;
use std::io::{self, Write};

use serde_json::{Value, json};

pub(crate) struct Report {
    as_json: bool,
    findings: Value,
    section: &'static str,
    failures: Vec<String>,
}

impl Report {
    pub(crate) fn new(as_json: bool) -> Self {
        Self {
            as_json,
            findings: json!({}),
            section: "",
            failures: Vec::new(),
        }
    }

    pub(crate) fn section(&mut self, name: &'static str) {
        self.section = name;
        self.text(name);
    }

    pub(crate) fn add(&mut self, name: &str, value: impl Into<Value>) {
        let (name, value) = (name.replace([' ', '-'], "_").to_lowercase(), value.into());
        let shown = match &value {
            Value::Null => "unknown".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        self.text(format_args!("  {name:<34} {shown}"));
        self.findings[self.section][name] = value;
    }

    /// Adds a measurement, to one decimal place.
    pub(crate) fn add_figure(&mut self, name: &str, figure: f64) {
        self.add(name, (figure * 10.0).round() / 10.0);
    }

    pub(crate) fn fail(&mut self, failure: impl Display) {
        self.failures.push(failure.to_string());
    }

    /// Prints the verdict, and returns whether all is well.
    pub(crate) fn finish(mut self) -> bool {
        let ok = self.failures.is_empty();
        for failure in &self.failures {
            self.text(format_args!("FAILED: {failure}"));
        }
        if ok {
            self.text("All checks passed.");
        }
        if self.as_json {
            self.findings["ok"] = ok.into();
            self.findings["failures"] = self.failures.into();
            return writeln!(io::stdout(), "{:#}", self.findings).is_ok() && ok;
        }
        ok
    }

    fn text(&self, line: impl Display) {
        if !self.as_json {
            // A closed pipe is no reason to abandon the GPU half-way.
            let _ = writeln!(io::stdout(), "{line}");
        }
    }
}
