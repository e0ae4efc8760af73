//! Asks each language for its projects, and hands the suites that load native extensions to the languages that build them.

use std::sync::{Arc, OnceLock};

use super::account::LanguageProject;
use super::languages::Languages;
use crate::adapter::{DiscoveredProject, ExtensionUse, FileListing, HostSuite};
use crate::config::{ProjectRule, settings_of};
use crate::model::Project;

/// Returns the projects of all languages.
pub(super) fn discover_all(listing: &FileListing, languages: Languages, rules: &[ProjectRule]) -> Vec<LanguageProject> {
    let found = Vec::from_iter(languages.iter().map(|language| (language, language.discover(listing))));
    let mut hosts = Vec::new();
    for (language, projects) in &found {
        for ExtensionUse { project, suite, extensions, loader } in language.extension_uses(listing, projects) {
            let (DiscoveredProject { path, tools, .. }, language) = (&projects[project], language.name());
            let settings = settings_of(rules, path, language);
            let project = Arc::new(Project { path: path.clone(), language, sources: Vec::new(), settings });
            let (build_tool, runner) = (tools.build_tool.clone(), tools.suites[suite].clone());
            hosts.push(Arc::new(HostSuite { project, build_tool, runner, extensions, loader, parts: OnceLock::new() }));
        }
    }
    let mut all = Vec::new();
    for (language, projects) in found {
        let with_hosts = if hosts.is_empty() { None } else { language.discover_with_hosts(listing, &hosts) };
        all.extend(with_hosts.unwrap_or(projects).into_iter().map(|project| (language, project)));
    }
    all
}
