//! Imports point one way, and only `main.rs` names a language.

use std::path::Path;

use regex::Regex;

/// Each module, and those that it may import.
const LAYERS: &[(&str, &[&str])] = &[
    ("src/model", &[]),
    ("src/system", &[]),
    ("src/sandbox", &["system"]),
    ("src/store", &["model"]),
    ("src/report", &["model"]),
    ("src/coverage", &["model"]),
    ("src/mutate", &["model"]),
    ("src/triage", &["model", "mutate"]),
    ("src/adapter", &["model", "system", "sandbox", "mutate"]),
    ("src/engine", &["model", "system", "sandbox", "adapter"]),
    ("src/run", &["model", "system", "sandbox", "store", "coverage", "mutate", "triage", "adapter", "engine"]),
    ("src/cli", &["model", "system", "sandbox", "store", "report", "triage", "adapter", "engine", "run"]),
    ("languages", &["model", "system", "sandbox", "mutate", "adapter"]),
];

#[test]
fn imports_point_one_way_and_only_the_system_starts_processes() {
    let import = Regex::new(r"\bcrate::(\w+)").unwrap();
    let start = Regex::new(r"\.(spawn|output|exec)\(\)").unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut faults = Vec::new();
    for (layer, allowed) in LAYERS {
        // A guest is a program of its own.
        let walk =
            ignore::WalkBuilder::new(root.join(layer)).filter_entry(|entry| entry.file_name() != "guest").build();
        let files = walk.map(|entry| entry.unwrap().into_path());
        for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
            // Below both `src` and `languages`, a module is named after its folder.
            let own = file.strip_prefix(root).unwrap().iter().nth(1).unwrap();
            let text = std::fs::read_to_string(&file).unwrap();
            let imports = import.captures_iter(&text).map(|found| found[1].to_owned());
            let wrong = imports
                .filter(|module| **module != *own && module != "expected" && !allowed.contains(&module.as_str()));
            faults.extend(wrong.map(|module| format!("{} imports {module}", file.display())));
            if *layer != "src/system" && start.is_match(&text) {
                faults.push(format!("{} starts a process", file.display()));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
