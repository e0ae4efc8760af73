//! The structure of the code: imports point one way, names are unique, and public items are documented.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::sources::{ItemPath, SourceFile, Sources};

/// Each top-level folder, and those that it may import.
const LAYERS: &[(&str, &[&str])] = &[
    ("src/model", &[]),
    ("src/system", &[]),
    ("src/sandbox", &["system"]),
    ("src/report", &["model"]),
    ("src/coverage", &["model"]),
    ("src/mutate", &["model"]),
    ("src/adapter", &["model", "system", "sandbox", "mutate"]),
    ("src/reuse", &["model", "system", "mutate", "adapter"]),
    ("src/engine", &["model", "system", "sandbox", "adapter", "reuse"]),
    ("src/debug", &["sandbox", "report"]),
    ("src/config", &["model", "engine"]),
    ("src/discovery", &["model", "system", "sandbox", "mutate", "adapter", "config"]),
    ("src/cache", &["model", "system", "sandbox", "reuse", "engine", "discovery"]),
    ("src/changes", &["model", "system", "sandbox", "mutate", "adapter", "reuse", "config", "discovery", "cache"]),
    ("src/select", &["model", "discovery", "changes"]),
    ("src/scheduler", &["model", "system", "sandbox", "adapter", "reuse", "engine", "debug"]),
    (
        "src/results",
        &[
            "model",
            "system",
            "report",
            "coverage",
            "mutate",
            "adapter",
            "debug",
            "config",
            "discovery",
            "cache",
            "changes",
        ],
    ),
    (
        "src/pipeline",
        &[
            "model",
            "system",
            "sandbox",
            "report",
            "reuse",
            "engine",
            "debug",
            "config",
            "discovery",
            "cache",
            "changes",
            "select",
            "scheduler",
            "results",
        ],
    ),
    (
        "src/cli",
        &[
            "model",
            "system",
            "sandbox",
            "report",
            "adapter",
            "debug",
            "config",
            "discovery",
            "select",
            "results",
            "pipeline",
        ],
    ),
    ("languages", &["model", "system", "sandbox", "mutate", "adapter"]),
];
/// The folders that every language has.
const LANGUAGE_LAYOUT: [&str; 5] = ["guest", "instrument", "project", "runners", "syntax"];

static SOURCES: LazyLock<Sources> = LazyLock::new(Sources::of_polymut);

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(BTreeSet::from_iter(faults));
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

fn files_matching(pattern: &str) -> impl Iterator<Item = String> {
    let pattern = Regex::new(pattern).unwrap();
    SOURCES.0.values().filter(move |file| pattern.is_match(&file.text)).map(|file| file.path.clone())
}

fn forbidden_imports(sources: &Sources) -> Vec<String> {
    let mut faults = Vec::new();
    // `main.rs` and the tests' helper beside it belong to no layer.
    for (module, file) in sources.0.iter().filter(|(_, file)| file.path.matches('/').count() > 1) {
        let Some((_, allowed)) = LAYERS.iter().find(|(layer, _)| Path::new(&file.path).starts_with(layer)) else {
            faults.push(format!("{} is in no layer", file.path));
            continue;
        };
        for path in file.mentions.iter().map(|mention| &mention.path) {
            let top = path.first().map_or("the whole crate", String::as_str);
            let is_wrong = match top == module[0] {
                true => {
                    module.get(1).is_some_and(|it| it == "instrument") && path.get(1).is_some_and(|it| it == "runners")
                }
                false if top == "reuse" && file.path.ends_with("/edit_tests.rs") => false,
                false => top != "expected" && !allowed.contains(&top),
            };
            faults.extend(is_wrong.then(|| format!("{} imports {}", file.path, path.join("::"))));
        }
    }
    faults
}

