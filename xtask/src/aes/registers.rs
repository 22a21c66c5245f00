//! The registers that generated blocks share with each other and with the code around them.
//!
//! In each regfile, 0 to 5 last a whole launch, 6 to 15 are scratch, and 16 to 31 hold the state.

use std::fmt::Write;

use vc4_kernelgen::{File, Register};

/// The regfile of each bit plane, row by row. Chosen so that few gates read two planes from one file.
const PLANE_FILES: [&str; 4] = ["AAAABABB", "BBBBAABA", "AAABABAA", "BBBABBAB"];

const FIRST_SCRATCH: u8 = 6;
const FIRST_PLANE: u8 = 16;

/// A register with a role. One in the scratch range has it only around the blocks that read it.
#[derive(Clone, Copy)]
pub(super) struct Named(&'static str, File, u8);

pub(super) const STEP: Named = Named("ra_step", File::A, 0);
pub(super) const SOURCE: Named = Named("ra_source", File::A, 1);
pub(super) const OPERAND: Named = Named("ra_operand", File::A, 3);
/// From each block that a lane fetches to the next.
pub(super) const PITCH: Named = Named("rb_pitch", File::B, 2);
pub(super) const EDGE: Named = Named("rb_edge", File::B, 5);

/// The masks of a swap between words 1, 2 and 4 apart, for each rotation of the lower word.
pub(super) const BIT_MASKS: [&[Named]; 3] = [
    &[Named("ra_bits_aa", File::A, 15)],
    &[
        Named("rb_bits_cc", File::B, 15),
        Named("ra_bits_99", File::A, 14),
    ],
    &[
        Named("rb_bits_f0", File::B, 14),
        Named("ra_bits_e1", File::A, 13),
        Named("rb_bits_c3", File::B, 13),
        Named("ra_bits_87", File::A, 12),
    ],
];
pub(super) const FEEDBACK: Named = Named("ra_feedback", File::A, 10);

pub(super) const BYTE_MASKS: [Named; 2] = [
    Named("ra_bytes_0_3", File::A, 15),
    Named("rb_bytes_0_1", File::B, 15),
];
pub(super) const RETURN: Named = Named("ra_return", File::A, 14);

pub(super) const PACKED_ROWS: [Named; 4] = [
    Named("ra_packed0", File::A, 15),
    Named("ra_packed1", File::A, 14),
    Named("ra_packed2", File::A, 13),
    Named("ra_packed3", File::A, 12),
];
pub(super) const TOP_BITS: Named = Named("rb_top_bits", File::B, 15);
pub(super) const COUNTS: [Named; 3] = [
    Named("rb_count0", File::B, 14),
    Named("rb_count1", File::B, 13),
    Named("rb_count2", File::B, 12),
];

/// The short layout's state when it is not in row 0. In one file, it leaves the other to the masks.
pub(super) const HELD: [Named; 8] = [
    Named("ra_held0", File::A, 24),
    Named("ra_held1", File::A, 25),
    Named("ra_held2", File::A, 26),
    Named("ra_held3", File::A, 27),
    Named("ra_held4", File::A, 28),
    Named("ra_held5", File::A, 29),
    Named("ra_held6", File::A, 30),
    Named("ra_held7", File::A, 31),
];

pub(crate) fn address(file: File, index: u8) -> String {
    match file {
        File::A => format!("ra{index}"),
        File::B => format!("rb{index}"),
    }
}

impl Named {
    pub(super) fn register(self) -> Register {
        let Self(name, file, _) = self;
        Register {
            name: name.into(),
            file,
            late: true,
        }
    }
}

/// Bit `bit` of every byte in row `row` of the state.
pub(super) fn plane(row: usize, bit: usize) -> Register {
    let in_a = PLANE_FILES[row].as_bytes()[bit] == b'A';
    Register {
        name: format!("row{row}_{bit}"),
        file: if in_a { File::A } else { File::B },
        // The hand-written steps on row 0 end with its last plane.
        late: row >= 2 || (row, bit) == (0, 7),
    }
}

/// Where plane `n` of the state is: bit n % 8 of row n / 8.
pub(crate) fn plane_address(n: usize) -> (File, u8) {
    let file_of = |n| plane(n / 8, n % 8).file;
    let before = (0..n).filter(|&other| file_of(other) == file_of(n));
    (file_of(n), FIRST_PLANE + before.count() as u8)
}

/// The scratch registers, but for those that must keep a role during the block.
pub(super) fn scratch(taken: &[&[Named]]) -> Vec<Register> {
    let is_taken = |file, index| taken.concat().iter().any(|n| (n.1, n.2) == (file, index));
    let all = (FIRST_SCRATCH..FIRST_PLANE).flat_map(|index| [(File::A, index), (File::B, index)]);
    all.filter(|&(file, index)| !is_taken(file, index))
        .map(|(file, index)| Register {
            name: address(file, index),
            file,
            late: true,
        })
        .collect()
}

/// The assembler's definitions of all these names.
pub(super) fn definitions() -> anyhow::Result<String> {
    let singles = [
        STEP, SOURCE, OPERAND, PITCH, EDGE, FEEDBACK, RETURN, TOP_BITS,
    ];
    let groups: [&[Named]; 5] = [&singles, &BYTE_MASKS, &PACKED_ROWS, &COUNTS, &HELD];
    let mut text = String::new();
    for Named(name, file, index) in [groups.concat(), BIT_MASKS.concat()].concat() {
        writeln!(text, ".const {name}, {}", address(file, index))?;
    }
    text.push('\n');
    let mut lookup = String::from("\n# Plane n is bit n % 8 of row n / 8.\n.func plane(n)\n");
    for n in 0..32 {
        let (name, (file, index)) = (plane(n / 8, n % 8).name, plane_address(n));
        let keyword = if n == 0 { "if" } else { "elseif" };
        writeln!(lookup, "    .{keyword} n == {n}\n        {name}")?;
        writeln!(text, ".const {name}, {}", address(file, index))?;
    }
    Ok(text + &lookup + "    .endif\n.endf\n")
}
