//! Turns a word back into source.

use crate::isa::{self, Pipe, Space, Word, address, condition, input, load, signal};
use crate::register::{self, Access, Packing};

/// One line of source that assembles to `word`.
///
/// A word that no instruction gives exactly becomes a `.long`, with its meaning as a comment.
///
/// ```
/// assert_eq!(vc4_qasm::disassemble(0xd002_2827_0d9c_11c0), "sub.setf r0, r0, 1");
/// ```
pub fn disassemble(word: u64) -> String {
    let spellings = Style::ALL.map(|style| style.spell(Word(word)));
    let exact = |text: &&String| crate::assemble(text).is_ok_and(|found| found.words() == [word]);
    match spellings.iter().find(exact) {
        Some(text) => text.clone(),
        None => format!(".long {word:#018x} # {}", spellings[0]),
    }
}

/// A way to spell a word. The later ones leave the assembler less choice.
#[derive(Clone, Copy)]
struct Style {
    /// Write a move as `mov`, and let the assembler choose the pipe of `v8adds` and `v8subs`.
    aliases: bool,
    mul_first: bool,
}

impl Style {
    const ALL: [Self; 4] = [
        Self::new(true, false),
        Self::new(true, true),
        Self::new(false, false),
        Self::new(false, true),
    ];

    const fn new(aliases: bool, mul_first: bool) -> Self {
        Self { aliases, mul_first }
    }

    fn spell(self, word: Word) -> String {
        match word.get(isa::SIGNAL) {
            signal::BRANCH => branch(word),
            signal::LOAD => load(word),
            _ => self.alu(word),
        }
    }

    fn alu(self, word: Word) -> String {
        let [add, mul] = Pipe::BOTH.map(|pipe| self.operation(word, pipe));
        let mut parts = match (add, mul) {
            (Some(add), Some(mul)) if self.mul_first => vec![mul, add],
            (None, Some(mul)) if self.mul_first => vec!["nop".into(), mul],
            (add, mul) => add.into_iter().chain(mul).collect(),
        };
        let selected = |selector| {
            let selects = |pipe: Pipe| {
                pipe.inputs()
                    .iter()
                    .any(|&field| word.get(field) == selector)
            };
            Pipe::BOTH
                .into_iter()
                .any(|pipe| word.has(pipe.opcode()) && selects(pipe))
        };
        let immediate = word.get(isa::SIGNAL) == signal::SMALL_IMMEDIATE;
        if word.get(isa::READ_A) != address::NONE && !selected(input::PORT_A) {
            parts.push(format!("read {}", source(word, input::PORT_A)));
        }
        let reads_b = immediate || word.get(isa::READ_B) != address::NONE;
        if reads_b && word.rotation().is_none() && !selected(input::PORT_B) {
            parts.push(format!("read {}", source(word, input::PORT_B)));
        }
        match signal::NAMES[usize::from(word.get(isa::SIGNAL))] {
            "" if parts.is_empty() => parts.push("nop".into()),
            "" => {}
            signal => parts.push(signal.into()),
        }
        parts.join("; ")
    }

    fn operation(self, word: Word, pipe: Pipe) -> Option<String> {
        if !word.has(pipe.opcode()) && word.get(pipe.destination()) == address::NONE {
            return None;
        }
        let target = target(
            word,
            pipe,
            word.has(Pipe::Add.opcode()) == (pipe == Pipe::Add),
        );
        let rotation = match word.rotation().filter(|_| pipe == Pipe::Mul) {
            None => String::new(),
            Some(0) => " << r5".into(),
            Some(distance @ ..=8) => format!(" >> {distance}"),
            Some(distance) => format!(" << {}", 16 - distance),
        };
        let selectors = pipe.inputs().map(|field| word.get(field));
        let [a, b] = selectors.map(|selector| source(word, selector) + &rotation);
        let same = selectors[0] == selectors[1];
        let mnemonic = pipe.mnemonics()[usize::from(word.get(pipe.opcode()))];
        Some(match mnemonic {
            "" => format!("reserved{target}, {a}, {b}"),
            "nop" => format!("nop{target}"),
            "or" | "v8min" if same && self.aliases => format!("mov{target}, {a}"),
            "xor" | "v8subs"
                if same && selectors[0] >= input::PORT_A && rotation.is_empty() && self.aliases =>
            {
                format!("mov{target}, 0")
            }
            "v8adds" | "v8subs" if !self.aliases => {
                format!("{}{mnemonic}{target}, {a}, {b}", &pipe.name()[..1])
            }
            _ if same && isa::is_unary(mnemonic) => format!("{mnemonic}{target}, {a}"),
            _ => format!("{mnemonic}{target}, {a}, {b}"),
        })
    }
}

