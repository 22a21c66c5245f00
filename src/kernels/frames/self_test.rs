//! What the self-tests of all block ciphers do.

use crate::error::Result;
use crate::kernels::engine::{Engine, Stage};
use crate::kernels::runs::Io;

/// No two blocks are alike, since equal blocks would hide a wrong transpose.
pub(crate) fn input(len: usize) -> Vec<u8> {
    let words = (0..len as u32 / 4).map(|n| n.wrapping_mul(0x9e37_79b1));
    words.flat_map(u32::to_le_bytes).collect()
}

/// Sends `input` through the runs that `launch` queues, which are equally long but for the last.
pub(crate) fn run(
    engine: &Engine,
    input: &[u8],
    launch: impl FnOnce(&mut Stage) -> Result<Vec<Io>>,
) -> Result<Vec<u8>> {
    let fill = |stage: &mut Stage| {
        let runs = launch(stage)?;
        for (io, bytes) in runs.iter().zip(input.chunks(runs[0].input.len())) {
            stage.write_bytes(io.input, bytes);
        }
        Ok(runs)
    };
    engine.run_once(fill, |stage, runs| {
        let mut output = vec![0; input.len()];
        for (io, bytes) in runs.iter().zip(output.chunks_mut(runs[0].output.len())) {
            stage.read_bytes(io.output, bytes);
        }
        Ok(output)
    })
}
