//! Tells which changed files could make a project's tests notice less.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::inventory::{branch, name_of};
use super::lines::lines_of;
use super::{Discovered, Languages};
use crate::language::Language;
use crate::model::{Source, is_below, parent};
use crate::system::ChangedFile;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Tests, and the helpers, data and snapshots that lie among them.
static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|[/._-])(tests?|specs?|testing|testdata|conftest|fixtures|mocks|snapshots|snap)[/._-]|Tests?\.\w+$")
});
/// Such a file can leave tests out, even when it is new.
static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|/)(conftest\.\w+|package\.json|pom\.xml)$|\.(config(\.\w+)?|toml|ini|cfg|gradle(\.kts)?)$")
});
static ABOUT_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)test|assert|expect|skip|ignore|[ie][nx]clude|deselect|addopts|groups|members|features")
});
static SHOWN_TO_READERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|/)(docs?|examples|bench(es|marks?)?|\.github)/|polymut"));

/// A test, or something that tests rest on, that is not as it was.
pub(super) struct TestChange {
    pub file: ChangedFile,
    /// Empty for a new file.
    pub old_content: Vec<u8>,
}

impl TestChange {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        names(&self.file)
    }
}

fn names(file: &ChangedFile) -> impl Iterator<Item = &String> {
    file.old.iter().map(|old| &old.path).chain(&file.new)
}

pub(super) struct Surroundings<'a> {
    pub tree: &'a Path,
    pub languages: Languages,
    pub projects: &'a [Discovered],
}

pub(super) fn of(found: &Discovered, changes: &[ChangedFile], around: &Surroundings) -> Result<Vec<TestChange>> {
    let sources: HashSet<&String> = found.project.sources.iter().collect();
    let mut test_changes = Vec::new();
    for file in changes.iter().filter(|file| names(file).any(|path| around.belongs_to(found, path))) {
        let is_named = |pattern: &Regex| names(file).any(|path| pattern.is_match(inside(path, found)));
        let (is_code, is_setting) = (names(file).any(|path| found.language.is_code(path)), is_named(&SETTINGS));
        let is_source = file.new.as_ref().is_some_and(|path| sources.contains(path));
        let is_test = !is_source && is_named(&TEST_PATH);
        if !is_setting && (file.old.is_none() || !is_code && !is_test)
            || !is_test && !is_source && is_named(&SHOWN_TO_READERS)
        {
            continue;
        }
        let old_content = file.old.as_ref().map(|old| old.content()).transpose()?.unwrap_or_default();
        let new_content =
            file.new.as_ref().and_then(|path| std::fs::read(around.tree.join(path)).ok()).unwrap_or_default();
        let [old, new] = [&old_content, &new_content].map(|content| String::from_utf8_lossy(content));
        let matters = if is_test {
            let is_moved = file.old.as_ref().map(|old| &old.path) != file.new.as_ref();
            is_moved || str::from_utf8(&old_content).is_err() || lines_of(&old).ne(lines_of(&new))
        } else if is_code && (is_source || file.new.is_none() && !is_setting) {
            let [old, new] =
                [old, new].map(|text| found.language.inline_tests(&Source::new("", text.replace('\r', ""))));
            !old.is_empty() && old != new
        } else {
            let [old, new] = [&old, &new].map(|text| lines_of(text).map(str::trim).collect::<HashSet<_>>());
            old.symmetric_difference(&new).any(|line| ABOUT_TESTS.is_match(line))
        };
        if matters {
            test_changes.push(TestChange { file: file.clone(), old_content });
        }
    }
    Ok(test_changes)
}

fn inside<'a>(path: &'a str, found: &Discovered) -> &'a str {
    path.strip_prefix(&found.project.path).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

impl Surroundings<'_> {
    fn belongs_to(&self, found: &Discovered, path: &str) -> bool {
        let (project, language) = (&found.project, found.language);
        let is_of_another = |other: &&dyn Language| {
            other.name() != language.name() && (other.is_code(path) || other.manifest() == name_of(path))
        };
        // Git lists installed packages too, unless it is told to ignore them.
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        if folders.any(|folder| self.languages.folder(&self.tree.join(folder)).is_some()) {
            return false;
        }
        // A command of the user's may run tests of any language.
        if project.settings.command.is_none() && self.languages.0.iter().any(is_of_another) {
            return false;
        }
        if !is_below(path, &project.path) {
            let is_run_by_command =
                |folder: &str| project.settings.command.iter().any(|it| it.contains(&format!("/{}", name_of(folder))));
            return branch(path, &project.path).map_or(language.is_code(path), is_run_by_command);
        }
        let mut between = std::iter::successors(Some(parent(path)), |folder| Some(parent(folder)))
            .take_while(|it| *it != project.path);
        !between.any(|folder| {
            let owns = |other: &Discovered| {
                other.project.path == folder && (other.language.name() == language.name() || !language.is_code(path))
            };
            self.projects.iter().any(owns)
        })
    }
}
