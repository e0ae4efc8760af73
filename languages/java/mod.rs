//! Java: Maven reactors and Gradle builds, on either engine.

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
use project::{GRADLE_SCRIPTS, Gradle, JavaProject, Maven};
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

    fn declared_encoding(&self, root: &Path, file: &str, content: &[u8]) -> Option<String> {
        project::declared_encoding(root, file, content)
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
        let with_tools = |(path, project): (String, JavaProject)| {
            let JavaProject { maven_modules, gradle_invocations, sources, undeclared, other_code } = project;
            let tools = if maven_modules.is_empty() {
                let gradle = Arc::new(Gradle::new(gradle_invocations, undeclared));
                let instrumenter = Arc::new(JavaInstrumenter::new(gradle.clone()));
                ProjectTools::new(gradle.clone(), Some(instrumenter), GradleRunner::for_all_invocations(&gradle))
            } else {
                let maven = Arc::new(Maven::new(maven_modules, undeclared));
                let instrumenter = Arc::new(JavaInstrumenter::new(maven.clone()));
                ProjectTools::new(maven.clone(), Some(instrumenter), vec![Arc::new(MavenRunner::new(maven))])
            };
            DiscoveredProject { path, sources: Vec::from_iter(sources), other_code, tools }
        };
        project::discover(listing).into_iter().map(with_tools).collect()
    }
}
