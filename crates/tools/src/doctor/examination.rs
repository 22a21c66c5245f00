//! The order of the tests, and what happens when one fails.

use std::panic::{self, AssertUnwindSafe};

use log::Level;
use vc4_crypto::v3d::{self, AccessPath, PathChoice, Survey};
use vc4_crypto::{Device, Error, Sketchpad};

use crate::doctor::behaviours::{self, CACHED_MEMORY, MICRO_TESTS};
use crate::doctor::calibration::POINTS;
use crate::doctor::ciphers::{self, HEADLINES, MODES};
use crate::doctor::drawing::{self, DRAWING_TESTS};
use crate::doctor::report::Report;
use crate::doctor::rig::Rig;
use crate::doctor::subject::{self, Subject};
use crate::doctor::timings::{self, Pair};
use crate::doctor::{Result, facts, logger};

/// In their order. A micro-test names the cause of a hang, which a kernel would not; and only the
/// calibration programs break rules.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Step {
    /// A micro-test for each behaviour that has no witness
    Behaviours,
    /// Every kernel's known-answer test
    SelfTests,
    /// Each mode and RSA, and a sweep of sizes
    Ciphers,
    /// The cost of a launch, and copies
    Driver,
    /// The programs that the timing model was fitted to
    Calibration,
}

#[derive(Debug, thiserror::Error)]
#[error("panicked: {0}")]
struct Panic(String);

/// The open GPU. Only one kind of handle can have it at a time.
enum Handles {
    None,
    Rigs(Box<Pair<Rig>>),
    Devices(Pair<Device>),
    Sketchpads(Box<Pair<Sketchpad>>),
}

pub(crate) struct Examination<'a> {
    subject: Subject,
    survey: Survey,
    report: &'a mut Report,
    handles: Handles,
    has_opened: bool,
    /// Why no further job may be started.
    halt: Option<&'static str>,
    is_device_refused: bool,
    /// Every throttling bit that was seen after a test.
    throttling: Option<u32>,
}

impl<'a> Examination<'a> {
    pub(crate) fn new(mut subject: Subject, report: &'a mut Report) -> Self {
        let survey = subject.survey();
        // One run examines one path.
        if subject.options.path == PathChoice::Auto {
            subject.options.path = match survey.access_path {
                Ok(AccessPath::Drm) => PathChoice::Drm,
                _ => PathChoice::Direct,
            };
        }
        facts::describe_board(&survey, report);
        report.add("examined_path", subject.options.path.to_string());
        Self {
            subject,
            throttling: survey.throttling,
            survey,
            report,
            handles: Handles::None,
            has_opened: false,
            halt: None,
            is_device_refused: false,
        }
    }

    /// Takes the steps, and returns whether the GPU ever opened.
    pub(crate) fn take(mut self, steps: &[Step]) -> bool {
        for step in steps {
            match step {
                _ if self.halt.is_some() => {}
                Step::Behaviours if self.subject.is_on_drm() => self.drawings(),
                Step::Driver if self.subject.is_on_drm() => {
                    self.with_sketchpads("driver", "jobs", drawing::time);
                }
                // Its programs need the direct path.
                Step::Calibration if self.subject.is_on_drm() => {}
                Step::Behaviours => self.behaviours(),
                Step::SelfTests => self.self_tests(),
                Step::Ciphers => self.ciphers(),
                Step::Driver => self.driver(),
                Step::Calibration => self.calibration(),
            }
        }
        self.handles = Handles::None;
        self.log(Level::Info);
        if let Some(reason) = self.halt {
            self.report
                .fail(format_args!("any later tests were not run: {reason}"));
        }
        if self.has_opened {
            self.report.section("after_the_work");
            facts::describe_state(&self.subject.survey(), self.report);
            let seen = self.throttling.map(facts::throttling);
            self.report.add("throttling_during_the_work", seen);
        }
        self.has_opened
    }

    fn rounds(&self) -> u32 {
        if self.subject.is_emulated() { 10 } else { 500 }
    }

    fn drawings(&mut self) {
        let rounds = self.rounds();
        for test in DRAWING_TESTS {
            self.with_sketchpads("behaviours", test.name, |pads, _, report| {
                test.run(&mut pads.board, rounds)?;
                report.add(test.name, format!("passed {rounds} times"));
                Ok(())
            });
        }
        self.cached_memory();
    }

