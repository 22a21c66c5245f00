//! The calibration points. xtask/src/calibrate.rs names the source of each measurement.

use vc4_emu::{Config, Launch};

use super::Published::{About, AtLeast, Between, Nothing};
use super::{Bench, Published, Result, Row, Timing, programs};

const VECTOR_BYTES: u32 = 64;

type Rows = Result<Vec<Row>>;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub(crate) number: u8,
    pub(crate) measure: fn(&mut dyn Bench) -> Rows,
}

/// The last three break rules, as their originals did. If one hangs a board, the others are done.
pub(crate) const POINTS: [Point; 15] = [
    point(1, semaphores),
    point(2, loads),
    point(3, uniforms),
    point(4, instruction_misses),
    point(5, tmu_misses),
    point(8, long_stream),
    point(9, tmu_latency),
    point(10, launches),
    point(12, short_stream),
    point(13, thrash),
    point(14, vertical_stores),
    point(15, gathers),
    point(11, unlocked_stores),
    point(7, vector_sum),
    point(6, stores),
];

const fn point(number: u8, measure: fn(&mut dyn Bench) -> Rows) -> Point {
    Point { number, measure }
}

fn row(what: impl Into<String>, published: Published, figure: f64) -> Row {
    let what = what.into();
    Row {
        what,
        published,
        figure,
    }
}

/// How many turns of about `slots` last 8 ms. That drowns the start of the program, and the tenth
/// of a millisecond by which a host may miss its end.
fn turns_of(slots: f64) -> u32 {
    (500_000.0 / slots) as u32
}

/// Runs one copy of `source` for each list of uniforms.
fn time<const N: usize>(
    bench: &mut dyn Bench,
    source: &str,
    uniforms: impl IntoIterator<Item = [u32; N]>,
) -> Result<Timing> {
    let threads = uniforms.into_iter().map(|list| (source, list.to_vec()));
    bench.time(&threads.collect::<Vec<_>>())
}

/// The slots a turn of a loop on one QPU, with a buffer of `vectors` vectors. `estimate` is their
/// rough number.
fn loop_over_buffer(
    bench: &mut dyn Bench,
    source: &str,
    vectors: u32,
    estimate: f64,
) -> Result<f64> {
    // More vectors run past the VPM's last row.
    bench.reset(vectors > 64);
    let buffer = bench.load(&vec![0; 16 * vectors as usize])?;
    let turns = turns_of(estimate);
    Ok(time(bench, source, [[turns, buffer]])?.slots / f64::from(turns))
}

/// A run's time with a launch through the registers, or else with the model's cost of one.
fn with_launch(bench: &dyn Bench, timing: &Timing) -> f64 {
    let modelled = Config::default().launch_time(Launch::Registers);
    let launch = bench.launch_microseconds(Launch::Registers);
    timing.microseconds() + launch.unwrap_or(modelled.as_secs_f64() * 1e6)
}

fn semaphores(bench: &mut dyn Bench) -> Rows {
    bench.reset(false);
    let turns = turns_of(7.0);
    let timing = bench.time(&[
        (&programs::semaphores("srel -, 0", "sacq -, 1"), vec![turns]),
        (&programs::semaphores("sacq -, 0", "srel -, 1"), vec![turns]),
    ])?;
    let what = "Two QPUs trade semaphores in 7 words, slots a turn";
    Ok(vec![row(what, About(7.0), timing.slots / f64::from(turns))])
}

fn loads(bench: &mut dyn Bench) -> Rows {
    transfers(bench, "load", programs::loads, [(16, 93.0), (1, 20.0)])
}

fn stores(bench: &mut dyn Bench) -> Rows {
    transfers(bench, "store", programs::stores, [(128, 457.0), (1, 13.0)])
}

fn transfers(
    bench: &mut dyn Bench,
    name: &str,
    program: fn(u32) -> String,
    cases: [(u32, f64); 2],
) -> Rows {
    let measure = |(vectors, slots)| {
        let figure = loop_over_buffer(bench, &program(vectors), vectors, slots)?;
        let what = format!("DMA {name} of {vectors} x 16 words, slots");
        Ok(row(what, About(slots), figure))
    };
    cases.into_iter().map(measure).collect()
}

