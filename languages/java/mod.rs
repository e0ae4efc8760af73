//! Java: Maven modules and reactors on either engine, and Gradle builds on the plain one.

mod instrument;
mod project;
mod runners;
mod syntax;

use std::path::Path;
use std::sync::Arc;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language, ProjectTools, TestConventions};
use crate::model::LanguageName;
use crate::mutate::Syntax;
use crate::sandbox::ToolFolder;
use instrument::JavaInstrumenter;
use project::{GRADLE_SCRIPTS, JavaProject};
use runners::{GradleRunner, MavenRunner};

/// The Java language, with Maven and Gradle as its build tools.
pub struct Java;

impl Language for Java {
    fn name(&self) -> LanguageName {
        LanguageName("java")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["java"]
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::JavaSyntax
    }

    fn test_style(&self) -> &'static TestStyle {
        &syntax::TEST_STYLE
    }

    fn test_conventions(&self) -> &'static TestConventions {
        &project::TEST_CONVENTIONS
    }

    fn folder(&self, path: &Path) -> Option<ToolFolder> {
        let has_sibling = |name: &&str| path.with_file_name(name).exists();
        let is_output = match path.file_name()?.to_str()? {
            "target" => has_sibling(&"pom.xml"),
            "build" | ".gradle" => GRADLE_SCRIPTS.iter().any(has_sibling) || path.join("classes/java").is_dir(),
            _ => false,
        };
        is_output.then_some(ToolFolder::Scratch)
    }

    fn download_caches(&self) -> &'static [&'static str] {
        &[".gradle", ".m2"]
    }

    fn manifest(&self) -> &'static str {
        "pom.xml"
    }

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        let maven = project::discover_maven(listing);
        let gradle = project::discover_gradle(listing, &maven);
        let maven = maven.into_iter().map(|JavaProject { path, sources, build_tool }| {
            let instrumenter = Arc::new(JavaInstrumenter::new(build_tool.clone()));
            let runner = Arc::new(MavenRunner::new(build_tool.clone()));
            DiscoveredProject {
                path,
                sources,
                other_code: Vec::new(),
                tools: ProjectTools::new(build_tool, Some(instrumenter), vec![runner]),
            }
        });
        let gradle = gradle.into_iter().map(|JavaProject { path, sources, build_tool }| {
            let runner = Arc::new(GradleRunner::new(build_tool.clone()));
            DiscoveredProject {
                path,
                sources,
                other_code: Vec::new(),
                tools: ProjectTools::new(build_tool, None, vec![runner]),
            }
        });
        maven.chain(gradle).collect()
    }
}
