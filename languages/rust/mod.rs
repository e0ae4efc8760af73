//! Rust: Cargo packages and workspaces, tested by `cargo test` with their doctests.

mod instrument;
mod project;
mod runners;
mod syntax;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language, ProjectTools, TestConventions, TestRunner};
use crate::model::{LanguageName, Source};
use crate::mutate::Syntax;
use crate::sandbox::ToolFolder;
use instrument::RustInstrumenter;
use project::{Cargo, cargo, discovery, shim};
use runners::cargo::{CargoTestRunner, EnclosingSuite};

/// The Rust language. Each Cargo workspace is one project.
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
        let project = |(path, files): (String, discovery::WorkspaceFiles)| {
            let mut suites: Vec<Arc<dyn TestRunner>> = vec![Arc::new(CargoTestRunner)];
            suites.extend(
                files.enclosing_dependents.into_iter().map(|workspace| Arc::new(EnclosingSuite { workspace }) as _),
            );
            let tools = ProjectTools::new(Arc::new(Cargo), Some(Arc::new(RustInstrumenter)), suites);
            DiscoveredProject { path, sources: files.sources, other_code: files.other_code, tools }
        };
        discovery::files_by_workspace(listing).into_iter().map(project).collect()
    }

    fn serve_tool(&self) -> Option<ExitCode> {
        shim::serve()
    }
}
