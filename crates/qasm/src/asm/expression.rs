//! Parses and evaluates expressions.

use super::Assembler;
use super::lexer::{Cursor, Token};
use super::value::Value;
use crate::error::{Result, bail};
use crate::register::{Packing, Register};

/// How tightly a binary operator binds. All group from the left.
fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "**" => 11,
        "*" | "/" | "%" => 10,
        "+" | "-" => 9,
        "<<" | ">>" | "<<<" | ">>>" | "><<" | ">><" => 8,
        "<" | "<=" | ">" | ">=" => 7,
        "==" | "!=" => 6,
        "&" => 5,
        "^" => 4,
        "|" => 3,
        "&&" => 2,
        "||" => 1,
        _ => return None,
    })
}

impl Assembler<'_> {
    pub(super) fn expression(&mut self, line: &mut Cursor) -> Result<Value> {
        self.nested(|this| this.operators_above(0, line))
    }

    /// One or more expressions with commas between them.
    pub(super) fn expressions(&mut self, line: &mut Cursor) -> Result<Vec<Value>> {
        let mut values = vec![self.expression(line)?];
        while line.eat(",") {
            values.push(self.expression(line)?);
        }
        Ok(values)
    }

    /// An expression that takes the rest of the line.
    pub(super) fn last_expression(&mut self, line: &mut Cursor) -> Result<Value> {
        let value = self.expression(line)?;
        line.end()?;
        Ok(value)
    }

    fn operators_above(&mut self, floor: u8, line: &mut Cursor) -> Result<Value> {
        let mut left = self.nested(|this| this.term(line))?;
        while let Some(Token::Symbol(operator)) = line.peek()
            && let Some(level) = precedence(operator).filter(|&level| level > floor)
        {
            line.skip(1);
            let right = self.nested(|this| this.operators_above(level, line))?;
            left = left.binary(operator, right)?;
        }
        Ok(left)
    }

    fn term(&mut self, line: &mut Cursor) -> Result<Value> {
        let tokens = line.0;
        let value = match tokens {
            [Token::Symbol("-")]
            | [
                Token::Symbol("-"),
                Token::Symbol(",") | Token::Dotted(_),
                ..,
            ] => {
                line.skip(1);
                return Ok(Value::Register(Register::NONE.into()));
            }
            [Token::Symbol(operator @ ("+" | "-" | "~" | "!")), ..] => {
                line.skip(1);
                return self.nested(|this| this.term(line))?.unary(operator);
            }
            [
                Token::Tag(prefix),
                Token::Name(name) | Token::Number(name),
                ..,
            ] if prefix == "r" => {
                if self.symbols.get("r").is_some() {
                    bail!("a symbol named `r` hides the `r:` of a label; write `:` alone");
                }
                line.skip(2);
                self.label_reference(name)?
            }
            [Token::Label(name), ..] => {
                line.skip(1);
                self.label_reference(name)?
            }
            [Token::Name(name), Token::Symbol("("), ..] => {
                line.skip(2);
                let arguments = self.expressions(line)?;
                line.expect(")")?;
                self.call_function(name, arguments)?
            }
            [Token::Name(name), ..] => {
                line.skip(1);
                self.symbols.value_of(name)?
            }
            [Token::Number(text), ..] => {
                line.skip(1);
                Value::from_number(text)?
            }
            _ if line.eat("[") => self.element_list(line)?,
            _ if line.eat("(") => {
                let value = self.expression(line)?;
                line.expect(")")?;
                value
            }
            _ => return Err(line.expected("an expression")),
        };
        with_packing(value, line)
    }

    fn label_reference(&mut self, name: &str) -> Result<Value> {
        let location = self.location();
        self.labels.reference(name, location).map(Value::Label)
    }

    fn element_list(&mut self, line: &mut Cursor) -> Result<Value> {
        let mut elements = Vec::new();
        for value in self.expressions(line)? {
            match value.integer()? {
                element @ -2..=3 => elements.push(element as i8),
                element => bail!("{element} does not fit in the two bits of an element"),
            }
        }
        line.expect("]")?;
        match elements.as_slice().try_into() {
            Ok(elements) => Ok(Value::Elements(elements)),
            Err(_) => bail!("a list has 16 elements, not {}", elements.len()),
        }
    }
}

/// Applies a pack or unpack suffix, if one follows. Unlike other suffixes, those start with a digit.
fn with_packing(value: Value, line: &mut Cursor) -> Result<Value> {
    let suffix = match line.peek() {
        Some(Token::Dotted(suffix)) if suffix.as_bytes()[0].is_ascii_digit() => suffix,
        _ => return Ok(value),
    };
    line.skip(1);
    let Value::Register(mut operand) = value else {
        bail!("`.{suffix}` applies to a register, not to {}", value.kind());
    };
    let Some(packing) = Packing::from_name(suffix) else {
        bail!("`.{suffix}` is not a pack or unpack mode");
    };
    if operand.packing.replace(packing).is_some() {
        bail!("the register already has a pack or unpack mode");
    }
    Ok(Value::Register(operand))
}