fn written(word: Word, pipe: Pipe) -> String {
    let (address, space) = (word.get(pipe.destination()), word.write_space(pipe));
    register::name_of(address, space, Access::Write)
}

fn branch(word: Word) -> String {
    let mnemonic = if word.has(isa::BRANCH_RELATIVE) {
        "brr"
    } else {
        "bra"
    };
    let condition = condition::BRANCH_NAMES[usize::from(word.get(isa::BRANCH_CONDITION))];
    let two_links = word.get(Pipe::Mul.destination()) != address::NONE;
    let mut operands = vec![written(word, Pipe::Add)];
    if two_links {
        operands.push(written(word, Pipe::Mul));
    }
    if word.has(isa::BRANCH_USES_REGISTER) {
        operands.push(register::raw_name(word.get(isa::BRANCH_REGISTER), Space::A));
    } else if two_links {
        operands.push("-".into());
    }
    if word.payload() != 0 || two_links || !word.has(isa::BRANCH_USES_REGISTER) {
        operands.push((word.payload() as i32).to_string());
    }
    format!("{mnemonic}{} {}", dotted(condition), operands.join(", "))
}

fn load(word: Word) -> String {
    let payload = word.payload();
    let (mnemonic, value) = match word.get(isa::LOAD_KIND) {
        load::WHOLE => ("ldi", format!("{payload:#x}")),
        load::SIGNED_ELEMENTS => ("ldipes", elements(payload, -2)),
        load::UNSIGNED_ELEMENTS => ("ldipeu", elements(payload, 2)),
        load::SEMAPHORE if payload & load::ACQUIRE != 0 => ("sacq", (payload & 15).to_string()),
        load::SEMAPHORE => ("srel", (payload & 15).to_string()),
        _ => ("reserved", format!("{payload:#x}")),
    };
    let part = |pipe| {
        let target = target(word, pipe, pipe == Pipe::Add);
        format!("{mnemonic}{target}, {value}")
    };
    if word.get(Pipe::Mul.destination()) == address::NONE && !word.has(Pipe::Mul.condition()) {
        part(Pipe::Add)
    } else {
        Pipe::BOTH.map(part).join("; ")
    }
}

/// The suffixes of the mnemonic, and the destination.
fn target(word: Word, pipe: Pipe, gives_flags: bool) -> String {
    let set_flags = gives_flags && word.has(isa::SET_FLAGS);
    let register = written(word, pipe);
    let condition = match word.get(pipe.condition()) {
        condition::NEVER if register == "-" && !set_flags => "",
        code => condition::NAMES[usize::from(code)],
    };
    let set_flags = if set_flags { ".setf" } else { "" };
    let pack = pack_suffix(word, pipe);
    format!("{}{set_flags} {register}{pack}", dotted(condition))
}

fn source(word: Word, selector: u8) -> String {
    let read = |field, space| register::name_of(word.get(field), space, Access::Read);
    let name = match selector {
        input::PORT_A => read(isa::READ_A, Space::A),
        input::PORT_B if word.get(isa::SIGNAL) == signal::SMALL_IMMEDIATE => {
            match isa::small_immediate(word.get(isa::READ_B)) as i32 {
                integer @ -16..16 => integer.to_string(),
                bits => format!("{:?}", f32::from_bits(bits as u32)),
            }
        }
        input::PORT_B => read(isa::READ_B, Space::B),
        accumulator => format!("r{accumulator}"),
    };
    let unpacked = if word.has(isa::PACK_MUL) {
        4
    } else {
        input::PORT_A
    };
    match word.get(isa::UNPACK) {
        part if part == 0 || selector != unpacked => name,
        Packing::ALL_BYTES => name + ".8dr",
        part => name + &dotted(Packing::PARTS[usize::from(part)]),
    }
}

fn dotted(suffix: &str) -> String {
    if suffix.is_empty() {
        String::new()
    } else {
        format!(".{suffix}")
    }
}

fn pack_suffix(word: Word, pipe: Pipe) -> String {
    let code = word.get(isa::PACK);
    let part = Packing::PARTS[usize::from(code % Packing::SATURATE)];
    match (word.has(isa::PACK_MUL), pipe, word.write_space(pipe)) {
        _ if code == 0 => String::new(),
        (true, Pipe::Mul, _) => format!(".{part}sf"),
        (false, _, Space::A) if code >= Packing::SATURATE => format!(".{part}s"),
        (false, _, Space::A) => format!(".{part}"),
        _ => String::new(),
    }
}

/// The list that a per-element load gives, where the high bit of an element is worth `high`.
fn elements(payload: u32, high: i32) -> String {
    let bit = |index: u32| (payload >> index & 1) as i32;
    let values: Vec<_> = (0..16)
        .map(|i| (bit(i) + high * bit(i + 16)).to_string())
        .collect();
    format!("[{}]", values.join(","))
}
