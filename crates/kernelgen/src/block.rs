//! The data flow of a block, and where its values enter and leave.

/// Two uniforms are fetched ahead, so reads this far apart hide the miss on each new cache line.
const UNIFORM_SPACING: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    A,
    B,
}

/// A regfile location, by the name that the assembly gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    pub name: String,
    pub file: File,
    /// A regfile location cannot be read in the word after its write. So that any block may follow
    /// any other, a last word writes only registers marked `late` and a first word reads none.
    pub late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Move,
    Xor,
    And,
    /// An AND with a mask of whole bytes, which the mul pipe can do as well.
    AndBytes,
    Add,
    /// An addition that carries out of no byte, which the mul pipe can do as well.
    AddBytes,
    SaturatingAddBytes,
    SaturatingSubBytes,
    Sub,
    Ror,
    Shl,
    /// Moves a TMU's oldest result to r4.
    Collect {
        tmu: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pipe {
    Add,
    Mul,
    Signal,
}

impl Op {
    /// The operation's name in a pipe that can do it.
    pub(crate) fn mnemonic(self, pipe: Pipe) -> Option<&'static str> {
        Some(match (self, pipe) {
            (Self::Move, Pipe::Add | Pipe::Mul) => "mov",
            (Self::Xor, Pipe::Add) => "xor",
            (Self::And | Self::AndBytes, Pipe::Add) => "and",
            (Self::AndBytes, Pipe::Mul) => "v8min",
            (Self::Add | Self::AddBytes, Pipe::Add) => "add",
            (Self::AddBytes | Self::SaturatingAddBytes, Pipe::Mul) => "v8adds",
            (Self::SaturatingSubBytes, Pipe::Mul) => "v8subs",
            (Self::Sub, Pipe::Add) => "sub",
            (Self::Ror, Pipe::Add) => "ror",
            (Self::Shl, Pipe::Add) => "shl",
            (Self::Collect { tmu: 0 }, Pipe::Signal) => "ldtmu0",
            (Self::Collect { tmu: 1 }, Pipe::Signal) => "ldtmu1",
            _ => return None,
        })
    }
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Register(Register),
    R5,
    Immediate(i8),
    Uniform,
    Op(Op, Vec<Id>),
}

/// Where a value must go, apart from its readers in the block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Sink {
    None,
    Register(Register),
    R5,
    /// A TMU request.
    Peripheral(&'static str),
}

pub type Id = usize;

#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) name: String,
    pub(crate) source: Source,
    pub(crate) sink: Sink,
    pub(crate) readers: Vec<Id>,
    /// Operations that must come at least so many words after this one.
    pub(crate) followers: Vec<(Id, usize)>,
    /// The value that the block leaves in the register that this one arrives in.
    pub(crate) overwritten_by: Option<Id>,
    /// Whether the block's own branch reads it.
    pub(crate) steers: bool,
}

impl Value {
    pub(crate) fn operands(&self) -> &[Id] {
        match &self.source {
            Source::Op(_, operands) => operands,
            _ => &[],
        }
    }

    pub(crate) fn op(&self) -> Option<Op> {
        match self.source {
            Source::Op(op, _) => Some(op),
            _ => None,
        }
    }
}

/// Straight-line code whose fourth word from the end is left free for a branch.
pub struct Block {
    pub name: &'static str,
    pub(crate) purpose: &'static str,
    pub(crate) values: Vec<Value>,
    /// Registers that the block may use as it likes, as it may r0 to r3.
    pub(crate) scratch: Vec<Register>,
    /// The fewest words from one read of a uniform to the next.
    pub uniform_spacing: usize,
}

impl Block {
    pub fn new(name: &'static str, purpose: &'static str, scratch: Vec<Register>) -> Self {
        Self {
            name,
            purpose,
            values: Vec::new(),
            scratch,
            uniform_spacing: UNIFORM_SPACING,
        }
    }

    /// What `register` holds when the block starts.
    pub fn input(&mut self, register: &Register) -> Id {
        self.shared(register.name.clone(), Source::Register(register.clone()))
    }

    pub fn r5(&mut self) -> Id {
        self.shared("r5".into(), Source::R5)
    }

    pub fn immediate(&mut self, value: i8) -> Id {
        self.shared(value.to_string(), Source::Immediate(value))
    }

    /// A uniform for one reader. The plan chooses the order of a block's uniforms.
    pub fn uniform(&mut self, name: impl Into<String>) -> Id {
        self.push(name.into(), Source::Uniform)
    }

    pub fn op(&mut self, name: impl Into<String>, op: Op, operands: &[Id]) -> Id {
        let id = self.push(name.into(), Source::Op(op, operands.to_vec()));
        for &operand in operands {
            let readers = &mut self.values[operand].readers;
            if !readers.contains(&id) {
                readers.push(id);
            }
            assert!(readers.len() <= 64, "a plan has a bit for each reader");
        }
        id
    }

    /// Leaves `value` in `register`. Inputs in that register must be declared first.
    pub fn output(&mut self, value: Id, register: &Register) {
        let value = self.sink(value, Sink::Register(register.clone()));
        let source = Source::Register(register.clone());
        if let Some(old) = self.values.iter_mut().find(|old| old.source == source) {
            old.overwritten_by = Some(value);
        }
    }

    /// Leaves `value` in `register` in time for the block's branch to read it.
    pub fn steer(&mut self, value: Id, register: &Register) {
        let value = self.sink(value, Sink::Register(register.clone()));
        self.values[value].steers = true;
    }

    /// Puts `value`, which must be equal in all elements, in r5. One that nothing reads stays there.
    pub fn broadcast(&mut self, value: Id) -> Id {
        self.sink(value, Sink::R5)
    }

    /// Writes `value` to a peripheral, and returns the operation that does it.
    pub fn send(&mut self, value: Id, peripheral: &'static str) -> Id {
        self.sink(value, Sink::Peripheral(peripheral))
    }

    /// Keeps operation `later` at least `words` after operation `earlier`.
    pub fn order(&mut self, earlier: Id, later: Id, words: usize) {
        self.values[earlier].followers.push((later, words));
    }

    /// The fewest words that could hold the block, going by the two pipes alone.
    pub fn least_words(&self) -> usize {
        let count = |add: bool, mul: bool| {
            let can = |op: Op, pipe| op.mnemonic(pipe).is_some();
            let ops = self.values.iter().filter_map(Value::op);
            ops.filter(|&op| (can(op, Pipe::Add), can(op, Pipe::Mul)) == (add, mul))
                .count()
        };
        let (add, mul, either) = (count(true, false), count(false, true), count(true, true));
        add.max(mul).max((add + mul + either).div_ceil(2)) + 1
    }

    fn sink(&mut self, value: Id, sink: Sink) -> Id {
        let old = &self.values[value];
        let can_be_read_too = matches!(sink, Sink::Register(_));
        let direct = old.op().is_some()
            && old.sink == Sink::None
            && (can_be_read_too || old.readers.is_empty());
        let value = if direct {
            value
        } else {
            self.op(old.name.clone(), Op::Move, &[value])
        };
        self.values[value].sink = sink;
        value
    }

    fn shared(&mut self, name: String, source: Source) -> Id {
        let known = self.values.iter().position(|value| value.source == source);
        known.unwrap_or_else(|| self.push(name, source))
    }

    fn push(&mut self, name: String, source: Source) -> Id {
        self.values.push(Value {
            name,
            source,
            sink: Sink::None,
            readers: Vec::new(),
            followers: Vec::new(),
            overwritten_by: None,
            steers: false,
        });
        self.values.len() - 1
    }
}
