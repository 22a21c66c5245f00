//! The library's layers look only down, and name each thing by the module that defines it.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules at the crate's root, from the bottom up. Those of one layer may not name each other.
const LAYERS: [&[&str]; 8] = [
    &["circuit", "error", "logging", "process"],
    &["v3d"],
    &["kernels"],
    &["dispatch"],
    &["device"],
    &["modes"],
    &["aes", "iso", "gpu_rsa"],
    &["all_kernels"],
];

/// What must name no cipher's kernels.
const GENERIC: [&str; 6] = [
    "kernels/engine/",
    "kernels/frames/",
    "kernels/runs",
    "dispatch/",
    "device/",
    "modes/",
];
const CIPHERS: [&str; 5] = ["aes", "gcm", "ghash", "iso", "rsa"];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The paths in a line that pass through the crate's root, from there on. `depth` is that of the
/// line's module.
fn paths_from_root(line: &str, depth: usize) -> impl Iterator<Item = Vec<&str>> {
    let code = line.split("//").next().unwrap_or_default();
    let words = code.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    words.filter_map(move |path| {
        let names: Vec<_> = path.split("::").collect();
        let climbed = names.iter().take_while(|&&name| name == "super").count();
        let start = match names[0] {
            "crate" => 1,
            _ if climbed >= depth => climbed,
            _ => return None,
        };
        (names.len() > start).then(|| names[start..].to_vec())
    })
}

/// `file` is relative to src/.
fn offences(file: &str, text: &str) -> Vec<String> {
    let mut modules: Vec<_> = file.trim_end_matches(".rs").split('/').collect();
    modules.retain(|&name| name != "mod");
    let own = match modules[0] {
        "rsa" => "gpu_rsa",
        name => name,
    };
    let Some(own_layer) = layer_of(own) else {
        return vec![format!("{file}: `{own}` has no place in LAYERS")];
    };
    let is_generic = GENERIC.iter().any(|start| file.starts_with(start));
    let (mut offences, mut is_in_inner_module) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        is_in_inner_module |= line.starts_with("mod ") && line.ends_with('{');
        is_in_inner_module &= line != "}";
        for path in paths_from_root(line, modules.len() + usize::from(is_in_inner_module)) {
            let problem = match (layer_of(path[0]), &path[..]) {
                (None, _) => "takes a name from the crate's root",
                (Some(layer), _) if layer >= own_layer && path[0] != own => "does not look down",
                (_, ["kernels", name, ..]) if is_generic && CIPHERS.contains(name) => {
                    "names a cipher"
                }
                _ => continue,
            };
            offences.push(format!("{file}:{number} {problem}: {}", line.trim()));
        }
    }
    offences
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|e| sources(e.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|end| end == "rs") => vec![path],
        Err(_) => Vec::new(),
    }
}

#[test]
fn every_import_looks_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = sources(root.clone());
    files.retain(|file| *file != root.join("lib.rs"));
    assert!(files.len() > LAYERS.len());
    let check = |file: &PathBuf| {
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap();
        offences(name, &fs::read_to_string(file).unwrap())
    };
    let offences: Vec<_> = files.iter().flat_map(check).collect();
    assert!(offences.is_empty(), "\n{}", offences.join("\n"));
}

#[test]
fn each_form_of_offence_is_found() {
    for (file, text) in [
        ("dispatch/plan.rs", "use crate::device::Device;"),
        ("error/mod.rs", "fn f(_: super::v3d::Gpu) {}"),
        ("modes/ctr/mod.rs", "use super::super::aes::Vc4Aes;"),
        ("rsa/work.rs", "use crate::aes::Vc4Aes;"),
        ("aes/key.rs", "use crate::Device;"),
        ("aes/key.rs", "use crate::{Device, Error};"),
        ("aes/key.rs", "use crate::*;"),
        ("modes/blocks.rs", "use crate::kernels::aes::RoundKeys;"),
        ("newcomer.rs", ""),
    ] {
        assert_eq!(offences(file, text).len(), 1, "{file}: {text}");
    }
    let lawful = "/// [`X`](crate::X)\npub(crate) use crate::error::Error;\n\
                  mod tests {\n    use super::*;\n}";
    assert_eq!(offences("device/mod.rs", lawful), [""; 0]);
}
