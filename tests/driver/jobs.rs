//! A small job for the public `v3d` handles: it counts down, then stores a word.

use std::time::Duration;

use vc4_crypto::v3d::{Buffer, Error, Gpu, Job, Options, Program};
use vc4_emu::Board;

/// Uniforms: turns of the loop, the word, its address.
const SOURCE: &str = "
    mov.setf r0, unif
:1
    brr.anynz -, r:1
    sub.setf r0, r0, 1
    nop
    nop
    mov vw_setup, 0x1a00
    mov vpm, unif
    mov vw_setup, 0x80814000
    mov vw_addr, unif
    mov -, vw_wait
    mov irq, 1
    thrend
    nop
    nop
";
const TURN: Duration = Duration::from_nanos(4 * 16);
const UNIFORMS: usize = 1024;
const RESULT: usize = 2048;

pub(crate) struct Echo {
    pub(crate) gpu: Gpu,
    pub(crate) buffer: Buffer,
}

impl Echo {
    pub(crate) fn open(board: &Board) -> Result<Self, Error> {
        let gpu = Gpu::emulated_on(board, 2 * 4096, Options::default())?;
        let mut buffer = gpu.allocate(4096)?;
        let program = vc4_qasm::assemble(SOURCE).unwrap();
        for (index, &word) in program.words().iter().enumerate() {
            buffer.write(8 * index, &[word as u32, (word >> 32) as u32])?;
        }
        Ok(Self { gpu, buffer })
    }

    /// Runs the job, and checks the word that it stored.
    pub(crate) fn run(&mut self, word: u32) -> Result<Duration, Error> {
        self.run_after(0, word)
    }

    pub(crate) fn run_after(&mut self, turns: u32, word: u32) -> Result<Duration, Error> {
        let code = self.buffer.address();
        let result = code.offset(RESULT);
        self.buffer.write(UNIFORMS, &[turns, word, result.get()])?;
        let (programs, words) = (
            [Program {
                code,
                uniforms: code.offset(UNIFORMS),
            }],
            [word],
        );
        let job = Job::new(&programs)
            .expecting(turns * TURN)
            .confirmed_by(result, &words);
        // SAFETY: the program writes one word of the buffer, takes no lock and ends properly.
        let time = unsafe { self.gpu.run(&job, &mut [&mut self.buffer]) }?;
        let mut stored = [0];
        self.buffer.read(RESULT, &mut stored)?;
        assert_eq!(stored, words);
        Ok(time)
    }
}
