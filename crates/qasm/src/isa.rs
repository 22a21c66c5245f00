//! The layout of an instruction word, and the names of what its fields hold.
//!
//! Source: Broadcom, *VideoCore IV 3D Architecture Reference Guide*, pages 26 to 38.

/// A run of bits in a word.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    low: u32,
    width: u32,
}

const fn bits(high: u32, low: u32) -> Field {
    let width = high - low + 1;
    Field { low, width }
}

pub(crate) const SIGNAL: Field = bits(63, 60);
pub(crate) const UNPACK: Field = bits(59, 57);
pub(crate) const LOAD_KIND: Field = bits(59, 57);
/// Set if unpack acts on r4 and pack on the mul result; clear if both act on regfile A.
pub(crate) const PACK_MUL: Field = bits(56, 56);
pub(crate) const PACK: Field = bits(55, 52);
pub(crate) const SET_FLAGS: Field = bits(45, 45);
pub(crate) const WRITE_SWAP: Field = bits(44, 44);
pub(crate) const READ_A: Field = bits(23, 18);
pub(crate) const READ_B: Field = bits(17, 12);
pub(crate) const BRANCH_CONDITION: Field = bits(55, 52);
pub(crate) const BRANCH_RELATIVE: Field = bits(51, 51);
pub(crate) const BRANCH_USES_REGISTER: Field = bits(50, 50);
pub(crate) const BRANCH_REGISTER: Field = bits(49, 45);

pub(crate) const WORD_BYTES: i64 = 8;
pub(crate) const BRANCH_DELAY_SLOTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Word(pub(crate) u64);

impl Word {
    pub(crate) const NOP: Self = Self(0x1000_09e7_009e_7000);

    pub(crate) fn get(self, field: Field) -> u8 {
        (self.0 >> field.low & ((1 << field.width) - 1)) as u8
    }

    pub(crate) fn has(self, field: Field) -> bool {
        self.get(field) != 0
    }

    pub(crate) fn set(&mut self, field: Field, value: impl Into<u8>) {
        let mask = ((1 << field.width) - 1) << field.low;
        self.0 = self.0 & !mask | u64::from(value.into()) << field.low & mask;
    }

    /// The constant of a load, or the offset of a branch.
    pub(crate) fn payload(self) -> u32 {
        self.0 as u32
    }

    pub(crate) fn set_payload(&mut self, payload: u32) {
        self.0 = self.0 >> 32 << 32 | u64::from(payload);
    }

    /// The name of the signal; empty if the word has none.
    pub(crate) fn signal(self) -> &'static str {
        signal::NAMES[usize::from(self.get(SIGNAL))]
    }

    /// The name of what the opcode field of `pipe` holds.
    pub(crate) fn mnemonic(self, pipe: Pipe) -> &'static str {
        pipe.mnemonics()[usize::from(self.get(pipe.opcode()))]
    }

    /// The address space that `pipe` writes to.
    pub(crate) fn write_space(self, pipe: Pipe) -> Space {
        if (pipe == Pipe::Add) == self.has(WRITE_SWAP) {
            Space::B
        } else {
            Space::A
        }
    }

    /// The rotation code, if the immediate field holds one: 0 for r5, else the distance.
    pub(crate) fn rotation(self) -> Option<u8> {
        let code = self.get(READ_B).checked_sub(ROTATION_CODES);
        code.filter(|_| self.get(SIGNAL) == signal::SMALL_IMMEDIATE)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Space {
    A,
    B,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pipe {
    Add,
    Mul,
}

impl Pipe {
    pub(crate) const BOTH: [Self; 2] = [Self::Add, Self::Mul];

    fn pick<T>(self, add: T, mul: T) -> T {
        if self == Self::Add { add } else { mul }
    }

    pub(crate) fn other(self) -> Self {
        self.pick(Self::Mul, Self::Add)
    }

    pub(crate) fn name(self) -> &'static str {
        self.pick("add", "mul")
    }

    pub(crate) fn condition(self) -> Field {
        self.pick(bits(51, 49), bits(48, 46))
    }

    pub(crate) fn destination(self) -> Field {
        self.pick(bits(43, 38), bits(37, 32))
    }

    pub(crate) fn opcode(self) -> Field {
        self.pick(bits(28, 24), bits(31, 29))
    }

    pub(crate) fn inputs(self) -> [Field; 2] {
        self.pick([bits(11, 9), bits(8, 6)], [bits(5, 3), bits(2, 0)])
    }

    /// The mnemonic of each opcode; empty where it is reserved.
    pub(crate) fn mnemonics(self) -> &'static [&'static str] {
        const ADD: &[&str] = &[
            "nop", "fadd", "fsub", "fmin", "fmax", "fminabs", "fmaxabs", "ftoi", "itof", "", "",
            "", "add", "sub", "shr", "asr", "ror", "shl", "min", "max", "and", "or", "xor", "not",
            "clz", "", "", "", "", "", "v8adds", "v8subs",
        ];
        const MUL: &[&str] = &[
            "nop", "fmul", "mul24", "v8muld", "v8min", "v8max", "v8adds", "v8subs",
        ];
        self.pick(ADD, MUL)
    }
}

