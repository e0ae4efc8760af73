//! Tells a mutant that is not valid source from one that tests kill. Runners report both as a failure.

use std::fs;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::adapter::{Stage, WorkerEnv};
use crate::model::{Source, pattern};
use crate::system::{self, ProcessOutput};
use crate::typescript::shared_guest;
use crate::typescript::syntax::TypeScriptSyntax;

/// Returns the syntax error in the file that a trial has edited, as one of the project's own parsers words it.
/// Those take long to start, so they are asked only if the output or polymut's own grammar suggests such an error.
pub(super) fn behind_failure(env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> Option<String> {
    static HINT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)syntax ?error|transform failed|parse[ _](error|failure)|failed to parse"));
    let Stage::Trial(changed) = stage else { return None };
    let versions = |path: &&'_ str| Some((fs::read(env.root.join(path)).ok()?, fs::read(env.path(path)).ok()?));
    let mut files = changed.iter().filter_map(|path| Some((*path, versions(path)?)));
    let (path, (original, edited)) = files.find(|(_, (original, edited))| original != edited)?;
    let source = Source::new(path, String::from_utf8_lossy(&edited));
    if !HINT.is_match(&output.output) && !crate::mutate::parse(&TypeScriptSyntax, &source).root_node().has_error() {
        return None;
    }
    let error = ask_parsers(env, path, &original).ok()?;
    Some(error.trim()).filter(|error| !error.is_empty()).map(|error| format!("{path}: {error}"))
}

fn ask_parsers(env: &WorkerEnv, path: &str, original: &[u8]) -> Result<String> {
    let copy = env.sandbox.scratch().join("original-source");
    fs::write(&copy, original)?;
    let mut command = env.command("node");
    command.arg(shared_guest::install_shared(env)?.join("syntax_check.cjs")).arg(env.path(path)).arg(copy);
    system::stdout_of(command)
}
