//! Reads what a folder's manifests and requirement files say about its package: its name, and what it depends on.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::conventions::PythonConventions;
use crate::adapter::{ExampleKind, FileListing};
use crate::model::{is_inside, join, name_of, pattern, relative_to};

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)(?:^|[(,])[ \t]*name[ \t]*=[ \t]*["']?([\w.-]+)"#));
/// The name or the path with which a requirement starts: on a line of its own, in a string, or after a key.
static REQUIREMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(?:^|["']|requires[ \t]*=)[ \t]*(?:-e[ \t]+)?([\w./][\w./-]*)"#));
const BENCHMARK_HARNESSES: [&str; 4] = ["asv", "pyperf", "pytest-benchmark", "pytest-codspeed"];

/// The package that one folder's manifests describe. Names are normalised.
pub struct PythonDistribution<'a> {
    pub folder: &'a str,
    pub name: Option<String>,
    /// The names of all that it requires, for its tests too.
    pub requirements: BTreeSet<String>,
    /// The paths, relative to the root, that it requires or that its pytest settings import from.
    pub required_paths: Vec<String>,
    /// Its `pyproject.toml`.
    manifest: Value,
}

impl<'a> PythonDistribution<'a> {
    /// Reads the files in a folder.
    pub fn of(listing: &FileListing, folder: &'a str) -> Self {
        let read = |name: &str| listing.read(&join(folder, name)).unwrap_or_default();
        let [manifest, pipfile] =
            ["pyproject.toml", "Pipfile"].map(|name| toml::from_str::<Value>(&read(name)).unwrap_or_default());
        let is_list = |file: &&String| {
            is_inside(file, folder) && relative_to(file, folder).matches('/').count() < 2 && {
                let top = relative_to(file, folder).split('/').next().unwrap_or_default();
                top.contains("requirements") && (file.ends_with(".txt") || file.ends_with(".in"))
            }
        };
        let scripts = ["setup.cfg", "setup.py"].map(read);
        let lists = listing.files.iter().filter(is_list).filter_map(|file| listing.read(file));
        let mut texts = Vec::from_iter(scripts.iter().cloned().chain([read("tox.ini")]).chain(lists));
        [&manifest, &pipfile].into_iter().for_each(|document| requirements_in(document, false, &mut texts));
        let words = texts.iter().flat_map(|text| REQUIREMENT.captures_iter(text)).map(|found| found[1].to_owned());
        let (paths, names): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('.') || word.contains('/'));
        let paths = paths.into_iter().chain(PythonConventions::of(listing, folder).python_path);
        let declared = ["/project/name", "/tool/poetry/name"].iter().find_map(|it| manifest.pointer(it)?.as_str());
        let name = declared.or_else(|| Some(scripts.iter().find_map(|text| NAME.captures(text))?.get(1)?.as_str()));
        Self {
            folder,
            name: name.map(normalised),
            requirements: names.iter().map(|name| normalised(name)).collect(),
            required_paths: paths.map(|path| join(folder, &path)).collect(),
            manifest,
        }
    }

    /// Returns whether it presents itself as an example or a benchmark. A word in its name or description does not
    /// suffice for a package that has tests and can be published.
    pub fn looks_like_example(&self, has_tests: bool) -> bool {
        let text = |pointer: &str| self.manifest.pointer(pointer).map(Value::to_string).unwrap_or_default();
        let is_unpublished = text("/project/classifiers").contains("Private ::")
            || [text("/tool/uv/package"), text("/tool/poetry/package-mode")].contains(&"false".to_owned());
        let description = normalised(&text("/project/description").replace(['"', ' '], "-"));
        let opening = description.split('-').find(|word| !["", "a", "an", "the"].contains(word));
        let names = [normalised(name_of(self.folder)), self.name.clone().unwrap_or_default()];
        let mut names = names.iter().map(String::as_str).chain(opening);
        let dependencies = text("/project/dependencies");
        ExampleKind::by_place(self.folder).is_some()
            || (is_unpublished || !has_tests)
                && (names.any(|name| ExampleKind::by_name(name).is_some())
                    || REQUIREMENT.captures_iter(&dependencies).any(|it| BENCHMARK_HARNESSES.contains(&&it[1])))
    }
}

/// Adds the strings and keys that stand below a document's keys for dependencies.
fn requirements_in(value: &Value, is_below: bool, found: &mut Vec<String>) {
    match value {
        Value::String(text) if is_below => found.push(text.clone()),
        Value::Array(parts) => parts.iter().for_each(|part| requirements_in(part, is_below, found)),
        Value::Object(entries) => {
            for (key, value) in entries {
                found.extend(is_below.then(|| key.clone()));
                let lists_them = key.contains("dependenc") || key.ends_with("packages") && value.is_object();
                requirements_in(value, is_below || lists_them, found);
            }
        }
        _ => {}
    }
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
