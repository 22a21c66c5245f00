//! Small shaders, and what they should draw.

pub(crate) const TILE_WORDS: usize = 4096;

/// Sample s of pixel (x, y) becomes r0 + s.
pub(crate) const WRITE: &str =
    "nop; sbwait\nmov tlbm, r0\nadd tlbm, r0, 1\nadd tlbm, r0, 2\nadd tlbm, r0, 3";
pub(crate) const END: &str = "thrend\nnop\nnop; sbdone";
/// r0 = 4 (256 y + x) + the first uniform.
pub(crate) const LABEL: &str =
    "mov r0, y_coord\nshl r0, r0, 8\nadd r0, r0, x_coord\nshl r0, r0, 2\nadd r0, r0, unif";

pub(crate) fn assemble(source: &str) -> Vec<u64> {
    let program = vc4_qasm::assemble(&format!("{source}\n"));
    program.unwrap().words().to_vec()
}

/// Labels every sample, and wipes its register.
pub(crate) fn labeller() -> String {
    format!("{LABEL}\n{WRITE}\nmov r0, 0\n{END}")
}

/// What the labeller leaves in the tile whose first pixel is given.
pub(crate) fn labelled_tile([left, top]: [u32; 2], uniform: u32) -> Vec<u32> {
    let mut tile = vec![0; TILE_WORDS];
    for (x, y) in (0..32).flat_map(|y| (0..32).map(move |x| (x, y))) {
        for sample in 0..4 {
            let byte = 1024 * (y >> 1) + 64 * (x >> 1) + 16 * sample + 8 * (y & 1) + 4 * (x & 1);
            tile[byte as usize / 4] = 4 * (256 * (top + y) + left + x) + uniform + sample;
        }
    }
    tile
}
