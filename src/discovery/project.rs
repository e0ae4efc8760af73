//! A discovered project with its settings from `polymut.toml` applied.

use std::collections::HashSet;
use std::sync::Arc;

use crate::adapter::{Language, ProjectTools, has_own_test_command};
use crate::model::{Project, ProjectSettings, is_inside, name_of};
use crate::sandbox::{FileRole, FileRoles};
use crate::system;

/// A project together with its language and the tools that build and test it.
#[derive(Clone)]
pub struct ConfiguredProject {
    pub project: Arc<Project>,
    pub language: &'static dyn Language,
    /// The tools with the project's settings applied.
    pub tools: ProjectTools,
    /// The tools as the language found them.
    discovered_tools: ProjectTools,
}

impl ConfiguredProject {
    /// Applies the project's settings to the tools that its language found.
    pub(super) fn new(project: Project, language: &'static dyn Language, discovered_tools: ProjectTools) -> Self {
        let tools = discovered_tools.clone().configured(&project.settings);
        Self { project: Arc::new(project), language, tools, discovered_tools }
    }

    /// Returns the project's folder, relative to the root.
    pub fn path(&self) -> &str {
        &self.project.path
    }

    /// Returns the name that identifies the project from run to run, in the results database and the build cache.
    pub fn id(&self) -> String {
        format!("{} {}", self.project.language, self.project.path)
    }

    /// Returns the same project with other sources or settings.
    pub fn changed_to(&self, project: Project) -> Self {
        Self::new(project, self.language, self.discovered_tools.clone())
    }

    /// Returns whether the folder would be a project under these settings too.
    pub fn exists_with(&self, settings: &ProjectSettings) -> bool {
        self.discovered_tools.build_tool.is_some() || has_own_test_command(settings)
    }
}

/// Returns the function that tells the snapshot which files are the sources or other code of these projects.
pub fn file_roles(projects: &[ConfiguredProject]) -> FileRoles {
    let sources: HashSet<String> = projects.iter().flat_map(|it| it.project.sources.clone()).collect();
    let folders: Vec<_> = projects.iter().map(|it| (it.path().to_owned(), it.language)).collect();
    Arc::new(move |file| {
        let file = system::with_slashes(file);
        let is_project_code = |(folder, language): &(String, &dyn Language)| {
            // Hidden folders hold tools' downloads.
            let is_hidden = || {
                file.strip_prefix(folder).unwrap_or(&file).contains("/.") || file.starts_with('.') && file.contains('/')
            };
            (language.is_code(&file) || name_of(&file) == language.manifest())
                && is_inside(&file, folder)
                && !is_hidden()
        };
        match sources.contains(&file) {
            true => FileRole::Source,
            false if folders.iter().any(is_project_code) => FileRole::Code,
            false => FileRole::Other,
        }
    })
}
