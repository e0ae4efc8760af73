//! Asks each language for its projects, and matches them with the `[[project]]` tables of `polymut.toml`.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::account::{LanguageProject, account_for};
use super::git_attributes::GeneratedPatterns;
use super::languages::Languages;
use super::listing::RepositoryFiles;
use super::project::ConfiguredProject;
use super::scope::MutantScope;
use super::skipped_folders::FolderRules;
use super::{configured_only, hosts};
use crate::adapter::{DiscoveredProject, FileListing, has_own_test_command};
use crate::config::{CONFIG_FILE, Config, ProjectRule, settings_of};
use crate::model::{Project, Unjudged};
use crate::system::ChangedFile;

/// Returns the projects that have a source file in scope, sorted by path, and the code in scope that none of them judges.
/// Fails if a `[[project]]` table applies to no project.
pub(super) fn find_projects(
    root: &Path,
    languages: Languages,
    scope: &MutantScope,
    config: &Config,
) -> Result<(Vec<ConfiguredProject>, Vec<Unjudged>)> {
    let files = RepositoryFiles::find(root, languages, scope, &config.rules);
    let mut projects = discover(&files.listing, languages, &config.rules);
    if let Some(index) = config.rules.iter().position(|rule| !applies_to_any(rule, &projects)) {
        return Err(config.unknown_project(index, projects.iter().map(|(_, project)| project.path.as_str())));
    }
    for rule in &config.rules {
        if let Some(folder) = rule.settings.working_directory.as_ref().filter(|folder| !root.join(folder).is_dir()) {
            bail!(
                "{CONFIG_FILE}: the `working-directory` of `{}` is `{folder}`, but there is no such folder. \
                 Give it relative to the repository's root.",
                rule.path
            );
        }
    }
    let unjudged = account_for(&files, &projects, languages, scope);

    projects.retain(|(language, project)| {
        scope.contains_language(language.name().0) && project.sources.iter().any(|file| scope.contains_file(file))
    });
    projects.sort_by(|(_, one), (_, other)| one.path.cmp(&other.path));
    for (language, DiscoveredProject { path, sources, .. }) in &projects {
        tracing::debug!(path, language = %language.name(), sources = sources.len(), "found a project");
    }
    Ok((configure(projects, &config.rules), unjudged))
}

/// Returns all projects as they were before these changes to `root`. `old_tree` holds the files of that time, and
/// `old_rules` are its `[[project]]` tables.
pub fn find_earlier_projects(
    [root, old_tree]: [&Path; 2],
    changes: &[ChangedFile],
    languages: Languages,
    scope: &MutantScope,
    old_rules: &[ProjectRule],
) -> Vec<ConfiguredProject> {
    let RepositoryFiles { listing, skipped, .. } = RepositoryFiles::find(root, languages, scope, old_rules);
    let changed: HashSet<&String> = changes.iter().flat_map(ChangedFile::names).collect();
    let present = listing.files.into_iter().chain(skipped.into_iter().map(|(file, _)| file));
    let old = changes.iter().filter_map(|change| change.old.as_ref()).filter(|old| !old.is_link);
    let mut files: Vec<String> =
        present.filter(|file| !changed.contains(file)).chain(old.map(|old| old.path.clone())).collect();
    let mut folders = FolderRules::new(old_tree, languages, scope, old_rules);
    let generated = GeneratedPatterns::read(old_tree, files.iter());
    files.retain(|file| folders.skip_above(file).is_none() && !generated.skips(file, languages, scope));
    files.sort();
    configure(discover(&FileListing { root: old_tree.to_owned(), files }, languages, old_rules), old_rules)
}

/// Returns the projects that the languages find, and those that only a `command` makes.
fn discover(listing: &FileListing, languages: Languages, rules: &[ProjectRule]) -> Vec<LanguageProject> {
    let mut projects = hosts::discover_all(listing, languages, rules);
    for rule in rules {
        if has_own_test_command(&rule.settings) && !applies_to_any(rule, &projects) {
            let patterns = languages.test_patterns();
            for language in languages.iter().filter(|language| rule.allows_language(language.name())) {
                let others = projects.iter_mut().filter(|(other, _)| other.name() == language.name());
                let others = others.map(|(_, project)| project).collect();
                let project = configured_only::project_in(listing, language, &patterns, &rule.path, others);
                projects.extend(project.map(|project| (language, project)));
            }
        }
    }
    projects
}

fn applies_to_any(rule: &ProjectRule, projects: &[LanguageProject]) -> bool {
    projects.iter().any(|(language, project)| rule.applies_to(&project.path, language.name()))
}

fn configure(projects: Vec<LanguageProject>, rules: &[ProjectRule]) -> Vec<ConfiguredProject> {
    let configured = |(language, DiscoveredProject { path, sources, tools, .. }): LanguageProject| {
        let settings_in = |folder: &str| settings_of(rules, folder, language.name());
        tools.build_tool.iter().for_each(|tool| tool.configure_other_projects(&settings_in));
        let settings = settings_in(&path);
        ConfiguredProject::new(Project { path, language: language.name(), sources, settings }, language, tools)
    };
    projects.into_iter().map(configured).collect()
}
