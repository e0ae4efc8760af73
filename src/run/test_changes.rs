//! Tells which changed files could make a project's tests notice less.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::inventory::{Inventory, branch, place_name};
use super::lines::lines_of;
use super::test_settings::{Launch, SETTINGS, lines_about_tests};
use super::{ConfiguredProject, Options};
use crate::adapter::Language;
use crate::adapter::test_style::WrittenTests;
use crate::model::{Source, above, is_below, name_of, pattern, seen_from};
use crate::sandbox::Conventions;
use crate::system::ChangedFile;

/// Tests, and the helpers, data and snapshots that lie among them.
static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|[/._-])(tests?|specs?|testing|testdata|conftest|fixtures|mocks|snapshots|snap)[/._-]|Tests?\.\w+$")
});
static NO_PART_OF_TESTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|/)((docs?|examples|bench(es|marks?)?|\.github)/|polymut[\w-]*\.toml$)"));

pub(super) struct Surroundings<'a> {
    options: &'a Options,
    projects: &'a [ConfiguredProject],
    /// Few changes need it.
    inventory: OnceCell<Option<Inventory<'a>>>,
}

/// The tests, and the things that tests rest on, that are not as they were.
pub(super) fn of(
    found: &ConfiguredProject,
    changes: &[ChangedFile],
    around: &Surroundings,
) -> Result<Vec<ChangedFile>> {
    let sources: HashSet<&String> = found.project.sources.iter().collect();
    let tree = around.options.snapshot.tree();
    let launch = Launch::of(found, tree);
    let mut test_changes = Vec::new();
    for file in changes.iter().filter(|file| file.names().any(|path| around.belongs_to(found, path))) {
        let is_named =
            |pattern: &Regex| file.names().any(|path| pattern.is_match(seen_from(path, &found.project.path)));
        let (is_code, is_setting) = (file.names().any(|path| found.language.is_code(path)), is_named(&SETTINGS));
        let is_source = file.new.as_ref().is_some_and(|path| sources.contains(path));
        let is_moved = file.old.as_ref().map(|old| &old.path) != file.new.as_ref();
        // A test that is renamed may become a source.
        let is_test = (!is_source || is_moved) && is_named(&TEST_PATH)
            || !is_source && !is_setting && file.names().any(|path| launch.uses(path));
        if !is_setting && (file.old.is_none() || !is_code && !is_test)
            || !is_test && !is_source && is_named(&NO_PART_OF_TESTS)
        {
            continue;
        }
        let old_content = file.old.as_ref().map(|old| old.content()).transpose()?.unwrap_or_default();
        let new_content = file.new.as_ref().and_then(|path| std::fs::read(tree.join(path)).ok()).unwrap_or_default();
        let [old, new] = [&old_content, &new_content].map(|content| String::from_utf8_lossy(content));
        let held_tests = || file.old.as_ref().is_some_and(|it| holds_tests(found.language, &it.path, &old));
        let matters = if is_test || is_code && !is_source && !is_setting && held_tests() {
            is_moved || str::from_utf8(&old_content).is_err() || lines_of(&old).ne(lines_of(&new))
        } else if is_code && (is_source || file.new.is_none() && !is_setting) {
            let [old, new] =
                [old, new].map(|text| found.language.inline_tests(&Source::new("", text.replace('\r', ""))));
            !old.is_empty() && old != new
        } else {
            lines_about_tests(&old) != lines_about_tests(&new)
        };
        if matters {
            test_changes.push(file.clone());
        }
    }
    Ok(test_changes)
}

/// A runner can be told to take files of any name.
fn holds_tests(language: &dyn Language, path: &str, text: &str) -> bool {
    WrittenTests::read(language.test_style(), language.syntax(), &Source::new(path, text)).assert_anything()
}

impl<'a> Surroundings<'a> {
    pub fn new(options: &'a Options, projects: &'a [ConfiguredProject]) -> Self {
        Self { options, projects, inventory: OnceCell::new() }
    }

    fn belongs_to(&self, found: &ConfiguredProject, path: &str) -> bool {
        let (project, language, languages) = (&found.project, found.language, self.options.languages);
        let is_of_another = |other: &&dyn Language| {
            other.name() != language.name() && (other.is_code(path) || other.manifest() == name_of(path))
        };
        // Git lists installed packages too, unless it is told to ignore them.
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        if folders.any(|folder| languages.folder(&self.options.root.join(folder)).is_some()) {
            return false;
        }
        // A command of the user's may run tests of any language.
        if found.tools.unknown_test_commands().next().is_none() && languages.0.iter().any(is_of_another) {
            return false;
        }
        if !is_below(path, &project.path) {
            let is_run_by_command = |folder: &str| {
                found.tools.unknown_test_commands().any(|it| it.contains(&format!("/{}", name_of(folder))))
            };
            return branch(path, &project.path).map_or(language.is_code(path), is_run_by_command)
                || TEST_PATH.is_match(path) && self.is_shared_with(found, path);
        }
        let mut between = above(path).take_while(|it| *it != project.path);
        !between.any(|folder| {
            let owns = |other: &ConfiguredProject| {
                other.project.path == folder && (other.language.name() == language.name() || !language.is_code(path))
            };
            self.projects.iter().any(owns)
        })
    }

    /// Whether a file outside the project is data or a helper, in a place that the project's own files name.
    fn is_shared_with(&self, found: &ConfiguredProject, path: &str) -> bool {
        let runs_it = |other: &ConfiguredProject| other.language.is_code(path) && is_below(path, &other.project.path);
        let names_it = |inventory: &Inventory| {
            let own = inventory.get_all(inventory.paths().filter(|file| is_below(file, &found.project.path)));
            own.iter().any(|(_, item)| item.places.contains(place_name(path, &found.project.path)))
        };
        let folders = || self.projects.iter().map(|it| it.project.path.as_str()).collect::<Vec<_>>();
        let inventory = || self.inventory.get_or_init(|| Inventory::new(self.options, &folders()).ok());
        !self.projects.iter().any(runs_it) && inventory().as_ref().is_none_or(names_it)
    }
}

/// Code, and all that lies among the tests.
pub(super) fn steers_tests(found: &ConfiguredProject, path: &str) -> bool {
    found.language.is_code(path) || TEST_PATH.is_match(seen_from(path, &found.project.path))
}
