//! Runs a source: follows its directives, expands its macros and collects the words.

mod conditionals;
mod directives;
mod expression;
mod instruction;
mod labels;
mod lexer;
mod source;
mod symbols;
mod value;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use self::conditionals::Conditionals;
use self::labels::Labels;
use self::lexer::{Cursor, Token};
use self::source::{Block, Files};
use self::symbols::Symbols;
use self::value::Value;
use crate::Program;
use crate::error::{Expansion, Location, Result, bail};

// Limits that turn a runaway source into an error.
const MAX_WORDS: usize = 1 << 16;
const MAX_STEPS: usize = 1 << 23;
const MAX_NESTING: usize = 400;

pub(crate) fn assemble_text(text: &str) -> Result<Program> {
    let main = Block::from_text(Path::new("<source>"), text);
    assemble(&main, &mut Files::default())
}

pub(crate) fn assemble_file(path: &Path) -> Result<Program> {
    let mut files = Files::default();
    assemble(&files.load(path)?, &mut files)
}

fn assemble(main: &Block, files: &mut Files) -> Result<Program> {
    let (mut program, labels) = Assembler::pass(main, files, Labels::default())?;
    if labels.guesses > 0 {
        (program, _) = Assembler::pass(main, files, labels.for_second_pass())?;
    }
    program.files = files.paths();
    Ok(program)
}

/// A macro or a function.
struct Definition {
    parameters: Vec<String>,
    body: Body,
}

enum Body {
    Lines(Block),
    /// The expression of `.set name(parameters) expression`: its line, and its first token there.
    Inline(Block, usize),
}

/// What the lines being run belong to.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Code,
    Function,
    /// The operands of an instruction, and the functions that they call.
    Operand,
    /// The arguments of `.rep`, `.foreach` or `.elseif`.
    BlockHeader,
}

/// A block that is being run.
struct Frame {
    /// The lines still to come.
    rest: Block,
    conditionals: Conditionals,
    /// The value of a function.
    result: Option<Value>,
}

struct Assembler<'a> {
    files: &'a mut Files,
    program: Program,
    symbols: Symbols,
    labels: Labels,
    macros: HashMap<String, Rc<Definition>>,
    functions: HashMap<String, Rc<Definition>>,
    here: Location,
    context: Context,
    steps: usize,
    nesting: usize,
}

impl<'a> Assembler<'a> {
    fn pass(main: &Block, files: &'a mut Files, labels: Labels) -> Result<(Program, Labels)> {
        let mut assembler = Self {
            files,
            program: Program::default(),
            symbols: Symbols::new(),
            labels,
            macros: HashMap::new(),
            functions: HashMap::new(),
            here: Location {
                file: main.file.path.clone(),
                line: 1,
                expansion: None,
            },
            context: Context::Code,
            steps: 0,
            nesting: 0,
        };
        assembler.scoped(|this| this.run(main))?;
        assembler.labels.ensure_all_defined()?;
        let referenced = &mut assembler.labels.referenced;
        assembler.program.hints.taken_labels = referenced.drain(..).collect();
        Ok((assembler.program, assembler.labels))
    }

