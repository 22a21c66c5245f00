//! Why the program fails, and the exit code that says so.

use std::process::ExitCode;
use std::{fmt, io};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Failure {
    code: u8,
    message: String,
}

impl Failure {
    /// A file, the device or the system failed.
    pub(crate) fn system(message: impl fmt::Display) -> Self {
        Self::new(1, message)
    }

    /// The user has to change the command. clap exits with the same code.
    pub(crate) fn misuse(message: impl fmt::Display) -> Self {
        Self::new(2, message)
    }

    /// The input does not decrypt with this secret.
    pub(crate) fn rejected(message: impl fmt::Display) -> Self {
        Self::new(3, message)
    }

    pub(crate) fn with_note(self, note: impl fmt::Display) -> Self {
        Self::new(self.code, format_args!("{self}\nnote: {note}"))
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        self.code.into()
    }

    fn new(code: u8, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self { code, message }
    }
}

/// A system failure that reads "cannot `action` `name`: cause".
pub(crate) fn cannot(action: &str, name: &str, cause: impl fmt::Display) -> Failure {
    Failure::system(format_args!("cannot {action} {name}: {cause}"))
}

/// Like [`cannot`], for `Read` and `Write`, whose callers retry by the kind of error.
pub(crate) fn with_context(action: &str, name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), cannot(action, name, error))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Lets a failure pass through `Read` and `Write` with its exit code.
impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(failure)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::system)
    }
}

impl From<vc4_crypto::Error> for Failure {
    fn from(error: vc4_crypto::Error) -> Self {
        Self::system(error.cause())
    }
}

impl From<getrandom::Error> for Failure {
    fn from(error: getrandom::Error) -> Self {
        cannot("get", "random numbers", error)
    }
}
