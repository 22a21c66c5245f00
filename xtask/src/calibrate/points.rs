//! The calibration points. docs/emulator.md names the source of each measurement.

use anyhow::{Result, ensure};
use vc4_emu::{Config, Gpu, Launch, Program, Report};

use super::Measured::{About, AtLeast, Between, Nothing};
use super::{Measured, Row, programs};

/// Enough turns of a loop to drown the start of the program.
const TURNS: u32 = 10_000;
const VECTOR_BYTES: u32 = 64;

pub(super) fn all(config: Config) -> Result<Vec<Row>> {
    let mut table = Table {
        config,
        point: 0,
        rows: Vec::new(),
    };
    let points = [
        Table::semaphores,
        Table::loads,
        Table::uniforms,
        Table::instruction_misses,
        Table::tmu_misses,
        Table::stores,
        Table::vector_sum,
        Table::stream,
        Table::tmu_latency,
        Table::launches,
        Table::unlocked_stores,
        Table::short_stream,
        Table::thrash,
        Table::vertical_stores,
        Table::gathers,
    ];
    for point in points {
        table.point += 1;
        point(&mut table)?;
    }
    Ok(table.rows)
}

fn load_code(gpu: &mut Gpu, source: &str) -> Result<u32> {
    Ok(gpu
        .memory_mut()
        .load_code(vc4_qasm::assemble(source)?.words())?)
}

fn program(gpu: &mut Gpu, code: u32, uniforms: &[u32]) -> Result<Program> {
    Ok(Program {
        code,
        uniforms: gpu.memory_mut().load(uniforms)?,
    })
}

/// Runs one copy of `source` for each list of uniforms.
fn launch(gpu: &mut Gpu, source: &str, uniforms: &[impl AsRef<[u32]>]) -> Result<Report> {
    let code = load_code(gpu, source)?;
    let programs = uniforms
        .iter()
        .map(|uniforms| program(gpu, code, uniforms.as_ref()));
    let programs = programs.collect::<Result<Vec<_>>>()?;
    Ok(gpu.run(&programs)?)
}

/// Runs a loop of `TURNS` turns on one QPU, with a buffer of `vectors` vectors.
fn loop_over_buffer(config: Config, source: &str, vectors: u32) -> Result<Report> {
    let mut gpu = Gpu::new(config);
    let buffer = gpu.memory_mut().load(&vec![0; 16 * vectors as usize])?;
    launch(&mut gpu, source, &[[TURNS, buffer]])
}

fn slots_a_turn(report: &Report) -> f64 {
    report.slots as f64 / f64::from(TURNS)
}

struct Table {
    config: Config,
    point: u8,
    rows: Vec<Row>,
}

impl Table {
    fn add(&mut self, what: impl Into<String>, measured: Measured, model: f64) {
        self.rows.push(Row {
            point: self.point,
            what: what.into(),
            measured,
            model,
        });
    }

    fn semaphores(&mut self) -> Result<()> {
        let mut gpu = Gpu::new(self.config);
        let mut partner = |first, second| {
            let code = load_code(&mut gpu, &programs::semaphores(first, second))?;
            program(&mut gpu, code, &[TURNS])
        };
        let pair = [
            partner("srel -, 0", "sacq -, 1")?,
            partner("sacq -, 0", "srel -, 1")?,
        ];
        self.add(
            "Two QPUs trade semaphores in 7 words, slots a turn",
            About(7.0),
            slots_a_turn(&gpu.run(&pair)?),
        );
        Ok(())
    }

    fn loads(&mut self) -> Result<()> {
        for (vectors, slots) in [(16, 93.0), (1, 20.0)] {
            let report = loop_over_buffer(self.config, &programs::loads(vectors), vectors)?;
            self.add(
                format!("DMA load of {vectors} x 16 words, slots"),
                About(slots),
                slots_a_turn(&report),
            );
        }
        Ok(())
    }

    fn uniforms(&mut self) -> Result<()> {
        for (reads, gap, rate) in [(64, 0, 0.6), (16, 7, 1.0)] {
            let mut gpu = Gpu::new(self.config);
            let mut uniforms = vec![TURNS; 2 + reads];
            uniforms[1] = gpu.memory_mut().load(&uniforms)?;
            let report = launch(&mut gpu, &programs::uniforms(reads, gap), &[uniforms])?;
            let what = format!("{reads} uniform reads with {gap} nops between, share of full rate");
            self.add(
                what,
                About(rate),
                report.instructions as f64 / report.slots as f64,
            );
        }
        Ok(())
    }

