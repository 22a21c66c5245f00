//! `cargo xtask profile`.

#[path = "../../../src/iso/sources.rs"]
mod iso_sources;

use std::fs;

use anyhow::{Context, Result, bail};
use vc4_emu::{Config, Gpu, Stalls, WordProfile};
use vc4_qasm::{Program, assemble, assemble_file, disassemble};
use workloads::{Point, Route, Row};

use super::ciphers::ISO_TABLE_BYTES;
use super::measure::{Run, unit};
use super::model::Path;
use super::table::{Table, figure, grouped};
use crate::generated::workspace_root;

const QPUS: u64 = 12;
/// The folder of the fragment shaders, and the start of their names.
const DRM: &str = "drm/";
const COLUMNS: [&str; 13] = [
    "Words", "Slots", "Time", "Add", "Mul", "Nop", "Code", "Unif", "TMU", "VPM", "DMA", "Mutex",
    "Sem",
];
const LEGEND: &str = "\
Slots are summed over the QPUs. Time is a line's share of all 12 QPUs for the whole call.
The rest are shares of the line's own slots: words that use the add ALU, the mul ALU or
neither, then stalls for code, uniforms, TMU, VPM, DMA, the mutex and semaphores.";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A row of `cargo xtask model`, or a kernel such as `aes_ctr`.
    name: String,
    /// The bytes or RSA operations of the call, in place of the row's own.
    #[arg(long)]
    amount: Option<usize>,
    /// List every word, with its source line, instead of every label.
    #[arg(long)]
    words: bool,
    /// Use the pessimistic costs of the timing model.
    #[arg(long)]
    pessimistic: bool,
    /// The path on which a row runs. A kernel's name decides by itself, as in `drm/aes_ctr`.
    #[arg(long, value_enum, default_value_t)]
    path: Path,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let shaders = Shader::all()?;
    let route = match options.name.starts_with(DRM) {
        true => Route::Drm,
        false => options.path.route(),
    };
    let (row, amount) = match Row::named(&options.name) {
        Some(row) => (row, row.amount()),
        None => call_that_runs(&options.name, route, &shaders)?,
    };
    let amount = options.amount.unwrap_or(amount);
    let config = Config::default().pessimistic(options.pessimistic);
    let (run, words) = profile(Point::first(row, amount).by(route), config)?;

    let seconds = run.gpu_time.as_secs_f64();
    let busy: f64 = run.jobs.iter().map(|job| job.time().as_secs_f64()).sum();
    let capacity = (QPUS * run.slots()) as f64 * seconds / busy;
    println!(
        "{row}, a call of {amount}: {} {} modelled, {} launches\n",
        figure(Point::first(row, amount).speed(seconds)),
        unit(row),
        run.jobs.len()
    );
    for words in words.chunk_by(|a, b| a.program == b.program) {
        let shader = Shader::identify(&shaders, words)?;
        println!("{}", shader.table(words, capacity, options.words));
    }
    let idle = QPUS * run.slots() - Tally::of(&words).slots();
    println!(
        "QPUs with no program: {}. Starting launches: {}.\n{LEGEND}",
        percent(idle as f64 / capacity),
        percent(1.0 - busy / seconds)
    );
    Ok(())
}

fn profile(point: Point, config: Config) -> Result<(Run, Vec<WordProfile>)> {
    let run = Run::new(point, config.profile(true))?;
    let words = run.board.with_gpu(Gpu::take_profile);
    Ok((run, words))
}

/// The first row that uses a kernel, and an amount at which it does.
fn call_that_runs(kernel: &str, route: Route, shaders: &[Shader]) -> Result<(Row, usize)> {
    let names: Vec<_> = shaders.iter().map(|shader| shader.name.as_str()).collect();
    if !names.contains(&kernel) {
        bail!(
            "`{kernel}` is neither a row of `cargo xtask model` nor a kernel; the kernels are {}",
            names.join(", ")
        );
    }
    let mut rows = match kernel.starts_with("iso") {
        true => Row::iso(),
        false => Row::all(),
    };
    rows.retain(|row| row.is_rsa() == kernel.contains("rsa"));
    rows.retain(|row| route != Route::Drm || row.has_shaders());
    // RSA picks its kernel by the size of the batch too. Small calls are quick to try.
    let small = |row: &Row| match row {
        _ if row.is_rsa() => 1,
        Row { iso: Some(_), .. } => ISO_TABLE_BYTES,
        _ => row.amount(),
    };
    let small_calls = rows.iter().map(|row| (*row, small(row)));
    let large_calls = rows.iter().map(|row| (*row, row.amount()));
    for (row, amount) in small_calls.chain(large_calls.filter(|(row, _)| row.is_rsa())) {
        let (_, words) = profile(Point::first(row, amount).by(route), Config::default())?;
        for words in words.chunk_by(|a, b| a.program == b.program) {
            if Shader::identify(shaders, words)?.name == kernel {
                return Ok((row, amount));
            }
        }
    }
    bail!("no row runs `{kernel}`")
}

