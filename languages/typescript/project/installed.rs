//! Finds an installed package as Node does, and says how to install one that is missing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::{ProjectError, path_and_parents};

/// A package in a `node_modules` folder.
pub struct InstalledNpmPackage {
    pub folder: PathBuf,
    manifest: Value,
}

/// Finds the package that code in `folder` would import. `tree` is the user's tree or a sandbox's, and `folder`
/// is relative to it.
pub fn find_package(tree: &Path, folder: &str, name: &str) -> Result<InstalledNpmPackage, ProjectError> {
    let read = |above: &str| {
        let folder: PathBuf = tree.join(above).join("node_modules").join(name).components().collect();
        let manifest = serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
        Some(InstalledNpmPackage { folder, manifest })
    };
    path_and_parents(folder).find_map(read).ok_or_else(|| not_installed(tree, folder, name))
}

impl InstalledNpmPackage {
    /// Returns the version in the package's manifest, or an empty string.
    pub fn version(&self) -> &str {
        self.manifest["version"].as_str().unwrap_or_default()
    }

    /// Returns the script that the package's command runs: that of the same name, or else its first.
    pub fn program(&self) -> PathBuf {
        let bin = &self.manifest["bin"];
        let named = || bin[self.manifest["name"].as_str()?].as_str();
        let script = bin.as_str().or_else(named).or_else(|| bin.as_object()?.values().next()?.as_str());
        self.folder.join(script.unwrap_or_default()).components().collect()
    }
}

/// Returns the error for something that is not installed, with the command of the project's package manager.
pub fn not_installed(tree: &Path, folder: &str, what: &str) -> ProjectError {
    let folder_with = |file: &str| path_and_parents(folder).find(|above| tree.join(above).join(file).exists());
    if folder_with(".pnp.cjs").is_some() {
        let problem = format!("Yarn's Plug'n'Play keeps {what} out of node_modules, where polymut looks for it.");
        return ProjectError::new(problem, "Set `nodeLinker: node-modules` in .yarnrc.yml, and run `yarn install`.");
    }
    let managers =
        [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("package-lock.json", "npm")];
    let locked = managers.into_iter().find_map(|(lock, manager)| Some((manager, folder_with(lock)?)));
    let (manager, place) = locked.unwrap_or(("npm", folder));
    let place = if place == "." { "the repository's root" } else { place };
    ProjectError::new(format!("{what} is not installed."), format!("Run `{manager} install` in {place}."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_need_not_have_the_name_of_its_package() {
        let program = |manifest| InstalledNpmPackage { folder: "a".into(), manifest }.program();
        assert_eq!(program(json!({ "name": "b", "bin": { "_b": "inner.js", "b": "b.js" } })), Path::new("a/b.js"));
        assert_eq!(program(json!({ "name": "@b/cli", "bin": { "b-cli": "./cli.js" } })), Path::new("a/cli.js"));
    }
}
