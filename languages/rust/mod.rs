//! Rust: Cargo packages and workspaces, tested by `cargo test` with their doctests.

mod instrument;
mod project;
mod runners;
mod syntax;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language, ProjectTools, TestConventions};
use crate::model::{LanguageName, Source};
use crate::mutate::Syntax;
use crate::sandbox::ToolFolder;
use instrument::RustInstrumenter;
use project::{Cargo, cargo, discovery, shim};
use runners::cargo::CargoTestRunner;

/// The Rust language. Each Cargo workspace is one project with one suite.
pub struct Rust;

impl Language for Rust {
    fn name(&self) -> LanguageName {
        LanguageName("rust")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::RustSyntax
    }

    fn ends_lines_at_carriage_return(&self) -> bool {
        false
    }

    fn test_style(&self) -> &'static TestStyle {
        &syntax::TEST_STYLE
    }

    fn test_conventions(&self) -> &'static TestConventions {
        &project::TEST_CONVENTIONS
    }

    fn folder(&self, path: &Path) -> Option<ToolFolder> {
        discovery::is_target_folder(path).then_some(ToolFolder::Scratch)
    }

    fn inline_tests(&self, source: &Source) -> String {
        syntax::inline_tests(source)
    }

    fn download_caches(&self) -> &'static [&'static str] {
        &[".cargo"]
    }

    fn manifest(&self) -> &'static str {
        cargo::MANIFEST
    }

    fn package_file(&self) -> Option<&'static str> {
        Some("mod.rs")
    }

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        let tools =
            ProjectTools::new(Arc::new(Cargo), Some(Arc::new(RustInstrumenter)), vec![Arc::new(CargoTestRunner)]);
        let project = |(path, discovery::WorkspaceFiles { sources, other_code })| DiscoveredProject {
            path,
            sources,
            other_code,
            tools: tools.clone(),
        };
        discovery::files_by_workspace(listing).into_iter().map(project).collect()
    }

    fn serve_tool(&self) -> Option<ExitCode> {
        shim::serve()
    }
}
