//! The two ways in which a kernel holds blocks, and what follows from them on the host.

pub(crate) const LANES: usize = 16;
/// A lane of the wide layout. In either layout, runs start on such a boundary.
pub(crate) const LANE_BYTES: usize = 128;
/// A pass of the wide layout.
pub(crate) const PASS_BYTES: usize = LANES * LANE_BYTES;
pub(crate) const SHORT_PASS_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// shaders/frames/passes.qinc
    Wide,
    /// shaders/frames/short.qinc
    Short,
}

impl Layout {
    pub(crate) fn pass_bytes(self) -> usize {
        match self {
            Self::Wide => PASS_BYTES,
            Self::Short => SHORT_PASS_BYTES,
        }
    }
}
