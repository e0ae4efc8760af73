//! Starts a recorded test program as cargo or rustdoc would, in any sandbox and with any selection of its tests.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Target};

use super::nextest;
use crate::adapter::WorkerEnv;
use crate::rust::instrument::{SharedMemory, WorkerBuild};
use crate::rust::project::job::CargoJob;
use crate::rust::project::recorder::ProgramRecord;
use crate::system::Command;

/// Makes a program of merged doctests run only the doctest with this number.
const DOCTEST_NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";
/// The user's libtest options that still matter when tests are selected by name.
const OPTIONS_FOR_NAMED_TESTS: &[&str] = &["--ignored", "--include-ignored"];

/// Which tests of a program to run.
#[derive(Clone, Copy)]
pub enum ProgramSelection<'a> {
    /// All that the user's own arguments select.
    All,
    /// These libtest tests, one after another.
    Named(&'a [&'a str]),
    /// The doctest with this number, in a program of merged doctests.
    MergedDoctest(usize),
}

/// A test program, with the arguments, folder and variables that cargo or rustdoc gave it.
pub struct TestProgram {
    executable: PathBuf,
    /// The arguments that the user gave after `--`.
    args: Vec<String>,
    /// The working directory, relative to the root.
    folder: String,
    /// The variables that cargo adds to the worker's own.
    variables: Vec<(OsString, OsString)>,
    /// The root of the sandbox in which the program was recorded.
    tree: PathBuf,
    /// The target folder of that sandbox. Other sandboxes lack its test programs, unless they have their own build.
    target_folder: PathBuf,
    /// The Cargo target whose tests it holds, or `None` for doctests.
    target: Option<Target>,
    /// The folder of its workspace, relative to the root.
    workspace: String,
    /// Whether each of its tests gets a process of its own, as under nextest.
    pub is_isolated: bool,
}

impl TestProgram {
    /// Reads a record that was made in this sandbox.
    pub fn new(env: &WorkerEnv, job: &CargoJob, record: &ProgramRecord, target: Option<Target>) -> Result<Self> {
        let mut inherited: HashMap<OsString, OsString> = std::env::vars_os().collect();
        let command = env.command("");
        inherited.extend(command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))));
        let added = record.variables.iter().filter(|(name, value)| inherited.get(name) != Some(value));
        Ok(Self {
            executable: record.executable.clone(),
            args: record.args.clone(),
            folder: env.relative(&record.folder).context("a test runs in a folder outside the repository")?,
            variables: added.cloned().collect(),
            tree: env.sandbox.tree().to_owned(),
            target_folder: job.target_folder(env),
            workspace: job.workspace.clone(),
            is_isolated: target.is_some() && job.nextest.applies(env),
            target,
        })
    }

    /// Returns whether the program holds doctests, which only rustdoc can build again.
    pub fn is_doctest(&self) -> bool {
        self.target.is_none()
    }

    /// Returns the command that runs the selected tests in a worker's sandbox.
    /// If the worker has its `own_build`, that build's program replaces the recorded one, except for doctests.
    pub fn command(
        &self,
        env: &WorkerEnv,
        memory: &SharedMemory,
        own_build: Option<&WorkerBuild>,
        selection: ProgramSelection,
    ) -> Command {
        let relocate = |value: &Path| -> PathBuf {
            let below = |folder: &Path, inside: &Path| folder.components().chain(inside.components()).collect();
            match (value.strip_prefix(&self.target_folder), value.strip_prefix(&self.tree), own_build) {
                (Ok(inside), _, Some(build)) => below(&build.target_folder, inside),
                (Err(_), Ok(inside), _) => below(env.sandbox.tree(), inside),
                _ => value.to_owned(),
            }
        };
        let is_same_program = |artifact: &&Artifact| {
            let is_same_target = |own: &Target| {
                own.name == artifact.target.name && relocate(own.src_path.as_std_path()) == artifact.target.src_path
            };
            artifact.profile.test && self.target.as_ref().is_some_and(is_same_target)
        };
        let rebuilt = own_build.and_then(|build| build.artifacts.iter().find(is_same_program)?.executable.as_ref());
        let mut command = env.command(rebuilt.map_or(self.executable.as_path(), |path| path.as_std_path()));
        command.current_dir(env.path(&self.folder));
        command.envs(self.variables.iter().map(|(name, value)| (name, relocate(value.as_ref()))));
        command.env(SharedMemory::VARIABLE, memory.path());
        if self.is_isolated {
            nextest::announce(&mut command, env.path(&self.workspace));
        }
        match selection {
            ProgramSelection::All => command.args(&self.args),
            ProgramSelection::Named(names) => command
                .args(self.args.iter().filter(|option| OPTIONS_FOR_NAMED_TESTS.contains(&option.as_str())))
                .args(["--exact", "--test-threads=1"])
                .args(names),
            ProgramSelection::MergedDoctest(number) => command.env(DOCTEST_NUMBER_VARIABLE, number.to_string()),
        };
        command
    }
}
