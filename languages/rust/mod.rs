//! Rust: Cargo packages and workspaces, tested by `cargo test` with their doctests, and by the tests of
//! other languages that load them as native extensions.

mod instrument;
mod project;
mod runners;
mod syntax;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, HostSuite, Language, ProjectTools, TestConventions, TestRunner};
use crate::model::{LanguageName, Source};
use crate::mutate::Syntax;
use crate::sandbox::ToolFolder;
use instrument::RustInstrumenter;
use project::discovery::{self, CargoRepository};
use project::plan::WorkspacePlan;
use project::{Cargo, cargo, shim};
use runners::cargo::CargoTestRunner;
use runners::host::HostTestRunner;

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
        self.discover_with_hosts(listing, &[]).unwrap_or_default()
    }

    fn discover_with_hosts(&self, listing: &FileListing, hosts: &[Arc<HostSuite>]) -> Option<Vec<DiscoveredProject>> {
        let repository = CargoRepository::read(listing);
        let project = |(path, files): (&String, &discovery::WorkspaceFiles)| {
            let plan = Arc::new(WorkspacePlan::new(&repository, path, hosts));
            let own = CargoTestRunner::all_of(&plan).into_iter().map(|suite| Arc::new(suite) as Arc<dyn TestRunner>);
            let suites = own.chain(plan.hosts.iter().map(|host| Arc::new(HostTestRunner::new(host.clone())) as _));
            let instrumenter = Arc::new(RustInstrumenter(plan.clone()));
            let tools = ProjectTools::new(Arc::new(Cargo(plan.clone())), Some(instrumenter), suites.collect());
            DiscoveredProject {
                path: path.clone(),
                sources: files.sources.clone(),
                other_code: files.other_code.clone(),
                tools,
            }
        };
        Some(repository.workspaces.iter().map(project).collect())
    }

    fn serve_tool(&self) -> Option<ExitCode> {
        shim::serve()
    }
}
