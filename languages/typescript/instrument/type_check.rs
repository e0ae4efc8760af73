//! Finds the mutants that fail the type check in a project's build, through `guest/type_check.mjs`.
//!
//! The instrumented build cannot show them, so a compiler stays alive and checks each edit of the original sources.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;

use super::build::{CompilerRead, relative_path};
use crate::adapter::{WorkerEnv, embedded};
use crate::model::{Mutant, Source};
use crate::system::{Channel, Guest, Limits};
use crate::typescript::shared_guest;

/// What a build's type check covers.
pub(super) struct TypeCheckSetUp {
    /// The folder of the `typescript` package, relative to the root if it lies inside.
    compiler: String,
    /// The files that the compiler has read, relative to the root. Its configurations are among them.
    files: BTreeSet<String>,
    /// The original of each instrumented file.
    originals: Vec<Arc<Source>>,
}

impl TypeCheckSetUp {
    /// Describes the type check of a build that has read these files. Returns `None` if it has read none.
    pub fn new(env: &WorkerEnv, reads: &[CompilerRead], originals: Vec<Arc<Source>>) -> Option<Self> {
        let compiler = &reads.first()?.compiler;
        Some(Self {
            compiler: relative_path(env, compiler).unwrap_or_else(|| compiler.display().to_string()),
            files: reads.iter().filter_map(|read| relative_path(env, &read.file)).collect(),
            originals,
        })
    }

    /// Returns whether the build checks the types of this file.
    pub fn covers(&self, file: &str) -> bool {
        self.files.contains(file)
    }
}

/// What the type check says about one mutant.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum TypeCheckResult {
    Passed,
    /// Holds the first error.
    Error(String),
    /// The mutant changes declarations that reach another package through a bundler, which only a real build runs.
    Unknown,
}

/// A running compiler in one sandbox. Dropping it ends the process.
pub struct TypeChecker {
    channel: Channel,
    _guest: Guest,
}

impl TypeChecker {
    /// Starts the compiler, and waits until it has checked the original code.
    pub(super) fn start(env: &WorkerEnv, set_up: &TypeCheckSetUp) -> Result<Self> {
        let mut command = env.command("node");
        command.arg(
            shared_guest::install_for_instrumenter(env, embedded!["guest": "type_check.mjs"])?.join("type_check.mjs"),
        );
        let guest = Guest::start(command, Limits::SETUP)?;
        let files: Vec<PathBuf> = set_up.files.iter().map(|file| env.path(file)).collect();
        let originals = Vec::from_iter(set_up.originals.iter().map(|source| (env.path(&source.path), &source.text)));
        let started = guest.accept(Limits::SETUP.time).and_then(|mut channel| {
            channel.send(&json!({ "compiler": env.path(&set_up.compiler), "files": files, "originals": originals }))?;
            Ok((channel.receive::<usize>(Limits::SETUP.time)?, channel))
        });
        let Ok((projects, channel)) = started else { bail!("the type check did not start\n{}", guest.end().1) };
        ensure!(projects > 0, "its build checks types with no tsconfig.json");
        Ok(Self { channel, _guest: guest })
    }

    /// Checks a mutant in its own package, and in those that import its declarations.
    pub(super) fn check(&mut self, env: &WorkerEnv, mutant: &Mutant) -> Result<TypeCheckResult> {
        self.channel.send(&json!({ "file": env.path(&mutant.source.path), "text": mutant.mutated_text() }))?;
        Ok(self.channel.receive(Limits::SETUP.time)?)
    }
}