    fn location(&self) -> Location {
        self.here.clone()
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            bail!("the source expands to more than {MAX_STEPS} tokens");
        }
        Ok(())
    }

    /// Every recursion goes through here, which bounds the stack.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            bail!("macros, functions, includes or parentheses nest too deeply");
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.symbols.open_scope();
        let result = self.nested(inner);
        self.symbols.close_scope();
        result
    }

    fn within<T>(&mut self, context: Context, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = inner(self);
        self.context = outer;
        result
    }

    /// Runs `inner` with `what` added to the trail of its locations.
    fn expand<T>(&mut self, what: String, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        let site = self.location();
        self.here.expansion = Some(Arc::new(Expansion {
            what,
            site: site.clone(),
        }));
        let result = self.nested(inner);
        self.here = site;
        result
    }

    /// Runs the lines of a block. A function's block gives a value.
    fn run(&mut self, block: &Block) -> Result<Option<Value>> {
        let mut frame = Frame {
            rest: block.clone(),
            conditionals: Conditionals::default(),
            result: None,
        };
        self.here.file = block.file.path.clone();
        while let Some(index) = frame.rest.lines.next() {
            self.here.line = index + 1;
            let guesses = self.labels.guesses;
            if let Err(mut error) = self.line(&mut Cursor(&block.file.lines[index]), &mut frame) {
                if error.location().is_none() && self.labels.guesses > guesses {
                    error = error.with_note("a label further down reads as 0 in the first pass");
                }
                return Err(error.at(self.location()));
            }
        }
        frame.conditionals.ensure_closed()?;
        Ok(frame.result)
    }

    fn line(&mut self, line: &mut Cursor, frame: &mut Frame) -> Result<()> {
        self.spend(1 + line.0.len())?;
        if let Some(name) = line.eat_dotted() {
            return self.directive(name, line, frame);
        }
        if line.0.is_empty() || !frame.conditionals.is_active() {
            return Ok(());
        }
        if self.context != Context::Code {
            if matches!(line.peek(), Some(Token::Label(_) | Token::Tag(_))) {
                bail!("a line of a function cannot start with a label; put it in parentheses");
            }
            if frame.result.replace(self.last_expression(line)?).is_some() {
                bail!("the function already has a value");
            }
            return Ok(());
        }
        self.label_definition(line)?;
        match line.peek() {
            None => Ok(()),
            Some(Token::Name(name)) if self.macros.contains_key(name) => {
                line.skip(1);
                self.call_macro(name, line)
            }
            Some(_) => self.instruction(line),
        }
    }

    fn label_definition(&mut self, line: &mut Cursor) -> Result<()> {
        let Some(Token::Label(name) | Token::Tag(name)) = line.peek() else {
            return Ok(());
        };
        line.skip(1);
        let index = self.program.words.len();
        self.labels.define(name, index)?;
        if !labels::is_numbered(name) {
            self.program.labels.push((name.clone(), index));
        }
        Ok(())
    }

    fn emit(&mut self, word: u64) -> Result<()> {
        if self.program.words.len() == MAX_WORDS {
            bail!("the program has more than {MAX_WORDS} words");
        }
        self.program.words.push(word);
        self.program.locations.push(self.location());
        Ok(())
    }

    fn call_macro(&mut self, name: &str, line: &mut Cursor) -> Result<()> {
        let arguments = match line.peek() {
            Some(_) => self.expressions(line)?,
            None => Vec::new(),
        };
        line.end()?;
        let definition = self.macros[name].clone();
        self.call(format!("macro `{name}`"), &definition, arguments)?;
        Ok(())
    }

    fn call_function(&mut self, name: &str, arguments: Vec<Value>) -> Result<Value> {
        let Some(definition) = self.functions.get(name).cloned() else {
            bail!("there is no function `{name}`");
        };
        if self.symbols.get(name).is_some() {
            bail!("the function `{name}` is hidden by a symbol of the same name");
        }
        let context = match (self.context, &definition.body) {
            (Context::BlockHeader, Body::Lines(_)) => bail!(
                "vc4asm cannot run a `.func` in `.rep`, `.foreach` or `.elseif`; assign the result with `.lset` first"
            ),
            (Context::Code, _) => Context::Function,
            (outer, _) => outer,
        };
        let what = format!("function `{name}`");
        let result = self.within(context, |this| this.call(what, &definition, arguments));
        match result? {
            Some(value) => Ok(value),
            None => bail!("the function `{name}` gave no value"),
        }
    }

    fn call(
        &mut self,
        what: String,
        callee: &Definition,
        arguments: Vec<Value>,
    ) -> Result<Option<Value>> {
        let (wanted, given) = (callee.parameters.len(), arguments.len());
        if wanted != given {
            bail!("the {what} takes {wanted} argument(s), not {given}");
        }
        self.scoped(|this| {
            for (name, value) in callee.parameters.iter().zip(arguments) {
                this.symbols.bind(name, value)?;
            }
            this.expand(what, |this| match &callee.body {
                Body::Lines(block) => this.run(block),
                Body::Inline(line, start) => this.run_inline(line, *start).map(Some),
            })
        })
    }

    fn run_inline(&mut self, line: &Block, start: usize) -> Result<Value> {
        self.here.file = line.file.path.clone();
        self.here.line = line.lines.start + 1;
        let tokens = &line.file.lines[line.lines.start][start..];
        self.spend(tokens.len())
            .and_then(|()| self.last_expression(&mut Cursor(tokens)))
            .map_err(|error| error.at(self.location()))
    }
}
