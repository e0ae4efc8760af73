//! Reads a `package.json` and the configuration beside it: the package's scripts, its runner, and its workspace members.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::Regex;
use serde_json::Value;

use super::task_graph::{TaskSettings, nx_root, plugin_globs, read_json};
use super::test_script::{NodeInvocation, PackageTestCommand};
use crate::adapter::FileListing;
use crate::model::{is_inside, join, parent, pattern, relative_to};

const CONFIG_EXTENSIONS: &[&str] = &["ts", "mts", "cts", "js", "mjs", "cjs", "json"];
/// The scripts that may run a package's tests. The first one that it has counts.
const TEST_SCRIPTS: &[&str] = &["test", "test:unit"];

/// A folder with a `package.json`, or a project of Nx.
#[derive(Default)]
pub(super) struct NpmPackage {
    /// The folder, relative to the root.
    pub folder: String,
    pub name: String,
    /// The other names by which a filter of Nx may choose it: its project's name, and `tag:…` for each of its tags.
    pub aliases: Vec<String>,
    /// The names of the packages that it depends on, in any way.
    pub dependencies: Vec<String>,
    /// The files that its manifest offers to its users, relative to the root.
    pub entries: Vec<String>,
    pub scripts: BTreeMap<String, String>,
    pub tasks: TaskSettings,
    /// The runner that it has settings for or depends on, for when no script runs its tests.
    pub default_runner: Option<PackageTestCommand>,
    /// The text of each runner's settings.
    pub vitest_config: Option<String>,
    pub jest_config: Option<String>,
    pub mocha_config: Option<String>,
    /// The modules that its settings have nyc load.
    nyc_preloads: Vec<String>,
    /// The globs of its workspace's members.
    pub members: Vec<String>,
    pub is_in_nx: bool,
    /// Whether it has settings for a runner that Nx does not start as its `test` target, as for end-to-end tests.
    pub is_left_out_by_nx: bool,
    pub is_private: bool,
    /// Whether it is an example, a sample or a benchmark.
    pub is_example: bool,
    /// Whether its `package.json` is not valid JSON.
    pub is_invalid: bool,
}

impl NpmPackage {
    /// Describes a package by its manifest alone.
    pub fn of_manifest(folder: &str, manifest: &Value) -> Self {
        let lists = ["dependencies", "devDependencies", "peerDependencies"].map(|kind| manifest[kind].as_object());
        let entries = ["exports", "main", "module", "bin"].iter().flat_map(|key| strings_in(&manifest[key]));
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        let scripts = scripts.filter_map(|(name, line)| Some((name.clone(), line.as_str()?.to_owned())));
        Self {
            folder: folder.to_owned(),
            name: manifest["name"].as_str().unwrap_or_default().to_owned(),
            dependencies: lists.into_iter().flatten().flat_map(|list| list.keys().cloned()).collect(),
            entries: entries.map(|entry| join(folder, entry)).collect(),
            scripts: scripts.filter(|(_, line)| !line.contains("no test specified")).collect(),
            is_private: manifest["private"] == true,
            ..Self::default()
        }
    }

