//! Java: Maven modules and reactors on either engine, and Gradle builds on the plain one.

mod arid;
mod empty;
mod fast;
mod gradle;
mod maven;
mod pom;
mod reports;
mod syntax;
#[cfg(test)]
mod syntax_tests;
mod test_style;
mod tools;
mod tree;

use std::path::Path;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language};
use crate::mutate::Syntax;
use crate::sandbox::Folder;

pub struct Java;

impl Language for Java {
    fn name(&self) -> &'static str {
        "java"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["java"]
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::JavaSyntax
    }

    fn test_style(&self) -> &'static TestStyle {
        &test_style::STYLE
    }

    fn folder(&self, path: &Path) -> Option<Folder> {
        let stands_beside = |name: &&str| path.with_file_name(name).exists();
        let is_output = match path.file_name()?.to_str()? {
            "target" => stands_beside(&"pom.xml"),
            "build" | ".gradle" => gradle::SCRIPTS.iter().any(stands_beside) || path.join("classes/java").is_dir(),
            _ => false,
        };
        is_output.then_some(Folder::Scratch)
    }

    fn download_caches(&self) -> &'static [&'static str] {
        &[".gradle", ".m2"]
    }

    fn manifest(&self) -> &'static str {
        "pom.xml"
    }

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        let mut found = pom::discover(listing);
        found.extend(gradle::discover(listing, &found));
        found
    }
}

/// A project below `src` is test data or a template.
fn lies_among_sources(listing: &FileListing, manifest: &str, manifests: &[&str]) -> bool {
    let below_src = manifest.match_indices("src/").map(|(at, _)| &manifest[..at]);
    let mut owners = below_src.filter(|owner| owner.is_empty() || owner.ends_with('/'));
    owners.any(|owner| manifests.iter().any(|name| listing.files.binary_search(&format!("{owner}{name}")).is_ok()))
}