struct Shader {
    name: String,
    program: Program,
}

impl Shader {
    fn all() -> Result<Vec<Self>> {
        let mut shaders = Vec::new();
        for folder in ["", DRM] {
            for entry in fs::read_dir(workspace_root().join("shaders").join(folder))? {
                let path = entry?.path();
                let file = path.file_name().unwrap_or_default().to_string_lossy();
                if let Some(name) = file.strip_suffix(".qasm") {
                    let (name, program) = (format!("{folder}{name}"), assemble_file(&path)?);
                    shaders.push(Self { name, program });
                }
            }
        }
        for (name, source) in iso_sources::all(workspace_root()) {
            let program = assemble(&source)?;
            shaders.push(Self { name, program });
        }
        shaders.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(shaders)
    }

    /// The shader that has these words in these places.
    fn identify<'a>(shaders: &'a [Self], words: &[WordProfile]) -> Result<&'a Self> {
        let has_them = |shader: &&Self| {
            let code = shader.program.words();
            words
                .iter()
                .all(|w| code.get(w.index as usize) == Some(&w.word))
        };
        let shader = shaders.iter().find(has_them);
        shader.context("a program that ran matches no file in shaders/")
    }

    /// The last label at or before a word.
    fn label(&self, word: &WordProfile) -> &str {
        let labels = self.program.labels();
        let passed = labels.take_while(|&(_, at)| at as i64 <= word.index);
        passed.last().map_or("(start)", |(name, _)| name)
    }

    fn describe(&self, word: &WordProfile) -> String {
        let place = self.program.location(word.index as usize).map(|at| {
            let file = at.file().file_name().unwrap_or_default();
            format!("{}:{}", file.display(), at.line())
        });
        let (place, text) = (place.unwrap_or_default(), disassemble(word.word));
        format!("{:4} {place:24} {text}", word.index)
    }

    fn table(&self, words: &[WordProfile], capacity: f64, by_word: bool) -> Table {
        let mut table = Table::new([self.name.as_str()].into_iter().chain(COLUMNS));
        for part in words.chunk_by(|a, b| self.label(a) == self.label(b)) {
            table.row(self.label(&part[0]), Tally::of(part).cells(capacity));
            for word in part.chunks(1).filter(|_| by_word) {
                table.row(self.describe(&word[0]), Tally::of(word).cells(capacity));
            }
        }
        table.row("(all)", Tally::of(words).cells(capacity));
        table
    }
}

#[derive(Default)]
struct Tally {
    words: usize,
    executions: u64,
    add_ops: u64,
    mul_ops: u64,
    nops: u64,
    stalls: Stalls,
}

impl Tally {
    fn of(words: &[WordProfile]) -> Self {
        let mut tally = Self::default();
        for word in words {
            tally.words += 1;
            tally.executions += word.executions;
            tally.add_ops += word.add_ops;
            tally.mul_ops += word.mul_ops;
            tally.nops += word.executions - word.add_ops.max(word.mul_ops);
            tally.stalls += word.stalls;
        }
        tally
    }

    fn slots(&self) -> u64 {
        self.executions + self.stalls.total()
    }

    fn cells(&self, capacity: f64) -> Vec<String> {
        let (slots, stalls) = (self.slots(), &self.stalls);
        let parts = [
            self.add_ops,
            self.mul_ops,
            self.nops,
            stalls.instruction_cache,
            stalls.uniforms,
            stalls.tmu,
            stalls.vpm,
            stalls.dma,
            stalls.mutex,
            stalls.semaphore,
        ];
        let share = percent(slots as f64 / capacity);
        let mut cells = vec![self.words.to_string(), grouped(slots), share];
        cells.extend(parts.map(|part| percent(part as f64 / slots as f64)));
        cells
    }
}

fn percent(share: f64) -> String {
    if share == 0.0 {
        return "0".into();
    }
    format!("{:.1}%", share * 100.0)
}
