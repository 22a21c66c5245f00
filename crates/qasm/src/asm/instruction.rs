//! Parses a line of instructions into the parts of one word.

use super::lexer::{Cursor, Token};
use super::value::{Value, semaphore_number};
use super::{Assembler, Context};
use crate::encode::{self, Branch, Destination, Load, Operation, Part, Source};
use crate::error::{Result, bail};
use crate::isa::{self, BRANCH_DELAY_SLOTS, Pipe, WORD_BYTES, code_of, condition, load, signal};
use crate::register::Register;

/// The condition and flag update written on a mnemonic or a destination.
#[derive(Clone, Copy, Default)]
struct Suffixes {
    condition: Option<u8>,
    set_flags: bool,
}

impl Suffixes {
    fn read(mut self, line: &mut Cursor, on_destination: bool) -> Result<Self> {
        while let Some(suffix) = line.eat_dotted() {
            let repeated = if matches!(suffix, "setf" | "sf") {
                std::mem::replace(&mut self.set_flags, true)
            } else {
                let condition = condition_code(suffix, on_destination)?;
                self.condition.replace(condition).is_some()
            };
            if repeated {
                bail!("`.{suffix}` repeats or contradicts an earlier suffix");
            }
        }
        Ok(self)
    }
}

fn condition_code(suffix: &str, on_destination: bool) -> Result<u8> {
    let flag = suffix
        .strip_prefix("if")
        .or(on_destination.then_some(suffix));
    let name = match flag {
        _ if suffix == "never" => "never",
        Some("z" | "zs") => "ifz",
        Some("nz" | "zc") => "ifnz",
        Some("n" | "ns") => "ifn",
        Some("nn" | "nc") => "ifnn",
        Some("c" | "cs") => "ifc",
        Some("cc") => "ifcc",
        _ => "",
    };
    match code_of(condition::NAMES, name) {
        Some(code) => Ok(code),
        None => bail!("`.{suffix}` is not a condition or `.setf`"),
    }
}

fn branch_condition(line: &mut Cursor) -> Result<u8> {
    let name = match line.eat_dotted() {
        None => return Ok(condition::BRANCH_ALWAYS),
        Some("allnc") => "allcc",
        Some("anync") => "anycc",
        Some(name) => name,
    };
    match code_of(condition::BRANCH_NAMES, name) {
        Some(code) if name != "reserved" => Ok(code),
        _ => bail!("`.{name}` is not a branch condition"),
    }
}

