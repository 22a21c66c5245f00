//! Finds the ciphers that src/iso describes, so that a new one needs no entry here.
//!
//! `$OUT_DIR/ciphers.rs` gives each its module `steps` under the path that it has in the library,
//! and lists them all.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    // The library's circuits are included too, and some ask for its feature.
    println!(r#"cargo::rustc-check-cfg=cfg(feature, values("iso-ciphers"))"#);
    println!(r#"cargo::rustc-cfg=feature="iso-ciphers""#);

    let iso = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../src/iso");
    println!("cargo::rerun-if-changed={}", iso.display());
    let mut names = Vec::new();
    for entry in fs::read_dir(&iso)? {
        let entry = entry?;
        let has = |file| entry.path().join(file).is_file();
        if has("steps.rs") || has("steps/mod.rs") {
            names.push(entry.file_name().display().to_string());
        }
    }
    names.sort();

    let (mut modules, mut list) = (String::new(), String::new());
    for name in names {
        writeln!(modules, "#[path = {:?}]", iso.join(&name))?;
        writeln!(
            modules,
            "#[allow(dead_code, reason = \"key schedules use more\")]"
        )?;
        writeln!(modules, "mod {name} {{ pub(crate) mod steps; }}")?;
        write!(list, "Cipher::new::<{name}::steps::Step>({name:?}), ")?;
    }
    let text = format!("{modules}fn ciphers() -> Vec<Cipher> {{ vec![{list}] }}\n");
    let out_dir = env::var("OUT_DIR")?;
    Ok(fs::write(Path::new(&out_dir).join("ciphers.rs"), text)?)
}
