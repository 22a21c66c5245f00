//! A decoded instruction word.

use super::alu::Op;
use super::registers::{RegisterSet, reg};
use crate::gpu::StopKind;
use crate::gpu::dma::Direction;
use crate::gpu::locks::LockOp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Never,
    Always,
    Flag { flag: u8, set: bool },
}

impl Condition {
    pub(crate) fn flag(self) -> Option<u8> {
        match self {
            Self::Flag { flag, .. } => Some(flag),
            _ => None,
        }
    }
}

/// An I/O register whose read does something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Uniform,
    Vpm,
    Busy(Direction),
    Wait(Direction),
    Mutex,
    /// The pixel's column (0) or row (1).
    Coordinate(u8),
}

/// An I/O register that can be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    TmuNoSwap,
    Interrupt,
    UniformAddress,
    Vpm,
    /// `Load` also sets up QPU reads, and `Store` QPU writes.
    Setup(Direction),
    DmaAddress(Direction),
    Mutex,
    /// 0 to 3: reciprocal, reciprocal square root, exponential, logarithm.
    Sfu(u8),
    Tmu(u8),
    /// The next sample of each pixel.
    Sample,
}

impl Input {
    pub(crate) fn is_vpm(self) -> bool {
        matches!(self, Self::Vpm | Self::Busy(_) | Self::Wait(_))
    }
}

