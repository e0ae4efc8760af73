//! The entry point of a language: its files, its syntax, and the discovery of its projects.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use super::host_suite::{ExtensionLoader, HostSuite, NativeExtension};
use super::project_tools::ProjectTools;
use super::test_conventions::TestConventions;
use super::test_style::TestStyle;
use crate::model::{LanguageName, Omission, Source, name_of, parent};
use crate::mutate::Syntax;
use crate::sandbox::{InstalledEnvironment, ToolFolder};

/// A programming language that polymut can mutate. `main.rs` registers one value for each.
pub trait Language: Sync {
    /// Returns the name by which `--language` and the report know the language.
    fn name(&self) -> LanguageName;

    /// Returns the extensions of its source files, without the dot.
    fn extensions(&self) -> &'static [&'static str];

    /// Returns the grammar and the spelling rules from which mutants are made.
    fn syntax(&self) -> &dyn Syntax;

    /// Returns the name of a source file's encoding, if the file or its build declares one. Otherwise it is UTF-8.
    /// `file` is relative to `root`, and `content` is what it holds. No tool may be started.
    fn declared_encoding(&self, _root: &Path, _file: &str, _content: &[u8]) -> Option<String> {
        None
    }

    /// Returns whether a CR that no LF follows ends a line.
    fn ends_lines_at_carriage_return(&self) -> bool {
        true
    }

    /// Returns the patterns by which its tests and assertions are recognised.
    fn test_style(&self) -> &'static TestStyle;

    /// Returns the names that its projects give to test files and to their runners' settings.
    fn test_conventions(&self) -> &'static TestConventions;

    /// Classifies a folder that belongs to one of its tools, by its full path in the user's tree or in a sandbox.
    /// Discovery does not look inside such a folder. Returns `None` for an ordinary folder.
    fn folder(&self, path: &Path) -> Option<ToolFolder>;

    /// Returns the variables by which its tools find the environment that they install packages into.
    fn environment_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// Describes what ties an installed environment to its path. Returns `None` if the folder is no such environment.
    fn environment(&self, _folder: &Path) -> Option<InstalledEnvironment> {
        None
    }

    /// Returns its package managers' download caches, relative to the home folder.
    fn download_caches(&self) -> &'static [&'static str];

    /// Returns whether a file among installed packages is installer metadata, which differs between equal
    /// installations and is therefore left out of the cache key.
    fn is_installer_metadata(&self, _file: &Path) -> bool {
        false
    }

    /// Returns the text of the tests inside a source file, so that `--since` can see a change to them.
    fn inline_tests(&self, _source: &Source) -> String {
        String::new()
    }

    /// Returns the usual file name of a project's manifest.
    fn manifest(&self) -> &'static str;

    /// Returns the names of the files that give the commands for testing the package in their folder.
    fn script_files(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns the lines that such a file with this text gives for testing, so that a change to them is reviewed.
    fn test_scripts(&self, _name: &str, _text: &str) -> Vec<String> {
        Vec::new()
    }

    /// Returns the name of the file that makes its folder a package or module, if the language has one.
    fn package_file(&self) -> Option<&'static str> {
        None
    }

    /// Finds its projects from manifests and conventions. It starts no tool and writes nothing.
    fn discover(&self, listing: &FileListing) -> Vec<DiscoveredProject>;

    /// Returns the suites of its `projects` that load native extensions. It starts no tool and writes nothing.
    fn extension_uses(&self, _listing: &FileListing, _projects: &[DiscoveredProject]) -> Vec<ExtensionUse> {
        Vec::new()
    }

    /// Returns its projects again, with each of the `hosts` among the suites of those whose code it loads.
    /// Returns `None` if the language builds no native extensions.
    fn discover_with_hosts(&self, _listing: &FileListing, _hosts: &[Arc<HostSuite>]) -> Option<Vec<DiscoveredProject>> {
        None
    }

    /// Acts as a helper program, such as a compiler wrapper, if one of its tools started polymut as that.
    /// Returns `None` in an ordinary start.
    fn serve_tool(&self) -> Option<ExitCode> {
        None
    }
}

impl dyn Language + '_ {
    /// Returns whether a file has one of the language's extensions.
    pub fn is_code(&self, file: &str) -> bool {
        file.rsplit_once('.').is_some_and(|(_, extension)| self.extensions().contains(&extension))
    }

    /// Returns the word by which other files import a file: its name up to the first dot, or that of its package.
    pub fn module_name<'a>(&self, file: &'a str) -> &'a str {
        let is_package = self.package_file() == Some(name_of(file));
        let name = name_of(if is_package { parent(file) } else { file });
        name.split('.').find(|word| !word.is_empty()).unwrap_or(name)
    }
}

/// The repository's files, among which projects are discovered.
pub struct FileListing {
    pub root: PathBuf,
    /// Sorted paths relative to the root, with `/`. Ignored files, links and tools' folders are left out.
    pub files: Vec<String>,
}

impl FileListing {
    /// Returns the files with exactly this name, in any folder.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.files.iter().map(String::as_str).filter(move |file| name_of(file) == name)
    }

    /// Returns the files with one of these extensions.
    pub fn with_extension<'a>(&'a self, extensions: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let matches = |file: &&str| file.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension));
        self.files.iter().map(String::as_str).filter(matches)
    }

    /// Reads a manifest without its byte-order mark. Returns `None` if it cannot be read.
    pub fn read(&self, file: &str) -> Option<String> {
        let bytes = std::fs::read(self.root.join(file)).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }
}

/// A project as its language found it, before `polymut.toml` is applied.
pub struct DiscoveredProject {
    /// The project's folder, relative to the root. The root itself is `.`.
    pub path: String,
    /// The files that may be mutated, relative to the root. No file belongs to two projects.
    pub sources: Vec<String>,
    /// The project's other files of this language, each with the reason why it is no source.
    pub other_code: Vec<(String, Omission)>,
    pub tools: ProjectTools,
}

/// A suite whose tests load native extensions.
pub struct ExtensionUse {
    /// An index into the language's projects.
    pub project: usize,
    /// An index into that project's suites.
    pub suite: usize,
    pub extensions: Vec<NativeExtension>,
    pub loader: Arc<dyn ExtensionLoader>,
}
