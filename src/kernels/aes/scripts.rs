//! Where every launch gets the scripts of its keys: from the host, or from a launch before it.
//!
//! Decryption, the short layout and CBC encryption always use the host's schedules. The count of
//! keys alone decides for the others, so a lone key never pays for a further launch.

use super::field::Matrix;
use super::key_schedule::KeySchedules;
use super::layout::Layout;
use super::script::{FIRST_KEY_WORDS, ROW_WORDS};
use super::{Direction, RoundKeys, script, seeds, short_script};
use crate::error::Result;
use crate::kernels::engine::{Region, Stage};

/// From this many keys, the GPU writes wide encryption scripts. For fewer, a Pi 3's CPU is done
/// before that launch would be.
pub(super) const MANY_KEYS: usize = 25;

/// The part of a script that CTR's seeds have behind them.
pub(super) const WORDS_IN_SEEDS: usize = FIRST_KEY_WORDS + 2 * ROW_WORDS;

/// A region with each key's whole script, for a launch that is queued after this.
pub(super) fn stage_scripts(
    stage: &mut Stage,
    layout: Layout,
    direction: Direction,
    keys: &[&RoundKeys],
) -> Result<Vec<Region>> {
    if (layout, direction) == (Layout::Wide, Direction::Encrypt) && keys.len() >= MANY_KEYS {
        let mut schedules = KeySchedules::default();
        let scripts = schedules.add_scripts(stage, keys, 0)?;
        return schedules.launch(stage).map(|()| scripts);
    }
    let write = match layout {
        Layout::Wide => script::for_keys,
        Layout::Short => short_script::for_keys,
    };
    let scripts = keys.iter().map(|keys| write(keys, direction));
    scripts.map(|script| stage.push_words(&script)).collect()
}

/// The same for wide CTR, whose scripts start later, with the seeds of these sources.
pub(super) fn stage_scripts_and_seeds(
    stage: &mut Stage,
    keys: &[&RoundKeys],
    sources: &mut [Matrix],
) -> Result<(Vec<Region>, Region)> {
    if keys.len() >= MANY_KEYS {
        let mut schedules = KeySchedules::default();
        let scripts = schedules.add_scripts(stage, keys, WORDS_IN_SEEDS)?;
        let seeds = schedules.add_seeds(stage, sources)?;
        return schedules.launch(stage).map(|()| (scripts, seeds));
    }
    let push = |keys: &&RoundKeys| {
        stage.push_words(&script::for_keys(keys, Direction::Encrypt)[WORDS_IN_SEEDS..])
    };
    let scripts = keys.iter().map(push).collect::<Result<_>>()?;
    for source in sources.iter_mut() {
        *source = seeds::on_host(*source);
    }
    Ok((scripts, stage.push_words(sources.as_flattened())?))
}

/// The script that encrypts in the short layout, for other kernels that include its steps.
pub(crate) fn short_encryption_script(keys: &RoundKeys) -> script::Script {
    short_script::for_keys(keys, Direction::Encrypt)
}
