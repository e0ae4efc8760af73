//! Reads the `mod name;` declarations and `include!` calls by which one file brings in others.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::conditions::OpenedFile;
use super::macro_definitions::MacroDefinitions;
use super::{attributes, tree};
use crate::model::{Source, Span, pattern};
use crate::mutate::{self_and_ancestors, span_of};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u:\b)(?:mod\s+[^\s;{]+\s*;|include!\s*[(\[{]\s*"([^"]*)"\s*,?\s*[)\]}])"#));
static PATH_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)^(?:cfg_attr\s*\((.*),\s*)?path\s*=\s*r?#*"([^"]*)""#));

/// One way in which a file may bring in another.
pub struct FileReference {
    /// The other file's path. It is relative to the folder for this file's modules, or else to this file's own folder.
    pub path: String,
    pub is_in_module_folder: bool,
    /// Whether the other file's modules lie beside it, as those of a `mod.rs` do.
    pub owns_its_folder: bool,
    /// Whether `include!` pastes the file, which may then hold an expression instead of items.
    pub is_pasted: bool,
    /// Whether the declaration is marked `#[mutants::skip]`.
    pub is_skipped: bool,
    /// The `cfg(…)` attributes that must hold.
    pub conditions: Vec<String>,
}

/// Returns the references in a file. A module has one for each file that it may be in.
pub fn references(source: &Source, definitions: &MacroDefinitions) -> Vec<FileReference> {
    let matches = Vec::from_iter(REFERENCE.captures_iter(&source.text));
    let places: Vec<Span> = matches.iter().map(|found| found.get_match().range().into()).collect();
    if places.is_empty() {
        return Vec::new();
    }
    let (file, mut references) = (OpenedFile::around(source, &places), Vec::new());
    for (found, place) in matches.iter().zip(places) {
        let node = tree::node_at(file.tree(), place);
        let reference = |path: String| FileReference {
            path,
            is_in_module_folder: false,
            owns_its_folder: true,
            is_pasted: false,
            is_skipped: self_and_ancestors(node).any(|outer| attributes::is_skipped(outer, source)),
            conditions: file.conditions(place, definitions),
        };
        match (node.kind(), found.get(1)) {
            ("macro_invocation", Some(path)) => {
                references.push(FileReference { is_pasted: true, ..reference(path.as_str().to_owned()) });
            }
            ("mod_item", None) if node.child_by_field_name("body").is_none() => {
                references.extend(of_module(node, source, reference));
            }
            _ => {}
        }
    }
    references
}

fn of_module(module: Node, source: &Source, reference: impl Fn(String) -> FileReference) -> Vec<FileReference> {
    let name = |module: Node| {
        module.child_by_field_name("name").map_or("", |name| source.slice(span_of(name)).trim_start_matches("r#"))
    };
    let mut outer_modules = Vec::from_iter(self_and_ancestors(module).skip(1).filter(|it| it.kind() == "mod_item"));
    outer_modules.reverse();
    let folder_of = |outer: &Node| paths_of(*outer, source).pop().map_or(name(*outer), |(_, path)| path);
    let folder = String::from_iter(outer_modules.iter().map(|outer| format!("{}/", folder_of(outer))));
    let starts_in_module_folder = outer_modules.first().map(|outermost| paths_of(*outermost, source).is_empty());

    let (mut references, mut earlier_fail) = (Vec::new(), Vec::new());
    let under = |mut reference: FileReference, conditions: &[String]| {
        reference.conditions.extend_from_slice(conditions);
        reference
    };
    for (predicate, path) in paths_of(module, source) {
        let is_in_module_folder = starts_in_module_folder.unwrap_or(false);
        let named = under(FileReference { is_in_module_folder, ..reference(format!("{folder}{path}")) }, &earlier_fail);
        references.push(under(named, predicate.map(|it| format!("cfg({it})")).as_slice()));
        let Some(predicate) = predicate else { return references };
        earlier_fail.push(format!("cfg(not({predicate}))"));
    }
    for (ending, owns_its_folder) in [(".rs", false), ("/mod.rs", true)] {
        let usual = reference(format!("{folder}{}{ending}", name(module)));
        let is_in_module_folder = starts_in_module_folder.unwrap_or(true);
        references.push(under(FileReference { is_in_module_folder, owns_its_folder, ..usual }, &earlier_fail));
    }
    references
}

/// Returns a module's `path` attributes in source order, each with the predicate of its `cfg_attr`.
fn paths_of<'a>(module: Node, source: &'a Source) -> Vec<(Option<&'a str>, &'a str)> {
    let contents = attributes::before(module).into_iter().rev().filter_map(|item| attributes::content(item, source));
    let read = |found: regex::Captures<'a>| Some((found.get(1).map(|it| it.as_str()), found.get(2)?.as_str()));
    contents.filter_map(|content| read(PATH_ATTRIBUTE.captures(content)?)).collect()
}