fn uniforms(bench: &mut dyn Bench) -> Rows {
    let measure = |(reads, gap, rate)| {
        bench.reset(false);
        let mut uniforms = vec![turns_of(120.0); 2 + reads];
        uniforms[1] = bench.load(&uniforms)?;
        let timing = bench.time(&[(&programs::uniforms(reads, gap), uniforms)])?;
        let what = format!("{reads} uniform reads with {gap} nops between, share of full rate");
        Ok(row(what, About(rate), timing.instructions / timing.slots))
    };
    let cases = [(64, 0, 0.6), (16, 7, 1.0)];
    cases.into_iter().map(measure).collect()
}

fn instruction_misses(bench: &mut dyn Bench) -> Rows {
    let measure = |(words, misses)| {
        bench.reset(false);
        let timing = time(bench, &programs::straight(words), [[0]])?;
        let what = format!("{words} words of straight code, instruction cache misses");
        Ok(row(what, About(misses), timing.instruction_misses))
    };
    let cases = [(3, 1.0), (9, 2.0), (603, 76.0)];
    cases.into_iter().map(measure).collect()
}

fn tmu_misses(bench: &mut dyn Bench) -> Rows {
    let measure = |(distance, misses): (u32, _)| {
        bench.reset(false);
        let buffer = bench.load(&[0; 2048])?;
        let uniforms = [1000, buffer, buffer + distance];
        let timing = time(bench, &programs::alternating_reads(), [uniforms])?;
        let what = format!("1000 pairs of TMU reads {distance} bytes apart, TMU cache misses");
        Ok(row(what, About(misses), timing.tmu_misses))
    };
    let cases = [(2048, 2.0), (4096, 2000.0)];
    cases.into_iter().map(measure).collect()
}

fn vector_sum(bench: &mut dyn Bench) -> Rows {
    let mut rows = Vec::new();
    for (prefetch, style, alone, together) in [
        (true, "TMU prefetch", 73.0, 63.0),
        (false, "blocking DMA", 270.0, 185.0),
    ] {
        for (qpus, milliseconds) in [(1, alone), (2, together), (12, together)] {
            let timing = add_vectors(bench, prefetch, qpus)?;
            let figure = timing.microseconds() / 1e3 * f64::from(bench.reduction());
            let what = format!("Sum of 100,000 vectors, {style}, {qpus} of 12 QPUs, ms");
            rows.push(row(what, About(milliseconds), figure));
        }
    }
    Ok(rows)
}

/// Adds about 100,000 vectors and checks the sums. Like QPULib, it takes no locks.
fn add_vectors(bench: &mut dyn Bench, prefetch: bool, qpus: u32) -> Result<Timing> {
    bench.reset(qpus > 1);
    let share = 100_000 / bench.reduction() / qpus;
    let words = 16 * share * qpus;
    // The prefetching loop reads one vector past the end.
    let terms: Vec<u32> = (0..words + 16).collect();
    let mut buffers = [0; 3];
    for buffer in &mut buffers {
        *buffer = bench.load(&terms)?;
    }
    let uniforms = (0..qpus).map(|qpu| {
        let [a, b, c] = buffers.map(|buffer| buffer + qpu * share * VECTOR_BYTES);
        [share, a, b, c, qpu]
    });
    let timing = time(bench, &programs::vector_sum(prefetch), uniforms)?;
    let mut sums = vec![0; words as usize];
    bench.read(buffers[2], &mut sums)?;
    if sums.iter().zip(terms).any(|(&sum, term)| sum != 2 * term) {
        return Err("the vector sum is wrong".into());
    }
    Ok(timing)
}

fn long_stream(bench: &mut dyn Bench) -> Rows {
    let turns = 10_000 / bench.reduction();
    let (bytes, timing) = stream(bench, turns)?;
    let speed = f64::from(bytes) / timing.microseconds() / 1e3;
    let what = "12 QPUs stream through the TMUs, GB/s";
    Ok(vec![row(what, AtLeast(1.22), speed)])
}

fn short_stream(bench: &mut dyn Bench) -> Rows {
    let (_, timing) = stream(bench, (256_u32 << 10).div_ceil(24 * VECTOR_BYTES))?;
    let what = "12 QPUs read 256 KiB through the TMUs, with the launch, us";
    Ok(vec![row(what, About(142.0), with_launch(bench, &timing))])
}

