//! Finds an installed package as Node does, and says how to install one that is missing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::{ProjectError, upwards};

pub struct Installed {
    pub folder: PathBuf,
    manifest: Value,
}

/// `tree` is the user's tree or a sandbox's, and `folder` is relative to it.
pub fn installed(tree: &Path, folder: &str, name: &str) -> Result<Installed, ProjectError> {
    let read = |above: &str| {
        let folder: PathBuf = tree.join(above).join("node_modules").join(name).components().collect();
        let manifest = serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
        Some(Installed { folder, manifest })
    };
    upwards(folder).find_map(read).ok_or_else(|| missing(tree, folder, name))
}

impl Installed {
    pub fn version(&self) -> &str {
        self.manifest["version"].as_str().unwrap_or_default()
    }

    /// The script behind the package's own command.
    pub fn program(&self) -> PathBuf {
        let bin = &self.manifest["bin"];
        let script = bin.as_str().or_else(|| bin[self.manifest["name"].as_str()?].as_str());
        self.folder.join(script.unwrap_or_default()).components().collect()
    }
}

pub(super) fn missing(tree: &Path, folder: &str, what: &str) -> ProjectError {
    let place_of = |file: &str| upwards(folder).find(|above| tree.join(above).join(file).exists());
    if place_of(".pnp.cjs").is_some() {
        let problem = format!("Yarn's Plug'n'Play keeps {what} out of node_modules, where polymut looks for it.");
        return ProjectError::new(problem, "Set `nodeLinker: node-modules` in .yarnrc.yml, and run `yarn install`.");
    }
    let managers =
        [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("package-lock.json", "npm")];
    let locked = managers.into_iter().find_map(|(lock, manager)| Some((manager, place_of(lock)?)));
    let (manager, place) = locked.unwrap_or(("npm", folder));
    let place = if place == "." { "the repository's root" } else { place };
    ProjectError::new(format!("{what} is not installed."), format!("Run `{manager} install` in {place}."))
}
