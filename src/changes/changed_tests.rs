//! Tells what a changed file is to a project's tests, as far as that can be told without running them.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::lines::lines_of;
use super::reads::is_edit;
use super::test_settings::lines_about_tests;
use crate::adapter::test_style::WrittenTests;
use crate::adapter::{Language, TestPatterns};
use crate::cache::{FileIndex, ProjectCache};
use crate::discovery::ConfiguredProject;
use crate::model::{Source, is_inside, name_of, parent, path_and_parents, pattern, relative_to, word_pattern};
use crate::reuse::cannot_weaken_tests;
use crate::sandbox::Conventions;
use crate::system::ChangedFile;

/// Matches the files that list dependencies beside a manifest, or in its place. Every build reads them.
static DEPENDENCY_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.lock(file)?$|-lock\.\w+$|\.gradle(\.kts)?$"));

/// What a changed file is to one project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ChangeRole {
    /// It holds the project's tests, their helpers or their settings, and could make them notice less.
    Test,
    /// It is new and holds tests, which can only notice more.
    NewTest,
    /// It is a change to the project's tests if they read it.
    PossibleInput,
    Unrelated,
}

/// Gives changed files their roles.
pub(super) struct ChangeClassifier<'a> {
    index: &'a FileIndex<'a>,
    /// All projects of the repository, in scope or not.
    projects: &'a [ConfiguredProject],
    /// The project of each source file.
    owners: HashMap<&'a str, &'a ConfiguredProject>,
    patterns: TestPatterns,
}

/// Both versions of a changed file. One that does not exist is empty.
struct ComparedFile<'a> {
    change: &'a ChangedFile,
    /// The present path, or that of a deleted file.
    path: &'a str,
    /// The language whose code it is.
    language: Option<&'static dyn Language>,
    old: String,
    new: String,
    /// Whether the old version holds tests, or the new one if there is no old one.
    holds_tests: OnceCell<bool>,
}

impl<'a> ChangeClassifier<'a> {
    /// Makes a classifier for a repository with these projects.
    pub fn new(index: &'a FileIndex<'a>, projects: &'a [ConfiguredProject]) -> Self {
        let owners = projects.iter().flat_map(|it| it.project.sources.iter().map(move |file| (file.as_str(), it)));
        Self { index, projects, owners: owners.collect(), patterns: index.snapshot.languages.test_patterns() }
    }

    /// Returns the role of a changed file for each of these projects.
    pub fn roles(&self, change: &ChangedFile, projects: &[ConfiguredProject]) -> Result<Vec<ChangeRole>> {
        let Some(file) = self.compare(change)? else { return Ok(vec![ChangeRole::Unrelated; projects.len()]) };
        Ok(projects.iter().map(|configured| self.role(configured, &file)).collect())
    }

