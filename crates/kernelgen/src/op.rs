//! The operations, and the pipes that can run each.

/// What an operation does to its one or two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Copies its one operand.
    Move,
    /// a ^ b.
    Xor,
    /// a & b.
    And,
    /// An AND with a mask of whole bytes, which the mul pipe can do as well.
    AndBytes,
    /// a | b.
    Or,
    /// An OR with a mask of whole bytes, which the mul pipe can do as well.
    OrBytes,
    /// a + b, modulo 2^32.
    Add,
    /// An addition that carries out of no byte, which the mul pipe can do as well.
    AddBytes,
    /// a + b in each byte, at most 0xff.
    SaturatingAddBytes,
    /// a - b in each byte, at least 0. It gives the mul pipe a NOT, as -1 - b, and an and-not.
    SaturatingSubBytes,
    /// a - b, modulo 2^32.
    Sub,
    /// The product of the low 24 bits of each.
    Mul24,
    /// Rotates right. This and the shifts take the low five bits of b.
    Ror,
    /// Shifts left.
    Shl,
    /// Shifts right, filling with zeros.
    Shr,
    /// Shifts right, filling with the top bit.
    Asr,
    /// Moves a TMU's oldest result to r4.
    Collect {
        /// 0 or 1.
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
            (Self::Or | Self::OrBytes, Pipe::Add) => "or",
            (Self::OrBytes, Pipe::Mul) => "v8max",
            (Self::Add | Self::AddBytes, Pipe::Add) => "add",
            (Self::AddBytes, Pipe::Mul) => "v8adds",
            (Self::SaturatingAddBytes, Pipe::Add | Pipe::Mul) => "v8adds",
            (Self::SaturatingSubBytes, Pipe::Add | Pipe::Mul) => "v8subs",
            (Self::Sub, Pipe::Add) => "sub",
            (Self::Mul24, Pipe::Mul) => "mul24",
            (Self::Ror, Pipe::Add) => "ror",
            (Self::Shl, Pipe::Add) => "shl",
            (Self::Shr, Pipe::Add) => "shr",
            (Self::Asr, Pipe::Add) => "asr",
            (Self::Collect { tmu: 0 }, Pipe::Signal) => "ldtmu0",
            (Self::Collect { tmu: 1 }, Pipe::Signal) => "ldtmu1",
            _ => return None,
        })
    }

    /// The result for two known operands.
    pub(crate) fn evaluate(self, a: u32, b: u32) -> Option<u32> {
        let bytes = |each: fn(u8, u8) -> u8| {
            let (a, b) = (a.to_le_bytes(), b.to_le_bytes());
            u32::from_le_bytes([0, 1, 2, 3].map(|n| each(a[n], b[n])))
        };
        Some(match self {
            Self::Xor => a ^ b,
            Self::And | Self::AndBytes => a & b,
            Self::Or | Self::OrBytes => a | b,
            Self::Add | Self::AddBytes => a.wrapping_add(b),
            Self::SaturatingAddBytes => bytes(u8::saturating_add),
            Self::SaturatingSubBytes => bytes(u8::saturating_sub),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul24 => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff),
            Self::Ror => a.rotate_right(b),
            Self::Shl => a.wrapping_shl(b),
            Self::Shr => a.wrapping_shr(b),
            Self::Asr => a.cast_signed().wrapping_shr(b).cast_unsigned(),
            Self::Move | Self::Collect { .. } => return None,
        })
    }
}

/// A count of operations by the pipes that can run them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    /// Only the add pipe.
    pub add: usize,
    /// Only the mul pipe.
    pub mul: usize,
    /// Whichever is free.
    pub either: usize,
}

impl Load {
    pub(crate) fn total(self) -> usize {
        self.add + self.mul + self.either
    }

    /// The fewest words that have room for them.
    pub(crate) fn words(self) -> usize {
        self.add.max(self.mul).max(self.total().div_ceil(2))
    }
}

impl FromIterator<Op> for Load {
    fn from_iter<T: IntoIterator<Item = Op>>(ops: T) -> Self {
        let mut load = Self::default();
        for op in ops {
            match [Pipe::Add, Pipe::Mul].map(|pipe| op.mnemonic(pipe).is_some()) {
                [true, true] => load.either += 1,
                [true, false] => load.add += 1,
                [false, true] => load.mul += 1,
                [false, false] => {}
            }
        }
        load
    }
}
