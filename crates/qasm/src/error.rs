//! Errors, and the places in the source that they point to.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Returns an error with a formatted message. The line being run is attached on the way out.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*)))
    };
}
pub(crate) use bail;

/// A source line, with the trail of macro calls, loops and includes that led to it.
///
/// It prints as `file:line`. The alternate form, `{:#}`, adds a line for each step of the trail.
#[derive(Clone, Debug)]
pub struct Location {
    pub(crate) file: Arc<Path>,
    pub(crate) line: usize,
    pub(crate) expansion: Option<Arc<Expansion>>,
}

/// One step of a trail: what is being expanded, and where that was asked for.
#[derive(Debug)]
pub(crate) struct Expansion {
    pub(crate) what: String,
    pub(crate) site: Location,
}

impl Location {
    /// The file, or `<source>` for text given to [`assemble`](crate::assemble).
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The line number, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The macro call, function call, loop or include that led to this line.
    pub fn caller(&self) -> Option<&Location> {
        self.expansion.as_ref().map(|expansion| &expansion.site)
    }

    fn write_trail(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_AT_EACH_END: usize = 6;
        let steps: Vec<_> =
            std::iter::successors(self.expansion.as_ref(), |step| step.site.expansion.as_ref())
                .collect();
        let hidden = SHOWN_AT_EACH_END..steps.len().saturating_sub(SHOWN_AT_EACH_END);
        for (index, step) in steps.iter().enumerate() {
            if !hidden.contains(&index) {
                write!(f, "\n    in {} at {}", step.what, step.site)?;
            } else if index == hidden.start {
                write!(f, "\n    ... {} more", hidden.len())?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)?;
        if f.alternate() {
            self.write_trail(f)?;
        }
        Ok(())
    }
}

/// Why a source could not be assembled. It prints with its file, line and macro trail.
pub struct Error(Box<Details>);

// Boxed so that results stay small: the evaluator recurses, and build scripts are not optimised.
struct Details {
    message: String,
    location: Option<Location>,
}

impl Error {
    pub(crate) fn new(message: String) -> Self {
        let location = None;
        Self(Box::new(Details { message, location }))
    }

    /// Sets the location, unless a more exact one is known.
    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.0.message += &format!(" ({note})");
        self
    }

    /// The cause, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line at fault. There is none if the main file could not be read.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(location) = self.location() else {
            return f.write_str(self.message());
        };
        write!(f, "{location}: {}", self.message())?;
        location.write_trail(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
