//! The committed plans, and the commands that count and schedule blocks.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use vc4_kernelgen::{Block, Load, Plan, emit, schedule, search};

use crate::generated::workspace_root;

/// A block, with the place of its plan.
pub(crate) struct Planned {
    pub(crate) block: Block,
    /// What `cargo kernelgen` calls the blocks that it belongs to.
    pub(crate) group: &'static str,
    /// Relative to the workspace root.
    pub(crate) folder: PathBuf,
}

impl Planned {
    /// The committed plan, which is known to fit.
    pub(crate) fn plan(&self) -> Result<Plan> {
        let read = || -> Result<Plan> {
            let plan = fs::read_to_string(self.path())?.parse()?;
            emit(&self.block, &plan, "")?;
            Ok(plan)
        };
        let Self { block, group, .. } = self;
        read().with_context(|| {
            format!(
                "{} needs a plan: run `cargo kernelgen schedule {group}`",
                block.name
            )
        })
    }

    fn path(&self) -> PathBuf {
        let file = format!("{}.plan", self.block.name);
        workspace_root().join(&self.folder).join(file)
    }
}

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// `aes`, or a cipher's folder in src/iso.
    pub(crate) group: String,
    /// One of its blocks or steps, as `count` names them.
    block: Option<String>,
}

impl Selection {
    fn of(&self, mut blocks: Vec<Planned>) -> Result<Vec<Planned>> {
        let mut keep = |wanted: &str, name: fn(&Planned) -> &str| {
            let mut names: Vec<_> = blocks.iter().map(name).collect();
            names.dedup();
            let known = names.join(", ");
            blocks.retain(|planned| name(planned) == wanted);
            ensure!(!blocks.is_empty(), "`{wanted}` is none of {known}");
            Ok(())
        };
        keep(&self.group, |planned| planned.group)?;
        if let Some(block) = &self.block {
            keep(block, |planned| &planned.block.name)?;
        }
        Ok(blocks)
    }
}

pub(crate) fn count(selection: &Selection, blocks: Vec<Planned>) -> Result<()> {
    let blocks = selection.of(blocks)?;
    println!(
        "{:<28}  add  mul either uniforms registers bound words slots",
        ""
    );
    for planned in blocks {
        let block = &planned.block;
        let Load { add, mul, either } = block.load();
        let length = planned.plan().map_or(String::new(), |plan| {
            format!("{:>5} {:>5.0}", plan.words, plan.slots(block))
        });
        println!(
            "{:<28} {add:>4} {mul:>4} {either:>6} {:>8} {:>3} of {:>2} {:>5} {length}",
            block.name,
            block.uniforms(),
            block.pressure(),
            block.registers(),
            block.least_words(),
        );
    }
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct ScheduleOptions {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// Also search for the blocks that have a plan, this many times as long, and keep any gain.
    #[arg(long)]
    effort: Option<u64>,
    /// Aim straight for this length. That can reach the bound, but needs an effort of 30 or so.
    #[arg(long, requires = "effort", requires = "block")]
    words: Option<usize>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Finds the plans that are missing or stale, and with `--effort` faster ones.
pub(crate) fn plan(options: &ScheduleOptions, blocks: Vec<Planned>) -> Result<()> {
    for planned in options.selection.of(blocks)? {
        let (block, old) = (&planned.block, planned.plan().ok());
        let bound = block.least_words();
        if old.is_some() && options.effort.is_none() {
            continue;
        }
        let (effort, seed) = (options.effort.unwrap_or(1), options.seed);
        let plan = match options.words {
            Some(words) => search(block, words, effort, seed)?,
            None => schedule(block, effort, seed)?,
        };
        let (words, slots) = (plan.words, plan.slots(block));
        println!(
            "{}: {words} words of at least {bound}, about {slots:.0} slots",
            block.name
        );
        if old.is_none_or(|old| slots < old.slots(block)) {
            fs::create_dir_all(workspace_root().join(&planned.folder))?;
            fs::write(planned.path(), plan.to_string())?;
        }
    }
    Ok(())
}
