//! Finds the projects under the root, and gives each its settings.

use std::path::Path;
use std::sync::Arc;

use ignore::WalkBuilder;

use super::{Scope, command_only};
use crate::language::{Found, Harness, Language, Listing, Switcher};
use crate::model::{Obstacle, Project, ProjectSettings, is_below};
use crate::system::Folder;

/// Folders of other people's code, of generated code and of test data.
const PASSED_OVER: &[&str] = &[
    "third_party",
    "third-party",
    "vendored",
    "_vendor",
    "bower_components",
    "site-packages",
    "generated",
    "__generated__",
    "generated-sources",
    "__fixtures__",
    "testdata",
    "test-data",
    "test_data",
    "test-fixtures",
    "test_fixtures",
];
/// The same, except among sources, where users' own modules have such names too.
const PASSED_OVER_OUTSIDE_SOURCES: &[&str] = &["build", "dist", "out", "target", "vendor", "fixtures", "coverage"];

#[derive(Clone, Copy)]
pub struct Languages(pub &'static [&'static dyn Language]);

impl Languages {
    pub fn folder(self, path: &Path) -> Option<Folder> {
        self.0.iter().find_map(|language| language.folder(path))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|language| language.name())
    }
}

/// A `[[project]]` of the configuration.
pub struct ProjectRule {
    pub path: String,
    pub language: Option<String>,
    pub settings: ProjectSettings,
}

impl ProjectRule {
    fn speaks(&self, language: &str) -> bool {
        self.language.as_ref().is_none_or(|own| own == language)
    }
}

/// The rule at this index is about no project.
pub struct UnknownProject {
    pub rule: usize,
    pub known: Vec<String>,
}

#[derive(Clone)]
pub struct Discovered {
    pub project: Arc<Project>,
    pub language: &'static dyn Language,
    pub harness: Arc<dyn Harness>,
}

/// The projects that have a source file in scope, by path.
pub fn discover(
    root: &Path,
    languages: Languages,
    scope: &Arc<Scope>,
    rules: &[ProjectRule],
) -> Result<Vec<Discovered>, UnknownProject> {
    let listing = list_files(root, languages, scope, rules);
    let mut found: Vec<(&'static dyn Language, Found)> = Vec::new();
    for &language in languages.0 {
        found.extend(language.discover(&listing).into_iter().map(|project| (language, project)));
    }
    for (index, rule) in rules.iter().enumerate() {
        let is_meant =
            |(language, project): &(&dyn Language, Found)| project.path == rule.path && rule.speaks(language.name());
        if rule.settings.command.is_some() && !found.iter().any(is_meant) {
            for &language in languages.0.iter().filter(|language| rule.speaks(language.name())) {
                let others =
                    found.iter_mut().filter(|(other, _)| other.name() == language.name()).map(|(_, project)| project);
                let project = command_only::carve(&listing, language, &rule.path, others.collect());
                found.extend(project.map(|project| (language, project)));
            }
        }
        if !found.iter().any(is_meant) {
            return Err(UnknownProject {
                rule: index,
                known: found.into_iter().map(|(_, project)| project.path).collect(),
            });
        }
    }

    found.retain(|(language, project)| {
        scope.holds_language(language.name()) && project.sources.iter().any(|file| scope.holds_file(file))
    });
    found.sort_by(|(_, one), (_, other)| one.path.cmp(&other.path));
    let settle = |(language, Found { path, sources, harness }): (&'static dyn Language, Found)| {
        let rule = rules
            .iter()
            .filter(|rule| rule.path == path && rule.speaks(language.name()))
            .max_by_key(|rule| rule.language.is_some());
        let settings = rule.map(|rule| rule.settings.clone()).unwrap_or_default();
        Discovered {
            project: Arc::new(Project { path, language: language.name(), sources, settings }),
            language,
            harness: harness.into(),
        }
    };
    Ok(found.into_iter().map(settle).collect())
}

fn list_files(root: &Path, languages: Languages, scope: &Arc<Scope>, rules: &[ProjectRule]) -> Listing {
    let relative = {
        let root = root.to_owned();
        move |path: &Path| Some(path.strip_prefix(&root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let is_wanted = {
        let (relative, scope) = (relative.clone(), scope.clone());
        let configured: Vec<String> = rules.iter().map(|rule| rule.path.clone()).collect();
        move |entry: &ignore::DirEntry| {
            let Some(folder) = relative(entry.path()).filter(|_| entry.file_type().is_some_and(|kind| kind.is_dir()))
            else {
                return true;
            };
            let is_named = scope.names(&folder) || configured.iter().any(|project| is_below(project, &folder));
            languages.folder(entry.path()).is_none() && (is_named || !is_passed_over(&folder, entry.path(), languages))
        }
    };
    // The walk never applies ignore rules to where it starts, so a PATH that git ignores is read too.
    let mut walk = WalkBuilder::new(root);
    for target in scope.targets.iter().filter(|target| target.path != ".") {
        walk.add(root.join(&target.path));
    }
    walk.hidden(false).require_git(false).parents(root.join(".git").exists()).git_global(false).filter_entry(is_wanted);
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let mut files: Vec<String> = files.filter_map(|entry| relative(entry.path())).collect();
    files.sort();
    files.dedup();
    Listing { root: root.to_owned(), files }
}

fn is_passed_over(folder: &str, full_path: &Path, languages: Languages) -> bool {
    let name = folder.rsplit('/').next().unwrap_or(folder);
    let is_among_sources = || {
        let beside = full_path.parent().unwrap_or(full_path);
        let mut package_files = languages.0.iter().filter_map(|language| language.package_file());
        folder.split('/').any(|part| part == "src") || package_files.any(|file| beside.join(file).is_file())
    };
    name.starts_with('.')
        || PASSED_OVER.contains(&name)
        || PASSED_OVER_OUTSIDE_SOURCES.contains(&name) && !is_among_sources()
}

impl Discovered {
    pub fn runner(&self) -> &'static str {
        if self.project.settings.command.is_some() { "command" } else { self.harness.runner() }
    }

    /// Whether its tools are installed, and a few words on them.
    pub fn check(&self, root: &Path) -> Result<String, Obstacle> {
        match &self.project.settings.command {
            Some(command) => Ok(command.clone()),
            None => self.harness.check(root, &self.project),
        }
    }

    /// Its fast engine, or why it has none.
    pub fn switcher(&self) -> Result<&dyn Switcher, String> {
        let settings = &self.project.settings;
        if settings.command.is_some() || settings.build.is_some() {
            return Err("polymut.toml gives it a command of its own".to_owned());
        }
        self.harness.switcher()
    }
}
