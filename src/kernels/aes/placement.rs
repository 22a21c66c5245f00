//! What a placement of AES runs can do besides.

use super::layout::{Layout, SHORT_PASS_BYTES};
use super::{Direction, Io, RoundKeys, scripts};
use crate::error::Result;
use crate::kernels::engine::Stage;
use crate::kernels::frames::passes::Pass;
use crate::kernels::frames::placement;
pub(super) use crate::kernels::frames::placement::Spacing;

pub(super) type Extent<'a> = placement::Extent<'a, RoundKeys>;
pub(super) type Placement<'a> = placement::Placement<'a, RoundKeys>;

impl Placement<'_> {
    /// Tries both layouts, unless even full short passes would be too many.
    pub(super) fn quickest(place: impl Fn(Layout) -> Self) -> Self {
        let wide = place(Layout::Wide);
        let bytes: usize = wide.ranges().map(|range| range.len()).sum();
        if Layout::quicker(wide.pass_count(), bytes / SHORT_PASS_BYTES) == Layout::Wide {
            return wide;
        }
        let short = place(Layout::Short);
        match Layout::quicker(wide.pass_count(), short.pass_count()) {
            Layout::Wide => wide,
            Layout::Short => short,
        }
    }

    /// The fewest that a pass has.
    pub(super) fn rounds(&self) -> usize {
        let rounds = self.keys().map(RoundKeys::rounds);
        rounds.min().unwrap_or(1)
    }

    /// Stages the scripts, and lists the passes from the input to the output.
    pub(super) fn passes(
        &self,
        stage: &mut Stage,
        direction: Direction,
        whole: Io,
    ) -> Result<Vec<Pass>> {
        let scripts =
            scripts::stage_scripts(stage, self.layout, direction, &Vec::from_iter(self.keys()))?;
        Ok(self.passes_with(&scripts, whole))
    }
}