    /// Reads the package in a folder.
    pub fn read(listing: &FileListing, folder: &str) -> Self {
        let parsed = listing.read(&join(folder, "package.json")).map(|text| serde_json::from_str::<Value>(&text));
        let is_invalid = matches!(parsed, Some(Err(_)));
        let manifest = parsed.and_then(Result::ok).unwrap_or_default();
        let config = |stem: &str| {
            let files = CONFIG_EXTENSIONS.iter().map(|extension| join(folder, &format!("{stem}.{extension}")));
            files.filter(|file| listing.files.binary_search(file).is_ok()).find_map(|file| listing.read(&file))
        };
        let vite_config = config("vite.config").filter(|text| text.contains("vitest") || text.contains("test:"));
        let workspace_file = config("vitest.workspace").map(|text| format!("projects: {text}"));
        let nyc = [".nycrc", ".nycrc.json"].iter().find_map(|file| read_json(listing, &join(folder, file)));
        let tasks = TaskSettings::read(listing, folder, &manifest);
        let tags = strings_in(&tasks.nx_project["tags"]).into_iter().map(|tag| format!("tag:{tag}"));
        let mut package = Self {
            aliases: tags.chain(tasks.nx_project["name"].as_str().map(str::to_owned)).collect(),
            vitest_config: workspace_file.or(config("vitest.config")).or(vite_config),
            jest_config: config("jest.config").or(manifest.get("jest").map(Value::to_string)),
            mocha_config: config(".mocharc").or(manifest.get("mocha").map(Value::to_string)),
            nyc_preloads: strings_in(&nyc.as_ref().unwrap_or(&manifest["nyc"])["require"])
                .into_iter()
                .map(str::to_owned)
                .collect(),
            members: workspace_globs(listing, folder, &manifest),
            is_in_nx: nx_root(listing, folder).is_some(),
            is_invalid,
            tasks,
            ..Self::of_manifest(folder, &manifest)
        };
        for (name, line) in package.tasks.target_scripts(listing, folder) {
            package
                .scripts
                .entry(name)
                .and_modify(|own| {
                    if own.contains("nx ") {
                        own.clone_from(&line)
                    }
                })
                .or_insert(line);
        }
        // At the top of a workspace, a runner is often installed only for the members.
        let depends_on = |name: &str| {
            package.members.is_empty()
                && ["devDependencies", "dependencies"].iter().any(|kind| manifest[kind][name].is_string())
        };
        package.is_left_out_by_nx = package.has_no_nx_test_target(listing);
        package.default_runner = match NodeInvocation::default() {
            // The script runner's check reports the syntax error.
            _ if is_invalid => Some(PackageTestCommand::Script("npm test".to_owned())),
            _ if package.is_left_out_by_nx => None,
            call if package.vitest_config.is_some() => Some(PackageTestCommand::Vitest(call)),
            call if package.jest_config.is_some() => Some(PackageTestCommand::Jest(call)),
            call if depends_on("vitest") => Some(PackageTestCommand::Vitest(call)),
            call if depends_on("jest") => Some(PackageTestCommand::Jest(call)),
            _ => None,
        };
        package
    }

    /// Returns whether Nx runs its runner only as a target of another name, or is told to infer none from its settings.
    fn has_no_nx_test_target(&self, listing: &FileListing) -> bool {
        let top = nx_root(listing, &self.folder).filter(|top| *top != self.folder);
        let Some(top) = top.filter(|_| self.has_test_config() && self.test_script().is_none()) else { return false };
        let runner = if self.vitest_config.is_some() { "vite" } else { "jest" };
        let plugins = plugin_globs(listing, top, runner);
        if plugins.is_empty() {
            return self.tasks.has_runner_target();
        }
        let start = join(&self.folder, runner);
        let mut settings = listing.files.iter().filter(|file| file.starts_with(&start));
        let is_taken = |file: &String| plugins.iter().any(|globs| matches_any(globs, relative_to(file, top)));
        settings.clone().next().is_some() && !settings.any(is_taken)
    }

