//! Tells whether a workspace's own test command is `cargo nextest run`, which gives each test a process of its own.

use std::sync::OnceLock;

use super::cargo;
use super::scripts::CargoScripts;
use crate::adapter::{FileListing, WorkerEnv};
use crate::model::join;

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
    /// Reads a workspace's configuration of nextest, beside its scripts.
    pub fn read(listing: &FileListing, workspace: &str, scripts: &CargoScripts) -> Self {
        Self::of(scripts, listing.read(&join(workspace, ".config/nextest.toml")).as_deref())
    }

    fn of(scripts: &CargoScripts, configuration: Option<&str>) -> Self {
        let settings: toml::Table = configuration.and_then(|text| toml::from_str(text).ok()).unwrap_or_default();
        let is_named = configuration.is_some() || scripts.calls_nextest();
        let scripts = TestScripts {
            is_named,
            has_cargo_test: scripts.cargo_test_calls().any(|line| !line.contains("--doc")),
            adds_doctests: is_named && scripts.cargo_test_calls().next().is_some(),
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
                NextestUse::of(&CargoScripts::of(scripts), is_configured.then_some("")).scripts;
            [is_named, has_cargo_test, adds_doctests]
        };
        assert_eq!(read("", true), [true, false, false]);
        assert_eq!(read("# cargo test\n\tcargo nextest run --workspace", false), [true, false, false]);
        assert_eq!(read("cargo nextest run\ncargo test --doc", false), [true, false, true]);
        assert_eq!(read("run: cargo test", true), [true, true, true]);
        assert_eq!(read("run: cargo test", false), [false, true, false]);
    }
}