/// Returns a shortest cycle through each file that lies on one.
fn import_cycles(sources: &Sources) -> BTreeSet<String> {
    let imports_of = |(module, file): (&ItemPath, &SourceFile)| {
        let mentions = file.mentions.iter().filter(|mention| !mention.is_in_tests);
        let targets = mentions.filter_map(|mention| sources.defining_module(&mention.path));
        (module.clone(), targets.filter(|target| target != module).collect())
    };
    let imports: BTreeMap<ItemPath, BTreeSet<ItemPath>> = sources.0.iter().map(imports_of).collect();
    let cycle_through = |start: &ItemPath| {
        let (mut chains, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(chain) = chains.pop_front() {
            for next in imports.get(chain[chain.len() - 1]).into_iter().flatten() {
                if next == start {
                    let files: BTreeSet<&str> = chain.iter().map(|module| sources.0[*module].path.as_str()).collect();
                    return Some(Vec::from_iter(files).join(" <-> "));
                }
                chains.extend(seen.insert(next).then(|| [&chain[..], &[next]].concat()));
            }
        }
        None
    };
    imports.keys().filter_map(cycle_through).collect()
}

fn sources(files: &[(&str, &str)]) -> Sources {
    Sources::read(files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())))
}

#[test]
fn imports_point_one_way() {
    assert_none(forbidden_imports(&SOURCES));
}

#[test]
fn no_files_import_each_other() {
    assert_none(import_cycles(&SOURCES));
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    for text in [
        "use crate::cli::Exit;",
        "use crate::{model::Span as Range, cli::Exit};",
        "use super::super::cli::Exit;",
        "fn f() { assert!(crate::cli::Exit) }",
        "mod tests { use super::super::super::cli::Exit; }",
    ] {
        assert_eq!(
            forbidden_imports(&sources(&[("src/model/a.rs", text)])),
            ["src/model/a.rs imports cli::Exit"],
            "{text}"
        );
    }
}

#[test]
fn a_cycle_is_seen_through_a_re_export() {
    let folder = ("src/model/mod.rs", "mod a; mod b; pub use a::A; pub use b::B;");
    let cycles = |b| import_cycles(&sources(&[folder, ("src/model/a.rs", "use super::B;"), ("src/model/b.rs", b)]));
    assert_eq!(Vec::from_iter(cycles("use crate::model::A;")), ["src/model/a.rs <-> src/model/b.rs"]);
    assert!(cycles("").is_empty());
}

#[test]
fn only_the_system_folder_starts_processes() {
    assert_none(files_matching(r"\.(spawn|output|status|exec)\(\)").filter(|file| !file.starts_with("src/system/")));
}

#[test]
fn only_one_file_reads_a_custom_command() {
    assert_eq!(Vec::from_iter(files_matching(r"settings\s*\.(command|build)\b")), ["src/adapter/custom_command.rs"]);
}

#[test]
fn all_languages_have_the_same_layout() {
    let names_in = |folder: &Path| {
        let entries = folder.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir());
        Vec::from_iter(entries.map(|entry| entry.file_name().into_string().unwrap()).collect::<BTreeSet<_>>())
    };
    let languages = Path::new(env!("CARGO_MANIFEST_DIR")).join("languages");
    for language in names_in(&languages) {
        assert_eq!(names_in(&languages.join(&language)), LANGUAGE_LAYOUT, "{language}");
    }
}

#[test]
fn no_two_types_share_a_name() {
    let mut files_by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in SOURCES.0.values() {
        file.items
            .iter()
            .filter(|item| !item.is_method)
            .for_each(|item| files_by_name.entry(&item.name).or_default().push(&file.path));
    }
    // Only one operating system's version of a type is compiled.
    let is_for_one_system = |file: &&str| ["/os/", "/linux/", "/portable"].iter().any(|part| file.contains(part));
    files_by_name.retain(|_, files| files.len() > 1 && !files.iter().all(is_for_one_system));
    assert_none(files_by_name.iter().map(|(name, files)| format!("{name} is in {}", files.join(", "))));
}

#[test]
fn every_file_public_type_and_trait_method_has_a_doc_comment() {
    let faults = |file: &SourceFile| {
        let items =
            file.items.iter().filter(|item| item.is_public && !item.has_doc_comment).map(|item| item.name.as_str());
        let missing = items.chain((!file.text.starts_with("//!")).then_some("the file"));
        missing.map(|name| format!("{}: {name}", file.path)).collect::<Vec<_>>()
    };
    assert_none(SOURCES.0.values().flat_map(faults));
}