    /// Returns the name of the script that runs its tests.
    pub fn test_script(&self) -> Option<&'static str> {
        TEST_SCRIPTS.iter().copied().find(|name| self.scripts.contains_key(*name))
    }

    /// Returns whether it has settings for vitest or Jest.
    pub fn has_test_config(&self) -> bool {
        self.vitest_config.is_some() || self.jest_config.is_some()
    }

    /// Returns the paths that its runners' settings give literally for their set-up files, relative to the root.
    pub fn set_up_files(&self) -> impl Iterator<Item = String> {
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"\b(?:setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown)["']?\s*:\s*(\[[^\]]*\]|["'][^"']*)"#,
            )
        });
        let settings = self.vitest_config.iter().chain(&self.jest_config);
        let values = settings.flat_map(|text| SETTING.captures_iter(text)).filter_map(|found| found.get(1));
        let paths = values.flat_map(|value| value.as_str().split(['"', '\'']).skip(1).step_by(2));
        paths.map(|path| join(&self.folder, path.trim_start_matches("<rootDir>/")))
    }

    /// Adds to a step's call of nyc the modules that the settings have it load, since the runner will start without nyc.
    pub fn with_coverage_preloads(&self, step: &str) -> String {
        static NYC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\s)nyc\s"));
        let options: String = self.nyc_preloads.iter().map(|module| format!("--require={module} ")).collect();
        NYC.replace(step, |found: &regex::Captures| format!("{}{options}", &found[0])).into_owned()
    }

    /// Returns whether this package names another among its dependencies.
    pub fn depends_on(&self, other: &NpmPackage) -> bool {
        self.dependencies.contains(&other.name)
    }

    /// Returns whether a package belongs to this package's workspace.
    pub fn has_member(&self, package: &NpmPackage) -> bool {
        let is_below = package.folder != self.folder && is_inside(&package.folder, &self.folder);
        is_below && matches_any(&self.members, relative_to(&package.folder, &self.folder))
    }
}

/// Returns the folders of the projects that Nx knows by a `project.json`.
pub(super) fn nx_projects(listing: &FileListing) -> impl Iterator<Item = &str> {
    listing.named("project.json").map(parent).filter(|folder| nx_root(listing, folder).is_some())
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(values) => values.iter().flat_map(strings_in).collect(),
        Value::Object(values) => values.values().flat_map(strings_in).collect(),
        _ => Vec::from_iter(value.as_str()),
    }
}

/// Returns the globs of the members that pnpm, the manifest, Lerna and Nx know.
fn workspace_globs(listing: &FileListing, folder: &str, manifest: &Value) -> Vec<String> {
    static PNPM_PACKAGES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^packages:[ \t]*(\[[^\]]*\]|(?:[^\n]*(?:\n[ \t\r#-][^\n]*|\n$)*))"));
    let pnpm = listing.read(&join(folder, "pnpm-workspace.yaml")).unwrap_or_default();
    let list = PNPM_PACKAGES.captures(&pnpm).map(|found| found[1].to_owned()).unwrap_or_default();
    let entries = list.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split(','));
    let of_pnpm = entries.map(|entry| entry.trim().trim_start_matches('-').trim_matches([' ', '[', ']', '"', '\'']));
    let (workspaces, lerna) =
        (&manifest["workspaces"], read_json(listing, &join(folder, "lerna.json")).unwrap_or_default());
    let lists = [workspaces.get("packages").unwrap_or(workspaces), &lerna["packages"]];
    let listed = lists.into_iter().filter(|list| list.is_array()).flat_map(strings_in);
    let mut globs = Vec::from_iter(of_pnpm.chain(listed).filter(|glob| !glob.is_empty()).map(str::to_owned));
    if nx_root(listing, folder) == Some(folder) {
        let projects = nx_projects(listing).filter(|project| *project != folder && is_inside(project, folder));
        globs.extend(projects.map(|project| globset::escape(relative_to(project, folder))));
    }
    globs
}

/// Returns whether a folder matches one of the globs, and none of those that start with `!`.
pub(super) fn matches_any(globs: &[String], folder: &str) -> bool {
    let is_match = |glob: &str| matches_glob(glob.trim_start_matches("./").trim_end_matches('/'), folder, true);
    globs.iter().any(|glob| is_match(glob)) && !globs.iter().filter_map(|glob| glob.strip_prefix('!')).any(is_match)
}

/// Returns whether a text matches a glob. In a path, a `*` matches no `/`.
pub(super) fn matches_glob(glob: &str, text: &str, is_path: bool) -> bool {
    if !glob.contains(['*', '?', '[', '{']) {
        return glob == text;
    }
    let glob = GlobBuilder::new(glob).literal_separator(is_path).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(text))
}
