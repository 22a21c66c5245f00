//! Joins a cipher's steps into one macro, and tells the host how to drive it.

use std::fmt::Write;

use anyhow::Result;
use vc4_kernelgen::{Plan, emit};

use super::registers::{self, NEXT, RESUME, SCRIPT};
use super::script::Uniform;
use super::step::Step;

const WORD_BYTES: usize = 8;
const UNIFORMS_IN_LINE: usize = 6;

const HEADER: &str = "
# Runs the steps that the script names. Each ends with a jump, which it reads among its uniforms.
# In: the state; the uniforms at the script's start; for steps with tables, that address in rb2.
# Out: the state. Clobbers: r0-r3, r5, and every other register but rb0.
.macro steps
";

/// A cipher's code. Jumps count bytes from `:steps_start`.
pub(super) struct Linked {
    pub(super) assembly: String,
    /// For each step, the jump to it and its uniforms.
    pub(super) steps: Vec<(u32, Vec<Uniform>)>,
    pub(super) end: u32,
}

pub(super) fn link(steps: &[(&Step, Plan)]) -> Result<Linked> {
    let (next, resume, script) = (NEXT.0, RESUME.0, SCRIPT.0);
    let jump = format!("brr -, {next}, r:steps_start");
    let lines =
        |lines: &[&str]| String::from_iter(lines.iter().map(|line| format!("    {line}\n")));
    let read_next = format!("mov {next}, unif");
    let before_table: &[&str] = &[
        &read_next,
        &format!("add {resume}, {script}, unif"),
        &format!("add unif_addr, {script}, unif"),
        "nop",
        "nop",
    ];
    let after_table: &[&str] = &[&jump, &format!("mov unif_addr, {resume}"), "nop", "nop"];

    let mut macros = registers::definitions()?;
    let mut body = lines(&[&read_next, "nop", &jump, "nop", "nop", "nop"]) + ":steps_start\n";
    // The checker takes this label for a target of every register branch, so it must read nothing.
    body += &lines(&["nop"]);
    let (mut layouts, mut end) = (Vec::new(), WORD_BYTES as u32);
    for (step, plan) in steps {
        let name = format!("step_{}", step.block.name);
        write!(macros, "\n{}", emit(&step.block, plan, &name)?)?;
        let (head, tail) = (format!("{name}_head"), format!("{name}_tail"));
        let (before, branch, after) = match step.reads_table {
            true => (before_table, "nop", after_table),
            false => (&[][..], &*jump, &[][..]),
        };
        writeln!(body, ":{name}")?;
        body += &lines(&[before, &[&head, branch, &tail], after].concat());
        layouts.push((end, uniforms(step, plan)));
        end += ((before.len() + plan.words + after.len()) * WORD_BYTES) as u32;
    }
    // The last word of a step may write a plane, which the next word must not read.
    body += ":steps_end\n";
    body += &lines(&[
        "nop",
        &format!(".assert :steps_end - :steps_start == {end}"),
    ]);
    Ok(Linked {
        assembly: format!("{macros}{HEADER}{body}.endm\n"),
        steps: layouts,
        end,
    })
}

fn uniforms(step: &Step, plan: &Plan) -> Vec<Uniform> {
    let uniform = |id| {
        let key = step.keys.iter().position(|&key| key == id);
        let key = key.map(|index| Uniform::Key(index as u16));
        let constant = step.block.constant_of(id).map(Uniform::Constant);
        key.or(constant).unwrap_or(Uniform::Next)
    };
    let reads = plan.uniform_reads(&step.block);
    reads.into_iter().map(uniform).collect()
}

impl Linked {
    /// The source of the constant `LAYOUT`.
    pub(super) fn layout(&self) -> Result<String> {
        let mut text = String::from("use crate::iso::script::Uniform::*;\n");
        text += "use crate::iso::script::{Layout, StepLayout};\n\n#[rustfmt::skip]\n";
        text += "pub(super) const LAYOUT: Layout = Layout {\n    steps: &[\n";
        for (start, uniforms) in &self.steps {
            writeln!(text, "        StepLayout {{ start: {start}, uniforms: &[")?;
            for line in uniforms.chunks(UNIFORMS_IN_LINE) {
                let line = line.iter().map(|uniform| match uniform {
                    Uniform::Key(index) => format!("Key({index}),"),
                    Uniform::Constant(value) => format!("Constant({value:#x}),"),
                    Uniform::Next => "Next,".into(),
                });
                writeln!(text, "            {}", Vec::from_iter(line).join(" "))?;
            }
            text += "        ] },\n";
        }
        writeln!(text, "    ],\n    end: {},\n}};", self.end)?;
        Ok(text)
    }
}
