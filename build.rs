//! Assembles and checks each `shaders/NAME.qasm` into `$OUT_DIR/NAME.rs`, an array of words.
//! With the feature `iso-ciphers`, it does the same for each listed cipher in each of its modes.
//!
//! Each `shaders/drm/NAME.qasm` is checked as a fragment shader, unless NAME is `vertex` or
//! `coordinate`. It gives `$OUT_DIR/drm/NAME.rs`, and `NAME.uniforms.rs`, an array of `Uniform`.
//!
//! If `VC4ASM` names vc4asm, or it is on `PATH`, it assembles each shader too, and any difference
//! or warning fails the build. `VC4ASM=builtin` turns that off.

#[cfg(feature = "iso-ciphers")]
#[path = "src/iso/sources.rs"]
mod iso;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use vc4_qasm::drm::Stage;
use vc4_qasm::{Program, disassemble};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHADERS: &str = "shaders";
/// The folder of the DRM path's shaders, both in `SHADERS` and in `OUT_DIR`.
const DRM: &str = "drm";

fn main() -> ExitCode {
    flag_thumb_target();
    match build_all() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// The driver spells out one instruction in ARM encoding, and stable Rust has no `cfg` for Thumb.
fn flag_thumb_target() {
    println!("cargo::rustc-check-cfg=cfg(thumb)");
    if env::var("TARGET").is_ok_and(|target| target.starts_with("thumb")) {
        println!("cargo::rustc-cfg=thumb");
    }
}

fn build_all() -> Result<()> {
    println!("cargo::rerun-if-changed={SHADERS}");
    println!("cargo::rerun-if-env-changed=VC4ASM");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let vc4asm = find_vc4asm();
    fs::create_dir_all(out_dir.join(DRM))?;
    let shaders = shaders_in(SHADERS.as_ref())?.into_iter();
    let shaders = shaders.chain(shaders_in(&Path::new(SHADERS).join(DRM))?);
    #[cfg(feature = "iso-ciphers")]
    let shaders = shaders.chain(iso_shaders(&out_dir)?);
    let mut failures = Vec::new();
    for shader in shaders {
        if let Err(error) = build(&shader, &out_dir, vc4asm.as_deref()) {
            failures.push(format!("error in {}:\n{error}", shader.display()));
        }
    }
    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures.join("\n\n").into())
    }
}

fn shaders_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut shaders = Vec::new();
    if folder.exists() {
        for entry in fs::read_dir(folder)? {
            shaders.push(entry?.path());
        }
    }
    shaders.retain(|path| path.is_file() && path.extension().is_some_and(|end| end == "qasm"));
    shaders.sort();
    Ok(shaders)
}

/// vc4asm needs them as files.
#[cfg(feature = "iso-ciphers")]
fn iso_shaders(out_dir: &Path) -> Result<Vec<PathBuf>> {
    let root = env::var_os("CARGO_MANIFEST_DIR").ok_or("CARGO_MANIFEST_DIR is not set")?;
    let write = |(name, source)| {
        let shader = out_dir.join(format!("{name}.qasm"));
        fs::write(&shader, source)?;
        Ok(shader)
    };
    iso::all(root.as_ref()).into_iter().map(write).collect()
}

fn find_vc4asm() -> Option<PathBuf> {
    match env::var_os("VC4ASM").filter(|setting| !setting.is_empty()) {
        Some(setting) if setting == "builtin" => None,
        Some(program) => Some(program.into()),
        None => env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(format!("vc4asm{}", env::consts::EXE_SUFFIX)))
            .find(|program| program.is_file()),
    }
}

fn build(shader: &Path, out_dir: &Path, vc4asm: Option<&Path>) -> Result<()> {
    let program = vc4_qasm::assemble_file(shader)?;
    // A file that this script writes is always newer than its last start.
    for file in (program.files().iter()).filter(|file| !file.starts_with(out_dir)) {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    let stage = drm_stage(shader);
    let violations = stage.map_or_else(|| program.check(), |stage| program.check_shader(stage));
    if !violations.is_empty() {
        let reports: Vec<_> = violations.iter().map(|v| program.explain(v)).collect();
        return Err(reports.join("\n").into());
    }
    let folder = stage.map_or(out_dir.into(), |_| out_dir.join(DRM));
    let output = folder.join(shader.file_name().unwrap_or_default());
    if let Some(vc4asm) = vc4asm {
        let theirs = run_vc4asm(vc4asm, shader, &output.with_extension("bin"))?;
        compare(&program, &theirs)?;
    }
    if stage.is_some() {
        let uniforms = program.uniforms()?.into_iter();
        let uniforms = uniforms.map(|uniform| format!("Uniform::{uniform:?}"));
        write_array(&output.with_extension("uniforms.rs"), uniforms)?;
    }
    let words = (program.words().iter()).map(|word| format!("{word:#018x}_u64"));
    write_array(&output.with_extension("rs"), words)
}

fn drm_stage(shader: &Path) -> Option<Stage> {
    let named = Stage::named(shader.file_stem()?.to_str()?);
    (shader.parent()? == Path::new(SHADERS).join(DRM)).then(|| named.unwrap_or(Stage::Fragment))
}

fn write_array(file: &Path, items: impl Iterator<Item = String>) -> Result<()> {
    let lines: String = items.map(|item| format!("    {item},\n")).collect();
    Ok(fs::write(file, format!("[\n{lines}]\n"))?)
}

fn run_vc4asm(vc4asm: &Path, shader: &Path, binary: &Path) -> Result<Vec<u64>> {
    const OPT_OUT: &str = "set VC4ASM=builtin to build without vc4asm";
    let run = Command::new(vc4asm)
        .args(["-V", "-o"])
        .args([binary, shader])
        .output();
    let run =
        run.map_err(|cause| format!("cannot run {}: {cause}; {OPT_OUT}", vc4asm.display()))?;
    let messages = String::from_utf8_lossy(&run.stderr);
    // Its verifier only warns, and leaves the exit status at 0.
    if !run.status.success() || messages.to_lowercase().contains("warning") {
        return Err(format!("vc4asm objects ({}); {OPT_OUT}:\n{messages}", run.status).into());
    }
    let bytes = fs::read(binary)?;
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .collect())
}

fn compare(program: &Program, theirs: &[u64]) -> Result<()> {
    let ours = program.words();
    let Some(index) = (0..ours.len().max(theirs.len())).find(|&i| ours.get(i) != theirs.get(i))
    else {
        return Ok(());
    };
    let [ours, theirs] = [ours, theirs].map(|words| match words.get(index) {
        Some(&word) => format!("{word:016x} ({})", disassemble(word)),
        None => "nothing".to_owned(),
    });
    let place = program
        .location(index)
        .map_or_else(String::new, |at| format!(", at {at:#}"));
    Err(format!("vc4-qasm gives {ours} but vc4asm gives {theirs} for word {index}{place}").into())
}
