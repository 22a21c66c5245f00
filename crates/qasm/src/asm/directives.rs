//! The directives that define, repeat, include and emit data.

use std::collections::HashSet;
use std::mem::discriminant;
use std::path::Path;
use std::rc::Rc;

use super::lexer::{Cursor, Token};
use super::source::Block;
use super::symbols::Symbol;
use super::value::Value;
use super::{Assembler, Body, Context, Definition, Frame};
use crate::drm::uniforms::{DECLARATION, Uniform};
use crate::error::{Location, Result, bail};

const DIRECTIVES: &str = "if ifset elseif else endif assert set const lset lconst unset lunset \
                          macro endm func endf rep endr foreach endfor local endloc include int long";

impl Assembler<'_> {
    pub(super) fn directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
        frame: &mut Frame,
    ) -> Result<()> {
        match name {
            "if" | "ifset" | "elseif" | "else" | "endif" => {
                self.conditional(name, line, &mut frame.conditionals)
            }
            _ if !frame.conditionals.is_active() => ensure_supported(name),
            "assert" => self.assertion(line),
            "set" | "const" | "lset" | "lconst" => self.assignment(name, line, &frame.rest),
            "unset" | "lunset" => {
                self.symbols.remove(line.name()?, name == "lunset")?;
                line.end()
            }
            _ if self.context != Context::Code => bail!("`.{name}` cannot be used in a function"),
            "macro" => self.define_macro(line, &mut frame.rest),
            "func" => self.define_function(line, &mut frame.rest),
            "rep" => self.repeat(line, &mut frame.rest),
            "foreach" => self.for_each(line, &mut frame.rest),
            "local" => self.local_block(line, &mut frame.rest),
            "include" => self.include(line),
            "int" | "long" => self.data(name, line),
            _ => {
                ensure_supported(name)?;
                bail!("`.{name}` has nothing to close")
            }
        }
    }

    fn assertion(&mut self, line: &mut Cursor) -> Result<()> {
        if self.last_expression(line)?.integer()? == 0 {
            bail!("assertion failed");
        }
        Ok(())
    }

    fn assignment(&mut self, directive: &str, line: &mut Cursor, rest: &Block) -> Result<()> {
        if self.context == Context::Operand {
            bail!(
                "vc4asm encodes the wrong operand if its function runs `.{directive}`; \
                 assign the result with `.set` first"
            );
        }
        let name = line.name()?;
        if line.sees("(") {
            return self.define_inline_function(directive, name, line, rest);
        }
        line.expect(",")?;
        let symbol = Symbol {
            value: self.last_expression(line)?,
            constant: directive.ends_with("const"),
        };
        if name == DECLARATION {
            let Some(uniform) = Uniform::decode(symbol.value.integer()?) else {
                bail!("`{DECLARATION}` is set to no kind of uniform");
            };
            let at = self.program.words.len();
            self.program.hints.uniforms.push((uniform, at));
        }
        self.symbols
            .define(name, symbol, directive.starts_with('l'))
    }

    fn define_inline_function(
        &mut self,
        directive: &str,
        name: &str,
        line: &mut Cursor,
        rest: &Block,
    ) -> Result<()> {
        if directive.starts_with('l') {
            bail!("functions are global; use `.set`");
        }
        let parameters = function_parameters(line)?;
        if line.0.is_empty() || line.sees(",") {
            return Err(line.expected("an expression"));
        }
        let index = rest.lines.start - 1;
        let start = rest.file.lines[index].len() - line.0.len();
        let this_line = Block {
            file: rest.file.clone(),
            lines: index..index + 1,
        };
        self.add_function(name, parameters, Body::Inline(this_line, start))
    }

    fn define_function(&mut self, line: &mut Cursor, rest: &mut Block) -> Result<()> {
        let name = line.name()?;
        let parameters = function_parameters(line)?;
        line.end()?;
        let body = Body::Lines(self.body(rest, "func", "endf")?);
        self.add_function(name, parameters, body)
    }

    fn add_function(&mut self, name: &str, parameters: Vec<String>, body: Body) -> Result<()> {
        let kind = discriminant(&body);
        let old = self
            .functions
            .insert(name.into(), Rc::new(Definition { parameters, body }));
        if old.is_some_and(|old| discriminant(&old.body) != kind) {
            bail!("the function `{name}` is defined by both `.set` and `.func`");
        }
        Ok(())
    }

    fn define_macro(&mut self, line: &mut Cursor, rest: &mut Block) -> Result<()> {
        let name = line.name()?;
        let parameters = if line.eat(",") {
            parameters(line)?
        } else {
            Vec::new()
        };
        line.end()?;
        let body = Body::Lines(self.body(rest, "macro", "endm")?);
        self.macros
            .insert(name.into(), Rc::new(Definition { parameters, body }));
        Ok(())
    }

    fn body(&mut self, rest: &mut Block, open: &str, close: &str) -> Result<Block> {
        let body = rest.take_body(open, close)?;
        self.spend(body.lines.len())?;
        for index in body.lines.clone() {
            if let [Token::Dotted(name), ..] = &body.file.lines[index][..] {
                let here = Location {
                    line: index + 1,
                    ..self.location()
                };
                ensure_nestable(name, open).map_err(|error| error.at(here))?;
            }
        }
        Ok(body)
    }

    fn repeat(&mut self, line: &mut Cursor, rest: &mut Block) -> Result<()> {
        let variable = line.name()?;
        line.expect(",")?;
        let count = self
            .within(Context::BlockHeader, |this| this.last_expression(line))?
            .integer()?;
        if !(0..=super::MAX_WORDS as i64).contains(&count) {
            bail!(
                "cannot repeat {count} times: the count must be 0 to {}",
                super::MAX_WORDS
            );
        }
        let body = self.body(rest, "rep", "endr")?;
        self.run_loop(variable, (0..count).map(Value::Integer), &body)
    }

    fn for_each(&mut self, line: &mut Cursor, rest: &mut Block) -> Result<()> {
        let variable = line.name()?;
        line.expect(",")?;
        let values = self.within(Context::BlockHeader, |this| this.expressions(line))?;
        line.end()?;
        let body = self.body(rest, "foreach", "endfor")?;
        self.run_loop(variable, values.into_iter(), &body)
    }

    /// All turns of a loop share one scope.
    fn run_loop(
        &mut self,
        variable: &str,
        values: impl Iterator<Item = Value>,
        body: &Block,
    ) -> Result<()> {
        self.scoped(|this| {
            for (turn, value) in values.enumerate() {
                this.symbols.bind(variable, value)?;
                let what = format!("turn {turn} of the loop over `{variable}`");
                this.expand(what, |this| this.run(body))?;
            }
            Ok(())
        })
    }

    fn local_block(&mut self, line: &mut Cursor, rest: &mut Block) -> Result<()> {
        line.end()?;
        let body = self.body(rest, "local", "endloc")?;
        self.run_scoped("the `.local` block", &body)
    }

    fn run_scoped(&mut self, what: &str, block: &Block) -> Result<()> {
        self.scoped(|this| this.expand(what.into(), |this| this.run(block)))?;
        Ok(())
    }

    fn include(&mut self, line: &mut Cursor) -> Result<()> {
        let [Token::Quoted(name)] = line.0 else {
            bail!("`.include` takes one file name in double quotes");
        };
        let folder = self.here.file.parent().unwrap_or(Path::new(""));
        let path = folder.join(name);
        // Opening a pipe or a terminal could wait for ever.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            bail!(
                "cannot include {}: it is not a regular file",
                path.display()
            );
        }
        let file = self.files.load(&path)?;
        self.run_scoped("the file included", &file)
    }

    fn data(&mut self, directive: &str, line: &mut Cursor) -> Result<()> {
        let values = self.expressions(line)?;
        line.end()?;
        for values in values.chunks(if directive == "int" { 2 } else { 1 }) {
            let half = |value: Value| value.integer().and(value.bits()).map(u64::from);
            let word = match *values {
                [low, high] => half(low)? | half(high)? << 32,
                [whole] if directive == "long" => whole.integer()? as u64,
                _ => bail!("`.int` takes an even number of values, to fill whole words"),
            };
            self.program.hints.data.insert(self.program.words.len());
            self.emit(word)?;
        }
        Ok(())
    }
}

fn ensure_supported(directive: &str) -> Result<()> {
    if !DIRECTIVES.split(' ').any(|known| known == directive) {
        bail!("the directive `.{directive}` is not supported");
    }
    Ok(())
}

fn ensure_nestable(directive: &str, outer: &str) -> Result<()> {
    if matches!(directive, "macro" | "endm" | "func" | "endf") && outer != "local" {
        bail!("`.{directive}` cannot stand inside `.{outer}`");
    }
    ensure_supported(directive)
}

fn parameters(line: &mut Cursor) -> Result<Vec<String>> {
    let mut names = HashSet::new();
    let mut parameters = Vec::new();
    loop {
        let name = line.name()?;
        if !names.insert(name) {
            bail!("two parameters are named `{name}`");
        }
        parameters.push(name.to_owned());
        if !line.eat(",") {
            return Ok(parameters);
        }
    }
}

fn function_parameters(line: &mut Cursor) -> Result<Vec<String>> {
    line.expect("(")?;
    let parameters = parameters(line)?;
    line.expect(")")?;
    Ok(parameters)
}