/// Has 12 QPUs read two vectors a turn. Returns the bytes read, too.
fn stream(bench: &mut dyn Bench, turns: u32) -> Result<(u32, Timing)> {
    bench.reset(false);
    let share = 2 * turns * VECTOR_BYTES;
    let buffer = bench.allocate(12 * share)?;
    let uniforms = (0..12).map(|qpu| [turns, buffer + qpu * share]);
    Ok((12 * share, time(bench, &programs::stream(), uniforms)?))
}

fn tmu_latency(bench: &mut dyn Bench) -> Rows {
    let measure = |(stride, source, slots): (u32, _, _)| {
        bench.reset(false);
        let turns = turns_of(slots);
        let chain = bench.allocate(turns * stride + 4)?;
        let links = (0..=turns * stride / 4).map(|word| chain + 4 * word + stride);
        bench.write(chain, &links.collect::<Vec<_>>())?;
        let timing = time(bench, &programs::pointer_chase(), [[turns, chain]])?;
        let what = format!("Dependent TMU reads from {source}, slots");
        Ok(row(what, About(slots), timing.slots / f64::from(turns)))
    };
    let cases = [(0, "the TMU cache", 9.0), (VECTOR_BYTES, "memory", 20.0)];
    cases.into_iter().map(measure).collect()
}

fn launches(bench: &mut dyn Bench) -> Rows {
    bench.reset(false);
    let job = time(bench, &programs::straight(3), [[0]])?.microseconds();
    let paths = [
        (Launch::Mailbox, "mailbox", About(100.0)),
        (Launch::Registers, "registers", Between(18.0, 30.0)),
    ];
    let rows = paths.into_iter().filter_map(|(path, name, published)| {
        let figure = job + bench.launch_microseconds(path)?;
        let what = format!("Empty job through the {name}, us");
        Some(row(what, published, figure))
    });
    Ok(rows.collect())
}

fn unlocked_stores(bench: &mut dyn Bench) -> Rows {
    const BYTES: u32 = 1 << 20;
    let measure = |(qpus, rows, speed): (u32, u32, _)| {
        bench.reset(true);
        let buffer = bench.allocate(BYTES)?;
        let count = BYTES / qpus / (rows * VECTOR_BYTES);
        let share = count * rows * VECTOR_BYTES;
        let uniforms = (0..qpus).map(|qpu| [count, buffer + qpu * share, qpu * rows]);
        let timing = time(bench, &programs::unlocked_stores(rows), uniforms)?;
        let what = format!("{qpus} QPUs store 1 MiB with no lock, {rows} rows at a time, MB/s");
        let figure = f64::from(qpus * share) / with_launch(bench, &timing);
        Ok(row(what, About(speed), figure))
    };
    let cases = [(12, 4, 643.0), (4, 8, 804.0), (4, 16, 917.0)];
    cases.into_iter().map(measure).collect()
}

fn thrash(bench: &mut dyn Bench) -> Rows {
    bench.reset(false);
    // A slice's QPUs start a quarter of the loop apart.
    let uniforms = (0..12).map(|qpu| [200, 1 + 35 * qpu]);
    let timing = time(bench, &programs::long_loop(700), uniforms)?;
    Ok(vec![
        row(
            "12 QPUs, out of step, in a loop of 700 words, share of full rate",
            About(0.69),
            timing.instructions / (12.0 * timing.slots),
        ),
        row(
            "The same, instruction cache misses in 100 words",
            About(3.23),
            100.0 * timing.instruction_misses / timing.instructions,
        ),
    ])
}

fn vertical_stores(bench: &mut dyn Bench) -> Rows {
    let measure = |(shape, source): (_, String)| {
        let what = format!("DMA store of 16 VPM {shape}, slots");
        Ok(row(
            what,
            Nothing,
            loop_over_buffer(bench, &source, 16, 70.0)?,
        ))
    };
    let cases = [
        ("rows", programs::stores(16)),
        ("columns", programs::vertical_stores(16)),
    ];
    cases.into_iter().map(measure).collect()
}

fn gathers(bench: &mut dyn Bench) -> Rows {
    let measure = |(stride, lines)| {
        let figure = loop_over_buffer(bench, &programs::gathers(stride), 16, 22.0)?;
        let what = format!("4 TMU requests, each for {lines}, slots");
        Ok(row(what, Nothing, figure))
    };
    let cases = [(4, "one cached line"), (VECTOR_BYTES, "16 cached lines")];
    cases.into_iter().map(measure).collect()
}