    fn behaviours(&mut self) {
        let rounds = self.rounds();
        for test in MICRO_TESTS {
            self.with_rigs("behaviours", test.name, |rigs, _, report| {
                test.run(&mut rigs.board, rounds)?;
                report.add(test.name, format!("passed {rounds} times"));
                Ok(())
            });
        }

        // Only a device uses cached memory.
        let (name, mut is_offered) = (CACHED_MEMORY, false);
        self.with_rigs("behaviours", name, |rigs, _, report| {
            is_offered = rigs.board.offers_cached_memory()?;
            if !is_offered {
                report.add(name, "not in use");
            }
            Ok(())
        });
        if is_offered {
            self.cached_memory();
        }
    }

    fn cached_memory(&mut self) {
        let rounds = self.rounds();
        self.with_devices("behaviours", CACHED_MEMORY, |devices, _, report| {
            behaviours::test_cached_memory(&devices.board, rounds)?;
            report.add(CACHED_MEMORY, format!("passed {rounds} times"));
            Ok(())
        });
    }

    fn self_tests(&mut self) {
        self.with_devices("self_tests", "kernels", |devices, _, report| {
            let outcomes = devices.board.test_kernels();
            for (kernel, outcome) in &outcomes {
                let verdict = match outcome {
                    Ok(()) => "passed",
                    Err(Error::Gpu(v3d::Error::Poisoned)) => "not run",
                    Err(_) => "FAILED",
                };
                report.add(kernel, verdict);
            }
            // A failure of the GPU decides what may follow, so it comes before a wrong answer.
            let errors = outcomes
                .into_iter()
                .filter_map(|(_, outcome)| outcome.err());
            let gravest = errors.min_by_key(|error| !is_of_the_gpu(error));
            gravest.map_or(Ok(()), |error| Err(error.into()))
        });
    }

    fn ciphers(&mut self) {
        for work in HEADLINES {
            self.with_devices(work.name, work.name, |devices, subject, report| {
                for (name, rate) in work.compare(devices, subject)? {
                    report.add(&name, rate);
                }
                for counter in work.count(&devices.board)? {
                    report.add(counter.name, counter.count);
                }
                Ok(())
            });
        }
        let modes = MODES.map(|work| ("aes128_modes", work.name.to_owned(), work));
        let sizes = ciphers::sizes().map(|work| {
            let name = format!("{}_of_{}_bytes", work.name, work.bytes);
            ("aes128_sizes", name, work)
        });
        let works = modes.into_iter().chain(sizes);
        #[cfg(feature = "iso-ciphers")]
        let works = works.chain(
            (crate::doctor::iso::CIPHERS.iter())
                .map(|&work| ("iso_ciphers", work.name.to_owned(), work)),
        );
        let is_on_drm = self.subject.is_on_drm();
        for (section, name, work) in works.filter(|(.., work)| !is_on_drm || work.has_shaders) {
            self.with_devices(section, &name, |devices, subject, report| {
                report.add_row(&name, &work.compare(devices, subject)?);
                Ok(())
            });
        }
    }

    fn driver(&mut self) {
        let model = subject::model_of(&self.survey);
        self.with_rigs("driver", "launches", timings::launches);
        self.with_rigs("driver", "copies", |rigs, subject, report| {
            timings::copies(&mut rigs.board, subject, model, report)
        });
    }

    fn calibration(&mut self) {
        for point in POINTS {
            let name = format!("point_{}", point.number);
            self.with_rigs("calibration", &name, |rigs, subject, report| {
                timings::calibrate(rigs, subject, point, report)
            });
        }
    }

    fn with_rigs(
        &mut self,
        section: &'static str,
        name: &str,
        test: impl FnOnce(&mut Pair<Rig>, &Subject, &mut Report) -> Result<()>,
    ) {
        if !matches!(self.handles, Handles::Rigs(_))
            && !self.open(section, Rig::open, |rigs| Handles::Rigs(rigs.into()))
        {
            // Opening is what stops a hung job, or finds that it cannot.
            self.halt.get_or_insert("the GPU does not open");
        }
        self.attempt(section, name, |this| match &mut this.handles {
            Handles::Rigs(rigs) => test(rigs, &this.subject, this.report),
            _ => Ok(()),
        });
    }

