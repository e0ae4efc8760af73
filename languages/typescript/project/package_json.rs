//! Reads a `package.json` and the configuration beside it: how the package is tested, and its workspace members.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::Regex;
use serde_json::Value;

use super::test_script::{self, NodeInvocation, PackageTestCommand, TestScript};
use crate::adapter::FileListing;
use crate::model::{join, pattern, relative_to};

const CONFIG_EXTENSIONS: &[&str] = &["ts", "mts", "cts", "js", "mjs", "cjs", "json"];

/// A folder with a `package.json`.
pub(super) struct NpmPackage {
    /// The folder, relative to the root.
    pub folder: String,
    pub test_command: Option<PackageTestCommand>,
    /// The globs of its workspace's members.
    pub members: Vec<String>,
    /// The globs and paths in its runner's `projects`, if it has that setting.
    test_projects: Option<Vec<String>>,
    pub has_test_config: bool,
    has_test_script: bool,
    /// Whether its `package.json` is not valid JSON.
    pub is_invalid: bool,
}

impl NpmPackage {
    /// Reads the package in a folder. Returns `None` if its `package.json` cannot be opened.
    pub fn read(listing: &FileListing, folder: &str) -> Option<Self> {
        let parsed = serde_json::from_str::<Value>(&listing.read(&join(folder, "package.json"))?);
        let is_invalid = parsed.is_err();
        let manifest = parsed.unwrap_or_default();
        let config = |stem: &str| {
            let files = CONFIG_EXTENSIONS.iter().map(|extension| join(folder, &format!("{stem}.{extension}")));
            files.filter(|file| listing.files.binary_search(file).is_ok()).find_map(|file| listing.read(&file))
        };
        let vite_config = config("vite.config").filter(|text| text.contains("vitest") || text.contains("test:"));
        let workspace_file = config("vitest.workspace").map(|text| format!("projects: {text}"));
        let vitest_config = workspace_file.or(config("vitest.config")).or(vite_config);
        let jest_config = config("jest.config").or(manifest.get("jest").map(Value::to_string));

        let members = workspace_globs(listing, folder, &manifest);
        let scripts: BTreeMap<String, String> = serde_json::from_value(manifest["scripts"].clone()).unwrap_or_default();
        // At the top of a workspace, a runner is often installed only for the members.
        let depends_on = |name: &str| {
            members.is_empty()
                && ["devDependencies", "dependencies"].iter().any(|kind| manifest[kind][name].is_string())
        };
        let test_command = match test_script::read(&scripts) {
            // The script runner's check reports the syntax error.
            _ if is_invalid => Some(PackageTestCommand::Script("npm test".to_owned())),
            TestScript::Runs(runner) => Some(runner),
            TestScript::Delegates if !members.is_empty() => None,
            TestScript::Delegates => Some(PackageTestCommand::Script(scripts["test"].clone())),
            _ if vitest_config.is_some() => Some(PackageTestCommand::Vitest(NodeInvocation::default())),
            _ if jest_config.is_some() => Some(PackageTestCommand::Jest(NodeInvocation::default())),
            _ if depends_on("vitest") => Some(PackageTestCommand::Vitest(NodeInvocation::default())),
            _ if depends_on("jest") => Some(PackageTestCommand::Jest(NodeInvocation::default())),
            _ => None,
        };
        let config =
            if matches!(test_command, Some(PackageTestCommand::Jest(_))) { jest_config } else { vitest_config };
        Some(Self {
            folder: folder.to_owned(),
            test_projects: config.as_deref().and_then(test_projects),
            has_test_config: config.is_some(),
            has_test_script: scripts.contains_key("test"),
            is_invalid,
            test_command,
            members,
        })
    }

    /// Returns whether a package belongs to this package's workspace.
    pub fn has_member(&self, package: &NpmPackage) -> bool {
        matches(&self.members, relative_to(&package.folder, &self.folder))
    }

    /// Returns whether this package's own suite includes the tests of a package below it.
    pub fn runs_the_tests_of(&self, package: &NpmPackage) -> bool {
        match (&self.test_command, &self.test_projects) {
            (None, _) => false,
            (Some(_), Some(projects)) => matches(projects, relative_to(&package.folder, &self.folder)),
            (Some(_), None) => self.has_member(package) && !package.has_test_script,
        }
    }
}

/// Returns the globs in `pnpm-workspace.yaml`, or else those in the `workspaces` of the manifest.
fn workspace_globs(listing: &FileListing, folder: &str, manifest: &Value) -> Vec<String> {
    static PNPM_PACKAGES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^packages:[ \t]*(\[[^\]]*\]|(?:[^\n]*(?:\n[ \t\r#-][^\n]*|\n$)*))"));
    if let Some(text) = listing.read(&join(folder, "pnpm-workspace.yaml")) {
        let list = PNPM_PACKAGES.captures(&text).map(|found| found[1].to_owned()).unwrap_or_default();
        let entries = list.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split(','));
        let globs = entries.map(|entry| entry.trim().trim_start_matches('-').trim_matches([' ', '[', ']', '"', '\'']));
        return globs.filter(|glob| !glob.is_empty()).map(str::to_owned).collect();
    }
    let workspaces = &manifest["workspaces"];
    serde_json::from_value(workspaces.get("packages").unwrap_or(workspaces).clone()).unwrap_or_default()
}

/// Returns the entries of a runner's `projects` setting. A configuration file is a program, which discovery must
/// not run, so every string after the setting's name counts as a possible entry.
fn test_projects(config: &str) -> Option<Vec<String>> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\b(projects|workspace)["']?\s*:"#));
    static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`]([^"'`\n]*)["'`]"#));
    let entry = |found: regex::Captures| {
        let entry = found[1].trim_start_matches("<rootDir>/");
        let folder = entry.rsplit_once('/').filter(|(_, file)| file.contains("config")).map(|(folder, _)| folder);
        folder.unwrap_or(entry).to_owned()
    };
    Some(STRING.captures_iter(&config[SETTING.find(config)?.end()..]).map(entry).collect())
}

/// Returns whether a folder matches one of the globs, and none of those that start with `!`.
fn matches(globs: &[String], folder: &str) -> bool {
    let is_match = |glob: &str| {
        let glob =
            GlobBuilder::new(glob.trim_start_matches("./").trim_end_matches('/')).literal_separator(true).build();
        glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
    };
    globs.iter().any(|glob| is_match(glob)) && !globs.iter().filter_map(|glob| glob.strip_prefix('!')).any(is_match)
}
