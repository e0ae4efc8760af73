//! Rust: Cargo's packages and workspaces, judged by `cargo test`, doctests included.

mod cargo;
mod dependencies;
mod harness;
mod libtest;
mod liveness;
mod shim;
mod switch;
mod syntax;
mod test_style;
mod workspace;

use std::path::Path;
use std::process::ExitCode;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language};
use crate::model::Source;
use crate::mutate::Syntax;
use crate::sandbox::Folder;

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::RustSyntax
    }

    fn test_style(&self) -> &'static TestStyle {
        &test_style::STYLE
    }

    fn folder(&self, path: &Path) -> Option<Folder> {
        let is_usual_target = path.ends_with(cargo::TARGET)
            && path.with_file_name(cargo::MANIFEST).is_file()
            && !path.join(cargo::MANIFEST).exists();
        (is_usual_target || path.join(".rustc_info.json").exists()).then_some(Folder::Scratch)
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
        let found = |(path, sources)| DiscoveredProject { path, sources, harness: Box::new(harness::Cargo) };
        workspace::sources_by_workspace(listing).into_iter().map(found).collect()
    }

    fn serve_tool(&self) -> Option<ExitCode> {
        shim::serve()
    }
}
