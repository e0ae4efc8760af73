//! Runs a project's tests on another language's builds of the native addons that they load.
//!
//! `guest/redirect.cjs` replaces the library. The runners' own commands do the rest, for one test file at a time.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::adapter::{DiscoveredProject, ExtensionLoader, ExtensionUse, FileListing, WorkerEnv, embedded};
use crate::model::{RunnerName, parent};
use crate::system::{self, Command};
use crate::typescript::project::addons;
use crate::typescript::shared_guest;

const GUEST_FILES: &[(&str, &str)] = embedded!["guest": "redirect.cjs"];

/// Returns the suites of the projects that hold a native addon, or depend on a package that does.
pub fn extension_uses(listing: &FileListing, projects: &[DiscoveredProject]) -> Vec<ExtensionUse> {
    let mut uses = Vec::new();
    for (project, extensions) in addons::loaded_by(listing, projects) {
        let folders = Vec::from_iter(extensions.iter().map(|extension| parent(&extension.name).to_owned()));
        for (suite, runner) in projects[project].tools.suites.iter().enumerate() {
            let loader = Arc::new(AddonLoader { runner: runner.name(), folders: folders.clone() });
            uses.push(ExtensionUse { project, suite, extensions: extensions.clone(), loader });
        }
    }
    uses
}

/// The loader for one suite.
struct AddonLoader {
    runner: RunnerName,
    /// The folders of the addons' packages, relative to the root.
    folders: Vec<String>,
}

impl ExtensionLoader for AddonLoader {
    fn lacks_build(&self, env: &WorkerEnv) -> bool {
        let has_addon = |folder: &String| {
            let mut walk = ignore::WalkBuilder::new(env.path(folder));
            walk.standard_filters(false).follow_links(true).max_depth(Some(3));
            walk.filter_entry(|entry| !["node_modules", "target", ".git"].iter().any(|it| entry.file_name() == *it));
            walk.build().flatten().any(|entry| entry.path().extension().is_some_and(|it| it == "node"))
        };
        !self.folders.iter().all(has_addon)
    }

    fn install(&self, env: &WorkerEnv, command: &mut Command) -> Result<()> {
        let guest = shared_guest::install(env, "addon", GUEST_FILES)?.runner.join("redirect.cjs");
        shared_guest::preload(env, command, &guest);
        // A link in the sandbox can lead to the user's own file.
        command.env("POLYMUT_ROOTS", serde_json::to_string(&[env.sandbox.tree(), &env.root])?);
        Ok(())
    }

    fn args_for_file(&self, file: &Path) -> Option<Vec<String>> {
        match self.runner.0 {
            "vitest" => Some(vec![system::with_slashes(file)]),
            "jest" => Some(vec!["--runTestsByPath".to_owned(), system::with_slashes(file)]),
            _ => None,
        }
    }
}
