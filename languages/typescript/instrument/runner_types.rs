//! Finds the mutants that fail the type check of ts-jest or ts-node, through `guest/runner_types.mjs`.
//!
//! That check is off for instrumented code. The baseline logs what it would have covered, and a compiler stays alive
//! to do the same with each edit of the original sources.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::adapter::WorkerEnv;
use crate::model::{Mutant, Source};
use crate::system::{self, Channel, Guest, Limits};
use crate::typescript::shared_guest;

/// What the runners of a project's suites check, and the results so far.
#[derive(Default)]
pub(super) struct RunnerTypeCheck {
    coverage: Mutex<RunnerTypeCoverage>,
    /// The first error, if any, of each mutant that has been checked.
    errors: Mutex<HashMap<usize, Option<String>>>,
}

#[derive(Clone, Default)]
struct RunnerTypeCoverage {
    /// The lines that `guest/unchecked_tests.cjs` has logged, with the paths of `tree`.
    log: BTreeSet<String>,
    tree: PathBuf,
    /// The instrumented files that are checked, relative to the root.
    files: BTreeSet<String>,
    originals: Vec<Arc<Source>>,
}

/// A running compiler in one sandbox. Dropping it ends the process.
pub struct RunnerTypeChecker {
    channel: Channel,
    _guest: Guest,
}

impl RunnerTypeCheck {
    /// Adds one suite's log. If that covers any of the instrumented `originals`, returns a compiler for all suites so
    /// far, and fails if the code has an error with no mutant.
    pub fn add(
        &self,
        env: &WorkerEnv,
        log: &[String],
        originals: Vec<Arc<Source>>,
    ) -> Result<Option<RunnerTypeChecker>> {
        let file_of =
            |line: &String| env.relative(Path::new(serde_json::from_str::<Value>(line).ok()?["file"].as_str()?));
        let mut files: BTreeSet<String> = log.iter().filter_map(file_of).collect();
        files.retain(|file| originals.iter().any(|source| source.path == *file));
        if files.is_empty() {
            return Ok(None);
        }
        let mut coverage = self.coverage.lock().unwrap();
        let mut joined = RunnerTypeCoverage { tree: env.sandbox.tree().to_owned(), originals, ..coverage.clone() };
        joined.log.extend(log.iter().cloned());
        joined.files.extend(files);
        let checker = RunnerTypeChecker::start(env, &joined)?;
        *coverage = joined;
        Ok(Some(checker))
    }

    /// Returns the error with which a runner would reject this mutant. `checker` is started when it is first needed.
    pub fn error(
        &self,
        env: &WorkerEnv,
        checker: &mut Option<RunnerTypeChecker>,
        index: usize,
        mutant: &Mutant,
    ) -> Result<Option<String>> {
        if !self.coverage.lock().unwrap().files.contains(&mutant.source.path) {
            return Ok(None);
        }
        if let Some(known) = self.errors.lock().unwrap().get(&index) {
            return Ok(known.clone());
        }
        let start = || {
            let coverage = self.coverage.lock().unwrap().clone();
            RunnerTypeChecker::start(env, &coverage)
        };
        let mut running = checker.take().map_or_else(start, Ok)?;
        running.channel.send(&json!({ "file": env.path(&mutant.source.path), "text": mutant.mutated_text() }))?;
        let error: Option<String> = running.channel.receive(Limits::SETUP.time)?;
        *checker = Some(running);
        self.errors.lock().unwrap().insert(index, error.clone());
        Ok(error)
    }
}

impl RunnerTypeChecker {
    /// Starts the compiler, and waits until it has checked the original code.
    fn start(env: &WorkerEnv, coverage: &RunnerTypeCoverage) -> Result<Self> {
        // The compiler writes paths with forward slashes, and Node as the system does.
        let spellings = |tree: &Path| {
            [json!(tree), json!(system::with_slashes(tree))].map(|text| text.to_string().trim_matches('"').to_owned())
        };
        let (from, to) = (spellings(&coverage.tree), spellings(env.sandbox.tree()));
        let relocated = |line: &String| match from[0] == from[1] {
            true => line.replace(&from[0], &to[0]),
            false => line.replace(&from[0], &to[0]).replace(&from[1], &to[1]),
        };
        let log = Vec::from_iter(coverage.log.iter().map(relocated));
        let originals = Vec::from_iter(coverage.originals.iter().map(|source| (env.path(&source.path), &source.text)));

        let mut command = env.command("node");
        command.arg(shared_guest::install_shared(env)?.join("runner_types.mjs"));
        let guest = Guest::start(command, Limits::SETUP)?;
        let answer = guest.accept(Limits::SETUP.time).and_then(|mut channel| {
            channel.send(&json!({ "log": log, "originals": originals }))?;
            Ok((channel.receive::<Option<String>>(Limits::SETUP.time)?, channel))
        });
        match answer {
            Ok((None, channel)) => Ok(Self { channel, _guest: guest }),
            Ok((Some(error), _)) => bail!("the type check of its tests fails with no mutant\n{error}"),
            Err(_) => bail!("the type check of its tests did not start\n{}", guest.end().1),
        }
    }
}
