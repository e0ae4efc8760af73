//! One worker's place for one project: a sandbox, and the way to start commands in it.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::Project;
use crate::sandbox::Sandbox;
use crate::system::{self, Command, Limits};

const TRIAL_OUTPUT_BYTES: usize = 256 << 10;

pub struct WorkerEnv {
    /// The user's tree, which is only ever read.
    pub root: PathBuf,
    pub project: Arc<Project>,
    pub sandbox: Sandbox,
    /// A folder that later runs of this project find again. Nothing of the user's may be copied into it.
    pub cache: PathBuf,
    /// Counts from 1. Tests find it in `POLYMUT_WORKER`.
    pub worker: usize,
    /// Bytes for each process of a trial.
    pub memory: u64,
    /// What [`super::Harness::set_up`] asked for.
    pub environment: Vec<(OsString, OsString)>,
    /// The part of [`super::Switcher::prepare`] that went into building, for `--timings`.
    pub build_time: Duration,
}

impl WorkerEnv {
    /// The project's folder in the sandbox.
    pub fn folder(&self) -> PathBuf {
        self.path(&self.project.path)
    }

    /// Where a path that is relative to the root lies in the sandbox.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.sandbox.tree().join(relative).components().collect()
    }

    /// A path in the sandbox, made relative to the root.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let inside = path.strip_prefix(self.sandbox.tree()).ok()?;
        Some(crate::model::join(".", &system::with_slashes(inside)))
    }

    /// A variable as commands get it: from the language, else from the user's settings, else inherited.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let furnished = self.environment.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.clone());
        furnished.or_else(|| super::variable_of(&self.project, name))
    }

    /// Sets a variable for every later command.
    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.push((name.into(), value.into()));
    }

    /// Points the variables that hold paths of the user's files at the sandbox's counterparts.
    pub fn relocate_variables(&mut self) {
        let configured = self.project.settings.env.keys().map(OsString::from);
        let names: BTreeSet<OsString> = std::env::vars_os().map(|(name, _)| name).chain(configured).collect();
        // Each command gets these from polymut itself.
        for name in names.iter().filter_map(|name| name.to_str()).filter(|name| !["PWD", "HOME"].contains(name)) {
            if let Some(value) = self.variable(name).and_then(|value| self.sandbox.relocate_variable(&value)) {
                self.set_variable(name, value);
            }
        }
    }

    /// A command that runs in the project's folder, with the tests' environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.sandbox.command(&system::program(program.as_ref(), || self.variable("PATH")));
        command.current_dir(self.folder()).env("PWD", self.folder());
        command
            .env("CI", "true")
            .env("POLYMUT_WORKER", self.worker.to_string())
            .envs(system::TEMPORARY_VARIABLES.iter().map(|name| (name, self.sandbox.temporary())));
        command.envs(&self.project.settings.env).envs(self.environment.iter().map(|(name, value)| (name, value)));
        command
    }

    /// The same for a line of the shell's. `arguments` follow it, and stay text.
    pub fn shell(&self, line: &str, arguments: &[String]) -> Command {
        let mut shell = self.command(system::SHELL);
        system::give_line(&mut shell, line, arguments);
        self.sandbox.move_to_own_path(&mut shell);
        shell
    }

    /// Writes a guest's files into a folder beside the sandbox, and gives that folder.
    pub fn install(&self, folder: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder: PathBuf = self.sandbox.scratch().join(folder).components().collect();
        std::fs::create_dir_all(&folder)?;
        for (file, text) in files.iter().map(|(name, text)| (folder.join(name), text.as_bytes())) {
            // A running guest may be reading it.
            if !std::fs::read(&file).is_ok_and(|present| present == text) {
                std::fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?;
            }
        }
        Ok(folder)
    }

    /// The limits for a process in which a mutant runs.
    pub fn limits(&self, time: Duration) -> Limits {
        Limits { time, memory: Some(self.memory), output: TRIAL_OUTPUT_BYTES }
    }
}
