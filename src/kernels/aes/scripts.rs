//! Where every launch gets the scripts of its keys.

use super::layout::Layout;
use super::{Direction, RoundKeys, script, short_script};
use crate::error::Result;
use crate::kernels::engine::{Region, Stage};

/// A region with each key's whole script, for a launch that is queued after this.
pub(super) fn stage_scripts<'a>(
    stage: &mut Stage,
    layout: Layout,
    direction: Direction,
    keys: impl Iterator<Item = &'a RoundKeys>,
) -> Result<Vec<Region>> {
    let write = match layout {
        Layout::Wide => script::for_keys,
        Layout::Short => short_script::for_keys,
    };
    keys.map(|keys| stage.push_words(&write(keys, direction)))
        .collect()
}