    /// Reads both versions of a file. Returns `None` if it is a tool's or polymut's own, or differs only in line ends.
    fn compare<'c>(&self, change: &'c ChangedFile) -> Result<Option<ComparedFile<'c>>> {
        let (snapshot, path) = (self.index.snapshot, change.names().last().map_or("", String::as_str));
        // Git lists installed packages too, unless it is told to ignore them.
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        if folders.any(|folder| snapshot.languages.folder(&snapshot.root.join(folder)).is_some())
            || change.new.is_some() && self.index.get(path).is_none()
            || (snapshot.is_own_file)(path)
        {
            return Ok(None);
        }
        let language = snapshot.languages.iter().find(|language| change.names().any(|it| language.is_code(it)));
        let is_edit = is_edit(change);
        // Data may be large, and matters by its content only if it is edited in place.
        let needs_text = is_edit || language.is_some() || self.is_manifest(path);
        let old = change.old.iter().filter(|_| needs_text).map(|old| old.content()).next().transpose()?;
        let new = change.new.iter().filter(|_| needs_text).find_map(|it| std::fs::read(snapshot.tree().join(it)).ok());
        let is_text = [&old, &new].iter().all(|content| content.as_ref().is_some_and(|it| str::from_utf8(it).is_ok()));
        let [old, new] = [old, new].map(|content| String::from_utf8_lossy(&content.unwrap_or_default()).into_owned());
        let is_same = is_edit && is_text && lines_of(&old).eq(lines_of(&new));
        Ok((!is_same).then(|| ComparedFile { change, path, language, old, new, holds_tests: OnceCell::new() }))
    }

    fn role(&self, configured: &ConfiguredProject, file: &ComparedFile) -> ChangeRole {
        if self.is_manifest(file.path) && self.owners.keys().any(|source| is_inside(source, parent(file.path))) {
            return self.role_of_manifest(configured, file);
        }
        let Some(language) = file.language else { return ChangeRole::PossibleInput };
        let is_setting = self.patterns.settings_file.is_match(file.path);
        let owner = file.change.new.as_ref().and_then(|path| self.owners.get(path.as_str()).copied());
        let is_own = file
            .change
            .names()
            .any(|path| self.project_around(path, language).is_some_and(|it| it.id() == configured.id()));
        match owner {
            None if file.change.old.is_none() && !is_setting && file.holds_tests() => ChangeRole::NewTest,
            Some(owner) if owner.id() == configured.id() => self.role_of_source(configured, file),
            None if is_own => self.role_of_own_code(configured, file, is_setting),
            _ if is_own && self.was_test(configured, file) => ChangeRole::Test,
            _ => self.role_of_other_code(configured, file, language, owner),
        }
    }

    /// A version or a dependency is no change to the tests, although every build reads it.
    fn role_of_manifest(&self, configured: &ConfiguredProject, file: &ComparedFile) -> ChangeRole {
        let [old, new] = [&file.old, &file.new].map(|text| lines_about_tests(text, &self.patterns));
        let (name, folder) = (name_of(file.path), parent(file.path));
        if old == new || !self.patterns.settings_file.is_match(name) {
            ChangeRole::Unrelated
        } else if name == configured.language.manifest() && folder == configured.path() {
            // polymut reads this one itself, where nothing observes it.
            ChangeRole::Test
        } else {
            ChangeRole::PossibleInput
        }
    }

    /// A source is judged by its changed lines, and is a change to the tests only if it may be test code after all.
    fn role_of_source(&self, configured: &ConfiguredProject, file: &ComparedFile) -> ChangeRole {
        let Some(old) = &file.change.old else { return ChangeRole::Unrelated };
        let (name, is_named) =
            (relative_to(&old.path, configured.path()), |path: &str| self.patterns.test_file.is_match(path));
        let [old_tests, new_tests] = [&file.old, &file.new].map(|text| inline_tests(configured.language, text));
        let matters = match old_tests.is_empty() {
            // A test that is renamed may become a source.
            _ if old.path != file.path && self.was_test(configured, file) => true,
            true => {
                is_named(&format!("{}/", parent(name)))
                    || is_named(name) && file.holds_tests()
                    || file.loses_assertion()
            }
            false => old_tests != new_tests,
        };
        if matters { ChangeRole::Test } else { ChangeRole::Unrelated }
    }

    fn role_of_own_code(&self, configured: &ConfiguredProject, file: &ComparedFile, is_setting: bool) -> ChangeRole {
        match file.change.new {
            _ if self.only_adds_unused_fixtures(configured, file) => ChangeRole::Unrelated,
            _ if self.was_test(configured, file) => ChangeRole::Test,
            None if !inline_tests(configured.language, &file.old).is_empty() => ChangeRole::Test,
            // It was a source, or else the files that used it have changed too.
            None if !is_setting && !file.holds_tests() => ChangeRole::Unrelated,
            _ => ChangeRole::PossibleInput,
        }
    }

    fn only_adds_unused_fixtures(&self, configured: &ConfiguredProject, file: &ComparedFile) -> bool {
        let is_named_elsewhere = |name: &str| {
            let (word, tree) = (word_pattern(name), self.index.snapshot.tree());
            let is_relevant =
                |path: &&str| configured.language.is_code(path) || self.patterns.settings_file.is_match(path);
            let mut others = self.index.paths().filter(|path| *path != file.path).filter(is_relevant);
            others.any(|path| std::fs::read(tree.join(path)).is_ok_and(|content| word.is_match(&content)))
                || ProjectCache::package_search(configured, self.index)(name)
        };
        let versions = || [&file.old, &file.new].map(|text| Source::new(file.path, text.replace("\r\n", "\n")));
        let helpers = || {
            let sources: HashSet<&str> = configured.project.sources.iter().map(String::as_str).collect();
            let own =
                self.index.paths().filter(|path| is_inside(path, configured.path()) && !self.index.is_installed(path));
            Vec::from_iter(
                own.filter(|path| configured.language.is_code(path) && !sources.contains(path) && *path != file.path),
            )
        };
        is_edit(file.change) && cannot_weaken_tests(configured.language, versions(), &helpers(), &is_named_elsewhere)
    }

    /// Another project's sources and tests are judged there, so that a change starts only the projects that it is in.
    fn role_of_other_code(
        &self,
        configured: &ConfiguredProject,
        file: &ComparedFile,
        language: &dyn Language,
        owner: Option<&ConfiguredProject>,
    ) -> ChangeRole {
        let Some(other) = owner.or_else(|| self.project_around(file.path, language)) else {
            return ChangeRole::PossibleInput;
        };
        let runs_any_test = configured.tools.unknown_test_commands().next().is_some();
        let is_same_language = other.language.name() == configured.language.name();
        let may_matter = match (owner, &file.change.new) {
            _ if runs_any_test && !is_same_language && is_inside(file.path, configured.path()) => true,
            // A project with no tests of its own may be a library of helpers.
            (Some(_), _) => {
                is_same_language && file.change.old.is_some() && (!self.has_tests(other) || file.loses_assertion())
            }
            _ if file.holds_tests() && (!is_same_language || self.patterns.test_file.is_match(name_of(file.path))) => {
                let is_around = is_same_language && is_inside(configured.path(), other.path());
                runs_any_test || is_around || configured.tools.suites.len() > 1
            }
            (None, new) => new.is_some(),
        };
        if may_matter { ChangeRole::PossibleInput } else { ChangeRole::Unrelated }
    }

    /// Returns whether a file existed at the merge base under the name of a test or of a helper.
    fn was_test(&self, configured: &ConfiguredProject, file: &ComparedFile) -> bool {
        let is_named = |path: &str| self.patterns.test_or_support_file.is_match(relative_to(path, configured.path()));
        file.change.old.as_ref().is_some_and(|old| is_named(&old.path))
    }

    fn has_tests(&self, project: &ConfiguredProject) -> bool {
        let mut files = self.index.paths_in(project.path()).filter(|path| project.language.is_code(path));
        files.any(|path| self.patterns.test_file.is_match(relative_to(path, project.path())))
    }

    fn is_manifest(&self, path: &str) -> bool {
        let mut languages = self.index.snapshot.languages.iter();
        languages.any(|language| language.manifest() == name_of(path)) || DEPENDENCY_FILE.is_match(path)
    }

    /// Returns the innermost project of this language whose folder holds a path.
    fn project_around(&self, path: &str, language: &dyn Language) -> Option<&'a ConfiguredProject> {
        let in_folder =
            |folder| self.projects.iter().find(|it| it.path() == folder && it.language.name() == language.name());
        path_and_parents(path).find_map(in_folder)
    }
}

