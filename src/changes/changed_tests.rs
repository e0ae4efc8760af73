//! Finds the changed files that could make a project's tests notice less.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::lines::lines_of;
use super::test_settings::{TestCommandWords, lines_about_tests};
use crate::adapter::test_style::WrittenTests;
use crate::adapter::{Language, TestPatterns};
use crate::cache::{FileIndex, RepositorySnapshot, outside_name, sibling_folder};
use crate::discovery::ConfiguredProject;
use crate::model::{Source, is_inside, name_of, parent_folders, pattern, relative_to};
use crate::sandbox::Conventions;
use crate::system::ChangedFile;

/// Matches the paths of documentation, examples, benchmarks, CI files and polymut's own settings.
static UNRELATED_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|/)((docs?|examples|bench(es|marks?)?|\.github)/|polymut[\w-]*\.toml$)"));

/// Sorts changed files into those that affect a project's tests and those that do not.
pub(super) struct ChangedTestFinder<'a> {
    snapshot: &'a RepositorySnapshot,
    projects: &'a [ConfiguredProject],
    patterns: TestPatterns,
    /// Made on first use, since few changes need it.
    index: OnceCell<Option<FileIndex<'a>>>,
}

impl<'a> ChangedTestFinder<'a> {
    /// Makes a finder for a repository with these projects.
    pub fn new(snapshot: &'a RepositorySnapshot, projects: &'a [ConfiguredProject]) -> Self {
        Self { snapshot, projects, patterns: snapshot.languages.test_patterns(), index: OnceCell::new() }
    }

    /// Returns those of `changes` that affect the project's tests, or their helpers, data or settings.
    pub fn find(&self, configured: &ConfiguredProject, changes: &[ChangedFile]) -> Result<Vec<ChangedFile>> {
        let sources: HashSet<&String> = configured.project.sources.iter().collect();
        let tree = self.snapshot.tree();
        let command_words = TestCommandWords::of(configured, tree);
        let mut test_changes = Vec::new();
        for file in changes.iter().filter(|file| file.names().any(|path| self.belongs_to(configured, path))) {
            let is_named = |pattern: &Regex| {
                file.names().any(|path| pattern.is_match(relative_to(path, &configured.project.path)))
            };
            let (is_code, is_setting) =
                (file.names().any(|path| configured.language.is_code(path)), is_named(&self.patterns.settings_file));
            let is_source = file.new.as_ref().is_some_and(|path| sources.contains(path));
            let is_moved = file.old.as_ref().map(|old| &old.path) != file.new.as_ref();
            // A test that is renamed may become a source.
            let is_test = (!is_source || is_moved) && is_named(&self.patterns.test_or_support_file)
                || !is_source && !is_setting && file.names().any(|path| command_words.uses(path));
            if !is_setting && (file.old.is_none() || !is_code && !is_test)
                || !is_test && !is_source && is_named(&UNRELATED_PATH)
            {
                continue;
            }
            let old_content = file.old.as_ref().map(|old| old.content()).transpose()?.unwrap_or_default();
            let new_content =
                file.new.as_ref().and_then(|path| std::fs::read(tree.join(path)).ok()).unwrap_or_default();
            let [old, new] = [&old_content, &new_content].map(|content| String::from_utf8_lossy(content));
            let held_tests = || file.old.as_ref().is_some_and(|it| holds_tests(configured.language, &it.path, &old));
            let matters = if is_test || is_code && !is_source && !is_setting && held_tests() {
                is_moved || str::from_utf8(&old_content).is_err() || lines_of(&old).ne(lines_of(&new))
            } else if is_code && (is_source || file.new.is_none() && !is_setting) {
                let [old, new] =
                    [old, new].map(|text| configured.language.inline_tests(&Source::new("", text.replace('\r', ""))));
                !old.is_empty() && old != new
            } else {
                lines_about_tests(&old, &self.patterns) != lines_about_tests(&new, &self.patterns)
            };
            if matters {
                test_changes.push(file.clone());
            }
        }
        Ok(test_changes)
    }

    /// Returns whether the project's tests could use the file at `path`.
    fn belongs_to(&self, configured: &ConfiguredProject, path: &str) -> bool {
        let (project, language, languages) = (&configured.project, configured.language, self.snapshot.languages);
        let is_of_another = |other: &dyn Language| {
            other.name() != language.name() && (other.is_code(path) || other.manifest() == name_of(path))
        };
        // Git lists installed packages too, unless it is told to ignore them.
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        if folders.any(|folder| languages.folder(&self.snapshot.root.join(folder)).is_some()) {
            return false;
        }
        // A command of the user's may run tests of any language.
        if configured.tools.unknown_test_commands().next().is_none() && languages.iter().any(is_of_another) {
            return false;
        }
        if !is_inside(path, &project.path) {
            let is_run_by_command = |folder: &str| {
                configured.tools.unknown_test_commands().any(|it| it.contains(&format!("/{}", name_of(folder))))
            };
            return sibling_folder(path, &project.path).map_or(language.is_code(path), is_run_by_command)
                || self.patterns.test_or_support_file.is_match(path) && self.is_shared_with(configured, path);
        }
        let mut between = parent_folders(path).take_while(|it| *it != project.path);
        !between.any(|folder| {
            let owns = |other: &ConfiguredProject| {
                other.project.path == folder && (other.language.name() == language.name() || !language.is_code(path))
            };
            self.projects.iter().any(owns)
        })
    }

    /// Returns whether a file outside the project is data or a helper, in a folder that the project's own files
    /// mention.
    fn is_shared_with(&self, configured: &ConfiguredProject, path: &str) -> bool {
        let runs_it = |other: &ConfiguredProject| other.language.is_code(path) && is_inside(path, &other.project.path);
        let names_it = |index: &FileIndex| {
            let own = index.get_all(index.paths().filter(|file| is_inside(file, &configured.project.path)));
            own.iter().any(|(_, indexed)| indexed.path_names.contains(outside_name(path, &configured.project.path)))
        };
        let folders = || self.projects.iter().map(|it| it.project.path.as_str()).collect::<Vec<_>>();
        let index = || self.index.get_or_init(|| FileIndex::new(self.snapshot, &folders()).ok());
        !self.projects.iter().any(runs_it) && index().as_ref().is_none_or(names_it)
    }
}

/// Returns whether a file is code of the project's language, or lies among its tests.
pub(super) fn affects_tests(configured: &ConfiguredProject, patterns: &TestPatterns, path: &str) -> bool {
    configured.language.is_code(path)
        || patterns.test_or_support_file.is_match(relative_to(path, &configured.project.path))
}

/// Goes by the file's content, since a runner can be told to collect files of any name.
fn holds_tests(language: &dyn Language, path: &str, text: &str) -> bool {
    WrittenTests::read(language.test_style(), language.syntax(), &Source::new(path, text)).assert_anything()
}
