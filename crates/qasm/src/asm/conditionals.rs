//! `.if` and its relatives.

use super::lexer::Cursor;
use super::{Assembler, Context};
use crate::error::{Error, Location, Result, bail};

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No arm has been taken yet.
    Searching,
    Active,
    /// An arm was taken, or the whole conditional is skipped.
    Done,
}

struct Conditional {
    state: State,
    seen_else: bool,
    start: Location,
}

/// The open conditionals of one block, outermost first.
#[derive(Default)]
pub(super) struct Conditionals(Vec<Conditional>);

impl Conditionals {
    pub(super) fn is_active(&self) -> bool {
        self.0.last().is_none_or(|open| open.state == State::Active)
    }

    pub(super) fn ensure_closed(&mut self) -> Result<()> {
        match self.0.pop() {
            Some(open) => Err(Error::new("`.if` has no `.endif`".into()).at(open.start)),
            None => Ok(()),
        }
    }
}

impl Assembler<'_> {
    /// Follows `.if`, `.ifset`, `.elseif`, `.else` or `.endif`.
    pub(super) fn conditional(
        &mut self,
        name: &str,
        line: &mut Cursor,
        open: &mut Conditionals,
    ) -> Result<()> {
        let mut current = if name.starts_with("if") {
            Conditional {
                state: if open.is_active() {
                    State::Searching
                } else {
                    State::Done
                },
                seen_else: false,
                start: self.location(),
            }
        } else if let Some(current) = open.0.pop() {
            current
        } else {
            bail!("`.{name}` has no `.if`");
        };
        if name == "endif" {
            return line.end();
        }
        if current.seen_else {
            bail!("`.{name}` follows `.else`");
        }
        if name == "else" {
            line.end()?;
            current.seen_else = true;
        }
        current.state = match current.state {
            State::Searching if self.holds(name, line)? => State::Active,
            State::Searching => State::Searching,
            State::Active | State::Done => State::Done,
        };
        open.0.push(current);
        Ok(())
    }

    fn holds(&mut self, directive: &str, line: &mut Cursor) -> Result<bool> {
        match directive {
            "else" => Ok(true),
            "elseif" => self.within(Context::BlockHeader, |this| this.holds("if", line)),
            "ifset" => {
                let name = line.name()?;
                line.end()?;
                Ok(self.symbols.get(name).is_some())
            }
            _ => Ok(self.last_expression(line)?.integer()? != 0),
        }
    }
}
