//! The test programs that cargo and rustdoc would start, and the way to start them again in any sandbox.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::page::{self, Page};
use crate::adapter::WorkerEnv;
use crate::rust::cargo::{self, Artifact, Target};
use crate::rust::shim::{self, Record};
use crate::system::{self, Command, Limits, ProcessOutput};

/// Copies make a function's stack frame larger. Tests get 2 MiB without this.
const STACK_BYTES: usize = 16 << 20;

pub struct Program {
    pub executable: PathBuf,
    /// What the user gave after `--`.
    pub args: Vec<String>,
    /// Relative to the root.
    folder: String,
    /// What cargo adds to the bench's environment.
    variables: Vec<(OsString, OsString)>,
    /// The tree in which it was recorded, and the part of it that other sandboxes lack.
    tree: PathBuf,
    target: PathBuf,
    built_from: Option<Target>,
    pub kind: Kind,
}

pub enum Kind {
    /// Holds the target's main file.
    Libtest(String),
    /// `harness = false`. Holds the same.
    OwnHarness(String),
    Doctest,
    /// Holds the source of its `main`.
    MergedDoctests(String),
}

/// Runs `cargo test` so that only the doctests run, and every program leaves a record.
pub fn record(env: &WorkerEnv, page: &Page) -> Result<ProcessOutput> {
    let records = records(env);
    // A new sandbox has none.
    let _ = fs::remove_dir_all(&records);
    fs::create_dir_all(&records)?;
    let recorder = shim::recorder(env, &records, (page::VARIABLE, page.path()))?;
    let mut command = cargo::test(env, &["--no-fail-fast", "--config", &recorder]);
    give_stack(env, &mut command);
    system::run(command, Limits::SETUP)
}

fn records(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("programs")
}

fn give_stack(env: &WorkerEnv, command: &mut Command) {
    if env.variable("RUST_MIN_STACK").is_none() {
        command.env("RUST_MIN_STACK", STACK_BYTES.to_string());
    }
}

/// In the order in which cargo started them.
pub fn recorded(env: &WorkerEnv, artifacts: &[Artifact]) -> Result<Vec<Program>> {
    let mut files: Vec<PathBuf> = fs::read_dir(records(env))?.flatten().map(|file| file.path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    let read = |file: &PathBuf| Program::new(serde_json::from_slice(&fs::read(file)?)?, env, artifacts);
    let programs: Vec<Program> = files.iter().map(read).collect::<Result<_>>()?;
    let has_tests = artifacts.iter().any(|artifact| artifact.profile.test);
    ensure!(!has_tests || !programs.is_empty(), "its tests are started by a runner of the user's own");
    Ok(programs)
}

impl Program {
    fn new(record: Record, env: &WorkerEnv, artifacts: &[Artifact]) -> Result<Self> {
        let built = artifacts.iter().find(|artifact| artifact.executable.as_ref() == Some(&record.executable));
        let kind = match (record.is_doctest, record.merged_main) {
            (true, Some(main)) => Kind::MergedDoctests(main),
            (true, None) => Kind::Doctest,
            (false, _) => {
                let built = built.context("cargo ran a test program that it had not built")?;
                let file = env.relative(&built.target.src_path).unwrap_or_else(|| built.target.name.clone());
                if has_own_harness(built) == Some(true) { Kind::OwnHarness(file) } else { Kind::Libtest(file) }
            }
        };
        let mut given: HashMap<OsString, OsString> = std::env::vars_os().collect();
        let usual = env.command("");
        given.extend(usual.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))));
        Ok(Self {
            executable: record.executable,
            args: record.args,
            folder: env.relative(&record.folder).context("a test runs in a folder outside the repository")?,
            variables: record.variables.into_iter().filter(|(name, value)| given.get(name) != Some(value)).collect(),
            tree: env.sandbox.tree().to_owned(),
            target: cargo::target_folder(env),
            built_from: built.map(|built| built.target.clone()),
            kind,
        })
    }

    /// A bench with a build of its own runs that in place of the recorded one, except for doctests.
    pub fn command(&self, env: &WorkerEnv, page: &Page, own_build: Option<&[Artifact]>) -> Command {
        let moved = |value: &Path| -> PathBuf {
            match value.strip_prefix(&self.tree) {
                Ok(inside) if own_build.is_some() || !value.starts_with(&self.target) => {
                    env.sandbox.tree().components().chain(inside.components()).collect()
                }
                _ => value.to_owned(),
            }
        };
        let is_twin = |built: &&Artifact| {
            let twin = (&built.target.name, built.target.src_path.clone());
            built.profile.test && self.built_from.as_ref().is_some_and(|own| (&own.name, moved(&own.src_path)) == twin)
        };
        let twin = own_build.unwrap_or_default().iter().find(is_twin).and_then(|twin| twin.executable.as_ref());
        let mut command = env.command(twin.unwrap_or(&self.executable));
        command.current_dir(env.path(&self.folder));
        command.envs(self.variables.iter().map(|(name, value)| (name, moved(value.as_ref()))));
        command.env(page::VARIABLE, page.path());
        command
    }
}

/// Only the manifest says so.
fn has_own_harness(artifact: &Artifact) -> Option<bool> {
    let text = fs::read_to_string(&artifact.manifest_path).ok()?;
    let manifest: toml::Value = toml::from_str(&text).ok()?;
    let target = match artifact.target.kind[0].as_str() {
        kind @ ("test" | "bench" | "example" | "bin") => {
            let is_it =
                |target: &&toml::Value| target.get("name").and_then(toml::Value::as_str) == Some(&artifact.target.name);
            manifest.get(kind)?.as_array()?.iter().find(is_it)?
        }
        _ => manifest.get("lib")?,
    };
    Some(!target.get("harness")?.as_bool()?)
}