impl Output {
    pub(crate) fn is_vpm(self) -> bool {
        matches!(self, Self::Vpm | Self::Setup(_) | Self::DmaAddress(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    None,
    Register(u8),
    /// r5, from the first of every `group` elements.
    Replicate {
        group: u8,
    },
    Io(Output),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rotation {
    /// `None` takes the distance from r5.
    pub(crate) distance: Option<u8>,
    pub(crate) within_quads: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pack {
    pub(crate) mode: u8,
    /// The mul ALU's conversion to colour, as opposed to the packer of register file A.
    pub(crate) colour: bool,
}

impl Pack {
    /// Whether some bytes of the destination keep their value.
    pub(crate) fn is_partial(self) -> bool {
        !matches!(self.mode, 3 | 8 | 11)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Unpack {
    pub(crate) source: u8,
    pub(crate) mode: u8,
    pub(crate) float: bool,
}

/// What one ALU does.
#[derive(Clone, Copy)]
pub(crate) struct Pipe {
    pub(crate) op: Op,
    /// The registers that supply the operands, before unpacking.
    pub(crate) sources: [u8; 2],
    pub(crate) condition: Condition,
    pub(crate) target: Target,
    pub(crate) rotation: Option<Rotation>,
    pub(crate) pack: Option<Pack>,
    pub(crate) sets_flags: bool,
    /// The scratch register for its result.
    pub(crate) result: u8,
}

impl Pipe {
    pub(super) fn idle(result: u8) -> Self {
        Self {
            op: Op::Nop,
            sources: [reg::NOTHING; 2],
            condition: Condition::Never,
            target: Target::None,
            rotation: None,
            pack: None,
            sets_flags: false,
            result,
        }
    }

    /// Whether its result goes anywhere.
    pub(crate) fn is_live(&self) -> bool {
        self.target != Target::None || self.sets_flags
    }

    /// The sources on which the result depends: none for `x ^ x` and its like.
    pub(crate) fn operands(&self) -> &[u8] {
        let [a, b] = self.sources;
        let cancels = a == b && matches!(self.op, Op::Xor | Op::Sub | Op::ByteSub);
        if cancels || !self.is_live() {
            &[]
        } else {
            &self.sources
        }
    }

    pub(crate) fn rotates_by_r5(&self) -> bool {
        self.rotation
            .is_some_and(|rotation| rotation.distance.is_none())
    }

    pub(crate) fn register(&self) -> Option<u8> {
        match self.target {
            Target::Register(index) => Some(index),
            Target::Replicate { .. } => Some(reg::R5),
            _ => None,
        }
    }

    pub(crate) fn output(&self) -> Option<Output> {
        match self.target {
            Target::Io(output) => Some(output),
            _ => None,
        }
    }

    /// Whether it packs a sum or difference, which goes wrong on a signed overflow.
    pub(crate) fn packs_sum(&self) -> bool {
        matches!(self.op, Op::Add | Op::Sub) && self.pack.is_some_and(|pack| pack.mode != 8)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub(crate) condition: Condition,
    /// The condition must hold in all elements, not just in one.
    pub(crate) all: bool,
    pub(crate) relative: bool,
    pub(crate) register: Option<u8>,
    pub(crate) offset: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Signal {
    None,
    ThreadEnd,
    LoadTmu(u8),
    ScoreboardWait,
    ScoreboardDone,
    Branch(Branch),
}

/// A value that the word itself carries.
#[derive(Clone, Copy)]
pub(crate) enum Immediate {
    Same(u32),
    PerElement { bits: u32, signed: bool },
}

/// Something wrong with a word wherever it stands.
#[derive(Clone, Copy)]
pub(crate) struct Flaw {
    pub(crate) kind: StopKind,
    pub(crate) message: &'static str,
    /// Not even a lenient run can go on.
    pub(crate) fatal: bool,
}

#[derive(Clone)]
pub(crate) struct Word {
    pub(crate) bits: u64,
    /// The add ALU, then the mul ALU.
    pub(crate) pipes: [Pipe; 2],
    /// I/O reads through ports A and B.
    pub(crate) inputs: [Option<Input>; 2],
    pub(crate) immediate: Option<Immediate>,
    pub(crate) unpack: Option<Unpack>,
    pub(crate) signal: Signal,
    pub(crate) lock: Option<LockOp>,
    pub(crate) flaw: Option<Flaw>,
    /// What the word before must not have written: register file locations that this word reads
    /// (H1), accumulators that it rotates (H2), and r5 if it rotates by it (H3).
    pub(crate) settled: RegisterSet,
    pub(crate) writes: RegisterSet,
    /// Every register and flag that it reads or writes.
    pub(crate) touches: RegisterSet,
    /// Some input comes from I/O, some result goes there, or a check needs the values.
    pub(crate) has_io: bool,
    /// It uses a unit that other QPUs use too, so it must wait for its turn.
    pub(crate) is_shared: bool,
    /// It uses what only a fragment shader has.
    pub(crate) needs_pixels: bool,
    /// It uses what a fragment shader must not.
    pub(crate) shuns_pixels: bool,
}

impl Word {
    pub(crate) fn reads(&self, input: Input) -> bool {
        self.inputs.contains(&Some(input))
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = Output> {
        self.pipes.iter().filter_map(Pipe::output)
    }

    /// Accesses to the VPM and DMA registers.
    pub(crate) fn vpm_accesses(&self) -> usize {
        self.inputs
            .iter()
            .flatten()
            .filter(|input| input.is_vpm())
            .count()
            + self.outputs().filter(|output| output.is_vpm()).count()
    }

    /// Whether its micro-operations are all there is to it.
    pub(crate) fn is_plain(&self) -> bool {
        !self.has_io
            && self.flaw.is_none()
            && self.lock.is_none()
            && matches!(self.signal, Signal::None)
    }

    /// The register that holds an operand once it is unpacked.
    pub(crate) fn unpacked(&self, source: u8) -> u8 {
        if self.unpack.is_some_and(|unpack| unpack.source == source) {
            reg::UNPACKED
        } else {
            source
        }
    }

    /// Notes a flaw. The first one stays, unless a fatal one follows.
    pub(super) fn flag(&mut self, kind: StopKind, message: &'static str) {
        self.flaw.get_or_insert(Flaw {
            kind,
            message,
            fatal: false,
        });
    }

    pub(super) fn reject(&mut self, kind: StopKind, message: &'static str) {
        if !self.flaw.is_some_and(|flaw| flaw.fatal) {
            self.flaw = Some(Flaw {
                kind,
                message,
                fatal: true,
            });
        }
    }
}
