//! Shares the two read ports among the sources of a word.

use super::{Operation, Source};
use crate::error::{Result, bail};
use crate::isa::{self, Space, Word, address, input, signal};
use crate::register::{Access, Register, Rotation};

#[derive(Default)]
pub(super) struct Ports {
    /// What ports A and B read.
    reads: [Option<(u8, Register)>; 2],
    /// Registers such as `unif`, which take whichever port is left.
    flexible: Vec<(u8, Register)>,
    /// A constant or a rotation takes the place of port B.
    constant: Option<u32>,
    rotation: Option<Rotation>,
    /// Whether a `mov` of 0 came before port B was taken.
    early_zero: bool,
    has_read: bool,
}

impl Ports {
    pub(super) fn add_operation(&mut self, operation: &Operation) -> Result<()> {
        let [a, b] = operation.sources;
        if a.rotation() != b.rotation() {
            bail!("a rotation applies to the result; write the same one on both sources");
        }
        if matches!(operation.mnemonic, "add" | "sub")
            && b == Source::Constant(0)
            && self.constant == Some(0)
        {
            bail!("vc4asm exchanges `add` and `sub` of 0 here; put this operation first");
        }
        self.rotation = self.rotation.or(a.rotation());
        // Zero is made from any input, without an immediate.
        if operation.moved_constant() == Some(0) {
            self.early_zero |= self.reads[Space::B as usize].is_none();
            return Ok(());
        }
        self.add(a)?;
        self.add(b)
    }

    /// Adds a `read`, which takes its port at once and does not give way to later sources.
    pub(super) fn add_read(&mut self, source: Source) -> Result<()> {
        if let Source::Register(operand) = source
            && !matches!(operand.plain(), Some(Register::Addressed { .. }))
        {
            bail!("`read` takes a plain regfile or I/O register, or a small immediate");
        }
        self.add(source)?;
        self.has_read = true;
        self.settle()
    }

    fn add(&mut self, source: Source) -> Result<()> {
        let register = match source {
            Source::Constant(value) => return self.add_constant(value),
            Source::Register(operand) => operand.register,
        };
        match register {
            Register::Accumulator(_) => {}
            Register::Addressed {
                access: Access::Write,
                ..
            } => {
                bail!("{} cannot be read", register.name())
            }
            Register::Addressed {
                address,
                space: None,
                ..
            } => {
                self.flexible.push((address, register));
            }
            Register::Addressed {
                address,
                space: Some(space),
                ..
            } => {
                let (held, holder) = *self.reads[space as usize].get_or_insert((address, register));
                if held != address {
                    let (a, b) = (holder.name(), register.name());
                    bail!("{a} and {b} both need the read port of regfile {space:?}");
                }
            }
        }
        Ok(())
    }

    fn add_constant(&mut self, value: u32) -> Result<()> {
        if isa::small_immediate_code(value).is_none() {
            bail!(
                "{} is not a small immediate (-16 to 15, or a float power of two from 1/256 to \
                 128); load it in a word of its own",
                value as i32
            );
        }
        if *self.constant.get_or_insert(value) != value {
            bail!("a word holds only one small immediate");
        }
        Ok(())
    }

    fn has_immediate(&self) -> bool {
        self.constant.is_some() || self.rotation.is_some()
    }

    fn port_of(&self, address: u8) -> Option<usize> {
        self.reads
            .iter()
            .position(|read| read.is_some_and(|(held, _)| held == address))
    }

    /// Gives each flexible register a port.
    fn settle(&mut self) -> Result<()> {
        let usable = if self.has_immediate() { 1 } else { 2 };
        for (address, register) in std::mem::take(&mut self.flexible) {
            if self.port_of(address).is_some() {
                continue;
            }
            match self.reads[..usable].iter_mut().find(|read| read.is_none()) {
                Some(free) => *free = Some((address, register)),
                None => bail!("no read port is left for {}", register.name()),
            }
        }
        Ok(())
    }

    pub(super) fn write(&mut self, word: &mut Word) -> Result<()> {
        self.settle()?;
        if let Some((_, register @ Register::Addressed { space: None, .. })) =
            self.reads[Space::B as usize]
            && self.has_read
        {
            bail!(
                "vc4asm can lose a `read` when {} has to take port B",
                register.name()
            );
        }
        if self.early_zero && self.reads.iter().all(Option::is_some) {
            bail!("vc4asm gives this `mov` of 0 a read port that is needed; put it last");
        }
        for (field, read) in [isa::READ_A, isa::READ_B].into_iter().zip(self.reads) {
            word.set(field, read.map_or(address::NONE, |(address, _)| address));
        }
        let Some(code) = self.immediate_code()? else {
            return Ok(());
        };
        if let Some((_, register)) = self.reads[Space::B as usize] {
            let name = register.name();
            bail!("a small immediate or a rotation takes the read port that {name} needs");
        }
        if word.get(isa::SIGNAL) != signal::NONE {
            bail!("a signal cannot share a word with a small immediate or a rotation");
        }
        word.set(isa::SIGNAL, signal::SMALL_IMMEDIATE);
        word.set(isa::READ_B, code);
        Ok(())
    }

    fn immediate_code(&self) -> Result<Option<u8>> {
        let code = match self.rotation {
            None => return Ok(self.constant.and_then(isa::small_immediate_code)),
            Some(Rotation::ByR5) => isa::ROTATION_CODES,
            Some(Rotation::By(distance)) => isa::ROTATION_CODES + distance,
        };
        let implied = isa::small_immediate(code);
        if self.constant.is_some_and(|constant| constant != implied) {
            bail!(
                "beside this rotation the only small immediate is {}",
                implied as i32
            );
        }
        Ok(Some(code))
    }

    /// The input that is cancelled with itself to make 0.
    pub(super) fn selector_for_zero(&self) -> u8 {
        if self.early_zero && self.reads[Space::B as usize].is_some() {
            input::PORT_A
        } else {
            input::PORT_B
        }
    }

    /// The input selector of a register that was added, once the word is written.
    pub(super) fn selector(&self, register: Register) -> u8 {
        match register {
            Register::Accumulator(number) => number,
            Register::Addressed { address, space, .. } => {
                let port = space.map(|space| space as usize).or(self.port_of(address));
                input::PORT_A + port.unwrap_or_default() as u8
            }
        }
    }
}