    fn instruction_misses(&mut self) -> Result<()> {
        for (words, misses) in [(3, 1.0), (9, 2.0), (603, 76.0)] {
            let report = launch(
                &mut Gpu::new(self.config),
                &programs::straight(words),
                &[[0]],
            )?;
            let what = format!("{words} words of straight code, instruction cache misses");
            self.add(
                what,
                About(misses),
                report.counters.instruction_misses as f64,
            );
        }
        Ok(())
    }

    fn tmu_misses(&mut self) -> Result<()> {
        for (distance, misses) in [(2048, 2.0), (4096, 2000.0)] {
            let mut gpu = Gpu::new(self.config);
            let buffer = gpu.memory_mut().load(&[0; 2048])?;
            let report = launch(
                &mut gpu,
                &programs::alternating_reads(),
                &[[1000, buffer, buffer + distance]],
            )?;
            let what = format!("1000 pairs of TMU reads {distance} bytes apart, TMU cache misses");
            self.add(what, About(misses), report.counters.tmu_misses as f64);
        }
        Ok(())
    }

    fn stores(&mut self) -> Result<()> {
        for (vectors, slots) in [(128, 457.0), (1, 13.0)] {
            // 128 vectors run past the VPM's last row.
            let report = loop_over_buffer(
                self.config.lenient(vectors > 64),
                &programs::stores(vectors),
                vectors,
            )?;
            self.add(
                format!("DMA store of {vectors} x 16 words, slots"),
                About(slots),
                slots_a_turn(&report),
            );
        }
        Ok(())
    }

    fn vector_sum(&mut self) -> Result<()> {
        for (prefetch, style, alone, together) in [
            (true, "TMU prefetch", 73.0, 63.0),
            (false, "blocking DMA", 270.0, 185.0),
        ] {
            for (qpus, milliseconds) in [(1, alone), (2, together), (12, together)] {
                let report = add_vectors(self.config, prefetch, qpus)?;
                let what = format!("Sum of 100,000 vectors, {style}, {qpus} of 12 QPUs, ms");
                self.add(what, About(milliseconds), report.time().as_secs_f64() * 1e3);
            }
        }
        Ok(())
    }

    fn stream(&mut self) -> Result<()> {
        let (bytes, report) = stream(self.config, TURNS)?;
        self.add(
            "12 QPUs stream through the TMUs, GB/s",
            AtLeast(1.22),
            f64::from(bytes) / report.time().as_secs_f64() / 1e9,
        );
        Ok(())
    }

    fn tmu_latency(&mut self) -> Result<()> {
        for (stride, source, slots) in [(0, "the TMU cache", 9.0), (VECTOR_BYTES, "memory", 20.0)] {
            let mut gpu = Gpu::new(self.config);
            let chain = gpu.memory_mut().allocate((TURNS + 1) * VECTOR_BYTES)?;
            for link in (0..=TURNS).map(|link| chain + link * stride) {
                gpu.memory_mut().write(link, &[link + stride])?;
            }
            let report = launch(&mut gpu, &programs::pointer_chase(), &[[TURNS, chain]])?;
            self.add(
                format!("Dependent TMU reads from {source}, slots"),
                About(slots),
                slots_a_turn(&report),
            );
        }
        Ok(())
    }

    fn launches(&mut self) -> Result<()> {
        let job = launch(&mut Gpu::new(self.config), &programs::straight(3), &[[0]])?.time();
        for (path, name, measured) in [
            (Launch::Mailbox, "mailbox", About(100.0)),
            (Launch::Registers, "registers", Between(18.0, 30.0)),
        ] {
            let time = job + self.config.launch_time(path);
            self.add(
                format!("Empty job through the {name}, us"),
                measured,
                time.as_secs_f64() * 1e6,
            );
        }
        Ok(())
    }

    /// A run's time with its launch through the registers.
    fn microseconds(&self, report: &Report) -> f64 {
        (report.time() + self.config.launch_time(Launch::Registers)).as_secs_f64() * 1e6
    }

