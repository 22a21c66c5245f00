//! Assembles, loads and runs test programs.

use vc4_emu::{Config, Gpu, Program, Registers, Report, Stop, StopKind};

/// Words in the rig's buffer. Word `i` starts as `PATTERN + i`.
pub(crate) const BUFFER_WORDS: usize = 2048;
pub(crate) const PATTERN: u32 = 1000;
pub(crate) const END: &str = "thrend\nnop\nnop";

/// Fills VPM rows 0 to 63 with 16 * row + column.
pub(crate) const FILL: &str =
    "ldi vw_setup, 0x1a00\nmov r0, elem_num\n.rep row, 64\nmov vpm, r0\nsub r0, r0, -16\n.endr";
/// Writes r0 to VPM row 0.
pub(crate) const WRITE_ROW: &str = "ldi vw_setup, 0x1a00\nmov vpm, r0";
/// Reads VPM row 0 into r1.
pub(crate) const READ_ROW: &str = "ldi vr_setup, 0x101a00\nnop\nnop\nnop\nmov r1, vpm";
/// Starts a store of VPM row 0 to the address in the next uniform.
pub(crate) const STORE_ROW: &str = "ldi vw_setup, 0x80904000\nmov vw_addr, unif";

pub(crate) struct Rig {
    pub(crate) gpu: Gpu,
    pub(crate) buffer: u32,
    /// Every program's uniforms: at first, the buffer's address several times.
    pub(crate) uniforms: u32,
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with(Config::default())
    }

    pub(crate) fn with(config: Config) -> Self {
        Self::with_buffer(config, BUFFER_WORDS)
    }

    pub(crate) fn with_buffer(config: Config, words: usize) -> Self {
        let mut gpu = Gpu::new(config);
        let pattern: Vec<u32> = (PATTERN..).take(words).collect();
        let buffer = gpu.memory_mut().load(&pattern).unwrap();
        let uniforms = gpu.memory_mut().load(&[buffer; 8]).unwrap();
        Self {
            gpu,
            buffer,
            uniforms,
        }
    }

    /// Loads `source` with a thread end after it.
    pub(crate) fn load(&mut self, source: &str) -> Program {
        let program = vc4_qasm::assemble(&format!("{source}\n{END}\n"));
        self.load_words(
            program
                .unwrap_or_else(|error| panic!("{error}\n{source}"))
                .words(),
        )
    }

    pub(crate) fn load_words(&mut self, words: &[u64]) -> Program {
        Program {
            code: self.gpu.memory_mut().load_code(words).unwrap(),
            uniforms: self.uniforms,
        }
    }

    /// Runs the sources together, one to a QPU, from cold caches.
    pub(crate) fn run(&mut self, sources: &[&str]) -> Result<Report, Stop> {
        let programs: Vec<_> = sources.iter().map(|source| self.load(source)).collect();
        self.gpu.clear_caches();
        self.gpu.run(&programs)
    }

    /// The registers that `source` leaves.
    pub(crate) fn registers(&mut self, source: &str) -> Registers {
        let report = self
            .run(&[source])
            .unwrap_or_else(|stop| panic!("{stop}\n{source}"));
        self.gpu.registers(report.qpus[0])
    }

    pub(crate) fn contents(&self, words: usize) -> Vec<u32> {
        let mut contents = vec![0; words];
        self.gpu.memory().read(self.buffer, &mut contents).unwrap();
        contents
    }
}

/// What `source` leaves in r0.
pub(crate) fn r0(source: &str) -> [u32; 16] {
    Rig::new().registers(source).accumulators[0]
}

pub(crate) fn elements(value: impl Fn(u32) -> u32) -> [u32; 16] {
    std::array::from_fn(|element| value(element as u32))
}

#[track_caller]
pub(crate) fn passes(sources: &[&str]) -> Report {
    Rig::new()
        .run(sources)
        .unwrap_or_else(|stop| panic!("{stop}\n{sources:?}"))
}

#[track_caller]
pub(crate) fn stops(kind: StopKind, sources: &[&str]) -> Stop {
    let stop = Rig::new().run(sources).expect_err(&sources.join("\n--\n"));
    assert_eq!(stop.kind, kind, "{stop}");
    stop
}

/// A loop that takes about `5 * turns` slots and uses r3 and the flags.
pub(crate) fn delay(turns: u32) -> String {
    format!("ldi r3, {turns}\n:1\nsub.setf r3, r3, 1\nbrr.anynz -, r:1\nnop\nnop\nnop")
}
