//! Finds the projects under the root, and gives each its settings.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::listing::list_files;
use super::{Scope, command_only};
use crate::adapter::{DiscoveredProject, Language, ProjectTools, has_own_test_command};
use crate::model::{LanguageName, Project, ProjectSettings, is_below, name_of};
use crate::sandbox::{Conventions, Environment, Folder, Role, Roles};
use crate::system;

#[derive(Clone, Copy)]
pub struct Languages(pub &'static [&'static dyn Language]);

impl Conventions for Languages {
    fn folder(&self, path: &Path) -> Option<Folder> {
        self.0.iter().find_map(|language| language.folder(path))
    }

    fn environment(&self, folder: &Path) -> Option<Environment> {
        self.0.iter().find_map(|language| language.environment(folder))
    }

    fn download_caches(&self) -> Vec<&'static str> {
        self.0.iter().flat_map(|language| language.download_caches()).copied().collect()
    }
}

impl Languages {
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|language| language.name().0)
    }
}

/// A `[[project]]` of the configuration.
pub struct ProjectRule {
    pub path: String,
    pub language: Option<String>,
    pub settings: ProjectSettings,
}

impl ProjectRule {
    fn speaks(&self, language: LanguageName) -> bool {
        self.language.as_ref().is_none_or(|own| own == language.0)
    }
}

/// The rule at this index is about no project.
pub struct UnknownProject {
    pub rule: usize,
    pub known: Vec<String>,
}

#[derive(Clone)]
pub struct ConfiguredProject {
    pub project: Arc<Project>,
    pub language: &'static dyn Language,
    /// The tools with the project's settings applied.
    pub tools: ProjectTools,
    /// The tools as the language found them.
    discovered_tools: ProjectTools,
}

/// The projects that have a source file in scope, by path.
pub fn discover(
    root: &Path,
    languages: Languages,
    scope: &Arc<Scope>,
    rules: &[ProjectRule],
) -> Result<Vec<ConfiguredProject>, UnknownProject> {
    let listing = list_files(root, languages, scope, rules);
    let mut found: Vec<(&'static dyn Language, DiscoveredProject)> = Vec::new();
    for &language in languages.0 {
        found.extend(language.discover(&listing).into_iter().map(|project| (language, project)));
    }
    for (index, rule) in rules.iter().enumerate() {
        let is_meant = |(language, project): &(&dyn Language, DiscoveredProject)| {
            project.path == rule.path && rule.speaks(language.name())
        };
        if has_own_test_command(&rule.settings) && !found.iter().any(is_meant) {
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
        scope.holds_language(language.name().0) && project.sources.iter().any(|file| scope.holds_file(file))
    });
    found.sort_by(|(_, one), (_, other)| one.path.cmp(&other.path));
    let settle =
        |(language, DiscoveredProject { path, sources, tools }): (&'static dyn Language, DiscoveredProject)| {
            let settings = settings_of(rules, &path, language.name());
            ConfiguredProject::new(Project { path, language: language.name(), sources, settings }, language, tools)
        };
    Ok(found.into_iter().map(settle).collect())
}

/// Tells the snapshot which files are the code of these projects.
pub fn roles(projects: &[ConfiguredProject]) -> Roles {
    let sources: HashSet<String> = projects.iter().flat_map(|found| found.project.sources.clone()).collect();
    let folders: Vec<_> = projects.iter().map(|found| (found.project.path.clone(), found.language)).collect();
    Arc::new(move |file| {
        let file = system::with_slashes(file);
        let is_own = |(folder, language): &(String, &dyn Language)| {
            // Hidden folders hold tools' downloads.
            let is_hidden = || {
                file.strip_prefix(folder).unwrap_or(&file).contains("/.") || file.starts_with('.') && file.contains('/')
            };
            (language.is_code(&file) || name_of(&file) == language.manifest())
                && is_below(&file, folder)
                && !is_hidden()
        };
        match sources.contains(&file) {
            true => Role::Source,
            false if folders.iter().any(is_own) => Role::Code,
            false => Role::Other,
        }
    })
}

pub(super) fn settings_of(rules: &[ProjectRule], path: &str, language: LanguageName) -> ProjectSettings {
    let own = rules.iter().filter(|rule| rule.path == path && rule.speaks(language));
    own.max_by_key(|rule| rule.language.is_some()).map(|rule| rule.settings.clone()).unwrap_or_default()
}

impl ConfiguredProject {
    /// What it is known by from run to run.
    pub(super) fn key(&self) -> String {
        format!("{} {}", self.project.language, self.project.path)
    }

    fn new(project: Project, language: &'static dyn Language, discovered_tools: ProjectTools) -> Self {
        let tools = discovered_tools.clone().configured(&project.settings);
        Self { project: Arc::new(project), language, tools, discovered_tools }
    }

    /// Returns the same project with other sources or settings.
    pub(super) fn changed_to(&self, project: Project) -> Self {
        Self::new(project, self.language, self.discovered_tools.clone())
    }

    /// Returns whether the folder would be a project under these settings too.
    pub(super) fn exists_with(&self, settings: &ProjectSettings) -> bool {
        self.discovered_tools.build_tool.is_some() || has_own_test_command(settings)
    }
}