    fn unlocked_stores(&mut self) -> Result<()> {
        const BYTES: u32 = 1 << 20;
        for (qpus, rows, speed) in [(12, 4, 643.0), (4, 8, 804.0), (4, 16, 917.0)] {
            let mut gpu = Gpu::new(self.config.lenient(true));
            let buffer = gpu.memory_mut().allocate(BYTES)?;
            let count = BYTES / qpus / (rows * VECTOR_BYTES);
            let share = count * rows * VECTOR_BYTES;
            let uniforms = (0..qpus).map(|qpu| [count, buffer + qpu * share, qpu * rows]);
            let source = programs::unlocked_stores(rows);
            let report = launch(&mut gpu, &source, &Vec::from_iter(uniforms))?;
            self.add(
                format!("{qpus} QPUs store 1 MiB with no lock, {rows} rows at a time, MB/s"),
                About(speed),
                f64::from(qpus * share) / self.microseconds(&report),
            );
        }
        Ok(())
    }

    fn short_stream(&mut self) -> Result<()> {
        let (_, report) = stream(self.config, (256_u32 << 10).div_ceil(24 * VECTOR_BYTES))?;
        self.add(
            "12 QPUs read 256 KiB through the TMUs, with the launch, us",
            About(142.0),
            self.microseconds(&report),
        );
        Ok(())
    }

    fn thrash(&mut self) -> Result<()> {
        // A slice's QPUs start a quarter of the loop apart.
        let uniforms = Vec::from_iter((0..12).map(|qpu| [200, 1 + 35 * qpu]));
        let source = programs::long_loop(700);
        let report = launch(&mut Gpu::new(self.config), &source, &uniforms)?;
        let words = report.instructions as f64;
        self.add(
            "12 QPUs, out of step, in a loop of 700 words, share of full rate",
            About(0.69),
            words / (12 * report.slots) as f64,
        );
        self.add(
            "The same, instruction cache misses in 100 words",
            About(3.23),
            100.0 * report.counters.instruction_misses as f64 / words,
        );
        Ok(())
    }

    fn vertical_stores(&mut self) -> Result<()> {
        for (shape, source) in [
            ("rows", programs::stores(16)),
            ("columns", programs::vertical_stores(16)),
        ] {
            let report = loop_over_buffer(self.config, &source, 16)?;
            let what = format!("DMA store of 16 VPM {shape}, slots");
            self.add(what, Nothing, slots_a_turn(&report));
        }
        Ok(())
    }

    fn gathers(&mut self) -> Result<()> {
        for (stride, lines) in [(4, "one cached line"), (VECTOR_BYTES, "16 cached lines")] {
            let report = loop_over_buffer(self.config, &programs::gathers(stride), 16)?;
            let what = format!("4 TMU requests, each for {lines}, slots");
            self.add(what, Nothing, slots_a_turn(&report));
        }
        Ok(())
    }
}

/// Has 12 QPUs read two vectors a turn. Returns the bytes read, too.
fn stream(config: Config, turns: u32) -> Result<(u32, Report)> {
    let mut gpu = Gpu::new(config);
    let share = 2 * turns * VECTOR_BYTES;
    let buffer = gpu.memory_mut().allocate(12 * share)?;
    let uniforms: Vec<_> = (0..12).map(|qpu| [turns, buffer + qpu * share]).collect();
    let report = launch(&mut gpu, &programs::stream(), &uniforms)?;
    Ok((12 * share, report))
}

/// Adds about 100,000 vectors and checks the sums. QPULib takes no locks, so several QPUs need the
/// lenient setting.
fn add_vectors(config: Config, prefetch: bool, qpus: u32) -> Result<Report> {
    let mut gpu = Gpu::new(config.lenient(qpus > 1));
    let share = 100_000 / qpus;
    let words = 16 * share * qpus;
    // The prefetching loop reads one vector past the end.
    let terms: Vec<u32> = (0..words + 16).collect();
    let memory = gpu.memory_mut();
    let buffers = [
        memory.load(&terms)?,
        memory.load(&terms)?,
        memory.allocate(4 * words)?,
    ];
    let uniforms = |qpu| {
        let [a, b, c] = buffers.map(|buffer| buffer + qpu * share * VECTOR_BYTES);
        [share, a, b, c, qpu]
    };
    let report = launch(
        &mut gpu,
        &programs::vector_sum(prefetch),
        &(0..qpus).map(uniforms).collect::<Vec<_>>(),
    )?;
    let mut sums = vec![0; words as usize];
    gpu.memory().read(buffers[2], &mut sums)?;
    ensure!(
        sums.iter().zip(terms).all(|(&sum, term)| sum == 2 * term),
        "the vector sum is wrong"
    );
    Ok(report)
}
