//! The Python language, tested with pytest, unittest or Django's test command.

mod instrument;
mod project;
mod runners;
mod syntax;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{
    DiscoveredProject, ExtensionUse, FileListing, Language, ProjectTools, TestConventions, TestRunner,
};
use crate::model::{LanguageName, Source};
use crate::mutate::Syntax;
use crate::sandbox::{InstalledEnvironment, ToolFolder};
use instrument::PythonInstrumenter;
use project::{DependentProject, PythonBuildTool, PythonEnvironment, PythonLayout};
use runners::{DependentPythonRunner, PythonRunner};

/// The [`Language`] of `.py` files.
pub struct Python;

impl Language for Python {
    fn name(&self) -> LanguageName {
        LanguageName("python")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::PythonSyntax
    }

    fn declared_encoding(&self, _root: &Path, _file: &str, content: &[u8]) -> Option<String> {
        project::declared_encoding(content)
    }

    fn test_style(&self) -> &'static TestStyle {
        &syntax::TEST_STYLE
    }

    fn test_conventions(&self) -> &'static TestConventions {
        &project::TEST_CONVENTIONS
    }

    fn folder(&self, path: &Path) -> Option<ToolFolder> {
        project::classify_folder(path)
    }

    fn environment_variables(&self) -> &'static [&'static str] {
        &["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"]
    }

    fn environment(&self, folder: &Path) -> Option<InstalledEnvironment> {
        project::describe_virtual_env(folder)
    }

    fn is_installer_metadata(&self, file: &Path) -> bool {
        project::is_installer_metadata(file)
    }

    fn inline_tests(&self, source: &Source) -> String {
        syntax::doctests(source)
    }

    fn package_file(&self) -> Option<&'static str> {
        Some(project::PACKAGE_FILE)
    }

    fn download_caches(&self) -> &'static [&'static str] {
        &[".cache/pip", ".cache/uv"]
    }

    fn manifest(&self) -> &'static str {
        "pyproject.toml"
    }

    fn extension_uses(&self, listing: &FileListing, projects: &[DiscoveredProject]) -> Vec<ExtensionUse> {
        runners::extension_uses(listing, projects)
    }

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        let layouts = project::find_projects(listing);
        let environment = |it: &PythonLayout| {
            (
                it.path.clone(),
                Arc::new(PythonEnvironment::new(it.import_roots.clone()).tested_by(it.test_commands.clone())),
            )
        };
        let environments: HashMap<String, _> = layouts.iter().map(environment).collect();
        let discovered = |layout: PythonLayout| {
            let tools = tools_of(&layout, &environments);
            DiscoveredProject { path: layout.path, sources: layout.sources, other_code: layout.other_code, tools }
        };
        layouts.into_iter().map(discovered).collect()
    }
}

/// Returns a project's tools: its own suites, and then those of the projects that use its code.
fn tools_of(layout: &PythonLayout, environments: &HashMap<String, Arc<PythonEnvironment>>) -> ProjectTools {
    let environment = &environments[&layout.path];
    let own = |part| Arc::new(PythonRunner::new(layout, environment.clone(), part)) as Arc<dyn TestRunner>;
    let mut suites = Vec::from_iter(environment.parts().map(own));
    let mut build_tool = PythonBuildTool { environment: environment.clone(), dependents: Vec::new() };
    for dependent in &layout.dependents {
        let path = &dependent.path;
        let other = Arc::new(DependentProject::new(path.clone(), environments[path].clone(), environment.clone()));
        for part in other.environment.parts() {
            suites.push(Arc::new(DependentPythonRunner::new(other.clone(), dependent.clone(), part)));
        }
        build_tool.dependents.push(other);
    }
    let instrumenter = PythonInstrumenter { environment: environment.clone() };
    ProjectTools::new(Arc::new(build_tool), Some(Arc::new(instrumenter)), suites)
}
