//! Registers as the source names them.

use crate::error::{Result, bail};
use crate::isa::{Space, address};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Access {
    Read,
    Write,
    Both,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Register {
    Accumulator(u8),
    /// A regfile location or an I/O register. Without a space, it exists in both.
    Addressed {
        address: u8,
        space: Option<Space>,
        access: Access,
    },
}

const A: Option<Space> = Some(Space::A);
const B: Option<Space> = Some(Space::B);

/// The I/O registers. The first name of each is the one that the disassembler prints.
const IO_REGISTERS: &[(&[&str], u8, Option<Space>, Access)] = &[
    (&["unif"], 32, None, Access::Read),
    (&["vary"], 35, None, Access::Read),
    (&["tmu_noswap", "tmurs"], 36, None, Access::Write),
    (&["r5quad"], 37, A, Access::Write),
    (&["r5rep"], 37, B, Access::Write),
    (&["elem_num"], 38, A, Access::Read),
    (&["qpu_num"], 38, B, Access::Read),
    (&["irq", "interrupt", "host_int"], 38, None, Access::Write),
    (&["-"], 39, None, Access::Write),
    (&["unif_addr"], 40, A, Access::Write),
    (&["unif_addr_rel"], 40, B, Access::Write),
    (&["x_coord"], 41, A, Access::Both),
    (&["y_coord"], 41, B, Access::Both),
    (&["ms_mask"], 42, A, Access::Both),
    (&["rev_flag"], 42, B, Access::Both),
    (&["stencil"], 43, None, Access::Write),
    (&["tlbz"], 44, None, Access::Write),
    (&["tlbm"], 45, None, Access::Write),
    (&["tlbc"], 46, None, Access::Write),
    (&["tlbam"], 47, None, Access::Write),
    (&["vpm"], 48, None, Access::Both),
    (&["vr_busy"], 49, A, Access::Read),
    (&["vw_busy"], 49, B, Access::Read),
    (&["vr_setup"], 49, A, Access::Write),
    (&["vw_setup"], 49, B, Access::Write),
    (&["vr_wait"], 50, A, Access::Read),
    (&["vw_wait"], 50, B, Access::Read),
    (&["vr_addr"], 50, A, Access::Write),
    (&["vw_addr"], 50, B, Access::Write),
    (&["mutex"], 51, None, Access::Both),
    (&["mutex_acq", "mutex_acquire"], 51, None, Access::Read),
    (&["mutex_rel", "mutex_release"], 51, None, Access::Write),
    (&["recip"], 52, None, Access::Write),
    (&["recipsqrt"], 53, None, Access::Write),
    (&["exp"], 54, None, Access::Write),
    (&["log"], 55, None, Access::Write),
    (&["t0s", "tmu0_s"], 56, None, Access::Write),
    (&["t0t", "tmu0_t"], 57, None, Access::Write),
    (&["t0r", "tmu0_r"], 58, None, Access::Write),
    (&["t0b", "tmu0_b"], 59, None, Access::Write),
    (&["t1s", "tmu1_s"], 60, None, Access::Write),
    (&["t1t", "tmu1_t"], 61, None, Access::Write),
    (&["t1r", "tmu1_r"], 62, None, Access::Write),
    (&["t1b", "tmu1_b"], 63, None, Access::Write),
];

/// The number that follows `prefix` in a name such as `ra12`, if it is below `limit`.
pub(crate) fn numbered(name: &str, prefix: &str, limit: u8) -> Option<u8> {
    let digits = name.strip_prefix(prefix)?;
    let number = digits.parse().ok().filter(|&number| number < limit)?;
    (digits.len() == 1 || !digits.starts_with('0')).then_some(number)
}

/// The name under which `address` is read or written in `space`.
pub(crate) fn name_of(address: u8, space: Space, access: Access) -> String {
    if access == Access::Write && address::ACCUMULATORS.contains(&address) {
        return format!("r{}", address - address::R0);
    }
    let known = IO_REGISTERS.iter().find(|entry| {
        entry.1 == address
            && entry.2.is_none_or(|only| only == space)
            && (entry.3 == access || entry.3 == Access::Both)
    });
    known.map_or_else(|| raw_name(address, space), |entry| entry.0[0].to_owned())
}

pub(crate) fn raw_name(address: u8, space: Space) -> String {
    match space {
        Space::A => format!("ra{address}"),
        Space::B => format!("rb{address}"),
    }
}

impl Register {
    /// `-`, the destination that discards.
    pub(crate) const NONE: Self = Self::addressed(address::NONE, None, Access::Write);

    const fn addressed(address: u8, space: Option<Space>, access: Access) -> Self {
        Self::Addressed {
            address,
            space,
            access,
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let raw = |prefix, space| {
            numbered(name, prefix, address::REGFILE_SIZE)
                .map(|address| Self::addressed(address, space, Access::Both))
        };
        let io = || {
            let entry = IO_REGISTERS.iter().find(|entry| entry.0.contains(&name))?;
            Some(Self::addressed(entry.1, entry.2, entry.3))
        };
        let accumulator = numbered(name, "r", 6).map(Self::Accumulator);
        accumulator
            .or_else(|| raw("ra", A))
            .or_else(|| raw("rb", B))
            .or_else(io)
    }

    /// The regfile and index, if this is one of ra0 to ra31 and rb0 to rb31.
    pub(crate) fn regfile(self) -> Option<(Space, u8)> {
        match self {
            Self::Addressed { address, space, .. } if address < address::REGFILE_SIZE => {
                Some((space?, address))
            }
            _ => None,
        }
    }

    pub(crate) fn is_regfile_a(self) -> bool {
        matches!(self.regfile(), Some((Space::A, _)))
    }

    /// The register `steps` further on, which must be of the same family.
    pub(crate) fn offset(self, steps: i64) -> Result<Self> {
        let step = |from: u8, first: u8, last: u8| {
            let to = u8::try_from(steps.saturating_add(from.into())).ok();
            to.filter(|to| (first..=last).contains(&from) && (first..=last).contains(to))
        };
        let moved = match self {
            _ if steps == 0 => Some(self),
            Self::Accumulator(number) => step(number, 0, 3).map(Self::Accumulator),
            Self::Addressed {
                address,
                space,
                access,
            } => step(address, 0, address::REGFILE_SIZE - 1)
                .or(step(address, *address::TMU.start(), *address::TMU.end()))
                .map(|address| Self::addressed(address, space, access)),
        };
        match moved {
            Some(register) => Ok(register),
            None => bail!(
                "{} {steps:+} is out of range: register arithmetic stays within r0-r3, \
                 ra0-ra31, rb0-rb31 or t0s-t1b",
                self.name()
            ),
        }
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Accumulator(number) => format!("r{number}"),
            Self::Addressed {
                address,
                space,
                access,
            } => name_of(address, space.unwrap_or(Space::A), access),
        }
    }

    /// The write address, and the space if only one will do.
    pub(crate) fn write_address(self) -> Result<(u8, Option<Space>)> {
        match self {
            Self::Accumulator(number @ 0..=3) => Ok((address::R0 + number, None)),
            Self::Accumulator(5) => bail!("r5 is written as r5rep or r5quad"),
            Self::Addressed {
                address,
                space,
                access: Access::Write | Access::Both,
            } => Ok((address, space)),
            _ => bail!("{} cannot be written", self.name()),
        }
    }
}

/// A rotation of the mul result towards higher elements.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Rotation {
    /// 1 to 15 elements.
    By(u8),
    ByR5,
}

