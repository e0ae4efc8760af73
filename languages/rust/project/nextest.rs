//! Tells whether a workspace's own test command is `cargo nextest run`, which gives each test a process of its own.

use std::sync::OnceLock;

use super::cargo;
use crate::adapter::{FileListing, WorkerEnv};
use crate::model::{join, name_of, parent, path_and_parents};

/// The files in which teams write down their test commands, in lower case.
const TASK_FILES: &[&str] =
    &["justfile", ".justfile", "makefile", "makefile.toml", "taskfile.yml", "mise.toml", ".gitlab-ci.yml"];
/// The folders of such files.
const TASK_FOLDERS: &[&str] = &[".github/workflows", ".circleci", ".cargo", "ci", "scripts"];

/// What the repository says about the commands that test a workspace, and what a run has shown.
#[derive(Debug, Default)]
pub struct NextestUse {
    pub scripts: TestScripts,
    /// Whether the tests fail under `cargo test` and pass under nextest, once that has been tried.
    pub is_needed: OnceLock<bool>,
}

/// The test commands in a repository's scripts.
#[derive(Debug, Default)]
pub struct TestScripts {
    /// Whether nextest has a configuration file, or a script calls it.
    is_named: bool,
    /// Whether a script calls `cargo test` for more than the doctests.
    has_cargo_test: bool,
    /// Whether a script calls nextest, and `cargo test` as well. Nextest itself runs no doctests.
    pub adds_doctests: bool,
    /// Whether nextest's configuration has set-up or wrapper scripts, which only nextest itself runs.
    pub has_nextest_scripts: bool,
}

impl NextestUse {
    /// Reads the scripts in a workspace's folder and in those above it.
    pub fn read(listing: &FileListing, workspace: &str) -> Self {
        let mut texts = Vec::new();
        for folder in path_and_parents(workspace) {
            for inner in TASK_FOLDERS.iter().chain(&["."]) {
                let entries = listing.root.join(join(folder, inner)).read_dir().into_iter().flatten().flatten();
                let files = entries.filter_map(|entry| Some(join(&join(folder, inner), entry.file_name().to_str()?)));
                let is_script =
                    |file: &String| parent(file) != folder || TASK_FILES.contains(&&*name_of(file).to_lowercase());
                texts.extend(files.filter(is_script).filter_map(|file| listing.read(&file)));
            }
        }
        Self::of(&texts.join("\n"), listing.read(&join(workspace, ".config/nextest.toml")).as_deref())
    }

    fn of(scripts: &str, configuration: Option<&str>) -> Self {
        let lines = || scripts.lines().filter(|line| !line.trim_start().starts_with('#'));
        let calls = || lines().filter(|line| line.contains("cargo test"));
        let settings: toml::Table = configuration.and_then(|text| toml::from_str(text).ok()).unwrap_or_default();
        let is_named = configuration.is_some() || lines().any(|line| line.contains("nextest run"));
        let scripts = TestScripts {
            is_named,
            has_cargo_test: calls().any(|line| !line.contains("--doc")),
            adds_doctests: is_named && calls().next().is_some(),
            has_nextest_scripts: settings.contains_key("script") || settings.contains_key("scripts"),
        };
        Self { scripts, is_needed: OnceLock::new() }
    }

    /// Returns whether nextest runs the workspace's tests.
    pub fn applies(&self, env: &WorkerEnv) -> bool {
        self.is_needed.get() == Some(&true)
            || self.scripts.is_named && !self.scripts.has_cargo_test && is_installed(env)
    }

    /// Returns whether only a run of the tests can tell.
    pub fn is_open(&self, env: &WorkerEnv) -> bool {
        self.is_needed.get().is_none() && !self.applies(env) && is_installed(env)
    }
}

fn is_installed(env: &WorkerEnv) -> bool {
    let places = [env.variable("PATH"), cargo::home(env).map(|home| home.join("bin").into())];
    places.into_iter().flatten().any(|path| which::which_in("cargo-nextest", Some(path), env.folder()).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_say_whether_cargo_test_is_used_beside_nextest() {
        let read = |scripts, is_configured: bool| {
            let TestScripts { is_named, has_cargo_test, adds_doctests, .. } =
                NextestUse::of(scripts, is_configured.then_some("")).scripts;
            [is_named, has_cargo_test, adds_doctests]
        };
        assert_eq!(read("", true), [true, false, false]);
        assert_eq!(read("# cargo test\n\tcargo nextest run --workspace", false), [true, false, false]);
        assert_eq!(read("cargo nextest run\ncargo test --doc", false), [true, false, true]);
        assert_eq!(read("run: cargo test", true), [true, true, true]);
        assert_eq!(read("run: cargo test", false), [false, true, false]);
    }
}
