//! Source files, read and tokenised once.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::lexer::{Token, tokenize};
use crate::error::{Error, Location, Result, bail};
use crate::text;

pub(super) struct File {
    pub(super) path: Arc<Path>,
    pub(super) lines: Vec<Vec<Token>>,
}

/// Consecutive lines of a file: all of it, or the body of a macro, function or loop.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) file: Rc<File>,
    pub(super) lines: Range<usize>,
}

impl Block {
    pub(super) fn from_text(path: &Path, text: &str) -> Self {
        let lines: Vec<_> = text::lines(text).map(tokenize).collect();
        let path = path.into();
        Self {
            lines: 0..lines.len(),
            file: Rc::new(File { path, lines }),
        }
    }

    /// Removes and returns the lines before the `close` directive that matches an `open` just read.
    pub(super) fn take_body(&mut self, open: &str, close: &str) -> Result<Self> {
        let mut depth = 0;
        for index in self.lines.clone() {
            match &self.file.lines[index][..] {
                [Token::Dotted(name), ..] if name == open => depth += 1,
                [Token::Dotted(name), ..] if name == close && depth > 0 => depth -= 1,
                [Token::Dotted(name)] if name == close => {
                    let lines = self.lines.start..index;
                    self.lines.start = index + 1;
                    let file = self.file.clone();
                    return Ok(Self { file, lines });
                }
                _ => {}
            }
        }
        bail!("`.{open}` has no `.{close}` on a line of its own")
    }
}

#[derive(Default)]
pub(super) struct Files {
    loaded: BTreeMap<PathBuf, Block>,
    bytes: usize,
}

impl Files {
    pub(super) fn load(&mut self, path: &Path) -> Result<Block> {
        if let Some(block) = self.loaded.get(path) {
            return Ok(block.clone());
        }
        let bytes = match text::read(path, text::MAX_BYTES - self.bytes) {
            Ok(bytes) => bytes,
            Err(cause) => bail!("cannot read {}: {cause}", path.display()),
        };
        self.bytes += bytes.len();
        let text = str::from_utf8(&bytes).map_err(|cause| {
            let through_fault = String::from_utf8_lossy(&bytes[..=cause.valid_up_to()]);
            Error::new("the file is not UTF-8 text".into()).at(Location {
                file: path.into(),
                line: text::lines(&through_fault).count(),
                expansion: None,
            })
        })?;
        let block = Block::from_text(path, text);
        self.loaded.insert(path.into(), block.clone());
        Ok(block)
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.loaded.keys().cloned().collect()
    }
}