pub(crate) fn is_unary(mnemonic: &str) -> bool {
    matches!(mnemonic, "ftoi" | "itof" | "not" | "clz")
}

pub(crate) fn takes_floats(mnemonic: &str) -> bool {
    mnemonic.starts_with('f')
}

pub(crate) fn gives_float(mnemonic: &str) -> bool {
    mnemonic == "itof" || takes_floats(mnemonic) && mnemonic != "ftoi"
}

/// The code of `name` in a table of names.
pub(crate) fn code_of(names: &[&str], name: &str) -> Option<u8> {
    let code = names.iter().position(|&entry| entry == name)?;
    (!name.is_empty()).then_some(code as u8)
}

/// Input selectors above the accumulators r0 to r5.
pub(crate) mod input {
    pub(crate) const PORT_A: u8 = 6;
    pub(crate) const PORT_B: u8 = 7;
}

pub(crate) mod signal {
    pub(crate) const NONE: u8 = 1;
    pub(crate) const SMALL_IMMEDIATE: u8 = 13;
    pub(crate) const LOAD: u8 = 14;
    pub(crate) const BRANCH: u8 = 15;
    pub(crate) const NAMES: &[&str] = &[
        "bkpt", "", "thrsw", "thrend", "sbwait", "sbdone", "lthrsw", "loadcv", "loadc", "ldcend",
        "ldtmu0", "ldtmu1", "loadam", "", "", "",
    ];
}

pub(crate) mod condition {
    pub(crate) const NEVER: u8 = 0;
    pub(crate) const ALWAYS: u8 = 1;
    pub(crate) const NAMES: &[&str] = &["never", "", "ifz", "ifnz", "ifn", "ifnn", "ifc", "ifcc"];
    pub(crate) const BRANCH_ALWAYS: u8 = 15;
    pub(crate) const BRANCH_NAMES: &[&str] = &[
        "allz", "allnz", "anyz", "anynz", "alln", "allnn", "anyn", "anynn", "allc", "allcc",
        "anyc", "anycc", "reserved", "reserved", "reserved", "",
    ];
}

pub(crate) mod load {
    pub(crate) const WHOLE: u8 = 0;
    pub(crate) const SIGNED_ELEMENTS: u8 = 1;
    pub(crate) const UNSIGNED_ELEMENTS: u8 = 3;
    pub(crate) const SEMAPHORE: u8 = 4;
    /// The payload bit that makes a semaphore word decrement.
    pub(crate) const ACQUIRE: u32 = 16;
}

/// Register addresses above the regfiles.
pub(crate) mod address {
    use std::ops::RangeInclusive;

    pub(crate) const REGFILE_SIZE: u8 = 32;
    pub(crate) const UNIFORM: u8 = 32;
    pub(crate) const R0: u8 = 32;
    pub(crate) const ACCUMULATORS: RangeInclusive<u8> = 32..=35;
    pub(crate) const VARYING: u8 = 35;
    pub(crate) const TMU_NOSWAP: u8 = 36;
    pub(crate) const R5: u8 = 37;
    pub(crate) const INTERRUPT: u8 = 38;
    pub(crate) const NONE: u8 = 39;
    pub(crate) const UNIFORM_ADDRESS: u8 = 40;
    /// x_coord in space A, y_coord in space B.
    pub(crate) const COORDINATES: u8 = 41;
    pub(crate) const MS_MASK: u8 = 42;
    pub(crate) const TILE_BUFFER: RangeInclusive<u8> = 43..=47;
    pub(crate) const TILE_Z: u8 = 44;
    pub(crate) const TILE_ALPHA_MASK: u8 = 47;
    pub(crate) const VPM: u8 = 48;
    /// Written, the set-up registers; read, the busy flags.
    pub(crate) const VPM_SETUP: u8 = 49;
    /// Written, it starts a transfer; read, it waits for one.
    pub(crate) const DMA: u8 = 50;
    pub(crate) const VPM_AND_DMA: RangeInclusive<u8> = 48..=50;
    pub(crate) const MUTEX: u8 = 51;
    pub(crate) const SFU: RangeInclusive<u8> = 52..=55;
    pub(crate) const TMU: RangeInclusive<u8> = 56..=63;
    /// The registers t0s and t1s, which queue a request.
    pub(crate) const TMU_REQUEST: [u8; 2] = [56, 60];
}

/// The first small-immediate code that rotates.
pub(crate) const ROTATION_CODES: u8 = 48;

/// The 32 bits that a small-immediate code reads as.
pub(crate) fn small_immediate(code: u8) -> u32 {
    let power_of_two = |exponent: i32| ((127 + exponent) as u32) << 23;
    match i32::from(code) {
        code @ 0..16 => code as u32,
        code @ 16..32 => (code - 32) as u32,
        code @ 32..40 => power_of_two(code - 32),
        code @ 40..48 => power_of_two(code - 48),
        code => (code - 64) as u32,
    }
}

pub(crate) fn small_immediate_code(value: u32) -> Option<u8> {
    (0..ROTATION_CODES).find(|&code| small_immediate(code) == value)
}
