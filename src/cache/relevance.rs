//! Tells which changes to the files in a project's folder can affect its verdicts.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::file_index::{CacheInputs, FileIndex};
use crate::discovery::ConfiguredProject;
use crate::model::{Input, ObservedInputs, is_inside, name_of, parent, parent_folders, pattern, relative_to};

/// The most files of one project that are watched during trials. Any others count as read.
const MAX_WATCHED_FILES: usize = 2000;

/// Matches the path of prose from a project's folder.
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(docs?/.*|[^/]*)\.(md|markdown|rst|adoc)$|(^|/)(README|CHANGE|LICEN[CS]E|NOTICE|AUTHORS|CONTRIBUTING)[^/]*$",
    )
});
/// Matches the other paths that runners and builds come across as they walk a project, and have no use for.
static AUXILIARY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(docs?/|\.|[^/]*\.txt$)"));
/// Matches the files about dependencies that polymut may read itself, where nothing observes it.
static DEPENDENCIES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.lock(file|b)?$|-(lock|workspace)\.\w+$"));

/// What one changed file means for the verdicts of an earlier run.
pub(super) enum ChangeEffect {
    None,
    /// It is code, whose parts are compared after a new baseline.
    Code,
    /// A new baseline must show who reads it.
    Unread,
    /// No verdict can be reused.
    All,
}

/// Returns whether a file is documentation or the like. A lookup of such a file is no sign that it is used.
fn is_auxiliary(configured: &ConfiguredProject, path: &str) -> bool {
    let inside = inside_project(configured, path);
    PROSE.is_match(inside) || AUXILIARY.is_match(inside)
}

fn inside_project<'a>(configured: &ConfiguredProject, path: &'a str) -> &'a str {
    if is_inside(path, configured.path()) { relative_to(path, configured.path()) } else { name_of(path) }
}

/// Returns whether a file is among those of a project that are compared part by part.
pub(super) fn is_compared_as_code(configured: &ConfiguredProject, sources: &HashSet<&str>, path: &str) -> bool {
    sources.contains(path) || configured.language.is_code(path) && !is_auxiliary(configured, path)
}

/// Returns those of a project's known inputs that count only once something has read them.
pub(super) fn files_to_watch(
    configured: &ConfiguredProject,
    known: &CacheInputs,
    index: &FileIndex,
) -> BTreeSet<String> {
    let (is_setting, sources) =
        (setting_matcher(index), configured.project.sources.iter().map(String::as_str).collect());
    let is_plain_file = |path: &str| index.get(path).is_some() && !index.is_installed(path) && !index.is_link(path);
    let is_candidate =
        |path: &&String| is_plain_file(path) && !is_compared_as_code(configured, &sources, path) && !is_setting(path);
    let mut candidates = Vec::from_iter(known.keys().filter(is_candidate));
    candidates.sort_by_cached_key(|path| {
        (!PROSE.is_match(inside_project(configured, path)), !is_auxiliary(configured, path))
    });
    candidates.into_iter().take(MAX_WATCHED_FILES).cloned().collect()
}

/// Returns a test for the files that polymut may read itself to learn how a project is tested.
fn setting_matcher(index: &FileIndex) -> impl Fn(&str) -> bool {
    let languages = index.snapshot.languages;
    let patterns = languages.test_patterns();
    move |path| {
        let name = name_of(path);
        patterns.settings_file.is_match(path)
            || DEPENDENCIES.is_match(name)
            || languages.iter().any(|it| it.manifest() == name || it.script_files().contains(&name))
    }
}

/// Removes from `unread` the files that a baseline has used.
pub(super) fn remove_read(unread: &mut BTreeSet<String>, observed: &ObservedInputs) {
    let of_tests = observed.of_single_tests();
    for input in observed.all() {
        match input {
            // Runners look up every file in the folders that they walk.
            Input::Lookup(_) if !of_tests.contains(input) => {}
            Input::Lookup(path) | Input::Open(path) => _ = unread.remove(path),
            Input::Repository => unread.clear(),
            Input::Program(_) | Input::Variable(_) | Input::Environment => {}
        }
    }
}

/// Judges changes by what one key's baselines and trials have read.
pub(super) struct ChangeJudge<'a> {
    configured: &'a ConfiguredProject,
    sources: HashSet<&'a str>,
    is_setting: Box<dyn Fn(&str) -> bool + 'a>,
    unread: &'a BTreeSet<String>,
    all: BTreeSet<&'a Input>,
    of_tests: BTreeSet<&'a Input>,
}

impl<'a> ChangeJudge<'a> {
    /// Makes the judge for a record with these inputs, and these files that nothing has read.
    pub fn new(
        configured: &'a ConfiguredProject,
        index: &'a FileIndex,
        observed: &'a ObservedInputs,
        unread: &'a BTreeSet<String>,
    ) -> Self {
        let sources = configured.project.sources.iter().map(String::as_str).collect();
        let (all, of_tests, is_setting) =
            (observed.all(), observed.of_single_tests(), Box::new(setting_matcher(index)));
        Self { configured, sources, is_setting, unread, all, of_tests }
    }

    /// Returns the effect of a known input that differs between the states `before` and `now`.
    pub fn effect(&self, path: &str, before: &CacheInputs, now: &CacheInputs) -> ChangeEffect {
        let (existed, exists) = (before.contains_key(path), now.contains_key(path));
        let open = |path: &str| Input::Open(path.to_owned());
        let is_listed_by = |inputs: &BTreeSet<&Input>| {
            // A new folder changes the listing of the one above it.
            let has_files =
                |folder: &&str| [before, now].iter().all(|it| it.keys().any(|file| is_inside(file, folder)));
            let mut folders = Vec::from_iter(parent_folders(path));
            folders.truncate(folders.iter().position(has_files).map_or(folders.len(), |place| place + 1));
            folders.into_iter().any(|folder| inputs.contains(&open(folder)))
        };
        if existed != exists && is_listed_by(&self.of_tests) && !self.is_code(path) {
            return ChangeEffect::All;
        }
        if self.is_code(path) {
            // A test that opens code reads it as text.
            return if self.of_tests.contains(&open(path)) { ChangeEffect::All } else { ChangeEffect::Code };
        }
        let is_prose = PROSE.is_match(inside_project(self.configured, path));
        let (is_auxiliary, is_looked_up) =
            (is_auxiliary(self.configured, path), self.all.contains(&Input::Lookup(path.to_owned())));
        if existed {
            return match self.unread.contains(path) && (exists || is_prose) {
                // A tool that has found its time unchanged may have used a cache in its place.
                true if is_looked_up && !is_auxiliary => ChangeEffect::Unread,
                true => ChangeEffect::None,
                false => ChangeEffect::All,
            };
        }
        let was_sought =
            [open(path), Input::Lookup(path.to_owned()), Input::Repository].iter().any(|it| self.all.contains(it));
        // A mutant may have looked for a new file of data, and code that lists its folder may use its name alone.
        if was_sought || !is_auxiliary || (self.is_setting)(path) {
            return ChangeEffect::All;
        }
        let extension = |path: &str| name_of(path).rsplit_once('.').map(|(_, extension)| extension.to_owned());
        let is_passed_over = |other: &String| parent(other) == parent(path) && extension(other) == extension(path);
        let is_ignored = !is_listed_by(&self.all) || is_prose && self.unread.iter().any(is_passed_over);
        if is_ignored { ChangeEffect::None } else { ChangeEffect::Unread }
    }

    fn is_code(&self, path: &str) -> bool {
        is_compared_as_code(self.configured, &self.sources, path)
    }
}
