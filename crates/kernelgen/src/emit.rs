//! Turns a block and its plan into two assembler macros.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};

use crate::assign::{Assigned, assign};
use crate::block::{Block, Id, Sink, Source};
use crate::conflicts::Ledger;
use crate::op::{Op, Pipe};
use crate::plan::Plan;

/// `NAME_head` holds the words before the block's branch and `NAME_tail` its delay slots.
pub fn emit(block: &Block, plan: &Plan, name: &str) -> Result<String> {
    let names = names(block, plan)
        .with_context(|| format!("the plan of {} does not fit the block", block.name))?;
    let words = words(block, plan, &names)?;

    let mut text = String::new();
    for line in block.purpose.lines() {
        writeln!(text, "# {line}")?;
    }
    text += &interface(block, &names);
    let branch = plan.branch_word();
    for (part, words) in [("head", &words[..branch]), ("tail", &words[branch + 1..])] {
        writeln!(text, "\n.macro {name}_{part}")?;
        for word in words {
            writeln!(text, "    {}", word.line())?;
        }
        writeln!(text, ".endm")?;
    }
    Ok(text)
}

/// Comment lines that list what the two macros read, leave and clobber between them.
fn interface(block: &Block, names: &Names) -> String {
    let (mut inputs, mut outputs) = (BTreeSet::new(), BTreeSet::new());
    let mut clobbers = BTreeSet::new();
    for (id, (value, places)) in block.values.iter().zip(names).enumerate() {
        let own = own_name(block, id);
        clobbers.extend(places.iter().filter(|&name| *name != own).cloned());
        match (&value.source, &value.sink) {
            (Source::Register(_), _) if value.readers.is_empty() => false,
            (Source::Register(_) | Source::R5 | Source::Uniform, _) => inputs.insert(own),
            (Source::Op(Op::Collect { .. }, _), _) => clobbers.insert(own),
            (_, Sink::None) => false,
            _ => outputs.insert(own),
        };
    }
    clobbers.retain(|name| !outputs.contains(name));
    let mut text = String::new();
    for (title, list) in [("In", inputs), ("Out", outputs), ("Clobbers", clobbers)] {
        text += &format!("# {title}: {}.\n", abridged(list));
    }
    text
}

/// Sorts names, and writes those that count up in a row as a range.
fn abridged(names: BTreeSet<String>) -> String {
    let split = |name: &String| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem.to_owned(), name[stem.len()..].parse::<u32>().ok())
    };
    let mut names = Vec::from_iter(names);
    names.sort_by_key(split);
    let follows = |a: &String, b: &String| {
        let (stem, number) = split(a);
        split(b) == (stem, number.map(|number| number + 1))
    };
    let ranges = names.chunk_by(follows).map(|row| match row {
        [first, .., last] => format!("{first}-{last}"),
        _ => row.concat(),
    });
    Vec::from_iter(ranges).join(", ")
}

/// The names of each value's home and copy.
type Names = Vec<[String; 2]>;

fn names(block: &Block, plan: &Plan) -> Option<Names> {
    if !plan.suits(block) || Ledger::new(block, plan).penalty != 0 {
        return None;
    }
    let assigned = assign(block, plan).ok()?.into_iter().enumerate();
    let name = |id, register| match register {
        Assigned::Own => own_name(block, id),
        Assigned::R5 => "r5".into(),
        Assigned::Accumulator(n) => format!("r{n}"),
        Assigned::Scratch(n) => block.scratch[n].name.clone(),
    };
    Some(
        assigned
            .map(|(id, both)| both.map(|register| name(id, register)))
            .collect(),
    )
}

fn own_name(block: &Block, id: Id) -> String {
    let value = &block.values[id];
    match (&value.source, &value.sink) {
        (Source::Uniform, _) => "unif".into(),
        (Source::Op(Op::Collect { .. }, _), _) => "r4".into(),
        (_, Sink::R5) => "r5".into(),
        (_, Sink::Peripheral(name)) => (*name).into(),
        _ => value
            .own_register()
            .map_or(&value.name, |own| &own.name)
            .clone(),
    }
}

/// The operations of one word, by pipe, and the names of the values that they make.
#[derive(Clone, Default)]
struct Word<'a> {
    parts: [Option<(String, &'a str)>; 3],
}

impl Word<'_> {
    fn line(&self) -> String {
        let [add, mul, signal] = self
            .parts
            .each_ref()
            .map(|part| part.as_ref().map(|p| &*p.0));
        // The assembler takes a lone move of a number only as the whole word.
        let moves_number = |code: &str| {
            let source = code.rsplit(' ').next().unwrap_or_default();
            code.starts_with("mov ") && source.parse::<i8>().is_ok()
        };
        let (add, mul) = match (add, mul) {
            (None, Some(code)) if moves_number(code) => (mul, None),
            both => both,
        };
        let mut code = add.unwrap_or("nop").to_owned();
        if let Some(mul) = mul {
            code = format!("{:<36} {mul}", code + ";");
        }
        if let Some(signal) = signal {
            code = format!("{code}; {signal}");
        }
        let names: Vec<_> = self.parts.iter().flatten().map(|part| part.1).collect();
        if names.is_empty() {
            return code;
        }
        format!("{code:<72} # {}", names.join(", "))
    }
}

/// The name under which a register is written.
fn target(name: &str) -> &str {
    if name == "r5" { "r5rep" } else { name }
}

fn words<'a>(block: &'a Block, plan: &Plan, names: &Names) -> Result<Vec<Word<'a>>> {
    let mut words = vec![Word::default(); plan.words];
    for (id, (value, choice)) in block.values.iter().zip(&plan.choices).enumerate() {
        let [home, copy] = &names[id];
        if choice.is_copied(value) {
            let code = format!("mov {}, {home}", target(copy));
            words[choice.copy_word].parts[Pipe::Mul as usize] = Some((code, &value.name));
        }
        let Some(op) = value.op() else { continue };
        let mut operands = value.operands().iter().map(|&operand| {
            let reader = block.values[operand].readers.iter().position(|&r| r == id);
            let from_copy = reader.is_some_and(|n| plan.choices[operand].takes_copy(n));
            &*names[operand][usize::from(from_copy)]
        });
        let mnemonic = op.mnemonic(choice.pipe);
        let mnemonic = mnemonic.context("the plan puts an operation in the wrong pipe")?;
        let code = match (operands.next(), operands.next()) {
            (Some(a), Some(b)) => format!("{mnemonic} {}, {a}, {b}", target(home)),
            (Some(source), None) => format!("{mnemonic} {}, {source}", target(home)),
            (None, _) => mnemonic.to_owned(),
        };
        words[choice.word].parts[choice.pipe as usize] = Some((code, &value.name));
    }
    Ok(words)
}
