//! Turns a block and its plan into two assembler macros.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use crate::block::{Block, File, Id, Op, Pipe, Sink, Source};
use crate::conflicts::{Ledger, own_register};
use crate::plan::{Place, Plan};

/// `NAME_head` holds the words before the block's branch and `NAME_tail` its delay slots.
pub fn emit(block: &Block, plan: &Plan, name: &str) -> Result<String> {
    let fits = plan.choices.len() == block.values.len() && Ledger::new(block, plan).penalty == 0;
    ensure!(
        fits,
        "the plan of {0} does not fit the block; run `cargo xtask schedule {0}`",
        block.name
    );
    let names = assign_registers(block, plan)?;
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
            (Source::Register(_) | Source::R5 | Source::Uniform, _) => inputs.insert(own),
            (Source::Op(Op::Collect { .. }, _), _) => clobbers.insert(own),
            (_, Sink::None) => false,
            _ => outputs.insert(own),
        };
    }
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

/// Hands out scratch registers in order of first need, which never takes more than are live at once.
fn assign_registers(block: &Block, plan: &Plan) -> Result<Names> {
    let accumulators = (0..4).map(|n| (Place::Accumulator, format!("r{n}"), 0));
    let regfiles = block.scratch.iter().map(|register| match register.file {
        File::A => (Place::A, register.name.clone(), 0),
        File::B => (Place::B, register.name.clone(), 0),
    });
    let mut pool: Vec<_> = accumulators.chain(regfiles).collect();

    let mut names: Names = (0..block.values.len())
        .map(|id| [own_name(block, id), own_name(block, id)])
        .collect();
    let mut needs = Vec::new();
    for (id, (value, choice)) in block.values.iter().zip(&plan.choices).enumerate() {
        if value.op().is_some() {
            needs.push((choice.word, id, false, choice.home));
        }
        if choice.is_copied(value) {
            needs.push((choice.copy_word, id, true, choice.copy_place));
        }
    }
    needs.retain(|&(.., place)| place != Place::Own);
    needs.sort_by_key(|&(word, ..)| word);
    for (word, id, is_copy, place) in needs {
        let (_, name, busy_until) = (pool.iter_mut())
            .find(|(kind, _, busy_until)| *kind == place && *busy_until <= word)
            .with_context(|| format!("{} has no free register in word {word}", block.name))?;
        *busy_until = plan.reads(block, id, is_copy).max().unwrap_or(word + 1);
        names[id][usize::from(is_copy)] = name.clone();
    }
    Ok(names)
}

fn own_name(block: &Block, id: Id) -> String {
    let value = &block.values[id];
    match (&value.source, &value.sink) {
        (Source::Uniform, _) => "unif".into(),
        (Source::Op(Op::Collect { .. }, _), _) => "r4".into(),
        (_, Sink::R5) => "r5".into(),
        (_, Sink::Peripheral(name)) => (*name).into(),
        _ => own_register(value)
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

fn words<'a>(block: &'a Block, plan: &Plan, names: &Names) -> Result<Vec<Word<'a>>> {
    let mut words = vec![Word::default(); plan.words];
    for (id, (value, choice)) in block.values.iter().zip(&plan.choices).enumerate() {
        let [home, copy] = &names[id];
        if choice.is_copied(value) {
            let code = format!("mov {copy}, {home}");
            words[choice.copy_word].parts[Pipe::Mul as usize] = Some((code, &value.name));
        }
        let Some(op) = value.op() else { continue };
        let mnemonic = op.mnemonic(choice.pipe);
        let mut code = mnemonic
            .context("the plan puts an operation in the wrong pipe")?
            .to_owned();
        if value.sink == Sink::R5 {
            code += " r5rep";
        } else if choice.pipe != Pipe::Signal {
            write!(code, " {home}")?;
        }
        for &operand in value.operands() {
            let reader = block.values[operand].readers.iter().position(|&r| r == id);
            let from_copy = reader.is_some_and(|n| plan.choices[operand].takes_copy(n));
            write!(code, ", {}", names[operand][usize::from(from_copy)])?;
        }
        words[choice.word].parts[choice.pipe as usize] = Some((code, &value.name));
    }
    Ok(words)
}
