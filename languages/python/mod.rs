//! The Python language, tested with pytest.

mod instrument;
mod project;
mod runners;
mod syntax;

use std::path::Path;
use std::sync::Arc;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language, ProjectTools, TestConventions};
use crate::model::{LanguageName, Source};
use crate::mutate::Syntax;
use crate::sandbox::{InstalledEnvironment, ToolFolder};
use instrument::PythonInstrumenter;
use project::{PythonBuildTool, PythonLayout};
use runners::PytestRunner;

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

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        let with_tools = |layout: PythonLayout| {
            let build_tool = Arc::new(PythonBuildTool::new(layout.import_roots));
            let pytest = Arc::new(PytestRunner::new(build_tool.clone(), layout.nested_projects, layout.outer_project));
            let tools = ProjectTools::new(build_tool, Some(Arc::new(PythonInstrumenter)), vec![pytest]);
            DiscoveredProject { path: layout.path, sources: layout.sources, other_code: Vec::new(), tools }
        };
        project::find_projects(listing).into_iter().map(with_tools).collect()
    }
}