impl ComparedFile<'_> {
    /// Goes by the file's content, since a runner can be told to collect files of any name.
    fn holds_tests(&self) -> bool {
        let text = if self.change.old.is_some() { &self.old } else { &self.new };
        let holds = |it: &dyn Language| {
            WrittenTests::read(it.test_style(), it.syntax(), &Source::new(self.path, text)).assert_anything()
        };
        *self.holds_tests.get_or_init(|| self.language.is_some_and(holds))
    }

    /// Returns whether the change edits or removes an assertion in a file that holds tests or functions like them.
    fn loses_assertion(&self) -> bool {
        let kept: HashSet<&str> = self.new.lines().map(str::trim).collect();
        let mut lost = self.old.lines().map(str::trim).filter(|line| !kept.contains(line));
        self.language.is_some_and(|it| lost.any(|line| it.test_style().assertion.is_match(line))) && self.holds_tests()
    }
}

fn inline_tests(language: &dyn Language, text: &str) -> String {
    language.inline_tests(&Source::new("", text.replace('\r', "")))
}

/// Returns whether a file is code of the project's language, or lies among its tests.
pub(super) fn affects_tests(configured: &ConfiguredProject, patterns: &TestPatterns, path: &str) -> bool {
    configured.language.is_code(path)
        || patterns.test_or_support_file.is_match(relative_to(path, &configured.project.path))
}
