//! The inputs of a project that are known without running it: its own files, its toolchain and its settings.

use std::path::PathBuf;

use super::file_index::{CacheInputs, FileIndex};
use crate::discovery::ConfiguredProject;
use crate::engine::Timeouts;
use crate::model::{Engine, ProjectSettings, is_inside, parent};
use crate::system::{Digester, digest};

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("POLYMUT_BUILD"));

/// The settings of a run that can change a verdict.
#[derive(Clone, Copy)]
pub struct TrialSettings {
    pub engine: Engine,
    pub timeouts: Timeouts,
    /// The memory limit for each process of a trial, in bytes.
    pub memory: u64,
}

/// What a project's verdicts depend on, whatever its baseline reads.
#[derive(Default)]
pub(super) struct KnownInputs {
    pub digests: CacheInputs,
    /// The variables that its tools read. A name that ends in `_` stands for all that start with it.
    pub variables: &'static [&'static str],
    /// The installed packages that `digests` covers whole, and the folder of the build tool's downloads.
    pub package_folders: Vec<PathBuf>,
    /// The installed environments that it uses, such as a virtual environment.
    pub environments: Vec<PathBuf>,
}

impl KnownInputs {
    /// Asks the project's build tool for its toolchain, and reads the project's files.
    pub fn of(configured: &ConfiguredProject, index: &FileIndex, settings: TrialSettings) -> Self {
        let (root, digester) = (&index.snapshot.root, &index.snapshot.digester);
        let (tool, project) = (configured.tools.build_tool.as_ref(), &configured.project);
        let toolchain = tool.map(|tool| tool.toolchain(root, project)).unwrap_or_default();
        let installed: Vec<String> = toolchain.installed.iter().map(|path| digester.of_installed(path)).collect();
        let mut digests = index.storable_digests(index.paths().filter(|path| is_known_input(configured, path)));
        digests.extend([
            ("polymut's version or configuration".to_owned(), digest(settings_digest(configured, settings, digester))),
            ("the toolchain".to_owned(), digest(&toolchain.versions)),
            ("an installed package".to_owned(), digest(installed.concat())),
        ]);

        let resolved = |folders: Vec<PathBuf>| folders.iter().flat_map(dunce::canonicalize).collect();
        let downloads = tool.and_then(|tool| tool.tool_home(project)).map(|home| home.folder);
        Self {
            digests,
            variables: toolchain.variables,
            package_folders: resolved(toolchain.installed.into_iter().chain(downloads).collect()),
            environments: resolved(tool.map(|tool| tool.installed_environments(root, project)).unwrap_or_default()),
        }
    }
}

/// Returns whether a file counts for a project even if its baseline does not read it: whether it is in the project's
/// folder, or directly in a folder above that. A mutant can take a path that the baseline did not, and polymut itself
/// reads manifests.
pub fn is_known_input(configured: &ConfiguredProject, path: &str) -> bool {
    is_inside(path, configured.path()) || is_inside(configured.path(), parent(path))
}

/// Returns the names of the inputs that are new, gone or different.
pub(super) fn changed_inputs(now: &CacheInputs, before: &CacheInputs) -> Vec<String> {
    let names = now.keys().chain(before.keys().filter(|name| !now.contains_key(*name)));
    names.filter(|name| now.get(*name) != before.get(*name)).cloned().collect()
}

/// Returns a digest of polymut's version and of the settings that can change the project's verdicts.
pub fn settings_digest(configured: &ConfiguredProject, settings: TrialSettings, digester: &Digester) -> String {
    let own = ProjectSettings { min_score: None, ..configured.project.settings.clone() };
    let text = format!("{VERSION} {:?} {:?} {} {own:?}", settings.engine, settings.timeouts, settings.memory);
    digester.of_content(text.as_bytes())
}
