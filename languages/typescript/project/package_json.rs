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
    pub name: String,
    /// The names of the packages that it depends on, in any way.
    pub dependencies: Vec<String>,
    /// The files that its manifest offers to its users, relative to the root.
    pub entries: Vec<String>,
    pub scripts: BTreeMap<String, String>,
    pub test_command: Option<PackageTestCommand>,
    /// The shell line of the steps that its `test` script takes before any tests.
    pub build: Option<String>,
    /// The scripts that its `test` script runs in its members.
    pub delegated_tasks: Vec<String>,
    /// The set-up files that its runner's configuration seems to name, relative to the root.
    pub set_up_files: Vec<String>,
    /// The globs of its workspace's members.
    pub members: Vec<String>,
    /// The globs and paths in its runner's `projects`, if it has that setting.
    test_projects: Option<Vec<String>>,
    pub has_test_config: bool,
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
        let TestScript { build, delegated_tasks, command } = test_script::read(&scripts, !members.is_empty());
        let test_command = match command {
            // The script runner's check reports the syntax error.
            _ if is_invalid => Some(PackageTestCommand::Script("npm test".to_owned())),
            Some(runner) => Some(runner),
            None if !delegated_tasks.is_empty() => None,
            _ if vitest_config.is_some() => Some(PackageTestCommand::Vitest(NodeInvocation::default())),
            _ if jest_config.is_some() => Some(PackageTestCommand::Jest(NodeInvocation::default())),
            _ if depends_on("vitest") => Some(PackageTestCommand::Vitest(NodeInvocation::default())),
            _ if depends_on("jest") => Some(PackageTestCommand::Jest(NodeInvocation::default())),
            _ => None,
        };
        let config =
            if matches!(test_command, Some(PackageTestCommand::Jest(_))) { jest_config } else { vitest_config };
        let lists = ["dependencies", "devDependencies", "peerDependencies"].map(|kind| manifest[kind].as_object());
        let entries = ["exports", "main", "module", "bin"].iter().flat_map(|key| strings_in(&manifest[key]));
        let set_up_files = config.iter().flat_map(|config| set_up_files(config));
        Some(Self {
            folder: folder.to_owned(),
            name: manifest["name"].as_str().unwrap_or_default().to_owned(),
            dependencies: lists.into_iter().flatten().flat_map(|list| list.keys().cloned()).collect(),
            entries: entries.map(|entry| join(folder, entry)).collect(),
            set_up_files: set_up_files.map(|file| join(folder, file)).collect(),
            scripts,
            build,
            delegated_tasks,
            test_projects: config.as_deref().and_then(test_projects),
            has_test_config: config.is_some(),
            is_invalid,
            test_command,
            members,
        })
    }

    /// Returns whether this package names another among its dependencies.
    pub fn depends_on(&self, other: &NpmPackage) -> bool {
        self.dependencies.contains(&other.name)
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
            (Some(_), None) => self.has_member(package) && !package.scripts.contains_key("test"),
        }
    }
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(values) => values.iter().flat_map(strings_in).collect(),
        Value::Object(values) => values.values().flat_map(strings_in).collect(),
        _ => Vec::from_iter(value.as_str()),
    }
}

/// Returns the paths that a runner's configuration gives literally for its set-up files.
fn set_up_files(config: &str) -> impl Iterator<Item = &str> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\b(?:setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown)["']?\s*:\s*(\[[^\]]*\]|["'][^"']*)"#)
    });
    let values = SETTING.captures_iter(config).filter_map(|found| found.get(1));
    let paths = values.flat_map(|value| value.as_str().split(['"', '\'']).skip(1).step_by(2));
    paths.map(|path| path.trim_start_matches("<rootDir>/"))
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
