//! Python, tested with pytest.

mod arid;
mod bytecode;
mod conventions;
mod discover;
mod environment;
mod fast;
mod guest;
mod harness;
mod interpreter;
mod misparses;
mod pragmas;
mod results;
mod review;
#[cfg(test)]
mod shared_tests;
mod syntax;
#[cfg(test)]
mod syntax_tests;
mod test_style;

use std::path::Path;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, FileListing, Language};
use crate::model::Source;
use crate::mutate::Syntax;
use crate::sandbox::{Environment, Folder};

const PACKAGE_FILE: &str = "__init__.py";
const CACHES: &[&str] = &["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"];

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::PythonSyntax
    }

    fn test_style(&self) -> &'static TestStyle {
        &test_style::STYLE
    }

    fn folder(&self, path: &Path) -> Option<Folder> {
        if CACHES.iter().any(|cache| path.ends_with(cache)) {
            return Some(Folder::Scratch);
        }
        let is_environment = path.join("pyvenv.cfg").is_file() || path.join("conda-meta").is_dir();
        let holds_packages = path.ends_with("site-packages") || path.ends_with("dist-packages");
        (is_environment || holds_packages).then_some(Folder::Installed)
    }

    fn environment_variables(&self) -> &'static [&'static str] {
        &["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"]
    }

    fn environment(&self, folder: &Path) -> Option<Environment> {
        environment::describe(folder)
    }

    fn is_installer_metadata(&self, file: &Path) -> bool {
        let is_note = ["RECORD", "direct_url.json", "uv_cache.json"].iter().any(|name| file.ends_with(name));
        is_note && file.parent().and_then(Path::extension).is_some_and(|ending| ending == "dist-info")
    }

    /// A doctest ends at an empty line.
    fn inline_tests(&self, source: &Source) -> String {
        let examples = source.text.split(">>> ").skip(1);
        examples
            .flat_map(|rest| rest.lines().take_while(|line| !matches!(line.trim(), "" | "\"\"\"" | "'''")))
            .collect()
    }

    fn package_file(&self) -> Option<&'static str> {
        Some(PACKAGE_FILE)
    }

    fn download_caches(&self) -> &'static [&'static str] {
        &[".cache/pip", ".cache/uv"]
    }

    fn manifest(&self) -> &'static str {
        "pyproject.toml"
    }

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        let found = |layout: discover::Layout| DiscoveredProject {
            harness: Box::new(harness::Pytest::new(layout.import_roots, layout.nested, layout.outer)),
            path: layout.path,
            sources: layout.sources,
        };
        discover::projects(listing).into_iter().map(found).collect()
    }
}
