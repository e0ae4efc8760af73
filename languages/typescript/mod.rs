//! The adapter for TypeScript and JavaScript, including TSX and JSX.

mod instrument;
mod project;
mod runners;
mod shared_guest;
mod syntax;

use std::path::Path;

use crate::adapter::test_style::TestStyle;
use crate::adapter::{DiscoveredProject, ExtensionUse, FileListing, Language, TestConventions};
use crate::model::{LanguageName, Source};
use crate::mutate::Syntax;
use crate::sandbox::ToolFolder;

/// The [`Language`] of all projects that Node runs, whether or not they use types.
pub struct TypeScript;

impl Language for TypeScript {
    fn name(&self) -> LanguageName {
        LanguageName("typescript")
    }

    fn extensions(&self) -> &'static [&'static str] {
        syntax::EXTENSIONS
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::TypeScriptSyntax
    }

    fn test_style(&self) -> &'static TestStyle {
        &syntax::test_style::STYLE
    }

    fn test_conventions(&self) -> &'static TestConventions {
        &project::TEST_CONVENTIONS
    }

    fn folder(&self, path: &Path) -> Option<ToolFolder> {
        let name = path.file_name()?.to_str()?;
        let is_among_packages = path.parent()?.ends_with("node_modules");
        match name {
            "node_modules" => Some(ToolFolder::Packages),
            ".yarn" => Some(ToolFolder::Installed),
            ".next" | ".turbo" | ".parcel-cache" => Some(ToolFolder::Scratch),
            _ if is_among_packages && (name.starts_with(".vite") || name == ".cache") => Some(ToolFolder::Scratch),
            _ => None,
        }
    }

    fn is_installer_metadata(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        [".modules.yaml", ".pnpm-workspace-state", "install-state.gz"].iter().any(|prefix| name.starts_with(prefix))
    }

    fn inline_tests(&self, source: &Source) -> String {
        source.text.split_once(syntax::IN_SOURCE_TEST_GUARD).map(|(_, tests)| tests.to_owned()).unwrap_or_default()
    }

    fn download_caches(&self) -> &'static [&'static str] {
        &[".cache/pnpm", ".cache/yarn", ".local/share/pnpm", ".npm"]
    }

    fn manifest(&self) -> &'static str {
        "package.json"
    }

    fn script_files(&self) -> &'static [&'static str] {
        &["package.json", "project.json", "nx.json", "turbo.json", "turbo.jsonc"]
    }

    fn test_scripts(&self, name: &str, text: &str) -> Vec<String> {
        let scripts = if name == self.manifest() { project::test_script_lines(text) } else { Vec::new() };
        [scripts, project::test_task_lines(text)].concat()
    }

    fn extension_uses(&self, listing: &FileListing, projects: &[DiscoveredProject]) -> Vec<ExtensionUse> {
        runners::extension_uses(listing, projects)
    }

    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject> {
        project::discover(listing)
    }
}