impl Assembler<'_> {
    pub(super) fn instruction(&mut self, line: &mut Cursor) -> Result<()> {
        if line.sees(";") {
            bail!("a line cannot start with `;`: joining lines into one word is not supported");
        }
        let parts = self.within(Context::Operand, |this| this.parts(line))?;
        self.emit(encode::word(&parts)?.0)
    }

    fn parts(&mut self, line: &mut Cursor) -> Result<Vec<Part>> {
        let mut parts = vec![self.part(line)?];
        while line.eat(";") && !line.0.is_empty() {
            parts.push(self.part(line)?);
        }
        line.end()?;
        Ok(parts)
    }

    fn part(&mut self, line: &mut Cursor) -> Result<Part> {
        let Some(Token::Name(name)) = line.peek() else {
            return Err(line.expected("an instruction"));
        };
        line.skip(1);
        match name.as_str() {
            "nop" => Ok(Part::Nop),
            "read" => Ok(Part::Read(source(self.expression(line)?)?)),
            "bra" | "brr" => self.branch(name == "brr", line).map(Part::Branch),
            "mov" | "ldi" | "ldipes" | "ldipeu" | "sacq" | "srel" => self.transfer(name, line),
            _ => match code_of(signal::NAMES, name) {
                Some(code) => Ok(Part::Signal(code)),
                None => self.operation(name, line).map(Part::Operation),
            },
        }
    }

    fn operation(&mut self, name: &str, line: &mut Cursor) -> Result<Operation> {
        let (mnemonic, only) = match name {
            "av8adds" | "av8subs" => (&name[1..], Some(Pipe::Add)),
            "mv8adds" | "mv8subs" => (&name[1..], Some(Pipe::Mul)),
            _ => (name, None),
        };
        let mut known = Pipe::BOTH.into_iter().flat_map(Pipe::mnemonics);
        let Some(mnemonic) = known.find(|&&known| known == mnemonic) else {
            if self.macros.contains_key(name) {
                bail!("the macro `{name}` needs a line of its own");
            }
            bail!("`{name}` is not an instruction or a macro");
        };
        let suffixes = Suffixes::default().read(line, false)?;
        let destination = destination(self.expression(line)?, suffixes, line)?;
        line.expect(",")?;
        let sources = match (&self.expressions(line)?[..], isa::is_unary(mnemonic)) {
            (&[only], true) => [source(only)?; 2],
            (&[a, b], false) => [source(a)?, source(b)?],
            (_, true) => bail!("`{name}` takes a destination and one source"),
            (_, false) => bail!("`{name}` takes a destination and two sources"),
        };
        Ok(Operation {
            mnemonic,
            only,
            destination,
            sources,
        })
    }

    /// `mov`, a load or a semaphore access: one or two destinations, then a value.
    fn transfer(&mut self, name: &str, line: &mut Cursor) -> Result<Part> {
        let suffixes = Suffixes::default().read(line, false)?;
        let first = destination(self.expression(line)?, suffixes, line)?;
        line.expect(",")?;
        let mut value = self.expression(line)?;
        let mut second = None;
        if line.sees(",") || matches!(line.peek(), Some(Token::Dotted(_))) {
            if suffixes.condition.is_some() {
                bail!(
                    "vc4asm applies this condition to the first destination only; write it on each"
                );
            }
            second = Some(destination(value, Suffixes::default(), line)?);
            line.expect(",")?;
            value = self.expression(line)?;
        }
        let (kind, payload) = match (name, value) {
            ("mov", Value::Register(_)) if second.is_some() => {
                bail!("vc4asm fills only one of two destinations from a register; use two moves")
            }
            ("mov", Value::Register(_) | Value::Integer(_) | Value::Float(_))
                if second.is_none() =>
            {
                return Ok(Part::Operation(Operation::moving(first, source(value)?)));
            }
            ("mov", Value::Semaphore { acquire, number }) => semaphore(acquire, number),
            ("sacq" | "srel", _) => semaphore(name == "sacq", semaphore_number(value.integer()?)?),
            (_, Value::Elements(elements)) => per_element(name, elements)?,
            ("mov" | "ldi", _) => (load::WHOLE, value.bits()?),
            _ => bail!("`{name}` takes a list of 16 elements"),
        };
        Ok(Part::Load(Load {
            kind,
            payload,
            first,
            second,
        }))
    }

    fn branch(&mut self, relative: bool, line: &mut Cursor) -> Result<Branch> {
        let condition = branch_condition(line)?;
        let references = self.labels.referenced.len();
        let operands = self.expressions(line)?;
        let (links, targets) = match operands.len() {
            2 | 3 => operands.split_at(1),
            4 => operands.split_at(2),
            _ => bail!("a branch takes a link register or `-`, then one or two targets"),
        };
        let mut branch = Branch {
            relative,
            condition,
            links: [Register::NONE; 2],
            register: None,
            offset: None,
        };
        for (link, &value) in branch.links.iter_mut().zip(links) {
            *link = plain_register(value)?;
        }
        for &target in targets {
            self.add_target(&mut branch, target)?;
        }
        if branch.register.is_none() {
            self.labels.referenced.truncate(references);
        }
        Ok(branch)
    }

    fn add_target(&self, branch: &mut Branch, target: Value) -> Result<()> {
        let offset = match target {
            Value::Register(_) => {
                let register = plain_register(target)?;
                if register != Register::NONE && branch.register.replace(register).is_some() {
                    bail!("a branch can add only one register");
                }
                return Ok(());
            }
            Value::Label(address) if branch.relative => {
                let origin = self.program.words.len() + 1 + BRANCH_DELAY_SLOTS;
                address.saturating_sub(origin as i64 * WORD_BYTES)
            }
            Value::Label(_) => bail!("a label is relative to the program; branch to it with `brr`"),
            _ => target.integer()?,
        };
        if offset % WORD_BYTES != 0 {
            bail!("the branch offset {offset} is not a multiple of {WORD_BYTES} bytes");
        }
        if branch
            .offset
            .replace(Value::Integer(offset).bits()?)
            .is_some()
        {
            bail!("a branch can add only one label or constant");
        }
        Ok(())
    }
}

fn plain_register(value: Value) -> Result<Register> {
    match value {
        Value::Register(operand) if operand.plain().is_some() => Ok(operand.register),
        _ => bail!("expected a register without pack mode or rotation"),
    }
}

fn destination(value: Value, suffixes: Suffixes, line: &mut Cursor) -> Result<Destination> {
    let Value::Register(operand) = value else {
        bail!("the destination must be a register, not {}", value.kind());
    };
    if operand.rotation.is_some() {
        bail!("write the rotation on the source");
    }
    let suffixes = suffixes.read(line, true)?;
    Ok(Destination {
        register: operand.register,
        packing: operand.packing,
        condition: suffixes.condition,
        set_flags: suffixes.set_flags,
    })
}

fn source(value: Value) -> Result<Source> {
    match value {
        Value::Register(operand) => Ok(Source::Register(operand)),
        _ => value.bits().map(Source::Constant),
    }
}

fn semaphore(acquire: bool, number: u8) -> (u8, u32) {
    let direction = if acquire { load::ACQUIRE } else { 0 };
    (load::SEMAPHORE, direction | u32::from(number))
}

fn per_element(mnemonic: &str, elements: [i8; 16]) -> Result<(u8, u32)> {
    let unsigned = mnemonic == "ldipeu" || mnemonic != "ldipes" && elements.iter().any(|&e| e > 1);
    let (kind, range) = match unsigned {
        true => (load::UNSIGNED_ELEMENTS, 0..=3),
        false => (load::SIGNED_ELEMENTS, -2..=1),
    };
    if !elements.iter().all(|element| range.contains(element)) {
        bail!("the elements must all be -2 to 1 (`ldipes`) or all 0 to 3 (`ldipeu`)");
    }
    let spread = |element: i8| (element as u32 & 1) | (element as u32 & 2) << 15;
    let payload = elements
        .iter()
        .rev()
        .fold(0, |bits, &e| bits << 1 | spread(e));
    Ok((kind, payload))
}
