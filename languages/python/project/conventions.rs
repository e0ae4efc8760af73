//! Tells test files from sources, by the usual names and by the pytest settings in a project's manifests.

use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::Regex;

use crate::adapter::FileListing;
use crate::model::{join, pattern};

/// The files that mark a project's folder. Those that can configure pytest are in the order in which it reads them.
pub const MANIFESTS: &[&str] =
    &["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];
/// The usual names of folders that hold tests.
pub const TEST_FOLDERS: &[&str] = &["tests", "test"];

const TEST_FILES: &[&str] = &["test_*.py", "*_test.py", "tests.py"];
/// The files and folders at the top of a project that are not part of the program.
const AUXILIARY: &[&str] = &["setup.py", "noxfile.py", "docs", "doc", "examples", "benchmarks"];

static INI_SECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^\[(?:tool:)?pytest\](.*?)(?:^\[|\z)"));
static INI_FILES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^python_files[ \t]*[=:](.*(?:\n[ \t].*)*)"));

/// One project's rules for naming test files.
pub struct PythonConventions {
    test_files: GlobSet,
    /// Whether a manifest has settings for pytest.
    pub is_configured: bool,
}

impl Default for PythonConventions {
    fn default() -> Self {
        Self::with(None)
    }
}

impl PythonConventions {
    /// Reads the rules from the manifests in a folder.
    pub fn of(listing: &FileListing, folder: &str) -> Self {
        Self::with(MANIFESTS.iter().find_map(|name| {
            let text = listing.read(&join(folder, name))?;
            if name.ends_with(".toml") { patterns_in_toml(&text) } else { patterns_in_ini(&text) }
        }))
    }

    fn with(configured: Option<Vec<String>>) -> Self {
        // A project sets `*.py` to find tests inside its sources, so that pattern marks no file as a test.
        let own = configured.iter().flatten().map(String::as_str).filter(|pattern| *pattern != "*.py");
        let globs = own.chain(TEST_FILES.iter().copied()).filter_map(|pattern| {
            globset::GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).build().ok()
        });
        Self {
            test_files: GlobSet::new(globs.collect::<Vec<Glob>>()).unwrap_or_default(),
            is_configured: configured.is_some(),
        }
    }

    /// Returns whether a file has the name of a test file.
    pub fn is_test(&self, file: &str) -> bool {
        self.test_files.is_match(file)
    }

    /// Returns whether a file holds tests or their helpers. Its path is relative to its project's folder.
    pub fn is_in_tests(&self, file: &str) -> bool {
        self.is_test(file)
            || file.starts_with("testing/")
            || file.split('/').any(|name| name == "conftest.py" || TEST_FOLDERS.contains(&name))
    }

    /// Returns whether a file only builds or documents the program. Its path is relative to its manifest's folder.
    pub fn is_auxiliary(file: &str, is_in_package: bool) -> bool {
        let (top, is_in_folder) = file.split_once('/').map_or((file, false), |(top, _)| (top, true));
        AUXILIARY.contains(&top) && !(is_in_folder && is_in_package)
    }
}

/// Returns whether a folder is the root of a uv workspace.
pub fn is_workspace(listing: &FileListing, folder: &str) -> bool {
    let manifest = listing.read(&join(folder, "pyproject.toml")).and_then(|text| text.parse::<toml::Table>().ok());
    manifest.is_some_and(|manifest| manifest.get("tool").and_then(|tool| tool.get("uv")?.get("workspace")).is_some())
}

/// Returns the patterns of `python_files`, or `None` if the text has no settings for pytest.
fn patterns_in_toml(text: &str) -> Option<Vec<String>> {
    let manifest: toml::Table = text.parse().ok()?;
    let pytest = manifest.get("pytest").or_else(|| manifest.get("tool")?.get("pytest"))?;
    Some(match pytest.get("ini_options").unwrap_or(pytest).get("python_files") {
        Some(toml::Value::Array(patterns)) => patterns.iter().filter_map(|it| it.as_str()).flat_map(words).collect(),
        other => words(other.and_then(toml::Value::as_str).unwrap_or_default()),
    })
}

fn patterns_in_ini(text: &str) -> Option<Vec<String>> {
    let section = INI_SECTION.captures(text)?;
    Some(INI_FILES.captures(&section[1]).map(|setting| words(&setting[1])).unwrap_or_default())
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
