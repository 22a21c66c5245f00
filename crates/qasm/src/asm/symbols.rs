//! Named values. Scope is dynamic: a macro or function sees the symbols of its callers.

use std::collections::HashMap;

use super::value::Value;
use crate::error::{Result, bail};

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub(super) value: Value,
    pub(super) constant: bool,
}

/// The global scope, then one for each open macro, function, loop and included file.
pub(super) struct Symbols(Vec<HashMap<String, Symbol>>);

impl Symbols {
    pub(super) fn new() -> Self {
        Self(vec![HashMap::new()])
    }

    pub(super) fn open_scope(&mut self) {
        self.0.push(HashMap::new());
    }

    pub(super) fn close_scope(&mut self) {
        self.0.pop();
    }

    pub(super) fn get(&self, name: &str) -> Option<Value> {
        let symbol = self.0.iter().rev().find_map(|scope| scope.get(name));
        symbol.map(|symbol| symbol.value)
    }

    pub(super) fn value_of(&self, name: &str) -> Result<Value> {
        match self.get(name).or_else(|| Value::built_in(name)) {
            Some(value) => Ok(value),
            None => bail!("`{name}` is not defined"),
        }
    }

    fn scope(&mut self, local: bool) -> &mut HashMap<String, Symbol> {
        let index = if local { self.0.len() - 1 } else { 0 };
        &mut self.0[index]
    }

    pub(super) fn define(&mut self, name: &str, symbol: Symbol, local: bool) -> Result<()> {
        match self.scope(local).insert(name.into(), symbol) {
            Some(old) if old.constant => bail!("`{name}` is a constant and cannot be set again"),
            Some(_) if symbol.constant => {
                bail!("`{name}` is already set and cannot become a constant")
            }
            _ => Ok(()),
        }
    }

    /// Gives a parameter or a loop variable its value.
    pub(super) fn bind(&mut self, name: &str, value: Value) -> Result<()> {
        let constant = false;
        self.define(name, Symbol { value, constant }, true)
    }

    pub(super) fn remove(&mut self, name: &str, local: bool) -> Result<()> {
        if self.scope(local).remove(name).is_none() {
            let scope = if local { "local" } else { "global" };
            bail!("there is no {scope} symbol `{name}`");
        }
        Ok(())
    }
}
