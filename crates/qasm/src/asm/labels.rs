//! Labels, over two passes. As in vc4asm, a label that is still ahead reads as 0 in the first.

use std::collections::HashMap;

use crate::error::{Error, Location, Result, bail};
use crate::isa::WORD_BYTES;

/// The word index of each definition of each label. Only numbered labels have several.
pub(super) type Definitions = HashMap<String, Vec<usize>>;

#[derive(Default)]
pub(super) struct Labels {
    pub(super) defined: Definitions,
    /// What the first pass found, during the second.
    first_pass: Option<Definitions>,
    /// The labels that were used and have not been defined since, with their first use.
    awaited: HashMap<String, Location>,
    /// How many references read as 0 for want of a definition.
    pub(super) guesses: usize,
    /// The word indices that references resolved to.
    pub(super) referenced: Vec<usize>,
}

pub(super) fn is_numbered(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

impl Labels {
    pub(super) fn for_second_pass(self) -> Self {
        Self {
            first_pass: Some(self.defined),
            ..Self::default()
        }
    }

    fn in_first_pass(&self, name: &str, occurrence: usize) -> Option<usize> {
        self.first_pass
            .as_ref()?
            .get(name)?
            .get(occurrence)
            .copied()
    }

    pub(super) fn define(&mut self, name: &str, index: usize) -> Result<()> {
        if name.as_bytes()[0].is_ascii_digit() && !is_numbered(name) {
            bail!("`{name}` is neither a name nor a number");
        }
        let occurrence = self.defined.get(name).map_or(0, Vec::len);
        if occurrence > 0 && !is_numbered(name) {
            bail!("the label `{name}` is already defined; only numbered labels may be reused");
        }
        if self.first_pass.is_some() && self.in_first_pass(name, occurrence) != Some(index) {
            bail!(
                "the place of the label `{name}` depends on a label that is defined after its use"
            );
        }
        self.awaited.remove(name);
        self.defined.entry(name.into()).or_default().push(index);
        Ok(())
    }

    /// The byte offset of `name`: its latest definition, or for `1f` the next one of `1`.
    pub(super) fn reference(&mut self, name: &str, location: Location) -> Result<i64> {
        let forward = name
            .strip_suffix('f')
            .filter(|name| !name.is_empty() && is_numbered(name));
        let name = forward.unwrap_or(name);
        let behind = self.defined.get(name).map_or(&[][..], Vec::as_slice);
        let index = match behind.last() {
            Some(_) if forward.is_none() && self.awaited.contains_key(name) => {
                bail!("after `{name}f`, vc4asm takes `{name}` for the label ahead; use two numbers")
            }
            Some(&latest) if forward.is_none() => Some(latest),
            _ => {
                self.awaited.entry(name.into()).or_insert(location);
                self.in_first_pass(name, behind.len())
            }
        };
        self.guesses += usize::from(index.is_none());
        self.referenced.extend(index);
        Ok(index.unwrap_or(0) as i64 * WORD_BYTES)
    }

    pub(super) fn ensure_all_defined(&self) -> Result<()> {
        match self
            .awaited
            .iter()
            .min_by_key(|(name, at)| (at.line, *name))
        {
            Some((name, location)) => {
                let message = format!("the label `{name}` is not defined from here on");
                Err(Error::new(message).at(location.clone()))
            }
            None => Ok(()),
        }
    }
}
