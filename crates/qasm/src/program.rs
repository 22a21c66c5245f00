//! The assembler's output.

use std::path::PathBuf;

use crate::check::{self, Hints, Violation};
use crate::drm::{self, Refusal, Stage, Uniform};
use crate::{Location, disassemble};

/// An assembled program.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) words: Vec<u64>,
    pub(crate) locations: Vec<Location>,
    pub(crate) labels: Vec<(String, usize)>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) hints: Hints,
}

impl Program {
    /// The instruction words. In memory each is little-endian.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The name and word index of each label, in program order. Numbered labels are left out.
    pub fn labels(&self) -> impl Iterator<Item = (&str, usize)> {
        self.labels.iter().map(|(name, at)| (name.as_str(), *at))
    }

    /// Every file that was read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The source line of the word at `index`.
    pub fn location(&self, index: usize) -> Option<&Location> {
        self.locations.get(index)
    }

    /// Like [`check`](crate::check()), but it knows which words are data, and which labels a
    /// computed jump may lead to.
    pub fn check(&self) -> Vec<Violation> {
        check::check_with(&self.words, &self.hints)
    }

    /// Like [`check`](Self::check), with the restrictions on a shader for the DRM driver.
    pub fn check_shader(&self, stage: Stage) -> Vec<Violation> {
        check::shader::check_shader(&self.words, &self.hints, stage)
    }

    /// What the source of a shader declares each uniform to hold.
    /// [`check_shader`](Self::check_shader) compares that with the words.
    pub fn uniforms(&self) -> Result<Vec<Uniform>, Refusal> {
        let layout = drm::validate(&self.words)?;
        Ok(drm::uniforms::completed(&self.hints.uniforms, &layout))
    }

    /// A report of one of this program's violations, with the instruction and its source line.
    pub fn explain(&self, violation: &Violation) -> String {
        let quote = |index: usize| {
            let (word, location) = (self.words.get(index)?, self.location(index)?);
            let text = disassemble(*word);
            Some(format!("\n  word {index}, `{text}`, at {location:#}"))
        };
        let words = violation.cause.into_iter().chain([violation.index]);
        violation.to_string() + &words.filter_map(quote).collect::<String>()
    }
}
