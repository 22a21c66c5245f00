//! The data flow of a block, and where its values enter and leave.

use crate::op::{Load, Op, Pipe};

/// Two uniforms are fetched ahead, so reads this far apart hide the miss on each new cache line.
const UNIFORM_SPACING: usize = 8;

/// A plan has a bit for each reader of a value.
const MAX_READERS: usize = u64::BITS as usize;

/// One of the two regfiles. A word reads one register of each, and writes one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    /// ra0 to ra31.
    A,
    /// rb0 to rb31, whose read port also carries small immediates.
    B,
}

/// A regfile location, by the name that the assembly gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    /// The assembly around the block must define it.
    pub name: String,
    /// Where it is.
    pub file: File,
    /// A regfile location cannot be read in the word after its write. So that any block may follow
    /// any other, a last word writes only registers marked `late` and a first word reads none.
    pub late: bool,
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

/// A value of a block.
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
    /// What the script must supply, for a uniform that is the same in every run.
    pub(crate) constant: Option<u32>,
    /// Outputs whose registers it borrows. A search adds these when registers cannot be assigned.
    pub(crate) lenders: Vec<Id>,
    /// Whether the register that it arrives or leaves in is scratch at other times.
    pub(crate) shares_register: bool,
    /// The value that stands in for this one once it has all the readers that it can take.
    relay: Option<Id>,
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

    pub(crate) fn can_run(&self, pipe: Pipe) -> bool {
        self.op().is_some_and(|op| op.mnemonic(pipe).is_some())
    }

    /// Whether it is made and read within the block, and goes nowhere else.
    pub(crate) fn is_temporary(&self) -> bool {
        self.op().is_some() && self.sink == Sink::None
    }

    /// Whether it is a uniform with few readers. One with more is a mask for the whole block.
    pub(crate) fn is_key(&self) -> bool {
        self.source == Source::Uniform && self.readers.len() <= 4
    }

    /// Whether it is equal in all elements, and can be read afresh at any time.
    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self.source, Source::Uniform | Source::Immediate(_))
    }

    pub(crate) fn own_register(&self) -> Option<&Register> {
        match (&self.source, &self.sink) {
            (Source::Register(register), _) | (_, Sink::Register(register)) => Some(register),
            _ => None,
        }
    }
}

/// Straight-line code whose fourth word from the end is left free for a branch.
#[derive(Clone)]
pub struct Block {
    /// What messages and plans call it.
    pub name: String,
    pub(crate) purpose: String,
    pub(crate) values: Vec<Value>,
    pub(crate) scratch: Vec<Register>,
    /// The fewest words from one read of a uniform to the next.
    pub uniform_spacing: usize,
    /// Whether a plan may keep uniforms and immediates in r5, which must then have no other role.
    pub may_use_r5: bool,
}

impl Block {
    /// An empty block that may use `scratch` as it likes, as it may r0 to r3. If one of those holds
    /// an input or takes an output, it is free from the input's last read to the output's write.
    pub fn new(name: &str, purpose: &str, scratch: Vec<Register>) -> Self {
        Self {
            name: name.into(),
            purpose: purpose.into(),
            values: Vec::new(),
            scratch,
            uniform_spacing: UNIFORM_SPACING,
            may_use_r5: false,
        }
    }

    /// What `register` holds when the block starts.
    pub fn input(&mut self, register: &Register) -> Id {
        let id = self.shared(register.name.clone(), Source::Register(register.clone()));
        self.values[id].shares_register = self.scratch.contains(register);
        id
    }

    /// What r5 holds when the block starts.
    pub fn r5(&mut self) -> Id {
        self.shared("r5".into(), Source::R5)
    }

    /// A number from -16 to 15.
    pub fn immediate(&mut self, value: i8) -> Id {
        self.shared(value.to_string(), Source::Immediate(value))
    }

    /// An immediate if it can be one, and else a uniform that the caller must supply.
    pub fn constant(&mut self, value: u32) -> Id {
        if let Ok(small @ -16..16) = i8::try_from(value.cast_signed()) {
            return self.immediate(small);
        }
        let known = self.values.iter().position(|v| v.constant == Some(value));
        known.unwrap_or_else(|| {
            let id = self.uniform(format!("{value:#x}"));
            self.values[id].constant = Some(value);
            id
        })
    }

    /// The number behind a uniform that [`constant`](Self::constant) made.
    pub fn constant_of(&self, uniform: Id) -> Option<u32> {
        self.values[uniform].constant
    }

    /// The plan chooses the order of a block's uniforms, and may read one again for a further reader.
    pub fn uniform(&mut self, name: impl Into<String>) -> Id {
        self.push(name.into(), Source::Uniform)
    }

    /// The result of an operation. `name` is for the comments.
    pub fn op(&mut self, name: impl Into<String>, op: Op, operands: &[Id]) -> Id {
        let operands = operands.iter().map(|&id| self.readable(id)).collect();
        self.push(name.into(), Source::Op(op, operands))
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
        self.load().words() + 1
    }

    /// The operations that each pipe must run.
    pub fn load(&self) -> Load {
        self.values.iter().filter_map(Value::op).collect()
    }

    /// The uniforms that something reads.
    pub fn uniforms(&self) -> usize {
        let is_read = |value: &&Value| value.source == Source::Uniform && !value.readers.is_empty();
        self.values.iter().filter(is_read).count()
    }

    /// Whether reading each key once for each reader would outrun the stream of uniforms.
    pub(crate) fn is_dense_with_uniforms(&self) -> bool {
        let keys = self.values.iter().filter(|value| value.is_key());
        3 * keys.map(|key| key.readers.len()).sum::<usize>() > 2 * self.least_words()
    }

    /// `id`, or a stand-in with room for another reader.
    fn readable(&mut self, id: Id) -> Id {
        let value = &self.values[id];
        if value.readers.len() < MAX_READERS - 1 {
            return id;
        }
        let (name, constant) = (value.name.clone(), value.constant);
        let relay = match (value.relay, &value.source) {
            (Some(relay), _) => relay,
            (None, Source::Immediate(_)) => self.push(name, value.source.clone()),
            (None, _) if constant.is_some() => self.push(name, Source::Uniform),
            (None, _) => self.push(name, Source::Op(Op::Move, vec![id])),
        };
        self.values[id].relay = Some(relay);
        self.values[relay].constant = constant;
        self.readable(relay)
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
        self.values[value].shares_register =
            matches!(&sink, Sink::Register(register) if self.scratch.contains(register));
        self.values[value].sink = sink;
        value
    }

    fn shared(&mut self, name: String, source: Source) -> Id {
        let known = self.values.iter().position(|value| value.source == source);
        known.unwrap_or_else(|| self.push(name, source))
    }

    fn push(&mut self, name: String, source: Source) -> Id {
        let id = self.values.len();
        if let Source::Op(_, operands) = &source {
            for &operand in operands {
                let readers = &mut self.values[operand].readers;
                if !readers.contains(&id) {
                    readers.push(id);
                }
            }
        }
        self.values.push(Value {
            name,
            source,
            sink: Sink::None,
            readers: Vec::new(),
            followers: Vec::new(),
            overwritten_by: None,
            steers: false,
            constant: None,
            lenders: Vec::new(),
            shares_register: false,
            relay: None,
        });
        id
    }
}
