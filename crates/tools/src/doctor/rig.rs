//! Runs the doctor's own QPU programs through the driver.

use std::collections::HashMap;
use std::time::Duration;

use vc4_crypto::v3d::{AccessPath, Buffer, BusAddress, Gpu, Job, Program};
use vc4_emu::Launch;

use crate::doctor::Result;
use crate::doctor::calibration::{Bench, Thread, Timing};
use crate::doctor::subject::Subject;

const CODE_BYTES: usize = 256 << 10;
const DATA_BYTES: usize = 5 << 20;
/// Code and data start on cache lines.
const ALIGNMENT: usize = 64;
const LAUNCHES: usize = 201;

/// A job raises the interrupt once, when all of its threads are done.
const END_ALONE: &str = "mov irq, 1";
const BEGIN_TOGETHER: &str = "mov ra31, unif  # how many threads this one awaits";
const END_TOGETHER: &str = "
    srel -, 15
    mov.setf r0, ra31
    brr.allz -, r:rig_end
    nop
    nop
    nop
:rig_await
    sub.setf r0, r0, 1
    brr.anynz -, r:rig_await
    sacq -, 15
    nop
    nop
    mov irq, 1
:rig_end";

pub(crate) struct Rig {
    subject: Subject,
    gpu: Gpu,
    code: Buffer,
    /// No address gets a second program, so this only grows.
    code_used: usize,
    loaded: HashMap<String, BusAddress>,
    data: Buffer,
    data_used: usize,
    pace: Option<Pace>,
}

/// What turns a job's time into slots.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    /// The median time of an empty job.
    pub(crate) launch: Duration,
    launch_path: Launch,
    /// During a job, if the firmware would measure it.
    pub(crate) measured_clock_hz: Option<u32>,
    clock_hz: u32,
}

impl Rig {
    pub(crate) fn open(subject: &Subject) -> Result<Self> {
        let gpu = subject.open_gpu(CODE_BYTES + DATA_BYTES)?;
        Ok(Self {
            subject: subject.clone(),
            code: gpu.allocate(CODE_BYTES)?,
            code_used: 0,
            loaded: HashMap::new(),
            data: gpu.allocate(DATA_BYTES)?,
            data_used: 0,
            pace: None,
            gpu,
        })
    }

    /// Whether the system and the options let a device try cached memory.
    pub(crate) fn offers_cached_memory(&self) -> Result<bool> {
        Ok(self.gpu.describe()?.cached_memory)
    }

