//! Asks each language for its projects, and matches them with the `[[project]]` tables of `polymut.toml`.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::configured_only;
use super::languages::Languages;
use super::listing::list_files;
use super::project::ConfiguredProject;
use super::scope::MutantScope;
use crate::adapter::{DiscoveredProject, Language, has_own_test_command};
use crate::config::{Config, settings_of};
use crate::model::Project;

type LanguageProject = (&'static dyn Language, DiscoveredProject);

/// Returns the projects that have a source file in scope, sorted by path.
/// Fails if a `[[project]]` table applies to no project.
pub(super) fn find_projects(
    root: &Path,
    languages: Languages,
    scope: &Arc<MutantScope>,
    config: &Config,
) -> Result<Vec<ConfiguredProject>> {
    let listing = list_files(root, languages, scope, &config.rules);
    let mut projects: Vec<LanguageProject> = Vec::new();
    for language in languages.iter() {
        projects.extend(language.discover(&listing).into_iter().map(|project| (language, project)));
    }
    for (index, rule) in config.rules.iter().enumerate() {
        let is_match = |(language, project): &LanguageProject| rule.applies_to(&project.path, language.name());
        if has_own_test_command(&rule.settings) && !projects.iter().any(is_match) {
            let patterns = languages.test_patterns();
            for language in languages.iter().filter(|language| rule.allows_language(language.name())) {
                let others = projects.iter_mut().filter(|(other, _)| other.name() == language.name());
                let others = others.map(|(_, project)| project).collect();
                let project = configured_only::project_in(&listing, language, &patterns, &rule.path, others);
                projects.extend(project.map(|project| (language, project)));
            }
        }
        if !projects.iter().any(is_match) {
            return Err(config.unknown_project(index, projects.iter().map(|(_, project)| project.path.as_str())));
        }
    }

    projects.retain(|(language, project)| {
        scope.contains_language(language.name().0) && project.sources.iter().any(|file| scope.contains_file(file))
    });
    projects.sort_by(|(_, one), (_, other)| one.path.cmp(&other.path));
    let configure = |(language, DiscoveredProject { path, sources, tools, .. }): LanguageProject| {
        tracing::debug!(path, language = %language.name(), sources = sources.len(), "found a project");
        let settings = settings_of(&config.rules, &path, language.name());
        ConfiguredProject::new(Project { path, language: language.name(), sources, settings }, language, tools)
    };
    Ok(projects.into_iter().map(configure).collect())
}