/// A suffix such as `.8a` or `.16bsi`. It unpacks a source and packs a destination.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Packing {
    /// The part of the register, as an index into [`Self::PARTS`]. That is also its field value.
    pub(crate) part: u8,
    pub(crate) saturate: bool,
    /// Whether the suffix asks for floats or for integers, if it says.
    pub(crate) float: Option<bool>,
    /// `.8dr`, which has the code of `.8888` but only unpacks.
    pub(crate) replicate: bool,
}

impl Packing {
    pub(crate) const PARTS: [&str; 8] = ["32", "16a", "16b", "8888", "8a", "8b", "8c", "8d"];
    pub(crate) const ALL_BYTES: u8 = 3;
    /// Added to the part in the pack field.
    pub(crate) const SATURATE: u8 = 8;

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let replicate = name == "8dr";
        let name = if replicate { "8888" } else { name }.replacen("8abcd", "8888", 1);
        let part = Self::PARTS.iter().position(|part| name.starts_with(part))?;
        let rest = &name[Self::PARTS[part].len()..];
        let saturate = rest.starts_with('s');
        let float = match &rest[usize::from(saturate)..] {
            "" => None,
            "i" => Some(false),
            "f" => Some(true),
            _ => return None,
        };
        (part != 0 || saturate).then_some(Self {
            part: part as u8,
            saturate,
            float,
            replicate,
        })
    }

    pub(crate) fn is_half(self) -> bool {
        matches!(self.part, 1 | 2)
    }

    pub(crate) fn is_byte(self) -> bool {
        self.part > Self::ALL_BYTES
    }
}

/// A register with the suffix and rotation written on it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Operand {
    pub(crate) register: Register,
    pub(crate) packing: Option<Packing>,
    pub(crate) rotation: Option<Rotation>,
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self {
            register,
            packing: None,
            rotation: None,
        }
    }
}

impl Operand {
    /// The register, if nothing is written on it.
    pub(crate) fn plain(self) -> Option<Register> {
        (self == self.register.into()).then_some(self.register)
    }
}