    fn with_sketchpads(
        &mut self,
        section: &'static str,
        name: &str,
        test: impl FnOnce(&mut Pair<Sketchpad>, &Subject, &mut Report) -> Result<()>,
    ) {
        let open = |subject: &Subject| Ok(subject.open_sketchpad()?);
        if !matches!(self.handles, Handles::Sketchpads(_))
            && !self.open(section, open, |pads| Handles::Sketchpads(pads.into()))
        {
            self.halt.get_or_insert("the GPU does not open");
        }
        self.attempt(section, name, |this| match &mut this.handles {
            Handles::Sketchpads(pads) => test(pads, &this.subject, this.report),
            _ => Ok(()),
        });
    }

    fn with_devices(
        &mut self,
        section: &'static str,
        name: &str,
        test: impl FnOnce(&Pair<Device>, &Subject, &mut Report) -> Result<()>,
    ) {
        if !self.is_device_refused && !matches!(self.handles, Handles::Devices(_)) {
            // A device that fails its probe leaves the GPU to the doctor's own programs.
            let open = |subject: &Subject| Ok(subject.open_device()?);
            self.is_device_refused = !self.open(section, open, Handles::Devices);
        }
        if !self.is_device_refused {
            self.attempt(section, name, |this| match &this.handles {
                Handles::Devices(devices) => test(devices, &this.subject, this.report),
                _ => Ok(()),
            });
        }
    }

    fn open<T>(
        &mut self,
        section: &'static str,
        open: impl Fn(&Subject) -> Result<T>,
        wrap: fn(Pair<T>) -> Handles,
    ) -> bool {
        self.handles = Handles::None;
        self.log(Level::Info);
        self.attempt(section, "opening", |this| {
            let board = open(&this.subject)?;
            this.has_opened = true;
            let twin = open(&this.subject.twin(&this.survey))?;
            this.handles = wrap(Pair { board, twin });
            Ok(())
        });
        !matches!(self.handles, Handles::None)
    }

    /// Runs a test. If the GPU itself failed, closes it, so that the next test opens it anew.
    fn attempt(
        &mut self,
        section: &'static str,
        name: &str,
        test: impl FnOnce(&mut Self) -> Result<()>,
    ) {
        if self.halt.is_some() {
            return;
        }
        self.report.section(section);
        self.report.begin(name);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| test(self)));
        let outcome = outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied()).unwrap_or_default();
            Err(Panic(text.to_owned()).into())
        });
        let throttling = self.subject.survey().throttling;
        self.throttling = throttling
            .map(|bits| bits | self.throttling.unwrap_or(0))
            .or(self.throttling);
        let Err(error) = outcome else {
            return self.log(Level::Info);
        };

        self.report.add(name, format!("FAILED: {error}"));
        self.report.fail(format_args!("{section}, {name}: {error}"));
        self.describe_failure(name, throttling);
        if error.is::<Panic>() || is_of_the_gpu(&*error) {
            self.handles = Handles::None;
            // There, nothing shows whether a job still runs.
            if self.survey.access_path == Ok(AccessPath::RootFree) {
                self.halt = Some("without root, the GPU cannot be shown to be idle");
            }
        }
    }

    fn describe_failure(&mut self, name: &str, throttling: Option<u32>) {
        let hex = |word: u32| format!("{word:#010x}").into();
        let mut cells = match self.subject.registers() {
            Ok(dump) => vec![
                ("SRQCS", hex(dump.srqcs)),
                ("ERRSTAT", hex(dump.errstat)),
                ("VPMBASE", hex(dump.vpmbase)),
            ],
            Err(_) => vec![("registers", "out of reach".into())],
        };
        cells.push(("throttling", throttling.map(facts::throttling).into()));
        self.report.add_row(&format!("after_{name}"), &cells);
        self.log(Level::Debug);
    }

    fn log(&mut self, least: Level) {
        for line in logger::take(least) {
            self.report.log(line);
        }
    }
}

fn is_of_the_gpu(error: &(dyn std::error::Error + 'static)) -> bool {
    let cause = error.downcast_ref().map(Error::cause);
    error.is::<v3d::Error>() || matches!(cause, Some(Error::Gpu(_)))
}