    /// Runs the threads side by side, once.
    pub(crate) fn run(&mut self, threads: &[Thread<'_>]) -> Result<Duration> {
        let programs = self.prepare(threads)?;
        self.launch(&Job::new(&programs))
    }

    pub(crate) fn pace(&mut self) -> Result<Pace> {
        if let Some(pace) = self.pace {
            return Ok(pace);
        }
        let empty = self.prepare(&[("", vec![0])])?;
        let times = (0..LAUNCHES).map(|_| self.launch(&Job::new(&empty)));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort();

        // The driver measures the clock during a long job that the counters watch.
        let spin = "mov r0, unif\n:1\nsub.setf r0, r0, 1\nbrr.anynz -, r:1\nnop\nnop\nnop";
        let long = self.prepare(&[(spin, vec![250_000])])?;
        self.gpu.start_counters()?;
        self.launch(&Job::new(&long).expecting(Duration::from_millis(10)))?;
        self.gpu.stop_counters()?;

        let board = self.gpu.describe()?;
        let clock_hz = board.measured_clock_hz.or(board.clock_hz);
        Ok(*self.pace.insert(Pace {
            launch: times[LAUNCHES / 2],
            launch_path: match board.access_path {
                AccessPath::RootFree => Launch::Mailbox,
                _ => Launch::Registers,
            },
            measured_clock_hz: board.measured_clock_hz,
            clock_hz: clock_hz.unwrap_or(250_000_000),
        }))
    }

    fn prepare(&mut self, threads: &[Thread<'_>]) -> Result<Vec<Program>> {
        let mut programs = Vec::new();
        for (source, uniforms) in threads {
            let (source, first) = if threads.len() == 1 {
                (format!("{source}\n{END_ALONE}"), None)
            } else {
                let awaited = if programs.is_empty() {
                    threads.len()
                } else {
                    0
                };
                let source = format!("{BEGIN_TOGETHER}\n{source}\n{END_TOGETHER}");
                (source, Some(awaited as u32))
            };
            let uniforms: Vec<_> = first.into_iter().chain(uniforms.clone()).collect();
            let address = self.load(&uniforms)?;
            programs.push(Program {
                code: self.load_code(source + "\nthrend\nnop\nnop")?,
                uniforms: self.data.address().offset(self.offset(address)),
            });
        }
        Ok(programs)
    }

    fn load_code(&mut self, source: String) -> Result<BusAddress> {
        if let Some(&address) = self.loaded.get(&source) {
            return Ok(address);
        }
        let program = vc4_qasm::assemble(&source)?;
        if let Some(violation) = program.check().first() {
            return Err(program.explain(violation).into());
        }
        let words = program.words().iter();
        let halves: Vec<_> = words
            .flat_map(|&word| [word as u32, (word >> 32) as u32])
            .collect();
        self.code.write(self.code_used, &halves)?;
        let address = self.code.address().offset(self.code_used);
        self.code_used += size_of_val(&halves[..]).next_multiple_of(ALIGNMENT);
        self.loaded.insert(source, address);
        Ok(address)
    }

    #[allow(unsafe_code)]
    fn launch(&mut self, job: &Job<'_>) -> Result<Duration> {
        // SAFETY: each program has an address of its own and the ending above. All are the
        // doctor's, and reach only memory from `allocate`, as the tests show on the emulator.
        Ok(unsafe { self.gpu.run(job, &mut [&mut self.code, &mut self.data]) }?)
    }

    fn offset(&self, address: u32) -> usize {
        address.wrapping_sub(self.data.address().get()) as usize
    }
}

impl Bench for Rig {
    /// That keeps them within the memory above, and far from the driver's deadline.
    fn reduction(&self) -> u32 {
        4
    }

    fn reset(&mut self, is_unruly: bool) {
        self.data_used = 0;
        if let Some(board) = &self.subject.emulated {
            board.with_gpu(|gpu| gpu.set_config(gpu.config().lenient(is_unruly)));
        }
    }

    fn allocate(&mut self, bytes: u32) -> Result<u32> {
        let start = self.data_used;
        let end = start + (bytes as usize).next_multiple_of(ALIGNMENT);
        if end > DATA_BYTES {
            return Err("the doctor has set too little GPU memory aside".into());
        }
        self.data_used = end;
        Ok(self.data.address().offset(start).get())
    }

    fn write(&mut self, address: u32, words: &[u32]) -> Result<()> {
        Ok(self.data.write(self.offset(address), words)?)
    }

    fn read(&self, address: u32, words: &mut [u32]) -> Result<()> {
        Ok(self.data.read(self.offset(address), words)?)
    }

    fn time(&mut self, threads: &[Thread<'_>]) -> Result<Timing> {
        let pace = self.pace()?;
        let programs = self.prepare(threads)?;
        let job = Job::new(&programs);
        self.gpu.start_counters()?;
        let mut best = self.launch(&job)?;
        let counters = self.gpu.stop_counters()?;
        for _ in 0..self.subject.repeats() {
            best = best.min(self.launch(&job)?);
        }
        let count = |name| {
            let counter = counters.iter().find(|counter| counter.name == name);
            counter.map_or(f64::NAN, |counter| counter.count as f64)
        };
        let cycles = best.saturating_sub(pace.launch).as_secs_f64() * f64::from(pace.clock_hz);
        Ok(Timing {
            slots: cycles / 4.0,
            instructions: count("executing cycles") / 4.0,
            instruction_misses: count("instruction cache misses"),
            tmu_misses: count("TMU cache misses"),
        })
    }

    fn launch_microseconds(&self, launch: Launch) -> Option<f64> {
        let pace = self.pace.filter(|pace| pace.launch_path == launch)?;
        Some(pace.launch.as_secs_f64() * 1e6)
    }
}
