//! The names and places of tests: the usual ones, and those in the pytest settings of a project's manifests.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::Regex;

use crate::adapter::FileListing;
use crate::model::{join, name_of, parent_folders, pattern};

/// The files that mark a project's folder. Those that can configure pytest are in the order in which it reads them.
pub const MANIFESTS: &[&str] =
    &["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];
/// The usual names of folders that hold tests.
pub const TEST_FOLDERS: &[&str] = &["tests", "test"];
/// A file that unittest finds and pytest does not.
pub const TEST_MODULE: &str = "test.py";
/// The words that name such a folder beside `tests`, as in `tests_e2e`. With another, as in `ab_tests`, it may be product code.
const KINDS_OF_TESTS: &[&str] = &["acceptance", "e2e", "functional", "integration", "smoke", "system", "unit"];
/// The name of the script that runs Django's commands for a site.
pub const MANAGE_FILE: &str = "manage.py";

const TEST_FILES: &[&str] = &["test_*.py", "tests_*.py", "*_test.py", "tests.py"];
const DOCTEST_FLAGS: [&str; 3] = ["--doctest-modules", "--doctest-glob", "--xdoctest"];
/// The files and folders at the top of a project that are not part of the program.
const AUXILIARY: &[&str] = &[
    "setup.py",
    "noxfile.py",
    "hatch_build.py",
    "pdm_build.py",
    "benchmark.py",
    "docs",
    "doc",
    "examples",
    "benchmarks",
];

static INI_SECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\[([^\]\n]+)\].*((?:\n(?:[^\[\n].*)?)*)"));
static INI_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(\w+)[ \t]*[=:](.*(?:\n[ \t].*)*)"));

/// pytest's settings, each split into its words.
type PytestSettings = HashMap<String, Vec<String>>;

/// One project's rules for finding tests.
pub struct PythonConventions {
    test_files: GlobSet,
    /// The patterns of `testpaths`.
    pub test_paths: Vec<String>,
    /// The folders of `pythonpath`.
    pub python_path: Vec<String>,
    /// The manifest that has settings for pytest, relative to the root.
    pub file: Option<String>,
    /// Whether the settings tell pytest-django which settings to use.
    pub names_django_settings: bool,
    /// Whether the settings give test functions or classes other names than the usual ones.
    pub names_other_tests: bool,
    /// Whether the settings collect doctests.
    pub runs_doctests: bool,
}

impl Default for PythonConventions {
    fn default() -> Self {
        Self::with(None)
    }
}

impl PythonConventions {
    /// Reads the rules from the manifests in a folder.
    pub fn of(listing: &FileListing, folder: &str) -> Self {
        let found = MANIFESTS.iter().map(|name| join(folder, name)).find_map(|file| {
            let text = listing.read(&file)?;
            Some((if file.ends_with(".toml") { settings_in_toml(&text) } else { settings_in_ini(&text) }?, file))
        });
        let (settings, file) = found.unzip();
        Self { file, ..Self::with(settings) }
    }

    fn with(settings: Option<PytestSettings>) -> Self {
        let setting = |name: &str| settings.as_ref().and_then(|it| it.get(name)).map_or(&[][..], Vec::as_slice);
        // A project sets `*.py` to find tests inside its sources, so that pattern marks no file as a test.
        let own = setting("python_files").iter().map(String::as_str).filter(|pattern| *pattern != "*.py");
        let globs = own.chain(TEST_FILES.iter().copied()).filter_map(|pattern| glob(&format!("**/{pattern}")));
        Self {
            test_files: GlobSet::new(globs.collect::<Vec<Glob>>()).unwrap_or_default(),
            test_paths: setting("testpaths").iter().map(|path| join(".", path)).collect(),
            python_path: setting("pythonpath").to_vec(),
            file: None,
            names_django_settings: !setting("DJANGO_SETTINGS_MODULE").is_empty()
                || setting("addopts").iter().any(|flag| flag.starts_with("--ds")),
            names_other_tests: !setting("python_functions").is_empty() || !setting("python_classes").is_empty(),
            runs_doctests: setting("addopts").iter().any(|flag| DOCTEST_FLAGS.iter().any(|it| flag.starts_with(it))),
        }
    }

    /// Returns whether a file has the name of a test file.
    pub fn is_test(&self, file: &str) -> bool {
        self.test_files.is_match(file)
    }

    /// Returns whether pytest looks for tests anywhere in a folder. Its path is relative to the project's folder.
    pub fn collects_in(&self, folder: &str) -> bool {
        !self.test_paths_in(folder).is_empty()
    }

    /// Returns where pytest looks for tests inside a folder. All paths are relative to the project's folder.
    pub fn test_paths_in(&self, folder: &str) -> BTreeSet<String> {
        let inside = |test_path: &String| {
            let mut parts = test_path.split('/').take_while(|part| *part != "**" && *part != ".");
            let matches = |(name, pattern)| glob(pattern).is_some_and(|it| it.compile_matcher().is_match(name));
            folder.split('/').zip(parts.by_ref()).all(matches).then(|| {
                parts
                    .take_while(|part| !part.contains(['*', '?', '[']))
                    .fold(folder.to_owned(), |path, it| join(&path, it))
            })
        };
        let everything = self.test_paths.is_empty().then(|| folder.to_owned());
        self.test_paths.iter().filter_map(inside).chain(everything).collect()
    }

    /// Returns the outermost folder above a file that has a usual name for tests. Both paths are relative to the
    /// project's folder.
    pub fn test_folder_of(file: &str) -> Option<&str> {
        let is_for_one_kind = |name: &str| {
            let words = name.split_once(['_', '-']);
            matches!(words, Some(("tests", kind) | (kind, "tests")) if KINDS_OF_TESTS.contains(&kind))
        };
        let is_for_tests = |name: &str| TEST_FOLDERS.contains(&name) || is_for_one_kind(name);
        parent_folders(file).filter(|folder| *folder == "testing" || is_for_tests(name_of(folder))).last()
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

/// Returns `None` if the text has no settings for pytest.
fn settings_in_toml(text: &str) -> Option<PytestSettings> {
    let manifest: toml::Table = text.parse().ok()?;
    let pytest = manifest.get("pytest").or_else(|| manifest.get("tool")?.get("pytest"))?;
    let words_of = |value: &toml::Value| match value {
        toml::Value::Array(parts) => parts.iter().filter_map(toml::Value::as_str).flat_map(words).collect(),
        other => words(other.as_str().unwrap_or_default()),
    };
    let settings = pytest.get("ini_options").unwrap_or(pytest).as_table()?;
    Some(settings.iter().map(|(name, value)| (name.clone(), words_of(value))).collect())
}

fn settings_in_ini(text: &str) -> Option<PytestSettings> {
    let settings = ini_section(text, &["pytest", "tool:pytest"])?;
    Some(settings.into_iter().map(|(name, value)| (name, words(&value))).collect())
}

/// Returns the settings in the first section of an INI file that has one of these names.
pub fn ini_section(text: &str, names: &[&str]) -> Option<HashMap<String, String>> {
    let section = INI_SECTION.captures_iter(text).find(|section| names.contains(&&section[1]))?;
    Some(INI_SETTING.captures_iter(&section[2]).map(|setting| (setting[1].to_owned(), setting[2].to_owned())).collect())
}

fn glob(pattern: &str) -> Option<Glob> {
    globset::GlobBuilder::new(pattern).literal_separator(true).build().ok()
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
